"""Claude Code: one JSON line for each content block, each repeating its response's usage."""

import os
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from usage_assets.readers import (
    Count,
    JsonLines,
    Log,
    Message,
    Reader,
    Record,
    app_folder,
    folder,
    rules_beside,
)


class CacheSplit(Record):
    ephemeral_1h_input_tokens: Count = None


class ServerTools(Record):
    web_search_requests: Count = None


class Counters(Record):
    input_tokens: Count = None
    output_tokens: Count = None
    cache_read_input_tokens: Count = None
    cache_creation_input_tokens: Count = None
    cache_creation: CacheSplit | None = None

    def prompt_size(self) -> int:
        cached = (self.cache_read_input_tokens or 0) + (self.cache_creation_input_tokens or 0)
        return (self.input_tokens or 0) + cached

    def copy_to(self, call: Message) -> Message:
        call.input_tokens = self.input_tokens
        call.output_tokens = self.output_tokens
        call.cache_read_tokens = self.cache_read_input_tokens
        call.cache_create_tokens = self.cache_creation_input_tokens
        split = self.cache_creation
        call.cache_create_1h_tokens = split.ephemeral_1h_input_tokens if split else None
        return call


class Iteration(Counters):
    type: str | None = None
    model: str | None = None


class Usage(Counters):
    speed: str | None = None
    inference_geo: str | None = None
    server_tool_use: ServerTools | None = None
    iterations: list[Iteration] | None = None


class Refusal(Record):
    category: str | None = None


class Block(Record):
    type: str | None = None
    name: str | None = None
    trigger: Refusal | str | None = None


class Body(Record):
    id: str | None = None
    model: str | None = None
    content: list[Block | str | None] | Block | str | None = None
    stop_reason: str | None = None
    stop_details: Refusal | None = None
    usage: Usage | None = None


class Fork(Record, rename="camel"):
    session_id: str | None = None


class Progress(Record):
    message: "Line | str | None" = None


class Line(Record, rename="camel"):
    type: str | None = None
    uuid: str | None = None
    timestamp: datetime | None = None
    session_id: str | None = None
    request_id: str | None = None
    cwd: str | None = None
    git_branch: str | None = None
    is_sidechain: bool | None = None
    is_meta: bool | None = None
    is_compact_summary: bool | None = None
    forked_from: Fork | None = None
    message: Body | str | None = None
    data: Progress | str | None = None


class Transcript(Struct, omit_defaults=True):
    session_id: str | None = None
    # The category of a declined attempt is on one line of a response, its usage on another.
    declined: tuple[str | None, str | None] = (None, None)

    def parse(self, line: Line, log: Log) -> list[Message]:
        messages = []
        session_id = line.session_id or self.session_id or log.path.stem
        if session_id != self.session_id and line.cwd and line.timestamp:
            self.session_id = session_id
            messages.append(_message("session", session_id, line, line, session_id))
        if line.type == "assistant":
            messages += self._calls(line, line, session_id)
        elif line.type == "user":
            if _is_prompt(line):
                messages.append(_message("prompt", line.uuid, line, line, session_id))
        elif isinstance(line.data, Progress) and isinstance(line.data.message, Line):
            # A progress line that wraps a whole copy of a subagent's line.
            messages += self._calls(line.data.message, line, session_id)
        return messages

    def _calls(self, line: Line, outer: Line, session_id: str) -> list[Message]:
        body = line.message
        if not isinstance(body, Body) or not (usage := body.usage) or body.model == "<synthetic>":
            return []
        call = usage.copy_to(_message("call", body.id or line.uuid, line, outer, session_id))
        call.request_id = line.request_id or None
        call.model, call.speed, call.region = body.model, usage.speed, usage.inference_geo or None
        call.stop_reason = body.stop_reason
        if body.stop_reason == "refusal" and body.stop_details:
            call.stop_reason = f"refusal:{body.stop_details.category}"
        if usage.server_tool_use:
            call.web_searches = usage.server_tool_use.web_search_requests
        for block in body.content if isinstance(body.content, list) else ():
            if isinstance(block, Block) and block.name:
                call.tools = [*(call.tools or ()), block.name]
            elif isinstance(block, Block) and isinstance(block.trigger, Refusal):
                self.declined = (body.id, block.trigger.category)
        steps = usage.iterations
        is_plain = not steps or (len(steps) == 1 and steps[0].type == "message")
        calls = [] if is_plain else list(self._outside_totals(call, steps or []))
        if usage.output_tokens or usage.prompt_size():
            calls.append(call)
        return calls

    def _outside_totals(self, call: Message, iterations: list[Iteration]) -> Iterator[Message]:
        """Yield the billed steps that the response's own counters leave out."""
        fallback = next((step for step in iterations if step.type == "fallback_message"), None)
        for index, step in enumerate(iterations):
            is_declined = fallback is not None and step.type == "message"
            if not is_declined and step.type not in ("advisor_message", "compaction"):
                continue
            message_id, category = self.declined
            refusal = f"refusal:{category if message_id == call.message_id else None}"
            extra = replace(
                call,
                kind=f"iteration{index}",
                model=step.model or call.model,
                speed=None if step.type == "advisor_message" else call.speed,
                stop_reason=refusal if is_declined else step.type,
                tools=None,
                web_searches=None,
            )
            yield step.copy_to(extra)
        if fallback:
            call.model = fallback.model or call.model
        elif len(sizes := [s.prompt_size() for s in iterations if s.type == "message"]) > 1:
            call.context_tokens = max(sizes)


def _is_prompt(line: Line) -> bool:
    if line.is_meta or line.is_compact_summary or not isinstance(line.message, Body):
        return False
    content = line.message.content
    first = content[0] if isinstance(content, list) and content else content
    # Tool results always come first in their message.
    return not (isinstance(first, Block) and first.type == "tool_result")


def _message(
    role: Literal["call", "prompt", "session"],
    message_id: str | None,
    line: Line,
    outer: Line,
    session_id: str,
) -> Message:
    ts = line.timestamp or outer.timestamp
    if ts is None:
        raise ValueError("no timestamp")
    return Message(
        role=role,
        message_id=message_id or line.request_id or f"{session_id}@{ts.isoformat()}",
        session_id=session_id,
        ts=ts,
        origin_session_id=outer.forked_from.session_id if outer.forked_from else None,
        is_subagent=bool(outer.is_sidechain) or line is not outer,
        is_copy=outer.forked_from is not None or line is not outer,
        cwd=outer.cwd,
        git_branch=outer.git_branch or None,
    )


def _roots() -> Iterator[Path]:
    # The agent takes the variable as one path; users of other tools write lists.
    if chosen := os.environ.get("CLAUDE_CONFIG_DIR"):
        paths = [chosen] if Path(chosen).exists() else chosen.split(",")
        yield from (Path(path.strip()) for path in paths if path.strip())
    else:
        yield Path.home() / ".claude"
        yield folder("XDG_CONFIG_HOME", "~/.config") / "claude"
    yield app_folder() / "Claude"
    yield from folder("LOCALAPPDATA", "~/AppData/Local").glob(
        "Packages/Claude_*/LocalCache/Roaming/Claude"
    )


_PATTERNS = [
    "projects/**/*.jsonl",
    "projects/**/*.jsonl.superseded-*",
    "local-agent-mode-sessions/**/projects/**/*.jsonl",
]

CLAUDE = Reader("claude", _roots, [JsonLines(_PATTERNS, Line, Transcript)], rules_beside(__file__))
