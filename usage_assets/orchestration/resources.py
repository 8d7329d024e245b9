"""The warehouse as a Dagster resource, and the executor that suits it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import dagster as dg
from dagster_duckdb import DuckDBResource

from usage_assets.config import load_config
from usage_assets.errors import UserError
from usage_assets.home import Home
from usage_assets.ledger.warehouse import Connection, Ledger, open_ledger


class Warehouse(DuckDBResource):
    """The DuckDB warehouse, opened under the lock that the command line takes too."""

    @property
    def home(self) -> Home:
        return Home(Path(self.database).parent)

    @contextmanager
    def ledger(self) -> Iterator[Ledger]:
        try:
            with open_ledger(self.home, load_config(self.home.config)) as ledger:
                yield ledger
        except UserError as error:
            raise dg.Failure(str(error), allow_retries=False) from None

    @contextmanager
    def get_connection(self) -> Iterator[Connection]:
        with self.ledger() as ledger:
            yield ledger.db


def definitions(home: Home) -> dg.Definitions:
    return dg.Definitions(
        resources={"warehouse": Warehouse(database=str(home.warehouse))},
        # DuckDB has one writer, so a process for each step would only add start-up time.
        executor=dg.in_process_executor,
    )
