"""Counting: one function from records to priced events, as a fixed chain of SQL steps.

It needs no warehouse, and reads nothing but its inputs. On any set of records that is closed under
scope.sql, it gives exactly those events that it would give for them among all records.
"""

from collections import deque
from functools import cache
from pathlib import Path
from threading import Lock
from typing import NamedTuple

import duckdb
import msgspec

from usage_assets import pricing
from usage_assets.config.prices import Prices
from usage_assets.ledger.store.database import Connection, insert_into, run, to_json
from usage_assets.readers.message import EXPORTED
from usage_assets.readers.reader import Rules
from usage_assets.sql_files import expanded, sql
from usage_assets.tokens import SUMS, TOKENS

# Raise it when a step gives other events than before: history is then derived again.
VERSION = 1
# The tables that `derive` reads besides the records. Every shard needs them whole.
LOOKUPS = ("directories", "voids", "rates")
# Enough to single out a few calls, and soon over for rules that fail on all.
MOST_HALVINGS = 64
PAGES_IF_LARGE = 8

# Two threads may share the cache, and a rate that it held twice would double an event.
_RATES = Lock()
_BAD_QUERY = (duckdb.ProgrammingError, duckdb.NotSupportedError)
_BAD_RECORD = (duckdb.DataError, duckdb.IntegrityError, duckdb.InvalidInputException)
_COUNT = f"""
    insert into counted by name
    select columns(getvariable('counted'))
    from judged
    where {SUMS["all_tokens"]} > 0 or reported_cost_usd > 0
"""
_TURN = "set variable turn = {'provider': ?, 'first': ?::ubigint, 'last': ?::ubigint}"
_HAS_TOTALS = """
    select 1 from counted where grain = 'session' or coalesce(total_id, part_of) is not null limit 1
"""
_KINDS = """
    select distinct provider, role, is_pushed, kind, grain, coalesce(vendor, ''), revision
    from raw_messages
    union all select distinct '', '', machine is not null, '', '', '', 0 from session_records
    union all select distinct '', 'void', null, '', '', '', 0 from voids
"""
_NEED_MACROS = ("voids", "two_spellings", "notes", "days")
_CHANGE_RECORDS = ("two_spellings", "local_ids", "revisions", "exports")
_COUNTERS = [*TOKENS, "cache_create_1h_tokens", "web_searches", "reported_cost_usd"]
_DECLARE = (
    f"set variable tokens = {list(TOKENS)}; set variable counters = {_COUNTERS};"
    + """
    set variable declared = from_json(?, '{
        "backends": [{"driver": "varchar", "vendor": "varchar", "agent": "varchar"}],
        "ranks": "map(varchar, integer)",
        "local_ids": ["varchar"],
        "warm_ups": ["varchar"],
        "named_accounts": ["varchar"]
    }')
"""
)


class Settings(msgspec.Struct, frozen=True):
    """All that events depend on besides the facts."""

    zone: str
    # By provider. One that has none is counted by message id.
    rules: dict[str, Rules]
    prices: Prices
    # What `prices update` took, if it is in force.
    price_table: bytes | None = None
    # The person that each further name stands for.
    aliases: dict[str, str] = {}
    # Those that the config names. Any other account of this machine was only found.
    named_accounts: tuple[str, ...] = ()

    def may_be_note(self, provider: str, vendor: str) -> bool:
        """Whether such a record may be of a call that was made through another agent."""
        others = (each for name, each in self.rules.items() if name != provider)
        is_declared = vendor in self.rules.get(provider, Rules()).drives
        return is_declared or any(vendor in each.backends for each in others)


class _Kind(NamedTuple):
    provider: str
    role: str
    is_pushed: bool | None
    kind: str | None
    grain: str
    vendor: str
    revision: int | None


Survey = tuple[list[str], dict[str, bool]]


class Derived(NamedTuple):
    providers: list[str]
    # By provider, how its reader's rules have failed.
    failures: dict[str, str]
    # Which kinds of record there were.
    holds: dict[str, bool]


def derive(
    db: Connection, settings: Settings, *, is_large: bool = False, every_step: bool = False
) -> Derived:
    """Make the table `events`.

    The inputs are `message_records`, `session_records`, `directories` and `voids`, shaped as the
    archive's tables. `rates` is a cache of the settings' prices, and may be empty. A step is left
    out where the records give it nothing to do, unless `every_step` is set.
    `is_large` trades time for memory, and needs a connection that has derived nothing else.
    """

    def step(name: str, is_needed: object = True) -> None:
        if is_needed or every_step:
            run(db, _steps()[name])

    declare(db, settings)
    providers, holds = _take_records(db, settings, may_stay=is_large and not every_step)
    step("tables")
    if every_step or any(holds[each] for each in _NEED_MACROS):
        run(db, sql("identity") + sql("links") + sql("sent_ids"))
    step("anchors", holds["voids"] or holds["notes"])
    step("spellings", holds["two_spellings"])
    step("local_ids", holds["local_ids"])
    step("revisions", holds["revisions"])
    step("sessions")
    step("exports", holds["exports"])
    step("responses", len(providers) > 1)
    step("notes", holds["notes"])
    step("rules")
    rules = {provider: settings.rules.get(provider, Rules()) for provider in providers}
    failures = {name: _apply(db, name, each.calls, _COUNT) for name, each in rules.items()}
    holds["totals"] = bool(run(db, _HAS_TOTALS).fetchall())
    if every_step or holds["totals"]:
        step("parts")
        for (provider,) in db.execute("select distinct provider from totals").fetchall():
            if parts := rules[provider].parts:
                error = _apply(db, provider, parts, "insert into parts by name from judged")
                failures[provider] = failures[provider] or error
        step("gaps")
        step("totals")
        run(db, sql("agreements"))
    for name in ("days", "gaps", "totals"):
        step(name, holds["days"])
    for page in range(pages := PAGES_IF_LARGE if is_large else 1):
        into = "insert into calls" if page else "create or replace temp table calls as"
        run(db, f"{into} {_steps()['calls']}", {"pages": pages, "page": page})
    step("voids", holds["voids"])
    if is_large:
        db.execute("drop table counted")
    with _RATES:
        _look_up_rates(db, settings)
    run(db, _steps()["prices"], {"zone": settings.zone})
    return Derived(providers, {name: error for name, error in failures.items() if error}, holds)


