"""The Dagster instance in the data folder, and runs that died in it."""

import re
import shutil
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.resources import files

import dagster as dg
import psutil
from filelock import FileLock

from usage_assets.errors import UserError
from usage_assets.home import Home
from usage_assets.orchestration.internals import ASSET_JOB, LOCATION_TAG
from usage_assets.orchestration.jobs import FORCE_BACKFILL, REFRESH

LONGEST_SILENCE_SECONDS = 90
_STEPS = {"raw_messages", "usage_events", "dbt_marts"}
_HOUSEKEEPING_JOBS = ("run_checks", "purge_metadata")
# How SQLite, and Dagster's readers of rows and settings, say that a file is damaged.
_DAMAGE = re.compile(
    "database disk image is malformed|malformed database schema|file is not a database"
    r"|no such (table|column)|Could not decode to UTF-8|DeserializationError|yaml\.\w+\.\w+Error"
    "|in dagster_instance_config|Couldn't (import module|find class)"
)
_Status = dg.DagsterRunStatus
_UNFINISHED = [
    _Status.NOT_STARTED,
    _Status.QUEUED,
    _Status.STARTING,
    _Status.STARTED,
    _Status.CANCELING,
]


def open_instance(home: Home) -> dg.DagsterInstance:
    """The instance that `refresh` and `up` share. Its dagster.yaml is the user's to edit."""
    with FileLock(home.own("dagster.lock")):
        if not home.dagster.exists():
            # Dagster cannot finish databases whose creation was cut short, so they are made aside.
            draft = home.own("dagster-draft")
            shutil.rmtree(draft, ignore_errors=True)
            draft.mkdir(mode=0o700)
            (draft / "dagster.yaml").write_bytes(_settings())
            with dg.DagsterInstance.from_config(str(draft)) as instance:
                instance.get_runs_count()
                instance.all_instigator_state()
                instance.get_asset_keys()
            draft.rename(home.dagster)
        elif not (home.dagster / "dagster.yaml").exists():
            (home.dagster / "dagster.yaml").write_bytes(_settings())
    return dg.DagsterInstance.from_config(str(home.dagster))


@contextmanager
def damage_explained(home: Home) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if not _DAMAGE.search("".join(traceback.format_exception(error))):
            raise
        raise UserError(
            f"Dagster's run history or settings in {home.dagster} cannot be read. They hold no "
            "usage. To set them aside and start anew, run `usage-assets restore --run-history`."
        ) from None


def _settings() -> bytes:
    return files(__package__).joinpath("dagster.yaml").read_bytes()


def is_ours(run: dg.DagsterRun) -> bool:
    """Whether it materializes this graph. A team's instance has other runs too."""
    if run.job_name in (REFRESH, FORCE_BACKFILL):
        return True
    return not _STEPS.isdisjoint(run.step_keys_to_execute or ()) or any(
        key.to_user_string() in _STEPS for key in run.asset_selection or ()
    )


def is_from(run: dg.DagsterRun, location: str | None) -> bool:
    """Another code location may use our names. The data folder's instance has no other."""
    return location is None or run.tags.get(LOCATION_TAG, location) == location


def latest_runs(
    instance: dg.DagsterInstance, location: str | None, limit: int
) -> list[dg.DagsterRun]:
    """Of the graph, newest first. By job, so that a busy instance's others do not hide them."""
    records = [
        record
        for job in (REFRESH, FORCE_BACKFILL, ASSET_JOB)
        for record in instance.get_run_records(dg.RunsFilter(job_name=job), limit=limit)
        if is_ours(record.dagster_run) and is_from(record.dagster_run, location)
    ]
    return [each.dagster_run for each in sorted(records, key=lambda r: -r.storage_id)][:limit]


def fail_dead_runs(
    instance: dg.DagsterInstance, location: str | None = None
) -> list[dg.DagsterRun]:
    """Mark runs whose process is gone as failed, which Dagster never does.

    Returns the runs of the graph that are still under way.
    """
    alive = []
    for record in instance.get_run_records(dg.RunsFilter(statuses=_UNFINISHED)):
        run = record.dagster_run
        if not (is_from(run, location) and (is_ours(run) or run.job_name in _HOUSEKEEPING_JOBS)):
            continue
        if run.status == _Status.QUEUED or _is_alive(instance, record):
            alive.append(run)
        # It may have ended by itself since it was listed.
        elif (latest := instance.get_run_by_id(run.run_id)) and not latest.is_finished:
            instance.report_run_failed(latest, "The run's process has ended without finishing it.")
    return list(filter(is_ours, alive))


def _is_alive(instance: dg.DagsterInstance, record: dg.RunRecord) -> bool:
    run_id = record.dagster_run.run_id
    starts = instance.get_records_for_run(run_id, of_type=dg.DagsterEventType.RUN_START).records
    if not starts:
        # Planning a long range can take a minute, and logs an event for each day meanwhile.
        newest = instance.get_records_for_run(run_id, limit=1, ascending=False).records
        signs_of_life = [record.update_timestamp.timestamp(), *(each.timestamp for each in newest)]
        return time.time() - max(signs_of_life) < LONGEST_SILENCE_SECONDS
    start = starts[-1].event_log_entry
    try:
        process = psutil.Process(start.get_dagster_event().pid)
        # A process that is younger than the run has only inherited its number.
        is_same = process.create_time() < start.timestamp + 2
        return is_same and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False
