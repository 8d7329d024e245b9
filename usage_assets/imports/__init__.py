"""History from elsewhere, as sources: another warehouse or a backup, and ccusage's daily totals."""

from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

from usage_assets.config import load_config
from usage_assets.errors import UserError
from usage_assets.home import Home
from usage_assets.imports import ccusage
from usage_assets.imports.daily_totals import DailyTotals
from usage_assets.imports.warehouse import other_warehouse
from usage_assets.ledger.archive.logs import Progress
from usage_assets.ledger.store.ledger import Ledger
from usage_assets.ledger.warehouse import open_ledger
from usage_assets.load import Source, load, local_sources
from usage_assets.team.roster import Roster


@dataclass(frozen=True)
class Imported:
    """By how much the ledger's totals have changed."""

    events: int
    cost_usd: Decimal
    notes: list[str]


def import_file(
    home: Home, path: Path, provider: str | None = None, progress: Progress | None = None
) -> Imported:
    """A file is checked whole before the ledger is changed."""
    config = load_config(home.config)
    path = Home(path).warehouse if path.is_dir() else path
    with path.open("rb") as file:
        is_warehouse = file.read(12).endswith(b"DUCK")
    if not is_warehouse:
        totals = DailyTotals(ccusage.read(path, provider), path)
        with open_ledger(home, config) as ledger:
            return Imported(*_growth(ledger, totals, progress), totals.notes(ledger))
    if provider:
        raise UserError("--provider is for ccusage's JSON. A warehouse names its own agents.")
    with open_ledger(home, config) as ledger, other_warehouse(home, path) as other:
        return Imported(*_growth(ledger, other, progress), other.notes())


def _growth(ledger: Ledger, source: Source, progress: Progress | None) -> tuple[int, Decimal]:
    """This machine's logs come first, so that what they hold is not taken for imported."""
    totals = []
    for sources in (local_sources(ledger.config), [source, Roster(ledger.config)]):
        load(ledger, sources, progress=progress)
        query = "select count(*), coalesce(sum(cost_usd), 0) from usage_events"
        totals += ledger.execute(query).fetchall()
    (events_before, cost_before), (events, cost) = totals
    return events - events_before, cost - cost_before
