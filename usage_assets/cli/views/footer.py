"""What stands below a report's table: three lines of the terminal at most."""

import re
from collections.abc import Sequence

from usage_assets.cli.common import markdown, tables
from usage_assets.cli.common.output import warn
from usage_assets.cli.common.tables import cell_len, room, say, wrapped
from usage_assets.reports.notes import Aside
from usage_assets.text import plain
from usage_assets.words import counted

MOST_LINES = 3


def print_footer(legend: Sequence[str], notes: Sequence[str], *, is_whole: bool) -> None:
    """The sentences that explain the table, then the notes. Both come weightiest first."""
    if not (is_whole or markdown.is_chosen()) and _height(legend, notes) > MOST_LINES:
        legend, notes = _shortened(legend, notes)
    say()
    say(" ".join(legend), tables.DIM)
    for note in notes:
        warn(note)


def _shortened(legend: Sequence[str], notes: Sequence[str]) -> tuple[list[str], list[str]]:
    """Warnings share all lines but one. The legend has the rest, and says what is left out."""
    lines = MOST_LINES - 1
    warnings = [note for note in notes if not isinstance(note, Aside)]
    shown = [_cut(note, max(1, lines // len(warnings)) * room()) for note in warnings[:lines]]
    for aside in notes[len(warnings) :]:
        if _height([], [*shown, aside]) <= lines:
            shown.append(aside)
    more = len(warnings[lines:])
    rest = f"{counted(more, 'more warning') if more else 'More'}: add --notes."
    kept = list(legend)
    while kept and _height([*kept, rest], shown) > MOST_LINES:
        kept.pop()
    return [*kept, rest], shown


def _cut(note: str, width: int) -> str:
    """Its first sentence or, since a long one has its names in the middle, that sentence's ends."""
    if cell_len(note := plain(note)) <= width:
        return note
    cut = first = re.split(r"(?<=[.?]) (?=[A-Z`])", note)[0]
    half = width // 2
    while half and cell_len(cut) > width:
        start, end = first[:half].rsplit(" ", 1)[0], first[-half:].split(" ", 1)[-1]
        cut, half = f"{start} ... {end}", half - 1
    return cut


def _height(legend: Sequence[str], notes: Sequence[str]) -> int:
    """The terminal wraps a note, so that a log or a pipe has each on one line."""
    return len(wrapped(" ".join(legend))) + sum(-(-cell_len(plain(n)) // room()) for n in notes)
