"""Ranges of days, and the days that have a partition."""

from datetime import date, timedelta
from typing import NamedTuple

from usage_assets.config import Config
from usage_assets.home import Home
from usage_assets.ledger.settings import expected_zone, today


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

    def each(self) -> list[date]:
        return [self.first + timedelta(days=number) for number in range(self.length)]

    def __str__(self) -> str:
        return f"{self.first}" if self.first == self.last else f"{self.first} to {self.last}"


ALL_DAYS = Days(date(1969, 1, 1), date(3001, 1, 1))


def partition_days(home: Home, config: Config) -> Days:
    last = today(expected_zone(home, config))
    return Days(min(config.start_date, last), last)
