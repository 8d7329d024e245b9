"""`refresh`, and through it the whole graph."""

import os
import subprocess
import sys
import time

import dagster as dg
import pytest

from usage_assets.definitions import defs
from usage_assets.errors import UserError
from usage_assets.orchestration.dbt import Project
from usage_assets.orchestration.instance import open_instance
from usage_assets.orchestration.partitions import days_in
from usage_assets_tests.logs import CLAUDE_LOG, claude_call
from usage_assets_tests.machine import COMMAND, MARTS, Machine
from usage_assets_tests.orchestration.runs import (
    ASSETS,
    call,
    failed_checks,
    last_checks,
    last_evaluations,
    last_log,
    last_metadata,
    may,
    pending_days,
    published_events,
    published_marts,
    run,
    runs,
    written_on,
)


@pytest.fixture(autouse=True)
def sixth_of_may(set_clock):
    set_clock("2026-05-06T18:00")


def refresh(machine, *options):
    result = machine.invoke("refresh", *options)
    assert result.exit_code == 0, result.output
    return " ".join(result.stdout.split())


def test_refresh_materializes_what_changed_and_only_that(tmp_path, monkeypatch):
    machine = Machine(tmp_path / 'Ana\'s "data" #1').activate(monkeypatch)
    monkeypatch.setenv("DBT_TARGET", "meant-for-another-project")
    machine.write(CLAUDE_LOG, call("A", 4), call("B", 5), call("C", 5))
    machine.catch_up()  # As a report does.

    summary = refresh(machine)

    assert "3 inserted, 0 updated, 0 unchanged daily_mart 2 rows " in summary
    assert "session_mart 1 row " in summary
    assert "Total cost $0.09" in summary
    assert not (machine.home.dagster.stat().st_mode | machine.home.dbt.stat().st_mode) & 0o077
    with open_instance(machine.home) as instance:
        for key in ASSETS:
            assert instance.get_materialized_partitions(key) == {"2026-05-04", "2026-05-05"}
    assert all(last_checks(machine)[mart, "sums_to_usage_events"] for mart in MARTS)
    assert all(last_checks(machine)[mart, f"{mart}_has_unique_grain"] for mart in MARTS)

    for key in ASSETS[1:]:
        shown = [last_metadata(machine, key.path[0], day) for day in (4, 5)]
        assert [day["cost_usd"] for day in shown] == [0.03, 0.06], key
    for day, rows in [(4, 1), (5, 2)]:
        shown = last_metadata(machine, "raw_messages", day)
        assert shown["dagster/partition_row_count"] == rows
        assert {row.data["ts"][:10] for row in shown["preview"].records} == {f"2026-05-0{day}"}

    idle = subprocess.run(
        [sys.executable, "-X", "importtime", *COMMAND[1:], "refresh"],
        capture_output=True,
        text=True,
    )
    assert "0 inserted, 0 updated, 3 unchanged" in idle.stdout
    assert "dagster" not in idle.stderr

    log = machine.append(CLAUDE_LOG, call("B", 5, usage={"output_tokens": 2000}), call("D", 5))
    written_on(log, 5)
    assert "1 inserted, 1 updated, 2 unchanged" in refresh(machine)
    read = last_metadata(machine, "raw_messages")
    assert (read["files_read"], read["messages_added"]) == (1, 2)
    shown = last_metadata(machine, "usage_events")
    assert [shown[name] for name in ("inserted", "updated", "unchanged")] == [1, 1, 1]
    assert (shown["cost_usd"], len(shown["preview"].records)) == (0.115, 3)

    machine.home.marts.unlink()
    refresh(machine)
    assert published_events(machine) == 4
    assert [days_in(run.tags) for run in runs(machine)] == [may(4, 5), may(5), may(6)]
    assert [path.name for path in machine.user_home.iterdir()] == [".claude"]


def test_days_and_a_force_backfill_agree_even_after_the_logs_are_deleted(machine):
    log = machine.write(CLAUDE_LOG, call("A", 4), call("B", 5, sessionId="s2"), call("C", 6))
    refresh(machine, "--since", "2026-05-06")
    assert pending_days(machine) == [4, 5]
    after_one_day = published_marts(machine)

    refresh(machine, "--until", "2026-05-05")
    assert (published_marts(machine), pending_days(machine)) == (after_one_day, [])

    assert "0 inserted, 0 updated, 3 unchanged" in refresh(machine, "--force")
    assert last_metadata(machine, "raw_messages")["bytes_read"] == log.stat().st_size
    assert published_marts(machine) == after_one_day

    log.unlink()
    refresh(machine, "--force")
    assert published_marts(machine) == after_one_day
    last = runs(machine)[-1]
    assert (last.job_name, days_in(last.tags)) == ("force_backfill", may(4, 6))


