import csv
import json
import os
import subprocess
import sys
from datetime import date
from decimal import Decimal

import duckdb
import pytest

import usage_assets
from usage_assets.errors import UserError
from usage_assets.reports.query import KINDS
from usage_assets_tests.logs import CLAUDE_LOG, claude_call
from usage_assets_tests.machine import COMMAND
from usage_assets_tests.reports.events import printed

ODD = "=1+[red]\x1b[2J\u202e日本"


def test_json_csv_and_python_carry_the_ledgers_exact_figures(shop):
    document = printed(shop, "report", "daily")
    table = list(csv.DictReader(shop.invoke("report", "--format", "csv").stdout.splitlines()))

    assert document["totals"].items() >= shop.totals().items()
    assert document["totals"] == usage_assets.report("session").totals
    assert [(row["day"], row["cost_usd"]) for row in document["rows"]] == [
        (row["day"], Decimal(row["cost_usd"]) if row["cost_usd"] else None) for row in table
    ]
    assert document["rows"][0]["cost_usd"] == Decimal("0.03")
    assert document["rows"][-1]["cost_usd"] is None


def test_a_csv_breakdown_counts_each_event_once(shop):
    output = shop.invoke("report", "monthly", "--breakdown", "thread", "--format", "csv").stdout

    rows = [(r["month"], r["thread"], r["events"]) for r in csv.DictReader(output.splitlines())]

    assert rows == [
        ("2026-05", "main", "3"),
        ("2026-05", "subagent", "1"),
        ("2026-06", "main", "2"),
    ]


def test_a_report_catches_up_unless_told_not_to(shop):
    shop.catch_up()
    shop.append(CLAUDE_LOG, claude_call("new"))

    assert printed(shop, "report", "--no-refresh")["totals"]["events"] == 6
    assert printed(shop, "report")["totals"]["events"] == 7


def test_tables_shorten_a_project_and_json_does_not(shop):
    table = shop.invoke("report", "project", "--project", "/HOME/ana/shop/").stdout
    rows = printed(shop, "report", "project", "--project", "Shop", "--since", "20260504")["rows"]

    assert "\nshop " in table
    assert "/home/ana" not in table
    assert [(row["project"], row["events"]) for row in rows] == [("/home/ana/shop", 3)]


def test_every_table_fits_80_columns_with_its_cost_whole(shop, monkeypatch):
    long = "a-very-long-name-" * 6
    usage = {"input_tokens": 10**9, "output_tokens": 10**9, "cache_read_input_tokens": 10**9}
    shop.append(CLAUDE_LOG, claude_call("F", usage=usage, sessionId=long, cwd=long, gitBranch=long))
    shop.append(CLAUDE_LOG, claude_call("G", model=long))
    cost = f"${shop.totals()['cost_usd']:,.2f}"
    monkeypatch.setenv("COLUMNS", "80")

    for kind in KINDS:
        for extra in [], ["--breakdown", "speed" if kind == "model" else "model"]:
            table = shop.invoke("report", kind, "--no-refresh", *extra).stdout

            assert max(map(len, table.splitlines())) <= 80, table
            assert cost in next(line for line in table.splitlines() if line.startswith("Total"))
            assert "Unpriced" in table
            assert "at list price, not a bill" in table


def test_names_stay_text_in_tables_and_spreadsheets(machine):
    machine.write(CLAUDE_LOG, claude_call(model=ODD))
    visible = "=1+[red]\\x1b[2J\\u202e日本"

    assert visible in machine.invoke("report", "model").stdout
    assert f"\n'{visible}," in machine.invoke("report", "model", "--format", "csv").stdout
    assert machine.invoke("report", "model", "--format", "json").stdout.isascii()
    assert printed(machine, "report", "model")["rows"][0]["model"] == ODD


def test_what_was_left_out_is_one_line_on_stderr(shop):
    shop.append(CLAUDE_LOG, b'{"type": "assistant", "message": {"usage": \n', claude_call("F"))
    (shop.user_home / CLAUDE_LOG).with_name("gone.jsonl").symlink_to("nowhere")

    assert shop.invoke("report").stderr == (
        "Warning: 1 unreadable file, 1 skipped line, 1 unpriced event. See `usage-assets doctor`.\n"
    )


