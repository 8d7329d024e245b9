import time
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta

import dagster as dg
import msgspec
import pytest

from usage_assets.config import load_config
from usage_assets.definitions import defs
from usage_assets.ledger.store.lock import locked
from usage_assets.orchestration import jobs, sensor
from usage_assets.orchestration.instance import open_instance
from usage_assets.orchestration.partitions import days_in
from usage_assets.readers.scan import scan
from usage_assets.readers.watch import LogWatcher
from usage_assets_tests.logs import CLAUDE_LOG
from usage_assets_tests.orchestration.runs import (
    ASSETS,
    call,
    failed_checks,
    last_evaluations,
    last_metadata,
    may,
    published_events,
)

Status = dg.DagsterRunStatus
TODAY = may(6)


class Daemon:
    """Ticks the sensor as Dagster's daemon does, on the evening of 6 May."""

    def __init__(self, instance, set_clock):
        self.instance, self.set_clock = instance, set_clock
        self.now, self.cursor = datetime(2026, 5, 6, 18), None
        set_clock(self.now)
        self.defs = defs()
        [self.sensor] = self.defs.sensors

    def tick(self, after=31):
        """The days that it requests after so many seconds and why, or else why it does not."""
        self.now += timedelta(seconds=after)
        self.set_clock(self.now)
        context = dg.build_sensor_context(self.instance, self.cursor)
        answer = self.sensor(context)
        self.cursor = context.cursor
        if isinstance(answer, dg.SkipReason):
            return answer.skip_message
        self.request = answer
        return days_in(answer.tags), answer.tags["reason"]

    def run(self):
        job = self.defs.resolve_job_def(self.request.job_name)
        job.execute_in_process(self.request.run_config, self.instance, tags=self.request.tags)

    def record(self, status, job=jobs.REFRESH, tags=None):
        """A run with this status that has done nothing."""
        stand_in = dg.GraphDefinition(job).to_job()
        tags = self.request.tags if tags is None else tags
        return self.instance.create_run_for_job(stand_in, status=status, tags=tags)


@pytest.fixture
def daemon(machine, set_clock, monkeypatch):
    # These ticks follow a write at once, so they would race the system's notice of it.
    monkeypatch.setattr("usage_assets.readers.watch.FULL_SCAN_INTERVAL", timedelta(0))
    monkeypatch.setattr(sensor, "ASK_REMOTE_EVERY_SECONDS", 0)
    machine.configure("start_date = 2026-05-01")
    machine.write(CLAUDE_LOG, call("A", 4))
    with open_instance(machine.home) as instance:
        yield Daemon(instance, set_clock)


def test_runs_do_the_reading_and_every_day_is_filled_behind_new_usage(machine, daemon, monkeypatch):
    assert daemon.tick()[0] == TODAY
    assert machine.rows("from raw_messages") == []
    daemon.run()
    assert last_metadata(machine, "raw_messages")["files_read"] == 1
    assert published_events(machine) == 1

    assert daemon.tick(after=1) == (may(1, 5), "days are pending")
    history, under_way = daemon.request, daemon.record(Status.STARTING)
    assert daemon.tick(after=1) == "A run is under way."
    machine.append(CLAUDE_LOG, b'{"type": "assistant", "message": {"usage": \n')
    machine.catch_up()  # As a report does.
    assert daemon.tick(after=18) == "The next run may start in 10 s: logs changed."
    assert daemon.tick(after=10) == (TODAY, "logs changed")
    daemon.run()
    assert ("raw_messages", "logs_are_readable") in failed_checks(machine)

    daemon.instance.delete_run(under_way.run_id)
    daemon.request = history
    daemon.run()
    assert [len(daemon.instance.get_materialized_partitions(key)) for key in ASSETS] == [6] * 7
    assert daemon.tick() == "Nothing is pending."
    with monkeypatch.context() as patch:
        patch.setattr(sensor, "open_ledger", None)
        assert daemon.tick(after=3600) == "Nothing has changed."

    assert daemon.tick(after=5 * 3600) == (may(7), "days are not materialized")
    machine.home.marts.unlink()
    assert daemon.tick() == (may(7), "the marts are behind")
    machine.configure('start_date = 2026-05-01\ntimezone = "Pacific/Kiritimati"')
    assert daemon.tick() == (may(7), "settings changed")


def test_days_are_filled_only_back_to_the_first_call_however_late_it_comes(machine, daemon):
    machine.configure("")
    daemon = Daemon(daemon.instance, daemon.set_clock)
    daemon.tick()
    daemon.run()
    assert daemon.tick() == (may(4, 5), "days are pending")

    machine.append(CLAUDE_LOG, call("B", 2))
    assert daemon.tick() == (TODAY, "logs changed")
    daemon.run()
    assert daemon.tick() == (may(2, 5), "days are pending")


