"""A report from the user's own warehouse, with what must be said beside it."""

from dataclasses import dataclass, replace
from zoneinfo import ZoneInfo

from usage_assets.config import load_config, time_zone
from usage_assets.home import Home
from usage_assets.ledger import faults
from usage_assets.ledger.ingest import Progress
from usage_assets.ledger.settings import ledger_zone, today
from usage_assets.ledger.warehouse import open_ledger
from usage_assets.load import load
from usage_assets.readers.scan import Root, find_roots
from usage_assets.reports.budgets import BudgetStatus, budget_status
from usage_assets.reports.filters import Filters, Row, stored_values
from usage_assets.reports.query import Report, report
from usage_assets.team.coverage import coverage
from usage_assets.words import counted

TEAM_KINDS = ("person", "team", "machine")


@dataclass(frozen=True)
class Answer:
    report: Report
    zone: ZoneInfo
    budgets: list[BudgetStatus]
    coverage: list[Row]
    # Every project, shown or not: a short name must be unambiguous in the whole ledger.
    projects: list[str]
    # Where logs were looked for, if the ledger has no event at all.
    searched: list[Root] | None


def answer(
    kind: str,
    filters: Filters,
    *,
    breakdown: str | None = None,
    week_start: str = "monday",
    refresh: bool = True,
    progress: Progress | None = None,
) -> Answer:
    """Catch up and query in one connection. The lock is free again when this returns."""
    home = Home.locate()
    config = load_config(home.config)
    with open_ledger(home, config, read_only=not refresh) as ledger:
        if refresh:
            load(ledger, progress=progress)
        found = report(
            ledger.db,
            kind,
            filters,
            breakdown=breakdown,
            teams=config.team.members,
            week_start=week_start,
        )
        zone = ledger_zone(ledger)
        budgets = budget_status(ledger.db, config, today(zone))
        machines = coverage(ledger)
        warnings = [_silent(machines), _left_out(faults.unreadable(ledger), found.totals)]
        if barren := faults.barren_providers(ledger):
            warnings.append(
                f"Warning: no usage in the logs of {', '.join(barren)}. See `usage-assets doctor`."
            )
        shows_projects = "project" in (*found.columns, breakdown)
        is_empty = not found.rows and not ledger.value("select count(*) from usage_events")
        return Answer(
            report=replace(found, notes=[*found.notes, *filter(None, warnings)]),
            zone=time_zone(filters.timezone) if filters.timezone else zone,
            budgets=budgets,
            coverage=machines,
            projects=stored_values(ledger.db, "project") if shows_projects else [],
            searched=find_roots(config).roots if is_empty else None,
        )


def _silent(machines: list[Row]) -> str | None:
    if not (silent := sum(machine["status"] != "ok" for machine in machines)):
        return None
    return (
        f"Warning: {silent} of {counted(len(machines), 'machine')} late or missing, so recent "
        "figures may be too low. See `usage-assets report machine`."
    )


def _left_out(unreadable: list[Row], totals: Row) -> str | None:
    readers = sum(fault["path"] is None for fault in unreadable)
    counts = {
        "failed reader": readers,
        "unreadable file": sum(bool(fault["error"]) for fault in unreadable) - readers,
        "skipped line": sum(fault["skipped_lines"] for fault in unreadable),
        "unpriced event": totals["unpriced_events"],
    }
    said = ", ".join(counted(number, noun) for noun, number in counts.items() if number)
    return f"Warning: {said}. See `usage-assets doctor`." if said else None
