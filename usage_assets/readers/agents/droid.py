"""Factory Droid: a running total in each session's settings, and times in its transcript."""

from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from msgspec import Struct

from usage_assets.readers import (
    Block,
    Count,
    JsonDocument,
    JsonLines,
    Log,
    Message,
    Reader,
    Record,
    modified_at,
    rules_beside,
    tool_names,
)


class Usage(Record, rename="camel"):
    input_tokens: Count = None
    output_tokens: Count = None
    cache_read_tokens: Count = None
    cache_creation_tokens: Count = None
    thinking_tokens: Count = None


class Settings(Record, rename="camel"):
    model: str | None = None
    provider_lock: str | None = None
    provider_lock_timestamp: datetime | None = None
    token_usage: Usage | None = None


class Body(Record):
    role: str | None = None
    content: list[Block] | str | None = None


class Line(Record):
    type: str | None = None
    id: str | None = None
    timestamp: datetime | None = None
    cwd: str | None = None
    message: Body | str | None = None


class Transcript(Struct, omit_defaults=True):
    # The first line has the folder and no time, so it waits for the first message.
    cwd: str | None = None

    def parse(self, line: Line, log: Log) -> Iterator[Message]:
        if line.type == "session_start":
            self.cwd = line.cwd
        if not isinstance(body := line.message, Body) or not (ts := line.timestamp):
            return
        session = log.path.stem
        if self.cwd:
            yield Message(
                role="session", message_id=session, session_id=session, ts=ts, cwd=self.cwd
            )
            self.cwd = None
        message_id = f"{session}:{line.id or ts.isoformat()}"
        blocks = body.content if isinstance(body.content, list) else ()
        if body.role == "user" and all(block.type != "tool_result" for block in blocks):
            yield Message(role="prompt", message_id=message_id, session_id=session, ts=ts)
        elif body.role == "assistant":
            yield Message(
                message_id=message_id,
                session_id=session,
                ts=ts,
                kind="reply",
                match_on=session,
                tools=tool_names(blocks),
            )


def _read_settings(settings: Settings, log: Log) -> Iterator[Message]:
    if usage := settings.token_usage:
        session = log.path.name.removesuffix(".settings.json")
        yield Message(
            message_id=session,
            session_id=session,
            ts=settings.provider_lock_timestamp or modified_at(log.path),
            kind="total",
            grain="session",
            model=settings.model,
            vendor=settings.provider_lock,
            input_tokens=usage.input_tokens,
            output_tokens=usage.output_tokens,
            cache_read_tokens=usage.cache_read_tokens,
            cache_create_tokens=usage.cache_creation_tokens,
            reasoning_tokens=usage.thinking_tokens,
            # Inside output, as the backends count it, unless it cannot be.
            output_excludes_reasoning=(usage.thinking_tokens or 0) > (usage.output_tokens or 0),
        )


DROID = Reader(
    "droid",
    lambda: [Path.home() / ".factory"],
    [
        JsonDocument(["sessions/**/*.settings.json"], Settings, _read_settings),
        JsonLines(["sessions/**/*.jsonl"], Line, Transcript),
    ],
    rules_beside(__file__),
)
