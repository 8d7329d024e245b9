"""The shapes that a session can have: each invents calls, and writes them as its agents do."""

import json
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from functools import partial
from random import Random
from uuid import UUID

from usage_assets_tests import logs
from usage_assets_tests.agents import records
from usage_assets_tests.simulation.bill import KINDS, Call, summed

SHAPES = {}
SONNET, HAIKU = "claude-sonnet-4-5", "claude-haiku-4-5"
# Few enough that some sessions coincide. They run over midnight, and one over a month's end.
STARTS = [datetime(2026, 5, day, hour, 59) for day in range(22, 32) for hour in (9, 23)]


@dataclass(eq=False)
class Log:
    """Pieces that reach a machine in order. Those of different logs come in any order."""

    path: str
    # A line to append, or a function of the machine and the path.
    pieces: list
    # False for a report, which a user has to import again if the ledger loses it.
    is_watched: bool = True
    written: int = 0

    def write(self, machine, count=None):
        for piece in self.pieces[self.written :][:count]:
            if callable(piece):
                piece(machine, self.path)
            else:
                machine.append(self.path, piece)
            self.written += 1

    @property
    def is_whole(self):
        return self.written == len(self.pieces)


class Session:
    """Its name, such as `claude_fork-17`, decides all that it holds."""

    def __init__(self, name, person):
        shape, _, number = name.partition("-")
        self.person, self.number, self.random = person, int(number), Random(name)
        # Claude Code's totals are told apart by the millisecond at which they began.
        self.now = self.random.choice(STARTS) + timedelta(milliseconds=self.number // 10)
        self.id = self.new_id()
        # A push disguises a gateway's ids.
        self.prefixes = self.random.choice(
            [("msg_", "req_")] * 2 + [("gateway-reply-", "gateway-")]
        )
        self.calls, self.logs = [], {}
        SHAPES[shape](self)

    def new_id(self):
        return str(UUID(int=self.random.getrandbits(128), version=4))

    def wait(self, **time):
        self.now += timedelta(**time)
        return self.now

    def call(self, agent="claude", model=SONNET, **given):
        """Make a call. No other has its input, unless that is `given`."""
        response, request = (
            f"{start}{self.random.getrandbits(96):024x}" for start in self.prefixes
        )
        call = Call(
            *(self.person, agent, self.id, response, request, self.wait(seconds=25), model),
            input=1000 + 20 * (self.number // 10) + len(self.calls),
            output=self.random.randrange(150, 900),
            cache_read=self.random.choice([0, self.random.randrange(9000)]),
            cache_write=self.random.choice([0, self.random.randrange(900)]) * (agent == "claude"),
        )
        self.calls.append(replace(call, **given))
        return self.calls[-1]

    def some_calls(self, *arguments, **given):
        return [self.call(*arguments, **given) for _ in range(self.random.randint(1, 3))]

    def log(self, name, path, *pieces, **options):
        self.logs.setdefault(name, Log(path, [], **options)).pieces.extend(pieces)


def shape(function):
    SHAPES[function.__name__] = function
    return function


def iso(moment):
    return f"{moment.isoformat(timespec='milliseconds')}Z"


def millis(moment):
    return int(moment.replace(tzinfo=UTC).timestamp() * 1000)


def named(names, tokens):
    return dict(zip(names.split(), tokens, strict=False))


def claude_path(session_id):
    return f".claude/projects/shop/{session_id}.jsonl"


def claude_lines(call, is_streamed=False, **line):
    kinds = "input_tokens output_tokens cache_read_input_tokens cache_creation_input_tokens"
    line = {"sessionId": call.session_id, "requestId": call.request_id} | line

    def record(at, stop_reason, **usage):
        usage = named(kinds, call.tokens) | usage
        body = {"id": call.response_id, "stop_reason": stop_reason}
        return logs.claude_call(
            call.response_id, at=iso(at), model=call.model, usage=usage, body=body, **line
        )

    if not is_streamed:
        return [record(call.at, "end_turn")]
    opening = record(call.at, None, output_tokens=call.input % 2)
    return [opening, record(call.at + timedelta(seconds=2), "end_turn")]


def claude_turn(s, name="claude", make_calls=Session.some_calls):
    prompt = logs.claude_prompt(s.new_id(), at=iso(s.wait(seconds=1)), sessionId=s.id)
    s.log(name, claude_path(s.id), prompt)
    for call in (calls := make_calls(s)):
        s.log(name, claude_path(s.id), *claude_lines(call, s.random.random() < 0.5))
    return calls


def claude_total(s, name, start):
    kinds = "inputTokens outputTokens cacheReadInputTokens cacheCreationInputTokens"
    usage = {
        model: named(kinds, summed([call for call in s.calls if call.model == model]))
        for model in sorted({call.model for call in s.calls})
    }
    line = logs.claude_totals({}, s.id, millis(start)) | {"modelUsage": usage}
    s.log(name, claude_path(s.id), line)


@shape
def claude(s):
    claude_turn(s)


@shape
def claude_pull_request(s):
    """Calls on the main branch lead to a commit. A session that knows no link goes on with it."""
    number, branch = s.number + 1, f"cart-{s.number}"
    claude_turn(s, make_calls=lambda s: s.some_calls(pull_request=number))
    result = {"stdout": f"[{branch} {s.new_id()[:7]}] Add a cart"}
    printed = logs.claude_prompt(s.new_id(), text=[{"type": "tool_result"}], toolUseResult=result)
    for line in (printed, {"type": "pr-link", "prNumber": number}):
        place = {"sessionId": s.id, "timestamp": iso(s.wait(seconds=5))}
        s.log("claude", claude_path(s.id), line | place)
    later = s.call(session_id=s.new_id(), pull_request=number)
    s.log("later", claude_path(later.session_id), *claude_lines(later, gitBranch=branch))


@shape
def claude_equal_calls(s):
    def twice(s):
        return [first := s.call(), s.call(**named(" ".join(KINDS), first.tokens))]

    claude_turn(s, make_calls=twice)


@shape
def claude_subagent(s):
    """Its total holds a subagent's calls, and in each run one that is logged nowhere."""
    start, path = s.now, f".claude/projects/shop/{s.id}/subagents/agent-1.jsonl"

    def with_subagent(s):
        first = s.call()
        for call in s.some_calls():
            s.log("subagent", path, *claude_lines(call, isSidechain=True, agentId="1"))
        return [first, s.call()]

    for _ in range(s.random.randint(1, 2)):
        last = claude_turn(s, make_calls=with_subagent)[-1]
        s.call(model=s.random.choice([SONNET, HAIKU]), at=last.at + timedelta(seconds=1))
        claude_total(s, "claude", start)
        s.wait(days=2)


@shape
def claude_fork(s):
    """The fork repeats its parent's calls, and its total goes on from the parent's."""
    start, parent, has_totals = s.now, s.id, s.random.random() < 0.5
    inherited = claude_turn(s)
    if has_totals:
        claude_total(s, "claude", start)
    s.id = s.new_id()
    s.wait(days=s.random.choice([0, 3]))
    for call in inherited:
        copy = claude_lines(call, sessionId=s.id, forkedFrom={"sessionId": parent})
        s.log("fork", claude_path(s.id), *copy)
    last = claude_turn(s, "fork")[-1]
    if has_totals:
        s.call(model=HAIKU, at=last.at + timedelta(seconds=1))
        claude_total(s, "fork", start)


def pi_log(s, name, folder, replies):
    """Each reply is a time, tokens, and what else the message says."""
    session_id = s.new_id()
    path = f"{folder}/{session_id}.jsonl"
    s.log(name, path, records.pi_header(session_id, timestamp=iso(replies[0][0])))
    for at, tokens, body in replies:
        usage = named("input output cacheRead cacheWrite", tokens)
        line = records.pi_call(model=SONNET, stopReason="stop", usage=usage, **body)
        s.log(name, path, line | {"id": s.new_id()[:8], "timestamp": iso(at)})


@shape
def pi_and_claude(s):
    """Both log each response."""
    replies = [
        (call.at, call.tokens, {"provider": "anthropic", "responseId": call.response_id})
        for call in claude_turn(s)
    ]
    pi_log(s, "pi", ".pi/agent/sessions/shop", replies)


@shape
def openclaw_drives_claude(s):
    """After each turn it notes the last call, the turn's sum or the resumed session's."""
    notes, noted = [], s.random.choice(["call", "turn", "session"])
    for _ in range(s.random.randint(1, 2)):
        turn = claude_turn(s)
        calls = {"call": turn[-1:], "turn": turn, "session": s.calls}[noted]
        notes.append((s.wait(seconds=3), summed(calls), {"provider": "claude-cli", "api": "cli"}))
        s.wait(days=3)
    pi_log(s, "openclaw", ".openclaw/agents/main/sessions", notes)


def codex_counts(calls):
    fresh, output, cached, _ = summed(calls)
    return fresh + cached, cached, output


@shape
def codex_fork(s):
    """A fork begins with its parent's snapshots. Newer versions write a record of each call too."""
    has_records, parent, inherited = s.random.random() < 0.5, None, []
    for name in ("codex", "fork"):
        path, start = f".codex/sessions/2026/rollout-{s.id}.jsonl", iso(s.now)
        s.log(name, path, *logs.codex_start(s.id, at=start, forked_from_id=parent))
        s.log(name, path, *(line | {"timestamp": start} for line in inherited))
        for _ in range(s.random.randint(1, 2)):
            call = s.call("codex", "gpt-5.4")
            counts, at = codex_counts([call]), iso(call.at)
            if has_records:
                s.log(name, path, logs.codex_record(call.response_id, counts, s.id, at))
            inherited.append(logs.codex_snapshot(codex_counts(s.calls), counts, at))
            s.log(name, path, *inherited[-1:] * s.random.randint(1, 2))
        parent, s.id = s.id, s.new_id()
        s.wait(days=s.random.choice([0, 3]), seconds=30)


@shape
def gemini(s):
    path, lines = f".gemini/tmp/shop/chats/session-{s.number}.jsonl", []
    s.log("gemini", path, logs.gemini_header(s.id, startTime=iso(s.now)))
    for call in s.some_calls("gemini", "gemini-2.5-pro"):
        tokens = named("input cached output", codex_counts([call]))
        tokens |= {"output": call.output - 100, "thoughts": 100}
        lines.append(logs.gemini_call(s.new_id(), at=iso(call.at), **tokens))
    s.log("gemini", path, *lines, {"$set": {"messages": lines}})


@shape
def goose(s):
    """A row of its database holds the session's total so far."""
    row = {
        "id": f"{s.now:%Y%m%d}_{s.number}",
        "created_at": f"{s.now:%F %T}",
        "working_dir": records.CWD,
    }
    row |= {"provider_name": "anthropic", "model_config_json": {"model_name": SONNET}}

    def update(total, machine, path):
        records.store(
            machine, path, "sessions", **row, **total, updated_at=f"{machine.now():%F %T}"
        )

    for _ in range(3):
        s.call("goose", cache_read=0)
        total = named("accumulated_input_tokens accumulated_output_tokens", summed(s.calls))
        s.log("goose", records.GOOSE_DB, partial(update, total))


@shape
def droid(s):
    """One file holds the session's total so far, and another the times."""
    path = f".factory/sessions/shop/{s.id}"
    s.log("transcript", f"{path}.jsonl", {"type": "session_start", "cwd": records.CWD})
    for _ in range(3):
        call, reply = s.call("droid"), {"role": "assistant", "content": []}
        line = {"type": "message", "id": s.new_id(), "timestamp": iso(call.at), "message": reply}
        s.log("transcript", f"{path}.jsonl", line)
        usage = named("inputTokens outputTokens cacheReadTokens", summed(s.calls))
        now = {"model": SONNET, "tokenUsage": usage}
        s.log("total", f"{path}.settings.json", lambda *to, now=now: records.document(*to, now))
        s.wait(days=s.random.choice([0, 1]))


@shape
def qwen(s):
    """Its total, at exit, holds an internal call too."""
    start, model = s.now, "qwen3-coder-plus"
    for call in s.some_calls("qwen", model):
        kinds = "input_token_count cached_content_token_count output_token_count"
        event = named(kinds, codex_counts([call]))
        event |= {"thoughts_token_count": 0, "total_token_count": sum(call.tokens)}
        line = records.qwen_telemetry(s.new_id(), **event)
        line |= {"sessionId": s.id, "timestamp": iso(call.at)}
        s.log("chat", f".qwen/projects/shop/chats/{s.id}.jsonl", line)
    s.call("qwen", model)
    total = named("inputTokens cachedTokens outputTokens", codex_counts(s.calls))
    run = {"sessionId": s.id, "startTime": millis(start), "timestamp": millis(s.now)}
    run |= {"models": {model: total | {"totalTokens": sum(summed(s.calls))}}}
    s.log("total", ".qwen/usage_record.jsonl", run)


@shape
def ccusage_day(s):
    """A saved report of a day of which some calls are still logged. Nobody has two of one day."""
    s.now = datetime(2026, 3, 1, 9) + timedelta(days=s.number % 10, milliseconds=s.number // 10)
    if s.random.random() < 0.7:
        claude_turn(s)
    s.some_calls()
    counts = named("inputTokens outputTokens cacheReadTokens cacheCreationTokens", summed(s.calls))
    cost = float(sum(call.cost for call in s.calls))
    day = counts | {"date": f"{s.now:%F}", "totalTokens": sum(counts.values()), "totalCost": cost}
    day["modelBreakdowns"] = [counts | {"modelName": SONNET, "cost": cost}]

    def import_report(machine, path):
        machine.command("import", machine.write(path, json.dumps({"daily": [day]}).encode()))

    s.log("report", f"history-{s.number}.json", import_report, is_watched=False)


def exported(call, *, has_ids, person):
    """The call as its agent sends it to a Collector, or None if that agent sends nothing."""
    fresh_and_cached = codex_counts([call])
    if call.agent == "claude":
        event = named("input_tokens output_tokens cache_read_tokens", call.tokens)
        event |= {"event.name": "api_request", "session.id": call.session_id}
        event |= {"cache_creation_tokens": call.cache_write} if call.cache_write else {}
        event |= {"request_id": call.request_id} if has_ids else {}
    elif call.agent == "codex":
        event = named("input_token_count cached_token_count output_token_count", fresh_and_cached)
        event |= {"event.name": "codex.sse_event", "event.kind": "response.completed"}
        event |= {"conversation.id": call.session_id}
    elif call.agent == "gemini":
        event = named("input_token_count cached_content_token_count", fresh_and_cached)
        event |= {"output_token_count": call.output - 100, "thoughts_token_count": 100}
        event |= {"event.name": "gemini_cli.api_response", "session.id": call.session_id}
    else:
        return None
    event |= {"model": call.model, "event.timestamp": iso(call.at + timedelta(seconds=2))}
    return logs.otel_request(event, person and {"person": person})


def proxied(call, user):
    """A call of Claude Code's, as a row of LiteLLM's spend logs."""
    cache = named("cache_read_input_tokens cache_creation_input_tokens", call.tokens[2:])
    return {
        "request_id": call.response_id,
        "startTime": iso(call.at),
        "model": call.model,
        "spend": 0,
        "prompt_tokens": call.input + call.cache_read + call.cache_write,
        "completion_tokens": call.output,
        "user": user,
        "end_user": f"user_0a_account__session_{call.session_id}",
        "metadata": {"additional_usage_values": cache},
    }
