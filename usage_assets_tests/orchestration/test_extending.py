"""A user's own models and assets, from the examples in the docs."""

import runpy
import shutil

import pytest

from usage_assets import read_mart
from usage_assets.orchestration import jobs
from usage_assets_tests.logs import CLAUDE_LOG
from usage_assets_tests.machine import CHECKOUT
from usage_assets_tests.orchestration.runs import (
    ASSETS,
    call,
    last_checks,
    last_metadata,
    pending_days,
    published,
)

EXAMPLES = CHECKOUT / "docs/examples"


@pytest.fixture
def models(machine, set_clock):
    set_clock("2026-05-06T18:00")
    machine.write(CLAUDE_LOG, call("A", 4), call("B", 5, isSidechain=True))
    machine.catch_up()
    machine.configure('[dbt]\nmodels = "~/my-models"')
    return shutil.copytree(EXAMPLES / "my-models", machine.user_home / "my-models")


def test_a_mart_a_view_a_source_test_and_a_singular_test_join_the_graph(machine, models):
    # As an editor on Windows saves it, in a folder that dbt itself has been run in.
    mart = models / "subagent_mart.sql"
    mart.write_bytes(b"\xef\xbb\xbf" + mart.read_bytes().replace(b"\n", b"\r\n"))
    shutil.copytree(models, models / "target")
    theirs = sorted(models.rglob("*"))

    assert "subagent_mart 1 row" in " ".join(machine.invoke("refresh").output.split())

    assert list(read_mart("subagent").calls) == [1]
    assert [last_metadata(machine, "subagent_mart", day)["cost_usd"] for day in (4, 5)] == [0, 0.03]
    checks = last_checks(machine)
    assert checks["subagent_mart", "not_null_subagent_mart_project"]
    assert checks["subagent_mart", "subagents_cost_no_more_than_all"]
    assert checks["raw_messages", "source_not_null_archive_raw_messages_session_id"]
    assert pending_days(machine) == []
    assert "already up to date" in machine.invoke("refresh").stdout
    assert sorted(models.rglob("*")) == theirs

    machine.configure("")
    machine.invoke("refresh")
    assert len(published(machine, "show tables")) == 5
    assert machine.rows("from information_schema.tables where table_name like '%subagent%'") == []


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("Raw_Messages.sql", "select 1", "named raw_messages, as one of the ledger's tables is"),
        ("broken.sql", "{{ no_such_macro(", "broken.sql"),
    ],
)
def test_a_model_that_cannot_be_built_is_named_and_changes_nothing(
    machine, models, name, text, message
):
    (models / name).write_text(text)

    result = machine.invoke("refresh")

    assert (result.exit_code, message in result.stderr) == (1, True)
    assert len(machine.rows("from raw_messages")) == 2


def test_a_monthly_asset_merges_in_and_stays_out_of_our_jobs(machine):
    machine.write(CLAUDE_LOG, call("A", 4))
    machine.catch_up()
    machine.rows("create table daily_mart as from usage_events")
    defs = runpy.run_path(EXAMPLES / "my_definitions.py")["defs"]()

    defs.validate_loadable(defs)

    for job in (jobs.REFRESH, jobs.FORCE_BACKFILL):
        assert set(defs.resolve_job_def(job).asset_layer.executable_asset_keys) == set(ASSETS)
    [monthly] = [each for each in defs.assets if each.op.name == "monthly_cost"]
    job = defs.resolve_implicit_global_asset_job_def()
    result = job.execute_in_process(asset_selection=[monthly.key], partition_key="2026-05-01")
    [event] = result.asset_materializations_for_node("monthly_cost")
    assert event.metadata["cost_usd"].value == 0.03


def test_the_page_shows_the_examples_as_they_are():
    page = (CHECKOUT / "docs/extending.md").read_text()
    for example in ("my-models/subagent_mart.sql", "my_definitions.py"):
        assert (EXAMPLES / example).read_text() in page
