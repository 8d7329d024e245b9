"""What is said beside a report. A plain note changes what its figures mean."""

from collections.abc import Iterable


class Alarm(str):
    """Usage has been lost, or a whole source is out of reach."""


class Aside(str):
    """Worth knowing, but the table is read rightly without it."""


def ranked(notes: Iterable[str]) -> list[str]:
    return sorted(notes, key=lambda note: isinstance(note, Aside) - isinstance(note, Alarm))
