"""Runs a job inside this process, as `refresh` does, and records it for the UI."""

import threading
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import dagster as dg
from sqlalchemy.exc import OperationalError

from usage_assets.errors import UserError
from usage_assets.home import Home
from usage_assets.ledger.days import Days
from usage_assets.orchestration import export, jobs
from usage_assets.orchestration.graph import definitions
from usage_assets.orchestration.instance import ASSETS, fail_dead_runs, open_instance
from usage_assets.orchestration.partitions import tags_for

# Told how many events Dagster has recorded, and how many it will.
Progress = Callable[[int, int], None]

# Most of a long run's time goes to recording these, for each asset and day.
_DAILY_EVENTS = {
    dg.DagsterEventType.ASSET_MATERIALIZATION_PLANNED,
    dg.DagsterEventType.ASSET_MATERIALIZATION,
}
_QUIET: dict[str, Any] = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}


def materialize(
    home: Home,
    runs: Sequence[Days],
    *,
    force: bool = False,
    stampers: Sequence[str] | None = None,
    warnings: Sequence[str] = (),
    progress: Progress = lambda done, total: None,
) -> None:
    """Make a run for each range of days. Raises UserError at the first that fails."""
    job = definitions().resolve_job_def(jobs.FORCE_BACKFILL if force else jobs.REFRESH)
    config = jobs.run_config(force=force, stampers=stampers, warnings=warnings) | _QUIET
    events_a_day = len(ASSETS) * len(_DAILY_EVENTS)
    total = events_a_day * sum(days.length for days in runs)
    with _history_faults_explained(home), open_instance(home) as instance:
        fail_dead_runs(instance)
        done = 0
        for days in runs:
            run_id = str(uuid.uuid4())
            with _followed(instance, run_id, done, total, progress):
                result = job.execute_in_process(
                    config, instance, raise_on_error=False, run_id=run_id, tags=tags_for(days)
                )
            if not result.success:
                raise UserError(_explain(result))
            done += events_a_day * days.length


@contextmanager
def _history_faults_explained(home: Home) -> Iterator[None]:
    try:
        yield
    except OperationalError as error:
        raise UserError(
            f"Dagster could not write to {home.dagster} ({error.orig}). Nothing is lost: "
            "if the disk is full, free some space and run the command again."
        ) from None


@contextmanager
def _followed(
    instance: dg.DagsterInstance, run_id: str, done: int, total: int, progress: Progress
) -> Iterator[None]:
    """Report a run's progress from its event log while it is under way."""
    finished = threading.Event()

    def follow(done: int) -> None:
        cursor = None
        while not finished.wait(1):
            # The run meets any such fault too, and reports it.
            with suppress(OperationalError):
                if instance.has_run(run_id):
                    page = instance.get_records_for_run(run_id, cursor, of_type=_DAILY_EVENTS)
                    cursor, done = page.cursor, done + len(page.records)
            progress(done, total)

    follower = threading.Thread(target=follow, args=[done])
    follower.start()
    try:
        yield
    finally:
        finished.set()
        follower.join()


def _explain(result: dg.ExecuteInProcessResult) -> str:
    reason = "It was interrupted, or Dagster could not start it."
    outlook = "Nothing is lost: the next refresh takes up what is left."
    for event in result.get_step_failure_events()[:1]:
        if event.step_key == export.STEP:
            outlook = "The marts are up to date, and `usage-assets export` tries again."
        failure = event.step_failure_data
        if failure.error and failure.error.cls_name == "DagsterExecutionInterruptedError":
            reason = "It was interrupted."
        elif failure.user_failure_data:
            reason = failure.user_failure_data.description or reason
        elif error := failure.error and (failure.error.cause or failure.error):
            reason = error.message.strip()
    return f"Run {result.run_id[:8]} failed. {reason}\n{outlook} `usage-assets up` shows the run."
