"""What people do with a central install, when its events are in a lake."""

import json
import shutil

import pyarrow.parquet as pq
import pytest

from usage_assets.load import load
from usage_assets.team.pull import TeamTable
from usage_assets_tests.agents.records import root
from usage_assets_tests.logs import CLAUDE_LOG, claude_call, claude_prompt
from usage_assets_tests.orchestration.runs import failed_checks, last_metadata, published
from usage_assets_tests.spark.engines import (
    central_of,
    derived,
    in_the_lake,
    in_the_view,
    on_one_machine,
)

TEAMS = "members.web = ['ana', 'bo']\n"


def answer(machine, *arguments):
    result = machine.invoke(*arguments, "--format", "json")
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


@pytest.mark.spark
def test_every_command_works_with_the_lake_on_s3(s3_team, serve, set_clock):
    set_clock("2026-06-10")
    s3_team.push("ana", "A", claude_call("B", sessionId="s2"))
    s3_team.push("bo", claude_call("C", sessionId="s3"))
    central = central_of(s3_team, TEAMS)

    assert answer(central, "report", "daily")["totals"]["cost_usd"] == 0.09
    assert answer(central, "sql", "select count(*) as n from usage_events") == [{"n": 3}]
    assert "no other file" in central.invoke("sql", f"from '{central.home.config}.csv'").stderr
    assert "1 call and $0.03 less" in central.invoke("void", "msg_01" + "_" * 21 + "A").stdout
    assert central.rows("select anchor is not null as has from voids") == [{"has": True}]
    assert central.invoke("close", "2026-05", "--force").exit_code == 0
    assert answer(central, "report", "chargeback")["totals"]["charged_usd"] == 0.06
    assert "Removed 2 rows" in central.invoke("delta", "remove-person", "bo", "--yes").stdout

    assert [event["person"] for event in central.events()] == ["ana"]
    assert in_the_lake(s3_team) == in_the_view(central)
    assert len(list(central.home.own("lake").glob("*/*"))) == 1
    assert derived(central) == on_one_machine(central)


def test_the_dashboard_follows_pushes(team, machine, serve):
    team.push("ana", "A")
    machine.configure(central_of(team).home.config.read_text())
    machine.activate(team.monkeypatch)

    shown = serve().until(lambda answer: answer["status"] == "live")

    assert shown["overview"]["totals"]["events"] == 1
    assert machine.rows("from raw_messages") == []


@pytest.mark.spark
def test_a_run_builds_the_marts_and_a_removed_person_leaves_every_file(team, stages):
    team.push("ana", "A", claude_prompt())
    team.push("bo", claude_call("B", sessionId="s2"))
    central = central_of(team, TEAMS)

    assert central.invoke("refresh", "--since", "today").exit_code == 0
    assert published(central, "select events, prompts from session_mart order by 2") == [
        (1, 0),
        (1, 1),
    ]
    assert last_metadata(central, "usage_events")["spark_records"] == 3
    assert ("usage_events", "unique_event_ids") not in failed_checks(central)

    with central.ledger() as ledger:
        TeamTable(ledger.config).remove(ledger, "bo")
        load(ledger)
    files = team.root.glob("table-lake/usage_events/day=*/*")
    assert [pq.read_table(file)["person"].to_pylist() for file in files] == [["ana"]]


def test_an_install_moves_to_spark_and_back_with_its_own_records_labels_and_stamps(team):
    stamps = "[etl]\nstampers = ['audit']\n"
    team.push("bo", claude_call("B", sessionId="s2"))
    (laptop := team.use("hers")).write(CLAUDE_LOG, claude_call("A"), claude_prompt())
    laptop.invoke("push", team.uri, "--person", "ana", "--machine", "mac")
    central = team.central(stamps)
    central.write(CLAUDE_LOG, claude_call("own", sessionId="s3"))
    before = central.events()

    assert central_of(team, stamps).events() == before == on_spark(central)
    assert central.rows("from restatements where cause != 'first_import'") == []

    team.use("hers", root("claude", "~/.claude") + "account = 'work'").append(
        CLAUDE_LOG, claude_call("C")
    )
    laptop.invoke("push", team.uri, "--person", "zoe", "--machine", "mac")
    # Its own log has a call of hers too.
    central.append(CLAUDE_LOG, claude_call("C", sessionId="s3"))
    after = central_of(team, stamps).events()
    assert [event["person"] for event in after] == ["zoe", "bo", "zoe", None]
    assert all(event["_synced_at"] for event in after)

    assert team.central(stamps).events() == after
    assert len(central.rows("from raw_messages where role = 'call'")) == 5
    assert central_of(team, stamps).events() == after == on_spark(central)


def on_spark(central):
    assert central.rows("from duckdb_views() where view_name = 'usage_events'")
    return central.rows("from usage_events order by ts, event_id")


def test_a_loss_in_the_teams_table_lowers_no_total_until_it_is_accepted(team):
    team.push("ana", "A")
    (central := central_of(team)).catch_up()
    shutil.rmtree(team.uri)
    team.push("bo", claude_call("B", sessionId="s2"), claude_call("C", sessionId="s2"))

    for install in (central_of, type(team).central):
        assert len(install(team).events()) == 1
        assert "lacks 1 record that it once held" in central.rows("from faults")[0]["error"]

    assert central_of(team).invoke("restore").exit_code == 0
    assert [event["person"] for event in central.events()] == ["ana"]
    assert central.invoke("restore", "--accept-loss").exit_code == 0
    assert [event["person"] for event in central.events()] == ["bo", "bo"]


def test_a_lost_warehouse_or_lake_is_made_good(team, caplog):
    team.push("ana", "A")
    before = (central := central_of(team)).events()

    central.home.warehouse.unlink()
    assert central.events() == before
    assert len(central.rows("from loads")) == 1

    shutil.rmtree(team.root / "table-lake")
    told = central.invoke("daily")
    assert (told.exit_code, "Files of the lake are missing" in told.stderr) == (1, True)
    assert central.invoke("restore").exit_code == 0
    assert (central.events(), len(in_the_lake(team))) == (before, 1)

    team.use("other").invoke("import", central.home.warehouse)
    assert "calls are not in its warehouse" in caplog.text


def test_a_folder_that_holds_something_else_is_left_alone(team):
    team.push("ana", "A")
    (theirs := team.root / "table-lake/usage_events/notes.txt").parent.mkdir(parents=True)
    theirs.write_text("mine")

    (central := central_of(team)).catch_up()

    assert "does not hold this warehouse's events" in central.rows("from faults")[0]["error"]
    assert list(theirs.parent.iterdir()) == [theirs]
