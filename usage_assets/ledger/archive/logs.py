"""Logs to raw_messages: only what changed is read, in batches that each commit on their own."""

import glob
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from hashlib import blake2b
from operator import add
from pathlib import Path
from sys import intern
from typing import Any

import msgspec
from msgspec.structs import astuple

from usage_assets import clock
from usage_assets.decoding import storable
from usage_assets.ledger.archive import directories
from usage_assets.ledger.archive.parsing import FileState, Part, Task, Visit, joined
from usage_assets.ledger.archive.records import archive_staged
from usage_assets.ledger.archive.workers import read_files
from usage_assets.ledger.store import faults
from usage_assets.ledger.store.database import to_json, tune
from usage_assets.ledger.store.ledger import Ledger, insert_rows
from usage_assets.readers.message import Count, Message
from usage_assets.readers.reader import installed_readers
from usage_assets.readers.scan import Found, Scan
from usage_assets.sql_files import sql

BATCH_BYTES = 128 << 20
# However small a file is, recording how far it was read takes memory.
BATCH_FILES = 3000
BYTES_WORTH_STREAMING = 1 << 20
# The columns of a part's lines. A counter is a bigint, a flag a boolean and the rest text.
_FIELDS = {
    each.name: {Count: "bigint", bool: "boolean"}.get(each.type, "varchar")
    for each in msgspec.structs.fields(Message)
} | {
    "ts": "timestamp",
    "revision": "integer",
    "tools": "varchar[]",
    "reported_cost_usd": "decimal(28, 12)",
    "limits": "struct(window_minutes integer, used_percent double, resets_at timestamp)[]",
    "record_key": "ubigint",
    "file": "integer",
}
_MESSAGES = "part_rows(getvariable('messages'))"

# Told the bytes read so far and the bytes to read.
Progress = Callable[[int, int], None]


class Ingested(msgspec.Struct, frozen=True):
    files: int = 0
    bytes: int = 0
    messages: int = 0

    def __add__(self, more: "Ingested") -> "Ingested":
        return Ingested(*map(add, astuple(self), astuple(more)))


class LogFiles:
    """The files that agents have written on this machine, as a source."""

    name, is_remote = "logs", False

    def __init__(self, found: Scan) -> None:
        self.found = found

    def version(self) -> str:
        lines = [f"{file.path} {file.stamp}" for file in self.found.files]
        text = "\0".join(sorted([*lines, *map(str, self.found.faults)]))
        return blake2b(os.fsencode(text), digest_size=8).hexdigest()

    def read(self, ledger: Ledger, *, force: bool, progress: Progress | None) -> Ingested:
        faults.record_scan(ledger, self.found.faults)
        directories.note_home_remote(ledger)
        directories.look_at_denied(ledger)
        backlog = find_backlog(ledger, self.found, force=force)
        if backlog.bytes > BYTES_WORTH_STREAMING:
            tune(ledger.db, is_small=False)
        if backlog.gone:
            with ledger.transaction():
                _record_files(ledger, [], backlog.gone)
        with closing(read_files(backlog.tasks, ledger.home.scratch)) as parts:
            batches = _batches(parts, backlog.bytes, progress)
            messages = sum(_commit(ledger, batch) for batch in batches)
        return Ingested(len(backlog.tasks), backlog.bytes, messages)


class Backlog(msgspec.Struct):
    tasks: list[Task]
    # The provider and path of each file that is no longer there.
    gone: list[tuple[str, str]]

    @property
    def bytes(self) -> int:
        return sum(task.bytes_left for task in self.tasks)


def find_backlog(ledger: Ledger, found: Scan, *, force: bool = False) -> Backlog:
    known = _fetched(ledger, "select provider, path, stamp from source_files")
    stamps = {(intern(provider), path): stamp for provider, path, stamp in known}
    has_states = bool(stamps) and not force
    changed = [
        file
        for file in found.files
        if stamps.pop((file.root.provider, storable(file.path)), None) != file.stamp or force
    ]
    # A file that is merely outside this shell's roots keeps its position.
    gone = [
        (provider, path)
        for (provider, path), stamp in stamps.items()
        if not stamp or not os.path.lexists(path)
    ]
    del stamps
    states = _states(ledger, changed) if has_states else {}
    tasks = []
    # Oldest first, so that the archive is close to time order and scans can skip most of it.
    for number, file in enumerate(sorted(changed, key=lambda file: file.modified_ns)):
        before = states.get((file.root.provider, storable(file.path)))
        if before and before.reader_version != installed_readers()[0][before.provider].version:
            before.position = None
        has_grown = before and before.position and before.size_bytes < file.size_bytes
        done = before.size_bytes if before and has_grown else 0
        tasks.append(Task(number, file, before, file.size_bytes - done))
    return Backlog(tasks, gone)


