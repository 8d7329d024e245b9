"""Adds rows to the archive. Nothing here removes one that it had."""

from usage_assets import clock
from usage_assets.ledger.archive import directories
from usage_assets.ledger.store.database import to_json
from usage_assets.ledger.store.ledger import Ledger
from usage_assets.sql_files import sql

IS_REMOVED = "sha256(person)[:16] in (from team_removals)"
_SURVEY = """
    select
        coalesce(list(distinct role), []), bool_or(grain = 'session' and machine is null),
        exists (from team_removals)
    from staged
"""


def archive_staged(ledger: Ledger, stream: str | None = None) -> int:
    """Move the new rows of the temporary table `staged` to the archive, and count the messages.

    `staged` has the fields of a Message, null for a default, and provider, account, person,
    machine, record_key, source_root and source_path. Call this inside the transaction that
    records how far the source has been read.

    A large batch is quicker if its calls and prompts come straight from `stream`, a table
    function of the same shape. `staged` then needs only its totals, those that name a repository,
    and one for each cwd.
    """
    load_id = ledger.state().load + 1
    ledger.run("identity")
    [(roles, has_totals, has_removals)] = ledger.execute(_SURVEY).fetchall()
    if has_removals:
        # A vendor's export goes on listing them.
        ledger.execute(f"delete from staged where {IS_REMOVED}")
    wanted = f"where person is null or not {IS_REMOVED}" if has_removals else ""
    ledger.execute(f"create or replace temp view arriving as from {stream or 'staged'} {wanted}")
    if "limits" in roles:
        ledger.run("archive_limits")
    news, reused = directories.look_again(ledger, load_id)
    now, values = clock.now(), {"load": load_id, "reused": to_json(reused)}
    if not stream:
        ledger.run("drop_archived")
    insert = f"insert into raw_messages by name {sql('archive_messages')}"
    [(added,)] = ledger.execute(insert, values | {"now": now}).fetchall()
    if stream and added:
        added -= ledger.run("drop_twice_archived", now=now)
    if has_totals:
        ledger.run("keep_first_models", load=load_id)
    others = ledger.run("archive_sessions", **values) if "session" in roles else 0
    if "void" in roles or "unvoid" in roles:
        others += ledger.run("archive_voids", load=load_id)
    if news:
        directories.record(ledger, news, load_id)
    if added or others or news:
        ledger.set_state(unprocessed=True)
    ledger.execute("drop table staged")
    return int(added)
