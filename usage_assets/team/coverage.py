"""Which of a team's machines have reported, so that silence never reads as a cheap week."""

from collections import defaultdict
from collections.abc import Collection
from datetime import UTC, date, datetime, timedelta
from typing import Any

from usage_assets import clock
from usage_assets.config.team import Team, label
from usage_assets.ledger.settings import ledger_zone, today
from usage_assets.ledger.warehouse import Connection, Ledger
from usage_assets.team.membership import FIRST_DAY, LAST_DAY, UNALLOCATED

# The central install's kinds of fault. Those of a laptop's own logs are faults.LOG_FAULTS.
DAMAGED, REFUSED, BLOCKED = "damaged file", "refused row", "blocked folder"

Row = dict[str, Any]

_MACHINES = f"""
    with faults as (
        select person, machine, map_from_entries(list((kind, number) order by kind)) as left_out
        from (
            select person, machine, kind, sum(number)::bigint as number
            from team_faults
            -- No push mends these, so they are told for a while only.
            where kind != '{REFUSED}' or noticed_at > $refused_after
            group by all
        )
        group by all
    ),

    machines as (
        select * from machine_coverage full join faults using (person, machine)
    )

    select person, machine, last_push_at, is_ephemeral, left_out from machines
    union all by name
    select person
    from team_members
    anti join machines using (person)
    -- Some people's usage comes only in a vendor's export.
    anti join (from raw_messages where machine is null and person is not null) using (person)
    where $today between first_day and last_day
    order by person, machine
"""


def coverage(ledger: Ledger) -> list[Row]:
    """Rows of person, machine, last_push_at (UTC), through_day, status and left_out.

    A member who has never pushed is `missing`, with no machine. `left_out` counts, by the kind of
    fault, what is not in the machine's figures. Empty without a team source.
    """
    team = ledger.config.team
    if not team.source and not ledger.value("select count(*) from machine_coverage"):
        return []
    retired, zone = set(map(label, team.retired_machines)), ledger_zone(ledger)
    refused_after = clock.now() - timedelta(hours=team.missing_after_hours)
    machines = ledger.db.execute(_MACHINES, {"today": today(zone), "refused_after": refused_after})
    return [
        {
            "person": person,
            "machine": machine,
            "last_push_at": at,
            "through_day": at and at.replace(tzinfo=UTC).astimezone(zone).date(),
            "status": "ok" if is_ephemeral else _status(at, team),
            "left_out": left_out or {},
        }
        for person, machine, at, is_ephemeral, left_out in machines.fetchall()
        if f"{person}/{machine}" not in retired
    ]


def _status(last_push_at: datetime | None, team: Team) -> str:
    if last_push_at is None:
        return "missing"
    hours = (clock.now() - last_push_at) / timedelta(hours=1)
    if hours > team.missing_after_hours:
        return "missing"
    return "late" if hours > team.late_after_hours else "ok"


def name_of(machine: Row) -> str:
    return "/".join(filter(None, (machine["person"], machine["machine"])))


def narrowed(
    db: Connection,
    machines: list[Row],
    teams: Collection[str],
    since: date | None,
    until: date | None,
) -> list[Row]:
    """The machines of people who were in these teams, or in any, on some of these days.

    One that has reported beyond the last such day is `ok`, however silent it has been since.
    """
    if not machines:
        return []
    spans = defaultdict(list)
    for person, *span in db.execute("from team_members order by first_day").fetchall():
        spans[person].append(span)
    since, until, wanted = since or FIRST_DAY, until or LAST_DAY, set(map(label, teams))
    found = []
    for machine in machines:
        own = spans[machine["person"]]
        # Who has never pushed is expected only while they are in a team.
        days = _with_gaps(own) if machine["last_push_at"] or machine["left_out"] else own
        last_days = [
            min(last, until)
            for team, first, last in days
            if first <= until and last >= since and (not wanted or label(team) in wanted)
        ]
        if last_days:
            is_whole = (machine["through_day"] or FIRST_DAY) > max(last_days)
            found.append(machine | {"status": "ok"} if is_whole else machine)
    return found


def _with_gaps(spans: list[list[Any]]) -> list[list[Any]]:
    """A person's spans, and those between them in which the person is in no team."""
    day, gaps = timedelta(days=1), []
    first: date | None = FIRST_DAY
    for _, begins, ends in spans:
        if first and first < begins:
            gaps.append([UNALLOCATED, first, begins - day])
        first = ends + day if ends < LAST_DAY else None
    return spans + gaps + ([[UNALLOCATED, first, LAST_DAY]] if first else [])
