"""raw_messages to usage_events: derive each call that may have changed; store the difference."""

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import astuple, dataclass
from operator import add
from zoneinfo import ZoneInfo

import duckdb
from msgspec.structs import replace

from usage_assets import clock, pricing
from usage_assets.ledger import comparing, faults, voids
from usage_assets.ledger.days import ALL_DAYS, Days
from usage_assets.ledger.prices import look_up_rates
from usage_assets.ledger.settings import apply_settings, ledger_zone, today
from usage_assets.ledger.state import State
from usage_assets.ledger.warehouse import Ledger
from usage_assets.readers.reader import BY_MESSAGE_ID
from usage_assets.sql_files import sql

ROWS_PER_CHUNK = 80_000
FILES_LIKE_A_CHUNK = 50_000
LARGE_ARCHIVE_ROWS = 4_000_000
# Enough to single out a few calls, and soon over for rules that fail on all.
MOST_HALVINGS = 64
_RULE_ERRORS = (duckdb.ProgrammingError, duckdb.DataError, duckdb.NotSupportedError)

# Adds columns to the temporary table `incoming`, and to usage_events, before rows are written.
Stamp = Callable[[Ledger], None]


@dataclass(frozen=True)
class Changes:
    """What became of the events."""

    inserted: int = 0
    updated: int = 0
    removed: int = 0

    def __add__(self, more: "Changes") -> "Changes":
        return Changes(*map(add, astuple(self), astuple(more)))


def normalize(
    ledger: Ledger, *, recheck: Days | None = None, stamp: Stamp | None = None
) -> Changes:
    """Bring usage_events up to date with the archive, and derive the `recheck` days again.

    Chunks commit one by one and the load closes last, so after a kill it is simply done again.
    """
    state, arrived = apply_settings(ledger), Changes()
    # New records get a load of their own, so that what they restate is not blamed on the rebuild.
    # After a change of rules they may be old logs read anew.
    if state.imported and state.rebuild not in (None, "rule_change", "restore"):
        has_arrivals = "select exists (from raw_messages where load_id > ?)"
        if ledger.value(has_arrivals, [state.load]):
            arrived = _derive(ledger, replace(state, rebuild=None), None, stamp)
            state = ledger.state()
    return arrived + _derive(ledger, state, recheck, stamp)


def _derive(ledger: Ledger, state: State, recheck: Days | None, stamp: Stamp | None) -> Changes:
    if state.rebuild:
        recheck = ALL_DAYS
    elif not state.unprocessed and recheck is None:
        return Changes()
    if state.rebuild or not state.imported:
        pricing.start_loading()
    load_id = state.load + 1
    rules, zone = state.rules or {}, ledger_zone(ledger)
    voids.find_impossible(ledger, load_id, again=bool(state.rebuild))
    has_voids = ledger.value("select exists (from voids)")
    ledger.db.execute(sql("find_new_keys"), {"load": load_id})
    if load_id > 1 and ledger.value(sql("has_news_of_sessions"), {"load": load_id}):
        with _joins_as_written(ledger):
            ledger.db.execute(sql("find_keys_of_sessions"), {"load": load_id})
    comparing.compare(ledger, load_id, anew=recheck == ALL_DAYS)
    if recheck:
        ledger.db.execute(sql("find_keys_of_days"), recheck._asdict())
    if ledger.value("select exists (from raw_messages where grain = 'day')"):
        ledger.db.execute(sql("find_keys_of_daily_totals"), {"load": load_id})
    frames = dict(ledger.db.execute(sql("find_frames")).fetchall())
    ledger.db.execute("set variable zone = ?", [zone.key])
    for provider, chunks in _chunks(ledger):
        judged = rules.get(provider, BY_MESSAGE_ID)
        for frame in frames.get(provider, ()):
            judged = sql(frame).replace("{judged}", judged)
        ledger.db.execute("set variable provider = ?", [provider])
        ledger.db.execute(sql("trace_sessions"))
        with _joins_as_written(ledger):
            for _ in _counted(ledger, provider, chunks, judged):
                if has_voids:
                    voids.leave_out(ledger)
                look_up_rates(ledger)
                ledger.db.execute(sql("price_calls"))
                _store_difference(ledger, load_id, stamp)
    return _close(ledger, load_id, state, zone)


