"""A central install for 200 people, with a year of 2 million and of 20 million calls.

Calls go straight into the Delta table, one file a person as a push would leave them.
A new day is a 365th of the year, so at the larger size it is ten times as large too.
"""

import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from datetime import date, timedelta
from decimal import Decimal
from functools import partial
from pathlib import Path

import duckdb
import psutil
import pyarrow as pa

from benchmarks.bench import Bench, yesterday
from benchmarks.memory import resident_bytes
from benchmarks.rows import Row
from benchmarks.sandbox import USAGE_ASSETS, Failed, Sandbox
from usage_assets.lake.store import Store
from usage_assets.team import table as team_table

PEOPLE = 200
DAYS = 365
SIZES = (2_000_000, 20_000_000)
NEW_DAYS = 3
SAMPLE_SECONDS = 0.05

# Each call costs $0.0105 and $0.000015 an output token. Sessions have 50 calls and 5 prompts.
CALLS = """
with calls as (
    select
        n,
        'msg_01' || md5($person || $first || n)[:22] as message_id,
        md5($person || $first || n // 50)::uuid::varchar as session_id,
        ($first::timestamp + to_seconds(n * 86400 * $days // $calls))::timestamptz as ts,
        'example.com/acme/repository-' || hash($person, n // 50) % 300 as project
    from range($calls) as numbers (n)
),

messages as (
    select
        *, 'call' as role, 'req_' || md5(message_id)[:24] as request_id,
        'claude-sonnet-4-5' as model, 'end_turn' as stop_reason, 500 as input_tokens,
        1 + n % 999 as output_tokens, 30000 as cache_read_tokens
    from calls
    union all by name
    select * replace (md5(message_id) as message_id), 'prompt' as role from calls where n % 10 = 0
    union all by name
    select * replace (session_id as message_id), 'session' as role from calls where n % 50 = 0
)

select
    * exclude (n), $person as person, 'laptop' as machine, 'claude' as provider,
    'default' as account, $key as person_key, $push as push_id,
    (md5_number_lower(message_id) >> 1)::bigint as record_key
from messages
order by ts
"""


@dataclass
class Company:
    """A team's table, and the totals of what has been put in it."""

    table: Path
    size: int
    next_day: date = field(default_factory=lambda: yesterday() - timedelta(DAYS + NEW_DAYS))
    events: int = 0
    output_tokens: int = 0

    def push_days(self, days: int) -> None:
        table = team_table.open_or_create(Store.at(str(self.table), {}))
        calls = self.size * days // (DAYS * PEOPLE)
        for number in range(PEOPLE):
            team_table.append(table, _push(f"person-{number}", self.next_day, days, calls))
        self.next_day += timedelta(days)
        self.events += PEOPLE * calls
        self.output_tokens += PEOPLE * sum(1 + n % 999 for n in range(calls))

    def check(self, marts: Path) -> None:
        cost = self.events * Decimal("0.0105") + self.output_tokens * Decimal("0.000015")
        with duckdb.connect(marts, read_only=True) as db:
            db.execute("select sum(events), sum(output_tokens), sum(cost_usd) from daily_mart")
            totals = db.fetchone()
        if totals != (right := (self.events, self.output_tokens, cost)):
            raise Failed(f"Wrong answer: {totals}, and should be {right}.")


def _push(person: str, first: date, days: int, calls: int) -> pa.Table:
    key, push = team_table.person_key(person), team_table.new_push_id()
    values = {"person": person, "key": key, "push": push, "days": days, "calls": calls}
    rows = pa.table(duckdb.sql(CALLS, params=values | {"first": first.isoformat()}))
    check_in = team_table.notice("check_in", key, push, person, "laptop")
    whole = pa.concat_tables([check_in, rows], promote_options="permissive")
    return whole.cast(team_table.SCHEMA)


def measure(bench: Bench, sizes: tuple[int, ...] = SIZES) -> Iterator[Row]:
    duckdb.execute("set TimeZone = 'UTC'")
    smallest = None
    for size in sizes:
        with bench.sandbox() as central:
            company = Company(central.path / "table", size)
            _make_central(central, company.table)
            company.push_days(DAYS)
            seconds, megabytes = _first_load(central)
            company.check(central.data.marts)
            case = f"Team of {PEOPLE}, {size / 1e6:g} million calls"
            yield Row(f"{case}: first `refresh`", seconds)
            yield Row(f"{case}: its peak memory", megabytes, "MB", max_value=4000)

            [seconds] = bench.in_turn(partial(_new_day, central, company), at_most=NEW_DAYS)
            case = f"{case}: `refresh` of one new day"
            yield Row(case, seconds, "s", smallest, f"{sizes[0] / 1e6:g} million", max_ratio=2)
            smallest = smallest or seconds


def _make_central(central: Sandbox, table: Path) -> None:
    """It has no logs of its own."""
    central.env["HOME"] = str(central.path / "nobody")
    central.data.path.mkdir()
    central.data.config.write_text(f"[team]\nsource = '{table}'\n")


def _first_load(central: Sandbox) -> tuple[float, float]:
    with ThreadPoolExecutor(1) as pool:
        unrelated = set(psutil.Process().children(recursive=True))
        run, peak = pool.submit(central.run, USAGE_ASSETS, "refresh"), 0
        while not run.done():
            tree = set(psutil.Process().children(recursive=True)) - unrelated
            peak = max(peak, sum(map(resident_bytes, tree)))
            time.sleep(SAMPLE_SECONDS)
    return run.result()[0], peak / 1e6


def _new_day(central: Sandbox, company: Company) -> float:
    company.push_days(1)
    seconds, _ = central.run(USAGE_ASSETS, "refresh")
    company.check(central.data.marts)
    return seconds
