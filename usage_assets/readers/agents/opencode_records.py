"""What OpenCode's three stores hold, and the messages that are made of it."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import Any

from msgspec import field
from msgspec.structs import replace

from usage_assets.readers import Count, Message, Record, from_millis

# Release 1.0.0 stored each vendor's input as it came, and 1.1 takes the cached part out.
_RAW_INPUT_UNTIL = datetime(2025, 12, 1, tzinfo=UTC)


class Cache(Record):
    read: Count = None
    write: Count = None


class Tokens(Record):
    input: Count = None
    output: Count = None
    reasoning: Count = None
    total: Count = None
    cache: Cache = field(default_factory=Cache)

    def as_fields(self, call: Message, is_version_2: bool) -> dict[str, Any]:
        counts = (self.input, self.output, self.reasoning, self.cache.read, self.cache.write)
        model = (call.model or "").lower()
        if self.total is None:
            # Before there was a total, output was stored as it came too.
            is_on_top = is_version_2 or "gemini" in model
        else:
            is_on_top = self.total == sum(count or 0 for count in counts)
        includes_cache = (
            call.ts < _RAW_INPUT_UNTIL
            and "claude" not in model
            and (self.input or 0) >= (self.cache.read or 0) > 0
        )
        return {
            "input_tokens": self.input,
            "output_tokens": self.output,
            "reasoning_tokens": self.reasoning,
            "cache_read_tokens": self.cache.read,
            "cache_create_tokens": self.cache.write,
            "input_includes_cache": includes_cache,
            "revision": int(includes_cache),
            # Reasoning that is counted inside output cannot exceed it.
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
    agent: str | None = None
    model_id: str | None = None
    vendor: str | None = field(default=None, name="providerID")
    model: Model | None = None
    time: Times | None = None
    cost: float | None = None
    tokens: Tokens | None = None
    # Version 2 has no parts.
    tools: list[str] | None = None


class Route(Record, rename={"model_id": "modelID"}):
    model_id: str | None = None


class Part(Record, rename={"generation_id": "generationID"}):
    id: str = ""
    type: str | None = None
    tool: str | None = None
    # Kilo's gateway says which model stood behind a name such as kilo-auto/frontier.
    model: Route | None = None
    generation_id: str | None = None
    cost: float | None = None
    tokens: Tokens | None = None


class Session(Record):
    id: str
    time_created: int
    parent_id: str | None = None
    directory: str | None = None

    def message(self) -> Message:
        return Message(
            role="session",
            message_id=self.id,
            session_id=self.id,
            ts=from_millis(self.time_created),
            parent_session_id=self.parent_id,
            is_subagent=bool(self.parent_id),
            cwd=self.directory,
        )


class Totals(Record):
    """Version 2's sums for a session. They include title calls, and messages since undone."""

    id: str
    time_created: int
    last_message_at: int
    fork_session_id: str | None = None
    cost: float | None = None
    tokens_input: Count = None
    tokens_output: Count = None
    tokens_reasoning: Count = None
    tokens_cache_read: Count = None
    tokens_cache_write: Count = None

    def message(self) -> Message:
        return Message(
            message_id=f"{self.id}:total",
            session_id=self.id,
            ts=from_millis(self.last_message_at),
            kind="total",
            # The totals of a fork leave out the messages that it copied.
            turn_id=str(self.time_created) if self.fork_session_id else None,
            grain="session",
            thread_kind="unlogged",
            caveat="remainder",
            input_tokens=self.tokens_input,
            output_tokens=self.tokens_output,
            reasoning_tokens=self.tokens_reasoning,
            cache_read_tokens=self.tokens_cache_read,
            cache_create_tokens=self.tokens_cache_write,
            output_excludes_reasoning=True,
            reported_cost_usd=self.cost,
        )


def messages_of(
    body: Body, parts: Sequence[Part], session: Session | None = None, is_version_2: bool = False
) -> Iterator[Message]:
    time, model = body.time or Times(), body.model or Model()
    if time.created is None or not body.id:
        raise ValueError("no id or time")
    message = Message(
        message_id=body.id,
        session_id=body.session_id,
        ts=from_millis(time.created),
        # A fork gives its copies new ids, but keeps their times.
        is_copy=session is not None and time.created < session.time_created,
    )
    # OpenCode speaks as the user to ask for a compaction, and to go on after it.
    if body.role == "user" and not any(part.type == "compaction" for part in parts):
        yield replace(message, role="prompt", revision=1)
    has_steps = any(part.type == "step-finish" and part.tokens for part in parts)
    if body.role not in ("assistant", "compaction") or not (body.tokens or has_steps):
        return
    is_compaction = "compaction" in (body.role, body.agent)
    call = replace(
        message,
        request_id=body.id,
        match_on=str(time.created),
        model=body.model_id or model.id,
        vendor=body.vendor or model.vendor,
        thread_kind="compaction" if is_compaction else None,
        subagent_type=body.agent if session and session.parent_id and not is_compaction else None,
    )
    yield replace(
        call,
        kind="message",
        turn_id=str(time.completed) if time.completed else None,
        tools=body.tools or [part.tool for part in parts if part.tool] or None,
        reported_cost_usd=body.cost,
        **(body.tokens or Tokens()).as_fields(call, is_version_2),
    )
    tools: list[str] = []
    for part in parts:
        if part.tool:
            tools.append(part.tool)
        elif part.type == "step-finish" and part.tokens:
            step = replace(
                call,
                message_id=part.id,
                kind="step",
                response_id=part.generation_id,
                tools=tools or None,
                reported_cost_usd=part.cost,
                **part.tokens.as_fields(call, is_version_2),
            )
            if part.model and part.model.model_id:
                step.model, step.revision = part.model.model_id, 1
            yield step
            tools = []
