"""Keeps the in-memory copy up to date as agents, the config and other processes change things."""

import logging
import threading
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, replace
from math import inf
from pathlib import Path
from typing import Any, Literal

from usage_assets import clock
from usage_assets.dashboard import cards
from usage_assets.dashboard.pace import Pace
from usage_assets.dashboard.rollup import Rollup, copy_lookups
from usage_assets.dashboard.snapshot import Snapshot, take_snapshot
from usage_assets.errors import UserError
from usage_assets.home import Home
from usage_assets.last_good import COUNTING, Settings, settings, working_config
from usage_assets.ledger import faults
from usage_assets.ledger.archive.logs import Progress
from usage_assets.ledger.store.database import log_of, new_engine
from usage_assets.ledger.store.ledger import Ledger
from usage_assets.ledger.store.lock import BusyError
from usage_assets.ledger.warehouse import open_ledger
from usage_assets.load import load
from usage_assets.readers.watch import FULL_SCAN_INTERVAL
from usage_assets.reports.filters import Row
from usage_assets.team.roster import Roster
from usage_assets.watch import SourceWatcher

# How often the config, the warehouse's file and the list of agents' folders are looked at.
TICK_SECONDS = 1.0
LOCK_WAIT_SECONDS = 1.0
ASK_REMOTE_EVERY_SECONDS = 15.0
# Money is worked out from all history, so while calls keep coming it gets only this share of time.
CARDS_SHARE_OF_TIME = 0.1

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class State:
    """Replaced whole at each change, so that a request never sees half of one."""

    revision: int
    snapshot: Snapshot | None = None
    status: Literal["reading", "live", "waiting", "stale"] = "reading"
    # Why the figures are stale, or how far reading has come.
    message: str = ""


class _Stopping(Exception):
    """Ends a long read early. What it has committed stays."""


