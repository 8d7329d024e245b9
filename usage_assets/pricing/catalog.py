"""genai-prices as a table: a strict look-up of names, and its prices flattened into rates."""

import re
from collections.abc import Iterator
from datetime import date, datetime, timedelta
from decimal import Decimal
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from genai_prices import types
from genai_prices.data import providers
from genai_prices.data_snapshot import find_provider_by_id

from usage_assets.config.prices import name_key
from usage_assets.pricing.names import BEDROCK_REGIONAL, is_local, spellings
from usage_assets.pricing.rate import MINUTES_IN_DAY, NO_PROMPT_LIMIT, Rate, midnight

PROVIDERS = {provider.id: provider for provider in providers}
# Google is last because it also resells the models of others.
MAKERS = (
    *("anthropic", "openai", "x-ai", "deepseek", "moonshotai", "zai", "minimax", "mistral"),
    *("cursor", "meta", "google"),
)
# Unlike a full date, these count as a version only if genai-prices matches the name too.
RELEASE_TAG = re.compile(r"-(?:preview|exp|latest|customtools|\d\d-\d\d(?:\d\d)?|[01]\d{2,3})$")
SPEED_CONTEXTS = {
    "fast": [{"speed": "fast"}, {"service_tier": "fast"}, {"service_tier": "priority"}],
    "flex": [{"service_tier": "flex"}],
    "ultrafast": [{"service_tier": "ultrafast"}],
    "batch": [{"processing": "batch"}],
}


class Listing(NamedTuple):
    """A logged model: every name that means it, most exact first, and its entry if any."""

    names: list[str]
    entry: types.ModelInfo | None = None
    # The maker's rates do not hold for it, as on Bedrock's regional endpoints.
    is_resold: bool = False


def look_up(model: str, vendor: str) -> Listing:
    """The maker's entry for a name, or else the vendor's."""
    names = spellings(model)
    if is_local(vendor):
        return Listing(names, is_resold=True)
    listing = _find(names, MAKERS)
    if regional := next(filter(BEDROCK_REGIONAL.match, names), None):
        entry = PROVIDERS["aws"].find_model(regional) if listing else _entry("aws", regional)
        # Older models carry no regional surcharge, and the maker's entry for them is fuller.
        if listing is None or _input_rate(entry) != _input_rate(listing.entry):
            return Listing(listing.names if listing else names, entry, is_resold=True)
    if listing is None and (seller := find_provider_by_id(providers, vendor)):
        listing = _find(names, (seller.id,))
    return listing or Listing(names)


def _input_rate(entry: types.ModelInfo | None) -> Decimal | None:
    return _above(-1, entry.get_prices(datetime.max).input_mtok) if entry else None


def _find(names: list[str], provider_ids: tuple[str, ...]) -> Listing | None:
    for position, name in enumerate(names):
        for provider_id in provider_ids:
            if entry := _entry(provider_id, name):
                # A plainer name may be another model: gpt-4o is not gpt-4o-2024-05-13.
                same = [other for other in names[position:] if _entry(provider_id, other) is entry]
                return Listing([*names[:position], *same, entry.id], entry)
    return None


def _entry(provider_id: str, name: str) -> types.ModelInfo | None:
    entries = _entries_by_name(provider_id)
    stem = name
    while name_key(stem) not in entries and (tag := RELEASE_TAG.search(stem)):
        stem = stem[: tag.start()]
    entry = entries.get(name_key(stem))
    return entry if entry and (stem == name or entry.is_match(name)) else None


@cache
def _entries_by_name(provider_id: str) -> dict[str, types.ModelInfo]:
    """Reads the text of each `contains` or `starts_with` rule as a whole name."""
    models = PROVIDERS[provider_id].models
    by_rule = {name_key(text): model for model in models[::-1] for text in _texts(model.match)}
    return {name_key(model.id): model for model in models} | by_rule


def _texts(rule: types.MatchLogic) -> Iterator[str]:
    if isinstance(rule, types.ClauseOr | types.ClauseAnd):
        for part in rule.or_ if isinstance(rule, types.ClauseOr) else rule.and_:
            yield from _texts(part)
    elif not isinstance(rule, types.ClauseRegex):
        yield from vars(rule).values()


def listed_rates(entry: types.ModelInfo, speed: str) -> Iterator[Rate]:
    """Asks genai-prices once for each span of days and minutes in which nothing changes."""
    contexts = SPEED_CONTEXTS.get(speed, [])
    variants = [variant for variant in entry.price_variants or () if variant.when in contexts]
    periods = entry.prices if isinstance(entry.prices, list) else []
    days, minutes = {date.min, date.max}, {0, MINUTES_IN_DAY}
    for constraint in [p.constraint for p in periods] + [v.constraint for v in variants]:
        if isinstance(constraint, types.StartDateConstraint):
            days.add(constraint.start_date)
        elif constraint is not None:
            minutes |= {
                t.hour * 60 + t.minute for t in (constraint.start_time, constraint.end_time)
            }

    for since, before in pairwise(map(midnight, sorted(days))):
        for minute_span in pairwise(sorted(minutes)):
            moment = since + timedelta(minutes=minute_span[0])
            active = [v.when for v in variants if not v.constraint or v.constraint.active(moment)]
            # With no variant in force, genai-prices would answer with the standard price.
            if active or speed == "standard":
                price = entry.get_prices(moment, active[0] if active else None)
                yield from _tiers(entry.id, speed, price, (since, before), minute_span)


def _tiers(
    model: str,
    speed: str,
    price: types.ModelPrice,
    days: tuple[datetime, datetime],
    minutes: tuple[int, int],
) -> Iterator[Rate]:
    # Billed by the request, the minute or the page, which logs do not count.
    if price.input_mtok is None or price.requests_kcount is not None:
        return
    tiered = [rate for rate in vars(price).values() if isinstance(rate, types.TieredPrices)]
    thresholds = {tier.start for rate in tiered for tier in rate.tiers}
    for above, up_to in pairwise(sorted({-1, *thresholds, NO_PROMPT_LIMIT})):
        uncached = _above(above, price.input_mtok)
        write = _above(above, price.cache_write_mtok, uncached)
        yield Rate(
            priced_model=model,
            priced_speed=speed,
            source="genai-prices",
            valid_from=days[0],
            valid_before=days[1],
            minute_from=minutes[0],
            minute_before=minutes[1],
            prompt_above=above,
            prompt_up_to=up_to,
            input=uncached,
            output=_above(above, price.output_mtok),
            cache_read=_above(above, price.cache_read_mtok, uncached),
            cache_write=write,
            cache_write_1h=_above(above, price.cache_write_1h_mtok, write),
            search_fee=_above(above, price.web_searches_kcount) / 1000,
        )


def _above(
    tokens: int, rate: Decimal | types.TieredPrices | None, otherwise: Decimal = Decimal(0)
) -> Decimal:
    if isinstance(rate, types.TieredPrices):
        return next((tier.price for tier in rate.tiers[::-1] if tier.start <= tokens), rate.base)
    return otherwise if rate is None else rate
