from decimal import Decimal

import pytest

from usage_assets.readers import app_folder
from usage_assets_tests.agents import quirks
from usage_assets_tests.agents import records as r
from usage_assets_tests.agents.records import REFERENCE, figures, task_item, times, write_task


@pytest.mark.parametrize(
    ("provider", "backend", "tokens_in", "later"),
    [
        ("roo", None, 13000, 0),
        ("kilocode", None, 1000, 0),
        ("cline", "anthropic", 1000, 0),
        ("cline", "openai", 13000, 0),
    ],
)
def test_a_task_has_the_reference_call(machine, provider, backend, tokens_in, later):
    write_task(machine, provider, task_item(later, tokens_in=tokens_in), backend=backend)

    [event] = machine.events()

    assert figures([event]) == [REFERENCE]
    assert (event["provider"], event["model"], event["project"]) == (provider, "model-a", r.CWD)


def test_roo_input_excluded_cache_before_november_2025(machine):
    write_task(machine, "roo", task_item(-300 * 86_400, tokens_in=13000))

    assert machine.totals()["input_tokens"] == 13000


def test_erased_calls_count_once_whether_or_not_they_were_read(machine):
    write_task(machine, "cline", task_item(0), task_item(10))
    machine.catch_up()
    write_task(machine, "cline", task_item(0), task_item(30, "deleted_api_reqs", 3))
    assert figures(machine.events()) == [REFERENCE, REFERENCE, times(2)]

    # A second restore erases the first call and the first sum.
    write_task(machine, "cline", task_item(40, "deleted_api_reqs", 4))

    assert machine.totals()["cost_usd"] == times(4)[-1]


def test_subagents_old_requests_and_condensing_count(machine):
    condense = {"ts": r.MILLIS + 9000, "say": "condense_context", "contextCondense": {"cost": 0.5}}
    started = task_item(1) | {"text": '{"request": ""}'}
    finished = task_item(2, "api_req_finished")
    write_task(machine, "roo", task_item(0, "subagent_usage"), started, finished, condense)

    assert figures(machine.events()) == [REFERENCE, REFERENCE, (0, 0, 0, 0, Decimal("0.5"))]


def test_a_session_and_its_fork_have_one_reference_call(machine):
    for id in ("a", "b"):
        r.write_cline_session(machine, id, r.cline_reply())

    assert figures(machine.events()) == [REFERENCE]


def test_a_converted_task_counts_only_until_its_folder_is_read(machine):
    write_task(machine, "cline")
    for id in ("17", "fork"):
        r.write_cline_session(machine, id, r.cline_reply(provider="unknown", factor=2))
    assert figures(machine.events()) == [times(2)]

    write_task(machine, "cline", task_item(0), task_item(1))

    assert figures(machine.events()) == [REFERENCE] * 2


def test_a_sessions_summary_counts_only_without_its_calls(machine):
    manifest = {"cwd": r.CWD, "model": "model-a", "metadata": {"usage": r.cline_metrics(2)}}
    r.document(machine, ".cline/data/sessions/a/a.json", manifest)
    assert figures(machine.events()) == [times(2)]

    r.write_cline_session(machine, "a", r.cline_reply("m1"), r.cline_reply("m2"))

    assert figures(machine.events()) == [REFERENCE] * 2


def test_a_renamed_copy_gives_way_to_a_task_that_is_found_later(machine):
    home = app_folder() / f"Code/User/globalStorage/{r.EXTENSIONS['cline']}"
    quirks.task(machine, home, 0, folder="secret plans")
    [copy] = machine.events()
    assert "secret" not in copy["event_id"] + copy["session_id"]

    quirks.task(machine, home, 0)

    assert [event["session_id"] for event in machine.events()] == [str(r.MILLIS)]


def test_roo_takes_the_model_that_it_noted_nearest_to_each_request(machine):
    write_task(machine, "roo", task_item(0), task_item(10), task_item(20))
    [history] = machine.user_home.rglob("api_conversation_history.json")
    noted = [
        {
            "role": "user",
            "ts": r.MILLIS + at,
            "content": f"<environment_details><model>{model}</model>",
        }
        for at, model in ((50, "a"), (10_050, "b"), (19_950, "c"))
    ]
    r.document(machine, history, noted)

    assert [event["model"] for event in machine.events()] == ["a", "b", "c"]


def test_reasoning_that_only_the_debug_log_has_joins_its_call_and_its_fork(machine):
    for id in ("a", "fork"):
        r.write_cline_session(machine, id, r.cline_reply("m1"), r.cline_reply("m2", 60))
    machine.catch_up()
    tokens = {"ulid": "a", "tokensOut": 300, "cacheReadTokens": 10_000, "reasoningTokenCount": 40}
    machine.write(
        ".cline/data/logs/cline.log",
        {"time": r.iso(), "event": "task.tokens", "properties": tokens},
        {"time": r.iso(1), "event": "other", "properties": {"ulid": None}},
    )

    assert [event["output_tokens"] for event in machine.events()] == [340, 300]


def test_a_debug_log_that_grows_is_no_sign_of_a_changed_format(machine):
    machine.write(".cline/data/logs/cline.log", *[{"time": r.iso(), "event": "idle"}] * 1000)

    assert "format may have changed" not in machine.invoke("report").stderr
