"""Which events a question is about. What the user typed is bound, never spliced."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from datetime import date
from typing import Any

import duckdb
from msgspec import Struct

from usage_assets.config import time_zone
from usage_assets.config.team import label
from usage_assets.decoding import as_typed
from usage_assets.errors import UserError
from usage_assets.ledger.store.database import run, to_json
from usage_assets.reports import dates, names
from usage_assets.reports.columns import MEASURES
from usage_assets.reports.dimensions import ATTRIBUTES, BY_COLUMN, DIMENSIONS, OUTCOMES, Dimensions
from usage_assets.team.membership import UNALLOCATED

Connection = duckdb.DuckDBPyConnection
Row = dict[str, Any]

_OF_TIME = ("since", "until", "timezone")


@dataclass(frozen=True)
class Filters(Dimensions):
    """An event must pass every field, and any one of a field's names, in any letter case."""

    since: date | None = None
    until: date | None = None
    # Draws the days in this zone in place of the warehouse's.
    timezone: str | None = None

    def __post_init__(self) -> None:
        if self.since and self.until and self.since > self.until:
            raise UserError(f"The first day, {self.since}, is after the last day, {self.until}.")
        if self.timezone is not None:
            try:
                time_zone(self.timezone)
            except ValueError as error:
                raise UserError(f"{error}.") from None

    @classmethod
    def of(cls, **fields: Any) -> "Filters":
        """Build filters from looser values: dates as typed, and one name or several."""
        for field, value in fields.items():
            if field in DIMENSIONS:
                several = (value,) if isinstance(value, str | int) else value or ()
                fields[field] = tuple(map(str, several))
            elif field not in _OF_TIME:
                known = ", ".join((*_OF_TIME, *DIMENSIONS))
                raise UserError(f"{field!r} is not a filter. Choose from: {known}.")
            elif field != "timezone" and value is not None:
                first, last = dates.span(str(value), fields.get("timezone"))
                fields[field] = first if field == "since" else last
        return cls(**fields)


class Selection(Struct, frozen=True):
    """A query for the events that pass some filters, to select from."""

    sql: str
    parameters: dict[str, Any]

    def rows(self, db: Connection, query: str, **parameters: Any) -> list[Row]:
        """Run a query in which `events` is this selection."""
        cursor = run(db, f"with events as ({self.sql}) {query}", self.parameters | parameters)
        columns = [column[0] for column in cursor.description]
        return [dict(zip(columns, row, strict=True)) for row in cursor.fetchall()]


def resolve(db: Connection, filters: Filters) -> tuple[Filters, list[str]]:
    """Filters that hold stored values, and a note on each name that gave none or several."""
    resolved: dict[str, Any] = {}
    notes = []
    for field, dimension in DIMENSIONS.items():
        if not (typed := getattr(filters, field)):
            continue
        stored = stored_values(db, field)
        resolved[field] = ()
        for name in map(as_typed, typed):
            found = dimension.matching(name, stored)
            if not found and field == "person":
                persons = db.execute("select person from aliases where name = ?", [label(name)])
                found = [person for (person,) in persons.fetchall() if person in stored]
            resolved[field] += tuple(found or [name])
            if not found:
                notes.append(_no_match(field, name, stored))
            elif len(found) > 1 and dimension.matching is not names.matching and "*" not in name:
                notes.append(f"{name!r} matches {len(found)} {field}s: {_some(found)}.")
    filters = replace(filters, **resolved)
    return filters, [*notes, *_spanned(db, filters)]


def _spanned(db: Connection, resolved: Filters) -> Iterator[str]:
    """Every project has a pull request 41."""
    for field, by in DIMENSIONS.items():
        if by.within and len(chosen := getattr(resolved, field)) == 1:
            query = f"select distinct {by.within} as name from events order by all"
            if len(found := [row["name"] for row in select(resolved).rows(db, query)]) > 1:
                yield f"{by.heading} {chosen[0]} is in {len(found)} {by.within}s: {_some(found)}."


def stored_values(db: Connection, field: str) -> list[str]:
    """Everything that a dimension's filter can match."""
    dimension = DIMENSIONS[field]
    stored = dimension.formula[1] if dimension.formula else dimension.column
    query = f"select distinct {stored} from usage_events order by all"
    if dimension.lookup is OUTCOMES:
        query = f"select distinct {stored}::varchar from {OUTCOMES.table} order by all"
    elif lookup := dimension.lookup:
        query = f"select {stored} from {lookup.table} union select '{UNALLOCATED}' order by all"
    return [value for (value,) in db.execute(query).fetchall() if value is not None]


def select(resolved: Filters, also: Collection[str] = (), summed: bool = False) -> Selection:
    """The events that pass filters which have been through `resolve`, `also` with these columns.

    With `summed`, a row of usage_events stands for several events and holds their measures.
    """
    parameters: dict[str, Any] = {}
    day = "day"
    if resolved.timezone:
        day = "timezone($zone, timezone('UTC', ts))::date"
        parameters["zone"] = time_zone(resolved.timezone).key
    conditions = ["true"]
    for field, comparison in (("since", ">="), ("until", "<=")):
        if limit := getattr(resolved, field):
            conditions.append(f"day {comparison} ${field}")
            parameters[field] = limit
    # Columns are listed because a stamper may add one of any name, such as `team`.
    columns = [f"calls.{name}" for name in (*ATTRIBUTES, "ts")]
    columns += [f"calls.{name}" for name in also if name not in BY_COLUMN]
    columns += [name if summed else f"{value} as {name}" for name, value in MEASURES.items()]
    tables = "usage_events as calls"
    for field, dimension in DIMENSIONS.items():
        column, lookup = dimension.column, dimension.lookup
        if values := getattr(resolved, field):
            conditions.append(f"{column}::varchar in (select unnest(${field}::json::varchar[]))")
            parameters[field] = to_json(values)
        if dimension.formula:
            columns.append(f"{dimension.formula[1]} as {column}")
        elif lookup and (values or column in also) and lookup.table not in tables:
            columns.append(
                f"{lookup.table}.* exclude (event_id)"
                if lookup is OUTCOMES
                else f"coalesce({lookup.table}.{column}, '{UNALLOCATED}') as {column}"
            )
            tables += f" left join {lookup.table} on {lookup.condition}"
    events = f"select {', '.join(columns)}, {day} as day from {tables}"
    return Selection(f"select * from ({events}) where {' and '.join(conditions)}", parameters)


def _no_match(field: str, name: str, stored: list[str]) -> str:
    from difflib import get_close_matches

    shown = names.short_projects(stored).values() if field == "project" else stored
    known = {value.casefold(): value for value in sorted(shown)}
    typed = name.casefold()
    near = [key for key in known if typed in key] or get_close_matches(typed, known)
    message = f"No {field.replace('_', ' ')} matches {name!r}."
    if near:
        return f"{message} Did you mean {_some([known[key] for key in near])}?"
    return f"{message} The ledger has {_some(list(known.values())) or 'none'}."


def _some(values: list[str], most: int = 6) -> str:
    more = f" and {len(values) - most} more" if len(values) > most else ""
    return ", ".join(values[:most]) + more
