"""From the team's table to the central archive.

The position is the set of files read, not a version or a time. So it holds through compaction,
vacuum, expired logs, a recreated table and machines that push late.

With [spark], calls and prompts stay in the table. Such a reading has positions of its own, so an
install that moves back reads those files again.
"""

from collections.abc import Iterator

import pyarrow as pa

from usage_assets import clock
from usage_assets.config.team import label
from usage_assets.ledger.archive import directories, removals
from usage_assets.ledger.archive.records import IS_REMOVED, archive_staged
from usage_assets.ledger.store.ledger import Ledger, insert_rows, next_instant, request_rebuild
from usage_assets.sql_files import sql
from usage_assets.team import check_ins, columns
from usage_assets.team.coverage import REFUSED
from usage_assets.team.table import File, Table, is_mark

ROWS_PER_BATCH = 400_000
STAYS = "role in ('call', 'prompt')"
_ARRIVALS = """
    insert into lake_arrivals
    select push_id, provider, count(*), $now from accepted anti join lake_arrivals using (push_id)
    where role = 'call'
    group by all
"""
_HAS_SENDER = f"person is not null and machine is not null and not {IS_REMOVED}"
_HAS_NEW_PERSON = """
    select exists (
        from (select unnest(replaces) as replaced_key, person from staged) as later
        inner join raw_messages on record_key = try_cast(replaced_key as ubigint)
        where raw_messages.person != later.person
    )
"""


def position(file: File, *, whole: bool) -> str:
    return file.path if whole else f"spark {file.path}"


def archive(ledger: Ledger, table: Table, files: list[File], *, whole: bool) -> int:
    """Archive these files' rows, or all but calls and prompts, and count the new messages."""
    ledger.execute("create or replace temp table new_pushes (push_id bigint)")
    added = sum(_archive(ledger, table, batch, whole) for batch in _batches(table, files))
    if whole:
        # Only now, because one push can span batches.
        ledger.execute("insert into team_pushes select distinct push_id from new_pushes")
    return added


def _batches(table: Table, files: list[File]) -> Iterator[dict[File, pa.Table]]:
    batch: dict[File, pa.Table] = {}
    for file, rows in table.read(files):
        batch[file] = rows
        if sum(map(len, batch.values())) >= ROWS_PER_BATCH:
            yield batch
            batch = {}
    if batch:
        yield batch


def _archive(ledger: Ledger, table: Table, batch: dict[File, pa.Table], whole: bool) -> int:
    ledger.db.register("downloaded", pa.concat_tables(batch.values()))
    is_checked = all(file.path in table.just_written for file in batch)
    with ledger.transaction():
        if marks := [file.person_key for file, rows in batch.items() if is_mark(rows)]:
            removals.remove(ledger, marks)
        ledger.execute(
            f"""
            create or replace temp view arrived as
            from downloaded
            anti join team_pushes using (push_id)
            where role is distinct from 'removal'
                and not {IS_REMOVED if removals.removed_keys(ledger) else "false"};
            insert into new_pushes select distinct push_id from arrived where push_id is not null
            """
        )
        if not is_checked:
            _note_refused(ledger)
        _stage(ledger, is_checked, whole)
        has_withdrawn = _withdraw_replaced(ledger)
        insert_rows(ledger, "team_files", [{"path": position(f, whole=whole)} for f in batch])
        added = archive_staged(ledger)
        if has_withdrawn:
            removals.forget_unused_directories(ledger)
        if not whole:
            added += _note_the_rest(ledger)
    ledger.execute("drop view arrived")
    ledger.db.unregister("downloaded")
    return added


def _note_the_rest(ledger: Ledger) -> int:
    """What checks and cost centres need to know of the calls before they are counted."""
    now = {"now": clock.now()}
    ledger.execute(_ARRIVALS, now)
    note_directories(ledger, "select project as cwd from accepted")
    ledger.set_state(unprocessed=True)
    return ledger.value("select sum(calls) from lake_arrivals where loaded_at = $now", now) or 0


def note_directories(ledger: Ledger, cwds: str) -> None:
    """Those of records that are not archived. Call it inside a transaction."""
    seen = f"select distinct cwd, null::varchar as logged from ({cwds}) where cwd != ''"
    load_id = ledger.state().load + 1
    if news := directories.look_again(ledger, load_id, seen)[0]:
        directories.record(ledger, news, load_id)


def _note_refused(ledger: Ledger) -> None:
    refused = ledger.execute(
        f"select person, machine, count(*), null from arrived where {_HAS_SENDER} "
        f"and not {columns.is_valid()} group by all"
    )
    check_ins.note_faults(ledger, REFUSED, refused.fetchall())


def _stage(ledger: Ledger, is_checked: bool, whole: bool) -> None:
    valid = "true" if is_checked else columns.is_valid()
    ledger.execute(f"create or replace temp view accepted as from arrived where {valid}")
    collectors = list(map(label, ledger.config.team.collectors))
    rows = f"from ({sql('team_records')}) where {whole} or not {STAYS} order by ts"
    ledger.execute(f"create or replace temp table staged as {rows}", {"collectors": collectors})
    if not is_checked and ledger.value(sql("drop_renamed")):
        request_rebuild(ledger, "rule_change")


def _withdraw_replaced(ledger: Ledger) -> bool:
    has_withdrawn = False
    if ledger.value(
        "select bool_or(replaces is not null) or exists (from withdrawals) from staged"
    ):
        at = next_instant(ledger, "withdrawals", "changed_at")
        if has_withdrawn := bool(ledger.value(sql("withdraw_replaced"), {"at": at})):
            # Whose a record is decides which others it is compared with, and those are not known.
            if ledger.value(_HAS_NEW_PERSON):
                request_rebuild(ledger, "rule_change")
            ledger.execute(sql("erase_withdrawn"))
            ledger.set_state(unprocessed=True)
    ledger.execute("alter table staged drop replaces")
    return has_withdrawn
