"""Brings the team's table to today's format. Each step is one commit, and can be done again.

In format 1 laptops appended to the table themselves: to one partition for each person, with ids
that were disguised less, and with check-ins as rows. The schema lacked the later columns.
"""

import logging
from collections import defaultdict

import pyarrow as pa
import pyarrow.compute as pc

from usage_assets.ledger.archive.removals import removed_keys
from usage_assets.ledger.store.ledger import Ledger
from usage_assets.sql_files import sql
from usage_assets.team import check_ins, columns
from usage_assets.team.check_ins import CheckIn
from usage_assets.team.coverage import REFUSED
from usage_assets.team.inbox import Status
from usage_assets.team.labels import Sender
from usage_assets.team.table import FILE_SCHEMA, FORMAT, File, Lot, Table, is_mark, partition_of

logger = logging.getLogger(__name__)


def migrate(ledger: Ledger, table: Table) -> None:
    # First: earlier releases refuse another schema, so none of them writes from here on.
    table.add_missing_columns()
    if table.format == FORMAT:
        return
    logger.info("Moving the team's table to format %s. It is safe to stop this.", FORMAT)
    ledger.execute(sql("sent_ids") + sql("disguises"))
    by_person, removed = defaultdict(list), removed_keys(ledger)
    for file in table.files():
        if file.partition == file.person_key and file.person_key not in removed:
            by_person[file.person_key].append(file)
    for files in by_person.values():
        _split_by_machine(ledger, table, files)
    table.set_format(FORMAT)


def _split_by_machine(ledger: Ledger, table: Table, files: list[File]) -> None:
    sound = dict(table.read(files))
    # What a removed person has is deleted next.
    if not sound or any(map(is_mark, sound.values())):
        return
    ledger.db.register("appended", pa.concat_tables(sound.values()))
    _note_the_rest(ledger)
    table.commit(_as_sent_today(ledger), sound)
    ledger.db.unregister("appended")


def _note_the_rest(ledger: Ledger) -> None:
    """Check-ins and rows that break the limits leave the table, and count in coverage."""
    rows = "from appended where person is not null and machine is not null"
    latest = ledger.execute(
        f"select person, machine, max(ts)::timestamp {rows} and role = 'check_in' "
        "and ts between '1970-01-01' and '3000-01-01' group by all"
    ).fetchall()
    refused = ledger.execute(
        f"select person, machine, count(*), null {rows} and role != 'check_in' "
        f"and not {columns.is_valid()} and push_id not in (from team_pushes) group by all"
    ).fetchall()
    with ledger.transaction():
        check_ins.record(ledger, [CheckIn(Sender(*labels), Status(at)) for *labels, at in latest])
        check_ins.note_faults(ledger, REFUSED, refused)


def _as_sent_today(ledger: Ledger) -> list[Lot]:
    """A row that its disguise changes gets a new key, and takes the place of what it was."""
    disguised = columns.listed(f"{sent} as {name}" for name, _, sent in columns.DISGUISED)
    rows = ledger.db.sql(
        f"""
        select * exclude (new_key) replace (
            new_key as record_key,
            if(new_key = record_key, replaces, list_append(replaces, record_key)) as replaces
        )
        from (
            select *, {columns.record_key()} as new_key
            from (select * replace ({disguised}) from appended where {columns.is_valid()})
        )
        """
    )
    whole = rows.to_arrow_table().cast(FILE_SCHEMA)
    senders = whole.group_by(["person", "machine"]).aggregate([]).to_pylist()
    return [
        (
            partition_of(Sender(**sender)),
            whole.filter(
                (pc.field("person") == sender["person"])
                & (pc.field("machine") == sender["machine"])
            ),
        )
        for sender in senders
    ]
