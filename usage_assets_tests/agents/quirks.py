"""Logs that the first release misread, each as the agent's own source writes it.

Every quirk has a root of its own on one machine, and an account of its name.
"""

import json
import shutil
from decimal import Decimal
from typing import NamedTuple

from usage_assets.readers.unpacking import zstd
from usage_assets_tests.agents import records as r
from usage_assets_tests.agents.records import MILLIS, REFERENCE, SECONDS, document, store, times
from usage_assets_tests.machine import jsonl

DAY = 86_400
SONNET = "anthropic/claude-sonnet-4.5"
# The reference call where its cache writes are fresh input, and where only its output is known.
NO_WRITES = (3000, 10_000, 0, 300, Decimal("0.0165"))
OUTPUT_ONLY = (0, 0, 0, 300, Decimal("0.0045"))


class Quirk(NamedTuple):
    provider: str
    write: object
    figures: list


QUIRKS = {}


def quirk(provider, *figures):
    def register(write):
        QUIRKS[write.__name__] = Quirk(provider, write, sorted(figures))

    return register


def task(machine, home, later, backend=None, model="model-a", folder="{}", **usage):
    """One request, in a task that began `later` seconds after the reference call."""
    start, item = MILLIS + later * 1000, r.task_item(later + 1)
    item["text"] = json.dumps(json.loads(item["text"]) | usage)
    item["modelInfo"] = {"modelId": model, "providerId": backend}
    opening = {"ts": start + 40, "type": "say", "say": "task", "text": r.MARKER}
    return document(
        machine, f"{home}/tasks/{folder.format(start)}/ui_messages.json", [opening, item]
    )


@quirk("cline", *[REFERENCE] * 5)
def input_includes_cache_for_some_backends(machine, home):
    for later, backend in enumerate(("openai-codex", "litellm", "requesty", "zai")):
        task(machine, home, later, backend, tokensIn=13_000)
    task(machine, home, -400 * DAY, "openrouter", tokensIn=13_000)


@quirk("cline", (13_000, 10_000, 2000, 300, Decimal("0.054")))
def input_excludes_cache_for_the_others(machine, home):
    task(machine, home, 10, "openrouter", tokensIn=13_000)


@quirk("cline", NO_WRITES, NO_WRITES)
def cache_misses_are_logged_as_writes(machine, home):
    task(machine, home, 20, "deepseek", tokensIn=0, cacheWrites=3000)
    task(machine, home, 21, "qwen", tokensIn=13_000, cacheWrites=3000)


@quirk("roo", NO_WRITES)
def roo_logs_deepseeks_misses_as_writes(machine, home):
    task(machine, home, 30, tokensIn=13_000, cacheWrites=3000, apiProtocol="openai")


@quirk("kilocode", (13_000, 10_000, 2000, 300, Decimal("0.054")))
def kilo_code_changed_eleven_days_after_roo(machine, home):
    task(machine, home, 1_762_500_000 - SECONDS, tokensIn=13_000)


@quirk("cline", (*NO_WRITES[:4], Decimal("0.018")), (1000, 0, 0, 300, Decimal("0.009")))
def only_the_cost_shows_cache_writes_or_thinking(machine, home):
    task(machine, home, 40, "cline", SONNET, tokensIn=3000, cacheWrites=0)
    task(machine, home, 41, "gemini", "gemini-2.5-pro", cacheReads=0, cacheWrites=0, cost=0.009)


@quirk("kilocode", (0, 0, 0, 0, Decimal("0.018")))
def a_request_has_a_cost_and_no_counts(machine, home):
    task(machine, home, 50, tokensIn=0, tokensOut=0, cacheReads=0, cacheWrites=0)


@quirk("cline", REFERENCE, REFERENCE)
def task_folders_are_copied_and_renamed(machine, home):
    folder = task(machine, home, 60).parent
    for name in (f"{folder.name} copy", "backup"):
        shutil.copytree(folder, folder.with_name(name))
    task(machine, home, 61, folder="{} (only copy)")


def thread(machine, home, id, created, *messages, **more):
    value = {"id": id, "created": MILLIS + created * 1000, "messages": messages} | more
    document(machine, f"{home}/threads/{id}.json", value)


