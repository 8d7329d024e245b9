"""The calls that Claude Code makes outside the conversation, such as compaction."""

from collections.abc import Iterator
from datetime import datetime

from msgspec import Struct, field

from usage_assets.readers import Log, Message, Record
from usage_assets.readers.agents.claude_usage import Usage, thread_kind


class Request(Record):
    model: str | None = None


class Response(Record):
    request_id: str | None = field(default=None, name="requestId")
    stop_reason: str | None = None
    usage: Usage | None = None


class Attachment(Record):
    type: str | None = None
    source: str | None = None
    sent: Request | None = None
    came: Response | None = None


class SideLine(Record, rename="camel"):
    uuid: str | None = None
    timestamp: datetime | None = None
    session_id: str | None = None
    cwd: str | None = None
    git_branch: str | None = None
    attachment: Attachment | None = None


class SideCalls(Struct, omit_defaults=True):
    # The model is on a request's line, and the usage on a later line of the same source.
    models: dict[str, str | None] = {}

    def parse(self, line: SideLine, log: Log) -> Iterator[Message]:
        if not (entry := line.attachment) or entry.type != "model_call":
            return
        source = entry.source or "side"
        if entry.sent:
            self.models[source] = entry.sent.model
        if not (came := entry.came) or not came.usage:
            return
        if line.timestamp is None:
            raise ValueError("no timestamp")
        session_id = line.session_id or log.path.parents[2].name
        call = Message(
            message_id=came.request_id or line.uuid or f"{session_id}@{line.timestamp.isoformat()}",
            session_id=session_id,
            ts=line.timestamp,
            request_id=came.request_id or None,
            cwd=line.cwd,
            git_branch=line.git_branch or None,
            thread_kind=thread_kind(source) or "side",
            model=self.models.get(source),
            stop_reason=came.stop_reason,
        )
        yield came.usage.describe(call)
