"""LiteLLM's spend logs and OpenRouter's activity by call. A call that an agent logged stays its."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC

from msgspec.structs import replace

from usage_assets.config.team import label
from usage_assets.readers import Log, Message, Reader


@dataclass(frozen=True)
class Export:
    gateway: str
    patterns = tuple(f"**/*.{kind}" for kind in ("csv", "tsv", "json", "jsonl", "gz", "parquet"))

    def companions(self, path: str) -> Iterable[str]:
        return ()

    def read(self, log: Log) -> Iterator[Message]:
        from usage_assets.readers.gateway_rows import GATEWAYS
        from usage_assets.readers.spreadsheet import Amounts, Times
        from usage_assets.readers.tables import contents, table_of

        layout, call_of = GATEWAYS[self.gateway]
        table, times, amounts = table_of(contents(log.path), [layout]), Times(), Amounts()
        when, spend, identifier = layout.required[:3]

        def messages() -> Iterator[Message]:
            for row in table:
                # A row of totals has no id, and a line that is cut comes again whole.
                if not row[identifier].text or row[when].line == table.cut_line:
                    continue
                if call := call_of(row):
                    at, cost = times.read(row[when]), amounts.read(row[spend])
                    message = Message(
                        message_id=call.id,
                        # One for each call, unless given: a session is always counted as a whole.
                        session_id=call.session_id or call.id,
                        ts=at.astimezone(UTC) if at.tzinfo else at.replace(tzinfo=UTC),
                        person=label(call.user) or None,
                        model=call.model,
                        vendor=call.seller,
                        input_tokens=call.input_tokens,
                        output_tokens=call.output_tokens,
                        cache_read_tokens=call.cache_read_tokens,
                        cache_create_tokens=call.cache_create_tokens,
                        reported_cost_usd=float(cost) if cost and cost > 0 else None,
                    )
                    yield message
                    if call.claude_session_id:
                        yield _in_session(message, call.claude_session_id)

        for row in table:
            times.note(row[when])
            amounts.note(row[spend])
        # All or nothing: a misread row could never be taken back out of the archive.
        yield from list(messages())


def _in_session(call: Message, session_id: str) -> Message:
    """Claude Code's totals hold calls that it does not log, so these must be parts of them."""
    return replace(
        call, provider="claude", session_id=session_id, is_copy=True, stop_reason="proxied"
    )


LITELLM = Reader(
    "litellm",
    tuple,
    [Export("litellm")],
    # These two may log no id of the response, or another than the gateway.
    drives={"openai": "codex", "azure": "codex", "google": "gemini", "vertex": "gemini"},
    rank=-1,
    is_agent=False,
)
OPENROUTER = Reader(
    "openrouter",
    tuple,
    [Export("openrouter")],
    drives={"openrouter": "codex"},
    rank=-1,
    is_agent=False,
)
