"""Keeps the config's contracts, plans and terms of bills in tables, for the money models."""

from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from functools import lru_cache
from hashlib import blake2b
from typing import NamedTuple, TypeVar

import msgspec

from usage_assets.config import Config
from usage_assets.config.money import VENDORS, Bills, BillScope, Plan, Scope, labels
from usage_assets.config.prices import name_key
from usage_assets.config.team import label
from usage_assets.home import Home
from usage_assets.ledger.archive.logs import Ingested, Progress
from usage_assets.ledger.archive.removals import person_key
from usage_assets.ledger.store.days import expected_zone, ledger_zone, today
from usage_assets.ledger.store.ledger import Ledger, insert_rows
from usage_assets.marts import freshness
from usage_assets.marts.dbt_files import money_signal

_STORED = """
    select
        (select edition from money_edition),
        (select string_agg(imported_at order by imported_at)
            from bill_imports anti join bill_withdrawals using (imported_at)),
        (select string_agg(recorded_at order by recorded_at) from closings)
"""
_PEOPLE = """
    select
        (select list((name, person) order by name) from aliases),
        (select list((person, last_day) order by person) from departures),
        (select list((name_key, (person_key, last_day)) order by last_day desc, name_key)
            from removal_days),
        (select list(distinct team order by team) from team_members),
        (select list(person order by person) from (
            select person from team_members
            union select person from machine_coverage
            -- Some people's usage comes only in a vendor's export.
            union select person from record_counts
            where $has_bills and machine is null and person is not null
        ))
"""

_DAY = timedelta(days=1)

Row = dict[str, object]
S = TypeVar("S", bound=Scope)


class Terms:
    """The terms as a source, whose news is that a day has begun on which a fee may fall due."""

    name, is_remote = "terms", False

    def __init__(self, config: Config) -> None:
        self.config = config

    def version(self) -> str:
        return str(today(expected_zone(Home.locate(), self.config))) if self.config.plans else ""

    def read(self, ledger: Ledger, *, force: bool, progress: Progress | None) -> Ingested:
        sync_terms(ledger)
        return Ingested()


@lru_cache(maxsize=1 << 14)
def key_digest(key: str) -> str:
    """Stands for an API key or a login on a bill, which is often named after a person."""
    return blake2b(label(key).encode(), digest_size=8).hexdigest()


class _People(NamedTuple):
    aliases: dict[str, str]
    last_days: dict[str, date]
    # By the digest of each name, the digest of the person and their last day.
    removed: dict[str, tuple[str, date]]
    teams: list[str]
    names: list[str]

    @classmethod
    def of(cls, ledger: Ledger, has_bills: bool) -> "_People":
        [found] = ledger.execute(_PEOPLE, {"has_bills": has_bills}).fetchall()
        aliases, last_days, removed, teams, names = (each or [] for each in found)
        return cls(dict(aliases), dict(last_days), dict(removed), teams, names)

    def person(self, name: str) -> str:
        return "removed" if person_key(name) in self.removed else self.aliases.get(name, name)


def sync_terms(ledger: Ledger) -> None:
    """Store the config's terms, and move the edition if anything that money rests on has."""
    config = ledger.config
    [(stored, imports, closings)] = ledger.execute(_STORED).fetchall()
    if imports or closings:
        money_signal(ledger.home).touch()
    else:
        money_signal(ledger.home).unlink(missing_ok=True)
    has_money = config.contracts or config.plans or imports or closings
    if not (has_money or stored):
        return
    people, day = _People.of(ledger, bool(imports)), today(ledger_zone(ledger))
    # A new day may bring a new fee, and a new month ends the last.
    facts = (config.contracts, config.plans, config.bills, people, imports, closings)
    digest = blake2b(
        msgspec.json.encode((facts, day if config.plans else day.replace(day=1))), digest_size=8
    ).hexdigest()
    if has_money and digest == stored:
        return
    edition = {"edition": digest, "today": day, "shares_true_up": config.bills.true_up == "by_use"}
    holders = [name for plan in config.plans for name in plan.holders if name]
    tables: dict[str, list[Row]] = {
        "money_edition": [edition] if has_money else [],
        "contracts": [row | {"times": each.times} for each, row in _ranked(config.contracts)],
        "plan_seats": list(_seats(config.plans, people)),
        "bill_scopes": [_limit(vendor, getattr(config.bills, vendor)) for vendor in VENDORS],
        "bill_owners": list(_owners(config.bills, people, holders)) if imports else [],
    }
    with ledger.transaction():
        for table, rows in tables.items():
            ledger.execute(f"delete from {table}")
            insert_rows(ledger, table, rows)
        freshness.outdate(ledger)


