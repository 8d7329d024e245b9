"""The team case's `refresh` on Spark, beside the one-machine engine, in CPU seconds and memory.

Spark runs as `local-cluster`, with two executor processes. Its start is what it adds to a day of
one call each.
"""

import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import NamedTuple

import psutil

from benchmarks import team
from benchmarks.bench import Bench, yesterday
from benchmarks.logs import cached_logs
from benchmarks.rows import Row
from benchmarks.sandbox import USAGE_ASSETS, Sandbox
from usage_assets.synthetic import generate_home

SAMPLE_SECONDS = 0.2
EXECUTORS = 2
# A word of each one's command line.
EXECUTOR, CENTRAL = "org.apache.spark.executor.CoarseGrainedExecutorBackend", "refresh"
ROLES = (EXECUTOR, "usage_assets.spark.driver", CENTRAL)


class Cost(NamedTuple):
    cpu_seconds: float
    # Of that, `refresh` itself: taking the pushes in, planning, dbt and Dagster.
    central_cpu_seconds: float
    # At their peaks. An executor is with its Python workers, and the driver with its JVM.
    executors_mb: list[float]
    driver_mb: float
    central_mb: float


def measure(bench: Bench) -> Iterator[Row]:
    tiny = [_costs(bench, team.PEOPLE, on_spark, 1)[0].cpu_seconds for on_spark in (False, True)]
    start, first_driver = tiny[1] - tiny[0], None
    yield Row("Spark's start, CPU", start)
    for size in bench.team_calls:
        (alone, alone_day), (first, day) = (_costs(bench, size, each) for each in (False, True))
        case, full = f"Spark, {size / 1e6:g} million calls", first.cpu_seconds - start
        name = f"{case}: first `refresh`, CPU less the start"
        yield Row(name, full, "s", alone.cpu_seconds, "one machine", max_ratio=1.3)
        yield Row(
            f"{case}: of that, the central process", first.central_cpu_seconds, "s", full, "all"
        )
        for number, megabytes in enumerate(first.executors_mb, 1):
            yield Row(f"{case}: executor {number}'s memory", megabytes, "MB", max_value=1500)
        name = f"{case}: the driver's memory"
        yield Row(name, first.driver_mb, "MB", first_driver, "smallest size", max_ratio=1.2)
        first_driver = first_driver or first.driver_mb
        name = f"{case}: the central process's memory"
        yield Row(name, first.central_mb, "MB", alone.central_mb, "one machine")
        name = f"{case}: a new day, CPU less the start"
        most = 0.1 if size == max(bench.team_calls) else None
        yield Row(name, day.cpu_seconds - start, "s", full, "first", max_ratio=most)
        name = f"{case}: a new day, the central process's CPU"
        yield Row(name, day.central_cpu_seconds, "s", alone_day.cpu_seconds, "one machine")


def _costs(bench: Bench, size: int, on_spark: bool, rounds: int = 2) -> list[Cost]:
    """Of the first refresh, and of a new day's."""
    few, costs = partial(generate_home, lines=100, files=3, days=1, end=yesterday()), []
    with bench.sandbox(cached_logs(bench.workdir / "home-small", few)) as central:
        company = team.Company(central.path / "table", size, team.cached_batches(bench, size))
        team.make_central(central, company.table)
        if on_spark:
            with central.data.config.open("a") as config:
                config.write(f"[spark]\nmaster = 'local-cluster[{EXECUTORS},1,512]'\n")
                config.write(f"lake = '{central.path / 'lake'}'\n")
        for _ in range(rounds):
            company.push()
            costs.append(_refresh(central))
            company.check(central.data.marts)
    return costs


def _refresh(central: Sandbox) -> Cost:
    """Sampled, since nobody waits for Spark's processes and so the system sums none of them."""
    cpu: dict[psutil.Process, float] = {}
    peaks: dict[str, dict[psutil.Process, float]] = {role: {} for role in ROLES}
    with ThreadPoolExecutor(1) as pool:
        unrelated = set(psutil.Process().children(recursive=True))
        run = pool.submit(central.run, USAGE_ASSETS, "refresh")
        while not run.done():
            for process in set(psutil.Process().children(recursive=True)) - unrelated:
                with suppress(psutil.Error):
                    cpu[process] = sum(process.cpu_times()[:2])
                    for role in peaks.keys() & process.cmdline():
                        below = process.children(recursive=role == EXECUTOR) * (role != CENTRAL)
                        held = sum(each.memory_info().rss for each in (process, *below)) / 1e6
                        peaks[role][process] = max(peaks[role].get(process, 0), held)
            time.sleep(SAMPLE_SECONDS)
        run.result()
    executors, driver, own = (sorted(peaks[role].values(), reverse=True) for role in ROLES)
    own_cpu = sum(cpu[process] for process in peaks[CENTRAL])
    return Cost(sum(cpu.values()), own_cpu, executors[:EXECUTORS], max(driver, default=0), own[0])
