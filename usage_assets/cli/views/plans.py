"""The plans report as a table."""

from usage_assets.cli.common import tables
from usage_assets.cli.common.money_table import money
from usage_assets.cli.common.tables import Table
from usage_assets.reports.answer import Answer
from usage_assets.reports.filters import Row

_HEADINGS = {"fee": "Fee", "overage": "Overage", "list_cost": "List price", "saved": "Saved"}
_STYLES = {"paid off": tables.GOOD, "did not pay off": tables.DOUBTFUL}
NO_ROWS = "No billing period to show."


def print_report(found: Answer) -> list[str]:
    rows = found.report.rows
    currency = rows[0].get("currency")
    table = Table(rows, found.report.totals)
    columns = [table.text("Period from", "period_start"), table.name("Plan", "plan")]
    if any(row["seats"] > 1 for row in rows):
        columns.append(table.figure("Seats\nused", _seats_used, str))
    columns += [
        money(table, heading, name, currency)
        for name, heading in _HEADINGS.items()
        if name != "overage" or found.report.totals["overage_usd"]
    ]
    columns.append(table.name("Verdict", "verdict"))
    table.print(columns, lambda row: _STYLES.get(row["verdict"]))
    return ["List price is the covered use, by the token."]


def _seats_used(row: Row) -> str:
    return f"{row['seats'] - row['idle_seats']} of {row['seats']}"
