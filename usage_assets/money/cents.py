"""Exact amounts as whole cents that still add up."""

from collections.abc import Mapping, Sequence
from decimal import ROUND_FLOOR, ROUND_HALF_UP, Decimal

CENT = Decimal("0.01")


def to_cents(amount: Decimal) -> Decimal:
    # Adding zero turns a negative zero into a plain one.
    return amount.quantize(CENT, ROUND_HALF_UP) + 0


def apportion(
    total: Decimal, parts: Sequence[Decimal], wishes: Mapping[int, Decimal] | None = None
) -> list[Decimal]:
    """The parts in cents that sum to `total`, which is their sum rounded up or down.

    Each is rounded down, and the spare cents go to those that lost the most. `wishes` has, by
    their places, what some parts should come to if the sum allows it.
    """
    shares = [part.quantize(CENT, ROUND_FLOOR) + 0 for part in parts]

    def need(place: int) -> tuple[bool, Decimal]:
        wished = (wishes or {}).get(place, parts[place])
        return parts[place] == shares[place], shares[place] - wished

    spare = int((total - sum(shares)) / CENT)
    for place in sorted(range(len(parts)), key=need)[:spare]:
        shares[place] += CENT
    return shares
