"""The SQLite kind of file: an agent's live database, read without disturbing the agent."""

import errno
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from hashlib import blake2b
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import msgspec

from usage_assets import clock
from usage_assets.readers import wsl
from usage_assets.readers.fields import from_millis
from usage_assets.readers.json_files import Record
from usage_assets.readers.log import Log, UnreadableError
from usage_assets.readers.message import Message

if TYPE_CHECKING:
    import sqlite3

R = TypeVar("R", bound=Record)

ROWS_PER_PASS = 100_000
# Rows this near to the newest are always read again: one may change and keep its stamp.
_RECENT_MILLIS = 120_000
# A change to an older row has this fraction of the table read again.
_BUCKETS = 64
_BUSY_SECONDS = 0.2


class _Mark(msgspec.Struct, array_like=True):
    """How far a table has been read."""

    rowid: int = -(2**63)
    digest: str = ""
    # Rows with an earlier stamp are settled, and `sums` has their stamps' checksum by bucket.
    recent_from: int = 0
    sums: dict[int, int] = {}


class Database:
    """One snapshot. Tables and columns that this version of the agent lacks read as empty."""

    def __init__(self, connection: "sqlite3.Connection", log: Log) -> None:
        self._execute, self._log = connection.execute, log
        self._before = msgspec.json.decode(log.position or "{}", type=dict[str, _Mark])
        self.marks: dict[str, _Mark] = {}
        self.tables: dict[str, str] = dict(
            self._execute("select name, sql from sqlite_master where type = 'table'")
        )

    def rows(
        self, table: str, shape: type[R], where: str = "true", order: str = "null", **computed: str
    ) -> Iterator[R]:
        """Select the fields of `shape` and nothing else: columns, or `computed` expressions."""
        if table not in self.tables:
            return
        columns = {row[1]: f'"{row[1]}"' for row in self._execute(f"pragma table_info({table})")}
        known = columns | computed
        names = [name for name in shape.__struct_fields__ if name in known]
        selected = ", ".join(known[name] for name in names) or "null"
        query = f"select {selected} from {table} where {where} order by {order}"
        for number, row in enumerate(self._execute(query), start=1):
            try:
                yield msgspec.convert(dict(zip(names, row, strict=False)), shape, strict=False)
            except msgspec.ValidationError as error:
                self._log.skip(error, f"row {number} of {table}")

    def unread(self, table: str, key: str, updated_millis: str | None = None) -> str:
        """A condition for the rows that are new since the last pass.

        `key` lists columns that identify a row for good. If rows change, name the column that
        says when. After a deletion, a migration or a swap of files, every row is new again.
        """
        if table not in self.tables:
            return "false"
        if "without rowid" in " ".join(self.tables[table].lower().split()):
            return "true"
        start = self._before.get(table, _Mark())
        if start.digest != self._digest(table, key, start.rowid):
            start = _Mark()
        last, count = self._one(
            f"select coalesce(max(rowid), {start.rowid}), count(*) from (select rowid as rowid "
            f"from {table} where rowid > {start.rowid} order by rowid limit {ROWS_PER_PASS})"
        )
        self._log.is_resumed |= bool(start.digest)
        self._log.has_more |= count == ROWS_PER_PASS
        self.marks[table] = mark = _Mark(last, self._digest(table, key, last))
        if updated_millis:
            return f"(rowid <= {last} and {self._changed(table, updated_millis, start, mark)})"
        return f"(rowid <= {last} and rowid > {start.rowid})"

    def _changed(self, table: str, stamp: str, start: _Mark, mark: _Mark) -> str:
        """A condition for the rows that are new or may have changed, found in one walk of them.

        A slow clock stamps a change as old, so no time can tell. The settled stamps' sums do.
        """
        now = (clock.now() - from_millis(0).replace(tzinfo=None)).total_seconds() * 1000
        newest = f"select {stamp} as stamp from {table} order by rowid desc limit 1000"
        (latest,) = self._one(f"select cast(max(stamp) as integer) from ({newest})")
        mark.recent_from = min(latest or 0, int(now)) - _RECENT_MILLIS
        before, after = (
            f"sum(case when rowid <= {each.rowid} and {stamp} < {each.recent_from} "
            f"then cast({stamp} as integer) % 2147483647 end)"
            for each in (start, mark)
        )
        is_recent = f"(rowid > {start.rowid} or {stamp} >= {start.recent_from})"
        buckets = self._execute(
            f"select rowid % {_BUCKETS}, coalesce({before}, 0), {after}, "
            f"min(case when {is_recent} then rowid end) from {table} group by 1"
        ).fetchall()
        mark.sums = {number: total for number, _, total, _ in buckets if total}
        if moved := [str(n) for n, total, _, _ in buckets if total != start.sums.get(n, 0)]:
            return f"({is_recent} or rowid % {_BUCKETS} in ({', '.join(moved)}))"
        # The bound spares each query a walk of its own.
        first = min((row for *_, row in buckets if row is not None), default=mark.rowid)
        return f"rowid >= {first} and {is_recent}"

    def _digest(self, table: str, key: str, rowid: int) -> str:
        """Identify what was read by the schema, the number of rows and the last one's key."""
        # Two counts, because SQLite answers each without walking the table.
        count = self._one(
            f"select (select count(*) from {table}) "
            f"- (select count(*) from {table} where rowid > {rowid})"
        )
        last = self._one(f"select {key} from {table} where rowid = {rowid}")
        known = (self.tables[table], count, last, _BUCKETS)
        return blake2b(repr(known).encode(), digest_size=8).hexdigest()

    def _one(self, query: str) -> Any:
        return self._execute(query).fetchone()


