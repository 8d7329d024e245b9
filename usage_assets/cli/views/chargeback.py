"""The chargeback as a table."""

from usage_assets.cli.common import tables
from usage_assets.cli.common.money_table import money
from usage_assets.cli.common.tables import Table
from usage_assets.reports.answer import Answer
from usage_assets.reports.filters import Row

_HEADINGS = {
    "list_cost": "List",
    "contract_cost": "Contract",
    "seat_cost": "Seats",
    "overage": "Overage",
    "true_up": "True-up",
    "charged": "Charged",
}
_FROM_BILLS = ("overage", "true_up")
NO_ROWS = "Nothing to charge."


def print_report(found: Answer) -> list[str]:
    report = found.report
    currency = report.rows[0].get("currency")
    lines: list[Row] = []
    month = None
    for row in report.rows:
        heading = row["month"] + ("*" if row["status"] == "closed" else "")
        heading += "~" if row["is_estimate"] else ""
        lines.append(row | {"heading": "" if heading == month else heading, "title": _title(row)})
        month = heading
        lines += [
            part | {"title": f"  {part[report.breakdown] or 'fees'}"}
            for part in row.get("breakdown", ())
        ]
    table = Table(lines, report.totals)
    columns = [table.text("Month", "heading"), table.name("Team", "title")]
    unused = {name for name in _FROM_BILLS if not any(line[f"{name}_usd"] for line in lines)}
    figures = {n: money(table, h, n, currency) for n, h in _HEADINGS.items() if n not in unused}
    if len(figures) > 4 and tables.width_of([*columns, *figures.values()]) > tables.room():
        del figures["list_cost"]
    columns += figures.values()
    if report.totals["idle_seats"]:
        columns.append(table.figure("Idle\nseats", lambda line: line["idle_seats"] or "", str))
    table.print(columns, _style)
    legend = {
        "~ is an estimate, without all its bills.": any(row["is_estimate"] for row in report.rows),
        "* is closed.": any(row["status"] == "closed" for row in report.rows),
        "Charged is seats plus the contract cost of use that no plan covers.": True,
        "Overage and true-up bring that to what was billed.": len(unused) < len(_FROM_BILLS),
        "--breakdown person shows whose seats are idle.": (
            report.totals["idle_seats"] and report.breakdown != "person"
        ),
    }
    return [sentence for sentence, applies in legend.items() if applies]


def _title(row: Row) -> str:
    if not row["cause"]:
        return str(row["team"])
    cause = row["cause"].replace("true_up", "true-up").replace("_", " ")
    return f"{row['team']}: {cause} in {row['corrects']}"


def _style(row: Row) -> tables.Style | None:
    return tables.DIM if "team" not in row else tables.DOUBTFUL if row["cause"] else None
