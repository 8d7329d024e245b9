"""Tells whether the logs have changed, without walking their folders while all is quiet."""

import threading
from contextlib import suppress
from datetime import datetime, timedelta
from hashlib import blake2b
from pathlib import Path

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import BaseObserver

from usage_assets import clock
from usage_assets.config import Config
from usage_assets.readers.scan import find_roots, scan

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
        self._stirred = threading.Event()
        self._observer: BaseObserver | None = None
        self._roots: set[tuple[str, int]] = set()
        self._scanned_at = datetime.min
        self._digest = ""

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        self._stirred.set()

    def digest(self, config: Config) -> str:
        """A short text that changes whenever a log does."""
        self._follow_roots(config)
        now = clock.now()
        if self._stirred.is_set() or abs(now - self._scanned_at) >= FULL_SCAN_INTERVAL:
            self._stirred.clear()
            found = scan(config)
            state = sorted((file.path, file.stamp) for file in found.files), sorted(found.faults)
            self._digest = blake2b(ascii(state).encode(), digest_size=8).hexdigest()
            self._scanned_at = now
        return self._digest

    def _follow_roots(self, config: Config) -> None:
        """Watch the roots that exist now: an agent may have been installed since the last tick."""
        roots = set()
        for root in find_roots(config).roots:
            with suppress(OSError):
                roots.add((root.path, Path(root.path).stat().st_ino))
        if roots == self._roots:
            return
        self.close()
        self._roots, self._observer = roots, Observer()
        self._observer.start()
        for path, _ in roots:
            with suppress(OSError):
                self._observer.schedule(self, path, recursive=True, event_filter=_WRITES)
        self._stirred.set()

    def close(self) -> None:
        if self._observer:
            self._observer.stop()
            self._observer.join()
        self._roots, self._observer = set(), None
