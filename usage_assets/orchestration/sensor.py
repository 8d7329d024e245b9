"""The sensor compares versions and requests runs. It loads nothing: the runs do."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from hashlib import blake2b
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

import dagster as dg
import msgspec

from usage_assets import clock
from usage_assets.config import Config
from usage_assets.edition import installed
from usage_assets.errors import UserError
from usage_assets.home import Home
from usage_assets.last_good import settings, working_config
from usage_assets.ledger.store.days import Days, partition_days
from usage_assets.ledger.store.lock import BusyError
from usage_assets.ledger.warehouse import open_ledger
from usage_assets.marts import dbt_files, freshness, mart_failures
from usage_assets.orchestration import jobs
from usage_assets.orchestration.instance import fail_dead_runs, latest_runs
from usage_assets.orchestration.partitions import days_in, tags_for
from usage_assets.watch import SourceWatcher

# After one failed run, two in a row, and so on. News never waits for these.
RETRY_SECONDS = (10, 30, 60, 120, 300, 600)
ASK_REMOTE_EVERY_SECONDS = 10
# The reasons for runs that only bring the UI's partitions up to date, and that news may overtake.
PENDING, UNFILLED = "days are pending", "days are not materialized"
# A new release may bring new prices or models.
_RELEASE = installed().version


class Cursor(msgspec.Struct):
    # How things stood when a tick last found nothing to do, and when one last acted on news.
    settled: str = ""
    acted_on: str = ""
    acted_at: datetime = datetime.min
    requested_at: datetime = datetime.min
    # The assets that the last tick knew.
    graph: str = ""


class Wish(NamedTuple):
    """A run that is due once `pause_seconds` have passed `since`."""

    days: Days
    reason: str
    pause_seconds: float
    since: datetime
    force: bool = False


@dataclass
class Planner:
    home: Home
    partitions: dg.DailyPartitionsDefinition
    keys: Sequence[dg.AssetKey]
    # Without the user's own models.
    our_keys: Sequence[dg.AssetKey]
    watcher: SourceWatcher = field(default_factory=lambda: SourceWatcher(ASK_REMOTE_EVERY_SECONDS))

    def tick(
        self, instance: dg.DagsterInstance, cursor: Cursor, location: str | None = None
    ) -> dg.RunRequest | dg.SkipReason:
        """Decide, and note it in `cursor`."""
        config = working_config(self.home)
        under_way = fail_dead_runs(instance, location)
        if any(run.tags.get(jobs.REASON_TAG) not in (PENDING, UNFILLED) for run in under_way):
            return dg.SkipReason("A run is under way.")
        self.watcher.logs.follow(config)
        versions = {source.name: version for source, version in self.watcher.poll(config)}
        versions |= settings(self.home).version
        own_files = map(_modified, (self.home.config, self.home.change_signal, self.home.marts))
        inputs = _digest(versions, dbt_files.project_files(self.home, config), _RELEASE, *own_files)
        runs = latest_runs(instance, location, len(RETRY_SECONDS))
        days = self._requestable_days(config)
        state = _digest(inputs, days, self.keys, [(run.run_id, run.status) for run in runs[:2]])
        if state == cursor.settled:
            return dg.SkipReason("Nothing has changed.")

        with open_ledger(self.home, config, read_only=True, wait_seconds=1) as ledger:
            news, pending = freshness.news(ledger, versions), freshness.pending(ledger, days)
            worth = freshness.days_in_use(ledger, days)
        if cursor.graph != (graph := _digest(self.keys)):
            # Days that were filled a moment ago are worth another run for a new asset.
            cursor.graph, cursor.requested_at = graph, datetime.min
        today, interval = Days(days.last, days.last), config.sensor.min_run_interval_seconds
        if news and inputs != cursor.acted_on:
            wish = Wish(today, ", ".join(news), interval, cursor.acted_at)
        elif under_way:
            return dg.SkipReason("A run is under way.")
        elif failed := list(takewhile(_is_worth_retrying, runs)):
            wish = _retry(failed, days, interval, cursor)
        elif news and runs and runs[0].status == dg.DagsterRunStatus.CANCELED:
            wish = Wish(today, ", ".join(news), interval, cursor.acted_at)
        elif waiting := freshness.as_runs({*pending, *self._unfilled(instance, worth)}):
            reason = PENDING if any(day >= waiting[-1].first for day in pending) else UNFILLED
            # The same run twice over would be a loop.
            is_repeat = runs and runs[0].tags.items() >= _tags(waiting[-1], reason).items()
            wish = Wish(
                waiting[-1], reason, RETRY_SECONDS[-1] if is_repeat else 0, cursor.requested_at
            )
        elif news:
            # The last run left this as it was, as when a source answers but cannot be read.
            wish = Wish(today, ", ".join(news), RETRY_SECONDS[-1], cursor.acted_at)
        else:
            cursor.settled = state
            return dg.SkipReason("Nothing is pending.")
        return _request(wish, inputs, cursor)

    def after_fault(self, fault: UserError, cursor: Cursor) -> Wish:
        today = date.fromisoformat(self.partitions.get_last_partition_key() or "")
        return Wish(Days(today, today), str(fault), RETRY_SECONDS[-1], cursor.requested_at)

    def _requestable_days(self, config: Config) -> Days:
        """Days with a partition both here and in a run, which reads the config anew."""
        keys = self.partitions.get_first_partition_key(), self.partitions.get_last_partition_key()
        loaded = Days(*(date.fromisoformat(key or "") for key in keys))
        current = partition_days(self.home, config)
        return shared if (shared := current.within(loaded)).length else current

    def _unfilled(self, instance: dg.DagsterInstance, days: Days) -> set[date]:
        """The days that the UI shows as missing or failed for any of our assets."""
        wanted = list(map(str, days.each()))
        # No run could fill a model of the user's before they have mended it.
        keys = self.our_keys if mart_failures.read(self.home) else self.keys
        statuses = [
            instance.get_status_by_partition(k, wanted, self.partitions) or {} for k in keys
        ]
        return {
            date.fromisoformat(day)
            for of_asset in statuses
            for day in wanted
            if (status := of_asset.get(day)) is None or status.value == "FAILED"
        }


def definitions(planner: Planner, runs: dg.Definitions) -> dg.Definitions:
    @dg.sensor(
        jobs=list(runs.jobs or ()),
        minimum_interval_seconds=1,
        default_status=dg.DefaultSensorStatus.RUNNING,
    )
    def log_changes(context: dg.SensorEvaluationContext) -> dg.RunRequest | dg.SkipReason:
        """Keeps the marts up to date with the logs, and every day in use materialized."""
        cursor = Cursor()
        with suppress(msgspec.DecodeError):  # The UI lets a user clear or edit it.
            cursor = msgspec.json.decode(context.cursor or "", type=Cursor)
        try:
            origin = context.code_location_origin
            answer = planner.tick(
                context.instance, cursor, origin.location_name if origin else None
            )
        except BusyError:
            return dg.SkipReason("Another process is using the warehouse.")
        except UserError as error:
            # A run meets the same fault, and fails where the user will see it.
            answer = _request(planner.after_fault(error, cursor), "", cursor)
        context.update_cursor(msgspec.json.encode(cursor).decode())
        return answer

    return dg.Definitions(sensors=[log_changes])


def _is_worth_retrying(run: dg.DagsterRun) -> bool:
    return run.is_failure and jobs.YOURS_TAG not in run.tags


def _retry(failed: Sequence[dg.DagsterRun], days: Days, interval: float, cursor: Cursor) -> Wish:
    """The newest of these failed runs again. One that had no days is replaced by a run of today."""
    pause = max(interval, RETRY_SECONDS[: len(failed)][-1])
    run, reason = failed[0], f"run {failed[0].run_id[:8]} failed"
    if (asked := days_in(run.tags)) and (again := asked.within(days)).length:
        return Wish(again, reason, pause, cursor.requested_at, run.job_name == jobs.FORCE_BACKFILL)
    return Wish(Days(days.last, days.last), reason, pause, cursor.requested_at)


def _request(wish: Wish, inputs: str, cursor: Cursor) -> dg.RunRequest | dg.SkipReason:
    now = clock.now()
    if timedelta(0) <= (waited := now - wish.since) < timedelta(seconds=wish.pause_seconds):
        left = wish.pause_seconds - waited.total_seconds()
        return dg.SkipReason(f"The next run may start in {left:.0f} s: {wish.reason}.")
    cursor.requested_at = now
    if wish.reason not in (PENDING, UNFILLED):
        cursor.acted_on, cursor.acted_at = inputs, now
    return dg.RunRequest(
        job_name=jobs.FORCE_BACKFILL if wish.force else jobs.REFRESH,
        tags=_tags(wish.days, wish.reason),
        run_config=jobs.run_config(force=wish.force),
    )


def _tags(days: Days, reason: str) -> dict[str, str]:
    return tags_for(days) | {jobs.REASON_TAG: reason}


def _modified(path: Path) -> int | None:
    return path.stat().st_mtime_ns if path.exists() else None


def _digest(*parts: object) -> str:
    return blake2b(ascii(parts).encode(), digest_size=8).hexdigest()
