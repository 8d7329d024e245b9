"""Rings a bell when something is written under the agents' folders."""

import threading
from contextlib import suppress
from pathlib import Path

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import BaseObserver

from usage_assets.config import Config
from usage_assets.readers.scan import find_roots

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


class Watcher(events.FileSystemEventHandler):
    def __init__(self, bell: threading.Event) -> None:
        self._bell = bell
        self._observer: BaseObserver | None = None
        self._roots: set[tuple[str, int]] = set()

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        self._bell.set()

    def follow(self, config: Config) -> None:
        """Watch the roots that exist now, and ring if they are not the same as before."""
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
            # The periodic scan covers what cannot be watched.
            with suppress(OSError):
                self._observer.schedule(self, path, recursive=True, event_filter=_WRITES)
        self._bell.set()

    def close(self) -> None:
        if self._observer:
            self._observer.stop()
            self._observer.join()
        self._roots, self._observer = set(), None
