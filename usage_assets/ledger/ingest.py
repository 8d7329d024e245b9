"""Logs to raw_messages: only what changed is read, in batches that each commit on their own."""

import glob
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass

import msgspec

from usage_assets import clock
from usage_assets.ledger.archive import archive_staged, insert_rows
from usage_assets.ledger.reading import FileState, Part, Task, storable
from usage_assets.ledger.statements import sql
from usage_assets.ledger.warehouse import Ledger
from usage_assets.ledger.workers import read_files
from usage_assets.readers.scan import Scan

BATCH_BYTES = 44 << 20

# Told the bytes read so far and the bytes to read.
Progress = Callable[[int, int], None]


@dataclass
class Ingested:
    files: int = 0
    bytes: int = 0
    messages: int = 0


@dataclass
class Backlog:
    tasks: list[Task]
    # New faults of the scan itself, and files that are no longer there.
    faults: list[FileState]
    gone: list[tuple[str, str]]

    @property
    def bytes(self) -> int:
        return sum(task.bytes_left for task in self.tasks)


def find_backlog(ledger: Ledger, found: Scan, *, force: bool = False) -> Backlog:
    known = ledger.db.execute("select provider, path, stamp from source_files").fetchall()
    stamps = {(provider, path): stamp for provider, path, stamp in known}
    changed = [
        file
        for file in found.files
        if stamps.pop((file.root.provider, storable(file.path)), None) != file.stamp or force
    ]
    faults = [
        FileState(provider, "", storable(path), stamp=f"fault {error}", error=error)
        for provider, path, error in set(found.faults)
        if stamps.pop((provider, storable(path)), None) != f"fault {error}"
    ]
    # A file that is merely outside this shell's roots keeps its position.
    gone = [
        (provider, path)
        for (provider, path), stamp in stamps.items()
        if not stamp or stamp.startswith("fault ") or not os.path.lexists(path)
    ]
    states = {} if force else _states(ledger, [storable(file.path) for file in changed])
    tasks = []
    # Oldest first, so that the archive is close to time order and scans can skip most of it.
    for number, file in enumerate(sorted(changed, key=lambda file: file.modified_ns)):
        before = states.get((file.root.provider, storable(file.path)))
        # The stamp begins with the reader's version; a new one cannot use the old one's position.
        if before and (before.stamp or "").partition(" ")[0] != file.stamp.partition(" ")[0]:
            before.position = None
        has_grown = before and before.position and before.size_bytes < file.size_bytes
        done = before.size_bytes if before and has_grown else 0
        tasks.append(Task(number, file, before, file.size_bytes - done))
    return Backlog(tasks, faults, gone)


def ingest(ledger: Ledger, backlog: Backlog, progress: Progress | None = None) -> Ingested:
    total = Ingested(files=len(backlog.tasks), bytes=backlog.bytes)
    if backlog.faults or backlog.gone:
        with ledger.transaction():
            _record_files(ledger, backlog.faults, backlog.gone)
    with closing(read_files(backlog.tasks, ledger.home.scratch)) as parts:
        for batch in _batches(parts, total.bytes, progress):
            total.messages += _commit(ledger, batch)
    return total


def _states(ledger: Ledger, paths: list[str]) -> dict[tuple[str, str], FileState]:
    if not paths:
        return {}
    rows = ledger.rows(
        "select * exclude (read_at) from source_files "
        "where path in (select unnest(?::json::varchar[]))",
        [msgspec.json.encode(paths).decode()],
    )
    return {(row["provider"], row["path"]): FileState(**row) for row in rows}


def _batches(
    parts: Iterable[Part], total_bytes: int, progress: Progress | None
) -> Iterator[list[Part]]:
    batch, done = [], 0
    for part in parts:
        done += sum(reading.task.bytes_left for reading in part.readings)
        if progress:
            progress(done, total_bytes)
        batch.append(part)
        if sum(part.size_bytes for part in batch) >= BATCH_BYTES:
            yield batch
            batch = []
    if batch:
        yield batch


def _commit(ledger: Ledger, batch: list[Part]) -> int:
    latest = {reading.task.number: reading for part in batch for reading in part.readings}
    paths = [glob.escape(str(part.path)) for part in batch if part.size_bytes]
    if paths:
        files = [
            (
                number,
                read.state.provider,
                read.task.file.root.account,
                read.state.root,
                read.state.path,
            )
            for number, read in latest.items()
        ]
        parameters = {"paths": paths, "files": msgspec.json.encode(files).decode()}
        ledger.db.execute(sql("stage_batch"), parameters)
    for part in batch:
        part.path.unlink()
    if not paths and all(reading.state == reading.task.before for reading in latest.values()):
        return 0  # Still unreadable, for the same reason.
    with ledger.transaction():
        _record_files(ledger, [reading.state for reading in latest.values()], [])
        return archive_staged(ledger) if paths else 0


def _record_files(ledger: Ledger, states: list[FileState], gone: list[tuple[str, str]]) -> None:
    replaced = gone + [(state.provider, state.path) for state in states]
    ledger.db.execute(
        "delete from source_files where [provider, path] in (select unnest(?::json::varchar[][]))",
        [msgspec.json.encode(replaced).decode()],
    )
    now = clock.now()
    rows = ({**msgspec.structs.asdict(state), "read_at": now} for state in states)
    insert_rows(ledger, "source_files", rows)
