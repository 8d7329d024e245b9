"""Whole runs on `local-cluster`, whose executors are processes of their own."""

import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import duckdb
import psutil
import pytest

from usage_assets.lake.objects import Objects
from usage_assets.spark import engine, shards
from usage_assets.team.table import FILE_SCHEMA, Table
from usage_assets_tests.logs import claude_call
from usage_assets_tests.machine import COMMAND
from usage_assets_tests.orchestration.runs import last_log, last_metadata, published_events
from usage_assets_tests.processes import running, wait_until
from usage_assets_tests.spark.engines import (
    central_of,
    derived,
    in_the_lake,
    in_the_view,
    lake_of,
    on_one_machine,
    push_every_reader_case_and_real_log,
)

pytestmark = pytest.mark.spark
CLUSTER = "local-cluster[2,1,512]"


def started(word, below=None):
    """The processes that this test has started, with this in their command."""
    found = []
    for process in psutil.Process(below).children(recursive=True):
        with suppress(psutil.Error):
            found += [process] * (word in " ".join(process.cmdline()))
    return found


def commits(team):
    return lake_of(team).child("usage_events").table().version()


def test_every_reader_case_and_real_log_with_the_table_and_lake_on_s3(s3_team, monkeypatch):
    settings = push_every_reader_case_and_real_log(s3_team)
    stamps = "[etl]\nstampers = ['labels']\nlabels.site = 'berlin'\n"
    central = central_of(s3_team, settings + stamps, CLUSTER)
    monkeypatch.setattr(shards, "ROWS_PER_SHARD", 2000)
    monkeypatch.setattr(engine, "RECORDS_PER_BUCKET", 2000)
    monkeypatch.setattr(engine, "EVENTS_PER_TASK", 3000)

    result = central.invoke("refresh", "--since", "today")

    assert result.exit_code == 0, result.output
    assert central.rows("select distinct site from usage_events") == [{"site": "berlin"}]
    assert central.rows("from raw_messages where role in ('call', 'prompt')") == []
    assert derived(central) == on_one_machine(central)
    assert in_the_lake(s3_team) == in_the_view(central)
    assert (published_events(central), commits(s3_team)) == (len(in_the_lake(s3_team)), 1)
    assert any("Counting: all" in entry.user_message for entry in last_log(central))
    assert last_metadata(central, "usage_events")["spark_records"] > 50


def test_no_kill_or_cancel_shows_half_a_run_and_the_next_ends_exact(team, monkeypatch):
    team.push("ana", "A")
    assert central_of(team).invoke("refresh", "--since", "today").exit_code == 0
    days = (f"2026-05-{n:02}T12:00:00Z" for n in range(2, 8))
    team.push("ana", *(claude_call(day[8:10], sessionId=day, at=day) for day in days))
    central, before = central_of(team, master=CLUSTER), in_the_lake(team)
    monkeypatch.setattr(shards, "ROWS_PER_SHARD", 1)
    monkeypatch.setattr(engine, "EVENTS_PER_TASK", 1)

    def event_files():
        return set(team.root.glob("table-lake/usage_events/day=*/*.parquet"))

    def refresh_and_kill(word):
        earlier = event_files()

        def kill_once_some_days_are_written():
            wait_until(lambda: event_files() - earlier)
            family = started("java") + started("pyspark.daemon")
            started(word)[0].kill()
            return family

        with ThreadPoolExecutor() as pool:
            killed = pool.submit(kill_once_some_days_are_written)
            result = central.invoke("refresh", "--since", "today")
        assert psutil.wait_procs(killed.result(), 60)[1] == []
        return result

    with running([*COMMAND, "refresh"], stderr=subprocess.PIPE, text=True) as cancelled:
        wait_until(lambda: started("SparkSubmit", cancelled.pid))
        family = started("", cancelled.pid)
        cancelled.send_signal(signal.SIGINT)
        assert "It was interrupted" in cancelled.communicate()[1]
    assert psutil.wait_procs(family, 60)[1] == []

    failed = refresh_and_kill("usage_assets.spark.driver")
    assert (failed.exit_code, "driver ended unexpectedly" in failed.stderr) == (1, True)
    assert in_the_lake(team) == in_the_view(central) == before
    assert published_events(central) == 1

    assert refresh_and_kill("CoarseGrainedExecutorBackend").exit_code == 0
    assert derived(central) == on_one_machine(central)
    assert (in_the_lake(team), published_events(central)) == (in_the_view(central), 7)
    assert (commits(team), len(event_files())) == (2, 7)


def test_a_command_starts_spark_for_one_session_of_a_million_calls(team):
    team.push("ana", "A")
    central_of(team).catch_up()
    table = Table.find(Objects(team.store))
    [(file, one)] = table.read(table.files())
    copies = """
        select one.* replace (
            'msg_' || md5(n::text) as message_id, 'req_' || md5(n::text) as request_id,
            ts + to_seconds(n) as ts, n as record_key, $1 as push_id
        )
        from one, range($1, $1 + 200000) as numbers (n)
        where role = 'call'
    """
    with duckdb.connect() as db:
        db.register("one", one)
        for first in range(1, 1_000_000, 200_000):
            rows = db.sql(copies, params=[first]).to_arrow_table().cast(FILE_SCHEMA)
            table.commit([(file.partition, rows)])
    central = central_of(team, master="local[1]")

    totals = central.totals()

    assert (totals["events"], float(totals["cost_usd"])) == (1_000_001, 30_000.03)
    assert "Counting: all" in central.home.own("spark.log").read_text()