def _states(ledger: Ledger, files: list[Found]) -> dict[tuple[str, str], FileState]:
    states = {}
    for start in range(0, len(files), 5 * BATCH_FILES):
        # By the scan's own strings, so that no second copy of each is held.
        paths = {
            (path := storable(file.path)): path for file in files[start : start + 5 * BATCH_FILES]
        }
        for row in ledger.rows(
            "select * exclude (read_at) from source_files "
            "where path in (select unnest(?::json::varchar[]))",
            [to_json(list(paths))],
        ):
            state = FileState(**row)
            state.provider, state.root = intern(state.provider), intern(state.root)
            state.path = paths[state.path]
            states[state.provider, state.path] = state
    return states


def _fetched(ledger: Ledger, query: str) -> Iterator[tuple[Any, ...]]:
    cursor = ledger.execute(query)
    while rows := cursor.fetchmany(BATCH_FILES):
        yield from rows


def _batches(
    parts: Iterable[Part], total_bytes: int, progress: Progress | None
) -> Iterator[list[Part]]:
    batch, done = [], 0
    for part in parts:
        done += sum(visit.task.bytes_left for visit in part.visits)
        if progress:
            progress(done, total_bytes)
        batch.append(part)
        files = sum(len(part.visits) for part in batch)
        if files >= BATCH_FILES or sum(part.size_bytes for part in batch) >= BATCH_BYTES:
            yield batch
            batch = []
    if batch:
        yield batch


def _commit(ledger: Ledger, batch: list[Part]) -> int:
    latest = {visit.task.number: visit for part in batch for visit in part.visits}
    has_rows = any(part.size_bytes for part in batch)
    is_large = sum(part.size_bytes for part in batch) > BYTES_WORTH_STREAMING
    with joined(batch, as_one=not is_large) as (messages, notes):
        if has_rows:
            _stage(ledger, latest, messages, notes)
        elif all(visit.state == visit.task.before for visit in latest.values()):
            return 0  # Still unreadable, for the same reason.
        with ledger.transaction():
            _record_files(ledger, [visit.state for visit in latest.values()], [])
            _note_growth(ledger, latest.values())
            return archive_staged(ledger, _MESSAGES if is_large else None) if has_rows else 0


def _stage(ledger: Ledger, latest: dict[int, Visit], messages: Path, notes: Path) -> None:
    files = [
        (number, read.state.provider, read.task.file.root.account, read.state.root, read.state.path)
        for number, read in latest.items()
    ]
    ledger.set_variables(
        files=to_json(files),
        messages=glob.escape(str(messages)),
        notes=glob.escape(str(notes)),
    )
    ledger.execute(f"set variable fields = {_FIELDS}; {sql('stage_batch')}")


def _record_files(ledger: Ledger, states: list[FileState], gone: list[tuple[str, str]]) -> None:
    replaced = gone + [(state.provider, state.path) for state in states]
    ledger.execute(
        "delete from source_files using (select unnest(?::json::varchar[][]) as pair) "
        "where provider = pair[1] and path = pair[2]",
        [to_json(replaced)],
    )
    now = clock.now()
    rows = ({**msgspec.structs.asdict(state), "read_at": now} for state in states)
    insert_rows(ledger, "source_files", rows)


def _note_growth(ledger: Ledger, visits: Iterable[Visit]) -> None:
    """Add up what each agent has written since it last wrote a call."""
    before = ledger.state().bytes_since_call
    grown = dict(before)
    for visit in sorted(visits, key=lambda visit: visit.task.number):
        now, then = visit.state, visit.task.before
        source = installed_readers()[0][now.provider].sources[visit.task.file.kind]
        if getattr(source, "is_debug_log", False):
            continue
        if now.calls > (then.calls if then else 0):
            grown.pop(now.provider, None)
        elif (growth := now.size_bytes - (then.size_bytes if then else 0)) > 0 and not now.error:
            grown[now.provider] = grown.get(now.provider, 0) + growth
    if grown != before:
        ledger.set_state(bytes_since_call=grown)
