"""OpenTelemetry exports, alone and beside the logs of the same calls."""

import pytest

from lab.recording import recordings
from lab.verdict import countable, differences
from usage_assets.ledger import faults
from usage_assets_tests import logs
from usage_assets_tests.agents.records import MARKER, root

EXPORT = "otel/logs.jsonl"


@pytest.fixture(autouse=True)
def collector(machine):
    (machine.user_home / "otel").mkdir()
    machine.configure(root("otel", "~/otel") + 'account = "ci"\n')


def claude_export(name="A", resource=None, **more):
    counts = {"input_tokens": 1000, "output_tokens": 1000}
    event = {"event.name": "api_request", "session.id": "s1", "request_id": f"req_{name}"}
    return logs.otel_request(event | counts | {"model": "claude-opus-4-6"} | more, resource)


def gemini_export(at, session="g-1"):
    event = {"event.name": "gemini_cli.api_response", "event.timestamp": at, "session.id": session}
    counts = {"input": 12000, "cached_content": 8000, "output": 300, "thoughts": 700}
    counts = {f"{name}_token_count": count for name, count in counts.items()}
    return logs.otel_request(event | counts | {"model": "gemini-2.5-pro"})


@pytest.mark.parametrize("export_first", [True, False])
def test_real_runs_count_once_in_either_order(machine, export_first):
    runs = [one for agent in ("claude", "codex", "gemini") for one in recordings(agent)]
    billed = [call for run in runs for call in countable(run, with_telemetry=True)]

    for is_export in (export_first, not export_first):
        for number, run in enumerate(runs):
            if is_export:
                run.telemetry.write(machine.user_home / f"otel/{number}.json")
            else:
                run.lay(machine.user_home)
        events = machine.events()

    assert differences(billed, events) == []
    assert len(events) == len(billed)
    assert {"router", "search", "compaction"} < {event["thread_kind"] for event in events}
    machine.catch_up(force=True)
    assert machine.events() == events


def test_a_user_attribute_is_the_person_and_no_text_is_kept(machine):
    machine.write(logs.CLAUDE_LOG, logs.claude_call("A"))
    machine.write(
        EXPORT,
        claude_export("A", **{"user.email": "Ana@Example.com", "prompt": MARKER}),
        claude_export("B", {"user.name": "bo"}, input_tokens=2, **{"user.email": "ci@example.com"}),
        claude_export("C", input_tokens=3, **{"user.id": "0" * 64}),
        logs.otel_request({"event.name": "user_prompt", "prompt": MARKER}),
    )

    people = {
        e["input_tokens"]: (e["provider"], e["account"], e["person"]) for e in machine.events()
    }

    assert people == {
        1000: ("claude", "default", "ana@example.com"),
        2: ("claude", "ci", "bo"),
        3: ("claude", "ci", None),
    }
    assert MARKER not in repr(machine.rows("from raw_messages"))

    machine.configure(root("otel", "~/otel") + 'account = "cloud"\n')
    assert {event["account"] for event in machine.events()} == {"default", "cloud"}


def test_the_export_completes_a_call_whose_final_usage_was_never_logged(machine):
    partial = logs.claude_call(usage={"output_tokens": 1}, body={"stop_reason": None})
    machine.write(logs.CLAUDE_LOG, partial | {"requestId": None})
    machine.catch_up()
    machine.write(EXPORT, claude_export())

    assert [(e["output_tokens"], e["caveat"]) for e in machine.events()] == [(1000, None)]


def test_equal_calls_are_paired_one_to_one(machine):
    times = [f"2026-05-04T12:00:0{second}Z" for second in range(4)]
    calls = [logs.gemini_call(at, at=at) for at in times[:2]]
    machine.write(logs.GEMINI_LOG, logs.gemini_header(), *calls)
    counts = []
    for request in (*map(gemini_export, times[:0:-1]), gemini_export(times[0], "another")):
        machine.append(EXPORT, request, request)
        counts.append(machine.totals()["events"])

    assert counts == [2, 2, 3, 4]


def test_a_session_is_one_shard_however_long_it_is(machine, monkeypatch):
    monkeypatch.setattr("usage_assets.ledger.derive.scope.ROWS_PER_SHARD", 1)
    for day in (4, 5, 9):
        call = logs.gemini_call(f"m{day}", at=f"2026-05-0{day}T23:59:59Z")
        machine.append(logs.GEMINI_LOG, logs.gemini_header(), call)
        machine.append(EXPORT, gemini_export(f"2026-05-{day + 1:02}T00:00:01Z"))

    assert [event["day"].day for event in machine.events()] == [4, 5, 9]


def test_the_request_that_warms_a_websocket_is_no_call(machine):
    done = {"event.name": "codex.sse_event", "event.kind": "response.completed"}
    done |= {"conversation.id": "c1", "model": "gpt-5.4", "input_token_count": "9000"}
    machine.write(EXPORT, *(logs.otel_request(done | {"output_token_count": n}) for n in "07"))
    machine.append(EXPORT, claude_export(output_tokens=0))

    counted = {(event["provider"], event["output_tokens"]) for event in machine.events()}
    assert counted == {("codex", 7), ("claude", 0)}
    # It is judged where it is counted, so that one which 0.2.0 archived or pushed is left out too.
    assert len(machine.rows("from raw_messages")) == 3


def test_a_repository_attribute_names_the_project(machine):
    remote = {"vcs.repository.url.full": "https://ci:secret@example.com/acme/shop.git"}
    machine.write(EXPORT, claude_export(resource=remote))

    assert [event["project"] for event in machine.events()] == ["example.com/acme/shop"]


def test_a_bad_event_is_counted_and_costs_no_other(machine):
    request = claude_export("A", input_tokens="many")
    request["resourceLogs"] += claude_export("B")["resourceLogs"]
    machine.write(EXPORT, request, {"resourceMetrics": []})

    assert machine.totals()["events"] == 1
    with machine.ledger() as ledger:
        assert [fault["skipped_lines"] for fault in faults.unreadable(ledger)] == [1]
