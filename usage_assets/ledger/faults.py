"""What the ledger could not read, count or price. Nothing is skipped silently."""

from typing import Any

from usage_assets import clock
from usage_assets.ledger.warehouse import Ledger


def unreadable(ledger: Ledger) -> list[dict[str, Any]]:
    """Readers, folders and files with an error or skipped lines."""
    return ledger.rows(
        """
        with files as (
            -- After an hour, a last line is no longer being written.
            select *, is_cut_short and modified_at < ?::timestamp - interval 1 hour as is_abandoned
            from source_files
        )

        select
            provider,
            path,
            error,
            skipped_lines + is_abandoned::integer as skipped_lines,
            coalesce(first_skip, if(is_abandoned, 'an unfinished last line', null)) as first_skip
        from files
        where error is not null or skipped_lines > 0 or is_abandoned
        union all
        select split_part(key, ':', 2), '(reader)', 'its counting rules failed: ' || value, 0, null
        from ledger_state
        where key like 'failed_rules:%'
        order by provider, path
        """,
        [clock.now()],
    )


def barren_providers(ledger: Ledger) -> list[str]:
    """Agents with sizeable logs and not one call in them: the sign of a changed format."""
    rows = ledger.rows(
        "select provider from source_files group by provider "
        "having sum(calls) = 0 and sum(size_bytes) > 100_000 order by provider"
    )
    return [row["provider"] for row in rows]


def unpriced(ledger: Ledger) -> list[dict[str, Any]]:
    return ledger.rows(
        """
        select
            provider, model, speed, count(*) as events, min(day) as first_day, max(day) as last_day
        from usage_events
        where cost_usd is null
        group by provider, model, speed
        order by events desc, provider, model, speed
        """
    )
