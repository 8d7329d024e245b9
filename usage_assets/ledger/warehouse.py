"""Opening the warehouse: one lock for all our processes, and short connections."""

import logging
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import duckdb
from filelock import FileLock, Timeout

from usage_assets.config import Config
from usage_assets.errors import UserError
from usage_assets.home import Home
from usage_assets.ledger import backups, schema

Connection = duckdb.DuckDBPyConnection

FOREIGN_LOCK_WAIT_SECONDS = 10.0
OFFLINE: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
}
_SETTINGS = OFFLINE | {"memory_limit": "2GB", "python_enable_replacements": False}
_DAMAGE = re.compile(
    "corrupt|checksum|not a valid DuckDB|read enough bytes|serialization error|replaying WAL", re.I
)

logger = logging.getLogger(__name__)


class BusyError(Exception):
    """Another of our processes held the warehouse for longer than the caller would wait."""


@dataclass(frozen=True)
class Ledger:
    """An open warehouse, with the folder and the settings that belong to it."""

    db: Connection
    home: Home
    config: Config

    def rows(self, query: str, parameters: object = None) -> list[dict[str, Any]]:
        cursor = self.db.execute(query, parameters)
        names = [column[0] for column in cursor.description]
        return [dict(zip(names, row, strict=True)) for row in cursor.fetchall()]

    def value(self, query: str, parameters: object = None) -> Any:
        rows = self.db.execute(query, parameters).fetchall()
        return rows[0][0] if rows else None

    def state(self) -> dict[str, str]:
        return dict(self.db.execute("select key, value from ledger_state").fetchall())

    def set_state(self, key: str, value: str | None) -> None:
        """Store or remove one entry. Call it inside the transaction that makes it true."""
        self.db.execute("delete from ledger_state where key = ?", [key])
        if value is not None:
            self.db.execute("insert into ledger_state values (?, ?)", [key, value])

    @contextmanager
    def transaction(self) -> Iterator[None]:
        self.db.begin()
        try:
            yield
        except BaseException:
            # A failed write may have closed the database; the first error is the one to show.
            with suppress(duckdb.Error):
                self.db.rollback()
            raise
        self.db.commit()


@contextmanager
def locked(home: Home, wait_seconds: float | None = None) -> Iterator[None]:
    """Hold the warehouse against our other processes and threads. Re-entrant.

    The system frees the lock when its holder dies, so by default the wait has no limit.
    """
    lock = _lock(home.lock)
    try:
        lock.acquire(timeout=2 if wait_seconds is None else wait_seconds, poll_interval=0.01)
    except Timeout:
        if wait_seconds is not None:
            raise BusyError from None
        logger.info("Waiting for another usage-assets process to finish with the warehouse.")
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


@cache
def _lock(path: Path) -> FileLock:
    return FileLock(path)


@contextmanager
def open_ledger(
    home: Home, config: Config, *, read_only: bool = False, wait_seconds: float | None = None
) -> Iterator[Ledger]:
    """Lock and open the warehouse, creating or migrating it first if need be."""
    with _explained(home), locked(home, wait_seconds):
        if not home.warehouse.exists():
            backups.keep_orphans(home)
            schema.create(home, _SETTINGS)
        db = _connect(home, read_only)
        try:
            if schema.needs_migration(db, home):
                db.close()
                with _connect(home, read_only=False) as writable:
                    schema.migrate(writable, home)
                db = _connect(home, read_only)
            yield Ledger(db, home, config)
        finally:
            db.close()


def _connect(home: Home, read_only: bool) -> Connection:
    deadline = time.monotonic() + FOREIGN_LOCK_WAIT_SECONDS
    while True:
        try:
            db = duckdb.connect(home.warehouse, read_only=read_only, config=_SETTINGS)
            break
        except duckdb.IOException as error:
            holder = re.search(
                r"(?:lock is held in|already open in)\s+(.+?\(PID \d+\))", str(error)
            )
            if not holder and "Could not set lock" not in str(error):
                raise
            if time.monotonic() > deadline:
                raise UserError(
                    f"{holder[1] if holder else 'Another program'} is holding {home.warehouse}. "
                    f"Close it there, and use {home.marts} for notebooks and BI tools."
                ) from None
            time.sleep(0.1)
    # A checkpoint rewrites each table's last row group, which costs far more than a small load.
    db.execute(
        "pragma disable_checkpoint_on_shutdown; set checkpoint_threshold = '512KB';"
        "set TimeZone = 'UTC'; set enable_progress_bar = false"
    )
    return db


@contextmanager
def _explained(home: Home) -> Iterator[None]:
    """Turn a full disk or a damaged file into a message that says what to do."""
    try:
        yield
    except (duckdb.Error, OSError) as error:
        if re.search("No space left|not enough space|quota exceeded|File too large", str(error)):
            raise UserError(
                f"The disk that holds {home.path} is full. Nothing is lost: "
                "free some space and run the command again."
            ) from None
        if re.search("Permission denied|Read-only file system", str(error)):
            raise UserError(f"Cannot write to the data folder {home.path}: {error}") from None
        if isinstance(error, duckdb.Error) and _DAMAGE.search(str(error).partition("\n")[0]):
            raise schema.damaged(home) from None
        raise
