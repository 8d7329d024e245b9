"""The page's `explain`. It needs single calls, so it alone is answered from the warehouse."""

from usage_assets.config import Config
from usage_assets.home import Home
from usage_assets.ledger.warehouse import open_ledger
from usage_assets.reports.causes import TITLES, folded
from usage_assets.reports.explain import explain
from usage_assets.reports.filters import Filters, Row

MOST_PARTS = 8


def explanation(
    home: Home, config: Config, filters: Filters, wait_seconds: float | None = None
) -> Row:
    with open_ledger(home, config, read_only=True, wait_seconds=wait_seconds) as ledger:
        found = explain(ledger, filters)
    # The page has cards of its own for these two.
    splits = [split for split in found.by if split not in ("model", "session")]
    return found.as_row() | {
        "by": {
            TITLES[split]: [part._asdict() for part in folded(found.by[split], MOST_PARTS)]
            for split in splits
        }
    }
