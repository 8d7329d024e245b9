"""What each team is charged for each month, in cents that add up."""

from collections import defaultdict
from collections.abc import Iterator
from decimal import Decimal
from itertools import groupby

from usage_assets.config.money import seller_name
from usage_assets.errors import UserError
from usage_assets.ledger.store.days import ledger_zone, today
from usage_assets.ledger.store.ledger import Ledger
from usage_assets.money import models, months
from usage_assets.money.cents import apportion, to_cents
from usage_assets.money.currency import monthly_rates
from usage_assets.money.seats import leavers
from usage_assets.money.selection import conditions, is_within
from usage_assets.money.unmatched import unmatched_terms
from usage_assets.reports.filters import Filters, Row
from usage_assets.reports.notes import Aside
from usage_assets.reports.query import Report

BREAKDOWNS = ("person", "cost_centre", "provider", "model")
KEYS = ("month", "team", "status", "corrects", "cause")
COUNTS = ("seats", "idle_seats", "events", "unpriced_events")
AMOUNTS = ("list_cost", "contract_cost", "seat_cost", "charged", "overage", "true_up")
# What is charged besides seats. It is rounded as one sum, so that it is the bill to the cent.
_VARIABLE = ("metered", "overage", "true_up")
# An amount that equals an earlier one of these rounds as that did.
_ALIKE = ("metered", "list_cost", "contract_cost")
_EXACT = ("seat_cost", "variable", *_VARIABLE, *_ALIKE[1:])

_LINES = """
    select
        month, team, if(is_closed, 'closed', 'open') as status, corrects, cause, {part} as part,
        {is_shown} as is_shown,
        sum(columns('events$|seats$'))::bigint,
        sum(list_cost_usd) as list_cost,
        sum(contract_cost_usd) as contract_cost,
        sum(seat_cost_usd) as seat_cost,
        sum(overage_usd) as overage,
        sum(true_up_usd) as true_up,
        sum(charged_usd - seat_cost_usd) as variable,
        variable - overage - true_up as metered,
        list(distinct seller) filter (where is_estimate) as unbilled
    from chargeback_mart
    where {condition}
    group by all
    -- A correction may only have changed hands within this row.
    having cause is null or (sum(events), sum(seats), list_cost, contract_cost, seat_cost, variable)
        != (0, 0, 0, 0, 0, 0)
"""
_ORDER = (
    "month, corrects nulls first, team = 'unallocated', team, cause, -seat_cost - variable, part"
)


def report(
    ledger: Ledger, filters: Filters, breakdown: str | None = None, currency: str | None = None
) -> Report:
    if breakdown not in (None, *BREAKDOWNS):
        raise UserError(f"The chargeback has these breakdowns: {', '.join(BREAKDOWNS)}.")
    named = conditions(ledger, filters, ("team", "account", *BREAKDOWNS), "chargeback")
    # Other teams are rounded too, so that a team's cents are the same however it is asked for.
    is_shown = named.sql.pop("team", "true")
    select = _LINES.format(
        part=breakdown or "null",
        is_shown=is_shown,
        condition=" and ".join(["true", *named.sql.values()]),
    )
    query = models.query(f"from ({select}) order by {_ORDER}", "chargeback_mart")
    lines = ledger.rows(query, named.parameters)
    rows = [
        _row(list(parts)) for _, parts in groupby(lines, lambda line: [line[key] for key in KEYS])
    ]
    _round(rows, "_usd", dict.fromkeys((row["month"] for row in rows), Decimal(1)))
    shown = [row for row in rows if row["is_shown"] and _is_in_period(row["month"], filters)]
    figures = [f"{name}_usd" for name in AMOUNTS]
    labels: tuple[str, ...] = ()
    if currency:
        rates = monthly_rates(ledger, currency, {row["month"] for row in shown})
        _round([row for row in rows if row["month"] in rates], "", rates)
        figures, labels = [*figures, *AMOUNTS], ("currency", "per_usd")
        for row in shown:
            row |= {"currency": currency, "per_usd": rates[row["month"]]}
    measures = (*figures, *COUNTS)
    # The later columns come last, so that a reader of the CSV finds the others in their places.
    later = [name for name in measures if name.startswith(_VARIABLE)]
    earlier = [name for name in measures if name not in later]
    columns = (*KEYS[:2], *earlier, *labels, *KEYS[2:], *later, "is_estimate")
    this_month = f"{today(ledger_zone(ledger)):%Y-%m}"
    estimated = {line["month"] for line in lines if line["unbilled"] or line["month"] >= this_month}
    for row in shown:
        row["is_estimate"] = row["month"] in estimated
    totals = {name: _sum(shown, name) for name in measures}
    return Report(
        "chargeback",
        columns,
        [_public(row, columns, measures, breakdown) for row in shown],
        totals | {name: totals[name] or 0 for name in COUNTS},
        breakdown,
        [
            *named.notes,
            *_unbilled(shown, this_month),
            *unmatched_terms(ledger),
            *leavers(ledger, filters),
        ],
    )