@quirk("amp", *[REFERENCE] * 3)
def a_fork_repeats_its_origins_calls(machine, home):
    replies = [r.amp_reply(number, number * 100) for number in (1, 2, 3)]
    thread(machine, home, "T-a", 0, *replies[:1])
    thread(machine, home, "T-b", 150, *replies[:2], originThreadID="T-a")
    thread(machine, home, "T-c", 250, *replies, originThreadID="T-b")


@quirk("amp", NO_WRITES)
def uncached_input_is_logged_as_written(machine, home):
    reply = r.amp_reply()
    reply["usage"] |= {"inputTokens": 0, "cacheCreationInputTokens": 3000}
    thread(machine, home, "T-d", -9, reply)


@quirk("amp", REFERENCE, REFERENCE, (1000, 0, 0, 300, Decimal("0.0075")))
def a_tools_calls_name_the_reply_that_used_it(machine, home):
    charge = {"timestamp": r.iso(9), "model": "model-a", "toMessageId": 3}
    charge["tokens"] = {"input": 1000, "output": 300}
    events = [
        charge | {"id": "e1", "operationType": "oracle"},
        charge | {"id": "e2", "operationType": "subagent", "subagentThreadID": "T-f"},
    ]
    thread(machine, home, "T-e", -9, r.amp_reply(3), usageLedger={"events": events})
    thread(machine, home, "T-f", 1, r.amp_reply(1, 5), mainThreadID="T-e")


@quirk("kimi", *[(*REFERENCE[:4], None)] * 3)
def response_ids_come_again(machine, home):
    for session, days in (("a", [0]), ("fork-of-a", [0, 1]), ("b", [2])):
        calls = (r.kimi_status("chatcmpl-7", day * DAY) for day in days)
        machine.write(f"{home}/sessions/ab12/{session}/wire.jsonl", *calls)


def reply(later, output=300, **data):
    return r.copilot_event("assistant.message", later, model="model-a", outputTokens=output, **data)


@quirk("copilot", OUTPUT_ONLY, OUTPUT_ONLY)
def a_session_never_shuts_down(machine, home):
    chunks = [reply(2 + n, chunkIndex=n, chunkCount=2) for n in (0, 1)]
    machine.write(f"{home}/session-state/crashed/events.jsonl", reply(1), *chunks)


@quirk("copilot", OUTPUT_ONLY, REFERENCE)
def a_shutdown_leaves_out_the_run_that_crashed(machine, home):
    events = reply(1), r.copilot_event("session.resume", 9), reply(10), r.copilot_shutdown(1, 20)
    machine.write(f"{home}/session-state/resumed/events.jsonl", *events)


@quirk("copilot", REFERENCE)
def spans_spell_the_cache_with_an_underscore(machine, home):
    span = json.dumps(r.copilot_span()).replace("d.input_tokens", "d_input_tokens")
    machine.write(f"{home}/otel/a.jsonl", json.loads(span.replace("n.input_t", "n_input_t")))
    machine.write(f"{home}/session-state/s-1/events.jsonl", reply(0))


@quirk("grok", REFERENCE, times(2))
def prompt_ids_come_again(machine, home):
    for factor in (1, 2):
        usage = r.counters(factor, 13_000)
        names = ("inputTokens", "outputTokens", "cachedReadTokens", "cacheCreationTokens")
        update = {"sessionUpdate": "turn_completed", "prompt_id": "task-completed-1"}
        update["usage"] = {"modelUsage": {"model-a": dict(zip(names, usage.values(), strict=True))}}
        line = {"timestamp": SECONDS + factor * DAY, "params": {"update": update}}
        machine.write(f"{home}/sessions/%2Fshop/s-{factor}/updates.jsonl", line)


@quirk("goose", REFERENCE, times(2))
def an_import_brings_its_sources_total(machine, home):
    database = f"{home}/sessions/sessions.db"
    # An import, one that was continued, and a copy that was continued before there was a ledger.
    for number, factor, replies in ((1, 5, [-DAY]), (2, 6, [-DAY, -5]), (3, 2, [-DAY, 0])):
        id = f"20260528_{number}"
        store(machine, database, "sessions", **r.goose_session(factor) | {"id": id})
        for later in replies:
            row = {"session_id": id, "role": "assistant", "created_timestamp": SECONDS + later}
            store(machine, database, "messages", **row)
    store(machine, database, "usage_ledger", **r.goose_call() | {"session_id": "20260528_2"})


