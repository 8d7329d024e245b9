"""The catalogues as one table: a strict look-up of names, and prices flattened into rates."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import date, datetime, timedelta
from decimal import Decimal
from functools import cache, lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

from genai_prices import data, types
from genai_prices.data_snapshot import find_provider_by_id

from usage_assets.config.prices import TOKEN_RATES, name_key
from usage_assets.pricing import snapshot
from usage_assets.pricing.makers import is_anothers
from usage_assets.pricing.names import (
    BEDROCK_REGIONAL,
    OPEN_WEIGHTS,
    is_local,
    regional_name,
    spellings,
)
from usage_assets.pricing.rate import MINUTES_IN_DAY, NO_PROMPT_LIMIT, Rate, midnight
from usage_assets.tokens import RATE_PARENTS

MAKERS = (
    *("anthropic", "openai", "x-ai", "deepseek", "moonshotai", "zai", "minimax", "mistral"),
    *("cursor", "meta", "google"),
)
# Unlike a full date, these count as a version only if genai-prices matches the name too.
RELEASE_TAG = re.compile(r"-(?:preview|exp|latest|customtools|\d\d-\d\d(?:\d\d)?|[01]\d{2,3})$")
REGIONAL_SURCHARGE = Decimal("1.1")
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
    # The maker's rates do not hold for it, as on a local backend.
    is_resold: bool = False
    # On a cloud's regional endpoints: the name there, and its multiple of the maker's rates.
    surcharge: tuple[str, Decimal] | None = None
    source: str = "genai-prices"


class Catalog:
    def __init__(self, providers: Iterable[types.Provider]) -> None:
        self.providers = {provider.id: provider for provider in providers}
        self._entries_by_name = cache(self._index)

    @classmethod
    def parse(cls, table: bytes) -> "Catalog":
        # The library reads a table only as part of a download. Its version is pinned.
        return cls(types._providers_from_raw(json.loads(table)))

    def over(self, earlier: "Catalog") -> "Catalog":
        """With the models that only the earlier table has."""
        merged = self.providers | earlier.providers
        for key in self.providers.keys() & earlier.providers.keys():
            models = self.providers[key].models
            known = {model.id for model in models}
            left_out = [model for model in merged[key].models if model.id not in known]
            merged[key] = replace(merged[key], models=models + left_out)
        return Catalog(merged.values())

    def models(self, provider_id: str) -> list[types.ModelInfo]:
        """Where two have one name, the first holds. The second catalogue loads on first use."""
        own = self.providers[provider_id].models if provider_id in self.providers else []
        return own + _pinned_snapshot() if provider_id == snapshot.NAME else own

    def look_up(self, model: str, vendor: str) -> Listing:
        """The maker's entry in genai-prices, the vendor's, or the maker's in model-prices."""
        names = spellings(model)
        if is_local(vendor):
            return Listing(names, is_resold=True)
        listing = self._find(names, MAKERS)
        if regional := next(filter(BEDROCK_REGIONAL.match, names), None):
            if listing and listing.entry:
                return _regional(listing, listing.entry, self.providers["aws"].find_model(regional))
            return Listing(names, self._entry("aws", regional), is_resold=True)
        if listing and listing.entry and (region := regional_name(listing.entry.id, vendor)):
            return listing._replace(surcharge=(region, REGIONAL_SURCHARGE))
        if listing is None or names[0].startswith(OPEN_WEIGHTS):
            seller = find_provider_by_id([*self.providers.values()], vendor)
            listing = (seller and self._find(names, (seller.id,), resold=True)) or listing
        return listing or self._find_in_snapshot(names) or Listing(names)

    def _find_in_snapshot(self, names: list[str]) -> Listing | None:
        entry = next(filter(None, (self._entry(snapshot.NAME, name) for name in names)), None)
        return Listing([*names, entry.id], entry, source=snapshot.NAME) if entry else None

    def _find(
        self, names: list[str], sellers: tuple[str, ...], *, resold: bool = False
    ) -> Listing | None:
        for position, name in enumerate(names):
            for seller in sellers:
                entry = self._entry(seller, name)
                # Gemma is free from its maker, and is listed with no price.
                is_priced = entry and entry.get_prices(datetime.max).input_mtok is not None
                if entry and is_priced and (resold or not is_anothers(seller, name)):
                    # A plainer name may be another model: gpt-4o is not gpt-4o-2024-05-13.
                    same = [one for one in names[position:] if self._entry(seller, one) is entry]
                    return Listing([*names[:position], *same, entry.id], entry)
        return None

    def _entry(self, provider_id: str, name: str) -> types.ModelInfo | None:
        entries = self._entries_by_name(provider_id)
        stem = name
        while name_key(stem) not in entries and (tag := RELEASE_TAG.search(stem)):
            stem = stem[: tag.start()]
        entry = entries.get(name_key(stem))
        return entry if entry and (stem == name or entry.is_match(name)) else None

    def _index(self, provider_id: str) -> dict[str, types.ModelInfo]:
        """Reads the text of each `contains` or `starts_with` rule as a whole name."""
        models = self.models(provider_id)
        by_rule = {name_key(text): model for model in models[::-1] for text in _texts(model.match)}
        return {name_key(model.id): model for model in models} | by_rule


