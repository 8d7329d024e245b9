"""Spreads the reading of files over processes when there is much to read."""

import os
import signal
import threading
from collections import deque
from collections.abc import Generator, Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path

from usage_assets.ledger.archive.parsing import Part, Task, read_part

BYTES_PER_PART = 16 << 20
FILES_PER_PART = 1000
BYTES_WORTH_WORKERS = 96 << 20
MOST_WORKERS = 5
# Enough to keep a worker busy while this process commits a batch.
PARTS_AHEAD = 32


def read_files(tasks: list[Task], folder: Path) -> Generator[Part, None, None]:
    """Read every task into files in `folder`. A large log comes back in several parts, in order."""
    for leftover in folder.glob("part-*.jsonl") if tasks else ():
        leftover.unlink()
    groups = deque(_grouped(tasks))
    paths = (folder / f"part-{number}.jsonl" for number in count())
    workers = min((os.cpu_count() or 1) - 1, MOST_WORKERS, len(groups) - 1)
    if workers < 1 or sum(task.bytes_left for task in tasks) < BYTES_WORTH_WORKERS:
        while groups:
            yield _requeueing(read_part(groups.popleft(), next(paths)), groups)
        return

    # A forked worker would inherit the lock, and a spawned one would run the user's script again.
    from loky import Future, ProcessPoolExecutor

    with ProcessPoolExecutor(workers, initializer=_serve, initargs=(os.getpid(),)) as pool:
        running: deque[Future] = deque()
        while groups or running:
            unfinished = sum(not future.done() for future in running)
            # Workers start late, so each is given less than this process keeps.
            while unfinished < min(PARTS_AHEAD, (len(groups) + 1) // 2) * workers:
                running.append(pool.submit(read_part, groups.popleft(), next(paths)))
                unfinished += 1
            if running and (running[0].done() or not groups):
                yield _requeueing(running.popleft().result(), groups)
            else:
                yield _requeueing(read_part(groups.popleft(), next(paths)), groups)
        # They have nothing left to write, and the last batch need not wait for them to exit.
        pool.shutdown(wait=False)


def _grouped(tasks: list[Task]) -> Iterator[list[Task]]:
    group, size = [], 0
    for task in tasks:
        group.append(task)
        size += task.bytes_left
        if size >= BYTES_PER_PART or len(group) >= FILES_PER_PART:
            yield group
            group, size = [], 0
    if group:
        yield group


def _requeueing(part: Part, groups: deque[list[Task]]) -> Part:
    for visit in part.visits:
        if visit.has_more:
            groups.appendleft([Task(visit.task.number, visit.task.file, visit.state, 0)])
    return part


def _serve(parent: int) -> None:
    """Leave Ctrl-C to the parent, and exit when it does, even if it is killed."""

    def watch() -> None:
        import psutil

        with suppress(psutil.NoSuchProcess):
            psutil.Process(parent).wait()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
