"""A plan's limits, as the vendor reported them. Nothing here is estimated from tokens."""

from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

from usage_assets import clock
from usage_assets.config import time_zone
from usage_assets.errors import UserError
from usage_assets.ledger.store.days import ledger_zone
from usage_assets.ledger.store.ledger import Ledger
from usage_assets.reports.dimensions import DIMENSIONS
from usage_assets.reports.filters import Filters, Row
from usage_assets.reports.names import matching
from usage_assets.reports.notes import Aside
from usage_assets.reports.query import Report
from usage_assets.words import duration, window_name

COLUMNS = (
    "provider",
    "account",
    "limit_name",
    "window_minutes",
    "used_percent",
    "resets_at",
    "read_at",
    "age_seconds",
    "runs_out_at",
    "status",
    "title",
)
_FILTERS = ("provider", "account")
# A vendor may reset a limit early, so the window in force is the one that was read last.
_WINDOWS = """
    select
        *,
        read_at = max(read_at) over (partition by provider, account, limit_name, window_minutes)
            as is_latest
    from limit_windows
    order by provider, account, limit_name nulls first, window_minutes, read_at
"""
_NONE_YET = (
    "No limit has been read yet. Codex logs its limits on a ChatGPT plan. Claude Code hands its "
    "own to a status line: `usage-assets setup --statusline`."
)


def current(ledger: Ledger) -> list[Row]:
    """The windows that are open now."""
    return [window for window in _windows(ledger) if window["status"] != "passed"]


def report(ledger: Ledger, filters: Filters, currency: str | None = None) -> Report:
    """The open windows or, given days, each window that was last read on one of them."""
    if unfit := [name for name in DIMENSIONS if name not in _FILTERS and getattr(filters, name)]:
        raise UserError(f"A limit belongs to an agent and an account, not to a {unfit[0]}.")
    windows = every_window = _windows(ledger)
    for name in _FILTERS:
        if typed := getattr(filters, name):
            stored = [window[name] for window in windows]
            wanted = {value for one in typed for value in matching(one, stored)}
            windows = [window for window in windows if window[name] in wanted]
    notes = [] if windows else ["No limit matches these filters." if every_window else _NONE_YET]
    if filters.since or filters.until:
        zone = time_zone(filters.timezone) if filters.timezone else ledger_zone(ledger)
        first, last = filters.since or date.min, filters.until or date.max
        shown = [window for window in windows if first <= _day(window["read_at"], zone) <= last]
    else:
        shown = [window for window in windows if window["status"] != "passed"]
        notes += [
            Aside(
                f"The {window['title']} window reset {duration(clock.now() - window['resets_at'])} "
                "ago, and has not been read since."
            )
            for window in windows
            if window["is_latest"] and window["status"] == "passed"
        ]
    if currency:
        notes.append(Aside(f"Limits are percentages, the same in {currency}."))
    rows = [{name: window[name] for name in COLUMNS} for window in shown]
    return Report("limits", COLUMNS, rows, totals={}, notes=notes)


def _windows(ledger: Ledger) -> list[Row]:
    now, near = clock.now(), ledger.config.checks.limit_percent
    return [
        window | {"title": _title(window)} | _outlook(window, now, near)
        for window in ledger.rows(_WINDOWS)
    ]


def _title(window: Row) -> str:
    """For example "codex 5-hour" or "claude (work) weekly"."""
    account = None if window["account"] == "default" else f"({window['account']})"
    words = window["provider"], account, window["limit_name"], window_name(window["window_minutes"])
    return " ".join(filter(None, words))


def _outlook(window: Row, now: datetime, near_percent: float) -> Row:
    used, runs_out_at = window["used_percent"], None
    if window["resets_at"] <= now or not window["is_latest"]:
        status = "passed"
    elif used >= 100:
        status, runs_out_at = "reached", window["read_at"]
    else:
        status, runs_out_at = "near" if used >= near_percent else "ok", _runs_out_at(window, now)
    age = max(0, int((now - window["read_at"]).total_seconds()))
    return {"age_seconds": age, "runs_out_at": runs_out_at, "status": status}


def _runs_out_at(window: Row, now: datetime) -> datetime | None:
    """At the mean pace since the window opened. Each call brings a reading, so silence is rest."""
    length = timedelta(minutes=window["window_minutes"])
    opened_at: datetime = window["resets_at"] - length
    if now <= opened_at or window["used_percent"] <= 100 * (now - opened_at) / length:
        return None
    lasts: timedelta = (now - opened_at) * (100 / window["used_percent"])
    return (opened_at + lasts).replace(microsecond=0)


def _day(instant: datetime, zone: ZoneInfo) -> date:
    return instant.replace(tzinfo=UTC).astimezone(zone).date()
