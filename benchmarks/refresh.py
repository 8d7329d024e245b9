"""`refresh`: the first of the year, with nothing new, and with one new call."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import dagster as dg
import duckdb

from benchmarks import empty_graph
from benchmarks.bench import Bench
from benchmarks.rows import Row
from benchmarks.sandbox import USAGE_ASSETS, Failed, Sandbox

# The baseline takes most of a minute.
FIRST_REFRESH_RUNS = 3


def measure(bench: Bench) -> Iterator[Row]:
    with bench.sandbox() as user:

        def first() -> float:
            user.forget()
            return refresh(user, launches=True)

        def empty_over_the_same_days() -> float:
            with instance_of(user) as instance:
                days = len(instance.get_materialized_partitions(dg.AssetKey("usage_events")))
            return run_empty_graph(user, days)

        peer = partial(bench.ccusage, user)
        peer()  # Untimed, to fill the page cache.
        ours, empty = bench.in_turn(first, empty_over_the_same_days, at_most=FIRST_REFRESH_RUNS)
        case = "First `refresh` of the year"
        yield Row(case, ours, "s", empty, "empty graph", max_ratio=bench.target(0.35, 0.8))

        ours, theirs = bench.in_turn(partial(refresh, user, launches=False), peer)
        case = "`refresh`, nothing changed (no run launched)"
        yield Row(case, ours, baseline=theirs, max_ratio=bench.target(1, 0.25))

        case = "`refresh` after one appended call"
        if bench.scale == 1:
            ours, theirs = bench.in_turn(partial(refresh_one_call, user), peer)
            yield Row(case, ours, baseline=theirs, max_ratio=8)
            return
        with replace(bench, scale=1).sandbox() as standard_user:
            refresh(standard_user, launches=True)
            ours, standard = bench.in_turn(
                partial(refresh_one_call, user), partial(refresh_one_call, standard_user)
            )
        yield Row(case, ours, "s", standard, "standard size", max_ratio=1.3)


def refresh(user: Sandbox, *, launches: bool) -> float:
    """Time `refresh`, then check the published mart and whether a run was launched."""
    before = run_count(user)
    seconds, _ = user.run(USAGE_ASSETS, "refresh")
    launched = run_count(user) - before
    if bool(launched) != launches:
        raise Failed(f"`refresh` {'launched a needless' if launched else 'launched no'} run.")
    names = [*vars(user.totals), "unpriced_events"]
    sums = ", ".join(f"sum({name})::double" for name in names)
    with duckdb.connect(user.data.marts, read_only=True) as marts:
        (totals,) = marts.execute(f"select {sums} from daily_mart").fetchall()
    user.check(dict(zip(names, totals, strict=True)))
    return seconds


def refresh_one_call(user: Sandbox) -> float:
    user.append_call()
    return refresh(user, launches=True)


def run_empty_graph(user: Sandbox, days: int) -> float:
    """Time the empty graph as a whole process, on a new SQLite instance."""
    with TemporaryDirectory(dir=user.path) as folder:
        Path(folder, "dagster.yaml").write_text("telemetry:\n  enabled: false\n")
        command = sys.executable, "-P", empty_graph.__file__, str(days)
        seconds, _ = user.run("env", f"DAGSTER_HOME={folder}", *command)
    return seconds


def run_count(user: Sandbox) -> int:
    if not user.data.dagster.exists():
        return 0
    with instance_of(user) as instance:
        return len(instance.get_run_records())


@contextmanager
def instance_of(user: Sandbox) -> Iterator[dg.DagsterInstance]:
    with user.in_process(DAGSTER_HOME=str(user.data.dagster)), dg.DagsterInstance.get() as instance:
        yield instance
