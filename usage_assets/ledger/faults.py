"""What the ledger could not read, count or price. Nothing is skipped silently."""

from typing import Any

from usage_assets import clock
from usage_assets.ledger.archive.voids import impossible
from usage_assets.ledger.store.ledger import Ledger

LOG_FAULTS = ("failed reader", "unreadable file", "skipped line", "impossible call")


def unreadable(ledger: Ledger) -> list[dict[str, Any]]:
    """Readers, folders and files with an error or skipped lines. A reader has no path."""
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
        select subject, path, error, 0, null from faults where stage != 'outage'
        order by provider, path nulls first
        """,
        [clock.now()],
    )


def counted_by_kind(ledger: Ledger) -> dict[str, int]:
    """How many there are of each of LOG_FAULTS, if any."""
    found = unreadable(ledger)
    readers = sum(fault["path"] is None for fault in found)
    files = sum(bool(fault["error"]) for fault in found) - readers
    lines = sum(fault["skipped_lines"] for fault in found)
    numbers = (readers, files, lines, len(impossible(ledger)))
    return {kind: number for kind, number in zip(LOG_FAULTS, numbers, strict=True) if number}


def outages(ledger: Ledger) -> dict[str, str]:
    """By source, why it could not be read the last time that it was tried."""
    query = "select subject, error from faults where stage = 'outage' order by subject"
    found = dict(ledger.execute(query).fetchall())
    if not ledger.config.team.source:
        found.pop("team", None)  # It has left the config.
    return found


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
