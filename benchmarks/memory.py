"""Peak memory of the first `report`: resident sizes summed over its processes, in untimed runs.

A page that two processes share counts twice, so the figure errs on the high side.
"""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial

import psutil

from benchmarks.bench import Bench, yesterday
from benchmarks.logs import Logs, cached_logs
from benchmarks.rows import Row
from usage_assets.synthetic import generate_one_large_log

SAMPLE_SECONDS = 0.005


def measure(bench: Bench) -> Iterator[Row]:
    case = "Peak memory of the first `report`"
    yield Row(case, peak_megabytes(bench, bench.logs), "MB", max_value=bench.target(500, 1000))
    generate = partial(generate_one_large_log, size=2_000_000_000, end=yesterday())
    one_file = cached_logs(bench.workdir / "home-one-file", generate)
    yield Row(f"{case}, one 2 GB file", peak_megabytes(bench, one_file), "MB", max_value=500)


def peak_megabytes(bench: Bench, logs: Logs) -> float:
    with bench.sandbox(logs) as user:
        return peak_while(user.report)


def peak_while(run: Callable[[], object]) -> float:
    with ThreadPoolExecutor(1) as pool:
        unrelated = set(psutil.Process().children(recursive=True))
        report = pool.submit(run)
        peak = 0
        while not report.done():
            tree = set(psutil.Process().children(recursive=True)) - unrelated
            peak = max(peak, sum(map(resident_bytes, tree)))
            time.sleep(SAMPLE_SECONDS)
        report.result()
    return peak / 1e6


def resident_bytes(process: psutil.Process) -> int:
    with suppress(psutil.NoSuchProcess):
        return int(process.memory_info().rss)
    return 0