def _unbilled(rows: list[Row], this_month: str) -> Iterator[str]:
    """Whose bills the latest month lacks that has ended and is still open."""
    waiting = [row for row in rows if row["status"] == "open" and row["month"] < this_month]
    for month, own in groupby(reversed(waiting), lambda row: row["month"]):
        if sellers := {s for row in own for part in row["parts"] for s in part["unbilled"] or ()}:
            names = ", ".join(map(seller_name, sorted(sellers)))
            yield Aside(f"{month} is an estimate: no bill covers all of it for {names}.")
            return


def _row(parts: list[Row]) -> Row:
    sums = {name: _sum(parts, name) for name in (*COUNTS, *_EXACT)}
    return parts[0] | {"exact": sums, "parts": [part | {"exact": part} for part in parts]} | sums


def _sum(rows: list[Row], name: str) -> Decimal | int | None:
    """None only where nothing is known."""
    known = [row[name] for row in rows if row[name] is not None]
    return sum(known) if known else None


def _round(rows: list[Row], suffix: str, rates: dict[str, Decimal]) -> None:
    """Give each row and each of its parts its amounts in cents, under names with this suffix."""
    for name in ("seat_cost", "variable", *_ALIKE[1:]):
        # Corrections carry on from their month's sum, so that together they round as the ledger.
        so_far: dict[str, Decimal] = defaultdict(Decimal)
        for (month, corrects), group in groupby(rows, lambda row: (row["month"], row["corrects"])):
            teams, rate, before = list(group), rates[month], so_far[corrects or month]
            after = so_far[corrects or month] = before + sum(_exact(teams, name, rate))
            total, like = to_cents(after) - to_cents(before), _equals(teams, name, suffix)
            if name == "contract_cost" and len(like) == len(teams):
                # No other figure has to match this total, so the rows come first.
                total = sum(like.values(), Decimal(0))
            _share(total, teams, name, suffix, rate)
            for team in teams:
                if name == "variable":
                    pieces = [team["exact"][piece] * rate for piece in _VARIABLE]
                    cents = apportion(team[name + suffix], pieces)
                    team |= {p + suffix: each for p, each in zip(_VARIABLE, cents, strict=True)}
                for piece in _VARIABLE if name == "variable" else [name]:
                    _share(team[piece + suffix] or Decimal(0), team["parts"], piece, suffix, rate)
    for each in (each for row in rows for each in (row, *row["parts"])):
        each[f"charged{suffix}"] = sum(each[name + suffix] for name in ("seat_cost", *_VARIABLE))


def _exact(rows: list[Row], name: str, rate: Decimal) -> list[Decimal]:
    return [(row["exact"][name] or 0) * rate for row in rows]


def _equals(rows: list[Row], name: str, suffix: str) -> dict[int, Decimal]:
    """For each row that has already rounded the same amount under another name, the result."""
    return {
        place: row[earlier + suffix] or Decimal(0)
        for earlier in reversed(_ALIKE[: _ALIKE.index(name) if name in _ALIKE else 0])
        for place, row in enumerate(rows)
        if row["exact"][earlier] == row["exact"][name]
    }


def _share(total: Decimal, rows: list[Row], name: str, suffix: str, rate: Decimal) -> None:
    shares = apportion(total, _exact(rows, name, rate), _equals(rows, name, suffix))
    for row, cents in zip(rows, shares, strict=True):
        row[name + suffix] = None if row["exact"][name] is None else cents


def _is_in_period(month: str, filters: Filters) -> bool:
    first = months.named(month)
    return is_within(filters, first, months.last_day(first))


def _public(
    row: Row, columns: tuple[str, ...], measures: tuple[str, ...], breakdown: str | None
) -> Row:
    public = {name: row[name] for name in columns}
    if breakdown:
        public["breakdown"] = [
            {breakdown: part["part"]} | {name: part[name] for name in measures}
            for part in row["parts"]
        ]
    return public
