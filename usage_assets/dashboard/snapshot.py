"""What the page shows whatever its filters are, gathered once after each load."""

from dataclasses import dataclass, field
from datetime import date
from typing import NamedTuple

from usage_assets.config import Config
from usage_assets.dashboard.cards import left_out
from usage_assets.decoding import storable
from usage_assets.ledger import faults
from usage_assets.ledger.store.database import Connection
from usage_assets.ledger.store.days import ledger_zone, today
from usage_assets.ledger.store.ledger import Ledger
from usage_assets.marts.freshness import lagging_marts
from usage_assets.readers.scan import Scan
from usage_assets.reports import names
from usage_assets.reports.budgets import BudgetStatus, all_budgets
from usage_assets.reports.coverage import by_membership
from usage_assets.reports.dimensions import ATTRIBUTES, DIMENSIONS
from usage_assets.reports.doubts import providers_without_usage
from usage_assets.reports.filters import Row
from usage_assets.reports.warnings import warnings
from usage_assets.team.coverage import coverage
from usage_assets.team.membership import UNALLOCATED
from usage_assets.words import from_home

MOST_LISTED = 20
# The filters with a menu. Branches and sessions are too many, and are reached from the lists.
_CHOICES = {
    name: dimension.column
    for name, dimension in DIMENSIONS.items()
    if dimension.column in ATTRIBUTES and name not in ("branch", "session")
}


class Menus(NamedTuple):
    # What each filter can be set to. Projects go by their short names.
    choices: dict[str, list[str]]
    short_projects: dict[str, str]
    last_use: date | None


@dataclass(frozen=True)
class Snapshot:
    # Holds the rollup.
    db: Connection
    config: Config
    zone: str
    today: date
    menus: Menus
    memberships: list[Row]
    budgets: list[BudgetStatus]
    coverage: list[Row]
    cards: dict[str, list[Row]]
    # Those of the team's machines depend on the filters, and are not among them.
    warnings: list[str]
    # The rest is the whole install's, and stays empty for those who see only a part.
    aliases: dict[str, str] = field(default_factory=dict)
    health: Row | None = None
    config_file: str | None = None
    # Where logs were looked for, if the ledger has no event at all.
    searched: list[Row] | None = None


def take_snapshot(
    ledger: Ledger, engine: Connection, found: Scan, cards: dict[str, list[Row]], mistake: str
) -> Snapshot:
    config, zone = ledger.config, ledger_zone(ledger)
    day, memberships = today(zone), ledger.rows("from team_members")
    with engine.cursor() as db:
        shown = menus(db, day, memberships)
    searched = [{"provider": root.provider, "path": _shown(root.path)} for root in found.roots]
    return Snapshot(
        db=engine,
        config=config,
        zone=zone.key,
        today=day,
        menus=shown,
        memberships=memberships,
        budgets=all_budgets(ledger, day),
        coverage=by_membership(ledger, coverage(ledger)),
        cards=cards,
        warnings=[*filter(None, [mistake]), *left_out(cards), *map(str, warnings(ledger, []))],
        aliases=dict(ledger.execute("select name, person from aliases").fetchall()),
        health=_health(ledger) | {"files": len(found.files)},
        config_file=storable(str(ledger.home.config)),
        searched=None if shown.choices["provider"] else searched,
    )


def menus(db: Connection, today: date, memberships: list[Row]) -> Menus:
    pairs = ", ".join(f"('{name}', {column})" for name, column in _CHOICES.items())
    query = f"""
        select pair, max(day) filter (day <= '{today}')
        from (select day, unnest([{pairs}]) as pair from usage_events)
        group by pair
        union all
        select distinct ('cost_centre', cost_centre), null from cost_centres
    """
    found = db.execute(query).fetchall()
    last_use = max((day for _, day in found if day), default=None)
    choices = {
        name: [value for (of, value), _ in found if of == name and value]
        for name in (*_CHOICES, "cost_centre")
    }
    short_projects = names.short_projects(choices.pop("project"))
    choices["team"] = [UNALLOCATED, *(row["team"] for row in memberships)]
    choices["cost_centre"].append(UNALLOCATED)
    # A filter takes any letter case, so one spelling stands for all.
    choices = {name: [*set(spellings(values).values())] for name, values in choices.items()}
    choices["project"] = list(short_projects.values())
    in_order = {name: sorted(values, key=str.casefold) for name, values in choices.items()}
    return Menus(in_order, short_projects, last_use)


def spellings(values: list[str]) -> dict[str, str]:
    """For each name, the one that is shown for all that differ from it only in letter case."""
    shown = {value.casefold(): value for value in sorted(set(values))}
    return {value: shown[value.casefold()] for value in values}


def _health(ledger: Ledger) -> Row:
    [health] = ledger.rows(
        "select (select max(loaded_at) from loads) as loaded_at, "
        "(select max(updated_at) from mart_watermark) as marts_built_at"
    )
    unreadable = faults.unreadable(ledger)
    return health | {
        "lagging_marts": lagging_marts(ledger) if health["marts_built_at"] else {},
        "alerts": ledger.rows(
            "select check_name, subject, severity, detail from alerts where is_open "
            f"order by alert_id desc limit {MOST_LISTED}"
        ),
        "without_usage": providers_without_usage(ledger),
        "fault_count": len(unreadable),
        "faults": [fault | {"path": _shown(fault["path"])} for fault in unreadable[:MOST_LISTED]],
    }


def _shown(path: str | None) -> str | None:
    return path and storable(from_home(path))
