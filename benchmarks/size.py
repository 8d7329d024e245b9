"""The warehouse on disk, with its write-ahead log: when new, and after many small loads."""

from collections.abc import Iterator

from benchmarks.bench import Bench
from benchmarks.rows import Row
from benchmarks.sandbox import Sandbox
from usage_assets.config import load_config
from usage_assets.home import Home
from usage_assets.ledger.warehouse import open_ledger
from usage_assets.load import load

SMALL_LOADS = 1000
MAX_SHARE_OF_LOGS = 0.05
# The loads add 2% more calls at most; a file that doubles on that is ballooning.
MAX_GROWTH = 2


def measure(bench: Bench) -> Iterator[Row]:
    logs = bench.logs.size / 1e6
    with bench.sandbox() as user:
        user.report()
        new = warehouse_megabytes(user)
        yield Row("Warehouse size", new, "MB", logs, "logs", max_ratio=MAX_SHARE_OF_LOGS)

        with user.in_process():
            home = Home.locate()
            config = load_config(home.config)
            for _ in range(SMALL_LOADS):
                user.append_call()
                with open_ledger(home, config) as ledger:
                    load(ledger)
        used = warehouse_megabytes(user)
        user.report("--no-refresh")
    case = f"Warehouse size after {SMALL_LOADS:,} small loads"
    yield Row(case, used, "MB", logs, "logs", max_ratio=MAX_SHARE_OF_LOGS)
    yield Row(case, used, "MB", new, "before", max_ratio=MAX_GROWTH)


def warehouse_megabytes(user: Sandbox) -> float:
    files = user.data.warehouse, user.data.warehouse.with_suffix(".duckdb.wal")
    return sum(file.stat().st_size for file in files if file.exists()) / 1e6
