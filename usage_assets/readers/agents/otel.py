"""OTLP JSON, one export request a line, as the OpenTelemetry Collector's file exporter writes it.

Events and attributes can hold prompts and replies, so only those named here are decoded.
"""

import re
from collections.abc import Callable, Iterator
from datetime import datetime
from typing import Any

from msgspec import Raw, Struct, convert

from usage_assets.config.team import label
from usage_assets.readers import (
    EXPORTED,
    Count,
    JsonLines,
    Log,
    Message,
    Reader,
    Record,
    UnknownCountersError,
    decode,
    from_millis,
    repository_name,
)
from usage_assets.readers.agents import claude_usage, codex

_PERSON = ("person", "user.email", "enduser.id", "user.name", "user.id")
# Claude Code's own user.id stands for an installation.
_ANONYMOUS = re.compile(r"[0-9a-f]{64}")
# A shorter one may be a gateway's counter.
_UNIQUE_ID_LENGTH = 20


class Attribute(Record):
    key: str = ""
    value: Raw = Raw(b"{}")


class Scalar(Record, rename="camel"):
    string_value: str | None = None
    int_value: int | None = None
    double_value: float | None = None


class Resource(Record):
    attributes: list[Attribute] | None = None


class LogRecord(Resource, rename="camel"):
    time_unix_nano: int | None = None
    observed_time_unix_nano: int | None = None
    event_name: str | None = None


class Scope(Record, rename="camel"):
    log_records: list[LogRecord] | None = None


class Batch(Record, rename="camel"):
    resource: Resource | None = None
    scope_logs: list[Scope] | None = None


class Request(Record, rename="camel"):
    resource_logs: list[Batch] | None = None


class Attributes:
    def __init__(self, *holders: Resource | None) -> None:
        self._values = {
            one.key: one.value for holder in holders if holder for one in holder.attributes or ()
        }

    def _get(self, key: str) -> str | float | None:
        if key not in self._values:
            return None
        value = decode(self._values[key], Scalar)
        return value.string_value or (
            value.int_value if value.double_value is None else value.double_value
        )

    def text(self, key: str) -> str | None:
        return None if (value := self._get(key)) is None else str(value)

    def count(self, key: str) -> int | None:
        number: int | None = convert(self._get(key), Count, strict=False)
        return number


def _claude(event: Attributes) -> dict[str, Any]:
    source = event.text("query_source") or ""
    is_subagent, speed = source.startswith("agent"), event.text("speed")
    return {
        "provider": "claude",
        "session_id": event.text("session.id"),
        "request_id": event.text("request_id"),
        "is_subagent": is_subagent,
        "thread_id": event.text("agent_id"),
        "thread_kind": claude_usage.thread_kind(source),
        "subagent_type": source.partition("agent:builtin:")[2] or None,
        "speed": "standard" if speed == "normal" else speed,
        "input_tokens": event.count("input_tokens"),
        "output_tokens": event.count("output_tokens"),
        "cache_read_tokens": event.count("cache_read_tokens"),
        "cache_create_tokens": event.count("cache_creation_tokens"),
        "cache_create_1h_tokens": event.count("cache_creation_1h_tokens"),
    }


def _codex(event: Attributes) -> dict[str, Any] | None:
    # The event comes twice for a call: with its duration or error, and with its counters.
    if event.text("event.kind") != "response.completed" or not event.text("input_token_count"):
        return None
    return {
        "provider": "codex",
        "session_id": event.text("conversation.id"),
        "speed": codex.speed_of(event.text("service_tier")),
        "input_tokens": event.count("input_token_count"),
        "output_tokens": event.count("output_token_count"),
        "cache_read_tokens": event.count("cached_token_count"),
        "cache_create_tokens": event.count("cache_write_token_count"),
        "reasoning_tokens": event.count("reasoning_token_count"),
        "input_includes_cache": True,
    }


def _gemini(event: Attributes) -> dict[str, Any]:
    role = (event.text("role") or "main").removeprefix("utility_")
    return {
        "provider": "gemini",
        "session_id": event.text("session.id"),
        "is_subagent": role == "subagent",
        "thread_kind": {"main": None, "subagent": None, "compressor": "compaction"}.get(role, role),
        "input_tokens": event.count("input_token_count"),
        "output_tokens": event.count("output_token_count"),
        "cache_read_tokens": event.count("cached_content_token_count"),
        "reasoning_tokens": event.count("thoughts_token_count"),
        "tool_tokens": event.count("tool_token_count"),
        "input_includes_cache": True,
        "output_excludes_reasoning": True,
    }


_EVENTS: dict[str | None, Callable[[Attributes], dict[str, Any] | None]] = {
    "api_request": _claude,
    "claude_code.api_request": _claude,
    "codex.sse_event": _codex,
    "gemini_cli.api_response": _gemini,
}


class Export(Struct):
    def parse(self, request: Request, log: Log) -> Iterator[Message]:
        records = (
            (batch.resource, record)
            for batch in request.resource_logs or ()
            for scope in batch.scope_logs or ()
            for record in scope.log_records or ()
        )
        return log.each(records, lambda pair: _calls(*pair))


def _calls(resource: Resource | None, record: LogRecord) -> Iterator[Message]:
    event = Attributes(resource, record)
    read = _EVENTS.get(event.text("event.name") or record.event_name)
    if not (fields := read and read(event)):
        return
    if fields["input_tokens"] is None and fields["output_tokens"] is None:
        raise UnknownCountersError
    ts = _time(event, record)
    session_id = fields.pop("session_id") or "unknown"
    message_id = fields.get("request_id") or ""
    if len(message_id) < _UNIQUE_ID_LENGTH:
        counts = f"{fields['input_tokens']}:{fields['output_tokens']}"
        message_id = f"{session_id}@{ts.isoformat()}:{counts}"
    repository = repository_name(event.text("vcs.repository.url.full"))
    yield Message(
        # Never the id of the logged record, which may be its request's too.
        message_id=f"{message_id}:{EXPORTED}",
        session_id=session_id,
        ts=ts,
        kind=EXPORTED,
        # The resource holds the user's own labels, which outrank the agent's.
        person=_person(Attributes(resource)) or _person(event),
        cwd=repository,
        repository=repository,
        git_branch=event.text("vcs.ref.head.name"),
        model=event.text("model"),
        **fields,
    )


def _time(event: Attributes, record: LogRecord) -> datetime:
    if text := event.text("event.timestamp"):
        return convert(text, datetime)
    if nanos := record.time_unix_nano or record.observed_time_unix_nano:
        return from_millis(nanos // 10**6)
    raise ValueError("no timestamp")


def _person(labels: Attributes) -> str | None:
    names = (label(labels.text(key) or "") for key in _PERSON)
    return next((name for name in names if name and not _ANONYMOUS.fullmatch(name)), None)


_PATTERNS = [f"**/*.{ending}" for ending in ("json", "jsonl", "ndjson", "log", "json*.zst")]

OTEL = Reader("otel", list, [JsonLines(_PATTERNS, Request, Export)], is_agent=False)
