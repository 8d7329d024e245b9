"""Who was in which team when, from [team.members], HR's file and [[team.moves]]."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import date, timedelta
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from usage_assets.config.team import Team, label
from usage_assets.paths import expanded
from usage_assets.readers import UnreadableError

UNALLOCATED = "unallocated"
# No event is outside these, and every SQL engine has them.
FIRST_DAY, LAST_DAY = date(1970, 1, 1), date(9999, 12, 31)
_DAY = timedelta(days=1)

# Each column of HR's file by the headings that it may have, the likeliest to be meant first.
_PERSON = "Person|Login|Username|User|Work email|Email|Email address"
_TEAM = "Team|Department"
_FROM = "From|Effective date|Start date"
_UNTIL = "Until|Last day|End date|Termination date"


class Membership(NamedTuple):
    person: str
    team: str
    first_day: date = FIRST_DAY
    last_day: date = LAST_DAY


def memberships(config: Team) -> list[Membership]:
    """Spans that never overlap. Raises UnreadableError or OSError for a fault of HR's file."""
    listed = [Membership(who, team) for team, people in config.members.items() for who in people]
    if config.people:
        listed += _read_people(expanded(config.people))
    # For each person, the team that they are in from each day on.
    changes: dict[str, dict[date, str]] = defaultdict(dict)
    for person, team, first_day, _ in listed:
        if label(other := changes[person].setdefault(first_day, team)) != label(team):
            when = "" if first_day == FIRST_DAY else f" from {first_day}"
            raise UnreadableError(
                f"{person!r} is in two teams{when}, {other!r} and {team!r}; "
                "keep one, or date the later one in a From column"
            )
    for person, _, first_day, last_day in listed:
        is_replaced = any(first_day < day <= last_day for day in changes[person])
        if last_day < LAST_DAY and not is_replaced:
            changes[person].setdefault(last_day + _DAY, UNALLOCATED)
    for move in config.moves:
        changes[label(move.person)][move.first_day] = move.team.strip()
    spellings = {label(team): team for team in config.members}
    return [span for person in changes for span in _spans(person, changes[person], spellings)]


def _spans(
    person: str, changes: dict[date, str], spellings: dict[str, str]
) -> Iterator[Membership]:
    for first, following in pairwise([*sorted(changes), None]):
        assert first is not None
        team = spellings.setdefault(label(changes[first]), changes[first])
        if label(team) != UNALLOCATED:
            yield Membership(person, team, first, following - _DAY if following else LAST_DAY)


def _read_people(path: Path) -> Iterator[Membership]:
    from usage_assets.readers.spreadsheet import read_table, times

    rows = [row for row in read_table(path, (_PERSON, _TEAM), (_FROM, _UNTIL)) if row[_PERSON].text]
    if not rows:
        raise UnreadableError("it lists nobody")
    dated = [row[name] for row in rows for name in (_FROM, _UNTIL) if name in row]
    dated = [cell for cell in dated if cell.text.strip("-")]
    days = {(c.line, c.column): at.date() for c, at in zip(dated, times(dated), strict=True)}
    for row in rows:
        first, last = (
            days.get((row[name].line, row[name].column), default) if name in row else default
            for name, default in ((_FROM, FIRST_DAY), (_UNTIL, LAST_DAY))
        )
        if last < first:
            raise row[_UNTIL].refusal("is before the first day", "correct it")
        team = " ".join(row[_TEAM].text.split()) or UNALLOCATED
        yield Membership(label(row[_PERSON].text), team, first, last)
