from collections.abc import Iterator
from contextlib import contextmanager, suppress

import click

from usage_assets import clock
from usage_assets.cli.common.output import warn
from usage_assets.config import load_config
from usage_assets.errors import UserError
from usage_assets.home import Home
from usage_assets.ledger.derive import prices as stored
from usage_assets.ledger.store.ledger import Ledger
from usage_assets.ledger.warehouse import open_ledger
from usage_assets.load import load
from usage_assets.words import counted, dollars

_COST = "select sum(cost_usd), count(*) - count(cost_usd) from usage_events"


@click.group()
def prices() -> None:
    """Take newer list prices, or go back."""


@prices.command()
@click.argument("file", required=False)
def update(file: str | None) -> None:
    """Take newer tables of genai-prices and model-prices, and reprice history.

    FILE is the JSON of either, as a path or an address. Without it, both are downloaded from
    their makers. Nothing else ever fetches prices.
    """
    from usage_assets.pricing.update import fetch, latest_snapshot, makers_address

    first, second = fetch(file or makers_address()), None
    with _if_it_can_be_had():
        second = None if file else latest_snapshot()
    with _repricing() as ledger:
        _take(ledger, first, is_current=not file)
        if second:
            with _if_it_can_be_had():
                _take(ledger, second, is_current=False)


def _take(ledger: Ledger, data: bytes, *, is_current: bool) -> None:
    from usage_assets.pricing.update import checked

    today = clock.now().date()
    found = checked(data, stored.taken_table(ledger), today)
    stored.take(ledger, found.table, today if is_current else found.dated)
    click.echo(
        f"Took the table of {found.catalogue}: {counted(found.added, 'new model')}, and other "
        f"prices for {counted(found.changed, 'model')}."
    )


@contextmanager
def _if_it_can_be_had() -> Iterator[None]:
    """The second catalogue never holds back the first."""
    from usage_assets.pricing.update import RefusedTableError

    try:
        yield
    except RefusedTableError as error:
        warn(f"model-prices stays as it is: {error.reason}.")


@prices.command()
def reset() -> None:
    """Forget every update, and reprice history."""
    with _repricing() as ledger:
        stored.forget(ledger)
        click.echo("Prices are those of this release.")


@contextmanager
def _repricing() -> Iterator[Ledger]:
    home = Home.locate()
    with open_ledger(home, load_config(home.config)) as ledger:
        # No source is read, and other changes go first, so that the prices alone are the cause.
        with suppress(UserError):  # An alias may be waiting for the new table.
            load(ledger, ())
        [(cost, unpriced)] = ledger.execute(_COST).fetchall()
        yield ledger
        changes = load(ledger, ()).changes
        [(new_cost, new_unpriced)] = ledger.execute(_COST).fetchall()
    summary = f"Repriced {counted(changes.updated, 'event')}"
    if changes.updated:
        summary += f": the total went from {dollars(cost)} to {dollars(new_cost)}"
    if new_unpriced != unpriced:
        summary += f", and unpriced events from {unpriced:,} to {new_unpriced:,}"
    click.echo(f"{summary}.")
