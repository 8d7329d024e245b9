"""Whether a day is far busier than the days before it. A pure function of one daily series."""

from collections.abc import Iterable
from datetime import date
from math import exp, log
from statistics import fmean, median
from typing import Literal, NamedTuple, SupportsFloat

from usage_assets.config.checks import Volume

_MIN_LIKE_DAYS = 4
# Each turns a measure of spread into the standard deviation of a normal distribution.
_MEDIAN_TO_SIGMA, _MEAN_TO_SIGMA = 1.4826, 1.2533


class Verdict(NamedTuple):
    day: date
    status: Literal["ok", "anomaly", "too_little_history"]
    events: int
    cost_usd: float
    # For an anomaly: the measure that is too high, and its median on days of the same kind.
    measure: Literal["cost", "events"] | None = None
    usual: float = 0

    @property
    def ratio(self) -> float:
        """How many times the usual an anomaly is."""
        return (self.cost_usd if self.measure == "cost" else self.events) / self.usual


def judge_days(
    series: Iterable[tuple[date, int, SupportsFloat | None]], rule: Volume
) -> list[Verdict]:
    """A verdict for each (day, events, cost) of one provider, oldest first.

    A day is judged by earlier days only, so today can be judged while it is under way.
    """
    costs, counts = _History(rule, rule.min_cost_usd), _History(rule, rule.min_events)
    verdicts = []
    for day, events, priced in sorted(series, key=lambda row: row[0]):
        cost, is_weekend = float(priced or 0), day.weekday() >= 5
        if len(counts.days) < rule.min_history_days:
            verdicts.append(Verdict(day, "too_little_history", events, cost))
        elif usual := costs.usual_if_exceeded(cost, is_weekend):
            verdicts.append(Verdict(day, "anomaly", events, cost, "cost", usual))
        elif usual := counts.usual_if_exceeded(events, is_weekend):
            verdicts.append(Verdict(day, "anomaly", events, cost, "events", usual))
        else:
            verdicts.append(Verdict(day, "ok", events, cost))
        costs.add(cost, is_weekend)
        counts.add(events, is_weekend)
    return verdicts


class _History:
    """The logarithms of one measure on the latest days with use, weekdays and weekends apart."""

    def __init__(self, rule: Volume, floor: float) -> None:
        self.rule, self.floor = rule, floor
        self.days: list[bool] = []
        self.logs: tuple[list[float], list[float]] = [], []

    def add(self, value: float, is_weekend: bool) -> None:
        if value > 0:
            self.days.append(is_weekend)
            self.logs[is_weekend].append(log(value))
            if len(self.days) > self.rule.baseline_days:
                del self.logs[self.days.pop(0)][0]

    def usual_if_exceeded(self, value: float, is_weekend: bool) -> float | None:
        if value <= 0 or value < self.floor or len(self.days) < self.rule.min_history_days:
            return None
        kinds = list(self.logs)
        if min(map(len, kinds)) < _MIN_LIKE_DAYS:
            kinds = [kinds[0] + kinds[1]]
        centre = median(kinds[-1 if is_weekend else 0])
        excess = log(value) - centre
        if excess < log(self.rule.min_ratio):
            return None
        centres = list(map(median, kinds))
        # A Saturday spent like a weekday is no runaway.
        if log(value) <= centres[0]:
            return None
        distances = [abs(x - mid) for kind, mid in zip(kinds, centres, strict=True) for x in kind]
        return exp(centre) if excess > self.rule.deviations * _spread(distances) else None


def _spread(distances: list[float]) -> float:
    """Steadier than the median distance alone, and still deaf to a few runaway days."""
    cap = 3 * _MEDIAN_TO_SIGMA * median(distances)
    return _MEAN_TO_SIGMA * fmean([min(distance, cap) for distance in distances])
