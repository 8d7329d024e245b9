"""What is pending or behind: the one module that knows, for runs, warnings and the dashboard."""

from datetime import date
from decimal import Decimal

from usage_assets.ledger import marts
from usage_assets.ledger.days import Days, partition_days
from usage_assets.ledger.normalize import Changes
from usage_assets.ledger.warehouse import Ledger

# Dagster records each asset for each day of a run. This many idle days cost as much as a new run.
LONGEST_GAP_DAYS = 14


def plan_runs(ledger: Ledger, days: Days) -> list[Days]:
    """The runs that materialize what is pending among `days`, oldest first."""
    runs: list[Days] = []
    for (day,) in ledger.db.execute(
        "select distinct day from pending_changes where day between ? and ? order by day", days
    ).fetchall():
        if runs and (day - runs[-1].last).days <= LONGEST_GAP_DAYS:
            runs[-1] = Days(runs[-1].first, day)
        else:
            runs.append(Days(day, day))
    if not runs and ledger.state().imported and not are_current(ledger):
        # A run of any day brings the marts up to date with all days.
        return [Days(days.last, days.last)]
    return runs


def changes(ledger: Ledger, days: Days) -> Changes:
    """What has happened to the events of `days` since they were last materialized."""
    [counts] = ledger.db.execute(
        "select sum(inserted), sum(updated), sum(removed) "
        "from pending_changes where day between ? and ?",
        days,
    ).fetchall()
    return Changes(*(count or 0 for count in counts))


def settle(ledger: Ledger, days: Days) -> None:
    """Forget the changes that all marts hold: those of `days`, and of days with no partition."""
    marks = marts.watermarks(ledger)
    ledger.db.execute(
        "delete from pending_changes "
        "where load_id <= ? and (day between ? and ? or day not between ? and ?)",
        [
            min(marks.get(mart, 0) for mart in marts.MARTS),
            *days,
            *partition_days(ledger.home, ledger.config),
        ],
    )


def totals(ledger: Ledger, days: Days) -> tuple[int, Decimal | None]:
    """The number of events on `days`, and their cost."""
    [(events, cost)] = ledger.db.execute(
        "select count(*), sum(cost_usd) from usage_events where day between ? and ?", days
    ).fetchall()
    return events, cost


def unchanged(events: int, changed: Changes) -> int:
    # One event may have been inserted and then updated while its day was pending.
    return max(0, events - changed.inserted - changed.updated)


def lagging_marts(ledger: Ledger) -> dict[str, int]:
    """For each materialized mart that is behind the events, by how many days."""
    lagging = ledger.db.execute(
        """
        select mart, count(distinct day)
        from mart_watermark
        inner join pending_changes on pending_changes.load_id > mart_watermark.load_id
        group by mart
        order by mart
        """
    )
    return dict(lagging.fetchall())


def are_current(ledger: Ledger) -> bool:
    """Whether marts.duckdb holds every change to the events, by today's models."""
    marks, state = marts.watermarks(ledger), ledger.state()
    last_change = ledger.value("select coalesce(max(load_id), 0) from pending_changes")
    return (
        all(marks.get(mart, -1) >= last_change for mart in marts.MARTS)
        and state.mart_models == marts.project_digest()
        and ledger.home.marts.exists()
        and state.published == marts.edition(ledger)
    )


def days_changed_since(ledger: Ledger, seen: int) -> list[date] | None:
    """The days that loads after `seen` changed, or None if a run has made them forgotten."""
    [(is_known, days)] = ledger.db.execute(
        """
        select
            not exists (from mart_watermark where load_id > $seen) and not exists (
                from loads anti join pending_changes using (load_id) where load_id > $seen
            ),
            (select list(distinct day) from pending_changes where load_id > $seen)
        """,
        {"seen": seen},
    ).fetchall()
    return (days or []) if is_known else None
