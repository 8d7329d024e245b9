"""Amp, until its threads moved to the server in March 2026: one document for each thread."""

from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from msgspec import Raw, field

from usage_assets.readers import (
    Block,
    Count,
    JsonDocument,
    Log,
    Message,
    Reader,
    Record,
    data_folder,
    decode,
    from_millis,
    rules_beside,
    tool_names,
)


class Usage(Record, rename="camel"):
    model: str | None = None
    timestamp: datetime | None = None
    input_tokens: Count = None
    output_tokens: Count = None
    cache_read_input_tokens: Count = None
    cache_creation_input_tokens: Count = None


class Meta(Record, rename="camel"):
    sent_at: int | None = None


class Entry(Record, rename="camel"):
    message_id: int | None = None
    role: str | None = None
    content: list[Block] = []
    meta: Meta | None = None
    usage: Usage | None = None


class Tokens(Record):
    input: Count = None
    output: Count = None


class Charge(Record, rename="camel"):
    id: str | int
    timestamp: datetime
    tokens: Tokens = field(default_factory=Tokens)
    model: str | None = None
    to_message_id: int | None = None


class Charges(Record):
    events: list[Raw] = []


class Tree(Record):
    uri: str | None = None


class Environment(Record):
    initial: "Environment | None" = None
    trees: list[Tree] = []


class Thread(Record, rename="camel"):
    id: str
    created: int | None = None
    env: Environment | None = None
    messages: list[Raw] = []
    usage_ledger: Charges | None = None


def _directory(thread: Thread) -> str | None:
    from urllib.parse import unquote, urlsplit

    trees = thread.env.initial.trees if thread.env and thread.env.initial else ()
    path = unquote(urlsplit(trees[0].uri or "").path) if trees else ""
    # A Windows drive follows a slash.
    return (path[1:] if path[2:3] == ":" else path) or None


def _read_thread(thread: Thread, log: Log) -> Iterator[Message]:
    latest = from_millis(thread.created) if thread.created else None
    cwd = _directory(thread)

    def parse_entry(raw: Raw) -> Iterator[Message]:
        nonlocal latest
        entry = decode(raw, Entry)
        usage, sent_at = entry.usage, entry.meta and entry.meta.sent_at
        latest = (usage and usage.timestamp) or (from_millis(sent_at) if sent_at else latest)
        if not usage and (entry.role != "user" or not sent_at):
            return
        if latest is None or entry.message_id is None:
            raise ValueError("no id or time")
        message_id = f"{thread.id}:{entry.message_id}"
        if not usage:
            yield Message(role="prompt", message_id=message_id, session_id=thread.id, ts=latest)
            return
        yield Message(
            message_id=message_id,
            session_id=thread.id,
            ts=latest,
            kind="message",
            match_on=thread.id,
            cwd=cwd,
            tools=tool_names(entry.content),
            model=usage.model,
            input_tokens=usage.input_tokens,
            output_tokens=usage.output_tokens,
            cache_read_tokens=usage.cache_read_input_tokens,
            cache_create_tokens=usage.cache_creation_input_tokens,
        )

    def parse_charge(raw: Raw) -> Iterator[Message]:
        charge = decode(raw, Charge)
        target = charge.to_message_id
        yield Message(
            message_id=f"{thread.id}:ledger:{charge.id}",
            session_id=thread.id,
            ts=charge.timestamp,
            request_id=None if target is None else f"{thread.id}:{target}",
            kind="ledger",
            match_on=thread.id,
            cwd=cwd,
            model=charge.model,
            input_tokens=charge.tokens.input,
            output_tokens=charge.tokens.output,
            caveat="partial",
        )

    yield from log.each(thread.messages, parse_entry)
    yield from log.each(thread.usage_ledger.events if thread.usage_ledger else (), parse_charge)


AMP = Reader(
    "amp",
    lambda: [data_folder() / "amp", Path.home() / ".local/share/amp"],
    [JsonDocument(["threads/*.json"], Thread, _read_thread)],
    rules_beside(__file__),
)
