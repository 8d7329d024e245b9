"""The published marts, for notebooks."""

from pathlib import Path
from typing import TYPE_CHECKING

import duckdb

from usage_assets.errors import UserError
from usage_assets.home import Home
from usage_assets.ledger.marts import MARTS
from usage_assets.ledger.warehouse import OFFLINE

if TYPE_CHECKING:
    import pandas as pd


def read_mart(name: str) -> "pd.DataFrame":
    from shutil import copyfile
    from tempfile import TemporaryDirectory

    table = name.strip().lower().removesuffix("_mart") + "_mart"
    if table not in MARTS:
        raise UserError(f"There is no mart named {name!r}. Choose from: {', '.join(MARTS)}.")
    home = Home.locate()
    # DuckDB locks a file and caches it by path: a private copy is never held by another
    # notebook, and never stale.
    with TemporaryDirectory(prefix="reading-", dir=home.own("")) as folder:
        try:
            copy = copyfile(home.marts, Path(folder) / home.marts.name)
            with duckdb.connect(copy, read_only=True, config=OFFLINE) as db:
                return db.execute(f"select * from {table} order by all").df()
        except (FileNotFoundError, duckdb.CatalogException):
            raise UserError(
                f"{table} is not in {home.marts} yet. Run `usage-assets refresh` to publish it."
            ) from None
        except duckdb.IOException:
            raise UserError(
                f"{home.marts} is damaged. Run `usage-assets refresh` to publish it again."
            ) from None
