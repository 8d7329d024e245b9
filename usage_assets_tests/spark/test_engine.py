"""The engine with its real files and tasks, but without Java."""

import json
import socket
from datetime import datetime

import pytest

from usage_assets.checks.arrivals import batches_of_agent
from usage_assets.config.prices import Prices
from usage_assets.errors import UserError
from usage_assets.lake import upkeep
from usage_assets.ledger.derive.chain import Settings
from usage_assets.readers.reader import Rules
from usage_assets.spark import cluster, engine, events, job, shards, survey
from usage_assets_tests.logs import CLAUDE_LOG, claude_call, claude_prompt
from usage_assets_tests.simulation import ending, stories
from usage_assets_tests.simulation.company import CENTRAL, Install
from usage_assets_tests.spark.engines import (
    central_of,
    derived,
    in_the_lake,
    in_the_view,
    lake_of,
    on_one_machine,
    spark_table,
)


def call(name, session, day=4):
    return claude_call(name, sessionId=session, at=f"2026-05-{day:02}T12:00:00Z")


def counted(stages):
    """The size of each shard of each count."""
    return [list(s.steps[1].task.args[1].values()) for s in stages if s.name == "Counting"]


def play_on_spark(story, monkeypatch):
    """The simulation's own ending holds the central install to the bill."""
    configure, afresh = Install.configure, ending._derived_afresh

    def with_spark(install, toml):
        configure(install, toml + spark_table(install.root / "lake") * (install.name == CENTRAL))

    def from_the_table_too(ledger):
        if ledger.config.spark:
            return on_one_machine(company[CENTRAL])["usage_events"]
        return afresh(ledger)

    monkeypatch.setattr(Install, "configure", with_spark)
    monkeypatch.setattr(ending, "_derived_afresh", from_the_table_too)
    with stories.new_company() as company:
        # Such a warehouse has no calls to give.
        stories.act(company, [s for s in story if not s.startswith("import") or s[-7:] != CENTRAL])
        ending.end(company)
        assert company[CENTRAL].rows("from lake_outline")


@pytest.mark.spark
def test_a_simulated_company_counts_as_on_one_machine(stages, monkeypatch):
    monkeypatch.setattr(shards, "ROWS_PER_SHARD", 4)
    story = """
        begin ana-1 claude_fork-33661
        begin ana-1 goose-300
        begin bo-1 openclaw_drives_claude-5000
        begin bo-1 ccusage_day-32000
        write claude_fork-33661 fork 9
        write openclaw_drives_claude-5000 openclaw 9
        push ana-1
        push bo-1
        load central
        export claude_fork-33661 central with-ids named
        export ccusage_day-32000 central with-ids named
    """

    play_on_spark([line.strip() for line in story.strip().split("\n")], monkeypatch)

    assert [len(sizes) > 1 for sizes in counted(stages)] == [True, True]


def test_only_what_a_push_touches_is_counted_also_when_it_joins_two(team, stages, monkeypatch):
    monkeypatch.setattr(shards, "ROWS_PER_SHARD", 1)
    monkeypatch.setattr(upkeep, "SMALL_FILES_ALLOWED", 1)
    monkeypatch.setattr(survey, "MOST_FILES_IN_A_BUCKET", 1)
    team.push("ana", call("A", "a", 4), call("B", "b", 5), call("C", "c", 6))
    (central := central_of(team)).catch_up()
    untouched = central.rows(of_c := "from lake_files where path like 'day=2026-05-06/%'")
    team.push("ana", call("D", "d", 7), claude_prompt(sessionId="d", at="2026-05-07T11:00:00Z"))
    central_of(team).catch_up()
    # A resumed session repeats a call of the one before.
    team.push("ana", call("A", "b", 4))
    central_of(team).catch_up()
    incremental, made = derived(central), central.rows("from loads")

    assert counted(stages) == [[1, 1, 1], [2], [3]]
    assert len(team.files("person_key=*/*.parquet")) > 3, "the table's files have been merged"
    assert central.rows(of_c) == untouched != []
    with central.ledger() as ledger:
        assert [n for _, n in batches_of_agent(ledger, "claude", datetime.min)] == [3, 1, 1]
    assert incremental == on_one_machine(central)
    central.catch_up(force=True)
    assert (derived(central), central.rows("from loads")) == (incremental, made)


def test_a_plugins_rules_travel_with_the_job_and_are_held_to_counting_once(team, monkeypatch):
    monkeypatch.setattr(shards, "ROWS_PER_SHARD", 1)
    team.push("ana", "C")
    (central := team.central()).write(CLAUDE_LOG, call("A", "a", 4), call("B", "b", 5))
    central.catch_up()
    rules = Rules(
        "select * replace (7 as input_tokens), 'one' as call_id from messages", is_plugin=True
    )
    with central.ledger() as ledger, ledger.transaction():
        ledger.db.execute("update raw_messages set provider = 'acme' where person is null")
        ledger.set_state(rules=ledger.state().rules | {"acme": rules})

    found = {(e["event_id"], e["input_tokens"]) for e in central_of(team).events()}

    assert ("acme:one", 7) in found
    assert "could count twice" in central.rows("from faults")[0]["error"]


@pytest.mark.parametrize(
    ("lacking", "message"),
    [("pyspark", "needs an extra"), ("java", "needs Java 17"), ("master", "cannot be reached")],
)
def test_without_spark_there_is_one_message_and_the_last_good_figures(
    team, monkeypatch, lacking, message
):
    team.push("ana", "A")
    team.take()
    team.push("ana", "B")
    monkeypatch.setattr(cluster, "WORTH_A_START", 1)
    monkeypatch.setattr(cluster, "find_spec", lambda name: name != lacking)
    monkeypatch.setattr(cluster.shutil, "which", lambda name, path=None: name != lacking)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        central = central_of(team, master=f"spark://127.0.0.1:{closed.getsockname()[1]}")

        central.catch_up()

    answer = central.invoke("daily", "--format", "json", "--no-refresh")
    assert (json.loads(answer.stdout)["totals"]["events"], answer.stderr.count(message)) == (1, 1)
    assert len(team.central().events()) == 2
    assert central.rows("from faults") == []


@pytest.mark.spark
def test_a_count_that_stops_near_its_end_is_finished_by_the_next(team, monkeypatch):
    team.push("ana", call("A", "a", 4))
    central_of(team).catch_up()
    before = in_the_lake(team)
    team.push("ana", call("B", "a", 4), call("C", "c", 5))
    for step in ((engine, "_keep_events"), (engine, "close"), (events, "_added")):
        with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
            patch.setattr(*step, lambda *_: 1 / 0)
            central_of(team).catch_up()
        assert in_the_lake(team) == before

    (central := central_of(team)).catch_up()

    assert in_the_lake(team) == in_the_view(central) != before
    assert [load["inserted"] for load in central.rows("from loads order by load_id")] == [1, 2]
    assert len(list(team.root.glob("table-lake/usage_events/day=*/*"))) == 3
    assert not any(team.root.glob("table-lake/_usage_assets/work/*"))


def test_an_executor_with_other_rules_or_prices_refuses(team):
    settings = Settings("UTC", {}, Prices())
    other = job.Job(lake_of(team), "", 1, settings, "usage-assets 0.0.1", None, [], True)

    with pytest.raises(UserError, match=r"an executor has .* central install usage-assets 0\.0\.1"):
        list(shards.count(other, {0: 1}, 1, 0, []))
