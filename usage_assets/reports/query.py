"""Every kind of report: one grouping of the same events, so all have the same totals."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from typing import TYPE_CHECKING, NamedTuple
from zoneinfo import ZoneInfo

from usage_assets.errors import UserError
from usage_assets.ledger.store.database import to_json
from usage_assets.reports import blocks, outcomes
from usage_assets.reports.columns import MEASURES
from usage_assets.reports.dimensions import BY_COLUMN, DIMENSIONS, PERIODS
from usage_assets.reports.filters import (
    Connection,
    Filters,
    Row,
    Selection,
    resolve,
    select,
)

if TYPE_CHECKING:
    from usage_assets.reports.frame import ReportFrame

WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")

# What a row can say besides its dimensions and measures.
DETAILS = {
    "models": "list_sort(list(distinct model))",
    "sessions": "count(distinct (provider, session_id))",
    "people": "count(distinct person)",
    "first_ts": "min(ts)",
    "last_ts": "max(ts)",
    "project": "arg_min(project, (ts, project))",
    "tied_by": "coalesce(list_sort(list(distinct {tied_by}) filter ({key} is not null)), [])",
    "landed": "min(landed) filter (pull_request is not null)",
}
_CONVERTED = """
    select calls.*, (cost_usd * per_usd)::decimal(38, 12) as cost
    from ({events}) as calls
    left join (
        select
            unnest($months::json::varchar[]) as of_month,
            unnest($per_usd::json::varchar[])::decimal(20, 12) as per_usd
    ) on strftime(day, '%Y-%m') = of_month
"""
_COSTLIEST = "cost_usd desc nulls last, events desc"
_ORDERS = {
    "session": "last_ts",
    "pr": f"pull_request is null, {_COSTLIEST}",
    "ticket": f"ticket is null, {_COSTLIEST}",
}


class Kind(NamedTuple):
    keys: tuple[str, ...]
    details: tuple[str, ...]
    order: str


KINDS = {
    "hourly": Kind(("hour",), ("models",), "hour nulls first"),
    "daily": Kind(("day",), ("models",), "day"),
    "weekly": Kind(("week",), ("models",), "week"),
    "monthly": Kind(("month",), ("models",), "month"),
    **{
        name.replace("_", "-"): Kind(
            dimension.keys or (dimension.column,),
            dimension.details,
            _ORDERS.get(name, _COSTLIEST),
        )
        for name, dimension in DIMENSIONS.items()
    },
    "blocks": Kind(("block_start", "logged_by"), ("first_ts", "last_ts", "models"), "block_start"),
}
# What a row can be split by, and the column that names its parts.
BREAKDOWNS = {name: dimension.column for name, dimension in DIMENSIONS.items()} | {
    period: period for period in PERIODS
}


class Currency(NamedTuple):
    code: str
    # What a dollar costs in each of some months, named as 2026-05.
    rates: Callable[[set[str]], Mapping[str, Decimal]]


@dataclass(frozen=True)
class Report:
    """Dollars are Decimals, or None where nothing is priced. Instants are in UTC."""

    kind: str
    columns: tuple[str, ...]
    # With a breakdown, each row has its parts in a list under "breakdown".
    rows: list[Row]
    totals: Row
    # The column that names the parts.
    breakdown: str | None = None
    # What the reader should know, such as a filter that matched nothing.
    notes: list[str] = field(default_factory=list)
    # What a kind says of all its rows together, beyond their totals.
    summary: Row = field(default_factory=dict)

    def flat(self) -> tuple[tuple[str, ...], list[Row]]:
        """Columns and rows in which a breakdown's parts stand in for their row."""
        if not self.breakdown:
            return self.columns, self.rows
        rows = [row | part for row in self.rows for part in row["breakdown"]]
        if self.kind in KINDS:
            return (*_with_part(KINDS[self.kind].keys, self.breakdown), *self.totals), rows
        return (*self.columns[:2], self.breakdown, *self.columns[2:]), rows

    def to_pandas(self) -> "ReportFrame":
        from usage_assets.edition import naming_what_to_install

        with naming_what_to_install():
            from usage_assets.reports.frame import ReportFrame
        return ReportFrame.of(self)

    def _repr_html_(self) -> str:
        from usage_assets.reports.notebook import html

        return html(*self.flat(), self.totals, self.notes)


