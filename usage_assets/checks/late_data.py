"""Loads that reached back: days changed after they had closed, and backfills."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from usage_assets.finding import Finding
from usage_assets.ledger.store.ledger import Ledger
from usage_assets.words import counted, dollars, duration

_CLASSIFY = """
    insert into backfills
    select
        load_id,
        loads.loaded_at,
        loads.cause = 'first_import',
        string_agg(distinct provider, ', ' order by provider),
        min(day),
        max(day),
        max(day) - min(day) + 1,
        loads.inserted,
        sum(restatements.inserted) as old_events,
        old_events / loads.inserted as old_share
    from loads
    inner join restatements using (load_id)
    where
        load_id > $after
        and loads.cause in ('first_import', 'new_data')
        and restatements.inserted > 0
        and day <= timezone($zone, loads.loaded_at::timestamptz)::date - $old_after_days::integer
    group by load_id, loads.loaded_at, loads.cause, loads.inserted
    having old_share >= $min_old_share
"""
_RESTATED = """
    select
        provider,
        day,
        string_agg(distinct replace(cause, '_', ' '), ', ' order by replace(cause, '_', ' ')),
        arg_min(events_before, load_id),
        arg_max(events_after, load_id),
        arg_min(cost_before_usd, load_id),
        arg_max(cost_after_usd, load_id),
        max(lag_seconds)
    from restatements
    where recorded_at > ? and cause != 'first_import'
        -- A log that is read again may only describe its calls better.
        and (cause != 'late_file' or inserted + removed > 0 or cost_before_usd != cost_after_usd)
    group by provider, day
    order by day desc, provider
"""


def classify_loads(ledger: Ledger, zone: str) -> None:
    """Store the backfills among the loads that are new. Call it inside a transaction."""
    after = ledger.state().classified_load
    latest = ledger.value("select max(load_id) from loads where load_id > ?", [after])
    if latest:
        rule = ledger.config.checks.backfill
        limits = {"old_after_days": rule.old_after_days, "min_old_share": rule.min_old_share}
        ledger.execute(_CLASSIFY, {"after": after, "zone": zone} | limits)
        ledger.set_state(classified_load=latest)


def backfills(ledger: Ledger, since: datetime) -> Iterator[Finding]:
    for load in ledger.rows("from backfills where loaded_at > ? order by load_id desc", [since]):
        is_first = load["is_first_import"]
        yield Finding(
            "backfill",
            "first import" if is_first else load["providers"],
            "backfill",
            f"{counted(load['events'], 'event')}, {load['old_share']:.0%} on old days, "
            f"over {counted(load['span_days'], 'day')}",
            None if is_first else "info",
            load["first_day"],
            episode=str(load["load_id"]),
        )


def restated_days(ledger: Ledger, since: datetime) -> Iterator[Finding]:
    for row in ledger.execute(_RESTATED, [since]).fetchall():
        provider, day, causes, events_before, events, cost_before, cost, lag = row
        detail = (
            f"{causes} after {duration(timedelta(seconds=lag))}: "
            f"{events_before:,} to {counted(events, 'event')}, "
            f"{dollars(cost_before)} to {dollars(cost)}"
        )
        yield Finding("late_data", provider, "restated", detail, day=day)
