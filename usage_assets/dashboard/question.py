"""What a page's URL asks for: a period and filters."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date, timedelta
from urllib.parse import parse_qsl

from usage_assets.errors import UserError
from usage_assets.reports.columns import NAMED
from usage_assets.reports.filters import Filters

PERIODS = {"7d": 7, "30d": 30, "90d": 90, "1y": 365, "all": None}
DEFAULT_PERIOD = "30d"
STACKS = ("model", "provider")
YEARS = range(1970, 3000)
_KEYS = ("period", "since", "until", "stack", *NAMED)


@dataclass(frozen=True)
class Period:
    since: date
    until: date
    # Which of PERIODS it is, if any.
    name: str | None = None
    note: str | None = None

    @property
    def days(self) -> int:
        return (self.until - self.since).days + 1


@dataclass(frozen=True)
class Question:
    filters: Filters
    period: str | None = None
    stack: str = STACKS[0]

    @classmethod
    def parse(cls, query: str) -> "Question":
        given = defaultdict(list)
        for key, value in parse_qsl(query):
            if key not in _KEYS:
                raise UserError(f"{key!r} is not a filter. Choose from: {', '.join(_KEYS)}.")
            given[key].append(value)
        last = {key: values[-1].strip().lower() for key, values in given.items()}
        for key, choices in (("period", PERIODS), ("stack", STACKS)):
            if key in last and last[key] not in choices:
                raise UserError(f"{last[key]!r} is not a {key}. Choose from: {', '.join(choices)}.")
        if "period" in last and "since" in last:
            raise UserError("Give a period or a first day (since), not both.")
        filters = Filters.of(
            since=last.get("since"), until=last.get("until"), **{key: given[key] for key in NAMED}
        )
        for day in (filters.since, filters.until):
            if day and day.year not in YEARS:
                raise UserError(f"{day} is not between the years {YEARS[0]} and {YEARS[-1]}.")
        return cls(filters, last.get("period"), last.get("stack", STACKS[0]))

    def period_among(self, used: list[date], today: date) -> Period:
        """The days to show, given the days with use in order."""
        since, until = self.filters.since, self.filters.until
        if since:
            return Period(since, until or max(since, today))
        name = self.period or DEFAULT_PERIOD
        if (days := PERIODS[name]) is None:
            last = until or max([today, *used[-1:]])
            return Period(min([last, *used[:1]]), last, None if until else name)
        span = timedelta(days=days - 1)
        if until:
            return Period(until - span, until)
        latest = max((day for day in used if day <= today), default=today)
        if self.period is None and latest < today - span:
            note = f"No use in the last {days} days, so these are the {days} up to the last use."
            return Period(latest - span, latest, note=note)
        return Period(today - span, today, name)
