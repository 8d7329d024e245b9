"""Around dbt's tables: whether they add up, and publishing them."""

import logging
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from shutil import copyfile
from typing import Any

import duckdb

from usage_assets import clock
from usage_assets.home import MARTS_SIGNS, bears
from usage_assets.ledger.store.database import log_of
from usage_assets.ledger.store.ledger import Ledger
from usage_assets.ledger.store.tables import quoted
from usage_assets.marts.freshness import edition
from usage_assets.tokens import TOKENS

# Each measure of a mart, and how usage_events gives it. Kept apart from the reports' and dbt's
# own, so that a mistake in those is not repeated here.
_MEASURES = {
    "events": "count(*)",
    **{tokens: f"sum({tokens})" for tokens in TOKENS},
    "cost_usd": "sum(cost_usd)",
    "unpriced_events": "count(*) - count(cost_usd)",
}

logger = logging.getLogger(__name__)


def reconcile(ledger: Ledger, marts: Iterable[str]) -> dict[str, list[str]]:
    """For each mart, how its sums differ from usage_events."""
    expected = _sums(ledger, "usage_events", _MEASURES)
    differences = {}
    for mart in marts:
        found = _sums(ledger, mart, {name: f"sum({name})" for name in _MEASURES})
        differences[mart] = [
            f"{name} is {found[name]}, and {expected[name]} in usage_events"
            for name in _MEASURES
            if found[name] != expected[name]
        ]
    return differences


def _sums(ledger: Ledger, table: str, measures: dict[str, str]) -> dict[str, Any]:
    columns = ", ".join(f"coalesce({how}, 0) as {name}" for name, how in measures.items())
    return ledger.rows(f"select {columns} from {quoted(table)}")[0]


def row_count(ledger: Ledger, table: str) -> int:
    return int(ledger.value(f"select count(*) from {quoted(table)}"))


def drop(ledger: Ledger, models: Iterable[str]) -> None:
    """Drop what dbt once built for these models."""
    kinds = "select table_type from information_schema.tables "
    kinds += "where table_catalog = current_database() and table_name = ?"
    for model in models:
        kind = "view" if ledger.value(kinds, [model]) == "VIEW" else "table"
        ledger.execute(f"drop {kind} if exists {quoted(model)}")


def take_back(ledger: Ledger, tables: Sequence[str]) -> list[str]:
    """Put the published copy of these tables in their place. Returns those that had one."""
    copy, taken = ledger.home.scratch / "last-good.duckdb", []
    # A notebook may hold the file itself.
    with suppress(FileNotFoundError, duckdb.IOException):
        copyfile(ledger.home.marts, copy)
        ledger.execute(f"attach {_literal(copy)} as last_good (read_only)")
        try:
            for table in tables:
                with suppress(duckdb.CatalogException), ledger.transaction():
                    drop(ledger, [table])
                    ledger.execute(
                        f"create table {quoted(table)} as from last_good.{quoted(table)}"
                    )
                    taken.append(table)
        finally:
            ledger.execute("detach last_good")
    copy.unlink(missing_ok=True)
    return taken


def _literal(path: Path) -> str:
    return "'" + str(path).replace("'", "''") + "'"


def publish(ledger: Ledger, tables: Sequence[str]) -> None:
    """Replace marts.duckdb by renaming, which a reader of the old file never notices."""
    target = ledger.home.marts
    draft = ledger.home.scratch / target.name
    for leftover in draft.parent.glob(f"{draft.name}*"):
        leftover.unlink()
    # BI tools carry a DuckDB that is years older than ours.
    ledger.execute(f"attach {_literal(draft)} as draft (storage_version 'v1.0.0')")
    with ledger.transaction():
        for table in map(quoted, tables):
            ledger.execute(f"create table draft.{table} as from {table}")
    ledger.execute("checkpoint draft; detach draft")
    draft.chmod(0o600)
    published = None
    try:
        _keep_if_foreign(target)
        # Left by a notebook that wrote to the old file. DuckDB would replay it into the new one.
        if target.exists():
            log_of(target).unlink(missing_ok=True)
        draft.replace(target)
        published = edition(ledger)
    except PermissionError:  # Windows, while another program has the file open.
        logger.warning(
            "%s is open in another program, so it keeps its old figures until a run after that "
            "program has closed it.",
            target,
        )
    with ledger.transaction():
        ledger.set_state(published=published, marts=tables)


def _keep_if_foreign(marts: Path) -> None:
    """A file that has lost our sign may be ours, damaged, or one that the user put in its place."""
    if marts.exists() and marts.stat().st_size and not bears(marts, *MARTS_SIGNS):
        kept = marts.with_stem(f"marts-kept-{clock.now():%Y%m%dT%H%M%S%f}")
        if log_of(marts).exists():
            log_of(marts).rename(log_of(kept))
        marts.rename(kept)
        logger.warning("%s did not hold our marts, and has been kept as %s.", marts, kept.name)
