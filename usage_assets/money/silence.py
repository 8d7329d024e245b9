"""Who may have use in a month that the ledger has not heard of."""

from datetime import date

from usage_assets.config.team import label
from usage_assets.ledger.store.ledger import Ledger
from usage_assets.money import months
from usage_assets.team.coverage import coverage, name_of

_KNOWN = """
    select
        (select list((person, machine)) from machine_coverage where is_ephemeral),
        (select list((name, person)) from aliases),
        (select list((person, last_day)) from departures),
        (select list(person) from team_members where first_day <= $last),
        -- These two vendors' bills tell of the use, whether or not a laptop does.
        (select list(person) from plan_seats
            where first_day <= $last and last_day >= $first and seller not in ('cursor', 'github'))
"""


def silent_machines(ledger: Ledger, month: date) -> list[str]:
    """The machines that have not pushed since the month ended, or since their person's last day.

    Somebody who has never pushed counts only if they had been hired by then, and have a seat or are
    named in the config: HR's file lists accountants too.
    """
    [known] = ledger.execute(_KNOWN, {"first": month, "last": months.last_day(month)}).fetchall()
    ephemeral, aliases, last_days, hired, seated = (each or [] for each in known)
    persons, left, team = dict(aliases), dict(last_days), ledger.config.team
    named = [who for whom in team.members.values() for who in whom]
    named += [label(move.person) for move in team.moves if not team.people]
    expected = {*seated, *(persons.get(name, name) for name in named)} & set(hired)
    ephemeral = [(persons.get(name, name), machine) for name, machine in ephemeral]
    silent = []
    for row in coverage(ledger):
        person = row["person"]
        due = min(months.following(month), left.get(person, date.max))
        if due < month or (person, row["machine"]) in ephemeral:
            continue
        if (
            row["through_day"] < due
            if row["through_day"]
            else person in expected or row["left_out"]
        ):
            silent.append(name_of(row))
    return silent
