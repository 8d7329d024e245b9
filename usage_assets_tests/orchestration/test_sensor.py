import time
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta

import dagster as dg
import pytest

from usage_assets.config import load_config
from usage_assets.definitions import defs
from usage_assets.ledger import freshness, marts
from usage_assets.ledger.days import Days
from usage_assets.ledger.warehouse import locked
from usage_assets.orchestration import dbt, export, jobs, sensor
from usage_assets.orchestration.partitions import daily_partitions, days_in
from usage_assets.readers.scan import scan
from usage_assets.readers.watch import LogWatcher
from usage_assets_tests.logs import CLAUDE_LOG, GEMINI_LOG, gemini_call, gemini_header
from usage_assets_tests.orchestration.runs import call, may, pending_days, published_events


@dg.job(name=jobs.REFRESH)
def stand_in():
    """Gives the instance a run with a status. Real runs are tested with `refresh` and `up`."""


class Daemon:
    """Ticks the sensor as Dagster's daemon does, on the evening of 30 May."""

    def __init__(self, machine, set_clock):
        self.machine, self.set_clock = machine, set_clock
        self.now, self.cursor = datetime(2026, 5, 30, 18), None
        set_clock(self.now)
        self.instance = dg.DagsterInstance.ephemeral()
        partitions = daily_partitions(machine.home, load_config(machine.home.config))
        [self.sensor] = sensor.definitions(machine.home, partitions).sensors

    def tick(self, after=31):
        """The days that it requests after so many seconds, or else why it does not."""
        self.now += timedelta(seconds=after)
        self.set_clock(self.now)
        context = dg.build_sensor_context(self.instance, self.cursor)
        self.answer = self.sensor(context)
        self.cursor = context.cursor
        if isinstance(self.answer, dg.SkipReason):
            return self.answer.skip_message
        return days_in(self.answer.tags)

    def record(self, status):
        return self.instance.create_run_for_job(stand_in, status=status, tags=self.answer.tags)

    def succeed(self):
        self.machine.catch_up()
        with self.machine.ledger() as ledger:
            marts.discard(ledger, ())
        dbt.build(self.machine.home, marts.MARTS, None)
        with self.machine.ledger() as ledger:
            marts.publish(ledger)
            freshness.settle(ledger, days_in(self.answer.tags))
        self.record(dg.DagsterRunStatus.SUCCESS)


@pytest.fixture
def daemon(machine, set_clock, monkeypatch):
    # These ticks follow a write at once, so they would race the system's notice of it.
    monkeypatch.setattr("usage_assets.readers.watch.FULL_SCAN_INTERVAL", timedelta(0))
    return Daemon(machine, set_clock)


def test_changes_are_coalesced_and_an_idle_tick_opens_no_database(machine, daemon, monkeypatch):
    assert daemon.tick() == "No day is pending."
    machine.write(CLAUDE_LOG, call("A", 4), call("B", 6), call("C", 30))
    assert daemon.tick(after=1) == may(4, 6)
    daemon.succeed()

    machine.append(CLAUDE_LOG, call("D", 29))
    assert daemon.tick(after=20) == "The next run may start in 10 s."
    assert daemon.tick(after=10) == may(29, 30)
    daemon.succeed()
    assert daemon.tick() == "No day is pending."

    with monkeypatch.context() as patch:
        patch.setattr(sensor, "open_ledger", None)
        assert daemon.tick(after=3600) == "Nothing has changed."

    machine.write(GEMINI_LOG, gemini_header(), gemini_call())
    assert daemon.tick(after=1) == may(4)


def test_a_failed_run_is_retried_with_longer_and_longer_pauses(machine, daemon):
    machine.configure("[sensor]\nmin_run_interval_seconds = 0")
    machine.write(CLAUDE_LOG, call("A", 4))
    assert daemon.tick() == may(4)

    for pause in (10, 30, 60, 120, 300, 600, 600):
        daemon.record(dg.DagsterRunStatus.FAILURE)
        assert daemon.tick(after=pause - 1) == "The next run may start in 1 s."
        assert daemon.tick(after=1) == may(4)


