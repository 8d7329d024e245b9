"""A call that two agents logged counts once."""

import pytest
from msgspec.structs import replace

from lab.recording import recordings
from lab.verdict import differences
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


# By real run, the billed calls that the driver's own log holds.
TOLD = {
    # Not those that title the session.
    "cline/claude": (0, 2, 4, 5),
    "cline/codex": (0, 1, 2, 3),
    # Its own call, and the last call of each turn.
    "hermes/codex": (0, 2, 3),
    "openclaw/claude": (1, 3),
    "openclaw/codex": (0, 1, 3),
}


def driver_and_driven(name):
    [run] = recordings(*name.split("/"))
    driven = {path: run.files.pop(path) for path in list(run.files) if run.scenario in path}
    return run, replace(run, files=driven)


@pytest.mark.parametrize("name", TOLD)
def test_a_real_drivers_log_counts_until_that_of_the_driven_agent_is_read(machine, name):
    driver, driven = driver_and_driven(name)
    told = [driver.bill[place] for place in TOLD[name]]
    driver.lay(machine.user_home)
    events = machine.events()

    for kind in ("input_tokens", "cache_read_tokens"):
        assert sum(event[kind] for event in events) == sum(getattr(call, kind) for call in told)
    driven.lay(machine.user_home)
    assert differences(driver.bill, machine.events()) == []


@pytest.mark.parametrize("name", ["cline/claude", "hermes/codex", "openclaw/codex"])
def test_a_real_drivers_log_that_is_read_last_adds_nothing(machine, name):
    for files in reversed(driver_and_driven(name)):
        files.lay(machine.user_home)
        events = machine.events()

    assert differences(files.bill, events) == []


@pytest.mark.parametrize("has_models", [True, False], ids=["0.19", "0.18"])
def test_a_hermes_total_keeps_its_own_calls_beside_those_of_codex(machine, has_models):
    def hermes(later, finish_reason, input, cached, output):
        counters = {"input_tokens": input, "cache_read_tokens": cached, "output_tokens": output}
        counters |= {"cache_write_tokens": 0, "billing_provider": "openai-codex"}
        reply = {"id": later, "session_id": "s-1", "role": "assistant"}
        reply |= {"timestamp": r.SECONDS + later, "finish_reason": finish_reason}
        r.store(machine, r.HERMES_DB, "messages", **reply)
        r.store(machine, r.HERMES_DB, "sessions", **r.hermes_session() | counters)
        if has_models:
            usage = r.hermes_usage(first_seen=r.SECONDS + 3, last_seen=r.SECONDS + later + 0.1)
            r.store(machine, r.HERMES_DB, "session_model_usage", **usage | counters)
        return sorted(
            (e["provider"], e["input_tokens"], e["cache_read_tokens"], e["output_tokens"])
            for e in machine.events()
        )

    for thread, originator, later in ((1, "hermes", 2), (2, "codex_cli_rs", 2.5)):
        machine.write(
            f".codex/sessions/{thread}.jsonl",
            *logs.codex_start(f"t-{thread}", at=r.iso(), originator=originator),
            logs.codex_line("event_msg", r.iso(), type="user_message"),
            logs.codex_record(f"r-{thread}", (1000 * thread, 600, 50), f"t-{thread}", r.iso(later)),
        )
    codex = [("codex", 400, 600, 50), ("codex", 1400, 600, 50)]

    assert hermes(3, None, 1000, 600, 50) == codex
    assert hermes(60, "stop", 1007, 680, 59) == [*codex, ("hermes", 7, 80, 9)]
