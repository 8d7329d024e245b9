"""Another machine's warehouse, or a backup, as a source."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from usage_assets.home import Home
from usage_assets.ledger.archive import merge
from usage_assets.ledger.archive.logs import Ingested, Progress
from usage_assets.ledger.store import tables
from usage_assets.ledger.store.copies import SoundCopy, sound_copy
from usage_assets.ledger.store.database import attached
from usage_assets.ledger.store.ledger import Ledger
from usage_assets.words import counted

_NOUNS = {
    "limit_readings": "limit reading",
    "voids": "void",
    "bill_imports": "bill",
    "closings": "closed or reopened month",
    "team_removals": "team removal",
}
_ON_SPARK = (
    "That install counts on Spark, so its team's calls are not in its warehouse. "
    "To have them here, name the team's table as [team] source."
)

logger = logging.getLogger(__name__)


class OtherWarehouse:
    name, is_remote = "import", False

    def __init__(self, copy: SoundCopy) -> None:
        self.copy = copy
        self.merged = merge.Merged({}, [])

    def version(self) -> str:
        return ""

    def read(self, ledger: Ledger, *, force: bool, progress: Progress | None) -> Ingested:
        with attached(ledger.db, self.copy.path, name="other") as other:
            if other.execute("from ledger_state where key = 'lake' and value != '{}'").fetchall():
                logger.warning(_ON_SPARK)
        self.merged = merge.add_missing(ledger, self.copy, set(tables.KEYS), is_import=True)
        return Ingested(files=1, messages=self.merged.added["raw_messages"])

    def notes(self) -> list[str]:
        """What has come with the calls."""
        added, disputed = self.merged
        came = [counted(n, noun) for table, noun in _NOUNS.items() if (n := added.get(table))]
        return ([f"Also taken: {', '.join(came)}."] if came else []) + [
            f"That ledger has closed {month:%Y-%m} with other figures. This one's stand, and what "
            "the import adds to the month is a correction."
            for month in disputed
        ]


@contextmanager
def other_warehouse(home: Home, path: Path) -> Iterator[OtherWarehouse]:
    """A checked copy in today's format. The file itself is only read. Call it under the lock."""
    with sound_copy(home, path) as copy:
        yield OtherWarehouse(merge.sound(copy, path))
