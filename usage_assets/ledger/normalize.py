"""raw_messages to usage_events: derive each call that may have changed; store the difference."""

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import date
from zoneinfo import ZoneInfo

import duckdb
import msgspec

from usage_assets import clock, pricing
from usage_assets.ledger import backups
from usage_assets.ledger.archive import insert_rows
from usage_assets.ledger.settings import apply_settings, today
from usage_assets.ledger.statements import sql
from usage_assets.ledger.warehouse import Ledger
from usage_assets.readers.reader import BY_MESSAGE_ID

ROWS_PER_CHUNK = 80_000
# Enough to single out a few calls, and soon over for rules that fail on all.
MOST_HALVINGS = 64
ALL_DAYS = (date(1969, 1, 1), date(3001, 1, 1))
_RULE_ERRORS = (duckdb.ProgrammingError, duckdb.DataError, duckdb.NotSupportedError)

# Adds columns to the temporary table `incoming`, and to usage_events, before rows are written.
Stamp = Callable[[Ledger], None]


@dataclass(frozen=True)
class Load:
    inserted: int = 0
    updated: int = 0
    removed: int = 0


def normalize(
    ledger: Ledger, *, recheck: tuple[date, date] | None = None, stamp: Stamp | None = None
) -> Load:
    """Bring usage_events up to date with the archive, and derive the `recheck` days again.

    Chunks commit one by one and the load closes last, so after a kill it is simply done again.
    """
    state = apply_settings(ledger)
    if "rebuild" in state:
        recheck = ALL_DAYS
    elif "unprocessed" not in state and recheck is None:
        return Load()
    if "rebuild" in state or "imported" not in state:
        pricing.start_loading()
    load_id = int(state.get("load", 0)) + 1
    rules = msgspec.json.decode(state["rules"])
    ledger.db.execute(sql("find_new_keys"), {"load": load_id})
    if load_id > 1 and ledger.value(sql("has_news_of_sessions"), {"load": load_id}):
        with _joins_as_written(ledger):
            ledger.db.execute(sql("find_keys_of_sessions"), {"load": load_id})
    if recheck:
        ledger.db.execute(sql("find_keys_of_days"), {"first": recheck[0], "last": recheck[1]})
    for provider, chunks in _chunks(ledger):
        ledger.db.execute("set variable provider = ?", [provider])
        ledger.db.execute(sql("trace_sessions"))
        with _joins_as_written(ledger):
            for _ in _counted(ledger, provider, chunks, rules.get(provider, BY_MESSAGE_ID)):
                _price_calls(ledger, state["timezone"])
                _store_difference(ledger, load_id, stamp)
    load = _close(ledger, load_id, state)
    if "unprocessed" in state:
        backups.back_up_daily(ledger.db, ledger.home, ledger.after_close)
    return load


def _chunks(ledger: Ledger) -> list[tuple[str, list[tuple[int, int]]]]:
    """For each provider, ranges of the archive that are small enough to derive at once."""
    chunks: dict[str, list[tuple[int, int]]] = {}
    sizes: dict[str, int] = {}
    for provider, first, last, size in ledger.db.execute(
        "select provider, min(place), max(place), count(*) from stale_keys "
        "group by provider, place // ? order by all",
        [ROWS_PER_CHUNK],
    ).fetchall():
        ranges = chunks.setdefault(provider, [])
        if ranges and sizes[provider] + size <= ROWS_PER_CHUNK // 2:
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
        with ledger.transaction():
            ledger.set_state(f"failed_rules:{provider}", str(error).partition("\n")[0])
        return False
    return True


def _price_calls(ledger: Ledger, zone: str) -> None:
    unseen = ledger.rows(
        "select distinct model, vendor, speed from calls "
        "anti join rates using (model, vendor, speed)"
    )
    rates: list[dict[str, object]] = []
    for key in unseen:
        found = pricing.rates_for(key["model"], key["vendor"], key["speed"], ledger.config.prices)
        # A row with no rates remembers that the model has none.
        empty = dict.fromkeys(pricing.Rate.__struct_fields__)
        rates += [key | msgspec.structs.asdict(rate) for rate in found] or [key | empty]
    if rates:
        insert_rows(ledger, "rates", rates)
    ledger.db.execute(sql("price_calls"), {"zone": zone})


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
        ledger.set_state("unprocessed", "yes")


def _columns(ledger: Ledger, table: str) -> list[str]:
    described = ledger.db.execute(f"select * from {table} limit 0").description
    return ['"{}"'.format(column[0].replace('"', '""')) for column in described]


def _close(ledger: Ledger, load_id: int, state: dict[str, str]) -> Load:
    now, zone = clock.now(), state["timezone"]
    this_day = today(ZoneInfo(zone))
    cause = state.get("rebuild", "new_data") if "imported" in state else "first_import"
    with ledger.transaction():
        ledger.db.execute(sql("record_prompts"), {"load": load_id, "zone": zone})
        [(first_day, *counts)] = ledger.db.execute(
            "select min(day), sum(inserted), sum(updated), sum(removed) "
            "from pending_changes where load_id = ?",
            [load_id],
        ).fetchall()
        load = Load(*counts) if first_day else Load()
        if load != Load():
            ledger.db.execute(
                "insert into loads values (?, ?, ?, ?, ?, ?)", [load_id, now, cause, *counts]
            )
            if first_day < this_day:
                ledger.db.execute(
                    sql("record_restatements"),
                    {"load": load_id, "now": now, "today": this_day, "zone": zone, "cause": cause},
                )
            if "imported" not in state:
                ledger.set_state("imported", "yes")
        ledger.db.execute(
            "delete from ledger_state where key in ('load', 'unprocessed', 'rebuild')"
        )
        ledger.db.execute("insert into ledger_state values ('load', ?)", [str(load_id)])
        if first_day:
            ledger.home.change_signal.touch()
    return load
