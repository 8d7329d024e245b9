"""Removes old metadata, from an allow-list. Messages, events, marts and positions are not on it."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

import msgspec
from filelock import FileLock

from usage_assets import clock
from usage_assets.config import Config
from usage_assets.config.checks import Purge
from usage_assets.errors import UserError
from usage_assets.home import Home
from usage_assets.ledger.store.lock import locked
from usage_assets.ledger.warehouse import open_ledger

Cutoffs = Mapping[str, datetime]
# Given the cutoffs and whether it is a dry run, yields each kind and how many it removed.
Sweep = Callable[[Cutoffs, bool], Iterator[tuple[str, int]]]

# The only tables that the purge touches, and which of their rows have expired.
EXPIRED_ROWS = {
    "check_results": "checked_at < ?",
    "alerts": "raised_at < ? and not is_open",
    "loads": "loaded_at < ?",
    "restatements": "recorded_at < ?",
    "backfills": "loaded_at < ?",
    "purges": "started_at < ?",
}
# These come by the hundred each day.
_SHORT_RETENTION_DAYS = {"sensor_runs": 2, "check_runs": 2, "ticks": 7}


def policy(config: Purge) -> dict[str, int]:
    """The days that each kind of metadata is kept for."""
    general = config.retention_days
    return {
        kind: days or min(general, _SHORT_RETENTION_DAYS.get(kind, general))
        for kind, days in msgspec.structs.asdict(config.overrides).items()
    }


def purge(
    home: Home, config: Config, sweep_dagster: Sweep | None, *, dry_run: bool = False
) -> dict[str, int]:
    """Remove what has expired, or only count it. A real purge is logged however it ends."""
    retention, started = policy(config.purge), clock.now()
    cutoffs = {kind: started - timedelta(days=days) for kind, days in retention.items()}
    removed = dict.fromkeys(retention, 0)

    def sweep() -> None:
        removed.update(_sweep_tables(home, config, cutoffs, dry_run))
        removed["dbt_artefacts"] = _sweep_dbt(home, cutoffs["dbt_artefacts"], dry_run)
        for kind, number in sweep_dagster(cutoffs, dry_run) if sweep_dagster else ():
            removed[kind] += number

    if dry_run:
        sweep()
        return removed
    with FileLock(home.own("purge.lock")):
        with open_ledger(home, config) as ledger:
            ledger.execute(
                "insert into purges values (?, null, 'running', map(?, ?), map(), null, null)",
                [started, list(retention), list(retention.values())],
            )
        size, failure = _history_bytes(home), None
        try:
            sweep()
        except BaseException as error:
            failure = f"{type(error).__name__}: {error}".partition("\n")[0]
            if isinstance(error, OSError):
                raise UserError(f"The purge stopped, and can be run again: {error}") from None
            raise
        finally:
            _log_end(home, config, removed, max(0, size - _history_bytes(home)), failure)
    return removed


def last_purge(home: Home, config: Config) -> dict[str, Any] | None:
    with open_ledger(home, config, read_only=True) as ledger:
        return next(iter(ledger.rows("from purges order by rowid desc limit 1")), None)


def folder_bytes(folder: Path) -> int:
    total = 0
    for path in folder.rglob("*"):
        with suppress(FileNotFoundError):  # SQLite's side files come and go.
            total += path.stat().st_size if path.is_file() else 0
    return total


def _history_bytes(home: Home) -> int:
    return folder_bytes(home.dagster) + folder_bytes(home.dbt)


def _log_end(
    home: Home, config: Config, removed: dict[str, int], freed: int, failure: str | None
) -> None:
    outcome = ["error" if failure else "ok", list(removed), list(removed.values()), freed, failure]
    with open_ledger(home, config) as ledger:
        ledger.execute(
            "update purges set finished_at = ?, status = ?, removed = map(?, ?), bytes_freed = ?, "
            "error = ? where rowid = (select max(rowid) from purges)",
            [clock.now(), *outcome],
        )


def _sweep_tables(home: Home, config: Config, cutoffs: Cutoffs, dry_run: bool) -> dict[str, int]:
    if not home.warehouse.exists():
        return {}
    verb = "select count(*)" if dry_run else "delete"
    with open_ledger(home, config, read_only=dry_run) as ledger, ledger.transaction():
        return {
            table: ledger.value(f"{verb} from {table} where {expired}", [cutoffs[table]])
            for table, expired in EXPIRED_ROWS.items()
        }


def _sweep_dbt(home: Home, cutoff: datetime, dry_run: bool) -> int:
    if not home.dbt.exists():
        return 0
    before = cutoff.replace(tzinfo=UTC).timestamp()
    with locked(home):  # dbt builds under it.
        expired = [
            path
            for path in home.dbt.glob("*/**/*")  # Its top level has the cache of the parse.
            if path.is_file() and path.stat().st_mtime < before
        ]
        for path in () if dry_run else expired:
            path.unlink()
    return len(expired)
