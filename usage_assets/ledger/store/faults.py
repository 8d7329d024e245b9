"""Recording what stands in the way of a load. ledger/faults.py tells of it."""

from collections.abc import Iterable, Set

from usage_assets.decoding import storable
from usage_assets.ledger.store.ledger import Ledger
from usage_assets.readers.scan import Fault


def record_scan(ledger: Ledger, found: Iterable[Fault]) -> None:
    rows = {(provider, path and storable(path), error) for provider, path, error in found}
    _replace(ledger, "scan", None, rows)


def record_outage(ledger: Ledger, source: str, error: str | None) -> None:
    _replace(ledger, "outage", source, {(source, None, error)} if error else set())


def record_failed_rules(ledger: Ledger, provider: str, error: str) -> None:
    _replace(ledger, "rules", provider, {(provider, None, f"its counting rules failed: {error}")})


def _replace(
    ledger: Ledger, stage: str, subject: str | None, rows: Set[tuple[str, str | None, str]]
) -> None:
    these, chosen = (
        "from faults where stage = ? and subject = coalesce(?, subject)",
        [stage, subject],
    )
    if rows != set(ledger.execute(f"select subject, path, error {these}", chosen).fetchall()):
        with ledger.transaction():
            ledger.execute(f"delete {these}", chosen)
            for row in rows:
                ledger.execute("insert into faults values (?, ?, ?, ?)", [stage, *row])
