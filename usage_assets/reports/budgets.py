"""Where each budget stands in its current period."""

from dataclasses import dataclass
from datetime import date, timedelta
from decimal import Decimal
from typing import Literal

from usage_assets.config import Config
from usage_assets.reports.filters import Connection, Filters, resolve, select

_DAY = timedelta(days=1)
_COST = """
    select coalesce(sum(cost_usd), 0) as cost_usd, count(*) - count(cost_usd) as unpriced_events
    from events
"""


@dataclass(frozen=True)
class BudgetStatus:
    period: Literal["daily", "monthly"]
    # As the config names it; None for the overall budget.
    project: str | None
    first_day: date
    last_day: date
    limit_usd: Decimal
    cost_usd: Decimal
    # The mean of the days so far, today included, times the days in the period.
    projected_usd: Decimal
    # They are missing from the cost.
    unpriced_events: int
    status: Literal["ok", "at_risk", "over"]
    # Set when `project` names no project, or several.
    note: str | None

    @property
    def name(self) -> str:
        return f"{self.period} budget" + (f" for {self.project}" if self.project else "")


def budget_status(db: Connection, config: Config, today: date) -> list[BudgetStatus]:
    budgets = config.budgets
    statuses = []
    for project, limits in [(None, budgets), *budgets.projects.items()]:
        if limits.daily_usd:
            statuses.append(_status(db, "daily", project, limits.daily_usd, (today, today), today))
        if limits.monthly_usd:
            days = billing_period(today, budgets.billing_start_day)
            statuses.append(_status(db, "monthly", project, limits.monthly_usd, days, today))
    return statuses


def billing_period(day: date, start_day: int) -> tuple[date, date]:
    """The first and last day of the billing month that holds `day`."""
    month = day.year * 12 + day.month - 1
    if day < _period_start(month, start_day):
        month -= 1
    return _period_start(month, start_day), _period_start(month + 1, start_day) - _DAY


def _period_start(month: int, start_day: int) -> date:
    year, following = divmod(month + 1, 12)
    last = date(year, following + 1, 1) - _DAY
    return last.replace(day=min(start_day, last.day))


def _status(
    db: Connection,
    period: Literal["daily", "monthly"],
    project: str | None,
    limit: Decimal,
    days: tuple[date, date],
    today: date,
) -> BudgetStatus:
    first, last = days
    filters, notes = resolve(db, Filters.of(since=first, until=today, project=project))
    [used] = select(filters).rows(db, _COST)
    cost = used["cost_usd"]
    projected = round(cost * ((last - first).days + 1) / ((today - first).days + 1), 12)
    return BudgetStatus(
        period=period,
        project=project,
        first_day=first,
        last_day=last,
        limit_usd=limit,
        cost_usd=cost,
        projected_usd=projected,
        unpriced_events=used["unpriced_events"],
        status="over" if cost > limit else "at_risk" if projected > limit else "ok",
        note=notes[0] if notes else None,
    )
