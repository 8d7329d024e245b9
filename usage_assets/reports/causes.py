"""The words of an explanation: what its parts are called, and its leading sentences."""

from collections.abc import Iterator
from decimal import Decimal
from typing import NamedTuple

from usage_assets.reports.filters import Row
from usage_assets.tokens import KINDS
from usage_assets.words import counted, dollars, rounded

MOST_CAUSES = 3

TITLES = {
    "token_type": "Kind of token",
    "context_size": "Context size",
    "cache_rebuild": "Context sent again",
    "thread": "Thread",
    "tool": "Tool called",
    "model": "Model",
    "session": "Session",
}
_LABELS = {
    "token_type": {
        **{kind.name: kind.heading for kind in KINDS},
        "input": "Uncached input",
        "web_search": "Web searches",
        "reported": "As the agent reported",
    },
    "context_size": {
        "under_50k": "Under 50K",
        "50k_to_100k": "50K to 100K",
        "100k_to_200k": "100K to 200K",
        "200k_to_500k": "200K to 500K",
        "500k_or_more": "500K or more",
        "unknown": "Not logged by call",
    },
    "cache_rebuild": {
        "pause": "After a pause",
        "model_change": "After a change of model",
        "other_miss": "After another miss",
        "none": "Everything else",
    },
    "thread": {
        "main": "Main thread",
        "subagent": "Subagent: type not logged",
        "unlogged": "Not logged by call",
        "daily_totals": "Imported daily totals",
    },
    "tool": {"none": "No tool logged"},
}
_LONG_CONTEXTS = ("100k_to_200k", "200k_to_500k", "500k_or_more")
# {cost} is the dollars with their share, and {calls} how many calls had a part in them.
_SENTENCES = {
    **{kind.name: kind.heading + " cost {cost}, for {tokens} tokens." for kind in KINDS},
    "cache_read": "Re-reading context cost {cost}: {calls} read {tokens} tokens from the cache.",
    "cache_create": "Writing context to the cache cost {cost}, for {tokens} tokens.",
    "input": "Input that was not cached cost {cost}, for {tokens} tokens.",
    "output": "The model's output cost {cost}, for {tokens} tokens, reasoning included.",
    "web_search": "Web searches cost {cost}.",
    "reported": "Costs that the agent reported, which cannot be split by token, came to {cost}.",
    "long_context": "{calls} with a context of 100K tokens or more cost {cost}.",
    "pause": "Rebuilding the cache after a pause cost {cost}, in {calls}.",
    "model_change": "Rebuilding the cache after a change of model cost {cost}, in {calls}.",
    "other_miss": "Context that missed the cache with no pause or change of model cost {cost}.",
    "subagent": "Subagents cost {cost}, in {calls}.",
    "compaction": "Compacting the context cost {cost}, in {calls}.",
}


class Part(NamedTuple):
    name: str
    label: str
    cost_usd: Decimal
    # How many calls have a share in it. One call may be in several parts of a split.
    events: int


def label(split: str, name: str) -> str:
    if known := _LABELS.get(split, {}).get(name):
        return known
    first, _, rest = name.partition(":")
    if split == "thread":
        return f"Subagent: {rest}" if rest else name.capitalize()
    return f"{first} {rest}" if split == "session" else name


def in_order(split: str, parts: list[Part]) -> list[Part]:
    """Costliest first, except where the parts have an order of their own."""
    if split in ("context_size", "cache_rebuild"):
        return sorted(parts, key=lambda part: list(_LABELS[split]).index(part.name))
    return sorted(parts, key=lambda part: (-part.cost_usd, part.name))


def folded(parts: list[Part], most: int) -> list[Part]:
    """At most so many parts, with the same sum."""
    if len(parts) <= most:
        return parts
    return [*parts[: most - 1], _summed("others", "All others", parts[most - 1 :])]


def leading(by: dict[str, list[Part]], totals: Row, unit: str) -> list[str]:
    """The costliest among the kinds of token and the habits that a user could change."""
    if not (cost := totals["cost_usd"]):
        return []
    ranked = sorted([*by["token_type"], *_habits(by)], key=lambda part: -part.cost_usd)
    return [
        _SENTENCES[part.name].format(
            cost=f"{dollars(part.cost_usd)} ({share(part.cost_usd, cost)})",
            calls=counted(part.events, unit),
            tokens=rounded(totals.get(f"{part.name}_tokens", 0)),
        )
        for part in ranked[:MOST_CAUSES]
        if part.cost_usd
    ]


def share(part: Decimal, whole: Decimal) -> str:
    return "<1%" if 0 < part < whole / 200 else f"{part / whole:.0%}"


def _habits(by: dict[str, list[Part]]) -> Iterator[Part]:
    yield _summed("long_context", "", [p for p in by["context_size"] if p.name in _LONG_CONTEXTS])
    yield from (part for part in by["cache_rebuild"] if part.name != "none")
    for kind in ("subagent", "compaction"):
        yield _summed(kind, "", [p for p in by["thread"] if p.name.partition(":")[0] == kind])


def _summed(name: str, label: str, parts: list[Part]) -> Part:
    cost = sum((part.cost_usd for part in parts), Decimal(0))
    return Part(name, label, cost, sum(part.events for part in parts))