def _chunks(ledger: Ledger) -> list[tuple[str, list[tuple[int, int]]]]:
    """For each provider, ranges of the archive that are small enough to derive at once."""
    chunks: dict[str, list[tuple[int, int]]] = {}
    sizes: dict[str, int] = {}
    # The scan of very many files holds much of the memory that a chunk would have had.
    files = ledger.value("select count(*) from source_files")
    rows = ROWS_PER_CHUNK // (1 + min(files // FILES_LIKE_A_CHUNK, 3))
    # Each chunk searches the whole archive for its keys, so a company's must be fewer and larger.
    rows *= 1 + min(ledger.value("select count(*) from raw_messages") // LARGE_ARCHIVE_ROWS, 4)
    for provider, first, last, size in ledger.db.execute(
        "select provider, min(place), max(place), count(*) from stale_keys "
        "group by provider, place // ? order by all",
        [rows],
    ).fetchall():
        ranges = chunks.setdefault(provider, [])
        if ranges and sizes[provider] + size <= rows // 2:
            ranges[-1], sizes[provider] = (ranges[-1][0], last), sizes[provider] + size
        else:
            ranges.append((first, last))
            sizes[provider] = size
    return list(chunks.items())


@contextmanager
def _joins_as_written(ledger: Ledger) -> Iterator[None]:
    """DuckDB misjudges the size of our filtered scans, and would hash the larger side of a join."""
    ledger.db.execute("set disabled_optimizers = 'join_order,build_side_probe_side'")
    try:
        yield
    finally:
        with suppress(duckdb.FatalException):
            ledger.db.execute("reset disabled_optimizers")


def _counted(
    ledger: Ledger, provider: str, chunks: list[tuple[int, int]], rules: str
) -> Iterator[None]:
    """Fill `calls` with each chunk in turn. One that fails is halved, to lose only the odd call."""
    waiting, halvings = deque(chunks), 0
    while waiting:
        first, last = waiting.popleft()
        if _count_calls(ledger, provider, (first, last), rules):
            yield
        elif first < last and halvings < MOST_HALVINGS:
            middle, halvings = (first + last) // 2, halvings + 1
            waiting += [(first, middle), (middle + 1, last)]


def _count_calls(ledger: Ledger, provider: str, places: tuple[int, int], rules: str) -> bool:
    ledger.db.execute(
        "create or replace temp table chunk_keys as "
        "select match_key from stale_keys where provider = ? and place between ? and ?",
        [provider, *places],
    )
    try:
        ledger.db.execute(sql("count_calls").replace("{rules}", rules), {"provider": provider})
    except _RULE_ERRORS as error:
        # One reader's rules must not stop the others. Mending them causes a rebuild.
        faults.record_failed_rules(ledger, provider, str(error).partition("\n")[0])
        return False
    return True


def _store_difference(ledger: Ledger, load_id: int, stamp: Stamp | None) -> None:
    differs = [f"derived.{c} is distinct from stored.{c}" for c in _columns(ledger, "derived")]
    ledger.db.execute(sql("compare_events").replace("{differs}", " or ".join(differs)))
    if stamp:
        stamp(ledger)
    if not ledger.value("select exists (from incoming) or exists (from outgoing)"):
        return
    # An updated event keeps the stamps that no stamper of this run has given it anew.
    supplied = _columns(ledger, "incoming")
    kept = "".join(f", outgoing.{c}" for c in _columns(ledger, "outgoing")[1:] if c not in supplied)
    with ledger.transaction():
        ledger.db.execute(sql("record_changes"), {"load": load_id})
        ledger.db.execute(
            "delete from usage_events where rowid in (select stored_row from outgoing)"
        )
        ledger.db.execute(
            f"insert into usage_events by name select incoming.*{kept} "
            "from incoming left join outgoing using (event_id) order by incoming.ts"
        )
        ledger.set_state(unprocessed=True)


def _columns(ledger: Ledger, table: str) -> list[str]:
    described = ledger.db.execute(f"select * from {table} limit 0").description
    return ['"{}"'.format(column[0].replace('"', '""')) for column in described]


def _close(ledger: Ledger, load_id: int, state: State, zone: ZoneInfo) -> Changes:
    now, this_day = clock.now(), today(zone)
    cause = (state.rebuild or "new_data") if state.imported else "first_import"
    with ledger.transaction():
        ledger.db.execute(sql("record_prompts"), {"load": load_id, "zone": zone.key})
        [(first_day, *counts)] = ledger.db.execute(
            "select min(day), sum(inserted), sum(updated), sum(removed) "
            "from pending_changes where load_id = ?",
            [load_id],
        ).fetchall()
        load = Changes(*counts) if first_day else Changes()
        if load != Changes():
            ledger.db.execute(
                "insert into loads values (?, ?, ?, ?, ?, ?)", [load_id, now, cause, *counts]
            )
            if first_day < this_day:
                ledger.db.execute(
                    sql("record_restatements"),
                    {
                        "load": load_id,
                        "now": now,
                        "today": this_day,
                        "zone": zone.key,
                        "cause": cause,
                    },
                )
            if not state.imported:
                ledger.set_state(imported=True)
        ledger.set_state(load=load_id, unprocessed=False)
        if state.rebuild:
            ledger.set_state(rebuild=None)
        if first_day:
            ledger.home.change_signal.touch()
    return load
