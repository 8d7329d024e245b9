"""Turns changes of state into rows of `alerts`, each owed to the destinations of the day."""

from collections.abc import Sequence
from hashlib import blake2b
from typing import Any, get_args

from usage_assets import clock
from usage_assets.config.checks import Alerts, Severity
from usage_assets.finding import Finding
from usage_assets.ledger.store.ledger import Ledger, insert_rows

Alert = dict[str, Any]

SEVERITIES = get_args(Severity)
RECOVERED = "recovered"


def destinations(config: Alerts) -> dict[str, str]:
    """Each URL, by a digest that is safe to store."""
    urls = map(str.strip, [config.urls] if isinstance(config.urls, str) else config.urls)
    return {blake2b(url.encode(), digest_size=8).hexdigest(): url for url in urls if url}


def open_problems(ledger: Ledger) -> list[Finding]:
    """As of the last check."""
    rows = ledger.execute(
        "select check_name, subject, status, detail, severity, day, episode from alerts "
        "where is_open order by alert_id"
    )
    return [Finding(*row) for row in rows.fetchall()]


def raise_alerts(ledger: Ledger, findings: Sequence[Finding]) -> None:
    """Compare all findings with the open alerts. Call it inside a transaction."""
    known = {
        (alert["check_name"], alert["subject"], alert["episode"], alert["status"]): alert
        for alert in ledger.rows("from alerts where is_open order by alert_id")
    }
    current = {(f.check, f.subject, f.episode, f.status): f for f in findings if f.severity}
    ended = [alert for key, alert in known.items() if key not in current]
    news = [finding for key, finding in current.items() if key not in known]
    news += _recoveries(ended, findings)
    if ended:
        ledger.execute(
            "update alerts set is_open = false where list_contains(?, alert_id)",
            [[alert["alert_id"] for alert in ended]],
        )
    if news:
        last_id = ledger.value("select coalesce(max(alert_id), 0) from alerts")
        rows = [_alert(n, each, ledger.config.alerts) for n, each in enumerate(news, last_id + 1)]
        insert_rows(ledger, "alerts", rows)


def undelivered(ledger: Ledger) -> list[Alert]:
    """The alerts that are still owed, oldest first, after following any edit of the URLs."""
    config, owed = ledger.config.alerts, []
    for alert in ledger.rows("from alerts where is_open or owed_to != [] order by alert_id"):
        wanted = [key for key in _audience(alert, config) if key not in alert["delivered_to"]]
        # A new URL hears of problems that last, and of what the URL that it replaces was owed.
        if not alert["is_open"] and set(alert["owed_to"]) <= set(wanted):
            wanted = alert["owed_to"]
        if wanted != alert["owed_to"]:
            ledger.execute(
                "update alerts set owed_to = ? where alert_id = ?", [wanted, alert["alert_id"]]
            )
        if wanted:
            owed.append(alert | {"owed_to": wanted})
    return owed


def mark_delivered(ledger: Ledger, alert: Alert, destination: str) -> None:
    ledger.execute(
        "update alerts set delivered_to = list_append(delivered_to, $to), "
        "owed_to = [other for other in owed_to if other != $to] where alert_id = $id",
        {"to": destination, "id": alert["alert_id"]},
    )


def _recoveries(ended: list[Alert], findings: Sequence[Finding]) -> list[Finding]:
    """One for each subject whose last problem has ended."""
    troubled = {(each.check, each.subject) for each in findings if each.is_problem}
    recoveries = {}
    for alert in sorted(ended, key=lambda alert: SEVERITIES.index(alert["severity"])):
        check, subject = key = alert["check_name"], alert["subject"]
        if alert["severity"] != "info" and key not in troubled:
            detail = f"was {alert['status']}: {alert['detail']}"
            recoveries[key] = Finding(
                check, subject, RECOVERED, detail, alert["severity"], alert["day"]
            )
    return list(recoveries.values())


def _alert(alert_id: int, finding: Finding, config: Alerts) -> Alert:
    alert = {
        "alert_id": alert_id,
        "raised_at": clock.now(),
        "check_name": finding.check,
        "subject": finding.subject,
        "episode": finding.episode,
        "day": finding.day,
        "status": finding.status,
        "severity": finding.severity,
        "detail": finding.detail,
        "is_open": finding.status != RECOVERED,
        "delivered_to": [],
    }
    return alert | {"owed_to": _audience(alert, config)}


def _audience(alert: Alert, config: Alerts) -> list[str]:
    is_wanted = SEVERITIES.index(alert["severity"]) >= SEVERITIES.index(config.min_severity)
    return list(destinations(config)) if is_wanted else []
