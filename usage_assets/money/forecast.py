"""Where the open month's charges will end, by team."""

from collections import defaultdict
from collections.abc import Mapping
from datetime import date, timedelta
from decimal import Decimal
from math import sqrt
from statistics import fmean
from typing import NamedTuple

from usage_assets.ledger.store.days import ledger_zone, today
from usage_assets.ledger.store.ledger import Ledger
from usage_assets.money import chargeback, models, months
from usage_assets.money.cents import to_cents
from usage_assets.money.currency import at_todays_rate
from usage_assets.money.selection import conditions
from usage_assets.reports.filters import Filters, Row
from usage_assets.reports.query import Report

HISTORY_DAYS = 56
# A day counts half as much as one this many days later.
_HALF_LIFE = 21
# Standard deviations to either side that hold four outcomes in five.
_RANGE = 1.28
# The standard deviation of the pace itself: use grows and shrinks, however steady its days were.
_DRIFT = 0.1
_AMOUNTS = ("charged_usd", "fees_due_usd", "forecast_usd", "low_usd", "high_usd")
_FILTERS = ("team", "person", "cost_centre", "provider", "account")

# One statement, so that the events are read once.
_KNOWN = """
    select
        (select list((team, day, usd::double)) from (
            select team, day, sum(list_cost_usd * times) as usd
            from charges
            where kind = 'use' and plan is null and {condition}
            group by all
        )),
        -- What bills have added lately, at the same rate for the days that none covers yet.
        (select list((team, usd::double)) from (
            select
                team,
                sum(
                    (overage_usd + true_up_usd)
                    * date_diff('day', greatest(through, $month - 1), $last)
                    / (date_diff('day', since, through) + 1)
                ) as usd
            from charges
            inner join (
                select
                    vendor as seller,
                    date_trunc('month', min(day))::date as since,
                    if(max(day) < $month, last_day(max(day)), max(day)) as through
                from settled_days
                where day between $billed_since and $last
                group by vendor
            ) using (seller)
            where kind in ('overage', 'true_up') and day between since and $last and {condition}
            group by all
        )),
        (select list((team, usd)) from (
            select team, sum(fee_usd) as usd
            from (
                select
                    * replace (
                        coalesce(team, 'unallocated') as team,
                        coalesce(person, 'unallocated') as person,
                        coalesce(account, 'default') as account
                    ),
                    'unallocated' as cost_centre
                from seat_fees
            )
            where not has_begun and period_start <= $last and {condition}
            group by all
        )),
        (select min(day) from summed_use)
"""


class Outlook(NamedTuple):
    """Of the rest of a month, in dollars."""

    expected: float
    margin: float


def report(ledger: Ledger, filters: Filters, currency: str | None = None) -> Report:
    named = conditions(ledger, filters, _FILTERS, "forecast", has_days=False)
    day = today(ledger_zone(ledger))
    month = day.replace(day=1)
    billed_since = months.preceding(month)
    if billed_since not in _months_billed(ledger):
        billed_since = months.preceding(billed_since)
    since = min(billed_since, day - timedelta(days=HISTORY_DAYS))
    query = models.query(
        _KNOWN.format(condition=" and ".join(["true", *named.sql.values()])),
        "charges",
        only={"usage_events": f"day >= '{since}'", "bill_lines": f"ts >= '{since}'"},
    )
    values = {"month": month, "last": months.last_day(month), "billed_since": billed_since}
    [(*lists, first)] = ledger.execute(query, named.parameters | values).fetchall()
    use, unbilled, due = (each or [] for each in lists)
    spent: dict[str, dict[date, float]] = defaultdict(dict)
    for team, on, usd in use:
        spent[team][on] = usd
    so_far = chargeback.report(ledger, filters)
    charged: dict[str, Decimal] = defaultdict(Decimal)
    for row in so_far.rows:
        if row["month"] == f"{month:%Y-%m}":
            charged[row["team"]] += row["charged_usd"]
    from_bills, fees = dict(unbilled), dict(due)
    teams = sorted({*charged, *spent, *from_bills, *fees}, key=lambda t: (t == "unallocated", t))
    rows = [
        {"month": f"{month:%Y-%m}", "team": team}
        | _amounts(
            charged[team],
            fees.get(team, Decimal(0)),
            outlook(spent[team], first or day, day),
            from_bills.get(team, 0),
        )
        for team in teams
    ]
    rows = [row for row in rows if row["high_usd"] or row["charged_usd"]]
    # Teams do not all have their dearest month at once, so the whole has a range of its own.
    whole: dict[date, float] = defaultdict(float)
    for _, on, usd in use:
        whole[on] += usd
    margin = outlook(whole, first or day, day).margin + abs(sum(from_bills.values())) / 2
    totals = {name: sum((row[name] for row in rows), Decimal(0)) for name in _AMOUNTS}
    totals["low_usd"] = max(totals["low_usd"], totals["forecast_usd"] - to_cents(Decimal(margin)))
    totals["high_usd"] = min(totals["high_usd"], totals["forecast_usd"] + to_cents(Decimal(margin)))
    found = Report("forecast", ("month", "team", *_AMOUNTS), rows, totals, notes=so_far.notes)
    return at_todays_rate(ledger, found, currency)


def outlook(spent: Mapping[date, float], first: date, day: date) -> Outlook:
    """What the month will still cost on `day`, from the days since `first`, the ledger's first.

    A day is expected to cost what recent ones of its kind did: Monday to Friday, or the weekend.
    """
    start = max(first, day - timedelta(days=HISTORY_DAYS))
    past = [start + timedelta(days=n) for n in range((day - start).days)] or [day]
    ahead = [
        day + timedelta(days=n) for n in range((months.last_day(day.replace(day=1)) - day).days + 1)
    ]
    expected = variance = 0.0
    for is_weekend in (False, True):
        alike = [each for each in past if (each.weekday() > 4) == is_weekend] or past
        coming = [each for each in ahead if (each.weekday() > 4) == is_weekend]
        amounts = [spent.get(each, 0) for each in alike]
        weights = [0.5 ** ((day - each).days / _HALF_LIFE) for each in alike]
        mean = fmean(amounts, weights)
        expected += sum(max(0, mean - spent.get(each, 0)) for each in coming)
        # The days to come vary, and so does a mean of few days.
        seen = sum(weights) ** 2 / sum(weight**2 for weight in weights)
        spread = fmean([(amount - mean) ** 2 for amount in amounts], weights)
        spread = spread * seen / (seen - 1) if len(alike) > 1 else mean**2
        variance += spread * (len(coming) + len(coming) ** 2 / seen)
    return Outlook(expected, _RANGE * sqrt(variance + (_DRIFT * expected) ** 2))


def _months_billed(ledger: Ledger) -> set[date]:
    found = ledger.rows(models.query("select distinct day from billed_days", "billed_days"))
    return {row["day"].replace(day=1) for row in found}


def _amounts(charged: Decimal, fees: Decimal, use: Outlook, from_bills: float) -> Row:
    """One or two bills show no spread, so what the next adds is taken as known to within half."""
    ahead = (
        use.expected + from_bills,
        max(0, use.expected - use.margin) + from_bills - abs(from_bills) / 2,
        use.expected + use.margin + from_bills + abs(from_bills) / 2,
    )
    ends = (charged + fees + to_cents(Decimal(each)) for each in ahead)
    return dict(zip(_AMOUNTS, (to_cents(charged), to_cents(fees), *ends), strict=True))
