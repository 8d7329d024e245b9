"""A call that two agents logged counts once."""

import pytest

from usage_assets_tests import logs
from usage_assets_tests.agents import records as r

OPENCLAW_LOG = ".openclaw/agents/main/sessions/s-1.jsonl"
PI_LOG = ".pi/agent/sessions/--shop--/s-1.jsonl"


def claude_turn(later=0):
    usage = {"input_tokens": 5, "output_tokens": 100}
    return [
        logs.claude_prompt(at=r.iso(later)),
        logs.claude_call("A", at=r.iso(later + 1), usage=usage | {"cache_read_input_tokens": 700}),
        logs.claude_call("B", at=r.iso(later + 2), usage=usage | {"cache_read_input_tokens": 900}),
    ]


def report(vendor, input, cached, output):
    usage = {"input": input, "cacheRead": cached, "output": output}
    return r.pi_call(3, provider=vendor, usage=usage)


def providers_after(machine, files, reverse):
    for path, lines in files[:: -1 if reverse else 1]:
        machine.write(path, *lines)
        events = machine.events()
    return sorted(event["provider"] for event in events)


@pytest.mark.parametrize("reverse", [False, True])
def test_one_response_id_counts_under_the_vendors_own_agent(machine, reverse):
    call = logs.claude_call(at=r.iso())
    copy = r.pi_call(1, responseId=call["message"]["id"])
    files = [(logs.CLAUDE_LOG, [call]), (PI_LOG, [copy]), (OPENCLAW_LOG, [copy])]

    assert providers_after(machine, files, reverse) == ["claude"]


def test_a_local_servers_numbered_responses_are_different_calls(machine):
    machine.write(logs.CLAUDE_LOG, logs.claude_call(at=r.iso(), body={"id": "chatcmpl-1"}))
    machine.write(PI_LOG, r.pi_call(1, responseId="chatcmpl-1"))

    assert machine.totals()["events"] == 2


@pytest.mark.parametrize(
    ("counters", "reverse"),
    [((5, 900, 100), False), ((10, 1600, 200), True), ((10, 0, 200), False)],
    ids=["last call", "whole turn", "without the cache"],
)
def test_an_agent_that_drives_claude_code_adds_nothing(machine, counters, reverse):
    files = [(logs.CLAUDE_LOG, claude_turn()), (OPENCLAW_LOG, [report("claude-cli", *counters)])]

    assert providers_after(machine, files, reverse) == ["claude", "claude"]


def test_an_agent_that_drives_codex_adds_nothing(machine):
    usage, at = (1000, 600, 50), r.iso(2)
    lines = [logs.codex_record("resp_1", usage, at=at), logs.codex_snapshot(usage, at=at)]
    machine.write(logs.CODEX_LOG, *logs.codex_start(at=r.iso()), *lines)
    machine.write(OPENCLAW_LOG, report("codex-cli", 400, 600, 50))

    assert [event["provider"] for event in machine.events()] == ["codex"]


def test_a_drivers_note_counts_where_the_call_itself_is_not_logged(machine):
    machine.write(logs.CLAUDE_LOG, *claude_turn(later=-7200))
    machine.write(OPENCLAW_LOG, report("claude-cli", 5, 900, 100))

    assert [event["provider"] for event in machine.events()] == ["claude", "claude", "openclaw"]