def test_a_failed_run_is_retried_with_longer_pauses_that_news_does_not_wait_for(machine, daemon):
    machine.configure("start_date = 2026-05-01\n[sensor]\nmin_run_interval_seconds = 0")
    machine.catch_up()
    daemon.tick()

    for pause in (10, 30, 60, 120, 300, 600, 600):
        failed = daemon.record(Status.FAILURE)
        assert daemon.tick(after=pause - 1).startswith("The next run may start in 1 s")
        assert daemon.tick(after=1) == (TODAY, f"run {failed.run_id[:8]} failed")

    daemon.record(Status.FAILURE)
    machine.append(CLAUDE_LOG, call("B", 5))
    assert daemon.tick(after=1) == (TODAY, "no run has read the sources yet")


def test_an_interrupted_range_is_retried_as_it_was_and_a_run_with_no_days_as_today(machine, daemon):
    machine.catch_up()
    daemon.tick()
    daemon.record(Status.FAILURE, jobs.FORCE_BACKFILL, sensor.tags_for(may(2, 5)))
    assert (daemon.tick()[0], daemon.request.job_name) == (may(2, 5), jobs.FORCE_BACKFILL)

    daemon.record(Status.FAILURE, jobs.FORCE_BACKFILL, tags={})
    assert (daemon.tick()[0], daemon.request.job_name) == (TODAY, jobs.REFRESH)


def test_an_absent_team_table_holds_back_none_of_the_machines_own_logs(machine, daemon):
    table = machine.root / "team"
    machine.configure(f"start_date = 2026-05-06\n[team]\nsource = '{table}'")

    daemon.tick()
    daemon.defs = defs()
    daemon.run()

    assert published_events(machine) == 1
    assert ("raw_messages", "sources_are_reachable") in failed_checks(machine)
    assert daemon.tick() == "Nothing is pending."
    assert machine.invoke("push", table).exit_code == 0
    assert daemon.tick() == (TODAY, "team changed")


def test_a_live_run_is_waited_for_and_one_that_never_started_is_not(daemon, monkeypatch):
    daemon.tick()
    stuck = daemon.record(Status.STARTING)
    assert daemon.tick() == "A run is under way."

    monkeypatch.setattr("usage_assets.orchestration.instance.LONGEST_SILENCE_SECONDS", 0)

    assert daemon.tick()[0] == TODAY
    assert daemon.instance.get_run_by_id(stuck.run_id).is_failure


def test_a_mistake_in_the_config_fails_a_check_and_stops_no_run(machine, daemon):
    machine.configure("start_date = 2026-05-06\n[[plans]]\nname = 'max'\nmontly_usd = 200")
    daemon.tick()
    daemon.run()

    assert published_events(machine) == 1
    [check] = [each for each in last_evaluations(machine) if each.check_name == "config_is_valid"]
    assert (check.passed, "montly_usd" in check.description) == (False, True)

    machine.configure("start_date = 2026-05-06")
    assert daemon.tick() == (TODAY, "config changed")


def test_a_cancelled_run_holds_no_usage_back(machine, daemon):
    daemon.tick()
    daemon.record(Status.CANCELED)

    assert daemon.tick()[0] == TODAY


def test_days_that_were_just_filled_are_filled_again_for_a_new_asset(machine, daemon):
    machine.configure("start_date = 2026-05-06")
    daemon.tick()
    daemon.run()
    assert daemon.tick() == "Nothing is pending."

    partitions = daemon.defs.resolve_job_def(jobs.REFRESH).partitions_def
    planner = sensor.Planner(machine.home, partitions, [dg.AssetKey("new")], [])
    cursor = msgspec.json.decode(daemon.cursor, type=sensor.Cursor)
    assert days_in(planner.tick(daemon.instance, cursor).tags) == TODAY


def test_a_busy_warehouse_puts_the_tick_off(machine, daemon):
    with locked(machine.home), ThreadPoolExecutor() as elsewhere:
        assert elsewhere.submit(daemon.tick).result() == "Another process is using the warehouse."

    assert daemon.tick()[0] == TODAY


def test_an_append_is_noticed_without_waiting_for_the_full_scan(machine, set_clock):
    set_clock("2026-05-04T12:00")
    machine.write(CLAUDE_LOG, call("A", 4))
    watcher, config = LogWatcher(), load_config(machine.home.config)
    watcher.follow(config)
    watcher.scan(config)

    for log in (CLAUDE_LOG, ".claude/projects/new/s2.jsonl"):
        machine.append(log, call("B", 4))

        deadline = time.monotonic() + 30
        while watcher.scan(config) != scan(config):
            assert time.monotonic() < deadline
            time.sleep(0.01)
    watcher.close()
