"""Runaway days, and which of them are news."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from datetime import date, datetime
from decimal import Decimal

from usage_assets.checks.volume import Verdict, judge_days
from usage_assets.config.checks import Checks, Severity
from usage_assets.finding import Finding
from usage_assets.ledger.store.ledger import Ledger
from usage_assets.words import counted, dollars

Series = list[tuple[date, int, Decimal | None]]

# Each day as it is, and as it was before the late files that have just come.
_DAYS = """
    with totals as (
        select provider, day, count(*) as events, sum(cost_usd) as cost_usd
        from usage_events
        where day <= $today
        group by provider, day
    ),

    earlier as (
        select
            provider,
            day,
            arg_min(events_before, load_id) as events_before,
            arg_min(cost_before_usd, load_id) as cost_before_usd
        from restatements
        where cause = 'late_file' and recorded_at > $since
        group by provider, day
    )

    select provider, day, events, cost_usd, events_before, cost_before_usd
    from totals
    left join earlier using (provider, day)
    order by provider, day
"""


def volume_of_agents(ledger: Ledger, today: date, since: datetime) -> Iterator[Finding]:
    checks = ledger.config.checks
    now: dict[str, Series] = defaultdict(list)
    before: dict[str, Series] = defaultdict(list)
    restated: dict[str, set[date]] = defaultdict(set)
    rows = ledger.execute(_DAYS, {"today": today, "since": since}).fetchall()
    for provider, day, events, cost, events_before, cost_before in rows:
        now[provider].append((day, events, cost))
        if events_before is None:
            before[provider].append((day, events, cost))
        else:
            before[provider].append((day, events_before, cost_before))
            restated[provider].add(day)
    for provider, series in now.items():
        earlier = judge_days(before[provider], checks.volume) if restated[provider] else []
        known = {verdict.day for verdict in earlier if verdict.status == "anomaly"}
        yield from judge_volume(provider, series, checks, today, restated[provider] - known)


def judge_volume(
    subject: str,
    series: Series,
    checks: Checks,
    today: date,
    just_brought: Collection[date] = (),
    noun: str = "event",
) -> Iterator[Finding]:
    """The latest day and every anomaly, newest first. Only a recent or new one is a failure."""
    verdicts = judge_days(series, checks.volume)
    for verdict in reversed(verdicts):
        day, is_anomaly = verdict.day, verdict.status == "anomaly"
        if not is_anomaly and verdict is not verdicts[-1]:
            continue
        is_current = (today - day).days < checks.current_days or day in just_brought
        detail = _describe(verdict, noun)
        if verdict.status == "too_little_history":
            needed = checks.volume.min_history_days
            detail += f"; {len(verdicts) - 1} of {needed} earlier days"
        elif is_anomaly and not is_current:
            detail += " (past)"
        severity: Severity | None = "error" if is_anomaly and is_current else None
        yield Finding("volume", subject, verdict.status, detail, severity, day, episode=str(day))


def _describe(verdict: Verdict, noun: str) -> str:
    events, cost = counted(verdict.events, noun), dollars(verdict.cost_usd)
    if verdict.measure == "cost":
        return f"{cost}, {verdict.ratio:.1f}x the usual {dollars(verdict.usual)}"
    if verdict.measure == "events":
        return f"{events}, {verdict.ratio:.1f}x the usual {verdict.usual:,.0f}"
    return f"{events}, {cost}" if verdict.cost_usd else events
