"""A report's rows in another order, or only some of them. Its totals stay those of all."""

from dataclasses import replace
from numbers import Number
from typing import Any

from usage_assets.errors import UserError
from usage_assets.reports.filters import Row
from usage_assets.reports.notes import Aside
from usage_assets.reports.query import Report
from usage_assets.tokens import TOKENS

_TIMES = ("hour", "day", "week", "month", "block_start", "last_ts")
_IN_TIME_ORDER = ("hourly", "daily", "weekly", "monthly", "session", "blocks")


def arranged(found: Report, sort: str | None, order: str | None, limit: int | None) -> Report:
    """Figures sort largest first and the rest ascending, unless `order` is "asc" or "desc"."""
    rows, notes = found.rows, found.notes
    is_by_time = not sort and found.kind in _IN_TIME_ORDER
    if sort or (order and not is_by_time):
        rows = _sorted(found, sort or "cost", order)
    if limit and limit < len(rows):
        notes = [
            *notes,
            Aside(f"Showing {limit:,} of {len(rows):,} rows. The total is of them all."),
        ]
        rows = rows[-limit:] if is_by_time else rows[:limit]
    if is_by_time and order == "desc":
        rows = rows[::-1]
    return replace(found, rows=rows, notes=notes)


def _sorted(found: Report, sort: str, order: str | None) -> list[Row]:
    columns = _sortable(found)
    if not (summed := columns.get(sort.strip().lower().replace("-", "_"))):
        raise UserError(
            f"Cannot sort the {found.kind} report by {sort!r}. Choose from: {', '.join(columns)}."
        )

    def key(row: Row) -> Any:
        value = sum(row[column] for column in summed) if summed[1:] else row[summed[0]]
        return value.casefold() if isinstance(value, str) else value

    # Whichever way they run, rows without a value come last.
    known = [row for row in found.rows if key(row) is not None]
    unknown = [row for row in found.rows if key(row) is None]
    is_figure = bool(known) and isinstance(key(known[0]), Number)
    return sorted(known, key=key, reverse=order == "desc" if order else is_figure) + unknown


def _sortable(found: Report) -> dict[str, tuple[str, ...]]:
    """Each name that a report sorts by, and the columns that it sums."""
    plain = {
        "cost": ("cost_usd",),
        "tokens": TOKENS,
        "date": tuple(column for column in _TIMES if column in found.columns)[:1],
    }
    names = plain | {
        column: (column,) for column in found.columns if column not in ("models", "tied_by")
    }
    return {name: sums for name, sums in names.items() if sums and {*sums} <= {*found.columns}}
