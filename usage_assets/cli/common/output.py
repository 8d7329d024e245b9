"""Rows as a table, JSON or CSV. Whatever a name holds, it stays text in all three."""

import sys
from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any
from zoneinfo import ZoneInfo

import click
import msgspec

from usage_assets.cli.common import markdown
from usage_assets.cli.common.tables import Column, Table, fits, print_sideways
from usage_assets.text import as_csv, as_json, as_text, is_number, plain

Row = Mapping[str, Any]


def format_option(command: Callable[..., None]) -> Callable[..., None]:
    command = click.option(
        "-j",
        "--json",
        "output_format",
        flag_value="json",
        callback=markdown.choose,
        help="The same as --format json.",
    )(command)
    return click.option(
        "--format",
        "output_format",
        type=click.Choice(["table", "json", "csv", "markdown"], case_sensitive=False),
        default="table",
        callback=markdown.choose,
        show_default=True,
        help="How to print the result.",
    )(command)


def zoned(row: Row) -> Row:
    """The ledger's instants are in UTC and do not say so."""
    return {
        name: value.replace(tzinfo=UTC) if isinstance(value, datetime) else value
        for name, value in row.items()
    }


def local_text(value: object, zone: ZoneInfo) -> str:
    if isinstance(value, datetime):
        return f"{value.replace(tzinfo=UTC).astimezone(zone):%Y-%m-%d %H:%M}"
    return "" if value is None else str(value)


def warn(message: str) -> None:
    click.echo(plain(message), err=True)


def print_rows(
    rows: Sequence[Row], output_format: str, *, columns: Sequence[str] | None = None
) -> None:
    """Print `columns`, by default those of the first row, to stdout."""
    names = list(columns or (rows[0] if rows else ()))
    if output_format == "json":
        print_json([{name: row.get(name) for name in names} for row in rows])
    elif output_format == "csv":
        click.echo(as_csv(rows, names).encode(), nl=False)
    else:
        _print_table(rows, names)


def print_json(value: object) -> None:
    click.echo(msgspec.json.format(as_json(value), indent=2))


def _print_table(rows: Sequence[Row], names: list[str]) -> None:
    """Values as they are. Rows too wide for a terminal are shown a column to a line."""
    if not rows:
        return warn("No rows.")
    table = Table(rows)

    def column(name: str) -> Column:
        values = [row.get(name) for row in rows]
        if any(map(is_number, values)):
            return table.figure(plain(name), name, as_text)
        has_names = any(isinstance(value, str | list | dict) for value in values)
        return (table.name if has_names else table.text)(plain(name), name)

    columns = [column(name) for name in names]
    if sys.stdout.isatty() and not markdown.is_chosen() and not fits(columns):
        return print_sideways(columns)
    return table.print(columns)
