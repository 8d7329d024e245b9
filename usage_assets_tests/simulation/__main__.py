"""Play many seeds: `python -m usage_assets_tests.simulation FIRST LAST`."""

import logging
import os
import sys
import time
from pathlib import Path

import click
import pytest

from usage_assets_tests.conftest import KEPT_VARIABLES
from usage_assets_tests.shortcuts import take_shortcuts
from usage_assets_tests.simulation.stories import Author, failure, shrink, told


@click.command()
@click.argument("first", default=0)
@click.argument("last", required=False, type=int)
@click.option("--shrink/--no-shrink", "shrinks", default=True, help="Shorten each failing story.")
@click.option("--story", type=click.File(), help="Play this file's steps instead; - is stdin.")
@click.option(
    "--log", type=click.File("a", lazy=False), help="Add a line for each seed; skip those it has."
)
def main(first, last, shrinks, story, log):
    """Play the seeds from FIRST to LAST, and print each story that ends wrong."""
    for name in set(os.environ) - set(KEPT_VARIABLES):
        del os.environ[name]
    logging.disable(logging.WARNING)
    take_shortcuts(pytest.MonkeyPatch())
    lines = Path(log.name).read_text().splitlines() if log else []
    done = {int(line.split()[1]) for line in lines if line.startswith("seed ")}
    seeds = (n for n in range(first, (last or first) + 1) if n not in done)
    stories = ((f"seed {n}", Author(n).story()) for n in seeds)
    if story:
        stories = [(story.name, [line.strip() for line in story if line.strip()])]
    played = failed = 0
    for name, steps in stories:
        played, start = played + 1, time.process_time()
        wrong = failure(steps)
        verdict = f"fails: {wrong.splitlines()[0]}" if wrong else "holds"
        click.echo(f"{name} ({time.process_time() - start:.1f} s) {verdict}", log, err=True)
        if wrong:
            failed += 1
            steps, wrong = shrink(steps, wrong) if shrinks else ([], wrong)
            click.echo(f"{name} fails:\n{told(steps, wrong)}\n")
    click.echo(f"{failed} of {played} failed, in {time.process_time():.0f} CPU-seconds.")
    sys.exit(failed > 0)


if __name__ == "__main__":
    main()
