"""The warehouse as a Dagster resource, and how the core's faults and warnings reach a run."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

import dagster as dg
from dagster_duckdb import DuckDBResource
from pydantic import PrivateAttr

from usage_assets.errors import UserError
from usage_assets.home import Home
from usage_assets.last_good import working_config
from usage_assets.ledger.store.database import Connection, engine_settings
from usage_assets.ledger.store.ledger import Ledger
from usage_assets.ledger.warehouse import open_ledger


class Warehouse(DuckDBResource):
    """The DuckDB warehouse, attached under the lock that the command line takes too."""

    folder: str
    _engine: Connection | None = PrivateAttr(None)

    @contextmanager
    def yield_for_execution(self, context: dg.InitResourceContext) -> Iterator["Warehouse"]:
        """A run opens the ledger a dozen times, and to start DuckDB for each was a tenth of it."""
        with super().get_connection() as self._engine:
            yield self
            self._engine = None

    @property
    def home(self) -> Home:
        return Home(Path(self.folder))

    @contextmanager
    def get_connection(self) -> Iterator[Connection]:
        with self.ledger() as ledger:
            yield ledger.db

    @contextmanager
    def ledger(self) -> Iterator[Ledger]:
        """The same connection, with the folder and the settings that our own functions need."""
        # It is put back only if all goes well, since a failed write may leave it unusable.
        kept, self._engine = self._engine, None
        with (
            as_failure(),
            nullcontext(kept) if kept else super().get_connection() as engine,
            open_ledger(self.home, working_config(self.home), engine=engine) as ledger,
        ):
            yield ledger
        self._engine = kept


@contextmanager
def as_failure() -> Iterator[None]:
    """Fail the step with the message alone, for a fault that the user can put right."""
    try:
        yield
    except UserError as error:
        raise dg.Failure(str(error), allow_retries=False) from None


@contextmanager
def warnings_to(context: dg.AssetExecutionContext) -> Iterator[None]:
    """Copy the warnings of the core, which knows no Dagster, to the run's log."""

    class Forwarder(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            context.log.warning(record.getMessage())

    logger, handler = logging.getLogger("usage_assets"), Forwarder(logging.WARNING)
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)


def definitions(home: Home) -> dg.Definitions:
    warehouse = Warehouse(
        folder=str(home.path), database=":memory:", connection_config=engine_settings(home)
    )
    # DuckDB has one writer, so a process for each step would only add start-up time.
    return dg.Definitions(resources={"warehouse": warehouse}, executor=dg.in_process_executor)
