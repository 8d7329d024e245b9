import time
from datetime import timedelta

import dagster as dg
import pytest
from dagster._core.remote_origin import (
    RegisteredCodeLocationOrigin,
    RemoteInstigatorOrigin,
    RemoteRepositoryOrigin,
)
from dagster._core.scheduler import instigation

from usage_assets import clock
from usage_assets.config import Config
from usage_assets.housekeeping.purge import folder_bytes
from usage_assets.orchestration import checks, purge, resources
from usage_assets.orchestration.instance import open_instance
from usage_assets.orchestration.jobs import REFRESH
from usage_assets_tests.checks.test_purge import purged
from usage_assets_tests.checks.usage import NOW, ordinary, spend

SENSOR = {"dagster/sensor_name": "log_changes"}
DAYS = dg.DailyPartitionsDefinition("2026-05-01")


# Stand-ins with the real keys: these tests are about run history, and dbt takes seconds a run.
@dg.asset(partitions_def=DAYS)
def raw_messages():
    return dg.MaterializeResult(metadata={"preview": "x" * 50_000})


@dg.asset(partitions_def=DAYS, deps=[raw_messages])
def usage_events():
    return dg.MaterializeResult()


@pytest.fixture
def defs(machine):
    both = dg.AssetSelection.all().without_checks()
    return dg.Definitions.merge(
        dg.Definitions([raw_messages, usage_events], jobs=[dg.define_asset_job(REFRESH, both)]),
        resources.definitions(machine.home),
        checks.definitions(Config(), "UTC"),
        purge.definitions(Config(), "UTC"),
    )


@pytest.fixture
def instance(machine):
    with open_instance(machine.home) as instance:
        yield instance


def refresh(defs, instance, day, tags=SENSOR):
    job = defs.resolve_job_def(REFRESH)
    return job.execute_in_process(instance=instance, partition_key=day, tags=tags).run_id


def test_the_code_location_has_both_schedules_on_and_checks_each_refresh():
    from usage_assets.definitions import defs

    loaded = defs()
    for name in (checks.SCHEDULE, purge.SCHEDULE):
        assert loaded.resolve_schedule_def(name).default_status == dg.DefaultScheduleStatus.RUNNING
    assert "monitors" in loaded.resolve_job_def(REFRESH).graph.node_names()


def test_findings_show_as_asset_checks(machine, defs, instance, webhook, set_clock):
    set_clock(NOW)
    webhook.down = {"s3cret"}
    machine.configure(f"[alerts]\nurls = '{webhook.url('s3cret')}'\n[budgets]\nmonthly_usd = 350")
    ordinary(machine, range(20))
    spend(machine, 0, 90, "loop")
    result = defs.resolve_job_def(checks.JOB).execute_in_process(instance=instance)
    evaluations = result.get_asset_check_evaluations()
    assert len(evaluations) == 10
    assert {each.check_name: each.severity.value for each in evaluations if not each.passed} == {
        "volume_is_usual": "ERROR",
        "budgets_hold": "WARN",
        "alerts_are_delivered": "WARN",
    }
    assert "s3cret" not in str(instance.all_logs(result.run_id))


def test_a_refresh_repeats_the_checks_without_the_network(machine, defs, webhook, set_clock):
    set_clock(NOW)
    machine.configure(
        f"[alerts]\nurls = '{webhook.url()}'\n[budgets]\ndaily_usd = 5\n"
        f"[checks.tables.orders]\nuri = '{machine.root}/absent'\ntimestamp_column = 'at'"
    )
    machine.invoke("check")
    spend(machine, 0, 9)
    machine.catch_up()
    assets = [raw_messages, usage_events, checks.monitors]
    result = dg.materialize(assets, partition_key="2026-05-20", resources=defs.resources)
    failed = {each.check_name for each in result.get_asset_check_evaluations() if not each.passed}
    assert failed == {"budgets_hold", "volume_is_usual"}
    assert webhook.titles() == ["[error] usage-assets: volume error: orders"]


def test_the_purge_frees_space_and_old_days_stay_materialized(machine, defs, instance, set_clock):
    days = [f"2026-05-0{number}" for number in (1, 2, 3)]
    by_hand = refresh(defs, instance, days[0], tags={})
    by_sensor = [refresh(defs, instance, day) for day in (days[1], days[1], days[1], days[2])]
    job, started = defs.resolve_job_def(REFRESH), dg.DagsterRunStatus.STARTED
    running = instance.create_run_for_job(job, status=started, tags=SENSOR).run_id
    foreign = [dg.GraphDefinition("theirs").execute_in_process(instance=instance) for _ in "ab"]
    logs = machine.home.dagster / "storage" / by_sensor[0] / "compute_logs"
    logs.mkdir(parents=True)
    size, now = folder_bytes(machine.home.dagster), clock.now()

    set_clock(now + timedelta(days=3))
    assert purged(machine, "--dry-run")["sensor_runs"] == 3
    assert instance.get_runs_count() == 8
    purge_run = defs.resolve_job_def(purge.JOB).execute_in_process(instance=instance).run_id
    assert purged(machine, "--status")["sensor_runs"] == 3
    kept = {by_sensor[-1], running, purge_run, *(each.run_id for each in foreign)}
    assert set(instance.get_run_ids()) == kept | {by_hand}
    assert not list(machine.home.dagster.rglob(f"{by_sensor[0]}*"))
    assert folder_bytes(machine.home.dagster) < size - 200_000

    refresh(defs, instance, days[1])
    kept = kept - {by_sensor[-1]} | {refresh(defs, instance, days[2])}
    set_clock(now + timedelta(days=100))
    purged(machine)
    assert set(instance.get_run_ids()) == kept
    for asset in (raw_messages, usage_events):
        records = instance.fetch_materializations(asset.key, 100).records
        assert sorted(record.partition_key for record in records) == days
        statuses = instance.get_status_by_partition(asset.key, days, DAYS)
        assert {status.value for status in statuses.values()} == {"MATERIALIZED"}


def test_only_our_old_ticks_are_purged(machine, instance):
    repository = RemoteRepositoryOrigin(RegisteredCodeLocationOrigin("here"), "repository")
    sensor, owners = instigation.InstigatorType.SENSOR, []
    for name in ("log_changes", "theirs"):
        origin = RemoteInstigatorOrigin(repository, name)
        state = instigation.InstigatorState(origin, sensor, instigation.InstigatorStatus.RUNNING)
        instance.add_instigator_state(state)
        owners.append((origin.get_id(), state.selector_id))
        for age in (1, 8):
            at, status = time.time() - age * 86_400, instigation.TickStatus.SKIPPED
            instance.create_tick(
                instigation.TickData(
                    origin.get_id(), name, sensor, status, at, selector_id=state.selector_id
                )
            )
    assert purged(machine)["ticks"] == 1
    assert [len(instance.get_ticks(*owner)) for owner in owners] == [1, 2]