class Sqlite(msgspec.Struct, frozen=True):
    """A database, read in one transaction."""

    patterns: Sequence[str]
    parse: Callable[[Database, Log], Iterable[Message]]
    # A database with none of these tables is reported, as its format must have changed.
    expected: Sequence[str] = ()

    def companions(self, path: str) -> Iterable[str]:
        return [f"{os.path.realpath(path)}-wal"]

    def read(self, log: Log) -> Iterator[Message]:
        import sqlite3

        path = log.path.resolve()
        before, is_locking = _version(path), False
        if wsl.is_across(path):
            # The agent would not see our locks, so its write-ahead log waits for a checkpoint.
            options = "immutable=1"
        elif not (_has_content(f"{path}-wal") or _has_content(f"{path}-journal")):
            # The file is whole. Any other way in would leave a -wal and a -shm file beside it.
            options = "immutable=1"
        elif _is_sealed_copy(path):
            options = f"mode=ro&vfs={'win32' if os.name == 'nt' else 'unix'}-none"
        else:
            options, is_locking = "mode=ro", True
        try:
            messages = self._snapshot(f"{path.as_uri()}?{options}", is_locking, log)
        except sqlite3.Error as error:
            name = getattr(error, "sqlite_errorname", type(error).__name__)
            if _version(path) != before or name.startswith(("SQLITE_BUSY", "SQLITE_LOCKED")):
                raise _busy() from None
            if name.startswith(("SQLITE_NOTADB", "SQLITE_CORRUPT")):
                raise UnreadableError("not a SQLite database, or a damaged one") from None
            if name.startswith("SQLITE_ERROR"):
                raise UnreadableError("the database does not have the expected columns") from None
            raise OSError(errno.EIO, f"the database cannot be opened ({name})") from None
        # With no lock, a writer may have torn the snapshot.
        if not is_locking and (_version(path) != before or _has_content(f"{path}-journal")):
            raise _busy()
        yield from messages

    def _snapshot(self, uri: str, is_locking: bool, log: Log) -> list[Message]:
        import sqlite3

        with closing(sqlite3.connect(uri, uri=True, timeout=_BUSY_SECONDS)) as connection:
            connection.text_factory = lambda text: text.decode("utf-8", "replace")
            connection.execute("pragma temp_store = memory")
            if not is_locking:
                # Keeps the index of the write-ahead log in memory.
                connection.execute("pragma locking_mode = exclusive")
            connection.execute("begin")
            database = Database(connection, log)
            if (
                database.tables
                and self.expected
                and database.tables.keys().isdisjoint(self.expected)
            ):
                raise UnreadableError(f"the database has no table {' or '.join(self.expected)}")
            messages = list(self.parse(database, log))
            log.position = msgspec.json.encode(database.marks).decode()
            return messages


def _busy() -> OSError:
    return OSError(errno.EBUSY, "the database is busy; it will be tried again")


def _version(path: Path) -> tuple[int, int, int]:
    status = path.stat()
    return status.st_ino, status.st_size, status.st_mtime_ns


def _has_content(path: str) -> bool:
    try:
        return Path(path).stat().st_size > 0
    except FileNotFoundError:
        return False


def _is_sealed_copy(path: Path) -> bool:
    """Whether it has a write-ahead log whose index is missing and cannot be made."""
    return (
        _has_content(f"{path}-wal")
        and not Path(f"{path}-shm").exists()
        and not os.access(path.parent, os.W_OK, effective_ids=os.name != "nt")
    )
