"""The figures for one question, from the rollup and through the reports' filters."""

from collections import defaultdict
from dataclasses import asdict, replace
from datetime import date, timedelta
from functools import lru_cache
from typing import Any

from usage_assets.checks.volume import judge_days
from usage_assets.dashboard import cards
from usage_assets.dashboard.question import Period, Question
from usage_assets.dashboard.snapshot import Snapshot, spellings
from usage_assets.errors import UserError
from usage_assets.reports import names
from usage_assets.reports.columns import MEASURES, SUMS
from usage_assets.reports.coverage import covering
from usage_assets.reports.dimensions import DIMENSIONS, JOINED
from usage_assets.reports.filters import Filters, Row, Selection, resolve, select
from usage_assets.reports.warnings import team_warnings, uncertain_cost
from usage_assets.tokens import KINDS

# With its calls and its cost.
Day = tuple[date, int, float | None]

CALENDAR_DAYS = 53 * 7
MOST_DAILY_BARS = 400

# The cache's first, since their card is about those.
_TOKENS = [(k.column, k.heading) for k in sorted(KINDS, key=lambda k: "cache" not in k.name)]
# Each list on the page, and what tells its rows apart.
_LISTS = {name: dimension.column for name, dimension in DIMENSIONS.items()} | {
    "total": "''",
    "session": "provider || ':' || session_id",
}

_DAYS = """
    select
        day, provider, {stack} as name, sum(events)::bigint as events, sum(cost_usd)::double as cost
    from events
    group by all
    order by day
"""
# One pass for all lists. `part` tells apart sets of events that each get lists of their own.
# A row holds what its name selects as a filter: every letter case of it, unless it is a project.
_RANKED = """
    select
        part, item.list, max(item.name) as name, {sums},
        min(ts) as first_ts,
        arg_min(project, ts) as project,
        count(*) over (partition by part, item.list) as out_of,
        row_number() over (
            partition by part, item.list
            order by sum(cost_usd) desc nulls last, sum(events) desc, max(item.name)
        ) as place
    from (select *, {part} as part, unnest([{items}]) as item from events)
    group by part, item.list, if(item.list = 'project', item.name, lower(item.name))
    qualify place <= {rows}
    order by place
"""
# What a project and a session open into.
_PARTS = {"project": ["model", "branch", "session"], "session": ["model", "branch", "thread"]}
# A new call changes one agent's days, and a year of them takes 3 ms to judge.
_judged = lru_cache(32)(judge_days)
_OF_A_PART = ("name", "cost_usd", "unpriced_events", "first_ts", "out_of")


def overview(snapshot: Snapshot, question: Question) -> Row:
    wanted = ["total", "project", "session", "model", "provider"]
    choices = snapshot.menus.choices
    wanted += ["person", "team"] if snapshot.coverage else []
    wanted += ["cost_centre"] if len(choices["cost_centre"]) > 1 else []
    filters, notes = resolved(snapshot, question)
    days = select(filters, summed=True).rows(snapshot.db, _DAYS.format(stack=question.stack))
    used = [row["day"] for row in days]
    period = question.period_among(used, snapshot.menus.last_use, snapshot.today)
    before = period.since - timedelta(days=period.days)
    joined = [name for name in wanted if name in JOINED]
    events = select(replace(filters, since=before, until=period.until), joined, summed=True)
    parts = _ranked(snapshot, events, wanted, f"day >= '{period.since}'", question.rows)
    shown = replace(filters, since=period.since, until=period.until)
    machines = covering(snapshot.coverage, shown)
    lists, previous = parts[True], parts[False]
    totals = _totals(lists)
    if used and not totals["events"]:
        notes.append(f"These filters select nothing on these days. Their last use was {used[-1]}.")
    del lists["total"]
    return {
        "period": asdict(period) | {"days": period.days},
        "today": snapshot.today,
        "zone": snapshot.zone,
        "notes": [*question.ignored, *filter(None, [period.note]), *notes],
        "totals": totals,
        "uncertain": uncertain_cost(totals),
        "previous": _totals(previous),
        "lists": lists,
        "chart": _chart(days, period) | {"limit_usd": _daily_limit(snapshot, filters)},
        "anomalies": _anomalies(snapshot, days, period),
        "calendar": _calendar(days, period, snapshot.today),
        "budgets": [budget.as_row() for budget in snapshot.budgets],
        "cards": cards.summaries(snapshot.cards, shown),
        "warnings": [*snapshot.warnings, *team_warnings(machines)],
        "coverage": machines,
        "health": snapshot.health,
        "choices": choices,
        "dimensions": {name: (by.heading, by.plural) for name, by in DIMENSIONS.items()},
        "tokens": _TOKENS,
        "searched": snapshot.searched,
        "config_file": snapshot.config_file,
    }


def details(
    snapshot: Snapshot, question: Question, kind: str, name: str | None = None
) -> dict[str, Row]:
    """What each project or session, or the one named, is made of between the question's dates."""
    filters, _ = resolved(snapshot, question)
    if name is not None and kind == "project":
        filters = replace(filters, project=(_stored_project(snapshot, name),))
    elif name is not None:
        provider, _, session = name.partition(":")
        filters = replace(filters, provider=(provider,), session=(session,))
    filters = replace(filters, since=question.filters.since, until=question.filters.until)
    events = select(filters, summed=True)
    parts = _ranked(snapshot, events, _PARTS[kind], _LISTS[kind], question.rows)
    return {
        f"{kind}:{_short(snapshot, part) if kind == 'project' else part}": {
            title: [{column: row[column] for column in _OF_A_PART} for row in rows]
            for title, rows in lists.items()
        }
        for part, lists in parts.items()
    }


