"""What the warehouse last held, kept outside it, so that a loss or a swap is noticed."""

import os
from contextlib import suppress
from datetime import datetime
from zlib import crc32

import msgspec
from msgspec.structs import replace

from usage_assets import clock
from usage_assets.home import Home, write_whole
from usage_assets.ledger.store import tables
from usage_assets.ledger.store.database import Connection, run
from usage_assets.words import counted

_MARK_LENGTH, _MARKS_KEPT = 8, 16
_STATE = """
    from ledger_state where key in ('revision', 'marks', 'load', 'unprocessed', 'rebuild')
    union all select 'size', count(*)::varchar from raw_messages
"""
_CALLS = """
    from
        (
            select coalesce(bit_xor(record_key), 0), max(ts), max(loaded_at)
            from raw_messages where role = 'call' and ts <= $1
        ),
        (select count(*) from {events} where ts <= $1),
        (
            select coalesce(sum(epoch_ms(ts)), 0) % 9e18::bigint, coalesce(sum(output_tokens), 0)
            from {events} where ts <= $1 and grain != 'session'
        )
"""
_TOTALS = """
    select provider || ':' || message_id, coalesce(max(output_tokens), 0)
    from raw_messages where grain = 'session' group by all order by max(ts) desc, 1
"""
_DIGEST = """
    select coalesce(bit_xor(record_key), 0)
    from raw_messages where role = 'call' and ts <= ? and loaded_at <= ?
"""


class Contents(msgspec.Struct, frozen=True):
    # Of each precious table.
    rows: dict[str, int] = {}
    # A digest of the calls' records up to `newest`. Later ones make up for none.
    digest: int = 0
    newest: datetime | None = None
    loaded_at: datetime | None = None
    calls: int = 0
    # Agents overwrite a record as it grows, and then these show that nothing is missing: a digest
    # of the calls' times, their output, and the output of the latest sessions' totals.
    times: int | None = None
    output: int = 0
    totals: dict[str, int] = {}
    # After a loss: a digest of the records that another install's warehouse has added.
    foreign: int = 0


class Inventory(msgspec.Struct, frozen=True):
    # Rises with every change of the contents, in the warehouse first.
    revision: int = 0
    # A random mark for each of the latest revisions. Another install's warehouse shares none.
    marks: str = ""
    load: int = 0
    held: Contents = Contents()
    backed_up: Contents = Contents()
    # What it held before each loss that has been neither made good nor accepted.
    owed: tuple[Contents, ...] = ()


def read(home: Home) -> Inventory:
    """One that is missing or damaged is an empty one, which any warehouse satisfies."""
    with suppress(OSError, msgspec.DecodeError):
        checksum, _, text = home.inventory.read_bytes().partition(b" ")
        if checksum == b"%x" % crc32(text):
            return msgspec.json.decode(text, type=Inventory)
    return Inventory()


def write(home: Home, inventory: Inventory) -> None:
    text = msgspec.json.encode(inventory)
    write_whole(home.inventory, b"%x %s" % (crc32(text), text))


def state_of(db: Connection) -> dict[str, str]:
    return {"revision": "0", "marks": '""', "load": "0"} | dict(run(db, _STATE).fetchall())


def is_foreign(state: dict[str, str], known: Inventory) -> bool:
    """Whether the warehouse is neither the one last written here, nor shortly before or after."""
    marks = state["marks"].strip('"')
    is_before = bool(marks) and marks[-_MARK_LENGTH:] in known.marks
    return not is_before and known.marks[-_MARK_LENGTH:] not in marks


def growth(state: dict[str, str], known: Inventory) -> int:
    """Below zero if the warehouse has shrunk; above if a process died before its inventory."""
    if later := int(state["revision"]) - known.revision:
        return later
    # Rows that were taken out on purpose leave a load open, or have closed one.
    is_at_rest = state.get("unprocessed") != "true" and state.get("rebuild", "null") == "null"
    if not is_at_rest or int(state["load"]) != known.load:
        return 1
    return int(state["size"]) - known.held.rows.get("raw_messages", 0)


