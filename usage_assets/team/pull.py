"""The central install's side: the team's table as one more source of the archive.

The position is the set of files read, not a version or a time. So it holds through compaction,
vacuum, expired logs, a recreated table and machines that push late.
"""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.parquet as pq

from usage_assets import clock
from usage_assets.config import Config
from usage_assets.lake.store import Store
from usage_assets.ledger.archive import archive_staged, insert_rows
from usage_assets.ledger.ingest import Ingested, Progress
from usage_assets.ledger.warehouse import Ledger
from usage_assets.sql_files import sql
from usage_assets.team import table as team_table
from usage_assets.team.removal import apply_removals

ROWS_PER_BATCH = 250_000
DOWNLOADS_AT_ONCE = 8

# For each source, the version last seen and the state of its log then.
_last_seen: dict[str, tuple[int, str]] = {}


def source_store(config: Config) -> Store:
    return Store.at(config.team.source or "", config.team.storage_options)


class TeamTable:
    """The team's table, as a source."""

    name, is_remote = "team", True

    def __init__(self, config: Config) -> None:
        self.config = config

    def version(self) -> str:
        """While the table has not changed, two small requests."""
        store = source_store(self.config)
        with store.explained():
            version, state = _last_seen.get(store.uri, (0, ""))
            if not state or _log_state(store, version) != state or not state.endswith(" None"):
                version = store.table().version()
                _last_seen[store.uri] = version, state = version, _log_state(store, version)
        return state

    def read(self, ledger: Ledger, *, force: bool, progress: Progress | None) -> Ingested:
        return Ingested(messages=pull(ledger, force=force))


def _log_state(store: Store, version: int) -> str:
    """Tells a commit from that of a recreated table, and whether another has followed it."""
    paths = [f"_delta_log/{number:020}.json" for number in (version, version + 1)]
    this, following = store.brisk().files().get_file_info(paths)
    return f"{version} {this.mtime_ns} {this.size} {following.mtime_ns}"


def pull(ledger: Ledger, *, force: bool = False) -> int:
    """Archive what is new in the team's table, or read it all again. Counts the new messages."""
    store = source_store(ledger.config)
    with store.explained():
        table = team_table.checked(store.table(), store)
        files = pa.table(table.get_add_actions(flatten=True)).to_pylist()
    if force:
        with ledger.transaction():
            ledger.db.execute("delete from team_files; delete from team_pushes")
    read = {path for (path,) in ledger.db.execute("select path from team_files").fetchall()}
    unread = [file for file in files if file["path"] not in read]
    if not unread:
        return 0
    _prepare(ledger)
    # Oldest first, so that the archive is close to time order and scans can skip most of it.
    unread.sort(key=lambda file: (str(file.get("max.ts")), file["path"]))
    added = sum(_archive(ledger, rows, paths) for rows, paths in _batches(store, unread))
    with ledger.transaction():
        # Only now, because one push can span batches.
        ledger.db.execute("insert into team_pushes select distinct push_id from new_pushes")
        replaced = list(read - {file["path"] for file in files})
        ledger.db.execute("delete from team_files where path in (select unnest(?))", [replaced])
    return added


def _prepare(ledger: Ledger) -> None:
    ledger.db.execute(sql("disguises"))
    ledger.db.execute(
        """
        create or replace temp table new_pushes (push_id bigint);
        create or replace temp table own_sessions as
        select session_id, sent_session(session_id) as sent
        from (
            select session_id from raw_messages where person is null
            union
            select session_id from raw_sessions where person is null
        )
        where sent != session_id
        """
    )


def _batches(store: Store, files: list[dict[str, Any]]) -> Iterator[tuple[pa.Table, list[str]]]:
    """Rows in bounded batches, each with the files that it finishes."""
    pieces: list[pa.RecordBatch] = []
    finished: list[str] = []
    size = 0
    with store.explained():
        for file, content in _downloads(store, files):
            key = pa.scalar(file["partition.person_key"])
            for piece in pq.ParquetFile(content).iter_batches():
                if size >= ROWS_PER_BATCH:
                    yield pa.Table.from_batches(pieces, team_table.SCHEMA), finished
                    pieces, finished, size = [], [], 0
                whole = piece.append_column("person_key", pa.repeat(key, len(piece)))
                pieces.append(whole.select(team_table.SCHEMA.names).cast(team_table.SCHEMA))
                size += len(piece)
            finished.append(file["path"])
    yield pa.Table.from_batches(pieces, team_table.SCHEMA), finished


def _downloads(
    store: Store, files: list[dict[str, Any]]
) -> Iterator[tuple[dict[str, Any], pa.BufferReader]]:
    handler = store.files()

    def download(file: dict[str, Any]) -> pa.BufferReader:
        with handler.open_input_file(unquote(file["path"])) as stream:
            return pa.BufferReader(stream.read())

    with ThreadPoolExecutor(DOWNLOADS_AT_ONCE) as pool:
        for start in range(0, len(files), DOWNLOADS_AT_ONCE):
            window = files[start : start + DOWNLOADS_AT_ONCE]
            yield from zip(window, pool.map(download, window), strict=True)


def _archive(ledger: Ledger, rows: pa.Table, finished: list[str]) -> int:
    ledger.db.register("downloaded", rows)
    with ledger.transaction():
        removals = "select distinct person_key from downloaded where role = 'removal'"
        apply_removals(ledger, [key for (key,) in ledger.db.execute(removals).fetchall()])
        ledger.db.execute(
            """
            create or replace temp view arrived as
            select * from downloaded
            anti join team_pushes using (push_id)
            anti join team_removals using (person_key);
            insert into new_pushes select distinct push_id from arrived
            """
        )
        ledger.db.execute(sql("record_check_ins"), {"now": clock.now()})
        ledger.db.execute(sql("stage_team_rows"))
        insert_rows(ledger, "team_files", [{"path": path} for path in finished])
        added = archive_staged(ledger)
    ledger.db.unregister("downloaded")
    return added
