"""Opening the warehouse: one lock for all our processes, and short connections."""

import logging
import re
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import duckdb
import msgspec
from filelock import FileLock, Timeout

from usage_assets.config import Config
from usage_assets.errors import UserError
from usage_assets.home import Home
from usage_assets.ledger import backups, schema
from usage_assets.ledger.state import State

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
_STORAGE = "type duckdb, row_group_size 32768"
_HOLDER = re.compile(r"(?:lock is held in|already open in)\s+(.+?\(PID \d+\))")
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
    # Runs once the file is closed, with the lock still held.
    after_close: ExitStack

    def rows(self, query: str, parameters: object = None) -> list[dict[str, Any]]:
        cursor = self.db.execute(query, parameters)
        names = [column[0] for column in cursor.description]
        return [dict(zip(names, row, strict=True)) for row in cursor.fetchall()]

    def value(self, query: str, parameters: object = None) -> Any:
        rows = self.db.execute(query, parameters).fetchall()
        return rows[0][0] if rows else None

    def state(self) -> State:
        entries = self.db.execute("select key, value from ledger_state").fetchall()
        return msgspec.convert({key: msgspec.json.decode(text) for key, text in entries}, State)

    def set_state(self, **fields: object) -> None:
        """Change fields of the state. Call it inside the transaction that makes them true."""
        for key, value in fields.items():
            assert key in State.__struct_fields__, key
            self.db.execute("delete from ledger_state where key = ?", [key])
            text = msgspec.json.encode(value).decode()
            self.db.execute("insert into ledger_state values (?, ?)", [key, text])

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


def new_engine(home: Home) -> Connection:
    """An empty in-memory DuckDB, to attach the warehouse to."""
    engine = duckdb.connect(config=_SETTINGS | {"temp_directory": str(home.scratch / "spill")})
    engine.execute("set global TimeZone = 'UTC'; pragma disable_checkpoint_on_shutdown")
    return engine


@contextmanager
def open_ledger(
    home: Home,
    config: Config,
    *,
    read_only: bool = False,
    wait_seconds: float | None = None,
    engine: Connection | None = None,
) -> Iterator[Ledger]:
    """Lock and open the warehouse, creating or migrating it first if need be.

    A long-lived process saves DuckDB's start-up by passing its own `new_engine`.
    """
    with _explained(home), locked(home, wait_seconds), ExitStack() as after_close:
        home.scratch.mkdir(mode=0o700, exist_ok=True)
        engine = engine or after_close.enter_context(new_engine(home))
        if not home.warehouse.exists():
            backups.keep_orphans(home)
            _create(engine, home)
        with _attached(engine, home.warehouse, f"read_only {read_only}") as db:
            version = schema.version(db, home)
            if version == schema.latest_version():
                yield Ledger(db, home, config, after_close)
                return
        _migrate(engine, home, version)
        with _attached(engine, home.warehouse, f"read_only {read_only}") as db:
            yield Ledger(db, home, config, after_close)


def _create(engine: Connection, home: Home) -> None:
    """Build the warehouse aside and move it in, so that a kill never leaves half of one."""
    draft = home.scratch / home.warehouse.name
    for leftover in home.scratch.glob(f"{draft.name}*"):
        leftover.unlink()
    with _attached(engine, draft, "block_size 65536") as db:
        schema.migrate(db, after=0)
    draft.chmod(0o600)
    draft.replace(home.warehouse)


def _migrate(engine: Connection, home: Home, version: int) -> None:
    with _attached(engine, home.warehouse, "read_only false") as db:
        db.execute("checkpoint")
    backups.back_up(home, f"before-format-{version + 1}")
    with _attached(engine, home.warehouse, "read_only false") as db:
        schema.migrate(db, after=version)


@contextmanager
def _attached(engine: Connection, path: Path, options: str) -> Iterator[Connection]:
    deadline = time.monotonic() + FOREIGN_LOCK_WAIT_SECONDS
    quoted = str(path).replace("'", "''")
    while True:
        try:
            engine.execute(f"attach '{quoted}' as warehouse ({_STORAGE}, {options})")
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
        with engine.cursor() as db:
            yield db.execute("use warehouse; set enable_progress_bar = false")
    finally:
        # A failed write may have invalidated the database; that first error is the one to show.
        with suppress(duckdb.Error):
            engine.execute("detach warehouse")
        # DuckDB makes its log readable by all, and the folder may be a shared one.
        with suppress(OSError):
            path.with_suffix(".duckdb.wal").chmod(0o600)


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
