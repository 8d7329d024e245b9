"""Opening the warehouse, briefly: created, migrated or repaired first, and backed up after."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial

import duckdb
import msgspec

from usage_assets.config import Config
from usage_assets.errors import RepairedError
from usage_assets.home import Home
from usage_assets.ledger.recovery import backups, inventory
from usage_assets.ledger.store import database, schema
from usage_assets.ledger.store.database import Connection, attached, is_damage, new_engine
from usage_assets.ledger.store.ledger import Ledger
from usage_assets.ledger.store.lock import exclusive

# A long-lived process has answered by the time it closes the ledger, so it folds a longer log in
# then, and the next opening need not replay it: that takes 10 ms and not 18.
_MOST_BYTES_TO_REPLAY = 12_000
_MOST_BYTES_IF_SMALL = 64 << 20
# A company's archive is long, and each row group costs memory and time in every scan of it.
_TEAM_ROW_GROUP_SIZE = 32768

logger = logging.getLogger(__name__)


class _LostError(Exception):
    """The warehouse is missing, is another one, or holds less than it did."""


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
                except (_LostError, duckdb.Error) as error:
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


def _repair(home: Home, config: Config, fault: str) -> None:
    from usage_assets.ledger.recovery.repair import recover

    logger.warning("%s %s. %s", home.warehouse, fault, recover(home, config))


@contextmanager
def _opened(
    home: Home, config: Config, read_only: bool, engine: Connection | None
) -> Iterator[Ledger]:
    with ExitStack() as after_close:
        is_long_lived, log = engine is not None, database.log_of(home.warehouse)
        engine = engine or after_close.enter_context(new_engine(home))
        known = inventory.read(home)
        if not home.warehouse.exists():
            if known.revision or backups.copies_of(home):
                raise _LostError("was missing")
            _create(engine, home)
        stamps = _stamps(home)
        is_small = stamps[0][0] < _MOST_BYTES_IF_SMALL and not config.team.source
        database.tune(engine, is_small=is_small)
        rows = _TEAM_ROW_GROUP_SIZE if config.team.source else database.ROW_GROUP_SIZE
        attach = partial(attached, engine, home.warehouse, f"read_only {read_only}", rows=rows)
        with ExitStack() as stack:
            db = stack.enter_context(attach())
            if (version := schema.version(db, home.warehouse)) < schema.FORMAT:
                stack.close()
                _migrate(engine, home, version)
                db = stack.enter_context(attach())
            state = inventory.state_of(db)
            if inventory.is_foreign(state, known):
                raise _LostError("had been replaced by another warehouse")
            if (growth := inventory.growth(state, known)) < 0:
                raise _LostError("had lost some of what it held")
            ledger = Ledger(db, home, config, after_close)
            yield ledger
            if read_only:
                return
            if growth or _stamps(home) != stamps:
                known = inventory.take(db, home, known)
            is_due = backups.is_due(home, known)
            is_slow = is_long_lived and log.exists() and log.stat().st_size > _MOST_BYTES_TO_REPLAY
            if is_due or is_slow:
                db.execute("checkpoint")
            if not is_due:
                return
        try:
            backups.back_up(engine, home)
        except OSError as error:
            logger.warning("The warehouse could not be backed up: %s", error)
        else:
            inventory.write(home, msgspec.structs.replace(known, backed_up=known.held))


def _stamps(home: Home) -> list[tuple[int, int]]:
    files = (home.warehouse, database.log_of(home.warehouse))
    return [(file.stat().st_size, file.stat().st_mtime_ns) for file in files if file.exists()]


def _create(engine: Connection, home: Home) -> None:
    """Build the warehouse aside and move it in, so that a kill never leaves half of one."""
    draft = home.scratch / home.warehouse.name
    database.discard(draft)
    schema.write_empty(engine, draft, schema.FORMAT)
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