def declare(db: Connection, settings: Settings) -> None:
    """Give SQL the settings that it needs."""
    rules = settings.rules.items()
    backends: list[dict[str, str | None]] = []
    for name, each in rules:
        backends += [{"driver": None, "vendor": via, "agent": name} for via in each.backends]
        backends += [
            {"driver": name, "vendor": via, "agent": to} for via, to in each.drives.items()
        ]
    declared = {
        "backends": backends,
        "ranks": {provider: each.rank for provider, each in rules},
        "local_ids": [provider for provider, each in rules if each.has_local_ids],
        "warm_ups": [provider for provider, each in rules if each.warms_up],
        "named_accounts": ["default", *settings.named_accounts],
    }
    run(db, _DECLARE, [to_json(declared)])
    run(db, "set variable aliases = ?::json::map(varchar, varchar)", [to_json(settings.aliases)])


def _take_records(db: Connection, settings: Settings, *, may_stay: bool) -> Survey:
    """Copy the records. Very many stay where they are, to save memory, if no step changes one."""
    if may_stay:
        db.execute(f"create temp view raw_messages as {_steps()['records']}")
        providers, holds = _survey(db, settings)
        if len(providers) < 2 and not any(holds[each] for each in _CHANGE_RECORDS):
            return providers, holds
        db.execute("drop view temp.raw_messages")
    run(db, f"create or replace temp table raw_messages as {_steps()['records']}")
    return _survey(db, settings)


def _survey(db: Connection, settings: Settings) -> Survey:
    """The providers of the calls, and what the records hold that some step must deal with."""
    kinds = [_Kind(*row) for row in run(db, _KINDS).fetchall()]
    calls = [kind for kind in kinds if kind.role == "call"]
    providers = sorted({call.provider for call in calls})
    rules = {name: settings.rules.get(name, Rules()) for name in providers}
    return providers, {
        "voids": any(kind.role == "void" for kind in kinds),
        "two_spellings": {True, False} <= {kind.is_pushed for kind in kinds},
        "local_ids": any(call.is_pushed and rules[call.provider].has_local_ids for call in calls),
        "revisions": len({call.revision or 0 for call in calls}) > 1,
        "exports": any(call.kind == EXPORTED for call in calls),
        "notes": len(providers) > 1
        and any(settings.may_be_note(call.provider, call.vendor) for call in calls),
        "days": any(call.grain == "day" for call in calls),
        "impossible": any(kind.role == "impossible" for kind in kinds),
    }


@cache
def _steps() -> dict[str, str]:
    files = (Path(__file__).parent / "steps").glob("*.sql")
    return {path.stem.partition("_")[2]: expanded(path) for path in files}


def _apply(db: Connection, provider: str, query: str, insert: str) -> str | None:
    """Run a reader's query. If it fails, try halves of the records, to lose only the odd call."""
    waiting, failure = deque([(0, 2**64 - 1)]), None
    for _ in range(2 * MOST_HALVINGS):
        if not waiting:
            break
        first, last = waiting.popleft()
        run(db, _TURN, [provider, first, last])
        try:
            run(db, f"with judged as not materialized (\n{query}\n) {insert}")
        except _BAD_RECORD + _BAD_QUERY as error:
            failure = str(error).partition("\n")[0]
            if isinstance(error, _BAD_RECORD) and insert == _COUNT:
                keys = db.execute("select distinct match_key from messages order by 1").fetchall()
                if len(keys) > 1:
                    (middle,) = keys[len(keys) // 2]
                    waiting += [(first, middle - 1), (middle, last)]
    return failure


def _look_up_rates(db: Connection, settings: Settings) -> None:
    names = ("provider", "model", "vendor", "speed")
    keys = ", ".join(names)
    unseen = run(db, f"select distinct {keys} from calls anti join rates using ({keys})")
    # A row with no rates remembers that the model has none.
    empty = dict.fromkeys(pricing.Rate.__struct_fields__)
    rates: list[dict[str, object]] = []
    for values in unseen.fetchall():
        key = dict(zip(names, values, strict=True))
        found = pricing.rates_for(**key, prices=settings.prices, table=settings.price_table)
        rates += [key | msgspec.structs.asdict(rate) for rate in found] or [key | empty]
    if rates:
        insert_into(db, "rates", rates)
