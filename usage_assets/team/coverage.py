"""Which of a team's machines have reported, so that silence never reads as a cheap week."""

from datetime import UTC, datetime, timedelta
from typing import Any

from usage_assets import clock
from usage_assets.config.team import Team, label
from usage_assets.ledger.store.days import ledger_zone, today
from usage_assets.ledger.store.ledger import Ledger

# The central install's kinds of fault. Those of a laptop's own logs are faults.LOG_FAULTS.
DAMAGED, REFUSED, BLOCKED = "damaged file", "refused row", "blocked folder"

Row = dict[str, Any]

_MACHINES = f"""
    with faults as (
        select person, machine, map_from_entries(list((kind, number) order by kind)) as left_out
        from (
            select
                fault.person, coalesce(fault.machine, theirs.machine) as machine, kind,
                sum(number)::bigint as number
            from team_faults as fault
            -- Where only the person is known, it may be any machine of theirs.
            left join machine_coverage as theirs
                on fault.machine is null and fault.person = theirs.person
            -- No push mends these, so they are shown for a while only.
            where kind != '{REFUSED}' or noticed_at > $refused_after
            group by all
        )
        group by all
    ),

    machines as (
        select
            pushed.* replace (coalesce(aliases.person, pushed.person) as person),
            pushed.person as label
        from (from machine_coverage full join faults using (person, machine)) as pushed
        left join aliases on pushed.person = aliases.name
    ),

    -- Some people's usage comes only in a vendor's export.
    exported as (
        select coalesce(aliases.person, named.person) as person
        from (select distinct person from record_counts where machine is null) as named
        left join aliases on named.person = aliases.name
    )

    select person, machine, last_push_at, is_ephemeral, left_out, label from machines
    union all by name
    select person
    from team_members
    anti join machines using (person)
    anti join exported using (person)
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
    machines = ledger.execute(_MACHINES, {"today": today(zone), "refused_after": refused_after})
    return [
        {
            "person": person,
            "machine": machine,
            "last_push_at": at,
            "through_day": at and at.replace(tzinfo=UTC).astimezone(zone).date(),
            "status": "ok" if is_ephemeral else _status(at, team),
            "left_out": left_out or {},
        }
        for person, machine, at, is_ephemeral, left_out, pushed_as in machines.fetchall()
        if retired.isdisjoint((f"{person}/{machine}", f"{pushed_as}/{machine}"))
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
