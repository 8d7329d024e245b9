"""A progress bar for a catch-up that is long enough to need one."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import click

from usage_assets.ledger.ingest import Progress

LARGE_BACKLOG_BYTES = 100 << 20


@contextmanager
def reading_progress() -> Iterator[Progress]:
    with ExitStack() as stack:
        bar = None

        def show(done: int, total: int) -> None:
            nonlocal bar
            if bar is None and total >= LARGE_BACKLOG_BYTES and sys.stderr.isatty():
                label = f"Reading {total / 1e6:,.0f} MB of logs"
                bar = stack.enter_context(
                    click.progressbar(length=total, label=label, file=sys.stderr)
                )
            if bar is not None:
                bar.update(done - bar.pos)

        yield show
