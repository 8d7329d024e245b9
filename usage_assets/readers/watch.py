"""Keeps a scan up to date from notices of writes, so that folders are seldom walked."""

import threading
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import BaseObserver

from usage_assets import clock
from usage_assets.config import Config
from usage_assets.readers.scan import Root, Scan, find_roots, restamp, scan

# For what the system does not announce: network drives, links, or too many folders to watch.
FULL_SCAN_INTERVAL = timedelta(seconds=30)
# Not openings and closings, which our own reading would set off.
_WRITES: list[type[events.FileSystemEvent]] = [
    events.FileCreatedEvent,
    events.FileModifiedEvent,
    events.FileMovedEvent,
    events.FileDeletedEvent,
    events.DirCreatedEvent,
    events.DirMovedEvent,
    events.DirDeletedEvent,
]


class LogWatcher(events.FileSystemEventHandler):
    def __init__(self) -> None:
        # Rings at each write. Whoever waits for it clears it.
        self.bell = threading.Event()
        self._observer: BaseObserver | None = None
        self._roots: set[tuple[Root, int | None]] = set()
        self._written: set[str] = set()
        self._guard = threading.Lock()
        self._found, self._walked_at = Scan(), datetime.min

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        with self._guard:
            self._written.update(str(path) for path in (event.src_path, event.dest_path) if path)
        self.bell.set()

    def follow(self, config: Config) -> None:
        """Watch the roots that exist now: an agent may have been installed since the last call."""
        roots = {(root, _inode(root.path)) for root in find_roots(config).roots}
        if roots == self._roots:
            return
        self.close()
        self._roots, self._observer = roots, Observer()
        self._observer.start()
        for path in {root.path for root, inode in roots if inode is not None}:
            with suppress(OSError):
                self._observer.schedule(self, path, recursive=True, event_filter=_WRITES)
        self.bell.set()

    def scan(self, config: Config) -> Scan:
        with self._guard:
            written, self._written = self._written, set()
        now = clock.now()
        is_recent = self._observer and abs(now - self._walked_at) < FULL_SCAN_INTERVAL
        if is_recent and (found := restamp(self._found, written)):
            self._found = found
        else:
            self._found, self._walked_at = scan(config), now
        return self._found

    def close(self) -> None:
        if self._observer:
            self._observer.stop()
            self._observer.join()
        self._roots, self._observer, self._walked_at = set(), None, datetime.min


def _inode(path: str) -> int | None:
    with suppress(OSError):
        return Path(path).stat().st_ino
    return None
