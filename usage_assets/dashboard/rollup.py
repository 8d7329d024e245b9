"""An in-memory `usage_events`, summed to a day of a session: the finest grain on the page."""

from datetime import date

from usage_assets.ledger import marts
from usage_assets.ledger.warehouse import Ledger
from usage_assets.reports.filters import as_json

# Columns besides those of the events, which say how many events a row stands for.
EXTRA_COLUMNS = ("events", "unpriced_events")
# DuckDB reclaims deleted rows in memory only when their table is replaced.
MOST_DELETED_ROWS = 200_000

_SUMS = """
    select
        day, provider, account, session_id, project, git_branch, is_subagent, model, speed,
        person, machine,
        min(ts) as ts,
        count(*) as events,
        count(*) - count(cost_usd) as unpriced_events,
        sum(input_tokens)::bigint as input_tokens,
        sum(output_tokens)::bigint as output_tokens,
        sum(cache_read_tokens)::bigint as cache_read_tokens,
        sum(cache_create_tokens)::bigint as cache_create_tokens,
        sum(cost_usd) as cost_usd,
        sum(cache_savings_usd) as cache_savings_usd
    from usage_events
    where {condition}
    group by
        day, provider, account, session_id, project, git_branch, is_subagent, model, speed,
        person, machine, cost_usd is null
"""
# The lower limit lets DuckDB skip the older blocks.
_ON_DAYS = "day >= $first and day in (select unnest($days::json::date[]))"


class Rollup:
    def __init__(self) -> None:
        self._load = 0
        # The latest row of `loads` at the last copy. A restored warehouse lacks it.
        self._landmark = ""
        self._deleted = 0

    def update(self, ledger: Ledger) -> None:
        """Copy what has changed since the last call, whichever process loaded it."""
        [(load, landmark, has_landmark)] = ledger.db.execute(
            """
            select
                (select value::integer from ledger_state where key = 'load'),
                max((load_id, loaded_at))::varchar,
                bool_or((load_id, loaded_at)::varchar = ?)
            from loads
            """,
            [self._landmark],
        ).fetchall()
        if not has_landmark or self._deleted > MOST_DELETED_ROWS:
            self._copy_all(ledger)
        elif landmark != self._landmark:
            # Changes are forgotten only once the marts hold them.
            if max(marts.watermarks(ledger).values(), default=0) > self._load:
                self._copy_all(ledger)
            else:
                self._copy_days(ledger, self._changed_days(ledger))
        self._load, self._landmark = load or 0, landmark or ""

    def _changed_days(self, ledger: Ledger) -> list[date]:
        query = "select distinct day from pending_changes where load_id > ?"
        return [day for (day,) in ledger.db.execute(query, [self._load]).fetchall()]

    def _copy_all(self, ledger: Ledger) -> None:
        sums = _SUMS.format(condition="true")
        ledger.db.execute(f"create or replace table memory.usage_events as {sums} order by day")
        self._deleted = 0

    def _copy_days(self, ledger: Ledger, days: list[date]) -> None:
        chosen = {"first": min(days, default=None), "days": as_json(days)}
        with ledger.transaction():
            delete = f"delete from memory.usage_events where {_ON_DAYS}"
            self._deleted += ledger.value(delete, chosen)
            sums = _SUMS.format(condition=_ON_DAYS)
            ledger.db.execute(f"insert into memory.usage_events {sums}", chosen)
