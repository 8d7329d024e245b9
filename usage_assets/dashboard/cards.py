"""The cards that are gathered from the whole ledger, as rows that say whose they are and of when.

A row has `first_day`, `last_day` and the column of each dimension that it is of. By those it is
shown or left out, for a login's scope, the page's filters and an export alike. One that mixes
the use of several teams lists them in `teams`.
"""

from collections.abc import Callable, Collection
from typing import NamedTuple

from usage_assets.dashboard import money
from usage_assets.last_good import MONEY, Settings
from usage_assets.ledger.store.days import ledger_zone, today
from usage_assets.ledger.store.ledger import Ledger
from usage_assets.reports import limits
from usage_assets.reports.dimensions import DIMENSIONS
from usage_assets.reports.filters import Filters, Row

NO_MONEY = "Charges, plans and bills are left out until a mistake in the settings is mended."


class Card(NamedTuple):
    gather: Callable[[Ledger], list[Row]]
    # From the rows that are shown to what page.js draws under the card's name.
    summary: Callable[[list[Row]], object] = list
    # The keys of the config that it rests on.
    needs: Collection[str] = MONEY


def _limits(ledger: Ledger) -> list[Row]:
    day = today(ledger_zone(ledger))
    return [
        window | {"first_day": day, "last_day": day, "is_stale": _is_stale(window)}
        for window in limits.current(ledger)
    ]


def _is_stale(window: Row) -> bool:
    """The plan may have been used elsewhere since, so a tenth of the window ends a forecast."""
    return bool(window["age_seconds"] > window["window_minutes"] * 60 / 10)


CARDS = {
    "charges": Card(money.charges, money.charges_summary),
    "forecast": Card(money.forecast),
    "seats": Card(money.seats),
    "limits": Card(_limits, needs=()),
    "plans": Card(money.plans),
    "bills": Card(money.bills),
}


def gather(ledger: Ledger, written: Settings) -> dict[str, list[Row]]:
    usable = {name: card for name, card in CARDS.items() if not written.lacks(card.needs)}
    return {name: card.gather(ledger) for name, card in usable.items()}


def left_out(gathered: Collection[str]) -> list[str]:
    """What anyone may be told of the cards that a mistake in the config keeps off the page."""
    return [NO_MONEY] if CARDS.keys() - gathered else []


def selected(rows: list[Row], filters: Filters) -> list[Row]:
    """The rows with a day among the filters'. One that is of no project is of none chosen."""
    since, until = filters.since, filters.until
    assert since and until
    rows = [row for row in rows if row["first_day"] <= until and since <= row["last_day"]]
    for name, dimension in DIMENSIONS.items():
        if chosen := set(map(str.casefold, getattr(filters, name))):
            rows = [row for row in rows if str(row.get(dimension.column)).casefold() in chosen]
    return rows


def summaries(cards: dict[str, list[Row]], filters: Filters) -> Row:
    shown = {name: selected(rows, filters) for name, rows in cards.items()}
    return {name: CARDS[name].summary(rows) for name, rows in shown.items() if rows}
