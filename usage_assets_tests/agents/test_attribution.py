"""Projects, prompts and subagents, where an agent has more than one way to log them."""

import pytest

from usage_assets_tests.agents import records as r


@pytest.mark.parametrize("key", ["cwd", "workDir"])
def test_kimi_code_has_its_folder_and_only_typed_prompts(machine, key):
    session = ".kimi-code/sessions/wd_1/s-1"
    origins = [
        {"kind": "user"},
        {"kind": "cron_job"},
        {"kind": "skill_activation", "trigger": "user-slash"},
    ]
    turns = [
        {"type": "turn.prompt", "origin": o, "time": r.MILLIS + n} for n, o in enumerate(origins)
    ]
    r.document(machine, f"{session}/state.json", {key: r.CWD})
    machine.write(f"{session}/agents/main/wire.jsonl", *turns, *r.kimi_code_lines(1))

    assert [event["project"] for event in machine.events()] == [r.CWD]
    assert machine.rows("select prompts from session_prompts") == [{"prompts": 2}]


def test_a_delegate_of_hermes_counts_toward_its_parent_and_a_branch_does_not(machine):
    child = {"parent_session_id": "s-1"}
    for row in (
        {"parent_session_id": None, "model_config": None},
        child | {"id": "s-2", "model_config": {"_delegate_from": "s-1"}},
        child | {"id": "s-3", "model_config": {"_branched_from": "s-1"}},
    ):
        r.store(machine, r.HERMES_DB, "sessions", **r.hermes_session() | row)

    found = sorted((event["session_id"], event["is_subagent"]) for event in machine.events())

    assert found == [("s-1", False), ("s-1", True), ("s-3", False)]


def test_a_fork_of_kimi_code_has_only_its_own_prompts_and_calls(machine):
    prompt = {"type": "turn.prompt", "time": r.MILLIS}
    tool = {"type": "context.append_loop_event", "event": {"type": "tool.call", "name": "Bash"}}
    lines = [prompt, *r.kimi_code_lines(1), tool]
    fork = {"cwd": r.CWD, "forkedFrom": "s-1", "createdAt": r.MILLIS + 5000}
    r.document(machine, ".kimi-code/sessions/wd_1/a-fork/state.json", fork)
    for session in ("s-1", "a-fork"):
        machine.write(f".kimi-code/sessions/wd_1/{session}/agents/main/wire.jsonl", *lines)

    [event] = machine.events()

    assert (event["session_id"], event["tools_called"]) == ("s-1", ["Bash"])
    assert machine.rows("select session_id from session_prompts") == [{"session_id": "s-1"}]


def test_a_row_of_copilots_database_gets_the_tools_of_its_reply(machine):
    for id, later in ((1, 0), (2, 9)):
        r.store(machine, r.COPILOT_DB, "assistant_usage_events", **r.copilot_row(id, later))
    reply = r.copilot_event("assistant.message", 0.01, toolRequests=[{"name": "view"}])
    machine.write(r.COPILOT_LOG, reply)

    assert [event["tools_called"] for event in machine.events()] == [["view"], None]
