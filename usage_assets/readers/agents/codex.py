"""Codex: usage lines name neither model nor project, so both are carried down the file."""

import re
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

from msgspec import Struct, field

from usage_assets.readers import (
    JsonLines,
    Log,
    Message,
    Reader,
    UnknownCountersError,
    folder,
    home_folder,
    repository_name,
    rules_beside,
    second_homes,
)
from usage_assets.readers.agents.codex_lines import (
    Line,
    Payload,
    RateLimits,
    Snapshot,
    Usage,
    Vector,
)
from usage_assets.readers.agents.openclaw import openclaw_homes
from usage_assets.readers.outcomes import Outcomes, Place

_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_SPEEDS = {"priority": "fast", "default": "standard", "auto": "standard"}
_TOOL_CALLS = ("function_call", "custom_tool_call")
_TOOL_RESULTS = ("function_call_output", "custom_tool_call_output")
# They go on with a command that an earlier call began.
_WAITS = ("write_stdin", "wait")


class Rollout(Struct, omit_defaults=True):
    thread: str | None = None
    has_parent: bool = False
    # Whether its running totals may open with a balance from another file.
    continues: bool = False
    cwd: str | None = None
    branch: str | None = None
    vendor: str | None = None
    model: str | None = None
    speed: str | None = None
    next_speed: str | None = None
    has_called: bool = False
    turn: str | None = None
    # The thread that the latest record or settings line named: another's, inside a copy.
    speaker: str | None = None
    total: Vector | None = None
    tools: list[str] = []
    subagent_type: str | None = None
    is_compacting: bool = False
    # The first reader took a tier that was left out for the one before.
    revision: int = 0
    # Hermes adds the calls of a thread that it drives to totals of its own.
    driver: str | None = None
    outcomes: Outcomes = field(default_factory=Outcomes)

    def parse(self, line: Line, log: Log) -> Iterator[Message]:
        payload = line.payload
        if payload is None:
            return
        kind = payload.type if line.type in ("event_msg", "response_item") else line.type
        if line.metadata and line.metadata.compaction_output:
            self.is_compacting = True
        if kind == "session_meta" and self.thread is None:
            # A later one is a copy of the parent's.
            yield self._open(payload, line, log)
        elif kind in ("turn_context", "task_started", "turn_started"):
            self.model = payload.model or self.model
            if payload.turn_id is None or payload.turn_id != self.turn:
                self.speed = self.next_speed
            self.turn = payload.turn_id or self.turn
        elif kind == "thread_settings_applied" and (settings := payload.thread_settings):
            self.speaker = payload.thread_id or self.speaker
            self.model = self.model or settings.model
            self._choose_tier(settings.service_tier)
        elif kind == "token_count":
            if payload.info:
                yield from self._snapshot(payload.info, line, log)
            # A fork's copies are old readings with new times.
            if payload.rate_limits and line.timestamp and not self._is_copy():
                yield from _limits(payload.rate_limits, line.timestamp)
        elif kind == "token_usage_record" and payload.usage:
            self.speaker = payload.thread_id or self.speaker
            running = _text((payload.thread_token_usage or payload.usage).vector())
            key = payload.response_id or f"{payload.thread_id}:{payload.turn_id}:{running}"
            if payload.usage == Usage():
                raise UnknownCountersError
            # The record names the chosen model, but a compaction at a change runs on the last.
            self.model = self.model or payload.model
            yield self._call(line, log, "record", key, payload.usage.vector(), payload.thread_id)
        elif kind in _TOOL_CALLS and payload.name:
            if payload.name not in self.tools:
                self.tools.append(payload.name)
            if payload.call_id and payload.name not in _WAITS:
                command = (
                    None if payload.name == "apply_patch" else payload.arguments or payload.input
                )
                self.outcomes.started(payload.call_id, command)
        elif kind in _TOOL_RESULTS:
            makes = self.outcomes.finished(payload.call_id)
            # A fork's copies have new times.
            if makes != "nothing" and line.timestamp and not self._is_copy():
                at = Place(self.thread or _thread_in_name(log), line.timestamp, self.cwd)
                yield from self.outcomes.printed(payload.output, makes, at)
        elif kind == "user_message" or (payload.item and payload.item.type == "UserMessage"):
            turn = self.turn or str(line.timestamp)
            yield self._message(line, log, turn, role="prompt", kind=self.driver)

    def _choose_tier(self, tier: str | None) -> None:
        """The settings are written whole, and leave the tier out when none is asked for."""
        if tier is None and self.next_speed:
            self.revision = 1
        self.next_speed = speed_of(tier)
        self.speed = self.speed if self.has_called else self.next_speed

    def _open(self, meta: Payload, line: Line, log: Log) -> Message:
        subagent = meta.source.get("subagent") if isinstance(meta.source, dict) else None
        spawn = subagent.get("thread_spawn") if isinstance(subagent, dict) else None
        spawner = meta.parent_thread_id or (spawn or {}).get("parent_thread_id")
        parent = meta.forked_from_id or spawner
        self.thread = str(meta.id or _thread_in_name(log))
        self.has_parent, self.continues = bool(parent), bool(parent or meta.history_base)
        self.cwd, self.vendor = meta.cwd, meta.model_provider
        self.branch = meta.git.branch if meta.git else None
        self.subagent_type = _subagent_type(subagent)
        is_subagent = bool(subagent or spawner) or meta.thread_source == "subagent"
        self.driver = "hermes" if meta.originator == "hermes" and not is_subagent else None
        return self._message(
            line,
            log,
            self.thread,
            role="session",
            parent_session_id=parent,
            is_subagent=is_subagent,
            repository=repository_name(meta.git.repository_url if meta.git else None),
        )

    def _snapshot(self, info: Snapshot, line: Line, log: Log) -> Iterator[Message]:
        if info.total_token_usage == info.last_token_usage == Usage():
            raise UnknownCountersError
        previous, total = self.total, (info.total_token_usage or Usage()).vector()
        self.total = total
        if info.last_token_usage and info.last_token_usage != Usage():
            last = info.last_token_usage.vector()
        elif previous is None:
            last = Usage().vector() if self.continues else total
        else:
            growth = tuple(now - before for now, before in zip(total, previous, strict=True))
            last = total if min(growth) < 0 else growth
        if last[0] or last[3]:
            # Without a running total, only the time tells two equal calls apart.
            running = _text(total) if any(total) else line.timestamp
            yield self._call(line, log, "snapshot", f"{running}:{_text(last)}", last)

    def _call(
        self, line: Line, log: Log, kind: str, key: str, usage: Vector, owner: str | None = None
    ) -> Message:
        tools, self.tools, self.has_called = self.tools, [], True
        is_compaction, self.is_compacting = self.is_compacting, False
        return self._message(
            line,
            log,
            key,
            revision=self.revision,
            kind=kind,
            match_on=_text(usage),
            origin_session_id=owner if owner != self.thread else None,
            tools=tools or None,
            thread_kind="compaction" if is_compaction else None,
            subagent_type=self.subagent_type,
            model=self.model,
            vendor=self.vendor,
            speed=self.speed,
            input_tokens=usage[0],
            cache_read_tokens=usage[1],
            cache_create_tokens=usage[2],
            output_tokens=usage[3],
            reasoning_tokens=usage[4],
            input_includes_cache=True,
        )

    def _message(self, line: Line, log: Log, message_id: str, **fields: Any) -> Message:
        if line.timestamp is None:
            raise ValueError("no timestamp")
        return Message(
            message_id=message_id,
            session_id=self.thread or _thread_in_name(log),
            ts=line.timestamp,
            turn_id=self.turn,
            is_copy=self._is_copy(),
            cwd=self.cwd,
            git_branch=self.branch,
            **fields,
        )

    def _is_copy(self) -> bool:
        if not (self.has_parent and self.thread):
            return False
        return self.speaker not in (None, self.thread) or _predates(self.turn, self.thread)


