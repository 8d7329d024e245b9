"""What is pending or behind: the one module that knows, for runs, warnings and the dashboard.

A load leaves the days that it changed in pending_changes. A mart's watermark is the last load that
it holds. A change is forgotten once every mart holds it and a run has materialized its day.
"""

import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import date, datetime
from functools import lru_cache
from hashlib import file_digest
from pathlib import Path

from usage_assets import clock
from usage_assets.config import Config
from usage_assets.ledger.archive.logs import find_backlog
from usage_assets.ledger.derive.events import Changes
from usage_assets.ledger.derive.settings import have_changed
from usage_assets.ledger.store.days import Days, expected_zone, partition_days
from usage_assets.ledger.store.ledger import Ledger
from usage_assets.marts import dbt_files, mart_failures
from usage_assets.readers.scan import Scan

# Dagster records each asset for each day of a run. This many idle days cost as much as a new run.
LONGEST_GAP_DAYS = 60


def news(ledger: Ledger, versions: Mapping[str, str]) -> list[str]:
    """Why a run of any day is due, given each source's version. Pending days are not counted."""
    state = ledger.state()
    reasons = [
        f"{source} changed"
        for source, version in versions.items()
        if version != state.materialized_versions.get(source)
    ]
    if not state.materialized_versions:
        return ["no run has read the sources yet"]
    if have_changed(ledger) or (state.lake and not ledger.config.spark):
        reasons.append("settings changed")
    if state.unprocessed or state.rebuild or not state.lake.get("is_published", True):
        reasons.append("a load is unfinished")
    if not reasons and not are_current(ledger):
        reasons.append("the marts are behind")
    return reasons


def first_run(
    ledger: Ledger, found: Scan, versions: Mapping[str, str], days: Days, *, force: bool
) -> Days | None:
    """Among `days`, those for a run that is to do the reading. None if nothing is due."""
    likely = set(pending(ledger, days))
    if force:
        first = ledger.value("select min(day) from usage_events where day between ? and ?", days)
        likely |= {first or days.last, days.last}
    elif not (likely or news(ledger, versions) or mart_failures.read(ledger.home)):
        return None
    # Until a log is read, the day on which it was last written is the best guess.
    zone, now = expected_zone(ledger.home, ledger.config), time.time()
    for task in find_backlog(ledger, found).tasks:
        written = datetime.fromtimestamp(min(max(task.file.modified_ns / 1e9, 0), now), zone).date()
        likely |= {written} if days.first <= written <= days.last else set()
    # Pushes mostly bring the days since the latest call.
    has_pushes = versions.get("team") != ledger.state().materialized_versions.get("team")
    if has_pushes and ledger.config.team.source:
        latest = ledger.value("select max(day) from usage_events where day between ? and ?", days)
        likely |= {latest or days.last, days.last}
    if force or has_pushes:
        return Days(min(likely, default=days.last), days.last)
    return as_runs(likely or [days.last])[-1]


def days_in_use(ledger: Ledger, days: Days) -> Days:
    """Among `days`, those worth materializing: from the first call, or a start_date that is set."""
    if ledger.config.start_date != Config().start_date:
        return days
    first = ledger.value("select min(day) from usage_events where day between ? and ?", days)
    return Days(first or days.last, days.last)


def record_read(ledger: Ledger, versions: Mapping[str, str]) -> None:
    """Note what a run has read, so that its checks have seen these versions."""
    with ledger.transaction():
        ledger.set_state(materialized_versions=versions)


def pending(ledger: Ledger, days: Days) -> dict[date, Changes]:
    """What has happened to the events of each of `days` since it was last materialized."""
    rows = ledger.execute(
        "select day, sum(inserted), sum(updated), sum(removed) from pending_changes "
        "where day between ? and ? group by day order by day",
        days,
    )
    return {day: Changes(*counts) for day, *counts in rows.fetchall()}


def changes_after(ledger: Ledger, load: int) -> Changes:
    rows = ledger.execute("select inserted, updated, removed from loads where load_id > ?", [load])
    return summed(Changes(*row) for row in rows.fetchall())


