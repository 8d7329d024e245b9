"""The calls of a Grok Build turn that never ended. Only its debug log has them.

They count once Grok, opening the session again, has noted the turn as interrupted. Until then the
turn may yet end, and report them itself.
"""

from collections.abc import Iterator
from datetime import datetime

from msgspec import Raw, Struct

from usage_assets.readers import Count, Log, Message, Record, decode


class Details(Record):
    prompt_id: str | None = None
    new_model: str | None = None
    prompt_tokens: Count = None
    cached_prompt_tokens: Count = None
    completion_tokens: Count = None


class DebugLine(Record):
    ts: datetime | None = None
    sid: str | None = None
    msg: str | None = None
    # Each kind of line has fields of its own.
    ctx: Raw = Raw(b"{}")


class Interruptions(Struct, omit_defaults=True):
    # Both by session.
    models: dict[str, str | None] = {}
    unreported: dict[str, list[tuple[datetime, Details]]] = {}

    def parse(self, line: DebugLine, log: Log) -> Iterator[Message]:
        if (session := line.sid) is None or line.ts is None:
            return
        match line.msg:
            case "backend_search: model switch":
                self.models[session] = decode(line.ctx, Details).new_model
            case "shell.turn.inference_done":
                self.unreported.setdefault(session, []).append((line.ts, decode(line.ctx, Details)))
            case "shell.handle_prompt.start" | "shell.handle_prompt.done":
                self.unreported.pop(session, None)
            case "load_session: interrupted turn recorded":
                prompt = decode(line.ctx, Details).prompt_id or session
                for ts, call in self.unreported.pop(session, ()):
                    yield Message(
                        message_id=f"{prompt}:{ts:%Y%m%dT%H%M%S.%f}",
                        session_id=session,
                        ts=ts,
                        model=self.models.get(session),
                        input_tokens=call.prompt_tokens,
                        output_tokens=call.completion_tokens,
                        cache_read_tokens=call.cached_prompt_tokens,
                        input_includes_cache=True,
                    )
