"""Made-up calls and what they add up to.

The arithmetic shares nothing with `usage_assets.pricing`, so that each can check the other.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal

# Long-context rates start above 200,000 tokens, so every prompt stays below that.
MAX_PROMPT_TOKENS = 190_000

# Dollars per million tokens: input, output, cache read, five-minute and one-hour cache write.
# Only models whose list price has never changed for such prompts belong here.
RATES = {
    model: tuple(map(Decimal, rates.split()))
    for model, rates in {
        "claude-opus-4-6": "5 25 0.5 6.25 10",
        "claude-sonnet-4-6": "3 15 0.3 3.75 6",
        "claude-haiku-4-5-20251001": "1 5 0.1 1.25 2",
        "gpt-5.4": "2.5 15 0.25 0 0",
        "gpt-5.3-codex": "1.75 14 0.175 0 0",
        "gemini-3.1-pro-preview": "2 12 0.2 0 0",
        "gemini-3-flash-preview": "0.5 3 0.05 0 0",
    }.items()
}


@dataclass(slots=True)
class Call:
    """One model response. The token counts are disjoint, and output includes reasoning."""

    at: float
    model: str
    follows_prompt: bool
    input: int
    output: int
    cache_read: int
    cache_write_5m: int = 0
    cache_write_1h: int = 0

    @property
    def cache_write(self) -> int:
        return self.cache_write_5m + self.cache_write_1h

    @property
    def reasoning(self) -> int:
        return self.output // 3

    @property
    def cost_usd(self) -> Decimal:
        counts = self.input, self.output, self.cache_read, self.cache_write_5m, self.cache_write_1h
        pairs = zip(counts, RATES[self.model], strict=True)
        return sum((count * rate for count, rate in pairs), Decimal()) / 1_000_000


@dataclass(frozen=True)
class Totals:
    """What a report must say. The fields are named as its columns are."""

    events: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cache_read_tokens: int = 0
    cache_create_tokens: int = 0
    cost_usd: Decimal = Decimal()

    @classmethod
    def of(cls, calls: Iterable[Call]) -> "Totals":
        calls = list(calls)
        return cls(
            len(calls),
            sum(call.input for call in calls),
            sum(call.output for call in calls),
            sum(call.cache_read for call in calls),
            sum(call.cache_write for call in calls),
            sum((call.cost_usd for call in calls), Decimal()),
        )

    def __add__(self, other: "Totals") -> "Totals":
        return Totals(**{name: value + vars(other)[name] for name, value in vars(self).items()})
