"""Which of a team's machines have reported, so that silence never reads as a cheap week."""

from datetime import UTC, datetime, timedelta
from typing import Any

from usage_assets import clock
from usage_assets.config.team import Team, label
from usage_assets.ledger.settings import ledger_zone, today
from usage_assets.ledger.warehouse import Ledger


def coverage(ledger: Ledger) -> list[dict[str, Any]]:
    """Rows of person, machine, last_push_at (UTC), through_day and status, in that order.

    A member who has never pushed is `missing`, with no machine. Empty without a team source.
    """
    team = ledger.config.team
    pushes = ledger.db.execute("select person, machine, last_push_at from machine_coverage")
    known = pushes.fetchall()
    if not known and not team.source:
        return []
    current = "select person from team_members where ? between first_day and last_day"
    zone = ledger_zone(ledger)
    members = {row["person"] for row in ledger.rows(current, [today(zone)])}
    known += [(person, None, None) for person in members - {row[0] for row in known}]
    retired = set(map(label, team.retired_machines))
    return [
        {
            "person": person,
            "machine": machine,
            "last_push_at": at,
            "through_day": at and at.replace(tzinfo=UTC).astimezone(zone).date(),
            "status": _status(at, team),
        }
        for person, machine, at in sorted(known)
        if f"{person}/{machine}" not in retired
    ]


def _status(last_push_at: datetime | None, team: Team) -> str:
    if last_push_at is None:
        return "missing"
    hours = (clock.now() - last_push_at) / timedelta(hours=1)
    if hours > team.missing_after_hours:
        return "missing"
    return "late" if hours > team.late_after_hours else "ok"
