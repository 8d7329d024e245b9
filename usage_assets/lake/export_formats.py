"""How a change is written to an exported table, in each format."""

import re
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from deltalake import write_deltalake
from deltalake.exceptions import DeltaError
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
_LOG_FILE = re.compile(r"_delta_log/(\d{20}\.(json|checkpoint.*\.parquet)|_last_checkpoint)")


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


def _sizes(store: Store) -> dict[str, int]:
    listed = store.files().get_file_info_selector(FileSelector("", True, recursive=True))
    return {file.path: file.size for file in listed if file.is_file}


def _not_ours(store: Store) -> UserError:
    return UserError(f"The table at {store.uri} is not from an export, and has been left.")


class Delta:
    def is_signed(self, store: Store) -> bool:
        table = store.find_table()
        return table is not None and table.metadata().description == DESCRIPTION

    def seal(self, store: Store) -> int:
        return store.table().version()

    def lost(self, store: Store, days: set[str], seal: int | None) -> bool:
        """Whether the table is not there, whole, as the manifest says."""
        if self._broken_log(store) or not (table := store.find_table()):
            return True
        if table.metadata().description != DESCRIPTION:
            raise _not_ours(store)
        sizes, needed = _sizes(store), pa.table(table.get_add_actions(flatten=True)).to_pylist()
        return table.version() < (seal or 0) or any(
            sizes.get(unquote(file["path"])) != file["size_bytes"] for file in needed
        )

    def _broken_log(self, store: Store) -> list[str]:
        """All of the log's files, if it cannot be read for want of one."""
        try:
            store.find_table()
        except (DeltaError, OSError):
            log = [path for path in _sizes(store) if _LOG_FILE.fullmatch(path)]
            commits = {int(path[-25:-5]) for path in log if path.endswith(".json")}
            has_lost_checkpoint = "_delta_log/_last_checkpoint" in log and not any(
                path.endswith(".parquet") for path in log
            )
            if len(commits) > max(commits, default=0) and not has_lost_checkpoint:
                raise
            return log
        return []

    def write(self, store: Store, change: Change) -> None:
        store.make()
        for path in self._broken_log(store) if change.is_total else ():
            store.files().delete_file(path)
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

    def is_signed(self, store: Store) -> bool:
        files = self._files(store) if store.names() else {}
        return bool(files) and all(DESCRIPTION.encode() in store.get(path) for path in files)

    def seal(self, store: Store) -> int:
        return sum(self._files(store).values())

    def lost(self, store: Store, days: set[str], seal: int | None) -> bool:
        if "_delta_log" in (names := store.names()):
            raise _not_ours(store)
        files = self._files(store) if names else {}
        is_partitioned = store.uri.endswith(f"/{PARTITIONED}")
        needed = {f"day={day}/data.parquet" for day in days} if is_partitioned else {"data.parquet"}
        return not needed <= files.keys() or seal not in (None, sum(files.values()))

    def _files(self, store: Store) -> dict[str, int]:
        ours = re.compile(r"(day=[\d-]+/)?data\.parquet")
        return {path: size for path, size in _sizes(store).items() if ours.fullmatch(path)}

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
        for path in self._files(store).keys() - written:
            if change.is_total or path in paths.values():
                store.files().delete_file(path)

    def _put(self, store: Store, path: str, rows: pa.Table) -> None:
        content = pa.BufferOutputStream()
        pq.write_table(
            rows.replace_schema_metadata({"description": DESCRIPTION}), content, compression="zstd"
        )
        store.put(path, content.getvalue().to_pybytes())


FORMATS: dict[str, Delta | Parquet] = {"delta": Delta(), "parquet": Parquet()}
