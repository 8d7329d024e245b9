"""`report daily`: the first time, with nothing new, and with one new call."""

from collections.abc import Iterator

from benchmarks.bench import Bench
from benchmarks.rows import Row


def measure(bench: Bench) -> Iterator[Row]:
    with bench.sandbox() as user:

        def first() -> float:
            user.forget()
            return user.report()

        def after_one_call() -> float:
            user.append_call()
            return user.report()

        bench.ccusage(user)  # Untimed, to fill the page cache.
        for case, step, target in (
            ("First `report daily`, empty warehouse", first, bench.target(3, 2.2)),
            ("`report daily`, nothing changed", user.report, bench.target(0.35, 0.06)),
            ("`report daily` after one appended call", after_one_call, bench.target(1, 0.25)),
        ):
            ours, peer = bench.in_turn(step, lambda: bench.ccusage(user))
            yield Row(case, ours, baseline=peer, max_ratio=target)