def revise(db: Connection, revision: int, marks: str) -> str:
    """Commit a revision, which a write-ahead log that is cut anywhere loses. Returns its marks."""
    marks = (marks + os.urandom(_MARK_LENGTH // 2).hex())[-_MARK_LENGTH * _MARKS_KEPT :]
    db.execute(
        "begin; delete from ledger_state where key in ('revision', 'marks'); "
        f"insert into ledger_state values ('revision', '{revision}'), ('marks', '\"{marks}\"'); "
        "commit"
    )
    return marks


def take(db: Connection, home: Home, known: Inventory) -> Inventory:
    """Bring the inventory up to date with the warehouse."""
    state = state_of(db)
    # A record from the future must not let later calls make up for lost ones.
    until = max(clock.now(), known.held.newest or datetime.min)
    held = _contents(db, until, None if growth(state, known) else known.held)
    revision, marks = int(state["revision"]), state["marks"].strip('"')
    if held != known.held or not marks:
        revision += 1
        marks = revise(db, revision, known.marks)
    owed = tuple(before for before in known.owed if shortfall(db, before))
    now = replace(known, revision=revision, marks=marks, load=int(state["load"]), held=held)
    if (now := replace(now, owed=owed)) != known:
        write(home, now)
    return now


def _contents(db: Connection, until: datetime | None, calls: Contents | None = None) -> Contents:
    """With `calls`, what that says of the calls still holds, and saves a scan of them all."""
    built = {model for (model,) in run(db, "select mart from mart_watermark").fetchall()}
    precious = sorted(set(listed := tables.listed(db)) - tables.DERIVED - built - {"ledger_state"})
    counts = (f"select {n}, count(*) from warehouse.{table}" for n, table in enumerate(precious))
    rows = {precious[n]: count for n, count in run(db, " union all ".join(counts)).fetchall()}
    if calls:
        return replace(calls, rows=rows)
    # A lake may be out of reach, and is not what a backup saves.
    own = "usage_events" if "usage_events" in listed else "(from raw_messages where role = 'call')"
    contents = Contents(rows, *run(db, _CALLS.format(events=own), [until]).fetchall()[0])
    return replace(contents, totals=dict(run(db, f"{_TOTALS} limit 100").fetchall()))


def digest(db: Connection, newest: datetime | None, loaded: datetime | None = datetime.max) -> int:
    return int(db.execute(_DIGEST, [newest, loaded]).fetchall()[0][0])


def shortfall(db: Connection, before: Contents) -> list[str]:
    """In words, what the warehouse held before and lacks now."""
    now, totals = _contents(db, before.newest), dict(db.execute(_TOTALS).fetchall())
    # Records may have been read again since, or late ones may have joined them.
    digests = (now.digest, now.digest ^ before.foreign, digest(db, before.newest, before.loaded_at))
    has_only_grown = (now.times, now.output >= before.output) == (before.times, True) and all(
        totals.get(name, -1) >= output for name, output in before.totals.items()
    )
    lacking = []
    if before.digest not in digests and not has_only_grown:
        # Late arrivals can hide how many.
        lost = counted(before.calls - now.calls, "call") if now.calls < before.calls else None
        lacking.append(f"{lost or 'perhaps calls'} logged up to {before.newest:%Y-%m-%d %H:%M} UTC")
    return lacking + [
        f"{counted(rows - now.rows.get(table, 0), 'row')} of {table}"
        for table, rows in before.rows.items()
        if rows > now.rows.get(table, 0) and table not in tables.LOGGED
    ]


def loss(db: Connection, home: Home) -> str | None:
    """What to tell the user, for as long as the ledger lacks something that it once held."""
    lacking = [words for before in read(home).owed for words in shortfall(db, before)]
    if not lacking:
        return None
    return (
        f"The ledger has lost {' and '.join(dict.fromkeys(lacking))}, so totals may be too low. "
        "`usage-assets restore` takes back all that the backups hold, and `usage-assets import` "
        "a copy from elsewhere. If it is gone for good, run `usage-assets restore --accept-loss`."
    )
