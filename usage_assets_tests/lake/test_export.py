import json
import shutil

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from deltalake import DeltaTable, write_deltalake

from usage_assets.lake import export_formats, upkeep
from usage_assets.lake.export import LEDGER_TABLES
from usage_assets_tests.lake.team import SECRET, inline
from usage_assets_tests.logs import CLAUDE_LOG, claude_call
from usage_assets_tests.machine import MARTS

TABLES = (*LEDGER_TABLES, *MARTS)
each_format = pytest.mark.parametrize("kind", ["delta", "parquet"])


def log(machine, **days):
    """Log a call on each day of May. The marts are stand-ins, as dbt takes seconds."""
    calls = [claude_call(name, at=f"2026-05-{day:02}T12:00:00Z") for name, day in days.items()]
    machine.append(CLAUDE_LOG, *calls)
    machine.catch_up()
    with machine.ledger() as ledger:
        ledger.set_state(marts=MARTS)
        for mart in MARTS:
            grain = "project" if mart in ("session_mart", "project_mart") else "day"
            ledger.db.execute(
                f"create or replace table {mart} as "
                f"select {grain}, count(*) as events from usage_events group by all"
            )


def run(machine, kind, *options, uri=None):
    uri = uri or machine.root / "out"
    return machine.invoke("export", uri, "--as", kind, "--no-refresh", "--format", "json", *options)


def export(machine, kind, **options):
    """Export, and return the rows written to each table that had any."""
    result = run(machine, kind, **options)
    assert result.exit_code == 0, result.output
    tables = json.loads(result.stdout)
    return {row["table"]: row["rows_written"] for row in tables if row["rows_written"]}


def read(folder):
    if (folder / "_delta_log").exists():
        return pa.table(DeltaTable(folder).scan())
    return duckdb.read_parquet(f"{folder}/**/*.parquet", hive_partitioning=True).to_arrow_table()


def days(machine, table="usage_events"):
    return sorted(day.day for day in read(machine.root / "out" / table)["day"].to_pylist())


@each_format
def test_only_changed_days_are_written_and_vanished_ones_go(machine, kind):
    log(machine, A=2, B=3, C=4)
    assert export(machine, kind)["usage_events"] == 3
    assert export(machine, kind) == {}
    [untouched] = (machine.root / "out/usage_events/day=2026-05-03").iterdir()
    written_at = untouched.stat().st_mtime_ns

    log(machine, A=1, D=4)
    written = export(machine, kind)

    assert (written["usage_events"], written["daily_mart"]) == (3, 2)
    assert (days(machine), days(machine, "daily_mart")) == ([1, 3, 4, 4], [1, 3, 4])
    assert untouched.stat().st_mtime_ns == written_at
    log(machine, B=1)
    export(machine, kind)
    assert days(machine) == [1, 1, 4, 4]


@each_format
def test_a_new_stamper_column_reaches_every_day(machine, kind):
    log(machine, A=1)
    export(machine, kind)
    machine.configure('[etl]\nstampers = ["labels"]\nlabels = {office = "Oslo"}')
    log(machine, B=2)
    export(machine, kind)

    stamped = read(machine.root / "out/usage_events").to_pylist()
    assert [row["office"] for row in sorted(stamped, key=lambda row: row["day"])] == [None, "Oslo"]


@each_format
def test_a_killed_export_is_put_right_even_if_its_change_is_undone(machine, kind, monkeypatch):
    log(machine, A=1)
    export(machine, kind)
    shutil.copytree(machine.home.path, machine.root / "earlier")
    log(machine, B=1)
    writer = export_formats.FORMATS[kind]

    def dies_after_writing(store, change):
        type(writer).write(writer, store, change)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(writer, "write", dies_after_writing)
        run(machine, kind)
    assert days(machine) == [1, 1]
    monkeypatch.setenv("USAGE_ASSETS_HOME", str(machine.root / "earlier"))

    export(machine, kind)
    assert days(machine) == [1]


