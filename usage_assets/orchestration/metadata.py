"""What a materialization shows in the UI."""

from decimal import Decimal
from typing import Any

import dagster as dg

from usage_assets.ledger.days import Days
from usage_assets.ledger.warehouse import Ledger

PREVIEW_ROWS = 10


def preview(ledger: Ledger, query: str, parameters: object = None) -> dg.MetadataValue[Any]:
    return table(ledger.rows(f"{query} limit {PREVIEW_ROWS}", parameters))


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


def show_once(
    context: dg.AssetExecutionContext, key: dg.AssetKey, days: Days, **metadata: object
) -> None:
    """Attach bulky metadata to the run's last day only. Dagster copies the rest to every day."""
    context.add_asset_metadata(metadata, key, partition_key=days.last.isoformat())