class Feed:
    def __init__(self, home: Home, needs: Collection[str] = (*COUNTING, "login")) -> None:
        """It stands still while a key of the config that it `needs` has a mistake."""
        self.home, self.needs = home, needs
        # Numbered from the time, so that a page which outlives a server sees that it is new.
        self.state = State(revision=time.time_ns() // 1_000_000)
        self.on_change: Callable[[], object] = lambda: None
        self._engine, self._rollup = new_engine(home), Rollup()
        self._watcher = SourceWatcher(ASK_REMOTE_EVERY_SECONDS)
        self._bell, self._stop = self._watcher.logs.bell, threading.Event()
        # All that the last catch-up depended on. While it stays the same, the lock is left alone.
        self._inputs: tuple[object, ...] | None = None
        self._own_files: list[object] = []
        self._versions: dict[str, str] = {}
        self._pace = Pace()
        # When the cards may be gathered again, and when they must be because they are behind.
        self._cards_rest_until, self._cards_due_at = 0.0, inf

    def catch_up(self, wait_seconds: float | None = None, progress: Progress | None = None) -> None:
        """Load what is new and publish a state, unless nothing has changed."""
        own_files = _stamps(self.home.config) + self._warehouse_stamps()
        written = settings(self.home)
        config = written.config_for(self.needs)
        polled, now = self._watcher.poll(config), clock.now()
        versions = {source.name: version for source, version in polled}
        # In every zone, a day begins on a quarter of an hour.
        inputs = (versions, now.date(), now.hour, now.minute // 15)
        if (inputs, own_files) == (self._inputs, self._own_files) and not self._are_cards_due():
            return
        # A store is not asked again, under the lock, only because a log has grown.
        is_same_ledger = bool(self._inputs) and own_files == self._own_files
        are_only_calls_new = is_same_ledger and (self._inputs or ())[1:] == inputs[1:]
        known, self._inputs = self._versions if is_same_ledger else {}, None
        sources = [
            each
            for each, version in polled
            # Any other source may bring a project that needs its cost centre.
            if version != known.get(each.name)
            or (isinstance(each, Roster) and config.team.cost_centres)
        ]
        with open_ledger(
            self.home, config, engine=self._engine, wait_seconds=wait_seconds
        ) as ledger:
            read = load(ledger, sources, progress=progress).versions
            if self._rollup.update(ledger) and self.state.snapshot:
                # The figures go out now; teams, budgets and health follow in a moment.
                self._publish()
            copy_lookups(ledger)
            problem = " ".join(faults.outages(ledger).values())
            gathered = self._cards(ledger, written, are_only_calls_new)
            snapshot = take_snapshot(
                ledger, self._engine, self._watcher.found, gathered, written.problem
            )

            # Under the lock, so that no other process's write is taken for our own.
            @ledger.after_close.callback
            def remember() -> None:
                self._own_files = own_files[:1] + self._warehouse_stamps()

        self._versions = known | read
        self._inputs = inputs
        self._publish(snapshot=snapshot, status="stale" if problem else "live", message=problem)

    def _cards(self, ledger: Ledger, written: Settings, may_wait: bool) -> dict[str, list[Row]]:
        started = time.monotonic()
        if may_wait and self.state.snapshot and started < self._cards_rest_until:
            self._cards_due_at = self._cards_rest_until
            return self.state.snapshot.cards
        self._cards_due_at = inf
        gathered = cards.gather(ledger, written)
        self._cards_rest_until = started + (time.monotonic() - started) / CARDS_SHARE_OF_TIME
        return gathered

    def _are_cards_due(self) -> bool:
        return time.monotonic() > self._cards_due_at

    @contextmanager
    def following(self) -> Iterator[None]:
        """Catch up in the background whenever there is reason to."""
        thread = threading.Thread(target=self._follow, name="dashboard-feed", daemon=True)
        thread.start()
        try:
            yield
        finally:
            self._stop.set()
            self._bell.set()
            thread.join()

    def _follow(self) -> None:
        scan_at = 0.0
        seen: list[object] = []
        with closing(self._watcher.logs), suppress(_Stopping):
            while not self._stop.is_set():
                # The catch-up reports a mistake in the config.
                with suppress(UserError, OSError):
                    self._watcher.logs.follow(working_config(self.home))
                has_rung = self._bell.wait(TICK_SECONDS if scan_at else 0)
                stamps = _stamps(self.home.config) + self._warehouse_stamps()
                is_due = stamps not in (seen, self._own_files) or time.monotonic() > scan_at
                seen = stamps
                if (has_rung or is_due or self._are_cards_due()) and not self._stop.is_set():
                    scan_at = time.monotonic() + FULL_SCAN_INTERVAL.total_seconds()
                    self._work_and_rest()

    def _work_and_rest(self) -> None:
        self._bell.clear()
        started, is_first = time.monotonic(), self.state.snapshot is None
        try:
            self.catch_up(LOCK_WAIT_SECONDS, self._show_progress)
        except BusyError:
            self._say("waiting", "Another usage-assets process is using the warehouse.")
            self._bell.set()
            return
        except UserError as error:
            self._inputs, self._cards_due_at = None, inf
            self._say("stale", str(error))
        except _Stopping:
            raise
        except Exception as error:
            logger.exception("The dashboard could not catch up, and will try again.")
            # A fatal error leaves DuckDB unusable.
            self._inputs, self._engine, self._rollup = None, new_engine(self.home), Rollup()
            self._cards_due_at = inf
            self._say("stale", f"Catching up failed ({type(error).__name__}). See the terminal.")
        if not is_first or self.state.snapshot is None:
            self._stop.wait(self._pace.rest_after(started, time.monotonic()))

    def _warehouse_stamps(self) -> list[object]:
        return _stamps(self.home.warehouse, log_of(self.home.warehouse))

    def _show_progress(self, done: int, total: int) -> None:
        if self._stop.is_set():
            raise _Stopping
        if done < total:
            self._say("reading", f"{done / total:.0%} of {total / 1e6:,.0f} MB read.")

    def _say(self, status: str, message: str) -> None:
        if (status, message) != (self.state.status, self.state.message):
            self._publish(status=status, message=message)

    def _publish(self, **changes: Any) -> None:
        self.state = replace(self.state, revision=self.state.revision + 1, **changes)
        self.on_change()


def _stamps(*paths: Path) -> list[object]:
    stamps: list[object] = []
    for path in paths:
        try:
            status = path.stat()
            stamps.append((status.st_ino, status.st_size, status.st_mtime_ns))
        except OSError:
            stamps.append(None)
    return stamps
