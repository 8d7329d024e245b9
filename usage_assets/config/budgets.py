"""[budgets]: limits on list-price cost, overall and for each project."""

from decimal import Decimal
from typing import Annotated

import msgspec

from usage_assets.config.section import Section


class Limits(Section, frozen=True):
    daily_usd: Decimal | None = None
    monthly_usd: Decimal | None = None

    def __post_init__(self) -> None:
        for limit in (self.daily_usd, self.monthly_usd):
            if limit is not None and not (limit.is_finite() and limit > 0):
                raise ValueError(f"A budget is a number of dollars above 0, not {limit}")


class Budgets(Limits, frozen=True):
    # In a month that is too short for it, the period starts on the month's last day.
    billing_start_day: Annotated[int, msgspec.Meta(ge=1, le=31)] = 1
    # By any name that --project takes.
    projects: dict[str, Limits] = {}
