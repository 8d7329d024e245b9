"""The warehouse's format version, and the migrations that lead to it."""

from pathlib import Path
from typing import Any

import duckdb

from usage_assets.errors import UserError
from usage_assets.home import Home
from usage_assets.ledger import backups

# One numbered folder of SQL for each version. A released folder is never edited.
MIGRATIONS = Path(__file__).parent / "migrations"


def latest_version() -> int:
    return max(int(folder.name) for folder in MIGRATIONS.glob("[0-9]*"))


def create(home: Home, settings: dict[str, Any]) -> None:
    """Build the warehouse aside and move it in, so that a kill never leaves half of one."""
    home.scratch.mkdir(exist_ok=True)
    draft = home.scratch / home.warehouse.name
    for leftover in home.scratch.glob(f"{draft.name}*"):
        leftover.unlink()
    with duckdb.connect(draft, config=settings | {"default_block_size": 65536}) as db:
        _apply(db, after=0)
        db.execute("checkpoint")
    draft.chmod(0o600)
    draft.replace(home.warehouse)


def needs_migration(db: duckdb.DuckDBPyConnection, home: Home) -> bool:
    version, latest = _version(db, home), latest_version()
    if version > latest:
        raise UserError(
            f"{home.warehouse} has format version {version}, and this release reads up to "
            f"{latest}. Upgrade usage-assets; the warehouse has not been changed."
        )
    return version < latest


def migrate(db: duckdb.DuckDBPyConnection, home: Home) -> None:
    version = _version(db, home)
    backups.back_up(db, home, f"before-format-{version + 1}")
    _apply(db, after=version)


def damaged(home: Home) -> UserError:
    advice = (
        "Run `usage-assets restore` to set it aside and go on from the latest backup."
        if backups.available(home)
        else "There is no backup: move it away to start again from the logs that remain."
    )
    return UserError(f"{home.warehouse} is damaged, and has been left as it is. {advice}")


def _version(db: duckdb.DuckDBPyConnection, home: Home) -> int:
    try:
        [(version,)] = db.execute("select value from ledger_state where key = 'format'").fetchall()
    except (duckdb.CatalogException, ValueError):
        raise damaged(home) from None
    return int(version)


def _apply(db: duckdb.DuckDBPyConnection, after: int) -> None:
    db.begin()
    for script in sorted(MIGRATIONS.glob("*/*.sql")):
        if int(script.parent.name) > after:
            db.execute(script.read_text(encoding="utf-8"))
    db.execute("delete from ledger_state where key = 'format'")
    db.execute("insert into ledger_state values ('format', ?)", [str(latest_version())])
    db.commit()
