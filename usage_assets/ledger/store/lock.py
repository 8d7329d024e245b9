"""One lock on the warehouse for all our processes."""

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import duckdb
from filelock import FileLock, Timeout

from usage_assets.errors import UserError
from usage_assets.home import Home
from usage_assets.ledger.store import database

LAKE_IS_MISSING = (
    "Files of the lake are missing. If they are gone for good, `usage-assets restore` has their "
    "events counted again."
)

logger = logging.getLogger(__name__)


class BusyError(Exception):
    """Another of our processes held the warehouse for longer than the caller would wait."""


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
def exclusive(home: Home, wait_seconds: float | None = None) -> Iterator[None]:
    """Hold the lock, and turn a full or forbidden disk into a message that says what to do."""
    try:
        home.set_odd_files_aside()
        with locked(home, wait_seconds):
            home.scratch.mkdir(mode=0o700, exist_ok=True)
            yield
    except (duckdb.Error, OSError) as error:
        if database.DISK_FULL.search(str(error)):
            raise UserError(
                f"The disk that holds {home.path} is full. Nothing is lost: "
                "free some space and run the command again."
            ) from None
        if re.search(r"No files found that match.*day=[\d-]+.\w{16}\.parquet", str(error)):
            raise UserError(LAKE_IS_MISSING) from None
        if re.search("Permission denied|Access is denied|Read-only file system", str(error)):
            raise UserError(f"Cannot write to the data folder {home.path}: {error}") from None
        raise
