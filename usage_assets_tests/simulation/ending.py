"""Every story ends alike: the facts reach each ledger, which must then equal the bill."""

from collections import Counter
from itertools import permutations

import duckdb
import pytest

from usage_assets.ledger.derive.chain import derive
from usage_assets.ledger.derive.settings import settings_of
from usage_assets.load import load
from usage_assets_tests.simulation import steps
from usage_assets_tests.simulation.bill import bill, differences, statement
from usage_assets_tests.simulation.company import (
    CENTRAL,
    INVOICE_USD,
    MONTH,
    SENDS_BRANCHES,
)

_INPUTS = {
    "message_records": "raw_messages",
    "session_records": "raw_sessions",
    "directories": "directories",
    "voids": "voids",
    "rates": "rates limit 0",
}
_BILLED = (
    *("provider", "day", "model", "input_tokens", "output_tokens"),
    *("cache_read_tokens", "cache_create_tokens", "cost_usd"),
)


def spread_the_facts(company):
    if company.has_addresses() and not company.aliases_in:
        steps.give_aliases(company, CENTRAL, "config")
    for machine in list(company.machines.values()):
        if machine.has_gone_back:
            machine.command("restore")
    for log, machine in company.homes:
        machine.receive(log)
    for laptop, other in permutations(company.laptops(), 2):
        if laptop.person == other.person:
            other.catch_up()
            steps.import_(company, laptop.name, other.name)
    if CENTRAL in company.machines:
        for laptop in company.laptops():
            steps.push(company, laptop.name)
        for laptop in company.laptops():
            if laptop.person in company.see_all:
                company[CENTRAL].catch_up()
                steps.import_(company, laptop.name, CENTRAL)


def due(company, machine):
    """The calls that this machine's ledger should count."""
    sees_all = machine.name == CENTRAL or machine.person in company.see_all

    def is_void(call):
        places = [n for n, (by, _) in enumerate(company.decisions[call]) if sees_all or by.person]
        return bool(places) and places[-1] % 2 == 0

    return [
        call
        for call in company.calls()
        if (call.person not in company.removed if sees_all else call.person == machine.person)
        and not is_void(call)
    ]


def check(company, machine):
    with machine.ledger() as ledger:
        load(ledger)
        events = ledger.rows("from usage_events")
        afresh = _derived_afresh(ledger) if machine.is_derived_afresh else events
        outcomes = ledger.rows("from call_outcomes where pull_request is not null")
    calls = due(company, machine)
    rows = (
        (
            (event["person"] or machine.person or "nobody").partition(".")[0],
            *map(event.get, _BILLED),
        )
        for event in events
    )
    wrong = differences(bill(calls), statement(rows))
    assert not wrong, "\n".join([f"{machine.name} differs from the bill", *wrong])
    # Whether the others' pull requests are here depends on who imported whom.
    known = {machine.person, SENDS_BRANCHES}
    unsure = {call.pull_request for call in company.calls() if call.person not in known}
    due_to = Counter(
        call.pull_request for call in calls if call.pull_request not in {None, *unsure}
    )
    tied = Counter(row["pull_request"] for row in outcomes if row["pull_request"] not in unsure)
    assert tied == due_to, f"{machine.name} ties other calls to pull requests\n{tied} for {due_to}"
    changed = _changes(events, afresh)
    assert not changed, "\n".join([f"{machine.name} differs from a fresh derivation", *changed])
    if machine.name == CENTRAL:
        current = {None, *company.exported_names, *company.labels.values()}
        current |= {laptop.label for laptop in company.laptops()}
        stale = {event[label] for event in events for label in ("person", "machine")} - current
        assert not stale, f"{machine.name} has labels that were corrected\n{sorted(stale)}"
    _check_accounts(company, machine, events)
    if machine.name == CENTRAL and company.teams:
        _check_teams(company, machine)
    if company.has_closings or company.has_invoice:
        machine.clock_error *= 0
        closed, charged = machine.chargeback()
        assert machine.closed_usd in (None, closed), (
            f"{machine.name} changed a closed month\nfrom {machine.closed_usd} to {closed}"
        )
        cost = float(sum(call.cost for call in calls))
        if machine.person in {None, *company.see_all} and company.has_invoice:
            # By the events, which equal the bill, since only they have the day of a total.
            billed = [e for e in events if "claude" in e["model"] and f"{e['day']:%Y-%m}" == MONTH]
            cost += INVOICE_USD - float(sum(event["cost_usd"] for event in billed))
        # Each row is in whole cents.
        assert charged == pytest.approx(cost, abs=0.03), (
            f"{machine.name} charges other than the bill\nbilled {cost}, charged {charged}"
        )


def _check_accounts(company, machine, events):
    """What only Claude Code logs is under the label that its folder has now."""
    sessions = (s for name, s in company.sessions.items() if name.startswith("claude-"))
    due_to = {s.id: ["default", *company.accounts[s.person]][-1] for s in sessions}
    stale = {
        e["account"] for e in events if due_to.get(e["session_id"], e["account"]) != e["account"]
    }
    assert not stale, f"{machine.name} has accounts that were corrected\n{sorted(stale)}"


def _check_teams(company, central):
    """The past stays with the first team, and a removed person is in none."""
    people = company.labels.keys() - company.removed
    query = "select person, team from team_members where ?::date between first_day and last_day"
    days = {f"{MONTH}-15": company.teams[0], company.now: company.teams[-1]}
    # A change that gives no date counts from the day on the clock.
    for day, team in (
        {"2030-01-01": company.teams[-1]} if company.had_wrong_clock else days
    ).items():
        found = {row["person"]: row["team"] for row in central.rows(query, [day])}
        assert found == dict.fromkeys(people, team), f"central has other teams\n{found} on {day}"


def end(company):
    spread_the_facts(company)
    for machine in company.machines.values():
        # What a removed person's own laptop makes of their removal is not settled.
        if machine.person not in company.removed & company.see_all:
            check(company, machine)


def _derived_afresh(ledger):
    with duckdb.connect() as db:
        db.execute("set TimeZone = 'UTC'")
        for name, table in _INPUTS.items():
            db.from_arrow(ledger.db.sql(f"from {table}").to_arrow_table()).create(name)
        derive(db, settings_of(ledger, ledger.state()), every_step=True)
        events = db.table("events")
        return [dict(zip(events.columns, row, strict=True)) for row in events.fetchall()]


def _changes(events, afresh):
    old, new = ({event["event_id"]: event for event in each} for each in (events, afresh))
    return [f"{name} is in only one" for name in sorted(old.keys() ^ new.keys())] + [
        f"{name}: {column} {value} becomes {new[name][column]}"
        for name in sorted(old.keys() & new.keys())
        for column, value in old[name].items()
        if value != new[name][column]
    ]
