"""Five-hour windows: the agent's own where it logged them, and inferred for all other calls."""

from datetime import datetime, timedelta
from decimal import Decimal

from usage_assets import clock
from usage_assets.ledger.store.database import to_json
from usage_assets.reports.dimensions import DIMENSIONS
from usage_assets.reports.filters import Connection, Filters, Row, Selection, select
from usage_assets.tokens import TOKENS

LENGTH = timedelta(hours=5)
OUTLOOK = (
    "block_end",
    "is_active",
    "tokens_per_minute",
    "cost_per_hour_usd",
    "projected_tokens",
    "projected_cost_usd",
    "is_inferred",
)
_MINUTE = timedelta(minutes=1)

# The readings are this machine's, so they say nothing of calls that a teammate pushed.
_WITH_LOGGED = """
    select
        calls.*,
        if(ts <= resets_at and machine is null, resets_at - interval 5 hour, null) as logged_start
    from ({events}) as calls
    asof left join (
        select *, least(resets_at - interval 5 hour, first_read_at) as opened_at
        from limit_windows
        where window_minutes = 300 and limit_name is null
    ) as logged
        on calls.provider = logged.provider and calls.account = logged.account and ts >= opened_at
"""
# A window holds its last instant, so a call exactly on the hour is looked at by itself.
_CANDIDATES = """
    select min(ts) as ts from events
    where logged_start is null
    group by date_trunc('hour', ts), ts = date_trunc('hour', ts)
    order by 1
"""
_WITH_BLOCK = """
    select
        calls.*,
        coalesce(logged_start, date_trunc('hour', opened_at)) as block_start,
        case
            when logged_start is not null
                then provider || if(account = 'default', '', ' (' || account || ')')
        end as logged_by
    from ({events}) as calls
    asof left join (select unnest($openings::json::timestamp[]) as opened_at) as openings
        on calls.ts >= openings.opened_at
"""


def with_blocks(db: Connection, events: Selection, resolved: Filters) -> Selection:
    """Add `block_start` and `logged_by`. Windows follow whose calls they are, not which are shown.

    An inferred one opens on the hour of the first call after the last one has ended.
    """
    owners = (name for name, dimension in DIMENSIONS.items() if dimension.is_owner)
    whose = Filters(timezone=resolved.timezone, **{by: getattr(resolved, by) for by in owners})
    openings: list[datetime] = []
    for row in _with_logged(select(whose)).rows(db, _CANDIDATES):
        if (
            not openings
            or row["ts"] > openings[-1].replace(minute=0, second=0, microsecond=0) + LENGTH
        ):
            openings.append(row["ts"])
    return Selection(
        _WITH_BLOCK.format(events=_with_logged(events).sql),
        events.parameters | {"openings": to_json(openings)},
    )


def with_outlook(blocks: list[Row]) -> list[Row]:
    # A vendor may reset a limit early, so only its latest window can be open.
    latest = {block["logged_by"]: block for block in blocks}
    return [block | _outlook(block, block is latest[block["logged_by"]]) for block in blocks]


def _with_logged(events: Selection) -> Selection:
    return Selection(_WITH_LOGGED.format(events=events.sql), events.parameters)


def _outlook(block: Row, is_latest: bool) -> Row:
    """When a block ends and, if it is still open, where its pace so far would take it."""
    now, end = clock.now(), block["block_start"] + LENGTH
    is_inferred = block["logged_by"] is None
    is_active = block["block_start"] <= now < end and (is_inferred or is_latest)
    row: Row = dict.fromkeys(OUTLOOK)
    row |= {"block_end": end, "is_active": is_active, "is_inferred": is_inferred}
    minutes = Decimal((block["last_ts"] - block["first_ts"]) / _MINUTE)
    if is_active and minutes >= 1:
        tokens = sum(block[name] for name in TOKENS)
        growth = 1 + Decimal((end - now) / _MINUTE) / minutes
        row["tokens_per_minute"] = round(tokens / minutes)
        row["projected_tokens"] = round(tokens * growth)
        if block["cost_usd"] is not None:
            row["cost_per_hour_usd"] = round(block["cost_usd"] * 60 / minutes, 4)
            row["projected_cost_usd"] = round(block["cost_usd"] * growth, 4)
    return row
