"""Parquet files in the lake, and the rows that pass from one task to another."""

import shutil
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, groupby
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from duckdb import ConstantExpression

from usage_assets.lake import StoreError
from usage_assets.lake.objects import Objects
from usage_assets.lake.store import Store
from usage_assets.ledger.store.database import Connection
from usage_assets.ledger.store.ledger import Ledger
from usage_assets.ledger.store.lock import LAKE_IS_MISSING
from usage_assets.team.table import concurrently

ROWS_PER_BATCH = 100_000
ROWS_PER_TASK = 400_000
_PARQUET = {
    "compression": "zstd",
    "dictionary_pagesize_limit": 32768,
    "write_statistics": False,
    "store_schema": False,
}

# A bucket's number, and some of its rows in Arrow's format.
Parcel = tuple[int, bytes]


class File(NamedTuple):
    path: str
    size: int
    rows: int

    @property
    def part(self) -> str:
        """Its day or bucket."""
        return self.path.partition("/")[0].partition("=")[2]


def listed(ledger: Ledger, kind: str) -> list[File]:
    query = "select path, size, row_count from lake_files where kind = ? order by path"
    return list(map(File._make, ledger.execute(query, [kind]).fetchall()))


def relist(ledger: Ledger, kind: str, files: Sequence[File]) -> None:
    """Call it inside a transaction."""
    ledger.db.register("files", pa.Table.from_pylist([file._asdict() for file in files], _FILES))
    ledger.execute("delete from lake_files where kind = ?", [kind])
    ledger.execute("insert into lake_files select ?, * from files", [kind])
    ledger.db.unregister("files")


_FILES = pa.schema({"path": pa.string(), "size": pa.int64(), "rows": pa.int64()})


def literal(paths: Iterable[object]) -> str:
    """As a list in SQL, since a view cannot take parameters."""
    return f"[{', '.join(str(ConstantExpression(str(path))) for path in paths)}]"


@dataclass(frozen=True)
class Folder:
    """A folder of the lake. DuckDB would have to download an extension to use a bucket itself."""

    store: Store
    # For copies on this machine.
    scratch: Path

    @cached_property
    def objects(self) -> Objects:
        return Objects(self.store)

    def under(self, folder: str = "") -> list[str]:
        with self.store.explained():
            return [entry.path for entry in self.objects.under(folder)]

    def fetch(self, paths: Iterable[str]) -> list[Path]:
        """The files, where DuckDB can read them."""

        def local(path: str) -> Path:
            copy = Path(self.store.uri if self.store.is_local else self.scratch, path)
            try:
                copy.stat() if self.store.is_local else self._download(path, copy)
            except FileNotFoundError:
                raise StoreError(LAKE_IS_MISSING) from None
            return copy

        with self.store.explained():
            return list(concurrently(local, paths))

    def _download(self, path: str, copy: Path) -> None:
        if not copy.exists():
            copy.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            (draft := copy.with_suffix(".partial")).write_bytes(self.objects.get(path))
            draft.replace(copy)

    def fill(self, db: Connection, table: str, folder: str) -> None:
        """Add the rows of a folder's files to a table."""
        if files := self.fetch(self.under(folder)):
            rows = f"read_parquet({literal(files)}, hive_partitioning = false)"
            db.execute(f"insert into {table} by name from {rows}")

    def write(self, db: Connection, query: str, folder: str, name: str, by: str = "") -> list[File]:
        """Put a query's rows in files, if it has any. `by` gives each value a folder of its own.

        The names are fixed, so a task that is run again replaces what it wrote.
        """

        def encoded() -> Iterator[tuple[str, bytes, int]]:
            """DuckDB's own partitioned copy takes 5 ms for each file."""
            for value, parts in groupby(_split(db, query, by), itemgetter(0)):
                sink, count, batches = pa.BufferOutputStream(), 0, map(itemgetter(1), parts)
                first = next(batches)
                with pq.ParquetWriter(sink, first.schema, **_PARQUET) as file:
                    for batch in chain([first], batches):
                        file.write_table(batch)
                        count += len(batch)
                path = Path(folder, f"{by}={value}" if by else "", f"{name}.parquet")
                yield path.as_posix(), sink.getvalue().to_pybytes(), count

        def upload(file: tuple[str, bytes, int]) -> File:
            path, content, count = file
            with self.store.explained():
                self.objects.put(path, content)
            return File(path, len(content), count)

        return list(concurrently(upload, encoded()))

    def mark(self, path: str) -> None:
        with self.store.explained():
            self.objects.put(path, b"")

    def clear(self) -> None:
        self.delete(self.under())
        if self.store.is_local:
            shutil.rmtree(self.store.uri, ignore_errors=True)

    def delete(self, paths: Iterable[str]) -> None:
        with self.store.explained():
            list(concurrently(self.objects.delete, paths))


