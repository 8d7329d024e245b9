"""Hermes Agent: counters that grow in place, for each session and for each model that it used."""

import sys
from collections.abc import Iterator
from datetime import datetime
from hashlib import blake2b
from pathlib import Path
from typing import Any

from usage_assets.readers import (
    Count,
    Database,
    Log,
    Message,
    Reader,
    Record,
    Sqlite,
    folder,
    with_remainders,
)

_SIDE_TASKS = {"compression": "compaction", "title_generation": "title"}


class Counters(Record, kw_only=True):
    model: str | None = None
    billing_provider: str | None = None
    input_tokens: Count = None
    output_tokens: Count = None
    cache_read_tokens: Count = None
    cache_write_tokens: Count = None
    reasoning_tokens: Count = None
    estimated_cost_usd: float | None = None
    actual_cost_usd: float | None = None

    def as_fields(self) -> dict[str, Any]:
        return {
            "grain": "session",
            "model": self.model,
            "vendor": self.billing_provider or None,
            "input_tokens": self.input_tokens,
            "output_tokens": self.output_tokens,
            "cache_read_tokens": self.cache_read_tokens,
            "cache_create_tokens": self.cache_write_tokens,
            "reasoning_tokens": self.reasoning_tokens,
            "reported_cost_usd": self.actual_cost_usd or self.estimated_cost_usd,
        }


class Session(Counters):
    id: str
    started_at: datetime
    ended_at: datetime | None = None
    cwd: str | None = None
    git_repo_root: str | None = None
    parent_session_id: str | None = None
    model_config: str | None = None

    @property
    def key(self) -> str:
        # The start tells profiles apart, and a cloned profile's sessions stay the same ones.
        return f"{self.id}@{self.started_at:%Y%m%dT%H%M%S.%f}"


class ModelUsage(Counters):
    session_id: str
    billing_base_url: str | None = None
    billing_mode: str | None = None
    task: str | None = None
    last_seen: datetime | None = None


def _total(session: Session) -> Iterator[Message]:
    place: dict[str, Any] = {"message_id": session.key, "session_id": session.id}
    cwd = session.git_repo_root or session.cwd
    # A branch, and a session that goes on after compression, have a parent too.
    is_subagent = bool(session.parent_session_id) and "_delegate_from" in (
        session.model_config or ""
    )
    yield Message(
        role="session",
        ts=session.started_at,
        cwd=cwd,
        parent_session_id=session.parent_session_id if is_subagent else None,
        is_subagent=is_subagent,
        **place,
    )
    ts = session.ended_at or session.started_at
    yield Message(ts=ts, **place, **session.as_fields())


def _read_database(db: Database, log: Log) -> Iterator[Message]:
    sessions = {session.id: session for session in db.rows("sessions", Session)}

    def parse(usage: ModelUsage) -> Iterator[Message]:
        session = sessions[usage.session_id]
        # Hashed, because a URL can hold a key.
        route = repr((usage.billing_provider, usage.billing_base_url, usage.billing_mode))
        digest = blake2b(route.encode(), digest_size=6).hexdigest()
        yield Message(
            message_id=f"{session.key}:{usage.model}:{usage.task or ''}:{digest}",
            session_id=session.id,
            ts=usage.last_seen or session.ended_at or session.started_at,
            # The session's own counters leave side tasks out.
            request_id=None if usage.task else session.key,
            match_on=session.key,
            thread_kind=_SIDE_TASKS.get(usage.task or "", usage.task or None),
            **usage.as_fields(),
        )

    yield from log.each(sessions.values(), _total)
    yield from log.each(db.rows("session_model_usage", ModelUsage), parse)


def _roots() -> Iterator[Path]:
    # Inside a profile, the variable names that profile alone.
    chosen = folder("HERMES_HOME", "~/.hermes")
    yield chosen.parents[1] if chosen.parent.name == "profiles" else chosen
    if sys.platform == "win32":
        yield folder("LOCALAPPDATA", "~/AppData/Local") / "hermes"


HERMES = Reader(
    "hermes",
    _roots,
    [Sqlite(["state.db", "profiles/*/state.db"], _read_database, ["sessions"])],
    with_remainders(),
    version=2,
)
