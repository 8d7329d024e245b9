"""The part of a team's coverage that bears on one question."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import date, timedelta

from usage_assets.config.team import label
from usage_assets.ledger.store.days import ledger_zone, today
from usage_assets.ledger.store.ledger import Ledger
from usage_assets.reports.filters import Filters, Row
from usage_assets.team.membership import FIRST_DAY, LAST_DAY, UNALLOCATED, Membership

_DAY = timedelta(days=1)


def by_membership(ledger: Ledger, machines: list[Row]) -> list[Row]:
    """A row for each span of days in which a machine's calls are one team's."""
    if not machines:
        return []
    spans = defaultdict(list)
    for row in ledger.execute("from team_members order by first_day").fetchall():
        spans[row[0]].append(Membership(*row))
    query = "select person, machine from machine_coverage where is_ephemeral"
    ephemeral, day = set(ledger.execute(query).fetchall()), today(ledger_zone(ledger))
    rows = []
    for machine in machines:
        person = machine["person"]
        # Somebody who has never pushed is expected only for their days in a team.
        is_known = machine["last_push_at"] or machine["left_out"]
        due_before = FIRST_DAY if (person, machine["machine"]) in ephemeral else day
        rows += [
            span._asdict() | {"coverage": machine, "due_before": due_before}
            for span in (*spans[person], *(_gaps(person, spans[person]) if is_known else ()))
        ]
    return rows


def covering(spans: list[Row], filters: Filters) -> list[Row]:
    """The machines that may have calls which these filters select by team, person and day.

    One that has reported beyond the last such day is `ok`, however silent it has been since. One
    that has not, when that day is over, is `late` however lately it pushed.
    """
    since, until = filters.since or FIRST_DAY, filters.until or LAST_DAY
    found = {}
    # A machine's last span decides.
    for span in sorted(spans, key=lambda span: span["last_day"]):
        machine, last_day = span["coverage"], min(span["last_day"], until)
        if (
            span["first_day"] <= until
            and since <= span["last_day"]
            and _is_among(span["team"], filters.team)
            and _is_among(span["person"], filters.person)
            and _is_among(machine["machine"], filters.machine)
        ):
            if (machine["through_day"] or FIRST_DAY) > last_day:
                machine = machine | {"status": "ok"}
            elif machine["status"] == "ok" and last_day < span["due_before"]:
                machine = machine | {"status": "late"}
            found[span["person"] or "", machine["machine"] or ""] = machine
    return [found[name] for name in sorted(found)]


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
