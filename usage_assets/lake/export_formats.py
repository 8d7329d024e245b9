"""How a change is written to an exported table, in each format."""

from dataclasses import dataclass
from datetime import date
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from deltalake import write_deltalake
from pyarrow.fs import FileSelector

from usage_assets.errors import UserError
from usage_assets.lake import upkeep
from usage_assets.lake.store import Store

# Stands in for the day in a table that has none.
WHOLE = "all"
# The marts are too small for a folder a day.
PARTITIONED = "usage_events"
DESCRIPTION = "Exported by usage-assets"
FILE_BYTES = 32 << 20
DAYS_PER_COMMIT = 31


@dataclass(frozen=True)
class Change:
    table: str
    # The new rows of `days`, in day order. A day that has none has vanished.
    path: Path
    rows: int
    days: list[str]
    # Whether everything that the table held before goes, its columns included.
    is_total: bool
    has_days: bool

    def read(self, days: list[str]) -> pa.Table:
        """The rows of consecutive entries of `days`."""
        if not days:
            return pq.read_schema(self.path).empty_table()
        first, last = date.fromisoformat(days[0]), date.fromisoformat(days[-1])
        return pq.read_table(self.path, filters=[("day", ">=", first), ("day", "<=", last)])


class Delta:
    def lost(self, store: Store, days: set[str]) -> bool:
        """Whether the table is not there as the manifest says."""
        table = store.find_table()
        if table and table.metadata().description != DESCRIPTION:
            raise UserError(f"The table at {store.uri} is not from an export, and has been left.")
        return table is None

    def write(self, store: Store, change: Change) -> None:
        store.make()
        if not change.has_days:
            self._replace(store, change, pq.read_table(change.path), None)
        for start in range(0, max(len(change.days), 1) if change.has_days else 0, DAYS_PER_COMMIT):
            days = change.days[start : start + DAYS_PER_COMMIT]
            is_whole = change.is_total and start == 0
            self._replace(store, change, change.read(days), None if is_whole else days)
        table = store.table()
        if change.table != PARTITIONED:
            upkeep.compact(table, FILE_BYTES)
        upkeep.vacuum(table)

    def _replace(
        self, store: Store, change: Change, rows: pa.Table, days: list[str] | None
    ) -> None:
        write_deltalake(
            store.uri,
            rows,
            mode="overwrite",
            predicate=f"day in ({', '.join(map(repr, days))})" if days else None,
            schema_mode=None if days else "overwrite",
            partition_by=["day"] if change.table == PARTITIONED else None,
            description=DESCRIPTION,
            storage_options=store.options,
            writer_properties=upkeep.WRITER,
        )


class Parquet:
    """Each file has a fixed name and is replaced at once, so small files never pile up."""

    def lost(self, store: Store, days: set[str]) -> bool:
        names = store.names()
        if "_delta_log" in names:
            raise UserError(f"The table at {store.uri} is not from an export, and has been left.")
        if store.uri.endswith(f"/{PARTITIONED}"):
            return bool({f"day={day}" for day in days} - names)
        return "data.parquet" not in names

    def write(self, store: Store, change: Change) -> None:
        store.make()
        if change.table == PARTITIONED:
            self._write_days(store, change)
            return
        rows = pq.read_table(change.path)
        if change.has_days and not change.is_total:
            stored = pq.read_table(pa.BufferReader(store.get("data.parquet")))
            replaced = pc.is_in(stored["day"], pa.array(change.days).cast(pa.date32()))
            rows = pa.concat_tables([stored.filter(pc.invert(replaced)), rows]).sort_by("day")
        self._put(store, "data.parquet", rows)

    def _write_days(self, store: Store, change: Change) -> None:
        paths = {day: f"day={day}/data.parquet" for day in change.days}
        written = set()
        for day, path in paths.items():
            if (rows := change.read([day])).num_rows:
                self._put(store, path, rows.drop_columns("day"))
                written.add(path)
        files = store.files()
        for file in files.get_file_info_selector(FileSelector("", True, recursive=True)):
            is_ours = file.path.startswith("day=") and file.base_name == "data.parquet"
            is_replaced = change.is_total or file.path in paths.values()
            if is_ours and is_replaced and file.path not in written:
                files.delete_file(file.path)

    def _put(self, store: Store, path: str, rows: pa.Table) -> None:
        content = pa.BufferOutputStream()
        pq.write_table(rows, content, compression="zstd")
        store.put(path, content.getvalue().to_pybytes())


FORMATS: dict[str, Delta | Parquet] = {"delta": Delta(), "parquet": Parquet()}
