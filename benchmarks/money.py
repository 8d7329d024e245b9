"""Chargeback and reconciliation on a team's central install, each beside `report team`."""

import json
from collections.abc import Iterator, Sequence
from datetime import timedelta
from decimal import Decimal
from functools import partial
from typing import Any

from benchmarks.bench import Bench, yesterday
from benchmarks.rows import Row
from benchmarks.sandbox import USAGE_ASSETS, Failed, Sandbox

_TERMS = """
cost_centres = {{ one = ["repository-1*"], two = ["repository-2*"] }}

[[contracts]]
model = "claude-*"
times = 0.8

[[plans]]
name = "Seat"
provider = "claude"
people = {seated}
monthly_usd = 100
from = {first}
"""
# A line for each person and day, as the vendor's files have for each key.
_BILL = """
    select ts::date as usage_date_utc, model, person as api_key, {figures}
    from usage_events
    where strftime(ts, '%Y-%m') = '{month}' and not list_contains({seated}, person)
    group by all
"""
_FIGURES = {
    "cost.csv": "sum(cost_usd) * 0.8 as cost_usd",
    "usage.csv": """
        sum(input_tokens) as usage_input_tokens_no_cache,
        sum(cache_read_tokens) as usage_input_tokens_cache_read,
        sum(output_tokens) as usage_output_tokens,
        0 as usage_input_tokens_cache_write_5m, 0 as usage_input_tokens_cache_write_1h
    """,
}


def measure(bench: Bench, central: Sandbox, people: Sequence[str], case: str) -> Iterator[Row]:
    """A quarter of the people have seats. The config must end within [team]."""
    months = [row["month"] for row in _answer(central, "report", "monthly")[1]["rows"]]
    ended = [month for month in months if month < f"{yesterday() + timedelta(1):%Y-%m}"]
    seated = list(people[::4])
    with central.data.config.open("a") as config:
        config.write(_TERMS.format(seated=seated, first=f"{months[0]}-01"))
    for name, figures in _FIGURES.items():
        query = _BILL.format(figures=figures, month=ended[-1], seated=seated)
        (central.path / name).write_text(central.run(USAGE_ASSETS, "sql", query, "--format=csv")[1])
    central.run(USAGE_ASSETS, "bills", "import", *_FIGURES)
    listed = _answer(central, "report", "team")[1]["totals"]["cost_usd"]

    team = partial(_checked, central, ("report", "team"), "cost_usd", listed)
    chargeback = partial(_checked, central, ("report", "chargeback"), "list_cost_usd", listed)
    reconcile = partial(_checked, central, ("reconcile", ended[-1]), "gap_usd", Decimal(0))
    baseline, *seconds = bench.in_turn(team, chargeback, reconcile)
    for name, taken in zip(("`report chargeback`", "`reconcile`"), seconds, strict=True):
        yield Row(f"{case}: {name}", taken, "s", baseline, "`report team`", max_ratio=3)

    for month in ended:
        central.run(USAGE_ASSETS, "close", month)
    baseline, taken = bench.in_turn(team, chargeback)
    name = f"`report chargeback`, {len(ended)} months closed"
    yield Row(f"{case}: {name}", taken, "s", baseline, "`report team`", max_ratio=3)


def _answer(central: Sandbox, *command: str) -> tuple[float, dict[str, Any]]:
    seconds, output = central.run(USAGE_ASSETS, *command, "--format", "json")
    return seconds, json.loads(output, parse_float=Decimal)


def _checked(central: Sandbox, command: Sequence[str], total: str, right: Decimal) -> float:
    seconds, found = _answer(central, *command)
    # Each month is rounded to the cent.
    if abs(found["totals"][total] - right) > Decimal("0.07"):
        raise Failed(f"Wrong answer: {total} is {found['totals'][total]}, and should be {right}.")
    return seconds
