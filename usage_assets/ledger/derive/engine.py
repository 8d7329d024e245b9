"""Running `derive` on the shards of a scope."""

from collections import deque
from collections.abc import Callable, Generator
from concurrent.futures import ThreadPoolExecutor, as_completed

from msgspec.structs import replace

from usage_assets.ledger.derive import scope
from usage_assets.ledger.derive.chain import Derived, Settings, derive
from usage_assets.ledger.store.database import cursor_on, tune
from usage_assets.ledger.store.ledger import Ledger

# A part of the result, and the connection that holds its tables until the next is asked for.
Part = tuple[Ledger, Derived]
Parts = Generator[Part, None, None]


def derive_shards(ledger: Ledger, settings: Settings, size: int) -> Parts:
    def run(lane: Ledger, shard: int, *, is_large: bool = False) -> Part:
        scope.point_at(lane, [shard])
        return lane, derive(lane.db, settings, is_large=is_large)

    rows, sizes = scope.shard_rows(ledger), {0: size}
    if size > rows:
        tune(ledger.db, is_small=False)
        ledger.run("size_scope")
        sizes = scope.cut(ledger, rows)
    large = [shard for shard in sizes if sizes[shard] > 3 * rows]
    if len(shards := [shard for shard in sizes if shard not in large]) > 1:
        yield from _in_pairs(ledger, deque(shards), run)
    else:
        yield from (run(ledger, shard) for shard in shards)
    # Linked sessions cannot be split, so such a shard has the memory to itself.
    for shard in large:
        with cursor_on(ledger.db) as own:
            scope.share(ledger, lane := replace(ledger, db=own))
            yield run(lane, shard, is_large=True)


def _in_pairs(ledger: Ledger, shards: deque[int], run: Callable[[Ledger, int], Part]) -> Parts:
    # DuckDB gives a shard's small tables one thread, so two cores take two connections: a first
    # report then takes 2.9 s, and not 3.3.
    with cursor_on(ledger.db) as spare, ThreadPoolExecutor(2) as pool:
        scope.share(ledger, second := replace(ledger, db=spare))
        running = {pool.submit(run, lane, shards.popleft()) for lane in (ledger, second)}
        while running:
            running.remove(done := next(as_completed(running)))
            lane, derived = done.result()
            yield lane, derived
            if shards:
                running.add(pool.submit(run, lane, shards.popleft()))
