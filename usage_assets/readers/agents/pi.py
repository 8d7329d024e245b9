"""pi and its fork OMP: a tree of entries, one a line, which forks copy into new files."""

from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

from msgspec import Raw, Struct

from usage_assets.readers import (
    Block,
    Count,
    JsonLines,
    Log,
    Message,
    Reader,
    Record,
    decode,
    folder,
    tool_names,
)

# Local servers number their responses; a vendor's id is at least this long.
_UNIQUE_ID_LENGTH = 20


class Cost(Record):
    total: float | None = None


class Usage(Record, rename="camel"):
    input: Count = None
    output: Count = None
    reasoning: Count = None
    cache_read: Count = None
    cache_write: Count = None
    cache_write1h: Count = None
    cost: Cost | None = None


class Body(Record, rename="camel"):
    role: str | None = None
    provider: str | None = None
    model: str | None = None
    response_model: str | None = None
    response_id: str | None = None
    idempotency_key: str | None = None
    stop_reason: str | None = None
    content: list[Block | str] | str | None = None
    usage: Usage | None = None


class Choice(Record, rename="camel"):
    provider: str | None = None
    model_id: str | None = None


class Entry(Choice):
    type: str | None = None
    id: str | None = None
    timestamp: datetime | None = None
    cwd: str | None = None
    parent_session: str | None = None
    model: str | None = None
    custom_type: str | None = None
    data: Raw = Raw(b"{}")
    message: Body | str | None = None
    usage: Usage | None = None


class Session(Struct, omit_defaults=True):
    id: str | None = None
    forked_at: datetime | None = None
    vendor: str | None = None
    model: str | None = None

    def parse(self, entry: Entry, log: Log) -> Iterator[Message]:
        if entry.type == "model_change":
            self.vendor, self.model = entry.provider, entry.model_id or entry.model
        elif entry.custom_type == "model-snapshot":
            choice = decode(entry.data, Choice)
            self.vendor, self.model = choice.provider, choice.model_id
        body = entry.message
        if not isinstance(body, Body):
            body = Body(provider=entry.provider, model=entry.model, usage=entry.usage)
        if entry.type != "session" and body.role != "user" and not body.usage:
            return
        if entry.timestamp is None:
            raise ValueError("no timestamp")
        ts = entry.timestamp.replace(tzinfo=entry.timestamp.tzinfo or UTC).astimezone(UTC)
        if entry.type == "session":
            self.id, self.forked_at = entry.id, ts if entry.parent_session else None
        message = Message(
            # An entry's own id is short, and is made up anew when an old file is opened.
            message_id=ts.isoformat(),
            session_id=self.id or log.path.name.partition(".jsonl")[0],
            ts=ts,
            is_copy=self.forked_at is not None and ts < self.forked_at,
        )
        if entry.type == "session":
            message.role, message.cwd = "session", entry.cwd
            yield message
        elif body.usage:
            yield self._call(message, body, body.usage)
        else:
            message.role = "prompt"
            yield message

    def _call(self, call: Message, body: Body, usage: Usage) -> Message:
        call.model, call.vendor = body.response_model or body.model, body.provider
        counts = (usage.input, usage.output, usage.cache_read, usage.cache_write)
        call.message_id += ":".join(map(str, ("", call.model, *(n or 0 for n in counts))))
        if body.response_id and len(body.response_id) >= _UNIQUE_ID_LENGTH:
            call.message_id = body.response_id
        call.input_tokens, call.output_tokens = usage.input, usage.output
        call.cache_read_tokens, call.cache_create_tokens = usage.cache_read, usage.cache_write
        call.cache_create_1h_tokens, call.reasoning_tokens = usage.cache_write1h, usage.reasoning
        call.reported_cost_usd = usage.cost.total if usage.cost else None
        call.tools, call.stop_reason = tool_names(body.content), body.stop_reason
        if body.role == "toolResult":
            # A tool's own work: any number of calls, to any model.
            call.grain = "turn"
        elif not call.model and self.model:
            call.model, call.vendor, call.caveat = self.model, self.vendor, "model_guessed"
        return call


def _pi_roots() -> list[Path]:
    sessions = folder("PI_CODING_AGENT_DIR", "~/.pi/agent") / "sessions"
    return [folder("PI_CODING_AGENT_SESSION_DIR", sessions), sessions]


_SOURCES = [JsonLines(["**/*.jsonl"], Entry, Session)]

PI = Reader("pi", _pi_roots, _SOURCES)
OMP = Reader("omp", lambda: [Path.home() / ".omp/agent/sessions"], _SOURCES)
