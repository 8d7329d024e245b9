"""Opening the warehouse: one lock for all our processes, and short connections."""

import logging
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

import duckdb
import msgspec
from filelock import FileLock, Timeout

from usage_assets.config import Config
from usage_assets.errors import RepairedError, UserError
from usage_assets.home import Home
from usage_assets.ledger import backups, database, schema, tally
from usage_assets.ledger.database import OFFLINE as OFFLINE
from usage_assets.ledger.database import Connection as Connection
from usage_assets.ledger.database import attached, is_damage
from usage_assets.ledger.database import new_engine as new_engine
from usage_assets.ledger.state import State

logger = logging.getLogger(__name__)


class _ShrunkError(Exception):
    """The warehouse is missing, or holds less than it did."""


class BusyError(Exception):
    """Another of our processes held the warehouse for longer than the caller would wait."""


class Ledger(msgspec.Struct, frozen=True):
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

    def set_variables(self, **values: object) -> None:
        """For `getvariable`, which serves where a parameter cannot: in a view, or a script."""
        for name, value in values.items():
            self.db.execute(f"set variable {name} = ?", [value])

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


@contextmanager
def open_ledger(
    home: Home,
    config: Config,
    *,
    read_only: bool = False,
    wait_seconds: float | None = None,
    engine: Connection | None = None,
) -> Iterator[Ledger]:
    """Lock and open the warehouse, creating, migrating or repairing it first if need be.

    Damage that only the block comes upon is repaired too, and then RepairedError is raised.
    A long-lived process saves DuckDB's start-up by passing its own `new_engine`.
    """
    with exclusive(home, wait_seconds):
        is_done = False
        try:
            with ExitStack() as stack:
                try:
                    ledger = stack.enter_context(_opened(home, config, read_only, engine))
                except (_ShrunkError, duckdb.Error) as error:
                    if isinstance(error, duckdb.Error) and not is_damage(error):
                        raise
                    _repair(home, config, "was damaged" if is_damage(error) else str(error))
                    ledger = stack.enter_context(_opened(home, config, read_only, engine))
                yield ledger
                is_done = True
        except Exception as error:
            # The damaged file may have been another one.
            if not (is_damage(error) and repair_if_damaged(home, config)):
                raise
            if not is_done:
                raise RepairedError("The warehouse has been repaired. Try again.") from None


@contextmanager
def exclusive(home: Home, wait_seconds: float | None = None) -> Iterator[None]:
    """Hold the lock, and turn a full or forbidden disk into a message that says what to do."""
    try:
        with locked(home, wait_seconds):
            home.scratch.mkdir(mode=0o700, exist_ok=True)
            yield
    except (duckdb.Error, OSError) as error:
        if database.DISK_FULL.search(str(error)):
            raise UserError(
                f"The disk that holds {home.path} is full. Nothing is lost: "
                "free some space and run the command again."
            ) from None
        if re.search("Permission denied|Access is denied|Read-only file system", str(error)):
            raise UserError(f"Cannot write to the data folder {home.path}: {error}") from None
        raise


def repair_if_damaged(home: Home, config: Config) -> bool:
    """Read all of the warehouse, which must not be open, and say whether it had to be repaired."""
    with exclusive(home):
        with new_engine(home) as engine:
            try:
                with attached(engine, home.warehouse) as db:
                    database.verify(db)
                return False
            except duckdb.Error as error:
                if not is_damage(error):
                    return False
        _repair(home, config, "was damaged")
    return True


def copies_of(home: Home) -> list[Path]:
    """The backups, and the warehouses that a repair or a restore has set aside."""
    return [*backups.available(home), *sorted(home.path.glob("set-aside-*.duckdb"))]


def _repair(home: Home, config: Config, fault: str) -> None:
    from usage_assets.ledger.recovery import recover

    logger.warning("%s %s. %s", home.warehouse, fault, recover(home, config))


@contextmanager
def _opened(
    home: Home, config: Config, read_only: bool, engine: Connection | None
) -> Iterator[Ledger]:
    with ExitStack() as after_close:
        engine = engine or after_close.enter_context(new_engine(home))
        known = tally.read(home)
        if not home.warehouse.exists():
            if known.revision or copies_of(home):
                raise _ShrunkError("was missing")
            _create(engine, home)
        stamps = _stamps(home)
        with ExitStack() as stack:
            db = stack.enter_context(attached(engine, home.warehouse, f"read_only {read_only}"))
            if (version := schema.version(db, home.warehouse)) < schema.latest_version():
                stack.close()
                _migrate(engine, home, version)
                db = stack.enter_context(attached(engine, home.warehouse, f"read_only {read_only}"))
            if (growth := tally.growth(db, known)) < 0:
                raise _ShrunkError("had lost some of what it held")
            ledger = Ledger(db, home, config, after_close)
            yield ledger
            if read_only:
                return
            if growth or _stamps(home) != stamps:
                known = _count(ledger, known)
            if not backups.is_due(home, known):
                return
            db.execute("checkpoint")
        backups.back_up(engine, home)
        tally.write(home, msgspec.structs.replace(known, backed_up=known.held))


def _stamps(home: Home) -> list[tuple[int, int]]:
    files = (home.warehouse, database.log_of(home.warehouse))
    return [(file.stat().st_size, file.stat().st_mtime_ns) for file in files if file.exists()]


def _count(ledger: Ledger, known: tally.Tally) -> tally.Tally:
    """Bring the tally level with the warehouse."""
    held, revision = tally.contents(ledger.db), tally.revision(ledger.db)
    if held != known.held:
        revision += 1
        # A log that is cut anywhere loses this, its last commit.
        with ledger.transaction():
            tally.set_revision(ledger.db, revision)
    owed = tuple(before for before in known.owed if tally.shortfall(ledger.db, before))
    if (
        counted := tally.Tally(revision, ledger.state().load, held, known.backed_up, owed)
    ) != known:
        tally.write(ledger.home, counted)
    return counted


def _create(engine: Connection, home: Home) -> None:
    """Build the warehouse aside and move it in, so that a kill never leaves half of one."""
    draft = home.scratch / home.warehouse.name
    database.discard(draft)
    with attached(engine, draft, database.NEW_FILE) as db:
        schema.migrate(db, after=0)
    draft.chmod(0o600)
    if (log := database.log_of(home.warehouse)).exists():
        log.replace(home.own("orphaned.wal"))
    home.zone.unlink(missing_ok=True)
    draft.replace(home.warehouse)


def _migrate(engine: Connection, home: Home, version: int) -> None:
    with attached(engine, home.warehouse, "read_only false") as db:
        db.execute("checkpoint")
    backups.back_up(engine, home, f"before-format-{version + 1}")
    with attached(engine, home.warehouse, "read_only false") as db:
        schema.migrate(db, after=version)
