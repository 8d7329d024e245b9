"""An in-memory `usage_events`, summed to a day of a session: the finest grain on the page."""

from datetime import date, datetime

from usage_assets.ledger.store.database import to_json
from usage_assets.ledger.store.ledger import Ledger
from usage_assets.marts.freshness import days_changed_since
from usage_assets.reports.columns import SUMS
from usage_assets.reports.dimensions import ATTRIBUTES, JOINED
from usage_assets.reports.filters import Filters, select

# DuckDB reclaims deleted rows in memory only when their table is replaced.
MOST_DELETED_ROWS = 200_000

_SUMS = f"""
    select day, {", ".join(ATTRIBUTES)}, min(ts) as ts, {SUMS}
    from ({select(Filters()).sql})
    where {{condition}}
    group by all
"""
# The lower limit lets DuckDB skip the older blocks.
_ON_DAYS = "day >= $first and list_contains($days::json::date[], day)"
# A restored warehouse lacks our last load, or has another under its number.
_LAST_CHANGE = "select max((load_id, loaded_at)), bool_or(load_id = ? and loaded_at = ?) from loads"


def copy_lookups(ledger: Ledger) -> None:
    for table in ("aliases", *(table for table, _ in JOINED.values())):
        ledger.execute(f"create or replace table memory.{table} as from {table}")


class Rollup:
    def __init__(self) -> None:
        # As of the last copy: the latest load, and the latest that changed an event.
        self._seen = 0
        self._last_change: tuple[int, datetime] | None = None
        self._deleted = 0

    def update(self, ledger: Ledger) -> bool:
        """Copy what has changed since the last call, whichever process loaded it. True if any."""
        [(last_change, is_same_history)] = ledger.execute(
            _LAST_CHANGE, self._last_change or (None, None)
        ).fetchall()
        if has_changed := last_change is None or last_change != self._last_change:
            days = is_same_history and days_changed_since(ledger, self._seen)
            if days and self._deleted < MOST_DELETED_ROWS:
                self._copy_days(ledger, days)
            else:
                self._copy_all(ledger)
        self._seen, self._last_change = ledger.state().load, last_change
        return has_changed

    def _copy_all(self, ledger: Ledger) -> None:
        sums = _SUMS.format(condition="true")
        # A login reads only some people's rows.
        ledger.execute(
            f"create or replace table memory.usage_events as {sums} order by person, day"
        )
        self._deleted = 0

    def _copy_days(self, ledger: Ledger, days: list[date]) -> None:
        chosen = {"first": min(days), "days": to_json(days)}
        with ledger.transaction():
            delete = f"delete from memory.usage_events where {_ON_DAYS}"
            self._deleted += ledger.value(delete, chosen)
            sums = _SUMS.format(condition=_ON_DAYS)
            ledger.execute(f"insert into memory.usage_events {sums}", chosen)