def _ranked(scopes: Sequence[S]) -> Iterator[tuple[S, Row]]:
    for place, scope in enumerate(sorted(scopes, key=lambda each: each.precedence)):
        # Only * is a wildcard. A bracket is text, as in claude-opus-4-6[1m].
        pattern = name_key(scope.model).replace("[", "[[]")
        row: Row = {
            "place": place,
            "model_pattern": pattern,
            "providers": labels(scope.provider),
            "account": scope.account and label(scope.account),
            "sellers": labels(scope.seller),
            "first_day": scope.since,
            "last_day": scope.before - timedelta(days=1),
        }
        yield scope, row


def _seats(plans: Sequence[Plan], people: _People) -> Iterator[Row]:
    """One for each person of a plan, under however many names it lists them."""
    taken: dict[tuple[str, str], list[Plan]] = {}
    for plan, row in _ranked(plans):
        for name in plan.holders:
            person = people.person(name)
            who, left_on = people.removed.get(
                person_key(name), (person, people.last_days.get(person))
            )
            held = taken.setdefault((label(plan.name), who), [])
            if any(
                o.is_like(plan) and o.since <= plan.since and plan.before <= o.before for o in held
            ):
                continue
            held.append(plan)
            seat = row | {
                "plan": plan.name,
                "person": person,
                "monthly_usd": plan.monthly_usd,
                "seller": plan.payee,
                "included_usd": plan.included_usd,
                "left_on": None,
                "plan_last_day": row["last_day"],
            }
            if left_on and (end := _period_end(plan.since, left_on)) < plan.before - _DAY:
                seat |= {"last_day": end, "left_on": left_on}
            yield seat


def _period_end(first: date, day: date) -> date:
    """The last day of the billing period that holds `day`. A period that has begun is paid for."""
    from dateutil.relativedelta import relativedelta

    passed = relativedelta(min(day, date(9000, 1, 1)), first)
    months = passed.years * 12 + passed.months + 1 if first <= day else 0
    return first + relativedelta(months=months) - _DAY


def _owners(bills: Bills, people: _People, holders: list[str]) -> Iterator[Row]:
    """A key decides before the user whom the bill names, and that before a workspace."""
    teams = {label(team): team for team in people.teams}
    for owner in bills.owners:
        vendor, team = label(owner.vendor or ""), (owner.team or "").strip()
        row: Row = {
            "vendor": vendor or None,
            "person": people.person(label(owner.person or "")) or None,
            "team": teams.get(label(team), team) or None,
            "is_user": False,
            "is_logged": owner.logged,
        }
        for key in labels(owner.keys):
            yield row | {"place": 0 if vendor else 1, "name": key_digest(key)}
        for workspace in labels(owner.workspaces):
            yield row | {"place": 3 if vendor else 4, "name": workspace}
    for name in {*people.names, *people.aliases, *people.aliases.values(), *holders}:
        row = {"place": 2, "name": key_digest(name), "person": people.person(name)}
        yield row | {"vendor": None, "team": None, "is_user": True, "is_logged": True}


def _limit(vendor: str, scope: BillScope) -> Row:
    return {
        "vendor": vendor,
        "keys": [key_digest(key) for key in labels(scope.keys)],
        "workspaces": labels(scope.workspaces),
        "accounts": labels(scope.accounts),
        "backends": labels(scope.backends),
    }
