"""The task that compares some days' new events with the lake's, and writes those that differ."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import date
from logging.handlers import BufferingHandler
from typing import NamedTuple

from usage_assets.ledger.derive import difference
from usage_assets.ledger.derive.difference import Stamp
from usage_assets.ledger.store.ledger import Ledger
from usage_assets.spark import events
from usage_assets.spark.files import File, literal, unpack
from usage_assets.spark.job import Job, task

_BEGIN = """
    create temp table events as select *, 0::ubigint as session_key from usage_events;
    create table scope (session_key ubigint);
    alter table usage_events add column session_key ubigint
"""
# Which session an event is kept under is no change to the event, so it is compared apart.
_STORED = """
    create temp table sessions as select distinct match_key, session_key from events;
    alter table events drop session_key;
    create temp table stored as
    from usage_events where {} or session_key in (from scope);
    create temp table rekeyed as
    select day from stored inner join sessions using (match_key)
    where stored.session_key is distinct from sessions.session_key
"""
_KEPT = """
    select usage_events.* replace (
        coalesce(sessions.session_key, usage_events.session_key) as session_key
    )
    from usage_events
    left join sessions using (match_key)
    where day::varchar in {}
"""


class Plan(NamedTuple):
    buckets: int
    files: list[File]
    # The days that have events of the scope.
    stale: set[str]
    stamp: Stamp | None
    is_recheck: bool
    # The type of each column that stampers have added, and the columns that each has given.
    stamps: dict[str, str]
    stamp_columns: dict[str, list[str]]


class Written(NamedTuple):
    # All that these days now have is in these files.
    days: list[str]
    files: list[File]
    stamps: dict[str, str]
    stamp_columns: dict[str, list[str]]
    warnings: list[str]


def write(job: Job, plan: Plan, bucket: int, contents: Iterable[bytes]) -> list[Written]:
    with task(job, "usage_events", "pending_changes") as (ledger, folders), _heard() as heard:
        db = ledger.db
        db.execute(_BEGIN)
        unpack(db, "events", contents)
        days = _days(ledger, "events") | {
            day for day in plan.stale if _bucket_of(day, plan.buckets) == bucket
        }
        for column, kind in plan.stamps.items():
            db.execute(f'alter table usage_events add column "{column}" {kind}')
        if old := folders.events.fetch(file.path for file in plan.files if file.part in days):
            db.execute(f"insert into usage_events by name {events.read(old, plan.stamps)}")
            folders.work.fill(db, "scope", "scope")
        db.execute(_STORED.format(job.is_whole))
        ledger.set_state(stamp_columns=plan.stamp_columns)
        failed = [path.partition("/")[2] for path in folders.work.under("failed")]
        difference.store(
            ledger,
            job.load_id,
            failed,
            plan.stamp,
            has_stored=bool(old),
            is_recheck=plan.is_recheck,
        )
        if not plan.stamp:
            days = _days(ledger, "pending_changes") | _days(ledger, "rekeyed")
        folders.work.write(db, "from pending_changes", "new_pending_changes", str(bucket))
        stamps, kept = events.stamps_of(db), _KEPT.format(f"{literal(days)}::varchar[]")
        files = events.write(db, kept, stamps, folders.events, job.token)
        warnings = [record.getMessage() for record in heard.buffer]
        return [Written(sorted(days), files, stamps, ledger.state().stamp_columns, warnings)]


def _bucket_of(day: str, buckets: int) -> int:
    return (date.fromisoformat(day) - date.min).days % buckets


def _days(ledger: Ledger, table: str) -> set[str]:
    return {str(day) for (day,) in ledger.execute(f"select distinct day from {table}").fetchall()}


@contextmanager
def _heard() -> Iterator[BufferingHandler]:
    """Stampers' warnings, which nobody would see in an executor's log."""
    logger, handler = logging.getLogger("usage_assets.stampers"), BufferingHandler(1000)
    logger.addHandler(handler)
    logger.propagate = False
    try:
        yield handler
    finally:
        logger.removeHandler(handler)
        logger.propagate = True
