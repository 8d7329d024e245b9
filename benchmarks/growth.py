"""How cost grows: one more call in a long session of each agent, and very many small files.

Times are the CPU time of a whole `report`, whose answer is checked.
"""

import json
import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch
from uuid import UUID

import click

from benchmarks.memory import peak_while
from benchmarks.rows import HEADER, Row
from benchmarks.sandbox import REPORT, Failed
from usage_assets_tests import logs
from usage_assets_tests.agents.long_sessions import GROWERS
from usage_assets_tests.agents.records import RATES, root
from usage_assets_tests.machine import Machine


@click.command(help=__doc__)
@click.option("--calls", default=1000, show_default=True, help="Set beside ten times as many.")
@click.option("--files", default=200_000, show_default=True, help="0 leaves this case out.")
@click.option("--runs", type=click.IntRange(min=1), default=3, help="Runs behind each median.")
@click.argument("agents", nargs=-1, type=click.Choice(list(GROWERS)))
def main(calls: int, files: int, runs: int, agents: tuple[str, ...]) -> None:
    click.echo(HEADER)
    for agent in agents or GROWERS if calls else ():
        small, large = (one_more_call(agent, size, runs) for size in (calls, calls * 10))
        case = f"`{agent}`: one more call after {calls * 10:,}"
        click.echo(Row(case, large, "s", small, f"after {calls:,}:", max_ratio=4).markdown())
    if files:
        for row in many_files(files):
            click.echo(row.markdown())


def one_more_call(agent: str, size: int, runs: int) -> float:
    with _user() as user:
        user.configure(RATES + (root(agent, "~/exports") if agent == "cursor" else ""))
        GROWERS[agent](user, range(size))
        _, before = _report()
        times = []
        for number in range(size, size + runs):
            GROWERS[agent](user, range(number, number + 1))
            seconds, after = _report()
            if after["output_tokens"] <= before["output_tokens"]:
                raise Failed(f"The new call of {agent} was not counted.")
            times.append(seconds)
            before = after
    return median(times)


def many_files(count: int) -> Iterator[Row]:
    def check() -> None:
        if (events := _report()[1]["events"]) != count:
            raise Failed(f"Wrong answer: {events:,} events, and there should be {count:,}.")

    with _user() as user:
        for number in range(count):
            session = str(UUID(int=number))
            call = logs.claude_call(str(number), sessionId=session)
            user.write(f".claude/projects/p{number % 500}/{session}.jsonl", call)
        case = f"Peak memory of `report`, {count:,} one-line files"
        yield Row(f"{case}, first", peak_while(check), "MB", max_value=500)
        for path in user.user_home.rglob("*.jsonl"):
            path.touch()
        yield Row(f"{case}, all read again", peak_while(check), "MB", max_value=500)


@contextmanager
def _user() -> Iterator[Any]:
    with TemporaryDirectory() as folder:
        user = Machine(Path(folder))
        with patch.dict(os.environ, user.variables, clear=True):
            yield user


def _report() -> tuple[float, dict[str, int]]:
    start = os.times()
    done = subprocess.run(REPORT, capture_output=True, text=True)
    end = os.times()
    if done.returncode:
        raise Failed(f"`report` failed:\n{done.stderr[-2000:]}")
    seconds = end.children_user + end.children_system - start.children_user - start.children_system
    return seconds, json.loads(done.stdout)["totals"]


if __name__ == "__main__":
    main()