def summed(changes: Iterable[Changes]) -> Changes:
    return sum(changes, Changes())


def outcome(changes: Changes, events: int) -> dict[str, int]:
    # One event may have been inserted and then updated while its day was pending.
    unchanged = max(0, events - changes.inserted - changes.updated)
    return {"inserted": changes.inserted, "updated": changes.updated, "unchanged": unchanged}


def as_runs(days: Iterable[date]) -> list[Days]:
    """Ranges that cover these days, oldest first."""
    runs: list[Days] = []
    for day in sorted(days):
        if runs and (day - runs[-1].last).days <= LONGEST_GAP_DAYS:
            runs[-1] = Days(runs[-1].first, day)
        else:
            runs.append(Days(day, day))
    return runs


def settle(ledger: Ledger, days: Days) -> None:
    """After a run of every mart, forget the changes of `days` and of days with no partition."""
    ledger.execute(
        "delete from pending_changes where load_id <= (select min(load_id) from mart_watermark) "
        "and (day between ? and ? or day not between ? and ?)",
        [*days, *partition_days(ledger.home, ledger.config)],
    )


def days_changed_since(ledger: Ledger, seen: int) -> list[date] | None:
    """The days that loads after `seen` changed, or None if a run has made them forgotten."""
    changes = ledger.execute(
        """
        select distinct load_id, day from pending_changes where load_id > $seen
        union all select load_id, null from loads where load_id > $seen
        union all select null, null from mart_watermark where load_id > $seen
        """,
        {"seen": seen},
    ).fetchall()
    is_known = {load for load, _ in changes} == {load for load, day in changes if day}
    return sorted({day for _, day in changes if day}) if is_known else None


def built(ledger: Ledger) -> set[str]:
    """The models that have a watermark. Any other is built from nothing."""
    return {mart for (mart,) in ledger.execute("select mart from mart_watermark").fetchall()}


def record_built(ledger: Ledger, models: list[str]) -> None:
    """Move these watermarks. A load that is still open is taken again next time."""
    row = [models, ledger.state().load, clock.now()]
    with ledger.transaction():
        _forget(ledger, models)
        ledger.execute("insert into mart_watermark select unnest(?::varchar[]), ?, ?", row)


def outdate(ledger: Ledger, *incremental_models: str) -> None:
    """Say that a table which dbt reads has changed, other than through events.

    The next run builds plain models as it always does, and the named ones from nothing.
    """
    _forget(ledger, incremental_models)
    ledger.set_state(published=None)
    ledger.home.change_signal.touch()


def _forget(ledger: Ledger, models: Iterable[str]) -> None:
    delete = "delete from mart_watermark where list_contains(?::varchar[], mart)"
    ledger.execute(delete, [list(models)])


def lagging_marts(ledger: Ledger) -> dict[str, int]:
    """For each model that is behind the events, by how many days."""
    lagging = ledger.execute(
        """
        select mart, count(distinct day)
        from mart_watermark
        inner join pending_changes on pending_changes.load_id > mart_watermark.load_id
        group by mart
        order by mart
        """
    )
    return dict(lagging.fetchall())


def are_current(ledger: Ledger) -> bool:
    """Whether marts.duckdb holds every change to the events, by today's models."""
    state = ledger.state()
    return (
        ledger.home.marts.exists()
        and state.published == edition(ledger)
        and not lagging_marts(ledger)
        and state.mart_models
        == dbt_files.version(dbt_files.project_files(ledger.home, ledger.config))
    )


def edition(ledger: Ledger) -> str:
    """Changes when a model is built, or marts.duckdb is replaced, written to or damaged."""
    builds = ledger.value("select (count(*), max(updated_at)) from mart_watermark")
    marts = ledger.home.marts
    return f"{builds} {_checksum(marts, marts.stat().st_mtime_ns)}"


@lru_cache(maxsize=1)
def _checksum(path: Path, modified_ns: int) -> str | None:
    # Windows lets nobody read a file that a notebook has open for writing.
    with suppress(PermissionError), path.open("rb") as file:
        return file_digest(file, "sha256").hexdigest()[:16]
    return None
