"""What the stand-in service charged for."""

from collections import Counter
from collections.abc import Iterable
from datetime import datetime

from msgspec import Struct

TOKEN_KINDS = ("input_tokens", "output_tokens", "cache_read_tokens", "cache_create_tokens")

Totals = Counter[tuple[str, str, str]]
"""Tokens by model, speed and token kind."""


class Call(Struct, kw_only=True):
    """One billed call. The four token kinds are disjoint, as in the ledger."""

    ts: datetime
    # "anthropic", "openai" or "google": whose protocol was spoken.
    vendor: str
    model: str
    speed: str
    # "turn", "subagent", "killed", or a side call such as "title" or "compaction".
    purpose: str
    response_id: str
    request_id: str
    input_tokens: int
    output_tokens: int
    cache_read_tokens: int
    cache_create_tokens: int = 0
    # Parts of cache_create_tokens and of output_tokens.
    cache_create_1h_tokens: int = 0
    reasoning_tokens: int = 0

    @property
    def prompt_tokens(self) -> int:
        return self.input_tokens + self.cache_read_tokens + self.cache_create_tokens


def totals(calls: Iterable[Call]) -> Totals:
    summed: Totals = Counter()
    for call in calls:
        summed += Counter({(call.model, call.speed, k): getattr(call, k) for k in TOKEN_KINDS})
    return summed
