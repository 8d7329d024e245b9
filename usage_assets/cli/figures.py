"""Figures as people read them."""

from decimal import ROUND_HALF_UP, Decimal

_CENT = Decimal("0.01")


def dollars(amount: Decimal | None) -> str:
    if amount is None:
        return "-"
    if 0 < amount < _CENT / 2:
        return "<$0.01"
    cents = amount.quantize(_CENT, ROUND_HALF_UP)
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
