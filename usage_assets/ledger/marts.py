"""Around dbt's five marts: how far each is up to date, whether it adds up, and publishing."""

from collections.abc import Iterable
from hashlib import blake2b
from pathlib import Path
from typing import Any

from usage_assets.ledger.warehouse import Ledger

MARTS = ("daily_mart", "session_mart", "project_mart", "provider_day_mart", "model_day_mart")

# Each measure of a mart, and how usage_events gives it.
_MEASURES = {
    "events": "count(*)",
    "input_tokens": "sum(input_tokens)",
    "output_tokens": "sum(output_tokens)",
    "cache_read_tokens": "sum(cache_read_tokens)",
    "cache_create_tokens": "sum(cache_create_tokens)",
    "cost_usd": "sum(cost_usd)",
    "unpriced_events": "count(*) - count(cost_usd)",
}


def dbt_project() -> Path:
    """Inside the package once installed, and beside it in a checkout."""
    package = Path(__file__).parents[1]
    installed = package / "dbt_marts"
    return installed if installed.exists() else package.parent / "dbt_marts"


def project_digest() -> str:
    project = dbt_project()
    patterns = ("*.yml", "models/**/*.*", "macros/**/*.*", "tests/**/*.*")
    digest = blake2b(digest_size=8)
    for path in sorted(path for pattern in patterns for path in project.glob(pattern)):
        digest.update(path.relative_to(project).as_posix().encode() + path.read_bytes())
    return digest.hexdigest()


def watermarks(ledger: Ledger) -> dict[str, int]:
    return dict(ledger.db.execute("select mart, load_id from mart_watermark").fetchall())


def discard(ledger: Ledger, marts: Iterable[str]) -> None:
    """Drop these marts, and any that other models built, so that dbt builds them whole."""
    digest = project_digest()
    is_outdated = ledger.state().mart_models != digest
    with ledger.transaction():
        for mart in MARTS if is_outdated else {*marts, *set(MARTS).difference(watermarks(ledger))}:
            ledger.db.execute(f"drop table if exists {mart}")
            ledger.db.execute("delete from mart_watermark where mart = ?", [mart])
        if is_outdated:
            ledger.set_state(mart_models=digest)


def reconcile(ledger: Ledger, marts: Iterable[str]) -> dict[str, list[str]]:
    """For each mart, how its sums differ from usage_events.

    One that differs loses its watermark, so the next run builds it again from nothing.
    """
    expected = _sums(ledger, "usage_events", _MEASURES)
    differences = {}
    for mart in marts:
        found = _sums(ledger, mart, {name: f"sum({name})" for name in _MEASURES})
        differences[mart] = [
            f"{name} is {found[name]}, and {expected[name]} in usage_events"
            for name in _MEASURES
            if found[name] != expected[name]
        ]
        if differences[mart]:
            ledger.db.execute("delete from mart_watermark where mart = ?", [mart])
    return differences


def _sums(ledger: Ledger, table: str, measures: dict[str, str]) -> dict[str, Any]:
    columns = ", ".join(f"coalesce({how}, 0) as {name}" for name, how in measures.items())
    return ledger.rows(f"select {columns} from {table}")[0]


def row_counts(ledger: Ledger) -> dict[str, int]:
    built = watermarks(ledger)
    return {mart: ledger.value(f"select count(*) from {mart}") for mart in MARTS if mart in built}


def publish(ledger: Ledger) -> None:
    """Replace marts.duckdb by renaming, which a reader of the old file never notices or blocks."""
    home = ledger.home
    draft = home.scratch / home.marts.name
    for leftover in home.scratch.glob(f"{draft.name}*"):
        leftover.unlink()
    quoted = str(draft).replace("'", "''")
    ledger.db.execute(f"attach '{quoted}' as draft (block_size 16384)")
    with ledger.transaction():
        for mart in MARTS:
            ledger.db.execute(f"create table draft.{mart} as from {mart}")
    ledger.db.execute("checkpoint draft; detach draft")
    draft.chmod(0o600)
    # Left by a notebook that wrote to the old file. DuckDB would replay it into the new one.
    home.marts.with_suffix(".duckdb.wal").unlink(missing_ok=True)
    draft.replace(home.marts)
    with ledger.transaction():
        ledger.set_state(published=edition(ledger))


def edition(ledger: Ledger) -> str:
    built_at = ledger.value("select max(updated_at) from mart_watermark")
    return f"{built_at} {ledger.home.marts.stat().st_mtime_ns}"
