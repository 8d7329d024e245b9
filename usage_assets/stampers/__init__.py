"""The stamper contract, and the two neutral stampers that ship. None runs unless it is named."""

import platform
from collections.abc import Callable
from typing import Any

from usage_assets import clock
from usage_assets.home import Home
from usage_assets.last_good import working_config

Page = list[dict[str, Any]]
Stamper = Callable[[Page], Page]


def audit() -> Stamper:
    """Adds `_synced_at`, and `_source`: the agent and the machine whose logs held the call."""

    def stamp(page: Page) -> Page:
        now, here = clock.now(), platform.node()
        return [
            row | {"_synced_at": now, "_source": f"{row['provider']}@{row['machine'] or here}"}
            for row in page
        ]

    return stamp


def labels() -> Stamper:
    """Adds a constant column for each key of `[etl.labels]`."""
    constants = working_config(Home.locate()).etl.labels
    if not constants:
        raise ValueError("the config has no [etl.labels]")
    return lambda page: [row | constants for row in page]
