"""Whether a source's rows came when its cron expression says, judged by their arrival time."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from typing import Literal
from zoneinfo import ZoneInfo

from cronsim import CronSim

from usage_assets.config.checks import Arrival, Severity
from usage_assets.finding import Finding
from usage_assets.ledger.store.ledger import Ledger
from usage_assets.words import counted, duration

# When it came (UTC), and its number of rows.
Batch = tuple[datetime, int]

_SEVERITY: dict[str, Severity] = {"late": "warning", "missing": "error"}
_EXPIRED_WINDOWS = 3


@dataclass
class Window:
    """One expected arrival, with the rows credited to it. Times are UTC."""

    opens_at: datetime
    expected_at: datetime
    deadline: datetime
    rows: int = 0
    filled_at: datetime | None = None

    def status(self, now: datetime) -> Literal["ok", "pending", "late", "missing"]:
        if self.filled_at:
            return "ok" if self.filled_at <= self.deadline else "late"
        return "pending" if now <= self.deadline else "missing"


def recent_windows(rule: Arrival, zone: ZoneInfo, now: datetime) -> list[Window]:
    """Every window that is open or within its grace, and a few before them. Oldest first."""
    grace, early = timedelta(minutes=rule.grace_minutes), timedelta(minutes=rule.early_minutes)
    local = (now + timedelta(seconds=1)).replace(tzinfo=UTC).astimezone(zone)
    ticks, expired = [next(_utc(CronSim(rule.cron, local - timedelta(seconds=1))))], 0
    for tick in _utc(CronSim(rule.cron, local, reverse=True)):
        if tick < ticks[-1]:
            ticks.append(tick)
        expired += tick + grace < now
        if expired > _EXPIRED_WINDOWS:
            break
    windows = []
    for before, tick in pairwise(reversed(ticks)):
        # Most of the gap stays with the window before, whose late batch must not fill this one.
        head_start = max(timedelta(0), min(early, (tick - before - grace) / 4))
        windows.append(Window(tick - head_start, tick, tick + grace))
    return [window for window in windows if window.opens_at <= now]


def credit(windows: list[Window], batches: Iterable[Batch], min_rows: int) -> None:
    """Give each batch to one window: the oldest that it is in time for, or else the newest."""
    for at, rows in sorted(batches):
        opened = bisect_right(windows, at, key=lambda window: window.opens_at)
        if not opened:
            continue
        in_time = range(bisect_left(windows, at, key=lambda window: window.deadline), opened)
        window = windows[next((i for i in in_time if not windows[i].filled_at), opened - 1)]
        window.rows += rows
        if not window.filled_at and window.rows >= min_rows:
            window.filled_at = at


def judge_arrivals(
    rule: Arrival, windows: list[Window], batches: Iterable[Batch], zone: ZoneInfo, now: datetime
) -> list[Finding]:
    """The latest window with a verdict, which stands until the next has one, and any pending."""
    credit(windows, batches, rule.min_rows)
    decided = [window for window in windows if window.status(now) != "pending"]
    waiting = [w for w in windows if w.status(now) == "pending" and w.expected_at <= now]
    return [_finding(rule, window, zone, now) for window in decided[-1:] + waiting[-1:]]


def batches_of_agent(ledger: Ledger, provider: str, since: datetime) -> list[Batch]:
    return ledger.execute(
        "select loaded_at, count(distinct match_key) from raw_messages "
        "where loaded_at >= $1 and provider = $2 and role = 'call' group by loaded_at union all "
        "select loaded_at, calls from lake_arrivals where loaded_at >= $1 and provider = $2 "
        "order by 1",
        [since, provider],
    ).fetchall()


def _finding(rule: Arrival, window: Window, zone: ZoneInfo, now: datetime) -> Finding:
    status = window.status(now)
    due = window.expected_at.replace(tzinfo=UTC).astimezone(zone)
    delay = max(timedelta(0), (window.filled_at or now) - window.deadline)
    rows = counted(window.rows, "row")
    if not window.filled_at:
        rows = f"{window.rows:,} of {counted(rule.min_rows, 'row')}"
    timing = f", {duration(delay)} past its grace" if delay else ""
    if status == "pending":
        timing = f", {duration(window.deadline - now)} of grace left"
    return Finding(
        "arrival",
        rule.source,
        status,
        f"{rows} for {due:%H:%M}{timing}",
        _SEVERITY.get(status),
        due.date(),
        expected_at=window.expected_at,
        delay_seconds=round(delay.total_seconds()),
    )


def _utc(ticks: Iterable[datetime]) -> Iterator[datetime]:
    return (tick.astimezone(UTC).replace(tzinfo=None) for tick in ticks)
