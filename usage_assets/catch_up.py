"""The core that both doors share: Dagster's assets and the commands that answer at once."""

import logging
from collections.abc import Sequence
from datetime import date

from usage_assets.lake import StoreError
from usage_assets.ledger.ingest import Ingested, Progress, find_backlog, ingest
from usage_assets.ledger.normalize import ALL_DAYS, Load, normalize
from usage_assets.ledger.warehouse import Ledger
from usage_assets.readers.scan import scan

logger = logging.getLogger(__name__)


def read_own_logs(
    ledger: Ledger, *, force: bool = False, progress: Progress | None = None
) -> Ingested:
    """Every source but the team's table."""
    return ingest(ledger, find_backlog(ledger, scan(ledger.config), force=force), progress)


def read_sources(
    ledger: Ledger, *, force: bool = False, progress: Progress | None = None
) -> Ingested:
    """Archive what is new in every source or, with `force`, read all of it again."""
    ingested = read_own_logs(ledger, force=force, progress=progress)
    if ledger.config.team.source:
        from usage_assets.lake.pull import pull

        ingested.messages += pull(ledger, force=force)
    return ingested


def derive_events(
    ledger: Ledger,
    *,
    recheck: tuple[date, date] | None = None,
    stampers: Sequence[str] | None = None,
) -> Load:
    """Turn new messages into events. `stampers` overrides the ones in the config."""
    names = ledger.config.etl.stampers if stampers is None else stampers
    if not names:
        return normalize(ledger, recheck=recheck)
    from usage_assets.ledger.stamping import Stamping

    return normalize(ledger, recheck=recheck, stamp=Stamping(names))


def catch_up(
    ledger: Ledger,
    *,
    force: bool = False,
    stampers: Sequence[str] | None = None,
    progress: Progress | None = None,
) -> Load:
    try:
        read_sources(ledger, force=force, progress=progress)
    except StoreError as error:
        logger.warning("%s The team's figures are as of the last successful read.", error)
    return derive_events(ledger, recheck=ALL_DAYS if force else None, stampers=stampers)