def _limits(logged: RateLimits, ts: datetime) -> Iterator[Message]:
    windows = (logged.primary, logged.secondary)
    if limits := [limit for window in windows if window and (limit := window.limit(ts))]:
        name = None if logged.limit_id in (None, "codex") else logged.limit_name or logged.limit_id
        yield Message(role="limits", message_id="", session_id="", ts=ts, kind=name, limits=limits)


def speed_of(tier: str | None) -> str | None:
    return _SPEEDS.get(tier.lower(), tier.lower()) if tier else None


def _subagent_type(source: object) -> str | None:
    """From "review", {"other": "guardian"} or {"thread_spawn": {"agent_role": "explorer"}}."""
    if isinstance(source, dict):
        source = source.get("other") or (source.get("thread_spawn") or {}).get("agent_role")
    return source if isinstance(source, str) else None


def _text(vector: Vector) -> str:
    return "/".join(map(str, vector))


def _thread_in_name(log: Log) -> str:
    found = _UUID.search(log.path.name)
    return found.group() if found else log.path.name.partition(".")[0]


def _predates(turn: str | None, thread: str) -> bool:
    """Version 7 UUIDs begin with their time, so their text sorts by it."""
    return turn is not None and turn[14:15] == thread[14:15] == "7" and turn[:13] < thread[:13]


def _roots() -> Iterator[Path]:
    yield folder("CODEX_HOME", "~/.codex")
    # Xcode, JetBrains IDEs and OpenClaw run Codex with homes of their own.
    yield from home_folder().glob("Library/Developer/Xcode/CodingAssistant/codex")
    for caches in (
        folder("XDG_CACHE_HOME", "~/.cache"),
        folder("LOCALAPPDATA", "~/AppData/Local"),
        home_folder() / "Library/Caches",
    ):
        yield from caches.glob("JetBrains/*/aia/codex")
    for openclaw in openclaw_homes():
        yield from openclaw.glob("agents/*/agent/codex-home")
        yield from openclaw.glob("agents/*/agent/cli-auth/codex/*")


_PATTERNS = [
    f"{place}/**/*.jsonl{packing}"
    for place in ("sessions", "archived_sessions")
    for packing in ("", ".zst")
]

CODEX = Reader(
    "codex",
    _roots,
    [JsonLines(_PATTERNS, Line, Rollout)],
    rules_beside(__file__),
    version=4,
    accounts=lambda: second_homes("CODEX_HOME", ".codex", "sessions/*/*/*/rollout-*"),
    backends=("codex", "codex-cli", "codex-acp", "openai-codex-cli"),
    rank=1,
    warms_up=True,
)
