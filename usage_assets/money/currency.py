"""Dollars in another currency, at the rates that the user gives."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import date
from decimal import Decimal

from usage_assets.errors import UserError
from usage_assets.home import config_hint
from usage_assets.ledger.store.days import ledger_zone, today
from usage_assets.ledger.store.ledger import Ledger
from usage_assets.money import models, months
from usage_assets.money.cents import to_cents
from usage_assets.reports.filters import Row
from usage_assets.reports.query import Report

_FROZEN_RATES = """
    select strftime(month, '%Y-%m'), per_usd
    from closings semi join closed_months using (recorded_at)
"""


def rates_on(ledger: Ledger, last_day: date) -> dict[str, Decimal]:
    """What a dollar costs in each currency at the end of a period, or today if that is earlier."""
    day = min(last_day, today(ledger_zone(ledger)))
    rates = sorted(ledger.config.exchange_rates, key=lambda rate: rate.since)
    return {rate.code: rate.per_usd for rate in rates if rate.covers(day)}


def rate_of(
    ledger: Ledger, currency: str, last_day: date, frozen: Mapping[str, Decimal] | None = None
) -> Decimal:
    rates = {"USD": Decimal(1), **rates_on(ledger, last_day), **(frozen or {})}
    if currency not in rates:
        day = min(last_day, today(ledger_zone(ledger)))
        lines = (
            f"[[exchange_rates]]\ncurrency = {currency!r}\n"
            f"per_usd = 1.00  # put in what one dollar costs\nfrom = {day.replace(day=1)}"
        )
        raise UserError(f"There is no rate for {currency} on {day}. {config_hint(lines)}")
    return rates[currency]


def monthly_rates(ledger: Ledger, currency: str, wanted: set[str]) -> dict[str, Decimal]:
    """For months named as 2026-05. A closed one keeps the rate that it closed with."""
    frozen = dict(ledger.execute(models.query(_FROZEN_RATES, "closed_months")).fetchall())
    return {
        month: rate_of(ledger, currency, months.last_day(months.named(month)), frozen.get(month))
        for month in sorted(wanted)
    }


def at_todays_rate(ledger: Ledger, found: Report, currency: str | None) -> Report:
    """For a report that looks ahead: each amount in the currency too, named without `_usd`."""
    if not currency:
        return found
    rate = rate_of(ledger, currency, date.max)
    amounts = [name.removesuffix("_usd") for name in found.columns if name.endswith("_usd")]

    def converted(row: Row) -> Row:
        known = [name for name in amounts if f"{name}_usd" in row]
        return row | {name: to_cents(row[f"{name}_usd"] * rate) for name in known}

    return replace(
        found,
        columns=(*found.columns, *amounts, "currency", "per_usd"),
        rows=[converted(row) | {"currency": currency, "per_usd": rate} for row in found.rows],
        totals=converted(found.totals),
    )
