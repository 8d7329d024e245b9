from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any

import click

from usage_assets.cli.output import format_option, plain, print_rows
from usage_assets.config import load_config
from usage_assets.config.team import label
from usage_assets.errors import UserError
from usage_assets.home import Home

if TYPE_CHECKING:
    from usage_assets.lake.connector import Table


@click.group()
def delta() -> None:
    """Look into any Delta table, or remove a person from the team's."""


def _reads_table(function: Callable[..., None]) -> Callable[..., Any]:
    version = click.option("--version", type=click.IntRange(min=0), help="Read an older version.")
    return click.argument("uri")(version(format_option(function)))


def _open(uri: str, version: int | None) -> AbstractContextManager["Table"]:
    from usage_assets.lake.connector import open_table

    config = load_config(Home.locate().config)
    is_export = config.export.uri and uri.startswith(config.export.uri)
    section = config.export if is_export else config.team
    return open_table(uri, section.storage_options, version)


@delta.command()
@_reads_table
@click.option("--column", help="The timestamp column. By default the first.")
def info(uri: str, version: int | None, output_format: str, column: str | None) -> None:
    """Version, row count, size and latest timestamp."""
    with _open(uri, version) as table:
        rows = [table.summary(column)]
    print_rows(rows, output_format)


@delta.command()
@_reads_table
def schema(uri: str, version: int | None, output_format: str) -> None:
    """Columns and their types."""
    with _open(uri, version) as table:
        rows = table.schema()
    print_rows(rows, output_format)


@delta.command()
@_reads_table
@click.option("--limit", type=click.IntRange(min=1), default=20, show_default=True)
def history(uri: str, version: int | None, output_format: str, limit: int) -> None:
    """Commits, newest first."""
    with _open(uri, version) as table:
        rows = table.commits(limit)
    print_rows(rows, output_format)


@delta.command()
@_reads_table
def files(uri: str, version: int | None, output_format: str) -> None:
    """Data files, with their sizes and row counts."""
    with _open(uri, version) as table:
        rows = table.files()
    print_rows(rows, output_format)


@delta.command()
@_reads_table
@click.argument("query")
def sql(uri: str, query: str, version: int | None, output_format: str) -> None:
    """Run a DuckDB QUERY, in which the table is named `delta`."""
    with _open(uri, version) as table:
        rows = table.query(query)
    print_rows(rows, output_format)


@delta.command()
@click.argument("person")
@click.confirmation_option(prompt="Delete this person's rows for good, here and in the table?")
def remove_person(person: str) -> None:
    """Delete PERSON from the team's table and from this central install."""
    from usage_assets.ledger.warehouse import open_ledger
    from usage_assets.load import load
    from usage_assets.team.pull import TeamTable

    home, person = Home.locate(), label(person)
    config = load_config(home.config)
    if not config.team.source:
        raise UserError(f"Run this on the central install: {home.config} has no [team] source.")
    with open_ledger(home, config) as ledger:
        load(ledger)
        count = TeamTable(config).remove(ledger, person)
        load(ledger)
    click.echo(
        plain(f"Removed {count:,} rows of {person}. Run `usage-assets refresh` for the marts. ")
        + f"Exports keep them until they are written again, and {home.backups} until it rotates."
    )
