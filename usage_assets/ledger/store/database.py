"""DuckDB's files: attaching one, telling whether it is damaged, and copying it."""

import os
import re
import shutil
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import duckdb
import msgspec

from usage_assets.errors import UserError
from usage_assets.home import Home
from usage_assets.ledger.store import tables

Connection = duckdb.DuckDBPyConnection

FOREIGN_LOCK_WAIT_SECONDS = 10.0
OFFLINE: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
}
_SETTINGS = OFFLINE | {
    "memory_limit": "2GB",
    "allocator_flush_threshold": "32MB",
    "allocator_bulk_deallocation_flush_threshold": "64MB",
    "python_enable_replacements": False,
    # Small loads stay in the write-ahead log until replaying it would cost more than a checkpoint.
    "checkpoint_threshold": "64KB",
}
# A checkpoint merges small row groups by writing them again, so large ones make loads dear.
ROW_GROUP_SIZE = 16384
NEW_FILE = "block_size 65536"
# On few rows these cost more than they save: in a load of one call, 25 ms and 10 ms of 200.
_FOR_SMALL_WORK = (
    "set threads = 1; set disabled_optimizers = 'statistics_propagation, column_lifetime, "
    "compressed_materialization, common_subplan, common_subexpressions, projection_placement'"
)
_HOLDER = re.compile(r"(?:lock is held in|already open in)\s+(.+?\(PID \d+\))")
_DAMAGE = re.compile(
    r"corrupt|checksum|not a valid DuckDB|read enough bytes|serialization error|\bWAL\b", re.I
)
DISK_FULL = re.compile("No space left|not enough space|quota exceeded|File too large")

_MOST_PARSED = 1000
_parsed: dict[str, list[duckdb.Statement]] = {}


def engine_settings(home: Home) -> dict[str, Any]:
    return _SETTINGS | {"temp_directory": str(home.scratch / "spill")}


def new_engine(home: Home) -> Connection:
    """An empty in-memory DuckDB, to attach the warehouse to."""
    return duckdb.connect(config=engine_settings(home))


def tune(db: Connection, *, is_small: bool) -> None:
    """Suit the whole engine to the work at hand. A later DuckDB may lack one of the optimizers."""
    with suppress(duckdb.ParserException):
        run(db, _FOR_SMALL_WORK if is_small else "reset threads; reset disabled_optimizers")


@contextmanager
def attached(
    engine: Connection,
    path: Path,
    options: str = "read_only",
    name: str = "warehouse",
    rows: int = ROW_GROUP_SIZE,
) -> Iterator[Connection]:
    """Attach a file under `name`, and give a cursor that uses it."""
    deadline = time.monotonic() + FOREIGN_LOCK_WAIT_SECONDS
    quoted = str(path).replace("'", "''")
    engine.execute("set global TimeZone = 'UTC'; pragma disable_checkpoint_on_shutdown")
    while True:
        try:
            engine.execute(
                f"attach '{quoted}' as {name} (type duckdb, row_group_size {rows}, {options})"
            )
            break
        except duckdb.IOException as error:
            holder = _HOLDER.search(str(error))
            if not holder and "Could not set lock" not in str(error):
                raise
            if time.monotonic() > deadline:
                raise UserError(
                    f"{holder[1] if holder else 'Another program'} is holding {path}. "
                    "Close it there, and use marts.duckdb beside it for notebooks and BI tools."
                ) from None
            time.sleep(0.1)
    try:
        with cursor_on(engine, name) as db:
            yield db
    finally:
        # A failed write may have invalidated the database; that first error is the one to show.
        with suppress(duckdb.Error):
            engine.execute(f"detach {name}")
        # DuckDB makes its log readable by all, and the folder may be a shared one.
        with suppress(OSError):
            log_of(path).chmod(0o600)


def cursor_on(engine: Connection, name: str = "warehouse") -> Connection:
    """A connection with transactions and temporary tables of its own."""
    return engine.cursor().execute(f"use {name}; set enable_progress_bar = false")


def run(db: Connection, script: str, parameters: object = None) -> Connection:
    """Execute a script. To parse each only once saves a seventh of a small load."""
    if len(_parsed) > _MOST_PARSED:
        _parsed.clear()
    *first, last = _parsed[script] = _parsed.get(script) or db.extract_statements(script)
    for statement in first:
        db.execute(statement)
    return db.execute(last, parameters)


def to_json(value: object) -> str:
    """To bind many values, which DuckDB converts slowly from Python. An iterator is a list."""
    return msgspec.json.encode(value, enc_hook=list).decode()


def insert_into(db: Connection, table: str, rows: Iterable[object]) -> None:
    """Insert structs or dicts by name."""
    shape = [{name: str(kind) for name, kind, *_ in run(db, f"from {table} limit 0").description}]
    insert = f"insert into {table} select unnest(from_json_strict(?, ?), max_depth := 2)"
    run(db, insert, [to_json(rows), to_json(shape)])


def is_damage(error: BaseException | None) -> bool:
    """Whether DuckDB found a file damaged, even if other errors have been raised over that one."""
    while error:
        # The words of a quoted path or value say nothing.
        words = re.sub('"[^"]*"', "", str(error).partition("\n")[0])
        if isinstance(error, duckdb.Error) and _DAMAGE.search(words):
            return not DISK_FULL.search(words)
        error = error.__context__
    return False


def verify(db: Connection, database: str = "warehouse") -> None:
    """Read every table, which makes DuckDB test the checksum of each block."""
    for table in tables.listed(db, database):
        db.execute(f"select max(hash(whole_row)) from {database}.{table} as whole_row").fetchall()


def log_of(database: Path) -> Path:
    """The write-ahead log, which holds a database's latest commits."""
    return database.with_name(f"{database.name}.wal")


def copy(source: Path, target: Path) -> None:
    """Copy a closed database with its log, privately, and wait until it is on the disk."""
    discard(target)
    for old, new in ((log_of(source), log_of(target)), (source, target)):
        if old is source or old.exists():
            new.touch(mode=0o600)
            shutil.copyfile(old, new)
            with new.open("rb+") as file:
                os.fsync(file.fileno())


def discard(draft: Path) -> None:
    log_of(draft).unlink(missing_ok=True)
    draft.unlink(missing_ok=True)
