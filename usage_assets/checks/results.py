"""The results of checks, as rows to show and as a log of changes."""

from collections.abc import Sequence

from usage_assets import clock
from usage_assets.finding import Finding
from usage_assets.ledger.store.ledger import Ledger, insert_rows

COLUMNS = ("check", "subject", "day", "status", "detail")


def as_row(finding: Finding) -> dict[str, object]:
    return {column: getattr(finding, column) for column in (*COLUMNS, "severity")}


def store_changes(ledger: Ledger, findings: Sequence[Finding]) -> None:
    """Log what differs from the last check, so that frequent checks cost no space."""
    latest = ledger.execute(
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