@quirk("openclaw", *[REFERENCE] * 3)
def transcripts_leave_the_database(machine, home):
    def cold(later):
        row = {"seq": 0, "event_json": json.dumps(r.pi_call(later))}
        lines = {"kind": "header", "sessionId": f"cold-{later}"}, {"kind": "event", "row": row}
        return zstd.compress(jsonl(*lines, {"kind": "identity", "row": {"seq": 0}}))

    machine.write(f"{home}/agents/main/sessions/cold/ab.jsonl.zst", cold(1))
    database = f"{home}/agents/main/agent/openclaw-agent.sqlite"
    archive = {"session_id": "s", "archive_name": "cd"}
    store(machine, database, "session_transcript_cold_archives", **archive, archive_blob=cold(2))
    archive |= {"encoding": "identity", "published_at": None, "archive_blob": jsonl(r.pi_call(3))}
    store(machine, database, "session_transcript_archives", **archive)


@quirk("opencode", REFERENCE)
def version_2_keeps_reasoning_on_top_with_no_total(machine, home):
    row = r.opencode_message(role=None, tokens=r.OPENCODE_TOKENS | {"total": None})
    store(machine, f"{home}/opencode.db", "session_message", type="assistant", **row)


@quirk("opencode", NO_WRITES)
def early_opencode_left_the_cache_in_input(machine, home):
    tokens = {"input": 13_000, "output": 300, "cache": {"read": 10_000}}
    row = r.opencode_message("msg_early", -300 * DAY, tokens=tokens)
    store(machine, f"{home}/opencode.db", "message", **row)


@quirk("kilo", REFERENCE)
def kilos_automatic_model_is_named_by_its_step(machine, home):
    message = r.opencode_message(modelID="kilo-auto/frontier")
    store(machine, f"{home}/kilo.db", "message", **message)
    store(
        machine, f"{home}/kilo.db", "part", **r.opencode_step(model={"modelID": "model-a"}, cost=9)
    )


@quirk("omp", REFERENCE)
def orchestration_is_billed_on_top(machine, home):
    usage = r.pi_call()["message"]["usage"] | {"input": 400, "orchestration": {"input": 600}}
    machine.write(f"{home}/a.jsonl", r.pi_header(), r.pi_call(50, usage=usage))


@quirk("pi", REFERENCE, (3000, 10_000, 2000, 300, Decimal("0.024")))
def a_gateway_gives_every_response_one_id(machine, home):
    usage, same = r.pi_call()["message"]["usage"], "chatcmpl-00000000000000000000"
    calls = r.pi_call(responseId=same), r.pi_call(1, responseId=same, usage=usage | {"input": 3000})
    machine.write(f"{home}/a.jsonl", r.pi_header(), *calls)
    machine.write(f"{home}/fork.jsonl", r.pi_header("fork", 60, parentSession="a"), *calls)


@quirk("qwen", *[(10_000, 30_000, 0, 600, Decimal("0.048"))] * 2)
def statistics_repeat_a_chat_and_outlive_another(machine, home):
    machine.write(f"{home}/projects/shop/chats/s9.jsonl", r.qwen_telemetry(model="model-a"))
    call = {"model": "model-a", "timestamp": r.iso(), "inputTokens": 40_000}
    call |= {"cachedTokens": 30_000, "outputTokens": 600, "totalTokens": 40_600}
    lines = (call | {"id": f"of-{session}", "sessionId": session} for session in ("s9", "deleted"))
    machine.write(f"{home}/usage/token-usage-2026-05.jsonl", *lines)


def write_all(machine):
    for name, (_, write, _) in QUIRKS.items():
        write(machine, name)


CONFIG = r.RATES + "".join(
    f"{r.root(provider, f'~/{name}')}account = '{name}'\n"
    for name, (provider, *_) in QUIRKS.items()
)
