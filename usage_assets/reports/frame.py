"""A report as a DataFrame. No command imports this module, since pandas is slow to load."""

from datetime import date, datetime
from decimal import Decimal
from typing import TYPE_CHECKING, Self

import pandas as pd

from usage_assets.reports.filters import Row
from usage_assets.reports.notebook import with_notes

if TYPE_CHECKING:
    from usage_assets.reports.query import Report


class ReportFrame(pd.DataFrame):
    """The rows that CSV gives, with money as floats.

    What pandas makes of it is a plain DataFrame, so no slice carries the totals of the whole.
    """

    # As on a Report, with exact dollars.
    rows: list[Row]
    totals: Row
    notes: list[str]
    summary: Row
    _metadata = ["rows", "totals", "notes", "summary"]

    @classmethod
    def of(cls, found: "Report") -> Self:
        columns, rows = found.flat()
        frame = cls(rows, columns=list(columns))
        for name in columns:
            value = next((row[name] for row in rows if row[name] is not None), None)
            if isinstance(value, Decimal) or name.endswith("_usd"):
                frame[name] = frame[name].astype(float)
            elif isinstance(value, date):
                frame[name] = pd.to_datetime(frame[name], utc=isinstance(value, datetime))
        for name in cls._metadata:
            setattr(frame, name, getattr(found, name))
        return frame

    def _repr_html_(self) -> str | None:
        table = super()._repr_html_()  # type: ignore[misc]
        return table and with_notes(table, self.notes)
