"""What a check has to say about one subject, and the log of it."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from decimal import Decimal

from usage_assets import clock
from usage_assets.config.monitors import Severity
from usage_assets.ledger.archive import insert_rows
from usage_assets.ledger.warehouse import Ledger

COLUMNS = ("check", "subject", "day", "status", "detail")
SEVERITIES: tuple[Severity, ...] = ("info", "warning", "error")


@dataclass(frozen=True)
class Finding:
    check: str
    subject: str
    day: date | None
    status: str
    detail: str
    # None if nobody need be told: all is well, or it is history. An error is a current failure.
    severity: Severity | None = None
    # A problem is alerted once for each status and episode.
    episode: str = ""
    expected_at: datetime | None = None
    delay_seconds: int | None = None

    @property
    def is_problem(self) -> bool:
        return self.severity in ("warning", "error")

    def row(self) -> dict[str, object]:
        return {column: getattr(self, column) for column in (*COLUMNS, "severity")}


def store_changes(ledger: Ledger, findings: Sequence[Finding]) -> None:
    """Log what differs from the last check, so that frequent checks cost no space."""
    latest = ledger.db.execute(
        "select check_name, subject, day, expected_at, arg_max(status, rowid) "
        "from check_results group by all"
    )
    known, now = set(latest.fetchall()), clock.now()
    changed = [
        {
            "checked_at": now,
            "check_name": each.check,
            "subject": each.subject,
            "day": each.day,
            "status": each.status,
            "detail": each.detail,
            "expected_at": each.expected_at,
            "delay_seconds": each.delay_seconds,
        }
        for each in findings
        if (each.check, each.subject, each.day, each.expected_at, each.status) not in known
    ]
    if changed:
        insert_rows(ledger, "check_results", changed)


def usd(amount: Decimal | float) -> str:
    return f"${amount:,.2f}"


def duration(span: timedelta) -> str:
    minutes = max(1, round(span.total_seconds() / 60))
    if minutes < 120:
        return f"{minutes} min"
    return f"{minutes / 60:.0f} h" if minutes < 48 * 60 else f"{minutes / (24 * 60):.0f} days"
