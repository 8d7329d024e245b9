"""The warehouse's format version, and the migrations that lead to it."""

from pathlib import Path

import duckdb

from usage_assets.errors import UserError
from usage_assets.home import Home
from usage_assets.ledger import backups

# One numbered folder of SQL for each version. A released folder is never edited.
MIGRATIONS = Path(__file__).parent / "migrations"


def latest_version() -> int:
    return max(int(folder.name) for folder in MIGRATIONS.glob("[0-9]*"))


def version(db: duckdb.DuckDBPyConnection, home: Home) -> int:
    """The format version of the warehouse. One that is too new to read is refused."""
    try:
        [(found,)] = db.execute("select value from ledger_state where key = 'format'").fetchall()
    except (duckdb.CatalogException, ValueError):
        raise damaged(home) from None
    if int(found) > latest_version():
        raise UserError(
            f"{home.warehouse} has format version {found}, and this release reads up to "
            f"{latest_version()}. Upgrade usage-assets; the warehouse has not been changed."
        )
    return int(found)


def migrate(db: duckdb.DuckDBPyConnection, after: int) -> None:
    db.begin()
    for script in sorted(MIGRATIONS.glob("*/*.sql")):
        if int(script.parent.name) > after:
            db.execute(script.read_text(encoding="utf-8"))
    db.execute("delete from ledger_state where key = 'format'")
    db.execute("insert into ledger_state values ('format', ?)", [str(latest_version())])
    db.commit()
    db.execute("checkpoint")


def damaged(home: Home) -> UserError:
    advice = (
        "Run `usage-assets restore` to set it aside and go on from the latest backup."
        if backups.available(home)
        else "There is no backup: move it away to start again from the logs that remain."
    )
    return UserError(f"{home.warehouse} is damaged, and has been left as it is. {advice}")
