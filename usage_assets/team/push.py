"""A laptop's side: send the rows that the team's table does not have yet.

No position is kept. The table says what it has, so a kill, a reinstall, a restored backup
and a recreated table all end in the same state.
"""

import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from deltalake import DeltaTable

from usage_assets.config import Config
from usage_assets.errors import UserError
from usage_assets.home import Home
from usage_assets.lake import StoreError, upkeep
from usage_assets.lake.staging import staging
from usage_assets.lake.store import Store
from usage_assets.ledger.archive import insert_rows
from usage_assets.ledger.warehouse import Ledger, open_ledger
from usage_assets.sql_files import sql
from usage_assets.team import table as team_table
from usage_assets.team.labels import Sender, project_name, pseudonym
from usage_assets.team.table import SCHEMA

logger = logging.getLogger(__name__)


def push(home: Home, config: Config, store: Store, sender: Sender) -> int:
    """Send what is new and a check-in, in one commit. Returns the number of new rows."""
    with staging(home, "push") as folder:
        with store.explained():
            table = team_table.open_or_create(store)
            sent = _keys_sent(table, sender)
        with _outgoing(home, config, sender, sent, folder) as (rows, count), store.explained():
            team_table.append(table, rows)
        try:
            with store.explained():
                partition = ("person_key", team_table.person_key(sender.person))
                if upkeep.compact(table, team_table.FILE_BYTES, partition):
                    upkeep.vacuum(table)
        except StoreError as error:
            logger.warning("The rows were sent, but small files were not merged. %s", error)
    return count


def preview(home: Home, config: Config, store: Store, sender: Sender) -> pa.Table:
    """The rows that `push` would send now. Nothing is written to the store."""
    with store.explained():
        table = store.find_table()
        sent = _keys_sent(table and team_table.checked(table, store), sender)
    with (
        staging(home, "push") as folder,
        _outgoing(home, config, sender, sent, folder) as (rows, _),
    ):
        return rows.read_all()


def _keys_sent(table: DeltaTable | None, sender: Sender) -> pa.Table:
    if table is None:
        return SCHEMA.empty_table().select(["record_key"])
    theirs = f"person_key = '{team_table.person_key(sender.person)}'"
    if pa.table(table.scan(["role"], f"{theirs} and role = 'removal'")).num_rows:
        raise UserError(
            f"{sender.person} has been removed from this team's table, so nothing was sent. "
            "Stop pushing or, to rejoin, choose another [team] person label."
        )
    machine = sender.machine.replace("'", "''")
    return pa.table(table.scan(["record_key"], f"{theirs} and machine = '{machine}'"))


@contextmanager
def _outgoing(
    home: Home, config: Config, sender: Sender, sent: pa.Table, folder: Path
) -> Iterator[tuple[pa.RecordBatchReader, int]]:
    """The new rows followed by a check-in, and the number of new rows."""
    key, push_id = team_table.person_key(sender.person), team_table.new_push_id()
    path = folder / "rows.parquet"
    with open_ledger(home, config) as ledger:
        _name_things(ledger)
        ledger.db.register("already_sent", sent)
        labels = {"person": sender.person, "machine": sender.machine, "person_key": key}
        choices = {"push_id": push_id, "send_branches": config.team.send_branches}
        count = ledger.value(
            f"copy ({sql('outgoing_rows')}) to $path", labels | choices | {"path": str(path)}
        )
    check_in = team_table.notice("check_in", key, push_id, sender.person, sender.machine)
    with pq.ParquetFile(path) as file:

        def batches() -> Iterator[pa.RecordBatch]:
            yield from (batch.cast(SCHEMA) for batch in file.iter_batches())
            yield from check_in.to_batches()

        yield pa.RecordBatchReader.from_batches(SCHEMA, batches()), count


def _name_things(ledger: Ledger) -> None:
    directories = ledger.db.execute("select cwd, project, repository from directories").fetchall()
    accounts = ledger.db.execute("select distinct account from raw_messages").fetchall()
    names: dict[str, Mapping[str, str | None]] = {
        "sent_projects": {cwd: project_name(*project) for cwd, *project in directories},
        "sent_accounts": {own: pseudonym("account", own, ledger.config.team) for (own,) in accounts}
        | {"default": "default"},
    }
    ledger.db.execute(sql("disguises"))
    for table, pairs in names.items():
        ledger.db.execute(f"create or replace temp table {table} (own varchar, sent varchar)")
        insert_rows(ledger, table, [{"own": own, "sent": sent} for own, sent in pairs.items()])
