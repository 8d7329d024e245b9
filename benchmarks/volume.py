"""How often the volume rule is wrong, on invented years: `python -m benchmarks.volume`."""

from collections.abc import Iterable
from datetime import date, timedelta
from random import Random
from typing import NamedTuple

from usage_assets.checks.volume import judge_days
from usage_assets.config.checks import Volume

# The defaults were chosen on seeds below 100.
HELD_OUT_SEEDS = range(1000, 1200)
NOISES = (0.3, 0.5, 0.7, 0.8, 1.0)


class Rates(NamedTuple):
    ordinary_flagged: float
    tenfold_flagged: float


def noisy_year(seed: int, noise: float) -> list[tuple[date, int, float, bool]]:
    """Day, events, cost and whether it was made tenfold. `noise` is the sigma of log cost."""
    dice = Random(seed)
    usual_events, growth = dice.uniform(300, 1500), dice.uniform(1, 2)
    year = []
    for number in range(365):
        day = date(2025, 1, 1) + timedelta(days=number)
        is_weekend, is_tenfold = day.weekday() >= 5, dice.random() < 0.02
        if dice.random() < (0.5 if is_weekend else 0.08):
            continue
        level = usual_events * growth ** (number / 365) * (0.3 if is_weekend else 1)
        events = level * dice.lognormvariate(0, 0.96 * noise) * (10 if is_tenfold else 1)
        cost = events * 0.05 * dice.lognormvariate(0, 0.28 * noise)
        year.append((day, max(1, round(events)), cost, is_tenfold))
    return year


def error_rates(seeds: Iterable[int], noise: float, rule: Volume) -> Rates:
    """Shares of the days with use and with enough history."""
    flags: tuple[list[bool], list[bool]] = [], []
    for seed in seeds:
        year = noisy_year(seed, noise)
        for row, verdict in zip(year, judge_days([row[:3] for row in year], rule), strict=True):
            if verdict.status != "too_little_history":
                flags[row[3]].append(verdict.status == "anomaly")
    return Rates(*(sum(kind) / len(kind) for kind in flags))


if __name__ == "__main__":
    print("| Noise | Ordinary days flagged | Tenfold days flagged |\n|--:|--:|--:|")
    for sigma in NOISES:
        ordinary, tenfold = error_rates(HELD_OUT_SEEDS, sigma, Volume())
        print(f"| {sigma} | {ordinary:.1%} | {tenfold:.1%} |")
