"""Budgets as a table."""

from usage_assets.cli.common import tables
from usage_assets.cli.common.tables import Table, say
from usage_assets.reports.budgets import BudgetStatus
from usage_assets.words import dollars

_STYLES = {"ok": None, "over": tables.BAD}


def print_budgets(budgets: list[BudgetStatus]) -> None:
    if not budgets:
        return

    def period(budget: BudgetStatus) -> str:
        days = f"{budget.first_day:%b %d} - {budget.last_day:%b %d}"
        return "today" if budget.period == "daily" else days

    def used(budget: BudgetStatus) -> str:
        return dollars(budget.cost_usd) + ("+" if budget.unpriced_events else "")

    def projected(budget: BudgetStatus) -> str:
        return dollars(budget.projected_usd) if budget.period == "monthly" else ""

    table = Table(budgets)
    columns = [
        table.name(
            "Budget", lambda each: (each.covers or "Overall") + ", charged" * each.is_charged
        ),
        table.text("Period", period),
        table.figure("Used", used, str),
        table.figure("Limit", "limit_usd"),
        table.figure("Projected", projected, str),
        table.text("Status", lambda budget: budget.status.replace("_", " ")),
    ]
    say()
    table.print(columns, lambda budget: _STYLES.get(budget.status, tables.DOUBTFUL))
