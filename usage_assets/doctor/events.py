"""From records to events, prices and marts."""

from collections.abc import Iterator

from usage_assets.finding import Finding
from usage_assets.home import where_to_put
from usage_assets.ledger.store.days import ledger_zone, today
from usage_assets.ledger.store.ledger import Ledger
from usage_assets.marts import mart_failures
from usage_assets.marts.freshness import are_current, built, lagging_marts
from usage_assets.team.coverage import coverage, name_of
from usage_assets.words import counted, counts, from_home

_REFRESH = "usage-assets refresh"
_CAVEATS = {
    "partial": "logged without some of their tokens, so the counts may be too low",
    "daily_total": "imported from ccusage, each for a whole day's use of a model",
    "remainder": "what an agent's own total holds beyond the calls that it logged",
    "model_guessed": "logged without a model, so it was inferred",
    "parent_unknown": "from a fork whose parent's log is gone, so history may be counted as new",
}
_RECORDS_AND_EVENTS = """
    select provider, coalesce(read, 0) as read, records, coalesce(events, 0) as events
    from (
        select provider, sum(calls) as records from record_counts where calls > 0 group by all
    )
    left join (select provider, count(*) as events from usage_events group by all) using (provider)
    left join (select provider, sum(calls) as read from source_files group by all) using (provider)
    order by provider
"""


def warehouse(ledger: Ledger) -> Finding:
    [(events, first, last)] = ledger.execute(
        "select count(*), min(day), max(day) from usage_events"
    ).fetchall()
    days = f" from {first} to {last}" if events else ""
    detail = (
        f"{from_home(str(ledger.home.warehouse))}: {counted(events, 'event')}{days}, "
        f"time zone {ledger_zone(ledger).key}"
    )
    return Finding("setup", "warehouse", "ok", detail, count=events)


def counting(ledger: Ledger) -> Iterator[Finding]:
    for provider, read, archived, events in ledger.execute(_RECORDS_AND_EVENTS).fetchall():
        # The archive takes an exact copy once, and keeps the records of logs that are gone.
        records = max(read, archived)
        collapsed = max(records - events, 0)
        detail = f"{counted(records, 'record')} gave {counted(events, 'event')}"
        if collapsed:
            detail += f"; {collapsed:,} duplicate or not billable"
        yield Finding("counting", provider, "ok", detail, count=collapsed)
    for provider, caveat, events in ledger.execute(
        "select provider, caveat, count(*) from usage_events where caveat is not null "
        "group by all order by all"
    ).fetchall():
        meaning = f": {_CAVEATS[caveat]}" if caveat in _CAVEATS else ""
        detail = f"{counted(events, 'event')} marked {caveat}{meaning}"
        yield Finding("counting", provider, "note", detail, count=events)
    yield from _out_of_range(ledger)


def marts(ledger: Ledger) -> Iterator[Finding]:
    if not (done := built(ledger)):
        detail = "Not materialized yet. Reports do not need them; notebooks and BI tools do."
        yield Finding("marts", "all", "note", detail, fix=_REFRESH)
        return
    for failure in mart_failures.read(ledger.home):
        yield Finding("marts", "your models", "error", failure)
    lagging = lagging_marts(ledger)
    for mart in ledger.state().marts:
        if mart not in done:
            yield Finding("marts", mart, "warning", "not materialized")
        elif days := lagging.get(mart):
            yield Finding("marts", mart, "note", f"behind on {counted(days, 'day')}", count=days)
    if are_current(ledger):
        yield Finding("marts", "all", "ok", "Up to date with the events, and published.", count=0)
    else:
        yield Finding("marts", "all", "note", "marts.duckdb is not up to date.", fix=_REFRESH)


def team(ledger: Ledger) -> Iterator[Finding]:
    machines = coverage(ledger)
    if reporting := sum(row["status"] == "ok" for row in machines):
        yield Finding(
            "team", "all", "ok", f"{counted(reporting, 'machine')} up to date", count=reporting
        )
    for row in machines:
        if row["status"] != "ok":
            through = f"{row['machine']} has reported through {row['through_day']}"
            detail = f"{row['status']}: {through if row['machine'] else 'has never pushed'}"
            yield Finding("team", row["person"], "warning", detail)
        if row["left_out"]:
            theirs = "person = ? and (machine = ?) is not false and path is not null"
            where = ledger.rows(
                f"select path from team_faults where {theirs}", [row["person"], row["machine"]]
            )
            details = [counts(row["left_out"]), *(fault["path"] for fault in where)]
            yield Finding("team", name_of(row), "warning", f"left out: {'; '.join(details)}")


def _out_of_range(ledger: Ledger) -> Iterator[Finding]:
    start = ledger.config.start_date
    [(early, first, late, last)] = ledger.execute(
        "select count_if(day < ?), min(day), count_if(day > ?), max(day) from usage_events",
        [start, today(ledger_zone(ledger))],
    ).fetchall()
    if early:
        fix = f"start_date = {first}"
        detail = (
            f"{counted(early, 'event')} before start_date, {start}. They are counted, but "
            f"Dagster has no partition for their days. {where_to_put(fix)}"
        )
        yield Finding("counting", "dates", "warning", detail, count=early, fix=fix)
    if late:
        detail = (
            f"{counted(late, 'event')} in the future, up to {last}: a clock was wrong. "
            "They are counted on the day that was logged."
        )
        yield Finding("counting", "dates", "warning", detail, count=late)
