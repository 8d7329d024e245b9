"""What the ledger could not read, count or price. Nothing is skipped silently."""

from typing import Any

from usage_assets.ledger.warehouse import Ledger


def unreadable(ledger: Ledger) -> list[dict[str, Any]]:
    """Readers, folders and files with an error or skipped lines."""
    return ledger.rows(
        """
        select provider, path, error, skipped_lines, first_skip
        from source_files
        where error is not null or skipped_lines > 0
        union all
        select split_part(key, ':', 2), '(reader)', 'its counting rules failed: ' || value, 0, null
        from ledger_state
        where key like 'failed_rules:%'
        order by provider, path
        """
    )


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
