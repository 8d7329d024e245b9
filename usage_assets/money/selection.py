"""The reports' filters, for rows that are whole months or billing periods."""

from collections.abc import Collection
from datetime import date
from typing import NamedTuple

from usage_assets.errors import UserError
from usage_assets.ledger.store.database import to_json
from usage_assets.ledger.store.ledger import Ledger
from usage_assets.reports.dimensions import DIMENSIONS
from usage_assets.reports.filters import Filters, resolve


class Conditions(NamedTuple):
    sql: dict[str, str]
    parameters: dict[str, str]
    notes: list[str]


def conditions(
    ledger: Ledger, filters: Filters, known: Collection[str], kind: str, *, has_days: bool = True
) -> Conditions:
    """A condition for each filter that was given. One that the rows cannot answer is refused."""
    given = [field for field in (*DIMENSIONS, "timezone") if getattr(filters, field)]
    if not has_days and (filters.since or filters.until):
        raise UserError(f"The {kind} report is about today, and takes no dates.")
    if unknown := [field for field in given if field not in known]:
        raise UserError(f"The {kind} report has no --{unknown[0].replace('_', '-')}.")
    resolved, notes = resolve(ledger.db, filters)
    return Conditions(
        {field: f"lower({field}) in (select unnest(${field}::json::varchar[]))" for field in given},
        {field: to_json(map(str.lower, getattr(resolved, field))) for field in given},
        notes,
    )


def is_within(filters: Filters, first_day: date, last_day: date) -> bool:
    """A period is shown whole if any of its days is asked for."""
    return (filters.since or first_day) <= last_day and first_day <= (filters.until or last_day)
