"""The seats report as a table."""

from usage_assets.cli.common import tables
from usage_assets.cli.common.money_table import money
from usage_assets.cli.common.tables import Table
from usage_assets.money.seats import PERIODS
from usage_assets.reports.answer import Answer
from usage_assets.reports.filters import Row

NO_ROWS = "No seat to show. `usage-assets report plans` says how to add a plan."


def print_report(found: Answer) -> list[str]:
    rows = found.report.rows
    table, currency = Table(rows, found.report.totals), rows[0].get("currency")
    columns = [table.name("Plan", "plan")]
    if any(row["person"] != "unallocated" for row in rows):
        columns.append(table.name("Person", "person"))
    columns += [money(table, "Fees", "fee", currency), money(table, "Use", "list_cost", currency)]
    if found.report.totals["overage_usd"]:
        columns.append(money(table, "Overage", "overage", currency))
    columns.append(table.text("Last used", lambda row: row["last_used"] or "never"))
    columns += [table.name("Advice", _advice), money(table, "Saving", "saving", currency)]
    table.print(columns, lambda row: None if row["action"] == "keep" else tables.DOUBTFUL)
    return [
        f"Amounts are for a seat's last {PERIODS} whole periods.",
        "A newer seat has fewer.",
        "Use is at list price, and only what logs and bills show.",
    ]


def _advice(row: Row) -> str:
    if row["left_on"]:
        return f"cancel: last day {row['left_on']}"
    return f"move to {row['move_to']}" if row["move_to"] else str(row["action"])
