"""An exact, lasting ledger of what AI coding agents use and cost."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd


def read_mart(name: str) -> "pd.DataFrame":
    """Return one of the five published marts. No lock is taken and no file is left open."""
    from usage_assets.reports.marts import read_mart

    return read_mart(name)