def report(
    db: Connection,
    kind: str,
    filters: Filters | None = None,
    *,
    breakdown: str | None = None,
    week_start: str = "monday",
    zone: ZoneInfo | None = None,
    currency: Currency | None = None,
) -> Report:
    """Answer from the `usage_events` table of any connection. Hours are drawn in `zone`."""
    _check("report", kind, tuple(KINDS))
    keys, details, order = KINDS[kind]
    if breakdown:
        choices = tuple(name for name, column in BREAKDOWNS.items() if column not in keys)
        _check(f"breakdown of {kind}", breakdown, choices)
        breakdown = BREAKDOWNS[breakdown]
    resolved, notes = resolve(db, filters or Filters())
    events = select(
        resolved, ["grain", *(name for name in (*keys, breakdown) if name in BY_COLUMN)]
    )
    if kind == "blocks":
        events = blocks.with_blocks(db, events, resolved)
    measures = tuple(MEASURES)
    if currency:
        events, measures = _converted(db, events, currency), (*measures, "cost")
    calendar = {"week_start": WEEKDAYS.index(week_start), "zone": zone or "UTC"}

    def grouped(by: tuple[str, ...], details: tuple[str, ...], order: str) -> list[Row]:
        named = {key: PERIODS.get(key, key).format(**calendar) for key in by}
        for column in (keys[-1], by[-1]):
            within = BY_COLUMN[column].within if column in BY_COLUMN else None
            # The calls that have none make one row, unless the rows are told apart anyway.
            if within and (column in keys or within not in keys):
                named[within] = f"if({column} is null, null, {within})"
        tied_by = "ticket_tied_by" if kind == "ticket" else "tied_by"
        named |= {name: DETAILS[name].format(key=by[-1], tied_by=tied_by) for name in details}
        cells = [f'{expression} as "{name}"' for name, expression in named.items()]
        cells += [f"sum({name}) as {name}" for name in measures]
        query = f"select {', '.join(cells)} from events group by all"
        return events.rows(db, f"from ({query}) order by {order}, {', '.join(by)}")

    rows, columns = grouped(keys, details, order), (*keys, *details, *measures)
    totals = total(rows, measures)
    if currency:
        rows = [row | {"currency": currency.code} for row in rows]
        columns, totals = (*columns, "currency"), totals | {"currency": currency.code}
    if kind == "blocks":
        rows = blocks.with_outlook(rows)
        columns += blocks.OUTLOOK
    if breakdown:
        parts = defaultdict(list)
        order = breakdown if breakdown in PERIODS else _COSTLIEST
        for part in grouped(_with_part(keys, breakdown), (), order):
            parts[tuple(part.pop(key) for key in keys)].append(part)
        rows = [row | {"breakdown": parts[tuple(row[key] for key in keys)]} for row in rows]
    summary = outcomes.summary(db, events) if kind == "pr" else {}
    return Report(kind, columns, rows, totals, breakdown, notes, summary)


def _with_part(keys: tuple[str, ...], breakdown: str) -> tuple[str, ...]:
    within = BY_COLUMN[breakdown].within if breakdown in BY_COLUMN else None
    return (*keys, breakdown) if within in (None, *keys) else (*keys, str(within), breakdown)


def total(rows: list[Row], measures: Iterable[str] = MEASURES) -> Row:
    totals: Row = {}
    for measure in measures:
        known = [row[measure] for row in rows if row[measure] is not None]
        is_money = measure == "cost" or measure.endswith("_usd")
        totals[measure] = sum(known) if known or not is_money else None
    return totals


def _converted(db: Connection, events: Selection, currency: Currency) -> Selection:
    """Add `cost`. Each call has the rate of its month, so every kind gives the same total."""
    months = events.rows(
        db, f"select distinct {PERIODS['month']} as month from events where cost_usd is not null"
    )
    rates = currency.rates({row["month"] for row in months})
    bound = {"months": to_json(rates.keys()), "per_usd": to_json(rates.values())}
    return Selection(_CONVERTED.format(events=events.sql), events.parameters | bound)


def _check(what: str, choice: str, choices: tuple[str, ...]) -> None:
    if choice not in choices:
        raise UserError(f"{choice!r} is not a {what}. Choose from: {', '.join(choices)}.")