def test_with_no_logs_it_says_where_it_looked(machine):
    result = machine.invoke("report")

    assert (result.exit_code, result.stdout) == (0, "")
    assert "~/.codex" in result.stderr
    assert printed(machine, "report")["rows"] == []


def test_coverage_comes_before_a_teams_cost(shop):
    shop.configure(f"[team]\nsource = '{shop.root / 'lake'}'\nmembers.Web = ['Bo']")
    shop.catch_up()

    def run(*arguments):
        return shop.invoke("report", *arguments, "--no-refresh")

    table = run("team").stdout
    assert table.index("missing") < table.index("unallocated")
    assert "missing" in run("team", "--format", "csv").stderr
    assert run("team", "--format", "csv").stdout.startswith("team,")
    assert printed(shop, "report", "person", "--no-refresh")["coverage"][0]["person"] == "bo"
    assert "1 of 1 machine late or missing" in run("daily").stderr
    assert "as of the last successful read" in run("daily", "--notes").stderr


@pytest.mark.parametrize("typed", ["04/05/2026", "2026-02-30", "202654"])
def test_a_date_that_is_wrong_or_ambiguous_is_refused(machine, typed):
    result = machine.invoke("report", "--since", typed)

    assert result.exit_code == 2
    assert "Write the year first" in result.stderr


def test_a_latin_1_terminal_and_a_closed_pipe_cause_no_traceback(machine):
    machine.write(CLAUDE_LOG, claude_call(sessionId="s", cwd="/日本"))
    machine.catch_up()
    command, environment = [*COMMAND, "report", "project"], os.environ | machine.variables
    reader, writer = os.pipe()
    os.close(reader)

    latin = subprocess.run(
        command, env=environment | {"PYTHONIOENCODING": "latin-1"}, capture_output=True
    )
    closed = subprocess.run(command, env=environment, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)

    assert b"\\u65e5\\u672c" in latin.stdout
    assert latin.stderr == closed.stderr == b""


def test_names_and_a_data_folder_with_accents_work_in_an_ascii_locale(machine):
    machine.write(CLAUDE_LOG, claude_call("A", cwd="/søren"), claude_call("B", sessionId="s"))
    machine.variables |= {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    machine.variables["USAGE_ASSETS_HOME"] += "-ø"

    found = machine.run("report", "project", "--project", "søren", "--json")

    assert [row["project"] for row in json.loads(found.stdout)["rows"]] == ["/søren"]


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
@pytest.mark.parametrize(("variables", "coloured"), [({}, True), ({"NO_COLOR": "1"}, False)])
def test_a_terminal_gets_colour_unless_no_color_is_set(shop, variables, coloured):
    shop.catch_up()
    terminal, device = os.openpty()

    subprocess.run([*COMMAND, "report", "provider"], env=os.environ | variables, stdout=device)

    assert (b"\x1b[" in os.read(terminal, 4096)) == coloured
    os.close(terminal)
    os.close(device)


def test_a_warm_json_report_imports_nothing_heavy(shop):
    shop.catch_up()

    traced = subprocess.run(
        [sys.executable, "-X", "importtime", *COMMAND[1:], "report", "--format", "json"],
        capture_output=True,
        text=True,
    )

    imported = {line.rpartition("|")[2].strip() for line in traced.stderr.splitlines()}
    assert "duckdb" in imported
    assert not imported & {"rich", "pandas", "numpy", "pyarrow", "pydantic", "dagster"}


def publish(machine, events):
    draft = machine.home.path / "draft.duckdb"
    with duckdb.connect(draft) as db:
        db.execute("create table daily_mart as select ? as day, ? as events", [date.min, events])
        db.execute("create table model_day_mart as from daily_mart")
    draft.replace(machine.home.marts)


def test_read_mart_sees_a_new_file_while_a_notebook_holds_the_old_one(machine):
    publish(machine, events=1)
    with duckdb.connect(machine.home.marts):
        before = usage_assets.read_mart("daily_mart")
        publish(machine, events=2)
        after = usage_assets.read_mart("daily_mart")

    assert (before["events"].sum(), after["events"].sum()) == (1, 2)
    assert not list(machine.home.path.rglob("reading-*"))


def test_read_mart_says_what_is_missing(machine):
    with pytest.raises(UserError, match="usage-assets refresh"):
        usage_assets.read_mart("daily_mart")
    publish(machine, events=1)
    with pytest.raises(UserError, match="Choose from"):
        usage_assets.read_mart("nope")
