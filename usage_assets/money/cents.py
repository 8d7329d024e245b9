"""Exact amounts as whole cents that still add up."""

from collections.abc import Sequence
from decimal import ROUND_FLOOR, ROUND_HALF_UP, Decimal

CENT = Decimal("0.01")


def to_cents(amount: Decimal) -> Decimal:
    # Adding zero turns a negative zero into a plain one.
    return amount.quantize(CENT, ROUND_HALF_UP) + 0


def apportion(total: Decimal, parts: Sequence[Decimal]) -> list[Decimal]:
    """The parts in cents that sum to `total`, which is their sum rounded up or down.

    Each is rounded down, and the spare cents go to those that lost the most.
    """
    shares = [part.quantize(CENT, ROUND_FLOOR) + 0 for part in parts]
    neediest = sorted(range(len(parts)), key=lambda place: shares[place] - parts[place])
    spare = int((total - sum(shares)) / CENT)
    for turn in range(abs(spare)):
        place = neediest[(turn if spare > 0 else -1 - turn) % len(parts)]
        shares[place] += CENT if spare > 0 else -CENT
    return shares
