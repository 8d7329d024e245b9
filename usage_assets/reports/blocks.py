"""Five-hour windows: one opens on the hour of the first call after the last one has ended."""

from dataclasses import replace
from datetime import datetime, timedelta
from decimal import Decimal

from usage_assets import clock
from usage_assets.reports.filters import Connection, Filters, Row, Selection, as_json, select

LENGTH = timedelta(hours=5)
OUTLOOK = (
    "block_end",
    "is_active",
    "tokens_per_minute",
    "cost_per_hour_usd",
    "projected_tokens",
    "projected_cost_usd",
)
_MINUTE = timedelta(minutes=1)

# A window holds its last instant, so a call exactly on the hour is looked at by itself.
_CANDIDATES = """
    select min(ts) as ts from events
    group by date_trunc('hour', ts), ts = date_trunc('hour', ts)
    order by 1
"""


def with_block_start(db: Connection, events: Selection, resolved: Filters) -> Selection:
    """Add `block_start`. Windows follow whose calls they are, not which of them are shown."""
    whose = replace(
        resolved,
        since=None,
        until=None,
        project=(),
        model=(),
        branch=(),
        session=(),
        cost_centre=(),
    )
    openings: list[datetime] = []
    for row in select(whose).rows(db, _CANDIDATES):
        if (
            not openings
            or row["ts"] > openings[-1].replace(minute=0, second=0, microsecond=0) + LENGTH
        ):
            openings.append(row["ts"])
    return Selection(
        f"""
        select calls.*, date_trunc('hour', opened_at) as block_start
        from ({events.sql}) as calls
        asof join (select unnest($openings::json::timestamp[]) as opened_at) as openings
            on calls.ts >= openings.opened_at
        """,
        events.parameters | {"openings": as_json(openings)},
    )


def outlook(block: Row, tokens: int) -> Row:
    """When a block ends and, if it is still open, where its pace so far would take it."""
    now, end = clock.now(), block["block_start"] + LENGTH
    is_active = block["block_start"] <= now < end
    row: Row = dict.fromkeys(OUTLOOK) | {"block_end": end, "is_active": is_active}
    minutes = Decimal((block["last_ts"] - block["first_ts"]) / _MINUTE)
    if is_active and minutes >= 1:
        growth = 1 + Decimal((end - now) / _MINUTE) / minutes
        row["tokens_per_minute"] = round(tokens / minutes)
        row["projected_tokens"] = round(tokens * growth)
        if block["cost_usd"] is not None:
            row["cost_per_hour_usd"] = round(block["cost_usd"] * 60 / minutes, 4)
            row["projected_cost_usd"] = round(block["cost_usd"] * growth, 4)
    return row
