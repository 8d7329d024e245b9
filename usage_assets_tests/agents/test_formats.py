"""The worked example of each smaller reader, and its traps."""

import json
from decimal import Decimal
from hashlib import md5

import zstandard

from lab.recording import recordings
from lab.verdict import countable, differences
from usage_assets_tests import logs
from usage_assets_tests.agents import records as r
from usage_assets_tests.agents.records import REFERENCE, figures, store, times

PI = ".pi/agent/sessions/--shop--"
OPENCLAW = ".openclaw/agents/main/sessions"


def test_qwen_logs_a_call_twice_and_a_fork_copies_it(machine):
    machine.write(r.QWEN_LOG, r.qwen_telemetry(), r.qwen_reply())
    fork = {"sessionId": "a-fork", "forkedFrom": {"sessionId": "s9"}}
    machine.write(".qwen/projects/shop/chats/a-fork.jsonl", r.qwen_reply() | fork)

    [event] = machine.events()

    assert figures([event]) == [(10000, 30000, 0, 600, Decimal("0.0288"))]
    assert event["session_id"] == "s9"


def test_qwen_counts_by_the_backends_meaning(machine):
    unsplit = {"input_token_count": 0, "output_token_count": 0, "cached_content_token_count": 0}
    machine.write(
        r.QWEN_LOG,
        r.qwen_reply("before-telemetry"),
        r.qwen_telemetry("q3", 1, auth_type="gemini", input_token_count=40001),
        r.qwen_telemetry("q4", 2, **unsplit),
    )

    events = machine.events()

    assert [event["output_tokens"] for event in events] == [600, 800, 0]
    assert figures(events)[2] == (40600, 0, 0, 0, None)


def test_pi_counts_a_call_once_however_many_forks_hold_it(machine):
    prompt = {
        "type": "message",
        "timestamp": r.iso(-1),
        "message": {"role": "user", "content": "x"},
    }
    machine.write(f"{PI}/b.jsonl", r.pi_header("s-1"), prompt, r.pi_call())
    machine.write(f"{PI}/a.jsonl", r.pi_header("a", 60, parentSession="b"), prompt, r.pi_call())

    [event] = machine.events()

    assert figures([event]) == [REFERENCE]
    assert (event["session_id"], event["project"]) == ("s-1", r.CWD)
    assert machine.rows("select session_id, prompts from session_prompts") == [
        {"session_id": "s-1", "prompts": 1}
    ]
    assert machine.rows("select distinct tools from raw_messages where role = 'call'") == [
        {"tools": ["bash"]}
    ]


def test_pi_counts_compactions_and_calls_that_share_a_short_id(machine):
    usage = r.pi_call()["message"]["usage"]
    machine.write(
        f"{PI}/a.jsonl",
        {"type": "model_change", "modelId": "model-a"},
        *(r.pi_call(later, responseId="chatcmpl-7") for later in (0, 1)),
        {"type": "compaction", "timestamp": r.iso(2), "usage": usage},
    )

    events = machine.events()

    assert figures(events) == [REFERENCE] * 3
    assert events[2]["caveat"] == "model_guessed"


def test_openclaw_has_one_call_in_its_database_and_archives(machine):
    line = json.dumps(r.pi_call()).encode()
    mirror = r.pi_call(1, provider="openclaw", model="delivery-mirror")
    packed = {"event_zstd": zstandard.compress(line)}
    store(machine, r.OPENCLAW_DB, "transcript_events", **r.openclaw_row(4, None) | packed)
    assert figures(machine.events()) == [REFERENCE]

    machine.write(f"{OPENCLAW}/s-1.jsonl.reset.1780000100000", r.pi_call(), mirror)
    machine.write(f"{OPENCLAW}/s-1.jsonl.deleted.1.zst", zstandard.compress(line + b"\n"))

    assert figures(machine.events()) == [REFERENCE]
    assert machine.rows("select sum(calls) as calls from source_files") == [{"calls": 3}]


def test_openclaws_mirror_of_a_turn_gives_way_to_the_codex_log(machine):
    machine.write(f"{OPENCLAW}/s.jsonl", r.pi_call(idempotencyKey="codex-app-server:parent:t:a"))
    assert [event["provider"] for event in machine.events()] == ["openclaw"]

    machine.write(logs.CODEX_LOG, *logs.codex_start("parent"), logs.codex_snapshot((900, 0, 50)))

    assert [event["provider"] for event in machine.events()] == ["codex"]


def test_amps_ledger_adds_only_calls_that_no_message_has(machine):
    r.write_amp(machine, r.amp_reply(3), charged=[3, 5])

    events = machine.events()

    assert figures(events) == [REFERENCE, (1000, 0, 0, 300, Decimal("0.0075"))]
    assert events[0]["project"] == r.CWD


