"""Terminal tables. Names wrap to fit; a figure is never cut."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass

import click
from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table
from rich.text import Text

from usage_assets.cli.output import Row, as_text, is_number, plain

GAP = 2
_NARROWEST_NAME = 12


@dataclass
class Column:
    """A heading, which may hold line breaks, and cells that have been through `plain`."""

    heading: str
    cells: list[str]
    footer: str = ""
    align_right: bool = False
    wraps: bool = False
    style: str = ""

    @property
    def width(self) -> int:
        return max(map(cell_len, [*self.heading.split("\n"), *self.cells, self.footer]))


def room() -> int:
    """The width of the terminal, or $COLUMNS, or 80."""
    return Console().width


def width_of(columns: Sequence[Column]) -> int:
    return sum(column.width + GAP for column in columns) - GAP


def can_show(text: str) -> bool:
    return plain(text) == text


def say(text: str = "", style: str = "", *, err: bool = False) -> None:
    """Print a paragraph, broken between words only, so that a path can be copied."""
    import textwrap

    indent = text[: len(text) - len(text.lstrip(" "))]
    lines = textwrap.wrap(
        plain(text),
        room(),
        subsequent_indent=indent,
        break_long_words=False,
        break_on_hyphens=False,
    )
    Console(stderr=err).print(Text("\n".join(lines), style), soft_wrap=True)


def print_table(
    columns: Sequence[Column], *, row_styles: Sequence[str] = (), err: bool = False
) -> None:
    widths = _widths(columns)
    table = Table(
        box=box.SIMPLE
        if can_show("─")
        else box.Box("    \n    \n -- \n" * 2 + "    \n" * 2, ascii=True),
        show_edge=False,
        pad_edge=False,
        padding=(0, 0, 0, GAP - 1),
        show_footer=any(column.footer for column in columns),
        border_style="dim",
    )
    for column, width in zip(columns, widths, strict=True):
        table.add_column(
            Text(column.heading),
            Text(column.footer),
            justify="right" if column.align_right else "left",
            overflow="fold",
            style=column.style,
            width=width,
        )
    for number, cells in enumerate(zip(*(column.cells for column in columns), strict=True)):
        table.add_row(*map(Text, cells), style=row_styles[number] if row_styles else None)
    console = Console(stderr=err, width=sum(widths) + GAP * len(widths))
    with console.capture() as drawn:
        console.print(table)
    click.echo("\n".join(map(str.rstrip, drawn.get().splitlines())), err=err, color=True)


def print_plain_table(rows: Sequence[Row], names: Sequence[str], *, err: bool = False) -> None:
    """Values as they are. Rows too wide for a terminal are shown a column to a line."""
    if not rows:
        click.echo("No rows.", err=True)
        return
    columns = [_plain_column(name, [row.get(name) for row in rows]) for name in names]
    if sys.stdout.isatty() and sum(_widths(columns)) + GAP * (len(columns) - 1) > room():
        indent = max(cell_len(column.heading) for column in columns) + GAP
        records = (
            "\n".join(column.heading.ljust(indent) + column.cells[number] for column in columns)
            for number in range(len(rows))
        )
        click.echo("\n\n".join(records), err=err)
    else:
        print_table(columns, err=err)


def _plain_column(name: str, values: list[object]) -> Column:
    return Column(
        plain(name),
        [plain(as_text(value)) for value in values],
        align_right=any(map(is_number, values)),
        wraps=any(isinstance(value, str | list | dict) for value in values),
    )


def _widths(columns: Sequence[Column]) -> list[int]:
    """Narrow the widest names until the table fits. If it cannot, nothing is narrowed."""
    natural = [max(column.width, 1) for column in columns]
    available = room() - GAP * (len(columns) - 1)
    for limit in range(min(max(natural), available), _NARROWEST_NAME - 1, -1):
        widths = [
            min(width, limit) if column.wraps else width
            for column, width in zip(columns, natural, strict=True)
        ]
        if sum(widths) <= available:
            return widths
    return natural
