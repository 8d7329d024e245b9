"""Figures, times and paths as people read them."""

import os
from collections.abc import Mapping
from datetime import timedelta
from decimal import ROUND_HALF_UP, Decimal
from pathlib import Path

_CENT = Decimal("0.01")


def dollars(amount: Decimal | float | None) -> str:
    if amount is None:
        return "-"
    if 0 < amount < _CENT / 2:
        return "<$0.01"
    cents = Decimal(amount).quantize(_CENT, ROUND_HALF_UP)
    return f"{'-' if cents < 0 else ''}${abs(cents):,}"


def exact(number: int) -> str:
    return f"{number:,}"


def rounded(number: int) -> str:
    """For example 950, 12.3K or 4.0B."""
    if number < 1000:
        return str(number)
    for power, unit in enumerate("KMB", 1):
        if (scaled := round(number / 1000**power, 1)) < 1000:
            return f"{scaled}{unit}"
    return f"{number / 1000**4:,.1f}T"


def from_home(path: str) -> str:
    """A path with ~ for the home folder."""
    home = str(Path.home())
    return f"~{path.removeprefix(home)}" if path.startswith(home + os.sep) else path


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def counts(numbers: Mapping[str, int]) -> str:
    """Such as "2 skipped lines, 1 failed reader", leaving out those that are zero."""
    return ", ".join(counted(number, noun) for noun, number in numbers.items() if number)


def duration(span: timedelta) -> str:
    minutes = max(1, round(span.total_seconds() / 60))
    if minutes < 120:
        return f"{minutes} min"
    return f"{minutes / 60:.0f} h" if minutes < 48 * 60 else f"{minutes / (24 * 60):.0f} days"


def window_name(minutes: int) -> str:
    """The length of a limit's window, such as "5-hour" or "weekly"."""
    named = {24 * 60: "daily", 7 * 24 * 60: "weekly", 30 * 24 * 60: "monthly"}
    return named.get(minutes) or f"{minutes / 60:.3g}-hour"
