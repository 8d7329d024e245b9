"""The part of a team's coverage that bears on one question."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import date, timedelta

from usage_assets.config.team import label
from usage_assets.reports.filters import Connection, Filters, Row
from usage_assets.team.membership import FIRST_DAY, LAST_DAY, UNALLOCATED, Membership

_DAY = timedelta(days=1)


def covering(db: Connection, machines: list[Row], filters: Filters) -> list[Row]:
    """The machines that may have calls which these filters select by team, person and day.

    One that has reported beyond the last such day is `ok`, however silent it has been since.
    """
    if not machines:
        return []
    spans = defaultdict(list)
    for row in db.execute("from team_members order by first_day").fetchall():
        spans[row[0]].append(Membership(*row))
    since, until = filters.since or FIRST_DAY, filters.until or LAST_DAY
    found = []
    for machine in machines:
        person = machine["person"]
        # Somebody who has never pushed is expected only for their days in a team.
        is_known = machine["last_push_at"] or machine["left_out"]
        last_days = [
            min(span.last_day, until)
            for span in (*spans[person], *(_gaps(person, spans[person]) if is_known else ()))
            if span.first_day <= until
            and since <= span.last_day
            and _is_among(span.team, filters.team)
        ]
        if (
            last_days
            and _is_among(person, filters.person)
            and _is_among(machine["machine"], filters.machine)
        ):
            is_whole = (machine["through_day"] or FIRST_DAY) > max(last_days)
            found.append(machine | {"status": "ok"} if is_whole else machine)
    return found


def _is_among(name: str | None, chosen: tuple[str, ...]) -> bool:
    return not chosen or label(name or "") in map(label, chosen)


def _gaps(person: str, spans: list[Membership]) -> Iterator[Membership]:
    """The days on which a person is in no team."""
    first: date = FIRST_DAY
    for span in spans:
        if first < span.first_day:
            yield Membership(person, UNALLOCATED, first, span.first_day - _DAY)
        if span.last_day == LAST_DAY:
            return
        first = span.last_day + _DAY
    yield Membership(person, UNALLOCATED, first)
