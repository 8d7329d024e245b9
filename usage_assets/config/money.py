"""[[contracts]], [[plans]], [[exchange_rates]] and [bills]: from list price to real money."""

import re
from collections.abc import Sequence
from datetime import date, timedelta
from decimal import Decimal
from itertools import combinations

import msgspec

from usage_assets.config.prices import Dated, name_key
from usage_assets.config.section import Section
from usage_assets.config.team import label

Names = str | tuple[str, ...]
VENDORS = {"anthropic": "Anthropic", "openai": "OpenAI", "cursor": "Cursor", "github": "GitHub"}


def labels(names: Names) -> list[str]:
    return sorted(set(map(label, [names] if isinstance(names, str) else names)))


def _check_number(key: str, value: Decimal, most: int, decimals: int, meaning: str) -> None:
    if not (value.is_finite() and 0 <= value <= most and value == round(value, decimals)):
        raise ValueError(
            f"`{key}` is {value}, but it is {meaning}: "
            f"from 0 to {most:,}, with at most {decimals} decimals"
        )


class Scope(Dated, frozen=True, kw_only=True):
    """The calls that an entry is about. Its days are those of the warehouse's time zone."""

    model: str = "*"
    provider: Names = ()
    account: str | None = None

    @property
    def precedence(self) -> tuple[int, int, int, date]:
        """The lowest wins: the most fields named, the longest pattern, and the latest start."""
        named = sum(map(bool, (self.model != "*", self.provider, self.account)))
        return -named, -len(self.model.replace("*", "")), -self.since.toordinal(), self.before

    def is_like(self, other: "Scope") -> bool:
        return (
            name_key(self.model) == name_key(other.model)
            and labels(self.provider) == labels(other.provider)
            and label(self.account or "") == label(other.account or "")
        )


class Contract(Scope, frozen=True, kw_only=True):
    times: Decimal

    def __post_init__(self) -> None:
        self.check_dates(self.model)
        _check_number("times", self.times, 2, 6, "the share of list price paid, 0.8 for 20% off")


class Plan(Scope, frozen=True, kw_only=True):
    """A fee for each of `people`, or one fee if it names nobody, and the use that it pays for."""

    name: str
    provider: Names
    monthly_usd: Decimal
    since: date = msgspec.field(name="from")
    people: Names | None = None

    def __post_init__(self) -> None:
        self.check_dates(self.name)
        _check_number("monthly_usd", self.monthly_usd, 10**7, 2, "dollars a month for one seat")
        if not self.name.strip() or not all(labels(self.provider) or [""]):
            raise ValueError("A plan needs a `name` and a `provider`, such as claude")
        if self.since.year < 2020:
            raise ValueError(f"{self.name!r}: `from` is the day of the first fee, not {self.since}")
        if not all(self.holders or [""]) and self.people is not None:
            raise ValueError(f"{self.name!r}: name somebody in `people`, or leave it out")

    @property
    def holders(self) -> list[str]:
        """The people with a seat. An empty name stands for anybody."""
        return [""] if self.people is None else labels(self.people)


class ExchangeRate(Section, frozen=True):
    currency: str
    per_usd: Decimal
    since: date = msgspec.field(name="from")
    before: date | None = None

    def __post_init__(self) -> None:
        if not re.fullmatch("[A-Z]{3}", self.code):
            raise ValueError(f"{self.currency!r} is not a currency code such as EUR")
        _check_number("per_usd", self.per_usd, 10**7, 12, f"what one dollar costs in {self.code}")
        if not self.per_usd or not self.covers(self.since):
            raise ValueError(f"{self.code}: give a rate above 0, and `from` earlier than `before`")

    @property
    def code(self) -> str:
        return self.currency.strip().upper()

    def covers(self, day: date) -> bool:
        """Without `before` it ends with its month, so that a forgotten rate is never a guess."""
        if self.before is None:
            return self.since <= day and day.replace(day=1) <= self.since
        return self.since <= day <= self.before - timedelta(days=1)


class BillScope(Section, frozen=True):
    # The lines of the bill that agents cause: those of any of these keys or workspaces.
    keys: Names = ()
    workspaces: Names = ()
    # The ledger's accounts that the bill pays for.
    accounts: Names = ()


class Bills(Section, frozen=True):
    # The check fails on a gap above both.
    tolerance_usd: Decimal = Decimal(1)
    tolerance_percent: Decimal = Decimal(2)
    anthropic: BillScope = BillScope()
    openai: BillScope = BillScope()
    cursor: BillScope = BillScope()
    github: BillScope = BillScope()

    def __post_init__(self) -> None:
        _check_number("tolerance_usd", self.tolerance_usd, 10**9, 2, "dollars")
        _check_number("tolerance_percent", self.tolerance_percent, 100, 4, "a share of the bill")


def check_terms(
    contracts: Sequence[Contract], plans: Sequence[Plan], rates: Sequence[ExchangeRate]
) -> None:
    """Refuse entries that contradict each other, or that would charge a seat twice."""
    for one, other in combinations(contracts, 2):
        if (one.since, one.before) == (other.since, other.before) and one.is_like(other):
            raise ValueError(f"Two contracts for {one.model!r} cover the same calls; remove one")
    for plan, twin in combinations(plans, 2):
        overlap = max(plan.since, twin.since) < min(plan.before, twin.before)
        is_same = overlap and label(plan.name) == label(twin.name) and plan.is_like(twin)
        if is_same and set(plan.holders) & set(twin.holders):
            raise ValueError(
                f"Two entries charge for the same seat of {plan.name!r}. "
                f"End the earlier one with `before = {max(plan.since, twin.since)}`"
            )
    seen = set()
    for rate in rates:
        if (rate.code, rate.since) in seen:
            raise ValueError(f"{rate.code} has two rates from {rate.since}; remove one")
        seen.add((rate.code, rate.since))