def card_rows(snapshot: Snapshot, question: Question, name: str) -> list[Row]:
    """Those behind a card, as the page for this question has it."""
    if name not in snapshot.cards:
        raise UserError(cards.NO_MONEY)
    period, (filters, _) = overview(snapshot, question)["period"], resolved(snapshot, question)
    shown = replace(filters, since=period["since"], until=period["until"])
    return cards.selected(snapshot.cards[name], shown)


def resolved(snapshot: Snapshot, question: Question) -> tuple[Filters, list[str]]:
    """The filters without their dates, and the notes on their names."""
    projects = tuple(_stored_project(snapshot, name) for name in question.filters.project)
    undated = replace(question.filters, since=None, until=None, project=projects)
    return resolve(snapshot.db, undated)


def _stored_project(snapshot: Snapshot, name: str) -> str:
    projects = snapshot.menus.short_projects
    return next((full for full, short in projects.items() if short == name), name)


def _short(snapshot: Snapshot, project: str) -> str:
    """A project newer than the snapshot gets its proper name with the next one."""
    return snapshot.menus.short_projects.get(project) or names.short_projects([project])[project]


def _ranked(
    snapshot: Snapshot, events: Selection, wanted: list[str], part: str, rows: int
) -> dict[Any, dict[str, list[Row]]]:
    """For each value of `part`, the costliest rows of each list."""
    items = ", ".join(f"{{list: '{name}', name: {_LISTS[name]}}}" for name in wanted)
    parts: dict[Any, dict[str, list[Row]]] = defaultdict(lambda: {name: [] for name in wanted})
    query = _RANKED.format(sums=SUMS, items=items, part=part, rows=rows)
    for row in events.rows(snapshot.db, query):
        kind, project = row.pop("list"), row.pop("project")
        if kind in ("project", "session"):
            row["name" if kind == "project" else "project"] = _short(snapshot, project)
        parts[row.pop("part")][kind].append(row)
    return parts


def _totals(lists: dict[str, list[Row]]) -> Row:
    total = lists["total"][0] if lists["total"] else dict.fromkeys(MEASURES, 0)
    sessions = lists["session"][0]["out_of"] if lists["session"] else 0
    return {column: total[column] for column in MEASURES} | {"sessions": sessions}


def _chart(days: list[Row], period: Period) -> Row:
    is_daily = period.days <= MOST_DAILY_BARS
    series: dict[str, dict[date, float]] = defaultdict(lambda: defaultdict(float))
    shown = spellings([*{row["name"] for row in days}])
    for row in days:
        if period.since <= row["day"] <= period.until and row["cost"]:
            bar = row["day"] if is_daily else row["day"].replace(day=1)
            series[shown[row["name"]]][bar] += row["cost"]
    ranked = sorted(series, key=lambda name: (-sum(series[name].values()), name))
    return {
        "unit": "day" if is_daily else "month",
        "series": [{"name": name, "costs": series[name]} for name in ranked],
    }


def _daily_limit(snapshot: Snapshot, filters: Filters) -> object:
    """The daily budget of exactly what the chart shows, if it has one."""
    for budget in snapshot.budgets:
        if budget.period == "daily" and budget.status != "no_match" and budget.selects == filters:
            return budget.limit_usd
    return None


def _anomalies(snapshot: Snapshot, days: list[Row], period: Period) -> list[Row]:
    by_provider, rule = defaultdict(list), snapshot.config.checks.volume
    for row in days:
        if row["day"] <= min(period.until, snapshot.today):
            by_provider[row["provider"]].append(row)
    found = [
        {"day": day.day, "provider": provider, "measure": day.measure, "ratio": day.ratio}
        for provider, rows in by_provider.items()
        for day in _judged(tuple(_with_baseline(_by_day(rows), period, rule.baseline_days)), rule)
        if day.status == "anomaly" and day.day >= period.since
    ]
    return sorted(found, key=lambda anomaly: (anomaly["day"], anomaly["provider"]))


def _with_baseline(days: list[Day], period: Period, length: int) -> list[Day]:
    """Without those that are too early to bear on any day of the period."""
    earlier = [at for at, (day, _, cost) in enumerate(days) if day < period.since and cost]
    return days[earlier[-length] :] if len(earlier) >= length else days


def _calendar(days: list[Row], period: Period, today: date) -> Row:
    """A year that ends today or, if that would miss the period, with the period."""
    year = timedelta(days=CALENDAR_DAYS - 7)
    last = today if today - year <= period.since <= today else period.until
    first = last - year - timedelta(days=last.weekday())
    shown = [row for row in days if first <= row["day"] <= last]
    return {"since": first, "until": last, "days": _by_day(shown)}


def _by_day(rows: list[Row]) -> list[Day]:
    sums: dict[date, Day] = {}
    for row in rows:
        day, events, cost = sums.get(row["day"], (row["day"], 0, None))
        cost = cost if row["cost"] is None else (cost or 0) + row["cost"]
        sums[day] = day, events + row["events"], cost
    return list(sums.values())
