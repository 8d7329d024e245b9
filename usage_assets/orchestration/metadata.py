"""What a materialization shows in the UI: each partition has its own day's figures."""

import re
from collections import defaultdict
from datetime import date
from decimal import Decimal
from typing import Any

import dagster as dg

from usage_assets.ledger.store.days import Days
from usage_assets.ledger.store.ledger import Ledger
from usage_assets.orchestration import internals

PREVIEW_ROWS = 5
ROWS = "dagster/partition_row_count"
# The columns that are summed, where they are numbers.
_AMOUNTS = (
    "cost_usd",
    "charged_usd",
    "billed_usd",
    "ledger_usd",
    "gap_usd",
    "fee_usd",
    "list_cost_usd",
)
_NUMBER = re.compile(r"(DECIMAL\(.*\)|DOUBLE|FLOAT|\w*INT|U?INTEGER)$")

Metadata = dict[str, Any]


def by_day(ledger: Ledger, days: Days, rows: str, *, top_by: str = "") -> dict[date, Metadata]:
    """The count, sums and preview of each day, from a query with a `day` between two parameters.

    By default the preview has the dearest rows.
    """
    kinds = {name: kind for name, kind, *_ in ledger.execute(f"describe {rows}", days).fetchall()}
    amounts = [name for name in _AMOUNTS if _NUMBER.match(kinds.get(name, ""))]
    top_by = top_by or (f"coalesce({amounts[0]}, 0)" if amounts else "day")
    sums = "".join(f", sum({name})::double" for name in amounts)
    shown: dict[date, Metadata] = defaultdict(lambda: {ROWS: 0, **dict.fromkeys(amounts, 0.0)})
    for day, count, top, *totals in ledger.execute(
        f"select day, count(*), max_by(_row, {top_by}, {PREVIEW_ROWS}){sums} "
        f"from ({rows}) as _row group by day",
        days,
    ).fetchall():
        preview = table([{name: row[name] for name in row if name != "day"} for row in top or ()])
        shown[day] = {ROWS: count, **dict(zip(amounts, totals, strict=True)), "preview": preview}
    return {day: shown[day] for day in days.each()}


def show(
    context: dg.AssetExecutionContext, key: dg.AssetKey, days: dict[date, Metadata], **run: object
) -> None:
    """Give each day its own figures. Those of the whole run go on its last day only."""
    shown = {str(day): metadata for day, metadata in days.items()}
    shown[max(shown)] = shown[max(shown)] | run
    internals.add_metadata_by_day(context, key, shown)


def table(rows: list[dict[str, Any]]) -> dg.MetadataValue[Any]:
    """Rows as a table, in which a name from a log stays text. In Markdown it could be a link."""
    return dg.MetadataValue.table(
        records=[dg.TableRecord({name: _cell(row[name]) for name in row}) for row in rows],
        schema=dg.TableSchema([dg.TableColumn(name) for name in (rows[0] if rows else ())]),
    )


def _cell(value: object) -> str | int | float | None:
    if isinstance(value, Decimal):
        return float(value)
    return value if value is None or isinstance(value, int | float) else str(value)
