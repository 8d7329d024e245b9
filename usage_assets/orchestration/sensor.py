"""The sensor: when anything has changed, request one run for the days that it left pending."""

from contextlib import suppress
from datetime import date, datetime, timedelta
from hashlib import blake2b
from importlib.metadata import version
from itertools import takewhile
from pathlib import Path

import dagster as dg
import msgspec

from usage_assets import clock
from usage_assets.config import Config, load_config
from usage_assets.errors import UserError
from usage_assets.home import Home
from usage_assets.lake import StoreError
from usage_assets.ledger.days import Days, partition_days
from usage_assets.ledger.freshness import plan_runs
from usage_assets.ledger.ingest import find_backlog
from usage_assets.ledger.settings import have_changed
from usage_assets.ledger.warehouse import BusyError, Ledger, open_ledger
from usage_assets.load import load, local_sources
from usage_assets.orchestration import export, jobs
from usage_assets.orchestration.instance import fail_dead_runs, is_ours
from usage_assets.orchestration.notices import collected_warnings
from usage_assets.orchestration.partitions import days_in, tags_for
from usage_assets.readers.scan import Scan
from usage_assets.readers.watch import LogWatcher

# A tick is cut off after a minute, so anything larger is left for the run to read.
LARGEST_TICK_BYTES = 16 << 20
# After one failed run, two in a row, and so on.
RETRY_SECONDS = (10, 30, 60, 120, 300, 600)
# A new release may bring new prices or models.
_RELEASE = version("usage-assets")


class Cursor(msgspec.Struct):
    # How things stood when a tick last found nothing to do.
    settled: str = ""
    # The logs, config and team table when a tick last acted on them.
    sources: str = ""
    team_version: str = ""
    requested_at: datetime = datetime.min


def definitions(home: Home, partitions: dg.DailyPartitionsDefinition) -> dg.Definitions:
    watcher = LogWatcher()

    @dg.sensor(
        job_name=jobs.REFRESH,
        minimum_interval_seconds=1,
        default_status=dg.DefaultSensorStatus.RUNNING,
    )
    def log_changes(context: dg.SensorEvaluationContext) -> dg.RunRequest | dg.SkipReason:
        """Keeps the marts up to date with the logs, and retries runs that failed or were killed."""
        try:
            return _tick(context, home, partitions, watcher)
        except BusyError:
            return dg.SkipReason("Another process is using the warehouse.")
        except UserError as error:
            return dg.SkipReason(str(error))

    return dg.Definitions(sensors=[log_changes])


def _tick(
    context: dg.SensorEvaluationContext,
    home: Home,
    partitions: dg.DailyPartitionsDefinition,
    watcher: LogWatcher,
) -> dg.RunRequest | dg.SkipReason:
    if fail_dead_runs(context.instance):
        return dg.SkipReason("A run is under way.")
    cursor = Cursor()
    with suppress(msgspec.DecodeError):  # The UI lets a user clear or edit it.
        cursor = msgspec.json.decode(context.cursor or "", type=Cursor)
    config = load_config(home.config)
    failed = _latest_failures(context.instance)
    team_version, team_fault = _team_version(config)
    watcher.follow(config)
    found = watcher.scan(config)
    logs = sorted((file.path, file.stamp) for file in found.files), sorted(found.faults)
    sources = _digest(logs, team_version, _modified(home.config), _RELEASE)
    state = _digest(sources, _modified(home.change_signal), _modified(home.marts))
    if state == cursor.settled and not failed:
        return dg.SkipReason(team_fault or "Nothing has changed.")

    # A run that built the marts and failed only to export them holds back no new usage.
    may_go_on = failed and state != cursor.settled and _only_export_failed(context, failed[0])
    if too_soon := _wait(config, cursor, failures=0 if may_go_on else len(failed)):
        return too_soon

    days = _requestable_days(home, config, partitions)
    has_team_news = not team_fault and team_version != cursor.team_version
    with collected_warnings() as warnings, open_ledger(home, config, wait_seconds=1) as ledger:
        is_left_to_run = has_team_news or _is_too_much(ledger, found)
        if not is_left_to_run:
            load(ledger, local_sources(config) if team_fault else None)
        runs = plan_runs(ledger, days)
    # Only once for each change: a file that cannot be read stays in the backlog.
    if is_left_to_run and sources != cursor.sources and not runs:
        runs = [Days(days.last, days.last)]
    if failed and not runs and not _wait(config, cursor, failures=len(failed)):
        again = (days_in(failed[0].tags) or days).within(days)
        runs = [again if again.length else Days(days.last, days.last)]
    if not runs:
        _save(context, Cursor(state, sources, team_version, cursor.requested_at))
        return dg.SkipReason(team_fault or "No day is pending.")
    # Any run brings all marts up to date, so the other ranges lose nothing by waiting their turn.
    _save(context, Cursor("", sources, team_version, clock.now()))
    if team_fault:
        warnings.append(team_fault)
    run_config = jobs.run_config(skip_team=bool(team_fault), warnings=warnings)
    return dg.RunRequest(tags=tags_for(runs[0]), run_config=run_config)


def _wait(config: Config, cursor: Cursor, *, failures: int) -> dg.SkipReason | None:
    pause = max(config.sensor.min_run_interval_seconds, (0, *RETRY_SECONDS)[failures])
    if timedelta(0) <= (waited := clock.now() - cursor.requested_at) < timedelta(seconds=pause):
        return dg.SkipReason(f"The next run may start in {pause - waited.total_seconds():.0f} s.")
    return None


def _only_export_failed(context: dg.SensorEvaluationContext, run: dg.DagsterRun) -> bool:
    failures = context.instance.all_logs(run.run_id, of_type=dg.DagsterEventType.STEP_FAILURE)
    return {failure.step_key for failure in failures} == {export.STEP}


def _latest_failures(instance: dg.DagsterInstance) -> list[dg.DagsterRun]:
    """Our runs that have failed since the last that did not, newest first."""
    ours = filter(is_ours, instance.get_runs(limit=len(RETRY_SECONDS)))
    return list(takewhile(lambda run: run.is_failure, ours))


def _requestable_days(home: Home, config: Config, loaded: dg.DailyPartitionsDefinition) -> Days:
    """Days with a partition both here and in a run, which reads the zone and start date anew."""
    keys = loaded.get_first_partition_key(), loaded.get_last_partition_key()
    first, last = (date.fromisoformat(key or "") for key in keys)
    current = partition_days(home, config)
    return shared if (shared := current.within(Days(first, last))).length else current


def _is_too_much(ledger: Ledger, found: Scan) -> bool:
    # Settings also differ after an upgrade under a running sensor, whose old rules must not win.
    return (
        have_changed(ledger)
        or bool(ledger.state().rebuild or ledger.state().unprocessed)
        or find_backlog(ledger, found).bytes > LARGEST_TICK_BYTES
    )


def _team_version(config: Config) -> tuple[str, str]:
    """The version of the team's table, or else why there is none."""
    if not config.team.source:
        return "", ""
    from usage_assets.team.pull import TeamTable

    try:
        return TeamTable(config).version(), ""
    except StoreError as error:
        return "", f"{error} The team's figures are as of the last successful read."


def _modified(path: Path) -> int | None:
    return path.stat().st_mtime_ns if path.exists() else None


def _digest(*parts: object) -> str:
    return blake2b(ascii(parts).encode(), digest_size=8).hexdigest()


def _save(context: dg.SensorEvaluationContext, cursor: Cursor) -> None:
    context.update_cursor(msgspec.json.encode(cursor).decode())
