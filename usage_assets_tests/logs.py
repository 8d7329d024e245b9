"""Log records as each agent writes them, with only the fields that matter here."""

CLAUDE_LOG = ".claude/projects/-home-ana-shop/s1.jsonl"
CODEX_LOG = ".codex/sessions/2026/05/04/rollout-parent.jsonl"
GEMINI_LOG = ".gemini/tmp/shop/chats/session-1.jsonl"
NOON = "2026-05-04T12:00:00.000Z"


def claude_call(name="A", *, at=NOON, model="claude-opus-4-6", usage=None, body=None, **line):
    """One assistant line. With the default usage it costs $0.03."""
    return {
        "type": "assistant",
        "uuid": f"uuid-{name}",
        "sessionId": "s1",
        "cwd": "/home/ana/shop",
        "gitBranch": "main",
        "timestamp": at,
        "requestId": f"req_{name}",
        "message": {
            "id": f"msg_01{name:_>22}",
            "model": model,
            "stop_reason": "end_turn",
            "usage": {"input_tokens": 1000, "output_tokens": 1000} | (usage or {}),
        }
        | (body or {}),
    } | line


def claude_prompt(name="p", *, at=NOON, text="hello", **line):
    return {
        "type": "user",
        "uuid": f"uuid-{name}",
        "sessionId": "s1",
        "cwd": "/home/ana/shop",
        "timestamp": at,
        "message": {"role": "user", "content": text},
    } | line


def claude_totals(totals, session="s1", start=1_777_000_000_000):
    """A cost-state line. `totals` gives each model's input tokens, and as many of output."""
    usage = {model: {"inputTokens": n, "outputTokens": n} for model, n in totals.items()}
    return {"type": "cost-state", "sessionId": session, "startTime": start, "modelUsage": usage}


def codex_line(kind, at=NOON, **payload):
    return {"timestamp": at, "type": kind, "payload": payload}


def codex_start(thread="parent", *, model="gpt-5.4", at=NOON, **meta):
    meta = {"id": thread, "cwd": "/home/ana/shop", "model_provider": "openai"} | meta
    return [codex_line("session_meta", at, **meta), codex_line("turn_context", at, model=model)]


def codex_usage(input, cached, output):
    return {"input_tokens": input, "cached_input_tokens": cached, "output_tokens": output}


def codex_snapshot(total, last=None, at=NOON):
    info = {"total_token_usage": codex_usage(*total)}
    if last:
        info["last_token_usage"] = codex_usage(*last)
    return codex_line("event_msg", at, type="token_count", info=info)


def codex_record(response_id, usage, thread="parent", at=NOON):
    usage = codex_usage(*usage)
    return codex_line(
        "token_usage_record", at, thread_id=thread, response_id=response_id, usage=usage
    )


def gemini_header(session="g-1", **header):
    return {"sessionId": session, "projectHash": "ab12", "startTime": NOON} | header


def gemini_call(name="m1", *, at=NOON, model="gemini-2.5-pro", **tokens):
    tokens = {"input": 12000, "cached": 8000, "output": 300, "thoughts": 700} | tokens
    return {"id": name, "timestamp": at, "type": "gemini", "model": model, "tokens": tokens}


def otel_request(event, resource=None):
    """One event, as the Collector's file exporter writes it."""

    def attributes(values):
        return [
            {"key": key, "value": {"intValue" if isinstance(v, int) else "stringValue": str(v)}}
            for key, v in (values or {}).items()
        ]

    record = {"timeUnixNano": "1777896000000000000", "attributes": attributes(event)}
    batch = {
        "resource": {"attributes": attributes(resource)},
        "scopeLogs": [{"logRecords": [record]}],
    }
    return {"resourceLogs": [batch]}