def test_a_failing_export_is_retried_but_holds_back_no_new_usage(machine, daemon):
    @dg.op(name=export.STEP)
    def unreachable():
        raise dg.Failure("The store cannot be reached.")

    job = dg.graph(name=jobs.REFRESH)(lambda: unreachable()).to_job()
    machine.write(CLAUDE_LOG, call("A", 4))
    daemon.tick()
    daemon.succeed()
    for _ in range(3):
        job.execute_in_process(instance=daemon.instance, raise_on_error=False)

    assert daemon.tick() == "No day is pending."
    assert daemon.tick(after=1) == "The next run may start in 28 s."
    machine.append(CLAUDE_LOG, call("B", 5))
    assert daemon.tick(after=1) == may(5)

    daemon.succeed()
    job.execute_in_process(instance=daemon.instance, raise_on_error=False)
    assert daemon.tick().last == may(30).last


def test_an_absent_team_table_holds_back_none_of_the_machines_own_logs(machine, daemon):
    table = machine.root / "team"
    machine.configure(f"[team]\nsource = '{table}'")
    machine.write(CLAUDE_LOG, call("A", 4))

    assert daemon.tick() == may(4)
    job = defs().resolve_job_def(jobs.REFRESH)
    job.execute_in_process(daemon.answer.run_config, daemon.instance, tags=daemon.answer.tags)

    assert published_events(machine) == 1
    assert "There is no Delta table" in daemon.tick()
    assert machine.invoke("push", table).exit_code == 0
    assert daemon.tick() == may(30)
    assert not daemon.answer.run_config["ops"]["raw_messages"]["config"]["skip_team"]


def test_a_live_run_is_waited_for_and_one_that_never_started_is_not(machine, daemon, monkeypatch):
    machine.write(CLAUDE_LOG, call("A", 4))
    daemon.tick()
    stuck = daemon.record(dg.DagsterRunStatus.STARTING)
    assert daemon.tick() == "A run is under way."

    monkeypatch.setattr("usage_assets.orchestration.instance.LONGEST_SILENCE_SECONDS", 0)

    assert daemon.tick() == may(4)
    assert daemon.instance.get_run_by_id(stuck.run_id).is_failure


def test_heavy_work_is_left_to_the_run(machine, daemon, monkeypatch):
    today = Days(daemon.now.date(), daemon.now.date())
    machine.write(CLAUDE_LOG, call("A", 4))
    with monkeypatch.context() as patch:
        patch.setattr(sensor, "LARGEST_TICK_BYTES", 10)
        assert (daemon.tick(), pending_days(machine)) == (today, [])
    daemon.succeed()
    assert daemon.tick() == may(4)
    daemon.succeed()

    machine.configure('timezone = "Pacific/Kiritimati"')
    assert (daemon.tick(), pending_days(machine)) == (may(31), [])
    daemon.succeed()
    assert daemon.tick() == may(4, 5)


def test_no_day_without_a_partition_is_requested(machine, daemon):
    machine.configure("start_date = 2026-05-05")
    machine.write(CLAUDE_LOG, call("A", 4), call("B", 5), call("C", 31))

    assert daemon.tick() == may(5)


def test_a_stamper_that_failed_in_the_tick_is_told_to_the_run(machine, daemon):
    machine.configure('[etl]\nstampers = ["absent"]')
    machine.write(CLAUDE_LOG, call("A", 4))

    daemon.tick()

    [warning] = daemon.answer.run_config["ops"]["usage_events"]["config"]["earlier_warnings"]
    assert "absent" in warning


def test_a_bad_config_or_a_busy_warehouse_only_puts_the_run_off(machine, daemon):
    machine.write(CLAUDE_LOG, call("A", 4))
    machine.configure("timezone = 3")
    assert "config.toml" in daemon.tick()

    machine.configure("")
    with locked(machine.home), ThreadPoolExecutor() as elsewhere:
        assert elsewhere.submit(daemon.tick).result() == "Another process is using the warehouse."

    assert daemon.tick() == may(4)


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
