"""Events that are stored twice. No load does that, but a hand edit of the warehouse can."""

from typing import Any

from usage_assets.ledger.store.days import Days
from usage_assets.ledger.store.ledger import Ledger

# Hashes first: among 20 million events that takes half the time.
_REPEATS = """
    with fresh as (
        select hash(event_id) from usage_events
        where day between ? and ? or day in (select day from pending_changes)
    ),
    alike as (
        select hash(event_id) as id from usage_events
        where id in (from fresh) group by id having count(*) > 1
    )
    select event_id, {}
    from usage_events
    where hash(event_id) in (from alike)
    group by event_id having count(*) > 1
"""


def find(ledger: Ledger, days: Days) -> list[dict[str, Any]]:
    """The ids of `days`, and of pending days, that are stored again on any day."""
    return ledger.rows(_REPEATS.format("count(*) as copies") + "order by event_id", days)


def drop(ledger: Ledger, days: Days) -> None:
    ledger.execute(
        f"delete from usage_events as events using ({_REPEATS.format('min(rowid) as first_row')}) "
        "as repeats "
        "where events.event_id = repeats.event_id and events.rowid != first_row",
        days,
    )
