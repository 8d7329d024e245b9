"""All checks in one pass, with their alerts: what `check` and Dagster's checks both call."""

from collections.abc import Iterator
from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

from filelock import FileLock

from usage_assets import clock
from usage_assets.checks import alerts, anomalies, arrivals, digest, gaps, late_data
from usage_assets.checks.results import store_changes
from usage_assets.config import Config
from usage_assets.config.checks import Arrival, DeltaTable, Severity
from usage_assets.errors import UserError
from usage_assets.finding import Finding
from usage_assets.home import Home
from usage_assets.ledger.archive.logs import Progress
from usage_assets.ledger.store.days import expected_zone, ledger_zone, today
from usage_assets.ledger.store.ledger import Ledger
from usage_assets.ledger.warehouse import open_ledger
from usage_assets.load import load
from usage_assets.money import reconcile
from usage_assets.readers.reader import agents_read
from usage_assets.reports import limits
from usage_assets.reports.budgets import all_budgets
from usage_assets.words import counted, dollars

_BUDGET_SEVERITY: dict[str, Severity] = {
    "no_match": "warning",
    "incomplete": "warning",
    "at_risk": "warning",
    "over": "error",
}
_LIMIT_SEVERITY: dict[str, Severity] = {"near": "warning", "reached": "error"}


def run_checks(home: Home, config: Config, progress: Progress | None = None) -> list[Finding]:
    """Catch up, judge, store what changed, and send the alerts that are owed."""
    # A lock of its own makes two checks take turns, and leaves the warehouse free during sends.
    with FileLock(home.own("checks.lock")):
        findings = list(_delta_tables(config, expected_zone(home, config)))
        with open_ledger(home, config) as ledger:
            load(ledger, progress=progress)
            with ledger.transaction():
                findings += _ledger(ledger)
                store_changes(ledger, findings)
                alerts.raise_alerts(ledger, findings)
                owed = alerts.undelivered(ledger)
            digests = digest.owed(ledger)
        if alerts.destinations(config.alerts):
            from usage_assets.checks.delivery import deliver

            findings += deliver(home, config, owed)
        if digests:
            findings += digest.send(home, digests)
    return findings


def judge_offline(ledger: Ledger) -> list[Finding]:
    """The ledger as it stands, and what the last check found of all that needs the network."""
    with ledger.transaction():
        findings = list(_ledger(ledger))
    tables = set(map(str.lower, ledger.config.checks.tables))
    findings += [
        each
        for each in alerts.open_problems(ledger)
        if each.check in ("arrival", "volume") and each.subject.lower() in tables
    ]
    if owed := ledger.value("select count(*) from alerts where owed_to != []"):
        detail = f"{counted(owed, 'alert')} to retry at next check"
        findings.append(Finding("alerts", "URLs", "undelivered", detail, "warning"))
    return findings


def _ledger(ledger: Ledger) -> Iterator[Finding]:
    checks, zone, now = ledger.config.checks, ledger_zone(ledger), clock.now()
    since = now - timedelta(days=checks.current_days)
    late_data.classify_loads(ledger, zone.key)
    tables = set(map(str.lower, checks.tables))
    for rule in checks.arrivals:
        if rule.source.lower() not in tables:
            yield from _arrivals_of_agent(ledger, rule, zone, now)
    yield from gaps.silent_machines(ledger)
    yield from anomalies.volume_of_agents(ledger, today(zone), since)
    yield from _budgets(ledger, today(zone))
    yield from _limits(ledger, zone)
    yield from reconcile.findings(ledger)
    yield from late_data.backfills(ledger, since)
    yield from late_data.restated_days(ledger, since)
    yield from gaps.lost_calls(ledger)
    yield from gaps.impossible_calls(ledger)
    yield from gaps.unread_logs(ledger)
    yield from gaps.unpriced_models(ledger)


def _arrivals_of_agent(
    ledger: Ledger, rule: Arrival, zone: ZoneInfo, now: datetime
) -> list[Finding]:
    provider, agents = rule.source.lower(), agents_read()
    is_archived = "select exists (from record_counts where provider = ?)"
    if provider not in agents and not ledger.value(is_archived, [provider]):
        known = ", ".join(sorted([*agents, *ledger.config.checks.tables]))
        detail = f"no agent or table has this name; use one of {known}"
        return [Finding("arrival", rule.source, "error", detail, "error")]
    windows = arrivals.recent_windows(rule, zone, now)
    batches = arrivals.batches_of_agent(ledger, provider, windows[0].opens_at)
    return arrivals.judge_arrivals(rule, windows, batches, zone, now)


def _budgets(ledger: Ledger, day: date) -> Iterator[Finding]:
    for budget in all_budgets(ledger, day):
        detail = f"{dollars(budget.cost_usd)} of {dollars(budget.limit_usd)}"
        if budget.projected_usd != budget.cost_usd:
            detail += f", on course for {dollars(budget.projected_usd)}"
        if budget.unpriced_events:
            detail += f", without {counted(budget.unpriced_events, 'unpriced event')}"
        if budget.note:
            detail += f". {budget.note}"
        severity = _BUDGET_SEVERITY.get(budget.status)
        start = budget.first_day
        # A misspelt name is one problem, not a new one in each period.
        episode = "" if budget.status == "no_match" else str(start)
        yield Finding(
            "budget", budget.name, budget.status, detail, severity, start, episode=episode
        )


def _limits(ledger: Ledger, zone: ZoneInfo) -> Iterator[Finding]:
    for window in limits.current(ledger):
        resets = window["resets_at"].replace(tzinfo=UTC).astimezone(zone)
        detail = f"{window['used_percent']:.0f}% used; resets {resets:%b %d %H:%M}"
        status = window["status"]
        # The first reading tells one window from the next: the time of the reset drifts.
        episode = str(window["first_read_at"])
        severity = _LIMIT_SEVERITY.get(status)
        yield Finding("limit", window["title"], status, detail, severity, episode=episode)


def _delta_tables(config: Config, zone: ZoneInfo) -> Iterator[Finding]:
    rules = {rule.source.lower(): rule for rule in config.checks.arrivals}
    for name, table in config.checks.tables.items():
        rule = rules.get(name.lower())
        try:
            yield from _delta_table(name, table, rule, config, zone)
        except UserError as error:
            # Under the checks that could not run, so that their problems do not seem to end.
            if rule:
                yield Finding("arrival", rule.source, "error", str(error), "error")
            if table.timestamp_column or not rule:
                yield Finding("volume", name, "error", str(error), "error")


def _delta_table(
    name: str, table: DeltaTable, rule: Arrival | None, config: Config, zone: ZoneInfo
) -> list[Finding]:
    from usage_assets.lake.connector import open_table

    if not rule and not table.timestamp_column:
        raise UserError("nothing to check: give it a timestamp_column or an expected arrival")
    findings: list[Finding] = []
    with open_table(table.uri, table.storage_options) as delta:
        if rule:
            # A writer that logs no row counts has still delivered.
            batches = [
                (commit["committed_at"], rule.min_rows if rows is None else rows)
                for commit in delta.commits()
                if commit["committed_at"] and (rows := commit["rows_added"]) != 0
            ]
            now = clock.now()
            windows = arrivals.recent_windows(rule, zone, now)
            findings += arrivals.judge_arrivals(rule, windows, batches, zone, now)
        if table.timestamp_column:
            counts, last = delta.daily_counts(table.timestamp_column, zone.key), today(zone)
            series: anomalies.Series = [(day, n, None) for day, n in counts.items() if day <= last]
            findings += anomalies.judge_volume(name, series, config.checks, last, noun="row")
    return findings
