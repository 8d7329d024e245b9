"""Writing what `derive` has made: only the difference from what is stored."""

from collections.abc import Callable, Collection

from usage_assets.ledger.store.database import to_json
from usage_assets.ledger.store.ledger import Ledger
from usage_assets.ledger.store.tables import columns, quoted

# Adds columns to the temporary table `incoming`, and to usage_events, before rows are written.
Stamp = Callable[[Ledger], None]

_STORED = """
    create or replace temp table stored as
    from usage_events
    where rowid in (
        select rowid from usage_events
        where match_key in (select match_key from raw_messages union all from orphans)
    )
"""
_INCOMING = "create or replace temp table incoming as from events except select {} from stored"
_KEEP_INCOMING = "delete from events where event_id not in (select event_id from incoming)"
_ALL_ARE_NEW = """
    drop table if exists incoming;
    alter table events rename to incoming;
    create or replace temp table outgoing as from stored
"""
# A reader's rules that have failed take no event away.
_OUTGOING = """
    create or replace temp table outgoing as
    select event_id, match_key, day, provider, session_id, project, cost_usd {}
    from stored
    where event_id in (select event_id from incoming)
        or event_id not in (select event_id from events) and provider not in ?::json::varchar[]
"""
# Such a call would count once or twice, by which of its records were derived together.
_TWICE = """
    create or replace temp table twice as
    select event_id, provider, event_id not in (select event_id from stored) and event_id in (
        select event_id from usage_events where provider in $plugins::json::varchar[]
    ) as is_stored
    from calls
    where provider in $plugins::json::varchar[] and (is_stored or is_unlinked)
"""


def counted_twice(ledger: Ledger, plugins: Collection[str]) -> dict[str, str]:
    """Leave out each call that is stored already from other records, and name one by provider."""
    ledger.execute(_TWICE, {"plugins": to_json(plugins)})
    ledger.execute(
        "delete from events where event_id in (from twice select event_id where is_stored)"
    )
    return dict(ledger.execute("select provider, min(event_id) from twice group by all").fetchall())


def find_stored(ledger: Ledger) -> bool:
    """Make `stored`: the events of this shard's records, and those that have lost theirs."""
    return bool(ledger.value(_STORED))


def keep_only_arrivals(ledger: Ledger, load_id: int) -> None:
    """Leave the calls that have no new record to the rebuild that is to follow."""
    new = "select match_key from message_records where load_id >= ?"
    ledger.execute(f"delete from events where match_key not in ({new})", [load_id])
    ledger.execute("delete from stored where event_id not in (select event_id from events)")


def store(
    ledger: Ledger,
    load_id: int,
    failed: Collection[str],
    stamp: Stamp | None,
    *,
    has_stored: bool,
    is_recheck: bool,
) -> None:
    derived = columns(ledger.db, "events")
    stamps = [quoted(name) for name in columns(ledger.db, "stored") if name not in derived]
    if has_stored or stamp:
        changed = ledger.value(_INCOMING.format(", ".join(derived)))
        compare = _OUTGOING.format("".join(f", {name}" for name in stamps))
        outgoing = ledger.value(compare, [to_json(list(failed))])
    else:
        ledger.execute(_ALL_ARE_NEW)
        changed, outgoing = ledger.value("select count(*) from incoming"), 0
    if stamp:
        if not is_recheck:
            # Today's stamps go on a session's older calls only when their days are asked for.
            ledger.execute(_KEEP_INCOMING)
        stamp(ledger)
        stamps = sorted(set(stamps) - set(map(quoted, columns(ledger.db, "incoming"))))
    if not (changed or outgoing):
        return
    # An updated event keeps the stamps that no stamper of this run has given it anew.
    kept = f"left join (select event_id, {', '.join(stamps)} from outgoing) using (event_id)"
    with ledger.transaction():
        ledger.run("record_changes", load=load_id)
        if outgoing:
            ledger.run("remove_outgoing")
        rows = f"incoming {kept}" if stamps else "incoming"
        # Comparing has lost the archive's order, which lets scans skip most days.
        order = "order by ts" if has_stored or stamp else ""
        ledger.execute(f"insert into usage_events by name from {rows} {order}")
        ledger.set_state(unprocessed=True)
