"""The days that loads have changed and no run has materialized, and the runs that they need."""

from datetime import date
from decimal import Decimal
from typing import NamedTuple

from usage_assets.config import Config
from usage_assets.home import Home
from usage_assets.ledger import marts
from usage_assets.ledger.normalize import Load
from usage_assets.ledger.settings import expected_zone, today
from usage_assets.ledger.warehouse import Ledger

# Dagster records each asset for each day of a run. This many idle days cost as much as a new run.
LONGEST_GAP_DAYS = 14


class Days(NamedTuple):
    """A range of days, both ends included."""

    first: date
    last: date

    def within(self, other: "Days") -> "Days":
        """The days in both ranges. If there is none, `first` is after `last`."""
        return Days(max(self.first, other.first), min(self.last, other.last))

    @property
    def length(self) -> int:
        return max(0, (self.last - self.first).days + 1)

    def __str__(self) -> str:
        return f"{self.first}" if self.first == self.last else f"{self.first} to {self.last}"


def partition_days(home: Home, config: Config) -> Days:
    """The days that have a partition."""
    last = today(expected_zone(home, config))
    return Days(min(config.start_date, last), last)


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
    if not runs and "imported" in ledger.state() and not marts.are_current(ledger):
        # A run of any day brings the marts up to date with all days.
        return [Days(days.last, days.last)]
    return runs


def changes(ledger: Ledger, days: Days) -> Load:
    """What has happened to the events of `days` since they were last materialized."""
    [counts] = ledger.db.execute(
        "select sum(inserted), sum(updated), sum(removed) "
        "from pending_changes where day between ? and ?",
        days,
    ).fetchall()
    return Load(*(count or 0 for count in counts))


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


def unchanged(events: int, changed: Load) -> int:
    # One event may have been inserted and then updated while its day was pending.
    return max(0, events - changed.inserted - changed.updated)
