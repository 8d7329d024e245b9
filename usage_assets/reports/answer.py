"""A report from the user's own warehouse, with what must be said beside it."""

from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pkgutil import resolve_name
from zoneinfo import ZoneInfo

from msgspec import Struct

from usage_assets import pricing
from usage_assets.config import time_zone
from usage_assets.errors import UserError
from usage_assets.home import Home
from usage_assets.last_good import COUNTING, EVERY_KEY, MONEY, working_config
from usage_assets.ledger.archive.logs import Progress
from usage_assets.ledger.store.days import ledger_zone, today
from usage_assets.ledger.store.ledger import Ledger
from usage_assets.ledger.warehouse import open_ledger
from usage_assets.load import all_sources, load
from usage_assets.readers.scan import Root, find_roots
from usage_assets.reports.budgets import BudgetStatus, all_budgets, touched_by
from usage_assets.reports.coverage import by_membership, covering
from usage_assets.reports.dates import today_in
from usage_assets.reports.filters import Filters, Row, stored_values
from usage_assets.reports.notes import ranked
from usage_assets.reports.query import KINDS, Currency, Report, report
from usage_assets.reports.warnings import uncertain_cost, warnings
from usage_assets.team.coverage import coverage

TEAM_KINDS = ("person", "team", "machine")
# Kinds that are no grouping of the events. Each names a function from a ledger and filters to a
# Report, which is imported only when it is asked for. cli/views/<kind>.py prints its table.
# It is also given those of the options named after it that the user has set.
SUPPLIED_KINDS: dict[str, tuple[str, ...]] = {
    "limits": ("usage_assets.reports.limits:report", "currency"),
    "plans": ("usage_assets.money.plans:report", "currency"),
    "chargeback": ("usage_assets.money.chargeback:report", "breakdown", "currency"),
    "seats": ("usage_assets.money.seats:report", "currency"),
    "forecast": ("usage_assets.money.forecast:report", "currency"),
}
ALL_KINDS = ("today", *KINDS, *SUPPLIED_KINDS)


class Answer(Struct, frozen=True):
    report: Report
    zone: ZoneInfo
    budgets: list[BudgetStatus]
    coverage: list[Row]
    # Every project, shown or not: a short name must be unambiguous in the whole ledger.
    projects: list[str]
    # Where logs were looked for, if the ledger has no event at all.
    searched: list[Root] | None


class CaughtUp(Struct, frozen=True):
    """An open ledger that a question is put to."""

    ledger: Ledger
    machines: list[Row]
    # What the load has said already.
    outages: Collection[str]

    def about(self, filters: Filters) -> "CaughtUp":
        """With only the machines that bear on these filters."""
        machines = covering(by_membership(self.ledger, self.machines), filters)
        return CaughtUp(self.ledger, machines, self.outages)

    def zone(self, filters: Filters) -> ZoneInfo:
        return time_zone(filters.timezone) if filters.timezone else ledger_zone(self.ledger)

    def warnings(self, totals: Row) -> list[str]:
        said = warnings(self.ledger, self.machines, totals.get("unpriced_events", 0))
        return [text for text in said if text not in self.outages] + uncertain_cost(totals)


@contextmanager
def caught_up(
    refresh: bool = True,
    progress: Progress | None = None,
    needs: Sequence[str] = EVERY_KEY,
    *,
    asks_git: bool = False,
) -> Iterator[CaughtUp]:
    """Catch up and ask in one connection, unless a key of the config that it `needs` is broken.

    With `asks_git`, catching up includes which commits and pull requests have landed.
    """
    home = Home.locate()
    config = working_config(home, needs)
    if not refresh:
        with open_ledger(home, config, read_only=True) as ledger:
            yield CaughtUp(ledger, coverage(ledger), ())
        return
    # The logs are found while DuckDB starts, which saves 25 ms.
    with ThreadPoolExecutor(1) as pool:
        sources = pool.submit(all_sources, config)
        if not home.warehouse.exists():
            pool.submit(pricing.start_loading)
        with open_ledger(home, config) as ledger:
            outages = load(ledger, sources.result(), progress=progress).outages.values()
            if asks_git:
                from usage_assets.outcomes.checkouts import look_for_landings

                look_for_landings(ledger)
            yield CaughtUp(ledger, coverage(ledger), outages)


def answer(
    kind: str,
    filters: Filters,
    *,
    breakdown: str | None = None,
    currency: str | None = None,
    week_start: str = "monday",
    refresh: bool = True,
    progress: Progress | None = None,
) -> Answer:
    """The lock is free again when this returns."""
    if kind not in ALL_KINDS:
        raise UserError(f"{kind!r} is not a report. Choose from: {', '.join(ALL_KINDS)}.")
    if kind == "today":
        if filters.since or filters.until:
            raise UserError("The today report takes no dates. Ask for the daily one.")
        day = today_in(filters.timezone)
        kind, filters = "daily", replace(filters, since=day, until=day)
        breakdown = breakdown or "project"
    function, *known = SUPPLIED_KINDS.get(kind, ("", "breakdown", "currency"))
    currency = currency and currency.strip().upper()
    breakdown = breakdown and breakdown.strip().lower().replace("-", "_")
    options = {"breakdown": breakdown, "currency": currency}
    options = {name: value for name, value in options.items() if value}
    if unknown := options.keys() - known:
        raise UserError(f"The {kind} report has no {min(unknown)}.")
    needs = COUNTING if kind == "limits" or not (function or currency) else MONEY
    asks_git = bool(filters.pr) or "pr" in (kind, breakdown)
    with caught_up(refresh, progress, needs, asks_git=asks_git) as whole:
        current = whole.about(filters)
        ledger, zone = current.ledger, current.zone(filters)
        if function:
            found = resolve_name(function)(ledger, filters, **options)
        else:
            found = report(
                ledger.db,
                kind,
                filters,
                breakdown=breakdown,
                week_start=week_start,
                zone=zone,
                currency=_currency(ledger, currency) if currency else None,
            )
        budgets = all_budgets(ledger, today(ledger_zone(ledger)))
        shows_projects = "project" in (*found.columns, breakdown) or breakdown == "pr"
        is_empty = not found.rows and not ledger.value("select count(*) from usage_events")
        return Answer(
            report=replace(found, notes=ranked([*found.notes, *current.warnings(found.totals)])),
            zone=zone,
            budgets=touched_by(ledger.db, filters, budgets),
            coverage=current.machines,
            projects=stored_values(ledger.db, "project") if shows_projects else [],
            searched=find_roots(ledger.config).roots if is_empty else None,
        )


def _currency(ledger: Ledger, code: str) -> Currency:
    rates = resolve_name("usage_assets.money.currency:monthly_rates")
    return Currency(code, partial(rates, ledger, code))
