"""An exact, lasting ledger of what AI coding agents use and cost."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd

    from usage_assets.reports.frame import ReportFrame
    from usage_assets.reports.query import Report


def report(
    kind: str = "daily",
    *,
    breakdown: str | None = None,
    currency: str | None = None,
    refresh: bool = True,
    **filters: Any,
) -> "ReportFrame | Report":
    """Catch up with the logs and return a report, as `usage-assets report` does.

    `filters` are the fields of `reports.filters.Filters`: `since="2026-05-01", provider="codex"`.
    It is a DataFrame that also has `rows`, `totals`, `notes` and `summary`. Where pandas is not
    installed it has only those. Either way it shows as a table in a notebook.
    """
    from importlib.util import find_spec

    from usage_assets.reports.answer import answer
    from usage_assets.reports.filters import Filters

    chosen = Filters.of(**filters)
    found = answer(kind, chosen, breakdown=breakdown, currency=currency, refresh=refresh).report
    return found.to_pandas() if find_spec("pandas") else found


def read_mart(name: str) -> "pd.DataFrame":
    """Return one of the five published marts. No lock is taken and no file is left open."""
    from usage_assets.reports.published import read_mart

    return read_mart(name)
