import shutil
import subprocess
import sys
from decimal import Decimal

import pytest
from deltalake import DeltaTable
from hypothesis import given, settings
from hypothesis import strategies as st

from usage_assets.config import load_config
from usage_assets.lake import upkeep
from usage_assets.lake.objects import Objects
from usage_assets.team import archiving, columns
from usage_assets.team.intake import Inbox
from usage_assets.team.pull import TeamTable
from usage_assets_tests.lake.team import Team
from usage_assets_tests.logs import CLAUDE_LOG, claude_call


def die(*arguments):
    raise KeyboardInterrupt


def test_three_overlapping_laptops_add_up_to_their_union_over_s3(s3_team):
    s3_team.push("ana", "A", "B")
    s3_team.push("ana", "B", "C", name="desktop")
    assert s3_team.central().totals()["events"] == 3
    s3_team.push("bo", claude_call("C", usage={"output_tokens": 3000}), "D")

    totals = s3_team.central().totals()

    assert (totals["events"], totals["output_tokens"]) == (4, 6000)
    assert totals["cost_usd"] == Decimal("0.17")


def test_a_record_is_sent_once_and_stays_one_row_after_a_reinstall(team):
    assert "Sent 3 new rows" in team.push("ana", "A", "B")
    assert "Sent 0 new rows" in team.push("ana")
    team.take()
    assert "Sent 1 new rows" in team.push("ana", "C")
    shutil.rmtree(team.laptop("ana").home.path)
    team.push("ana")

    assert len(team.rows("call")) == 3
    assert team.files("_inbox/**/*.parquet") == []
    assert "Sent 0 new rows" in team.push("ana")


def test_a_new_column_does_not_resend_history(team, monkeypatch):
    team.push("ana", "A")
    team.laptop("ana").rows("alter table raw_messages add column effort varchar")
    assert "Sent 0 new rows" in team.push("ana")

    added = columns.Column("effort", "varchar", "effort")
    with monkeypatch.context() as newer_release:
        newer_release.setattr(columns, "LATER", [*columns.LATER, added])
        newer_release.setattr(columns, "SENT", [*columns.SENT, added])
        assert "Sent 1 new rows" in team.push("ana", "B")

    assert team.people() == {"A": "ana", "B": "ana"}


def test_a_push_that_dies_is_done_by_the_next(team, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(Objects, "put", die)
        laptop = team.laptop("ana")
        laptop.write(CLAUDE_LOG, claude_call("A"))
        assert laptop.invoke("push", team.uri).exit_code == 1
    (laptop.user_home / CLAUDE_LOG).unlink()

    team.push("ana")
    assert team.people() == {"A": "ana"}


@pytest.mark.parametrize("step", [(Inbox, "acknowledge"), (archiving, "archive_staged")])
def test_a_read_that_dies_is_done_by_the_next(team, monkeypatch, step):
    team.push("ana", "A")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(*step, die)
        team.take()

    assert len(team.rows("call")) == 1
    assert team.people() == {"A": "ana"}


@pytest.mark.parametrize("lost", ["", "_delta_log"])
def test_a_lost_table_is_filled_again(team, lost):
    team.push("ana", "A")
    team.push("bo", "B")
    team.take()
    shutil.rmtree(team.root / "table" / lost)
    team.take()

    assert "Sent 3 new rows" in team.push("ana", "C")
    assert len(team.rows("call")) == 2
    assert team.people() == {"A": "ana", "B": "bo", "C": "ana"}


def test_the_source_version_changes_with_each_push_and_only_then(s3_team):
    s3_team.push("ana", "A")
    s3_team.take()
    source = TeamTable(load_config(s3_team.central().home.config))
    first = source.version()
    s3_team.take()
    assert source.version() == first
    s3_team.push("ana")
    assert source.version() != first


def test_frequent_pushes_are_merged_into_a_table_that_any_reader_opens(team, monkeypatch):
    monkeypatch.setattr(upkeep, "SMALL_FILES_ALLOWED", 1)
    monkeypatch.setattr(upkeep, "REPLACED_FILES_KEPT_HOURS", 0)
    for name in "AB":
        team.push("ana", claude_call(name, at=f"2026-05-04T{ord(name) - 53}:00:00Z"))
        team.take()

    assert len(team.files("person_key=*/*")) == 1
    assert DeltaTable(team.uri).to_pyarrow_table()["person"].to_pylist() == ["ana"] * 3
    assert team.people() == {"A": "ana", "B": "ana"}
    assert len(team.central().rows("from team_files where path like '%.parquet'")) == 1


STEPS = st.tuples(st.sampled_from(["ana", "bo"]), st.sampled_from("ABC"), st.integers(1, 9))


@settings(max_examples=2)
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


def test_push_needs_nothing_that_the_light_install_lacks(team):
    team.laptop("ana", settings=f"destination = '{team.uri}'").write(CLAUDE_LOG, claude_call())
    heavy = ["dagster", "dbt", "deltalake", "pandas", "pyarrow"]
    code = f"import sys, runpy; sys.modules |= dict.fromkeys({heavy}); runpy.run_module("
    code += "'usage_assets', run_name='__main__')"
    subprocess.run([sys.executable, "-c", code, "push"], check=True)

    assert team.people() == {"A": "ana"}
