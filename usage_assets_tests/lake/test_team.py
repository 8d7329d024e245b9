import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from decimal import Decimal
from pathlib import Path
from threading import Barrier

import pytest
from deltalake import DeltaTable
from hypothesis import given, settings
from hypothesis import strategies as st

from usage_assets.config import load_config
from usage_assets.lake import upkeep
from usage_assets.team import pull
from usage_assets.team import table as team_table
from usage_assets.team.coverage import coverage
from usage_assets_tests.lake.team import Team
from usage_assets_tests.logs import CLAUDE_LOG, claude_call, codex_snapshot, codex_start


def test_three_overlapping_laptops_add_up_to_their_union_over_s3(s3_team):
    s3_team.push("ana", "A", "B")
    s3_team.push("ana", "B", "C", name="desktop")
    assert s3_team.central().totals()["events"] == 3
    s3_team.push("bo", claude_call("C", usage={"output_tokens": 3000}), "D")

    totals = s3_team.central().totals()

    assert (totals["events"], totals["output_tokens"]) == (4, 6000)
    assert totals["cost_usd"] == Decimal("0.17")


def test_twenty_first_pushes_at_once_all_arrive(s3_team):
    start = Barrier(20)

    def first_push(number):
        key = team_table.person_key(f"p{number}")
        start.wait()
        table = team_table.open_or_create(s3_team.store)
        team_table.append(table, team_table.notice("check_in", key, number, f"p{number}", "m"))

    with ThreadPoolExecutor(20) as pool:
        list(pool.map(first_push, range(20)))

    assert sorted(row["push_id"] for row in s3_team.rows()) == list(range(20))


def test_pushing_again_and_reinstalling_send_nothing_twice(team):
    assert "Sent 3 new rows" in team.push("ana", "A", "B")
    assert "Sent 0 new rows" in team.push("ana")
    laptop = team.laptop("ana")
    shutil.rmtree(laptop.home.path)
    (laptop.user_home / ".config").mkdir()
    (laptop.user_home / ".claude").rename(laptop.user_home / ".config/claude")

    assert "Sent 0 new rows" in team.push("ana")
    assert (len(team.rows("call")), len(team.rows("check_in"))) == (2, 3)


def test_a_restored_laptop_sends_what_is_new_and_nothing_else(team):
    team.push("ana", "A")
    team.push("ana", "B", "C")
    laptop = team.laptop("ana")
    laptop.write(CLAUDE_LOG, claude_call("A"))
    laptop.invoke("restore")

    assert "Sent 1 new rows" in team.push("ana", "D")
    assert set(team.people()) == set("ABCD")


def test_a_push_that_dies_before_its_commit_is_done_by_the_next(team, monkeypatch):
    def cut_off(table, rows):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(team_table, "append", cut_off)
        laptop = team.laptop("ana")
        laptop.write(CLAUDE_LOG, claude_call("A"))
        assert laptop.invoke("push", team.uri).exit_code == 1
    (laptop.user_home / CLAUDE_LOG).unlink()

    team.push("ana")
    assert team.people() == {"A": "ana"}


def test_a_recreated_table_is_filled_again_and_read_again(team):
    team.push("ana", "A")
    team.push("bo", "B")
    config = load_config(team.central().home.config)
    before = pull.TeamTable(config).version()
    assert len(team.people()) == 2
    shutil.rmtree(team.uri)

    assert "Sent 3 new rows" in team.push("ana", "C")
    team.push("ana")
    assert pull.TeamTable(config).version() != before
    assert team.people() == {"A": "ana", "B": "bo", "C": "ana"}


def test_the_source_version_changes_with_each_push_and_only_then(s3_team):
    s3_team.push("ana", "A")
    config = load_config(s3_team.central().home.config)
    first = pull.TeamTable(config).version()
    assert pull.TeamTable(config).version() == first
    s3_team.push("ana")
    assert pull.TeamTable(config).version() != first


def test_frequent_pushes_are_compacted_and_nothing_is_read_twice(team, monkeypatch):
    monkeypatch.setattr(upkeep, "SMALL_FILES_ALLOWED", 2)
    monkeypatch.setattr(upkeep, "REPLACED_FILES_KEPT_HOURS", 0)
    team.push("ana", "A")
    assert len(team.people()) == 1
    team.push("ana", "B")
    team.push("ana", claude_call("C", at="2026-01-02T00:00:00Z"))

    assert len(DeltaTable(team.uri).file_uris()) == 1
    with team.central().ledger() as ledger:
        assert [pull.pull(ledger), pull.pull(ledger), pull.pull(ledger, force=True)] == [2, 0, 0]
        assert ledger.value("select count(*) from team_files") == 1


