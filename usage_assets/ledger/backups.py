"""Copies of the warehouse, whose archive is the only record of logs that agents have deleted."""

import logging
import os
import shutil
from contextlib import ExitStack
from pathlib import Path

import duckdb

from usage_assets import clock
from usage_assets.errors import UserError
from usage_assets.home import Home

DAILY_BACKUPS_KEPT = 3

logger = logging.getLogger(__name__)


def available(home: Home) -> list[Path]:
    """Every backup, oldest first."""
    return sorted(home.backups.glob("*.duckdb"), key=lambda path: path.stat().st_mtime_ns)


def back_up_daily(db: duckdb.DuckDBPyConnection, home: Home, after_close: ExitStack) -> None:
    name = f"daily-{clock.now():%Y-%m-%d}"
    if (home.backups / f"{name}.duckdb").exists():
        return
    older = sorted(home.backups.glob("daily-*.duckdb"))
    if older:
        # Damage must never displace a sound backup.
        _verify(db)
    db.execute("checkpoint")

    # Windows lets nobody copy a file that DuckDB has open.
    @after_close.callback
    def rotate() -> None:
        back_up(home, name)
        for expired in older[: 1 - DAILY_BACKUPS_KEPT]:
            expired.unlink(missing_ok=True)


def back_up(home: Home, name: str) -> None:
    """Copy the warehouse, which must be checkpointed and closed."""
    home.backups.mkdir(mode=0o700, exist_ok=True)
    _copy(home.warehouse, home.backups / f"{name}.duckdb")


def keep_orphans(home: Home) -> None:
    """Keep what a warehouse that has vanished left behind, and say how to get it back."""
    _take_out_of_rotation(home)
    _set_aside(home)
    home.zone.unlink(missing_ok=True)
    if found := available(home):
        logger.warning(
            "%s is missing, so a new one is started from the logs that remain. "
            'To get its history back, run: usage-assets restore "%s"',
            home.warehouse,
            found[-1],
        )


def restore(home: Home, backup: Path | None = None) -> Path:
    """Replace the warehouse with a backup, by default the latest. Call it under the lock."""
    found = available(home)
    if backup is None and not found:
        raise UserError(f"There is no backup in {home.backups}.")
    backup = backup or found[-1]
    draft = home.own("restoring")
    try:
        _copy(backup, draft)
        # A copied or set-aside warehouse has its latest loads in its write-ahead log.
        _log_of(draft).unlink(missing_ok=True)
        if _log_of(backup).exists():
            _copy(_log_of(backup), _log_of(draft))
        with duckdb.connect(draft, config={"autoinstall_known_extensions": False}) as db:
            _verify(db)
            db.execute("checkpoint")
        _set_aside(home)
        draft.replace(home.warehouse)
    except duckdb.Error:
        others = ", ".join(str(path) for path in found if path != backup) or "none"
        raise UserError(f"{backup} is not a sound backup. Others: {others}.") from None
    finally:
        draft.unlink(missing_ok=True)
        _log_of(draft).unlink(missing_ok=True)
    if found and backup.resolve() != found[-1].resolve():
        # The others may hold calls that this one lacks.
        _take_out_of_rotation(home, but=backup)
    return backup


def _take_out_of_rotation(home: Home, but: Path | None = None) -> None:
    for backup in home.backups.glob("daily-*.duckdb"):
        if but is None or backup.resolve() != but.resolve():
            backup.rename(backup.with_name(f"orphan-{clock.now():%Y%m%dT%H%M%S}-{backup.name}"))


def _log_of(database: Path) -> Path:
    return database.with_name(f"{database.name}.wal")


def _verify(db: duckdb.DuckDBPyConnection) -> None:
    """Read all of the archive, which makes DuckDB test each block's checksum."""
    for table in ("raw_messages", "raw_sessions", "directories"):
        db.execute(f"select max(hash(whole_row)) from {table} as whole_row").fetchall()


def _set_aside(home: Home) -> None:
    name = f"set-aside-{clock.now():%Y%m%dT%H%M%S%f}"
    for suffix in (".duckdb.wal", ".duckdb"):
        if (path := home.warehouse.with_suffix(suffix)).exists():
            path.rename(home.path / f"{name}{suffix}")


def _copy(source: Path, target: Path) -> None:
    partial = target.with_name("copy.partial")
    try:
        partial.touch(mode=0o600)
        shutil.copyfile(source, partial)
        with partial.open("rb+") as file:
            os.fsync(file.fileno())
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)
