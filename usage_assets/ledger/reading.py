"""Turns changed files into archive rows, in several processes when there is much to read.

Workers import this module, so it must not import DuckDB.
"""

import os
import threading
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from hashlib import blake2b
from pathlib import Path

import msgspec

from usage_assets.readers import Log, Message, UnreadableError
from usage_assets.readers.reader import installed_readers
from usage_assets.readers.scan import Found

BYTES_PER_TASK = 16 << 20
BYTES_WORTH_WORKERS = 96 << 20
MOST_WORKERS = 6
MAX_ROW_BYTES = 1 << 20
_EPOCH = datetime(1970, 1, 1)

_encode = msgspec.json.Encoder().encode
_validate = msgspec.json.Decoder(Message).decode


class FileState(msgspec.Struct):
    """A row of source_files."""

    provider: str
    root: str
    path: str
    stamp: str | None = None
    position: str | None = None
    size_bytes: int = 0
    modified_at: datetime = _EPOCH
    calls: int = 0
    skipped_lines: int = 0
    first_skip: str | None = None
    error: str | None = None


@dataclass
class Task:
    number: int
    file: Found
    before: FileState | None
    bytes_left: int


@dataclass
class Reading:
    task: Task
    state: FileState
    has_more: bool = False
    # JSON lines: a Message, its record_key, and the task's number as `file`.
    rows: bytearray = field(default_factory=bytearray)


def storable(path: str) -> str:
    """A file name need not be UTF-8, but what DuckDB stores must be."""
    return path if path.isascii() else os.fsencode(path).decode("utf-8", "backslashreplace")


def read_files(tasks: list[Task]) -> Iterator[Reading]:
    """Read every task. A large file comes back in several readings, in order."""
    groups = deque(_grouped(tasks))
    workers = min(os.cpu_count() or 1, MOST_WORKERS, len(groups))
    if workers < 2 or sum(task.bytes_left for task in tasks) < BYTES_WORTH_WORKERS:
        while groups:
            yield from _requeueing(_read_group(groups.popleft()), groups)
        return

    from concurrent.futures import Future, ProcessPoolExecutor
    from multiprocessing import get_context

    # A forked worker would inherit the lock and DuckDB's threads.
    with ProcessPoolExecutor(workers, get_context("spawn"), _exit_with_parent) as pool:
        running: deque[Future[list[Reading]]] = deque()
        while groups or running:
            while groups and len(running) < 8 * workers:
                running.append(pool.submit(_read_group, groups.popleft()))
            yield from _requeueing(running.popleft().result(), groups)


def _grouped(tasks: list[Task]) -> Iterator[list[Task]]:
    group, size = [], 0
    for task in tasks:
        group.append(task)
        size += task.bytes_left
        if size >= BYTES_PER_TASK:
            yield group
            group, size = [], 0
    if group:
        yield group


def _requeueing(readings: list[Reading], groups: deque[list[Task]]) -> list[Reading]:
    for reading in readings:
        if reading.has_more:
            groups.appendleft([Task(reading.task.number, reading.task.file, reading.state, 0)])
    return readings


def _exit_with_parent() -> None:
    from multiprocessing import parent_process

    def watch() -> None:
        if parent := parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _read_group(tasks: list[Task]) -> list[Reading]:
    return [_read(task) for task in tasks]


def _read(task: Task) -> Reading:
    file, before = task.file, task.before
    state = FileState(
        file.root.provider,
        storable(file.root.path),
        storable(file.path),
        stamp=file.stamp,
        size_bytes=file.size_bytes,
        modified_at=_EPOCH + timedelta(seconds=min(file.modified_ns // 10**9, 2**35)),
    )
    reading = Reading(task, state)
    log = Log(Path(file.path), Path(file.root.path), before.position if before else None)
    try:
        _encode_rows(
            installed_readers()[0][state.provider].sources[file.source].read(log), log, reading
        )
    except UnreadableError as error:
        state.error = str(error)
    except OSError as error:
        # It may pass without the file changing, so the stamp is left off and it is tried again.
        state.error, state.stamp = error.strerror or "cannot be read", None
    except Exception as error:
        state.error = f"the reader failed ({type(error).__name__})"
    state.skipped_lines, state.first_skip = log.skipped, log.first_skip
    if before and log.is_resumed:
        state.calls += before.calls
        state.skipped_lines += before.skipped_lines
        state.first_skip = before.first_skip or log.first_skip
    if not state.error:
        state.position, reading.has_more = log.position, log.has_more
        state.stamp = f"{file.stamp} unfinished" if log.has_more else file.stamp
    return reading


def _encode_rows(messages: Iterator[Message], log: Log, reading: Reading) -> None:
    state = reading.state
    # With the root in the key, a call found under two accounts is kept for each.
    origin = blake2b(f"{state.provider}\0{state.root}\0".encode(), digest_size=8)
    ending = b',"record_key":%%d,"file":%d}\n' % reading.task.number
    for message in messages:
        try:
            row = _encode(message)
            # Checked here, where a bad value costs one record and not the whole load.
            _validate(row)
            if len(row) > MAX_ROW_BYTES:
                raise OverflowError
        except (msgspec.MsgspecError, TypeError, ValueError, OverflowError) as error:
            log.skip(error, "a record's fields")
            continue
        digest = origin.copy()
        digest.update(row)
        reading.rows += row[:-1] + ending % int.from_bytes(digest.digest())
        state.calls += message.role == "call"
