"""Goose: a running total for each session and, in newer databases, a ledger of its calls."""

import os
import sys
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from usage_assets.readers import (
    Count,
    Database,
    Log,
    Message,
    Reader,
    Record,
    Sqlite,
    app_folder,
    data_folder,
    decode,
    with_remainders,
)


class ModelConfig(Record):
    model_name: str | None = None


class Session(Record):
    id: str
    created_at: datetime
    updated_at: datetime | None = None
    working_dir: str | None = None
    provider_name: str | None = None
    model_config_json: str | None = None
    parent_session_id: str | None = None
    accumulated_input_tokens: Count = None
    accumulated_output_tokens: Count = None
    accumulated_cache_read_tokens: Count = None
    accumulated_cache_write_tokens: Count = None
    accumulated_cost: float | None = None

    @property
    def key(self) -> str:
        # An id is a date and a counter, so two machines use the same ones.
        return f"{self.id}@{self.created_at:%Y%m%dT%H%M%S}"


class Call(Record):
    id: int
    session_id: str
    created_timestamp: datetime
    model: str | None = None
    input_tokens: Count = None
    output_tokens: Count = None
    cache_read_tokens: Count = None
    cache_write_tokens: Count = None
    cost: float | None = None
    cost_source: str | None = None


def _total(session: Session) -> Iterator[Message]:
    if session.parent_session_id:
        yield Message(
            role="session",
            message_id=session.key,
            session_id=session.id,
            ts=session.created_at,
            parent_session_id=session.parent_session_id,
            is_subagent=True,
        )
    yield Message(
        message_id=session.key,
        session_id=session.id,
        ts=session.updated_at or session.created_at,
        grain="session",
        cwd=session.working_dir,
        model=decode(session.model_config_json or "{}", ModelConfig).model_name,
        vendor=session.provider_name,
        input_tokens=session.accumulated_input_tokens,
        output_tokens=session.accumulated_output_tokens,
        cache_read_tokens=session.accumulated_cache_read_tokens,
        cache_create_tokens=session.accumulated_cache_write_tokens,
        input_includes_cache=True,
        reported_cost_usd=session.accumulated_cost,
    )


def _read_database(db: Database, log: Log) -> Iterator[Message]:
    sessions = {session.id: session for session in db.rows("sessions", Session)}

    def parse(call: Call) -> Iterator[Message]:
        # This row is usage from before the ledger, which the total's remainder covers.
        if call.cost_source == "carried_forward":
            return
        session = sessions.get(call.session_id) or Session(call.session_id, call.created_timestamp)
        yield Message(
            message_id=f"{session.id}:{call.id}:{call.created_timestamp:%Y%m%dT%H%M%S}",
            session_id=session.id,
            ts=call.created_timestamp,
            request_id=session.key,
            match_on=session.key,
            cwd=session.working_dir,
            model=call.model,
            vendor=session.provider_name,
            input_tokens=call.input_tokens,
            output_tokens=call.output_tokens,
            cache_read_tokens=call.cache_read_tokens,
            cache_create_tokens=call.cache_write_tokens,
            input_includes_cache=True,
            reported_cost_usd=call.cost,
        )

    yield from log.each(sessions.values(), _total)
    unread = db.unread("usage_ledger", "session_id, created_timestamp")
    yield from log.each(db.rows("usage_ledger", Call, unread), parse)


def _roots() -> Iterator[Path]:
    if chosen := os.environ.get("GOOSE_PATH_ROOT"):
        yield Path(chosen) / "data"
    yield data_folder() / "goose"
    if sys.platform == "darwin":
        yield app_folder() / "goose"
    if sys.platform == "win32":
        yield app_folder() / "Block/goose/data"


GOOSE = Reader(
    "goose",
    _roots,
    [Sqlite(["sessions/sessions.db"], _read_database, ["sessions"])],
    with_remainders(),
)
