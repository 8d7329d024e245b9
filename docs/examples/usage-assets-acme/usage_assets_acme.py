"""Acme, an invented agent that logs one JSON line for each call."""

from collections.abc import Iterator
from datetime import datetime

from msgspec import Struct

from usage_assets.readers import Count, JsonLines, Log, Message, Reader, Record, folder


class Usage(Record):
    prompt: Count = None
    cached: Count = None
    completion: Count = None


class Line(Record):
    id: str
    session: str
    at: datetime
    model: str | None = None
    usage: Usage | None = None


class Parser(Struct):
    def parse(self, line: Line, log: Log) -> Iterator[Message]:
        if line.usage:
            yield Message(
                message_id=line.id,
                session_id=line.session,
                ts=line.at,
                model=line.model,
                input_tokens=line.usage.prompt,
                cache_read_tokens=line.usage.cached,
                output_tokens=line.usage.completion,
                input_includes_cache=True,
            )


ACME = Reader(
    provider="acme",
    roots=lambda: [folder("ACME_HOME", "~/.acme")],
    sources=[JsonLines(["logs/*.jsonl"], Line, Parser)],
)
