"""The forecast as a table."""

from usage_assets.cli.common.money_table import money
from usage_assets.cli.common.tables import Table
from usage_assets.reports.answer import Answer

_HEADINGS = {
    "charged": "Charged\nso far",
    "fees_due": "Fees\nto come",
    "forecast": "Forecast",
    "low": "Low",
    "high": "High",
}
NO_ROWS = "Nothing has been charged lately, and no fee falls due."


def print_report(found: Answer) -> list[str]:
    rows = found.report.rows
    table, currency = Table(rows, found.report.totals), rows[0].get("currency")
    figures = [money(table, heading, name, currency) for name, heading in _HEADINGS.items()]
    table.print([table.name(f"{rows[0]['month']}\nTeam", "team"), *figures])
    return [
        "Low to High should hold four months in five.",
        "That assumes that work goes on as lately.",
    ]
