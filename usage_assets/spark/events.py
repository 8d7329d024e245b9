"""usage_events as files in the lake: the view over them, and the Delta table that lists them.

The warehouse's list of files is the truth. The Delta table follows it, in one commit.
"""

import json
import re
import time
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import unquote

import msgspec
import pyarrow as pa
from deltalake import DeltaTable, Schema
from deltalake.transaction import AddAction

from usage_assets.lake import StoreError, upkeep
from usage_assets.lake.export import warehouse_id
from usage_assets.lake.store import Store
from usage_assets.ledger.store import tables
from usage_assets.ledger.store.database import Connection
from usage_assets.ledger.store.ledger import Ledger
from usage_assets.ledger.store.lock import LAKE_IS_MISSING
from usage_assets.spark.blank import blank
from usage_assets.spark.files import File, Folder, listed, literal, relist
from usage_assets.spark.job import EVENTS

OURS = re.compile(r"day=[\d-]+/([0-9a-f]{16})\.parquet")
# Delta has neither an unsigned number nor a time without a zone. Each is how to write and to read.
_CONVERTED = {
    "ts": ("make_timestamptz(epoch_us(ts))", "make_timestamp(epoch_us(ts))"),
    **{
        key: (f"({key}::hugeint - {2**63})::bigint", f"({key}::hugeint + {2**63})::ubigint")
        for key in ("match_key", "session_key")
    },
}
_PROMPTS = "select provider, session_id, prompts from lake_prompts"


class Lake(msgspec.Struct, frozen=True):
    """The ledger's state `lake`."""

    uri: str
    # Where the view finds the files.
    folder: str = ""
    # The type of each column that stampers have added. The files hold them as text.
    stamps: dict[str, str] = {}
    buckets: int = 0
    is_published: bool = False
    # How many people had been removed at the last count, and whether older files may name one.
    removals: int = 0
    must_erase: bool = False


def lake_of(ledger: Ledger) -> Lake:
    return msgspec.convert(ledger.state().lake, Lake)


def update(ledger: Ledger, **fields: object) -> None:
    ledger.set_state(lake=ledger.state().lake | fields)


def folder_of(ledger: Ledger, lake: Store) -> Folder:
    """A store's files are copied here, for the view."""
    return Folder(lake.child(EVENTS), ledger.home.own("lake"))


def local_path(folder: Folder) -> Path:
    return Path(folder.store.uri) if folder.store.is_local else folder.scratch


def stamps_of(db: Connection) -> dict[str, str]:
    own = {*blank().event_columns, "session_key"}
    described = db.execute("describe usage_events").fetchall()
    return {name: kind for name, kind, *_ in described if name not in own}


def write(
    db: Connection, query: str, stamps: dict[str, str], folder: Folder, token: str
) -> list[File]:
    """Write events, which have `session_key` too, as files of one day each."""
    return folder.write(db, _portable(query, stamps), "", token, by="day")


def _portable(query: str, stamps: dict[str, str]) -> str:
    columns = {name: tables.quoted(name) for name in blank().event_columns}
    columns |= {name: how for name, (how, _) in _CONVERTED.items()}
    columns |= {name: f'"{name}"::varchar' for name in stamps}
    return f"select {_listed(columns)} from ({query})"


def read(paths: Sequence[Path], stamps: dict[str, str]) -> str:
    """A query of the events in these files, with `session_key`."""
    kinds = blank().event_columns | {"session_key": "ubigint"} | stamps
    if not paths:
        return f"select {_listed({name: f'null::{kind}' for name, kind in kinds.items()})} limit 0"
    columns = {name: tables.quoted(name) for name in kinds}
    columns |= {name: how for name, (_, how) in _CONVERTED.items()}
    columns |= {name: f'"{name}"::{kind}' for name, kind in stamps.items()}
    options = f"hive_types = {{'day': date}}, union_by_name = {bool(stamps)}"
    rows = f"from read_parquet({literal(paths)}, {options})"
    if stamps:
        rows += (
            f" union all by name (select {_listed(dict.fromkeys(stamps, 'null::text'))} limit 0)"
        )
    return f"select {_listed(columns)} from ({rows})"


def _listed(columns: dict[str, str]) -> str:
    return ", ".join(f"{how} as {tables.quoted(name)}" for name, how in columns.items())


def point_at(ledger: Ledger, folder: Folder, files: list[File], stamps: dict[str, str]) -> None:
    """Make these files the events. Call it inside a transaction."""
    query = read(folder.fetch(sorted(file.path for file in files)), stamps)
    if EVENTS in tables.listed(ledger.db):
        ledger.execute("drop table usage_events")
    ledger.execute(
        f"create or replace view usage_events as select * exclude (session_key) from ({query}); "
        f"create or replace view session_prompts as {_PROMPTS}"
    )
    relist(ledger, "events", files)
    update(ledger, folder=str(local_path(folder)), stamps=stamps, is_published=False)


def claim(ledger: Ledger, folder: Folder) -> DeltaTable:
    """This warehouse's table, which is made if the folder is empty."""
    store = folder.store
    with store.explained():
        if not store.names():
            store.make()
            return DeltaTable.create(
                store.uri,
                _schema(ledger, {}),
                partition_by="day",
                description=_description(ledger),
                storage_options=store.options,
            )
        table = store.find_table()
    if not table or table.metadata().description != _description(ledger):
        raise StoreError(
            f"{store.uri} does not hold this warehouse's events, and has not been changed. "
            "Move it away, or give [spark] another lake."
        )
    return table


def in_table(table: DeltaTable) -> set[File]:
    return {
        File(unquote(file["path"]), file["size_bytes"], file["num_records"])
        for file in pa.table(table.get_add_actions(flatten=True)).to_pylist()
    }


def publish(ledger: Ledger, folder: Folder) -> None:
    """Have the Delta table list the warehouse's files, and delete those that are no longer due."""
    if (lake := lake_of(ledger)).is_published:
        return
    files = set(listed(ledger, "events"))
    paths = {file.path for file in files}
    with folder.store.explained():
        if not folder.store.names():
            raise StoreError(LAKE_IS_MISSING)
        table, schema = claim(ledger, folder), _schema(ledger, lake.stamps)
        if days := {file.part for file in files ^ in_table(table)}:
            is_same = len(table.schema().fields) == len(schema.fields)
            added = [_added(file) for file in files if file.part in days or not is_same]
            only = [("day", "in", sorted(days))] if is_same else None
            table.create_write_transaction([*added], "overwrite", schema, ["day"], only)
            table.update_incremental()
            upkeep.vacuum(table)
    if lake.must_erase:
        folder.delete(path for path in folder.under() if OURS.fullmatch(path) and path not in paths)
    for copy in folder.scratch.glob("day=*/*"):
        if copy.relative_to(folder.scratch).as_posix() not in paths:
            copy.unlink()
    with ledger.transaction():
        update(ledger, is_published=True, must_erase=False)


def _added(file: File) -> AddAction:
    stats = json.dumps({"numRecords": file.rows})
    return AddAction(file.path, file.size, {"day": file.part}, time.time_ns() // 10**6, True, stats)


def _schema(ledger: Ledger, stamps: dict[str, str]) -> Schema:
    rows = ledger.db.sql(_portable(read([], stamps), stamps)).to_arrow_table()
    return Schema.from_arrow(rows.schema)


def _description(ledger: Ledger) -> str:
    return f"The events of the usage-assets warehouse {warehouse_id(ledger)}"