def test_what_cannot_be_read_priced_or_placed_is_counted_and_shown(machine):
    machine.configure("start_date = 2026-05-05")
    machine.write(
        CLAUDE_LOG,
        call("early", 1, model="no-such-model"),
        claude_call("future", at="2999-01-01T00:00:00Z"),
        b'{"type": "assistant", "message": {"usage": \n',
    )

    summary = refresh(machine, "--stamper", "audit", "--stamper", "absent")

    assert "2 inserted" in summary
    assert "calls with no price: 1" in summary
    assert (published_events(machine), pending_days(machine)) == (2, [])
    assert failed_checks(machine) >= {
        ("raw_messages", "logs_are_readable"),
        ("usage_events", "models_are_priced"),
        ("usage_events", "days_have_partitions"),
    }
    assert sum("absent" in entry.user_message for entry in last_log(machine)) == 1
    assert "already up to date" in refresh(machine)
    for check in last_evaluations(machine):
        assert (
            check.passed
            or "usage-assets" in check.description
            or "config.toml" in check.description
        )


def test_a_mart_that_failed_catches_up(machine):
    written_on(machine.write(CLAUDE_LOG, call("A", 4)), 4)
    refresh(machine)
    written_on(machine.append(CLAUDE_LOG, call("B", 5)), 5)
    machine.rows("alter view session_prompts rename to hidden")

    failed = machine.invoke("refresh")

    assert (failed.exit_code, failed.stdout) == (1, "")
    assert "dbt failed on session_mart" in failed.stderr
    assert (published_events(machine), pending_days(machine)) == (1, [5])

    machine.rows("alter view hidden rename to session_prompts")
    refresh(machine)
    assert (published_events(machine), pending_days(machine)) == (2, [])


def test_a_force_backfill_that_is_cancelled_in_dbt_leaves_the_old_marts(machine, monkeypatch):
    def cancel(*arguments, **options):
        raise dg.DagsterExecutionInterruptedError

    machine.write(CLAUDE_LOG, call("A", 4))
    machine.catch_up()
    refresh(machine)
    monkeypatch.setattr(Project, "build", cancel)

    assert "It was interrupted" in machine.invoke("refresh", "--force").stderr

    assert [machine.rows(f"select events from {mart}") for mart in MARTS] == [[{"events": 1}]] * 5


def test_a_repeated_event_id_stops_the_marts_until_a_force_backfill(machine):
    machine.write(CLAUDE_LOG, call("A", 4))
    machine.catch_up()
    machine.rows("insert into usage_events select * replace (day - 1 as day) from usage_events")

    with pytest.raises(UserError, match=r"event_id_is_unique failed.*refresh --force"):
        run(machine, may(4))
    assert not machine.home.marts.exists()

    refresh(machine, "--force")
    assert published_events(machine) == 1


def test_a_killed_refresh_is_made_good_while_a_notebook_holds_the_marts(machine):
    written_on(machine.write(CLAUDE_LOG, call("A", 4)), 4)
    refresh(machine)
    written_on(machine.append(CLAUDE_LOG, call("B", 5)), 5)
    hold = "import duckdb, sys; db = duckdb.connect(sys.argv[1]); print(flush=True); input()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", hold, machine.home.marts], **pipes) as notebook:
        notebook.stdout.readline()
        with subprocess.Popen([*COMMAND, "refresh"]) as victim, open_instance(machine.home) as ui:
            while not ui.get_runs(dg.RunsFilter(statuses=[dg.DagsterRunStatus.STARTED])):
                assert victim.poll() is None
                time.sleep(0.05)
            victim.kill()

        refresh(machine)

        assert published_events(machine) == 2
        notebook.communicate(b"\n")
    assert [run.status.value for run in runs(machine)] == ["SUCCESS", "FAILURE", "SUCCESS"]


def test_dagsters_own_command_needs_no_preparation(machine):
    machine.write(CLAUDE_LOG, call("A", 4), call("B", 5), call("C", 6))
    command = [sys.executable, "-m", "dagster", "asset", "materialize"]
    command += ["-m", "usage_assets.definitions", "--select", "*"]
    command += ["--partition-range", "2026-05-04...2026-05-05"]
    environment = os.environ | {"DAGSTER_DISABLE_TELEMETRY": "1"}

    subprocess.run(command, cwd=machine.root, env=environment, check=True)
    assert (published_events(machine), pending_days(machine)) == (3, [6])

    # As the command does with --partition.
    defs().resolve_implicit_global_asset_job_def().execute_in_process(partition_key="2026-05-06")
    assert (published_events(machine), pending_days(machine)) == (3, [])


def test_with_no_logs_it_says_where_it_looked(machine):
    result = machine.invoke("refresh")

    assert result.exit_code == 0
    assert "~/.claude" in result.stderr
    assert not machine.home.dagster.exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--since", "2026-05-05", "--until", "2026-05-04"], "is after --until"),
        (["--since", "2026-05-07"], "to today, 2026-05-06"),
        (["--until", "2020-01-01"], "start_date = 2020-01-01"),
        (["--since", "05/04/2026"], "is not a date"),
    ],
)
def test_impossible_days_get_one_clear_message(machine, options, message):
    result = machine.invoke("refresh", *options)

    assert result.exit_code != 0
    assert message in result.stderr


def test_a_failed_export_leaves_fresh_marts_and_says_how_to_try_again(machine):
    machine.write(CLAUDE_LOG, call("A", 4))
    machine.configure(f"[export]\nuri = '{machine.home.config}/lake'")

    result = machine.invoke("refresh")

    assert result.exit_code == 1
    assert "The marts are up to date, and `usage-assets export` tries again." in result.stderr
    assert published_events(machine) == 1
