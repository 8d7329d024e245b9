import json
import os
from datetime import timedelta

import pytest

from usage_assets import clock
from usage_assets.config import Config
from usage_assets.housekeeping.purge import EXPIRED_ROWS, purge
from usage_assets_tests.checks.usage import NOW, day, ordinary


@pytest.fixture
def used(machine, set_clock):
    """A machine with a row in each table of metadata."""
    set_clock(NOW)
    machine.invoke("purge")
    for days in ([0], range(5, 9)):
        ordinary(machine, days)
        machine.invoke("check")
    set_clock(day(-3))
    machine.invoke("check")
    return machine


def contents(machine):
    with machine.ledger() as ledger:
        names = [row["name"] for row in ledger.rows("show tables")]
        return {name: ledger.rows(f"from {name} order by all") for name in names}


def purged(machine, *options):
    rows = json.loads(machine.invoke("purge", "--format", "json", *options).stdout)
    return {row["kind"]: list(row.values())[-1] for row in rows}


def test_only_old_metadata_is_removed(used, set_clock):
    before = contents(used)
    assert not any(purged(used).values())
    set_clock(day(-100))
    removed, after = purged(used), contents(used)
    assert all(removed[table] for table in EXPIRED_ROWS)
    assert {name for name in before if before[name] != after[name]} == set(EXPIRED_ROWS)
    assert after["raw_messages"] and not after["loads"]
    assert used.invoke("check").exit_code == 0
    assert used.rows("from alerts") == []


def test_a_dry_run_counts_the_same_and_changes_nothing(used, set_clock):
    set_clock(day(-100))
    before = contents(used)
    expected = purged(used, "--dry-run")
    assert contents(used) == before
    assert purged(used) == expected


def test_retention_and_overrides_both_apply(used, set_clock):
    used.configure("[purge]\nretention_days = 365\noverrides = { loads = 10 }")
    set_clock(day(-100))
    assert {kind: number for kind, number in purged(used).items() if number} == {"loads": 2}
    assert purged(used, "--retention-days", 30)["backfills"] == 1


@pytest.mark.parametrize(
    "setting",
    [
        "retention_days = 0",
        "retention_days = -1",
        "overrides = { alerts = 0 }",
        "overrides = { raw_messages = 30 }",
        "overrides = { usage_events = 30 }",
    ],
)
def test_a_setting_that_could_lose_data_is_refused(machine, setting):
    machine.configure(f"[purge]\n{setting}")
    result = machine.invoke("purge")
    assert result.exit_code == 1
    assert "config.toml" in result.stderr


def test_a_failed_purge_is_logged_and_shown(machine):
    def failing(cutoffs, dry_run):
        yield "runs", 3
        raise RuntimeError("the storage has gone")

    with pytest.raises(RuntimeError):
        purge(machine.home, Config(), failing)
    assert purged(machine, "--status")["runs"] == 3
    assert "the storage has gone" in machine.invoke("purge", "--status").stderr


def test_old_dbt_artefacts_go_and_its_cache_stays(machine):
    target = machine.home.dbt / "build"
    target.mkdir(parents=True)
    for name, age in (("old.sql", 100), ("new.sql", 1), ("../parsed-1", 100)):
        (target / name).touch()
        os.utime(target / name, ((clock.now() - timedelta(days=age)).timestamp(),) * 2)
    assert purged(machine)["dbt_artefacts"] == 1
    assert {path.name for path in target.parent.rglob("*")} == {"build", "new.sql", "parsed-1"}


def test_a_data_folder_that_cannot_be_written_gets_one_message(machine):
    # A folder in the lock's place refuses root too, as permissions would not.
    machine.home.own("purge.lock").mkdir()

    result = machine.invoke("purge")

    assert result.exit_code == 1
    assert result.stderr.startswith(f"Error: Cannot use {machine.home.own('purge.lock')}")
