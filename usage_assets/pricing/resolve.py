"""One model's rates from three layers: the user's config over the overlay over the catalogues."""

from collections.abc import Iterator
from datetime import date
from decimal import Decimal
from typing import Any

import msgspec
from msgspec.structs import replace

from usage_assets.config.prices import TOKEN_RATES, Alias, Price, Prices, name_key
from usage_assets.errors import UserError
from usage_assets.home import config_file
from usage_assets.pricing import overlay
from usage_assets.pricing.catalog import Catalog, Listing, catalog, listed_rates
from usage_assets.pricing.names import SPEED_SUFFIX
from usage_assets.pricing.rate import Rate, clipped, scaled, stacked
from usage_assets.tokens import RATE_PARENTS

# Bedrock's ARNs, the longest real names, stay under 200 characters.
LONGEST_NAME = 500
# A rate reached through several layers is credited to the last of them in this list.
SOURCES = ("genai-prices", "model-prices", "overlay", "config", "estimate")


def _precedence(price: Price) -> tuple[int, int, date, bool]:
    """The latest start wins, then the highest tier, so entries need no upper bounds."""
    return -price.since.toordinal(), -price.prompt_above, price.before, price.only_speed is None


class Layer:
    """An agent's prices, indexed by name. Each name's entries are in order of precedence."""

    def __init__(self, source: str, table: Prices, provider: str) -> None:
        self.source = source
        self.prices: dict[str, list[tuple[str, Price]]] = {}
        self.aliases: dict[str, list[Alias]] = {}
        for price in sorted(table.rates, key=_precedence):
            for name in price.models:
                self.prices.setdefault(name_key(name), []).append((name, price))
        aliases = (alias for alias in table.aliases if alias.only_provider in (None, provider))
        for alias in sorted(
            aliases, key=lambda a: (not a.provider, -a.since.toordinal(), a.before)
        ):
            self.aliases.setdefault(name_key(alias.name), []).append(alias)


def resolve(
    model: str, vendor: str, speed: str, prices: Prices, provider: str, table: bytes | None
) -> list[Rate]:
    if len(model) > LONGEST_NAME:
        return []
    layers = Layer("config", prices, provider), Layer("overlay", overlay(), provider)
    rates = Resolver(*layers, catalog(table)).rates(model, vendor, speed)
    rates.sort(key=lambda rate: (rate.valid_from, rate.minute_from, rate.prompt_above))
    return [
        replace(
            rate,
            **{key: round(getattr(rate, key), 6) for key in (*TOKEN_RATES, "search_fee")},
            us_multiplier=Decimal("1.1" if "claude" in rate.priced_model.lower() else 1),
        )
        for rate in rates
    ]


class Resolver(msgspec.Struct, frozen=True):
    config: Layer
    overlay: Layer
    catalog: Catalog
    # An alias is followed once: its target may be another spelling of its own name.
    followed: tuple[Alias, ...] = ()

    def rates(self, model: str, vendor: str, speed: str) -> list[Rate]:
        listing = self.catalog.look_up(model, vendor)
        suffix = SPEED_SUFFIX.search(name := model.strip().lower())
        if suffix and speed in ("standard", suffix[1]) and not self._is_known(listing):
            listing, speed = self.catalog.look_up(SPEED_SUFFIX.sub("", name), vendor), suffix[1]
        layers = (self.config,) if listing.is_resold else (self.config, self.overlay)
        return self._layered(listing, speed, layers)

    def _is_known(self, listing: Listing) -> bool:
        return listing.entry is not None or any(
            key in layer.prices or key in layer.aliases
            for key in map(name_key, listing.names)
            for layer in (self.config, self.overlay)
        )

    def _layered(self, listing: Listing, speed: str, layers: tuple[Layer, ...]) -> list[Rate]:
        if not layers:
            return list(listed_rates(listing.entry, speed, listing.source)) if listing.entry else []
        top = layers[0]
        below = self._layered(listing, speed, layers[1:])
        if top is self.config and listing.surcharge:
            regional, factor = listing.surcharge
            below = [replace(scaled(rate, factor), priced_model=regional) for rate in below]
        rates: list[Rate] = []
        for key in dict.fromkeys(map(name_key, listing.names)):
            aliased = [
                rate
                for alias in top.aliases.get(key, ())
                if alias not in self.followed
                for rate in self._aliased(alias, speed, top.source)
            ]
            for name, price in top.prices.get(key, ()):
                if price.only_speed == speed != "standard":
                    basis = self._layered(listing, "standard", layers)
                elif price.only_speed in (None, speed):
                    basis = stacked(aliased + below)
                else:
                    continue
                own = _priced(name, price, speed, top.source, basis)
                rates += clipped(own, price.since, price.before, price.prompt_above)
            rates += aliased
        return stacked(rates + below)

    def _aliased(self, alias: Alias, speed: str, source: str) -> list[Rate]:
        onward = replace(self, followed=(*self.followed, alias))
        rates = onward.rates(alias.model, "", speed)
        if not rates and not self._is_known(
            self.catalog.look_up(SPEED_SUFFIX.sub("", alias.model), "")
        ):
            raise UserError(
                f"The alias {alias.name!r} in {config_file()} points to {alias.model!r}, "
                "which has no price. Correct the name, or price it under [[prices.rates]]."
            )
        source = "estimate" if alias.estimate else source
        return [_credited(rate, source) for rate in clipped(rates, alias.since, alias.before)]


def _priced(name: str, price: Price, speed: str, source: str, basis: list[Rate]) -> Iterator[Rate]:
    """An entry as rates, in order of precedence. `basis` is what it multiplies or replaces."""
    if price.times is not None:
        for rate in basis:
            yield _credited(replace(scaled(rate, price.times), priced_speed=speed), source)
        return
    # The overlay is complete; a user's override takes what it leaves out from the list price.
    for rate in basis if source == "config" else ():
        yield replace(rate, priced_speed=speed, source=source, **_amounts(price, rate))
    yield Rate(priced_model=name, priced_speed=speed, source=source, **_amounts(price, None))


def _amounts(price: Price, listed: Rate | None) -> dict[str, Any]:
    """A cache rate left out keeps its listed proportion to its parent, or else equals it."""
    amounts = {key: getattr(price, key) for key in (*TOKEN_RATES, "search_fee")}
    for key, parent in RATE_PARENTS.items():
        if amounts[key] is None:
            amounts[key] = amounts[parent]
            if listed and getattr(listed, parent):
                amounts[key] = amounts[parent] * getattr(listed, key) / getattr(listed, parent)
    if price.search_fee is None:
        amounts["search_fee"] = listed.search_fee if listed else Decimal(0)
    return amounts


def _credited(rate: Rate, source: str) -> Rate:
    return replace(rate, source=max(rate.source, source, key=SOURCES.index))
