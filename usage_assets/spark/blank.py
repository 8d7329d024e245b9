"""The warehouse's tables and views as they are when it is new."""

from functools import cache
from typing import NamedTuple

import duckdb

from usage_assets.ledger.store import schema
from usage_assets.ledger.store.database import OFFLINE

_STATEMENTS = """
    select table_name, sql from duckdb_tables()
    union all select view_name, sql from duckdb_views() where not internal
"""


class Blank(NamedTuple):
    # What creates each table and view, by its name.
    statements: dict[str, str]
    # The type of each column of usage_events.
    event_columns: dict[str, str]


@cache
def blank() -> Blank:
    with duckdb.connect(config=OFFLINE) as db:
        schema.migrate(db, after=0)
        columns = {name: kind for name, kind, *_ in db.execute("describe usage_events").fetchall()}
        return Blank(dict(db.execute(_STATEMENTS).fetchall()), columns)