def _split(db: Connection, query: str, by: str) -> Iterator[tuple[Any, pa.Table]]:
    """A query's rows in the order of a column, if one is named, and each batch with its value."""
    ordered = f"from ({query}) order by {by}" if by else query
    for batch in db.sql(ordered).to_arrow_reader(ROWS_PER_BATCH):
        yield from _runs(pa.table(batch), by) if by else [(None, pa.table(batch))]


def _runs(ordered: pa.Table, by: str) -> Iterator[tuple[Any, pa.Table]]:
    start, rows = 0, ordered.drop_columns(by)
    for each in pc.value_counts(ordered[by]).to_pylist():
        yield each["values"], rows.slice(start, each["counts"])
        start += each["counts"]


def parcels(db: Connection, query: str) -> Iterator[Parcel]:
    """The rows of a query, by their column `bucket`."""
    for batch in db.sql(f"from ({query}) order by bucket").to_arrow_reader(ROWS_PER_BATCH):
        yield from packed(without_nulls(pa.table(batch)))


def packed(ordered: pa.Table) -> Iterator[Parcel]:
    options = pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False)
    for bucket, rows in _runs(ordered, "bucket"):
        sink = pa.BufferOutputStream()
        with pa.ipc.new_stream(sink, rows.schema, options=options) as stream:
            stream.write_table(rows)
        yield bucket, sink.getvalue().to_pybytes()


def without_nulls(rows: pa.Table) -> pa.Table:
    """Most records leave half of the columns empty."""
    return rows.select([n for n, column in enumerate(rows) if column.null_count < len(rows)])


def unpacked(contents: Iterable[bytes]) -> Iterator[pa.Table]:
    options = pa.ipc.IpcReadOptions(use_threads=False)
    return batched(pa.ipc.open_stream(each, options=options).read_all() for each in contents)


def unpack(db: Connection, table: str, contents: Iterable[bytes]) -> None:
    """Add the rows of these parcels to a table."""
    for rows in unpacked(contents):
        db.register("parcel", rows)
        db.execute(f"insert into {table} by name from parcel")
        db.unregister("parcel")


def batched(tables: Iterable[pa.Table]) -> Iterator[pa.Table]:
    """Many small pieces would each cost DuckDB as much as a large one."""
    batch, count = [], 0
    for rows in tables:
        batch.append(rows)
        if (count := count + len(rows)) >= ROWS_PER_BATCH:
            yield pa.concat_tables(batch, promote_options="default").combine_chunks()
            batch, count = [], 0
    if count:
        yield pa.concat_tables(batch, promote_options="default").combine_chunks()


def in_parts(files: Iterable[File]) -> list[list[str]]:
    """The paths for each task that is to read them."""
    parts: list[list[str]] = []
    rows = ROWS_PER_TASK
    for file in sorted(files):
        if rows >= ROWS_PER_TASK:
            parts.append([])
            rows = 0
        parts[-1].append(file.path)
        rows += file.rows
    return parts
