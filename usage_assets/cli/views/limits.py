"""The limits report as a table."""

from datetime import UTC, datetime, timedelta

from usage_assets.cli.common import tables
from usage_assets.cli.common.tables import Table
from usage_assets.reports.answer import Answer
from usage_assets.reports.filters import Row
from usage_assets.words import duration

_STYLES = {"ok": None, "near": tables.DOUBTFUL, "reached": tables.BAD, "passed": tables.DIM}
NO_ROWS = "No window to show."


def print_report(found: Answer) -> list[str]:
    rows = found.report.rows

    def local(instant: datetime) -> str:
        return f"{instant.replace(tzinfo=UTC).astimezone(found.zone):%b %d %H:%M}"

    def outlook(row: Row) -> str:
        if row["status"] in ("passed", "reached"):
            return str(row["status"])
        return f"runs out {local(row['runs_out_at'])}" if row["runs_out_at"] else "lasts"

    table = Table(rows)
    columns = [
        table.name("Limit", "title"),
        table.figure("Used", "used_percent", "{:.0f}%".format),
        table.text("Resets", "resets_at", local),
        table.text("Read", "age_seconds", lambda age: f"{duration(timedelta(seconds=age))} ago"),
        table.text("At this pace", outlook),
    ]
    table.print(columns, lambda row: _STYLES[row["status"]])
    return ["Use elsewhere since a reading is not in it.", f"Time zone: {found.zone}."]