@each_format
def test_a_deleted_table_is_written_again(machine, kind):
    log(machine, A=1, B=2)
    export(machine, kind)
    shutil.rmtree(machine.root / "out/usage_events")
    assert export(machine, kind) == {"usage_events": 2}


@pytest.mark.parametrize(
    ("kind", "lost"),
    [
        ("delta", "usage_events/day=2026-05-02/*"),
        ("delta", "usage_events/_delta_log/*0.json"),
        ("delta", "usage_events/_delta_log/*1.json"),
        ("delta", "usage_events/_delta_log/*2.json"),
        ("parquet", "usage_events/day=2026-05-02/*"),
        ("parquet", "_usage_assets_export.json"),
        ("delta", "_usage_assets_export.json"),
    ],
)
def test_an_export_that_has_lost_a_file_is_mended(machine, kind, lost):
    for name, day in zip("ABC", (2, 3, 4), strict=True):
        log(machine, **{name: day})
        export(machine, kind)
    [file] = (machine.root / "out").glob(lost)
    file.unlink()

    if lost.startswith("_"):
        assert "--take-over" in run(machine, kind).stderr
        assert run(machine, kind, "--take-over").exit_code == 0
    export(machine, kind)

    assert days(machine) == [2, 3, 4]
    assert export(machine, kind) == {}


def test_small_files_of_a_mart_are_merged(machine, monkeypatch):
    monkeypatch.setattr(upkeep, "SMALL_FILES_ALLOWED", 1)
    for name, day in {"A": 1, "B": 2}.items():
        log(machine, **{name: day})
        export(machine, "delta")
    assert len(DeltaTable(machine.root / "out/daily_mart").file_uris()) == 1
    assert days(machine, "daily_mart") == [1, 2]


def test_nothing_foreign_is_overwritten(machine):
    log(machine, A=1)
    theirs = machine.root / "out/daily_mart"
    write_deltalake(theirs, pa.table({"x": [1]}))
    assert "not from an export" in run(machine, "delta").stderr
    theirs.rename(machine.root / "aside")
    export(machine, "delta")
    assert "holds an export as delta" in run(machine, "parquet").stderr

    shutil.rmtree(theirs)
    (machine.root / "aside").rename(theirs)
    assert "not from an export" in run(machine, "delta").stderr
    assert read(theirs).to_pylist() == [{"x": 1}]


def test_another_warehouse_must_ask_to_replace_an_export(machine):
    log(machine, A=1)
    export(machine, "parquet")
    shutil.rmtree(machine.home.path)
    (machine.user_home / CLAUDE_LOG).unlink()
    machine.home.path.mkdir()
    log(machine, B=2)

    assert "another warehouse" in run(machine, "parquet").stderr
    assert days(machine) == [1]
    run(machine, "parquet", "--take-over")
    assert days(machine) == [2]


def test_parquet_goes_to_s3(machine, s3_team):
    machine.configure(f"[export]\nstorage_options = {inline(s3_team.options)}")
    log(machine, A=2)
    export(machine, "parquet", uri=s3_team.uri)
    log(machine, A=1)
    export(machine, "parquet", uri=s3_team.uri)

    assert s3_team.store.child("usage_events").names() == {"day=2026-05-01"}
    mart = pq.read_table(pa.BufferReader(s3_team.store.get("daily_mart/data.parquet")))
    assert mart["events"].to_pylist() == [1]


def test_a_run_reads_the_team_and_exports_over_s3_with_no_secret_in_its_logs(s3_team):
    s3_team.push("ana", "A", "B")
    lake = s3_team.store.child("export")
    central = s3_team.central(
        f'[export]\nuri = "{lake.uri}"\nstorage_options = {inline(s3_team.options)}'
    )

    result = central.invoke("refresh")

    assert result.exit_code == 0, result.output
    assert lake.names() >= set(TABLES)
    assert pa.table(lake.child("daily_mart").table().scan())["events"].to_pylist() == [2]
    kept = [path for path in central.home.path.rglob("*") if path.is_file()]
    assert [path.name for path in kept if SECRET.encode() in path.read_bytes()] == ["config.toml"]