def test_a_read_that_dies_between_batches_goes_on(team, monkeypatch):
    monkeypatch.setattr(pull, "ROWS_PER_BATCH", 1)
    team.push("ana", "A")
    team.push("bo", "B")
    archive, batches = pull._archive, []

    def dies_at_the_second(*arguments):
        batches.append(1)
        if len(batches) == 2:
            raise KeyboardInterrupt
        return archive(*arguments)

    monkeypatch.setattr(pull, "_archive", dies_at_the_second)
    with pytest.raises(KeyboardInterrupt):
        team.central().catch_up()

    assert team.central().rows("select count(*) as n from raw_messages") == [{"n": 1}]
    assert team.people() == {"A": "ana", "B": "bo"}


STEPS = st.tuples(st.sampled_from(["ana", "bo"]), st.sampled_from("ABC"), st.integers(1, 9))


@settings(max_examples=3)
@given(st.lists(st.tuples(STEPS, st.booleans()), min_size=3, max_size=4))
def test_any_order_of_pushes_and_reads_keeps_the_largest_record_of_each_call(
    tmp_path_factory, monkeypatch, steps
):
    root = tmp_path_factory.mktemp("team")
    team, largest = Team(root, monkeypatch, str(root / "table")), {}
    for (person, name, tokens), is_read in steps:
        team.push(person, claude_call(name, usage={"output_tokens": tokens}))
        largest[name] = max(largest.get(name, 0), tokens)
        if is_read:
            team.central().catch_up()

    totals = team.central().totals()
    assert (totals["events"], totals["output_tokens"]) == (len(largest), sum(largest.values()))


def test_a_central_install_that_also_pushes_counts_its_own_calls_once(team):
    central = team.central('person = "ana"')
    central.write(CLAUDE_LOG, claude_call())
    central.write(
        ".codex/sessions/my-notes.jsonl", *codex_start(None), codex_snapshot((100, 0, 10))
    )
    central.invoke("push", team.uri)

    assert [(e["person"], e["project"]) for e in central.events()] == [("ana", "shop")] * 2


def test_coverage_shows_silent_machines_and_members(team, set_clock):
    for person, moment in {"ana": "05-20 10:00", "bo": "05-15 23:00", "cy": "05-01 10:00"}.items():
        set_clock(f"2026-{moment}")
        team.push(person)
    team.push("ana", name="old")
    set_clock("2026-05-20 12:00")
    central = team.central('retired_machines = ["ana/old"]\nmembers = {web = ["Ana", "di"]}')
    central.catch_up()

    with central.ledger() as ledger:
        rows = [(row["person"], row["through_day"], row["status"]) for row in coverage(ledger)]
    assert rows == [
        ("ana", date(2026, 5, 20), "ok"),
        ("bo", date(2026, 5, 15), "late"),
        ("cy", date(2026, 5, 1), "missing"),
        ("di", None, "missing"),
    ]


def test_a_person_cannot_be_in_two_teams(team):
    result = team.central('members = {web = ["ana"], data = ["Ana"]}').invoke("push", team.uri)
    assert "'ana' is in two teams" in result.output


def test_removing_a_person_is_for_good_and_keeps_everyone_elses_calls(team):
    team.push("anastasia", claude_call("A", cwd="/srv/hers"), "B")
    team.push("bo", "B")
    assert team.people() == {"A": "anastasia", "B": "anastasia"}

    result = team.central().invoke("delta", "remove-person", "Anastasia", "--yes")

    assert "Removed 3 rows" in result.output
    assert team.people() == {"B": "bo"}
    assert team.central().rows("select cause from loads order by load_id")[-1]["cause"] == "removal"
    assert team.central().rows("select cwd from directories") == [{"cwd": "shop"}]
    assert len(list(Path(team.uri).rglob("*.parquet"))) == 2
    assert {row["person"] for row in team.rows()} == {"", "bo"}
    assert not any("anastasia" in log.read_text() for log in Path(team.uri).rglob("*.json"))
    assert "has been removed" in team.laptop("anastasia").invoke("push", team.uri).output
    team.central().invoke("restore")
    assert team.people() == {"B": "bo"}


def test_removal_works_over_s3_and_refuses_a_misspelt_name(s3_team):
    s3_team.push("ana", "A")
    central = s3_team.central()
    assert "Nobody has pushed" in central.invoke("delta", "remove-person", "anna", "--yes").output
    assert central.invoke("delta", "remove-person", "ana", "--yes").exit_code == 0
    assert s3_team.people() == {}


def test_push_imports_no_dagster(team):
    team.laptop("ana").write(CLAUDE_LOG, claude_call())
    command = [sys.executable, "-X", "importtime", "-m", "usage_assets", "push", team.uri]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "deltalake" in done.stderr
    assert "dagster" not in done.stderr
