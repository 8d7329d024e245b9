"""The warehouse's format version, and the migrations that lead to it."""

from pathlib import Path

import duckdb

from usage_assets.errors import UserError
from usage_assets.ledger.store.database import NEW_FILE, attached

# One numbered folder of SQL for each version. A released folder is never edited.
MIGRATIONS = Path(__file__).parent / "migrations"
FORMAT = 3


def version(db: duckdb.DuckDBPyConnection, path: Path) -> int:
    """The format version of a warehouse. Another database, or one too new to read, is refused."""
    try:
        [(found,)] = db.execute("select value from ledger_state where key = 'format'").fetchall()
    except (duckdb.CatalogException, ValueError):
        raise UserError(
            f"{path} is not a usage-assets warehouse, and has been left as it is."
        ) from None
    if int(found) > FORMAT:
        raise UserError(
            f"{path} has format version {found}, and this release reads up to "
            f"{FORMAT}. Upgrade usage-assets; the warehouse has not been changed."
        )
    return int(found)


def write_empty(engine: duckdb.DuckDBPyConnection, path: Path, version: int) -> None:
    with attached(engine, path, NEW_FILE) as db:
        migrate(db, after=0, up_to=version)


def migrate(db: duckdb.DuckDBPyConnection, after: int, up_to: int | None = None) -> None:
    up_to = up_to or FORMAT
    db.begin()
    for script in sorted(MIGRATIONS.glob("*/*.sql")):
        if after < int(script.parent.name) <= up_to:
            db.execute(script.read_text(encoding="utf-8"))
    db.execute("delete from ledger_state where key = 'format'")
    db.execute("insert into ledger_state values ('format', ?)", [str(up_to)])
    db.commit()
    db.execute("checkpoint")