def test_goose_adds_only_what_its_ledger_lacks(machine):
    store(machine, r.GOOSE_DB, "sessions", **r.goose_session())
    store(machine, r.GOOSE_DB, "usage_ledger", **r.goose_call())
    assert figures(machine.events()) == [REFERENCE]

    store(machine, r.GOOSE_DB, "sessions", **r.goose_session(3))
    store(machine, r.GOOSE_DB, "usage_ledger", **r.goose_call(2, "carried_forward"))

    events = sorted(machine.events(), key=lambda event: event["grain"])
    assert figures(events) == [REFERENCE, times(2)]
    assert (events[1]["grain"], events[1]["reported_cost_usd"]) == ("session", Decimal("0.036"))


def test_hermes_adds_side_tasks_to_its_session(machine):
    title = r.counters(0) | {"input_tokens": 500, "output_tokens": 20}
    store(machine, r.HERMES_DB, "sessions", **r.hermes_session())
    store(machine, r.HERMES_DB, "session_model_usage", **r.hermes_usage())
    store(
        machine, r.HERMES_DB, "session_model_usage", **r.hermes_usage("title_generation", **title)
    )

    assert sorted(figures(machine.events())) == [(500, 0, 0, 20, Decimal("0.0018")), REFERENCE]


def test_kimi_cli_has_the_reference_counts_once_and_no_model(machine):
    session = f".kimi/sessions/{md5(r.CWD.encode()).hexdigest()}/s-1"
    r.document(machine, ".kimi/kimi.json", {"work_dirs": [{"path": r.CWD}]})
    status = r.kimi_status()
    wrapped = {"type": "SubagentEvent", "payload": {"event": status["message"]}}
    machine.write(f"{session}/wire.jsonl", {"type": "metadata"}, status | {"message": wrapped})
    assert len(machine.events()) == 1
    machine.write(f"{session}/subagents/a/wire.jsonl", status)

    [event] = machine.events()

    assert figures([event]) == [(*REFERENCE[:4], None)]
    assert (event["session_id"], event["project"], event["is_subagent"]) == ("s-1", r.CWD, True)


def test_kimi_code_counts_both_scopes_and_no_fork(machine):
    for session in ("s-1", "s-2"):
        lines = r.kimi_code_lines(0, "turn") + r.kimi_code_lines(1, "session")
        machine.write(f".kimi-code/sessions/wd_1/{session}/agents/main/wire.jsonl", *lines)

    assert figures(machine.events()) == [REFERENCE] * 2


def test_grok_counts_a_turn_once_beside_its_fork_and_its_subagent(machine):
    r.write_grok(machine, "s-1")
    r.write_grok(machine, "a-fork", later=86_400)
    r.write_grok(machine, "child", "p-2", kind="subagent")

    [event] = machine.events()

    assert figures([event]) == [REFERENCE]
    assert (event["session_id"], event["grain"]) == ("s-1", "turn")
    assert event["reported_cost_usd"] == Decimal("0.018")


def test_a_grok_subagent_counts_by_itself_until_its_parents_turn_takes_it_in(machine):
    [run], [unfinished] = recordings("grok", "foreground"), recordings("grok", "foreground")
    for file in unfinished.files.values():
        if "subagent_spawned" in str(file.records):
            file.records = [line for line in file.records if "turn_completed" not in str(line)]
    unfinished.lay(machine.user_home)
    subagents = [call for call in run.bill if call.purpose == "subagent"]
    assert differences(subagents, machine.events()) == []

    run.lay(machine.user_home)

    assert differences(countable(run), machine.events()) == []


def test_a_grok_turn_counts_from_the_debug_log_only_once_it_is_known_to_be_interrupted(machine):
    [run], [unopened] = recordings("grok", "kill"), recordings("grok", "kill")
    debug = unopened.files[".grok/logs/unified.jsonl"]
    debug.records = [line for line in debug.records if "interrupted" not in line["msg"]]
    unopened.lay(machine.user_home)
    assert {event["grain"] for event in machine.events()} == {"turn"}

    run.lay(machine.user_home)

    assert differences(countable(run), machine.events()) == []


def test_goose_title_calls_count_once_as_their_log_rotates(machine):
    [run] = recordings("goose", "model")
    run.lay(machine.user_home)
    machine.catch_up()
    logs = machine.user_home / ".local/state/goose/logs"
    for number in reversed(range(len(list(logs.iterdir())))):
        (logs / f"llm_request.{number}.jsonl").rename(logs / f"llm_request.{number + 1}.jsonl")

    assert differences(countable(run), machine.events()) == []


def test_grok_splits_a_turn_by_model_and_distrusts_a_partial_cost(machine):
    share = {"inputTokens": 5, "costUsdTicks": 10**10}
    r.write_grok(machine, modelUsage={"x": share, "y": share | {"costIsPartial": True}})

    assert [(event["model"], event["cost_usd"]) for event in machine.events()] == [
        ("x", 1),
        ("y", None),
    ]
