"""A rate, the calls that it covers, and how rates are laid over one another."""

from collections.abc import Iterable, Iterator
from datetime import date, datetime, time
from decimal import Decimal

from msgspec import Struct
from msgspec.structs import replace

from usage_assets.config.prices import TOKEN_RATES

MINUTES_IN_DAY = 24 * 60
NO_PROMPT_LIMIT = 2**63 - 1
BOUNDS = (
    ("valid_from", "valid_before"),
    ("minute_from", "minute_before"),
    ("prompt_above", "prompt_up_to"),
)


def midnight(day: date) -> datetime:
    return datetime.combine(day, time.min)


class Rate(Struct, frozen=True, kw_only=True):
    """USD per million tokens, and per search, for the calls within three pairs of bounds.

    A call matches if valid_from <= its UTC time < valid_before, minute_from <= its minute of
    the day < minute_before, and prompt_above < its prompt tokens <= prompt_up_to.
    """

    priced_model: str
    priced_speed: str
    source: str
    valid_from: datetime = midnight(date.min)
    valid_before: datetime = midnight(date.max)
    minute_from: int = 0
    minute_before: int = MINUTES_IN_DAY
    prompt_above: int = -1
    prompt_up_to: int = NO_PROMPT_LIMIT
    input: Decimal
    output: Decimal
    cache_read: Decimal
    cache_write: Decimal
    cache_write_1h: Decimal
    search_fee: Decimal
    us_multiplier: Decimal = Decimal(1)


def scaled(rate: Rate, factor: Decimal) -> Rate:
    return replace(rate, **{key: getattr(rate, key) * factor for key in TOKEN_RATES})


def clipped(rates: Iterable[Rate], since: date, before: date, above: int = -1) -> list[Rate]:
    """The parts of the rates that lie within these days and above this prompt size."""
    parts = (
        replace(
            rate,
            valid_from=max(rate.valid_from, midnight(since)),
            valid_before=min(rate.valid_before, midnight(before)),
            prompt_above=max(rate.prompt_above, above),
        )
        for rate in rates
    )
    return [part for part in parts if _overlap(part, part)]


def stacked(rates: Iterable[Rate]) -> list[Rate]:
    """Rates with no overlap: each keeps what no earlier one covers."""
    kept: list[Rate] = []
    for rate in rates:
        parts = [rate]
        for cover in kept:
            parts = [rest for part in parts for rest in _outside(part, cover)]
        kept += parts
    return kept


def _overlap(one: Rate, other: Rate) -> bool:
    return all(
        getattr(one, low) < getattr(other, high) and getattr(other, low) < getattr(one, high)
        for low, high in BOUNDS
    )


def _outside(rate: Rate, cover: Rate) -> Iterator[Rate]:
    if not _overlap(rate, cover):
        yield rate
        return
    for low, high in BOUNDS:
        start, end = getattr(cover, low), getattr(cover, high)
        if getattr(rate, low) < start:
            yield replace(rate, **{high: start})
            rate = replace(rate, **{low: start})
        if end < getattr(rate, high):
            yield replace(rate, **{low: end})
            rate = replace(rate, **{high: end})