@lru_cache(maxsize=2)
def catalog(table: bytes | None = None) -> Catalog:
    """The pinned table, under the one that `prices update` took."""
    return Catalog.parse(table).over(catalog(None)) if table else Catalog(data.providers)


@cache
def _pinned_snapshot() -> list[types.ModelInfo]:
    [provider] = types._providers_from_raw([snapshot.pinned().provider()])
    return provider.models


def _regional(listing: Listing, makers: types.ModelInfo, aws: types.ModelInfo | None) -> Listing:
    """Bedrock's entries lack tiers and dates, so the maker's is scaled where it fits."""
    if aws:
        here, there = (entry.get_prices(datetime.max) for entry in (aws, makers))
        pairs = (here.input_mtok, there.input_mtok), (here.output_mtok, there.output_mtok)
        factors = {_above(-1, own) / (_above(-1, listed) or Decimal(1)) for own, listed in pairs}
        if factors == {1}:
            return listing
        if len(factors) == 1:
            return Listing([aws.id, *listing.names], makers, surcharge=(aws.id, factors.pop()))
    return Listing(listing.names, aws, is_resold=True)


def _texts(rule: types.MatchLogic) -> Iterator[str]:
    if isinstance(rule, types.ClauseOr | types.ClauseAnd):
        for part in rule.or_ if isinstance(rule, types.ClauseOr) else rule.and_:
            yield from _texts(part)
    elif not isinstance(rule, types.ClauseRegex):
        yield from vars(rule).values()


def listed_rates(entry: types.ModelInfo, speed: str, source: str = "") -> Iterator[Rate]:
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
                yield from _tiers(entry.id, speed, source, price, (since, before), minute_span)


def _tiers(
    model: str,
    speed: str,
    source: str,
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
        amounts: dict[str, Any] = {}
        for key in TOKEN_RATES:
            otherwise = amounts.get(RATE_PARENTS.get(key, key), Decimal(0))
            amounts[key] = _above(above, getattr(price, f"{key}_mtok", None), otherwise)
        yield Rate(
            priced_model=model,
            priced_speed=speed,
            source=source,
            valid_from=days[0],
            valid_before=days[1],
            minute_from=minutes[0],
            minute_before=minutes[1],
            prompt_above=above,
            prompt_up_to=up_to,
            search_fee=_above(above, price.web_searches_kcount) / 1000,
            **amounts,
        )


def _above(
    tokens: int, rate: Decimal | types.TieredPrices | None, otherwise: Decimal = Decimal(0)
) -> Decimal:
    if isinstance(rate, types.TieredPrices):
        return next((tier.price for tier in rate.tiers[::-1] if tier.start <= tokens), rate.base)
    return otherwise if rate is None else rate
