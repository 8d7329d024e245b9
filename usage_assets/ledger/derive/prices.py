"""The ledger's side of pricing: the table that the user took, and the rates of what was called."""

from datetime import date
from hashlib import sha256
from typing import NamedTuple

from usage_assets import clock, pricing
from usage_assets.ledger.store.ledger import Ledger

# A release whose own table is newer outranks the one that was taken.
_IN_FORCE = "from price_update where dated >= ?"


class Taken(NamedTuple):
    taken_on: date
    dated: date
    digest: str


def taken(ledger: Ledger) -> Taken | None:
    query = f"select taken_at::date, dated, digest {_IN_FORCE}"
    row = ledger.execute(query, [pricing.price_table_date()]).fetchone()
    return Taken(*row) if row else None


def taken_table(ledger: Ledger) -> bytes | None:
    query = f"select any_value(providers) {_IN_FORCE}"
    table: bytes | None = ledger.value(query, [pricing.price_table_date()])
    return table


def take(ledger: Ledger, table: bytes, dated: date | None) -> None:
    """Keep a checked table. The next load finds that the prices have changed."""
    before = taken(ledger)
    dated = max(dated or date.min, before.dated if before else pricing.price_table_date())
    with ledger.transaction():
        forget(ledger)
        ledger.execute(
            "insert into price_update values (?, ?, ?, ?)",
            [clock.now(), dated, sha256(table).hexdigest(), table],
        )


def forget(ledger: Ledger) -> None:
    ledger.execute("delete from price_update")


def fingerprint(ledger: Ledger) -> str:
    update = taken(ledger)
    return pricing.fingerprint(ledger.config.prices, update.digest if update else "")
