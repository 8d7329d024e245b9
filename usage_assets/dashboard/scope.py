"""Who may see what. Every answer is made of what this module hands out, and of nothing else.

It works by leaving out: a table, a row or a part of the snapshot that does not say whose it is,
is there only for those who see everything.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import NamedTuple

from duckdb import ConstantExpression
from msgspec import structs

from usage_assets.config import Config
from usage_assets.config.team import label
from usage_assets.dashboard.cards import left_out
from usage_assets.dashboard.feed import State
from usage_assets.dashboard.snapshot import Menus, Snapshot, menus
from usage_assets.home import Home
from usage_assets.ledger.store import tables
from usage_assets.ledger.store.database import Connection
from usage_assets.ledger.store.ledger import Ledger
from usage_assets.ledger.warehouse import open_ledger
from usage_assets.reports.budgets import BudgetStatus
from usage_assets.reports.dimensions import JOINED
from usage_assets.reports.filters import Row

# Prices and the tracker's keys are nobody's.
_PUBLIC_TABLES = ("rates", "price_update", "ticket_keys")
# The ledger's views read whatever stands in for their tables.
_OUTCOMES = """
    create or replace temp view raw_messages as
    from warehouse.raw_messages
    where role = 'outcome' and person in (select person from usage_events);
    create or replace temp view raw_sessions as
    from warehouse.raw_sessions where person in (select person from usage_events);
    create temp view call_outcomes as from warehouse.call_outcomes
"""
# Where a name that has no part of the viewer's is looked for.
_ATTACH_NOTHING = "attach if not exists ':memory:' as nothing"
_STALE = "The latest usage cannot be read at the moment."


class Viewer(NamedTuple):
    # None for the owner of the data folder, who came with the token.
    email: str | None = None
    sees_all: bool = False
    person: str = ""
    # Those that they manage, as the ledger spells them.
    teams: tuple[str, ...] = ()

    def among(self, rows: list[Row]) -> list[Row]:
        """Those of their own, and those that are wholly of their teams."""
        person, teams = self.person, set(self.teams)
        return [
            row
            for row in rows
            if row.get("person") == person
            or (row.get("team") in teams and teams.issuperset(row.get("teams", ())))
        ]


def viewer_of(email: str | None, snapshot: Snapshot | None) -> Viewer:
    """By the latest config and roster, so that no login outlasts its rights."""
    if email is None:
        return Viewer(sees_all=True)
    if not (snapshot and (login := snapshot.config.login)):
        return Viewer(email, person=email)
    managed = set(map(label, login.teams_by_manager.get(email, ())))
    teams = tuple(team for team in snapshot.menus.choices["team"] if label(team) in managed)
    return Viewer(email, login.is_finance(email), snapshot.aliases.get(email, email), teams)


@contextmanager
def seen_by(viewer: Viewer, state: State) -> Iterator[State]:
    """The state with a connection of its own, in which the rest of the ledger does not exist."""
    if not viewer.sees_all:
        # It may name a path or a person.
        state = replace(state, message=_STALE if state.status == "stale" else "")
    if not (whole := state.snapshot):
        yield state
        return
    with whole.db.cursor() as db:
        # One transaction, so that the figures agree even if a load lands between two queries.
        db.execute(f"{_ATTACH_NOTHING}; begin")
        part = replace(whole, db=db) if viewer.sees_all else _part(whole, db, viewer)
        yield replace(state, snapshot=part)


@contextmanager
def ledger_seen_by(
    viewer: Viewer, home: Home, whole: Snapshot, wait_seconds: float
) -> Iterator[Ledger]:
    """The warehouse, for what needs single calls."""
    with open_ledger(home, whole.config, read_only=True, wait_seconds=wait_seconds) as ledger:
        if viewer.sees_all:
            yield ledger
            return
        for table in filter(str.isidentifier, tables.listed(ledger.db)):
            rows = f"from warehouse.{table} where {table in _PUBLIC_TABLES}"
            ledger.execute(f"create temp view {tables.quoted(table)} as {rows}")
        ledger.execute(_ATTACH_NOTHING)
        _narrow(ledger.db, "warehouse", "view", viewer, whole)
        ledger.execute(_OUTCOMES)
        yield structs.replace(ledger, config=_public(whole.config))


def _part(whole: Snapshot, db: Connection, viewer: Viewer) -> Snapshot:
    _narrow(db, "memory", "table", viewer, whole)
    memberships = viewer.among(whole.memberships)
    shown = menus(db, whole.today, memberships)
    return Snapshot(
        db=db,
        config=_public(whole.config),
        zone=whole.zone,
        today=whole.today,
        menus=shown,
        memberships=memberships,
        # A note lists the names that a budget's own might have been.
        budgets=[each for each in whole.budgets if not each.note and viewer.among([_owner(each)])],
        coverage=viewer.among(whole.coverage),
        cards={name: viewer.among(rows) for name, rows in whole.cards.items()},
        warnings=[*left_out(whole.cards), *_about(viewer, whole, shown)],
    )


def _owner(budget: BudgetStatus) -> Row:
    return {by: names[0] for by in budget.scope if len(names := getattr(budget.selects, by)) == 1}


def _narrow(db: Connection, source: str, kind: str, viewer: Viewer, whole: Snapshot) -> None:
    """Put the viewer's own tables in the place of the source's."""
    people = {row["person"] for row in whole.memberships if row["team"] in viewer.teams}
    is_own, members = f"person in {_listed([viewer.person])}", JOINED["team"]
    is_member = f"exists (from team_members where {members.condition})" if people else "false"
    conditions = {
        "aliases": is_own,
        members.table: f"{is_own} or team in {_listed(viewer.teams)}",
        # The first part lets the scan pass over everybody else's.
        "usage_events": f"person in {_listed([viewer.person, *people])} "
        f"and ({is_own} or {is_member})",
    }
    for table, condition in JOINED.values():
        conditions.setdefault(table, f"exists (from usage_events as calls where {condition})")
    steps = [
        f"create or replace temp {kind} {table} as "
        f"from {source}.{table} {'as calls' * (table == 'usage_events')} where {condition}"
        for table, condition in conditions.items()
    ]
    db.execute(";".join([*steps, "use nothing"]))


def _listed(names: Sequence[str | None]) -> str:
    """As SQL, since a view cannot take parameters."""
    return f"({', '.join(str(ConstantExpression(name)) for name in names or [None])})"


def _public(config: Config) -> Config:
    """Other settings name people, plans and places."""
    checks = structs.replace(Config().checks, volume=config.checks.volume)
    return Config(timezone=config.timezone, prices=config.prices, checks=checks)


def _about(viewer: Viewer, whole: Snapshot, shown: Menus) -> Iterator[str]:
    """Why the page may hold less than its viewer expects."""
    assert viewer.email
    login = whole.config.login
    managed = login.teams_by_manager.get(viewer.email, []) if login else []
    for team in managed:
        if label(team) not in map(label, viewer.teams):
            yield f"You manage the team {team!r}, but nobody has been in it."
    is_member = any(
        row["person"] == viewer.person and row["first_day"] <= whole.today <= row["last_day"]
        for row in whole.memberships
    )
    if managed or is_member:
        return
    if shown.last_use:
        yield "You are in no team. This is your own use, which is charged to none."
    else:
        yield (
            f"You are in no team, and no use is recorded for {viewer.email}. If your agents report "
            "under another name, ask whoever runs this page to add your address to the people file."
        )
