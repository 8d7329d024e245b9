"""An open warehouse."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import datetime, timedelta
from typing import Any

import duckdb
import msgspec

from usage_assets import clock
from usage_assets.config import Config
from usage_assets.home import Home
from usage_assets.ledger.store.database import Connection, insert_into, run, to_json
from usage_assets.ledger.store.state import State
from usage_assets.sql_files import sql

_UPDATE_STATE = "update ledger_state set value = $2 where key = $1"
_ADD_STATE = "insert into ledger_state values ($1, $2)"


class Ledger(msgspec.Struct, frozen=True):
    """An open warehouse, with the folder and the settings that belong to it."""

    db: Connection
    home: Home
    config: Config
    # Runs once the file is closed, with the lock still held.
    after_close: ExitStack
    # The rows of ledger_state, once read. Nobody else can write while the warehouse is open.
    stored: dict[str, str] = {}

    def execute(self, script: str, parameters: object = None) -> Connection:
        return run(self.db, script, parameters)

    def rows(self, query: str, parameters: object = None) -> list[dict[str, Any]]:
        cursor = self.execute(query, parameters)
        names = [column[0] for column in cursor.description]
        return [dict(zip(names, row, strict=True)) for row in cursor.fetchall()]

    def value(self, query: str, parameters: object = None) -> Any:
        rows = self.execute(query, parameters).fetchall()
        return rows[0][0] if rows else None

    def run(self, name: str, **parameters: object) -> Any:
        """The first value that the SQL file of this name gives, such as the rows written."""
        return self.value(sql(name), parameters)

    def set_variables(self, **values: object) -> None:
        """For `getvariable`, which serves where a parameter cannot: in a view, or a script."""
        for name, value in values.items():
            self.execute(f"set variable {name} = ?", [value])

    def state(self) -> State:
        if not self.stored:
            self.stored.update(self.execute("select key, value from ledger_state").fetchall())
        entries = ",".join(f'"{key}":{text}' for key, text in self.stored.items())
        return msgspec.json.decode(f"{{{entries}}}", type=State)

    def set_state(self, **fields: object) -> None:
        """Change fields of the state. Call it inside the transaction that makes them true."""
        self.state()
        for key, value in fields.items():
            assert key in State.__struct_fields__, key
            if (text := to_json(value)) != self.stored.get(key):
                change = _UPDATE_STATE if key in self.stored else _ADD_STATE
                self.execute(change, [key, text])
                self.stored[key] = text

    @contextmanager
    def transaction(self) -> Iterator[None]:
        self.db.begin()
        try:
            yield
            self.db.commit()
        except BaseException:
            self.stored.clear()
            # A failed write may have closed the database; the first error is the one to show.
            with suppress(duckdb.Error):
                self.db.rollback()
            raise


def insert_rows(ledger: Ledger, table: str, rows: Iterable[object]) -> None:
    insert_into(ledger.db, table, rows)


def next_instant(ledger: Ledger, table: str, column: str) -> datetime:
    """The time for a decision: after those that it overrules, even if the clock has gone back."""
    last: datetime | None = ledger.value(f"select max({column}) from {table}")
    return max(clock.now(), last + timedelta(microseconds=1)) if last else clock.now()


def request_rebuild(ledger: Ledger, cause: str) -> None:
    """Have the next load derive every event again. Call it inside the causing transaction."""
    ledger.set_state(rebuild=cause)
