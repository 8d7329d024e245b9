"""Whatever can still be read of a warehouse or backup, as a sound file in the current format."""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import duckdb

from usage_assets.home import Home
from usage_assets.ledger.store import database, schema, tables
from usage_assets.ledger.store.database import Connection, attached, is_damage

# DuckDB reads this many rows at a time.
_FEWEST_ROWS = 2048


@dataclass(frozen=True)
class SoundCopy:
    path: Path
    # The tables that could not be read in full. Only those in KEYS have kept any rows.
    damaged: set[str]


@contextmanager
def sound_copy(
    home: Home, source: Path, name: str = "copy", *, catch_up: bool = False
) -> Iterator[SoundCopy | None]:
    """A draft that lasts for the block, or None if the file does not open. It is never changed.

    With `catch_up`, the warehouse's log is tried on a file that has none. DuckDB takes it only if
    it began at that very state, and then the backup becomes all that the warehouse was.
    """
    original, draft = (home.scratch / f"{each}.duckdb" for each in ("original", name))
    try:
        database.copy(source, original)
        log, latest = database.log_of(original), database.log_of(home.warehouse)
        if catch_up and latest.exists() and not log.exists():
            shutil.copyfile(latest, log)
        database.discard(draft)
        with database.new_engine(home) as engine:
            damaged = _rewrite(engine, original, draft, source)
        database.discard(original)
        yield None if damaged is None else SoundCopy(draft, damaged)
    finally:
        database.discard(original)
        database.discard(draft)


def _rewrite(engine: Connection, original: Path, draft: Path, source: Path) -> set[str] | None:
    with ExitStack() as stack:
        while True:
            try:
                old = stack.enter_context(attached(engine, original, name="old"))
                break
            except duckdb.Error as error:
                if not _shorten_log(database.log_of(original), error):
                    return None
        try:
            version = schema.version(old, source)
        except duckdb.Error as error:
            if not is_damage(error):
                raise
            version = schema.FORMAT
        schema.write_empty(engine, draft, version)
        db = stack.enter_context(attached(engine, draft, "read_only false"))
        db.execute("delete from ledger_state")
        made = tables.listed(db)
        damaged = {t for t in tables.listed(db, "old") if not _copy_table(db, t, t in made)}
        schema.migrate(db, after=version)
    draft.chmod(0o600)
    return damaged


def _shorten_log(log: Path, error: duckdb.Error) -> bool:
    """Cut off the entry that DuckDB names as damaged, or else drop the log."""
    if not log.exists():
        return False
    place = re.search(r"byte position (\d+)", str(error))
    if place and int(place[1]) < log.stat().st_size:
        os.truncate(log, int(place[1]))
    else:
        log.unlink()
    return True


def _copy_table(db: Connection, table: str, is_made: bool) -> bool:
    old, new = f"old.{table}", f"warehouse.{table}"
    # Stampers add columns, and dbt whole tables.
    if not is_made or set(tables.columns(db, old)) - set(tables.columns(db, new)):
        if "." in table:
            db.execute(f"create schema if not exists {table.rpartition('.')[0]}")
        db.execute(f"create or replace table {new} as from {old} limit 0")
    copy = f"insert into {new} by name from {old}"
    if _succeeds(db, copy):
        return True
    if table in tables.KEYS:
        size = "select estimated_size from duckdb_tables() where database_name = 'old'"
        [(rows,)] = db.execute(f"{size} and table_name = ?", [table]).fetchall()
        for first in range(0, rows, _FEWEST_ROWS):
            _succeeds(db, f"{copy} where rowid >= {first} and rowid < {first + _FEWEST_ROWS}")
    return False


def _succeeds(db: Connection, statement: str) -> bool:
    try:
        db.execute(statement)
    except duckdb.Error as error:
        if not is_damage(error):
            raise
        return False
    return True
