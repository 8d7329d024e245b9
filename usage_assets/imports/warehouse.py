"""Another machine's warehouse, or a backup, as a source."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from usage_assets.home import Home
from usage_assets.ledger import merge, tables
from usage_assets.ledger.ingest import Ingested, Progress
from usage_assets.ledger.salvage import Salvaged, salvaged
from usage_assets.ledger.warehouse import Ledger


class OtherWarehouse:
    name, is_remote = "import", False

    def __init__(self, copy: Salvaged) -> None:
        self.copy = copy

    def version(self) -> str:
        return ""

    def read(self, ledger: Ledger, *, force: bool, progress: Progress | None) -> Ingested:
        added = merge.add_missing(ledger, self.copy, set(tables.KEYS))
        return Ingested(files=1, messages=added["raw_messages"])


@contextmanager
def other_warehouse(home: Home, path: Path) -> Iterator[OtherWarehouse]:
    """A checked copy in today's format. The file itself is only read. Call it under the lock."""
    with salvaged(home, path) as copy:
        yield OtherWarehouse(merge.sound(copy, path))
