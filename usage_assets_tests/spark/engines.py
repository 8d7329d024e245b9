"""Counting one install with both engines."""

import shutil
from contextlib import nullcontext

import duckdb
import pytest

from usage_assets.lake.store import Store
from usage_assets.ledger.store.days import ALL_DAYS
from usage_assets.load import load
from usage_assets.spark import cluster, moving
from usage_assets_tests.agents.records import RATES
from usage_assets_tests.lake.team import inline
from usage_assets_tests.machine import SHARED, Machine
from usage_assets_tests.team.test_same_figures import SETTINGS, every_reader, roots_in

# All that deriving writes.
DERIVED = ("usage_events", "impossible_calls", "agreements", "rates", "session_prompts")


@pytest.fixture
def stages(monkeypatch):
    """Spark's part is only to call the tasks, so they run in this process. Gives each stage."""
    seen = []

    def run(stage):
        seen.append(stage)
        return cluster.run_here(stage)

    monkeypatch.setattr(cluster, "require", lambda spark: None)
    monkeypatch.setattr(cluster, "driver", lambda *_: nullcontext(run))
    monkeypatch.setattr(cluster, "WORTH_A_START", 0)
    return seen


def spark_table(lake, master="local[2]"):
    return f"\n[spark]\nmaster = '{master}'\nlake = '{lake}'\n"


def lake_of(team):
    return Store.at(f"{team.uri}-lake", team.options)


def central_of(team, settings="", master="local[2]"):
    spark = spark_table(lake_of(team).uri, master)
    return team.central(f"{settings}{spark}storage_options = {inline(team.options)}")


def derived(machine):
    with machine.ledger() as ledger:
        return {table: ledger.rows(f"from {table} order by all") for table in DERIVED}


def on_one_machine(machine):
    """What a copy of this install derives from nothing, without Spark."""
    shutil.rmtree(root := machine.root.with_name(f"{machine.root.name}-copy"), ignore_errors=True)
    copy = Machine(root)
    shutil.copytree(machine.home.path, copy.home.path, dirs_exist_ok=True)
    copy.configure(machine.home.config.read_text().partition("[spark]")[0])
    with copy.ledger() as ledger:
        load(ledger, derive=False)
        moving.to_warehouse(ledger)
        ledger.db.execute("; ".join(f"delete from {table}" for table in DERIVED[:-1]))
        load(ledger, [], recheck=ALL_DAYS)
    return derived(copy)


def in_the_lake(team):
    """As any reader of Delta sees it."""
    rows = lake_of(team).child("usage_events").table().to_pyarrow_dataset()
    query = "select event_id, day, epoch_us(ts), cost_usd from events order by all"
    return duckdb.from_arrow(rows).query("events", query).fetchall()


def in_the_view(machine):
    rows = machine.rows(
        "select event_id, day, epoch_us(ts), cost_usd from usage_events order by all"
    )
    return [tuple(row.values()) for row in rows]


def push_every_reader_case_and_real_log(team):
    """Gives the settings that price them."""
    settings = SETTINGS
    if (archive := SHARED / "real-logs/home.tar.gz").exists():
        shutil.unpack_archive(archive, team.root / "real", filter="data")
        settings += roots_in(team.root / "real/home", team.monkeypatch)
    for case in SHARED.glob("cases/*/*/home"):
        home = shutil.copytree(case, team.root / case.parent.name)
        for config in case.parent.glob("config.toml"):
            shutil.copy(config, home)
        settings += roots_in(home, team.monkeypatch)
    every_reader(laptop := team.laptop("ana", settings=settings), 2)
    assert laptop.invoke("push", team.uri).exit_code == 0
    return RATES
