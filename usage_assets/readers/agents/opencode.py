"""OpenCode and its fork Kilo CLI: JSON files, then SQLite 1.x, then SQLite 2.x."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from msgspec import field
from msgspec.structs import replace

from usage_assets.readers import (
    Count,
    Database,
    JsonDocument,
    Log,
    Message,
    Reader,
    Record,
    Sqlite,
    UnreadableError,
    data_folder,
    decode,
    from_millis,
    read_document,
    rules_beside,
)


class Cache(Record):
    read: Count = None
    write: Count = None


class Tokens(Record):
    input: Count = None
    output: Count = None
    reasoning: Count = None
    total: Count = None
    cache: Cache = field(default_factory=Cache)

    def as_fields(self) -> dict[str, Any]:
        counts = (self.input, self.output, self.reasoning, self.cache.read, self.cache.write)
        is_on_top = self.total == sum(count or 0 for count in counts)
        return {
            "input_tokens": self.input,
            "output_tokens": self.output,
            "reasoning_tokens": self.reasoning,
            "cache_read_tokens": self.cache.read,
            "cache_create_tokens": self.cache.write,
            # Older builds counted reasoning inside output, which it then cannot exceed.
            "output_excludes_reasoning": is_on_top or (self.reasoning or 0) > (self.output or 0),
        }


class Times(Record):
    created: int | None = None
    completed: int | None = None


class Model(Record):
    id: str | None = None
    vendor: str | None = field(default=None, name="providerID")


class Body(Record, rename={"session_id": "sessionID", "model_id": "modelID"}):
    id: str = ""
    session_id: str = ""
    role: str | None = None
    model_id: str | None = None
    vendor: str | None = field(default=None, name="providerID")
    model: Model | None = None
    time: Times | None = None
    cost: float | None = None
    tokens: Tokens | None = None


class Part(Record):
    id: str = ""
    type: str | None = None
    tool: str | None = None
    cost: float | None = None
    tokens: Tokens | None = None


class Session(Record, rename={"parent_id": "parentID"}):
    id: str
    time: Times
    parent_id: str | None = None
    directory: str | None = None


class SessionRow(Record):
    id: str
    time_created: int
    parent_id: str | None = None
    directory: str | None = None


class Row(Record):
    id: str
    data: str
    session_id: str = ""
    message_id: str = ""
    type: str | None = None
    time_created: int | None = None


def _session(session: Session | SessionRow, created: int | None) -> Iterator[Message]:
    yield Message(
        role="session",
        message_id=session.id,
        session_id=session.id,
        ts=from_millis(created or 0),
        parent_session_id=session.parent_id,
        is_subagent=bool(session.parent_id),
        cwd=session.directory,
    )


def _messages(body: Body, parts: Sequence[Part], stored_at: int | None) -> Iterator[Message]:
    time, model = body.time or Times(), body.model or Model()
    created = time.created or stored_at
    if created is None or not body.id:
        raise ValueError("no id or time")
    message = Message(message_id=body.id, session_id=body.session_id, ts=from_millis(created))
    if body.role == "user":
        yield replace(message, role="prompt")
    steps = [part for part in parts if part.type == "step-finish" and part.tokens]
    if body.role not in ("assistant", "compaction") or not (body.tokens or steps):
        return
    call = replace(
        message,
        request_id=body.id,
        # A fork gives its copies new ids, but keeps their times.
        match_on=str(created),
        model=body.model_id or model.id,
        vendor=body.vendor or model.vendor,
    )
    yield replace(
        call,
        kind="message",
        turn_id=str(time.completed) if time.completed else None,
        tools=[part.tool for part in parts if part.tool] or None,
        reported_cost_usd=body.cost,
        **(body.tokens or Tokens()).as_fields(),
    )
    for step in steps:
        counters = (step.tokens or Tokens()).as_fields()
        yield replace(
            call, message_id=step.id, kind="step", reported_cost_usd=step.cost, **counters
        )


def _only(*keys: str) -> str:
    """SQL for these keys of `data`, so that the text beside them stays in the database."""
    pairs = ", ".join(f"'{key}', json_extract(data, '$.{key}')" for key in keys)
    return f"case when json_valid(data) then json_object({pairs}) end"


def _read_database(db: Database, log: Log) -> Iterator[Message]:
    for table in ("session", "session_v2"):
        yield from log.each(db.rows(table, SessionRow), lambda s: _session(s, s.time_created))

    unread = db.unread("message", "id", "time_updated")
    if "part" in db.tables and "message" in db.tables:
        unread += f" or id in (select message_id from part where {db.unread('part', 'id')})"
    parts: dict[str, list[Row]] = defaultdict(list)
    if "message" in db.tables:
        wanted = (
            f"message_id in (select id from message where {unread}) "
            "and (instr(data, '\"step-finish\"') or instr(data, '\"tool\"'))"
        )
        for row in db.rows("part", Row, wanted, "id", data=_only("type", "tool", "cost", "tokens")):
            parts[row.message_id].append(row)

    def parse(row: Row) -> Iterator[Message]:
        body = replace(decode(row.data, Body), id=row.id, session_id=row.session_id)
        body.role = row.type or body.role
        own = [replace(decode(part.data, Part), id=part.id) for part in parts.pop(row.id, ())]
        return _messages(body, own, row.time_created)

    data = _only("role", "modelID", "providerID", "model", "time", "cost", "tokens")
    yield from log.each(db.rows("message", Row, unread, data=data), parse)
    unread = db.unread("session_message", "id", "time_updated")
    yield from log.each(db.rows("session_message", Row, unread, data=data), parse)


def _part_folder(message_path: str) -> list[str]:
    # Text, not Path: this runs for every message file on every scan.
    *folders, name = message_path.rsplit(os.sep, 3)
    return [os.sep.join((*folders[:1], "part", name.removesuffix(".json")))]  # noqa: PTH118


def _read_message_file(body: Body, log: Log) -> Iterator[Message]:
    parts = []
    [part_folder] = _part_folder(str(log.path))
    for path in sorted(Path(part_folder).glob("*.json")) if body.role == "assistant" else ():
        try:
            parts.append(read_document(path, Part))
        except UnreadableError as error:
            log.skip(error, path.name)
    return _messages(body, parts, None)


def _reader(name: str) -> Reader:
    def roots() -> Iterator[Path]:
        yield (home := data_folder() / name)
        if (chosen := os.environ.get(f"{name.upper()}_DB")) and chosen != ":memory:":
            database = home / Path(chosen).expanduser()
            if database.parent != home:
                yield database

    sources = (
        Sqlite([f"{name}*.db"], _read_database, ["message", "session_message"]),
        # A name that the user chose, or a database that has no calls.
        Sqlite(["*.db", "*.sqlite", "*.sqlite3"], _read_database),
        JsonDocument(["storage/message/*/*.json"], Body, _read_message_file, _part_folder),
        JsonDocument(
            ["storage/session/*/*.json"], Session, lambda s, _: _session(s, s.time.created)
        ),
    )
    return Reader(name, roots, sources, rules_beside(__file__))


OPENCODE = _reader("opencode")
KILO = _reader("kilo")
