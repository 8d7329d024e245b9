"""The team's shared table: its columns are everything that ever leaves a laptop."""

import secrets
from hashlib import sha256
from typing import Any

import pyarrow as pa
from deltalake import DeltaTable, write_deltalake
from deltalake.exceptions import DeltaError

from usage_assets import clock
from usage_assets.lake import StoreError
from usage_assets.lake.store import Store
from usage_assets.lake.upkeep import COMMIT, WRITER

FORMAT = 1
FORMAT_PROPERTY = "usage_assets.format"
# Small, because a central install downloads again whatever a laptop compacts.
FILE_BYTES = 2 << 20


def _fields(kind: pa.DataType, names: str, *, nullable: bool = True) -> list[pa.Field]:
    return [pa.field(name, kind, nullable) for name in names.split()]


SCHEMA = pa.schema(
    [
        *_fields(pa.string(), "person machine role", nullable=False),
        *_fields(pa.timestamp("us", "UTC"), "ts", nullable=False),
        *_fields(pa.string(), "provider account message_id session_id", nullable=False),
        *_fields(pa.string(), "request_id turn_id kind match_on"),
        *_fields(pa.string(), "parent_session_id origin_session_id"),
        *_fields(pa.bool_(), "is_subagent is_copy"),
        *_fields(pa.string(), "project git_branch model vendor speed region grain stop_reason"),
        *_fields(pa.int64(), "input_tokens output_tokens cache_read_tokens cache_create_tokens"),
        *_fields(pa.int64(), "cache_create_1h_tokens reasoning_tokens tool_tokens"),
        *_fields(pa.int64(), "context_tokens web_searches"),
        *_fields(pa.bool_(), "input_includes_cache output_excludes_reasoning"),
        *_fields(pa.decimal128(28, 12), "reported_cost_usd"),
        *_fields(pa.string(), "caveat"),
        *_fields(pa.int64(), "record_key push_id", nullable=False),
        *_fields(pa.string(), "person_key", nullable=False),
    ]
)


def person_key(person: str) -> str:
    """Names a person's partition, so that paths and the table's log never hold their label."""
    return sha256(person.encode()).hexdigest()[:16]


def new_push_id() -> int:
    return secrets.randbits(63)


def notice(role: str, key: str, push_id: int, person: str = "", machine: str = "") -> pa.Table:
    """A row that is no usage: a machine's `check_in`, or the mark of a `removal`."""
    row = dict.fromkeys(("provider", "account", "message_id", "session_id"), "")
    row |= {"person": person, "machine": machine, "role": role, "person_key": key}
    numbers = {"ts": clock.now(), "record_key": 0, "push_id": push_id}
    return pa.Table.from_pylist([row | numbers], SCHEMA)


def open_or_create(store: Store) -> DeltaTable:
    table = store.find_table()
    if table is None:
        if any(not name.startswith((".", "_delta_log", "person_key=")) for name in store.names()):
            raise StoreError(f"{store.uri} holds other files. Push to a new or empty folder.")
        store.make()
        try:
            table = _create(store)
        except DeltaError:
            # Another machine may have made it first.
            if (table := store.find_table()) is None:
                raise
    return checked(table, store)


def checked(table: DeltaTable, store: Store) -> DeltaTable:
    metadata = table.metadata()
    written = metadata.configuration.get(FORMAT_PROPERTY, "")
    is_newer = written.isdigit() and int(written) > FORMAT
    if is_newer or (written and table.protocol().min_reader_version > 1):
        raise StoreError(
            f"The table at {store.uri} is in a newer format than this release supports. "
            "Upgrade usage-assets; the table has not been changed."
        )
    columns = [(field.name, field.type) for field in pa.schema(table.schema().to_arrow())]
    if columns != [(f.name, f.type) for f in SCHEMA] or metadata.partition_columns != [
        "person_key"
    ]:
        raise StoreError(
            f"The table at {store.uri} has another schema than a team's table, and has not been "
            "changed. Check the URI: the first push to an empty folder makes the table."
        )
    return table


def append(table: DeltaTable, rows: Any) -> None:
    write_deltalake(
        table,
        rows,
        mode="append",
        target_file_size=8 * FILE_BYTES,
        writer_properties=WRITER,
        commit_properties=COMMIT,
    )


def _create(store: Store) -> DeltaTable:
    return DeltaTable.create(
        store.uri,
        SCHEMA,
        partition_by="person_key",
        # Statistics of other columns would leave a removed person's names in the log.
        configuration={FORMAT_PROPERTY: str(FORMAT), "delta.dataSkippingStatsColumns": "ts"},
        storage_options=store.options,
        raise_if_key_not_exists=False,
    )
