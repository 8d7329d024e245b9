"""Keeps the config's ticket keys in the table that the view call_outcomes reads."""

from usage_assets.config import Config
from usage_assets.ledger.archive.logs import Ingested, Progress
from usage_assets.ledger.store.ledger import Ledger, insert_rows
from usage_assets.marts import freshness


class Tickets:
    name, is_remote = "tickets", False

    def __init__(self, config: Config) -> None:
        self.keys = sorted(config.outcomes.keys if config.outcomes else ())

    def version(self) -> str:
        return " ".join(self.keys)

    def read(self, ledger: Ledger, *, force: bool, progress: Progress | None) -> Ingested:
        if sorted(key for (key,) in ledger.execute("from ticket_keys").fetchall()) != self.keys:
            with ledger.transaction():
                ledger.execute("delete from ticket_keys")
                insert_rows(ledger, "ticket_keys", [{"key": key} for key in self.keys])
                freshness.outdate(ledger)
        return Ingested()
