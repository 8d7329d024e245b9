"""The user's own SQL: one query, which can read the warehouse and do nothing else."""

import re

import duckdb

from usage_assets.decoding import as_typed
from usage_assets.errors import UserError
from usage_assets.ledger.store.ledger import Ledger
from usage_assets.reports.filters import Connection, Row

MAX_ROWS = 1_000_000
# Python's nearest type would lose part of these, so DuckDB writes them as text.
_AS_TEXT = ("interval", "timestamp_ns", "time_ns", "geometry")


def run_query(ledger: Ledger, query: str) -> tuple[list[str], list[Row]]:
    """The columns and rows of a query. Pass a read-only ledger, and close it afterwards."""
    db = ledger.db
    if events := ledger.state().lake.get("folder"):
        db.execute("set allowed_directories = ?", [[events]])
    db.execute("set enable_external_access = false; set lock_configuration = true")
    try:
        result = db.sql(_one_select(db, query))
        columns = _distinct(result.columns)
        cells = [
            f"#{place}::varchar" if kind.id in _AS_TEXT else f"#{place}"
            for place, kind in enumerate(result.types, 1)
        ]
        rows = result.project(", ".join(cells)).limit(MAX_ROWS + 1).fetchall()
    except duckdb.Error as error:
        raise UserError(_explain(error)) from None
    if len(rows) > MAX_ROWS:
        raise UserError(
            f"The query gives more than {MAX_ROWS:,} rows. Narrow it, or use `usage-assets export`."
        )
    return columns, [dict(zip(columns, row, strict=True)) for row in rows]


def _one_select(db: Connection, query: str) -> str:
    query = as_typed(query).removeprefix("\ufeff")
    match [statement.type for statement in db.extract_statements(query)]:
        case [duckdb.StatementType.SELECT]:
            return query
        case [duckdb.StatementType.MULTI]:
            # Any statement with a PIVOT in it. Only a query can stand in a FROM clause.
            return f"from ({query.strip().removesuffix(';')}\n)"
    raise UserError("Give one query that only reads: SELECT, FROM, DESCRIBE or SHOW TABLES.")


def _distinct(names: list[str]) -> list[str]:
    """A join can give two columns one name, and a row's keys must differ."""
    columns: list[str] = []
    for name in names:
        candidates = (f"{name}_{number}" if number else name for number in range(len(names)))
        columns.append(next(column for column in candidates if column not in columns))
    return columns


def _explain(error: duckdb.Error) -> str:
    missing = re.search(r'Table with name "?(\w+)"? does not exist', str(error))
    if missing and missing[1].lower().endswith("_mart"):
        return (
            f"{missing[1]} is not materialized yet. Run `usage-assets refresh`, "
            "or query usage_events, which is always up to date."
        )
    if isinstance(error, duckdb.PermissionException):
        return "A query can use the warehouse's tables, but no other file."
    return str(error).strip()
