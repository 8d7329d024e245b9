"""Events that are stored twice. No load does that, but a hand edit of the warehouse can."""

from typing import Any

from usage_assets.ledger.store.days import Days
from usage_assets.ledger.store.ledger import Ledger

# By hashes first: among 20 million events that takes half the time.
_ALIKE = """
    create or replace temp table alike as
    select hash(event_id) as id
    from usage_events
    where id in (
        select hash(event_id) from usage_events
        where day between ? and ? or day in (select day from pending_changes)
    )
    group by id having count(*) > 1
"""
_SUSPECTS = "from usage_events where hash(event_id) in (from alike)"


def find(ledger: Ledger, days: Days) -> list[dict[str, Any]]:
    """The ids of `days`, and of pending days, that are stored again on any day."""
    query = f"select event_id, count(*) as copies {_SUSPECTS} group by all having copies > 1"
    return ledger.rows(f"{query} order by event_id") if ledger.value(_ALIKE, days) else []


def drop(ledger: Ledger, days: Days) -> None:
    if ledger.value(_ALIKE, days):
        firsts = f"select min(rowid) {_SUSPECTS} group by event_id"
        ledger.execute(f"delete {_SUSPECTS} and rowid not in ({firsts})")
