"""Turns changed files into archive rows.

Workers import this module, so it must not import DuckDB.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from hashlib import blake2b
from pathlib import Path
from typing import NamedTuple

import msgspec

from usage_assets.decoding import storable
from usage_assets.readers import Log, Message, UnreadableError
from usage_assets.readers.reader import installed_readers
from usage_assets.readers.scan import Found

MAX_ROW_BYTES = 1 << 20
_EPOCH = datetime(1970, 1, 1)

_encode = msgspec.json.Encoder().encode
_validate = msgspec.json.Decoder(Message).decode


class FileState(msgspec.Struct, gc=False):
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
    is_cut_short: bool = False
    error: str | None = None
    reader_version: int | None = None


class Task(msgspec.Struct):
    number: int
    file: Found
    before: FileState | None
    bytes_left: int


class Visit(msgspec.Struct):
    """One pass over a file, or over as much of it as is read at once."""

    task: Task
    state: FileState
    has_more: bool = False


class Part(msgspec.Struct):
    visits: list[Visit]
    # JSON lines: each a Message, its record_key, and its task's number as `file`.
    # The calls and prompts are in `messages`, and the rows of the table `staged` in `notes`.
    messages: Path
    notes: Path
    size_bytes: int


class _Rows(NamedTuple):
    messages: bytearray
    notes: bytearray
    # The archive would drop a repeat too, at greater cost.
    keys: set[int]


def read_part(tasks: list[Task], path: Path) -> Part:
    rows = _Rows(bytearray(), bytearray(), set())
    visits = [_read(task, rows) for task in tasks]
    notes = path.with_suffix(".notes.jsonl")
    size = path.write_bytes(rows.messages) + notes.write_bytes(rows.notes)
    return Part(visits, path, notes, size)


@contextmanager
def joined(parts: list[Part], *, as_one: bool) -> Iterator[tuple[Path, Path]]:
    """All the messages in one file and all the notes in another, which DuckDB reads quicker.

    With `as_one`, the second file has the messages too.
    """
    kinds = [part.messages for part in parts], [part.notes for part in parts]
    for first, *rest in kinds:
        with first.open("ab") as whole:
            for path in rest:
                whole.write(path.read_bytes())
                path.unlink()
    if as_one:
        with parts[0].notes.open("ab") as whole:
            whole.write(parts[0].messages.read_bytes())
    yield parts[0].messages, parts[0].notes
    parts[0].messages.unlink()
    parts[0].notes.unlink()


def _read(task: Task, rows: _Rows) -> Visit:
    file, before = task.file, task.before
    reader = installed_readers()[0][file.root.provider]
    state = FileState(
        file.root.provider,
        storable(file.root.path),
        storable(file.path),
        stamp=file.stamp,
        reader_version=reader.version,
        size_bytes=file.size_bytes,
        modified_at=_EPOCH + timedelta(seconds=min(file.modified_ns // 10**9, 2**35)),
    )
    visit = Visit(task, state)
    log = Log(Path(file.path), Path(file.root.path), before.position if before else None)
    try:
        _encode_rows(reader.sources[file.kind].read(log), log, visit, rows)
    except UnreadableError as error:
        state.error = str(error)
    except OSError as error:
        # It may pass without the file changing, so the stamp is left off and it is tried again.
        state.error, state.stamp = error.strerror or "cannot be read", None
    except Exception as error:
        state.error = f"the reader failed ({type(error).__name__})"
    state.skipped_lines, state.first_skip = log.skipped, log.first_skip
    state.is_cut_short = log.is_cut_short
    if before and log.is_resumed:
        state.calls += before.calls
        state.skipped_lines += before.skipped_lines
        state.first_skip = before.first_skip or log.first_skip
    if not state.error:
        state.position, visit.has_more = log.position, log.has_more
        state.stamp = None if log.has_more else file.stamp
    return visit


def _encode_rows(messages: Iterator[Message], log: Log, visit: Visit, rows: _Rows) -> None:
    state = visit.state
    # With the root in the key, a call found under two accounts is kept for each.
    origin = blake2b(f"{state.provider}\0{state.root}\0".encode(), digest_size=8)
    ending = b',"record_key":%%d,"file":%d}\n' % visit.task.number
    bulk, notes, keys = rows
    folders: set[str | None] = set()
    for message in messages:
        # Checked here, where a bad value costs one record and not the whole load.
        try:
            ts = message.ts
            if ts.tzinfo is not UTC and ts.tzinfo is not None:
                message.ts = ts.astimezone(UTC)
            row = _encode(message)
            _validate(row)
            if len(row) > MAX_ROW_BYTES or not 1970 <= ts.year < 3000:
                raise OverflowError
        except Exception as error:
            log.skip(error, "a record's fields")
            continue
        digest = origin.copy()
        digest.update(row)
        key, role = int.from_bytes(digest.digest()), message.role
        state.calls += role == "call"
        if key in keys:
            continue
        keys.add(key)
        row = row[:-1] + ending % key
        if role not in ("call", "prompt", "outcome"):
            notes += row
            continue
        bulk += row
        if message.repository or message.cwd not in folders or message.grain == "session":
            folders.add(message.cwd)
            notes += row
