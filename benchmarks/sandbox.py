"""A throwaway user: a home folder with logs, a data folder, and commands run as that user."""

import json
import os
import shlex
import shutil
import subprocess
import sysconfig
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from unittest.mock import patch

import click

from benchmarks.logs import Logs
from usage_assets import synthetic
from usage_assets.home import Home

# The variable names another install's folder of commands, to measure it on the same logs.
USAGE_ASSETS = Path(os.environ.get("BENCHMARK_BIN", sysconfig.get_path("scripts")), "usage-assets")
REPORT = (USAGE_ASSETS, "report", "daily", "--format", "json")


class Failed(click.ClickException):
    """A command failed or gave a wrong answer, so its time means nothing."""


class Sandbox:
    def __init__(self, path: Path, logs: Logs) -> None:
        self.path = path
        self.home = path / "home"
        self.data = Home(path / "data")
        self.totals = logs.totals
        # Hard links cost neither time nor space. Only the log that grows is really copied.
        shutil.copytree(logs.home, self.home, copy_function=os.link)
        self.live_log = synthetic.newest_log(self.home)
        self._unshare(self.live_log)
        # Nothing else is inherited: the caller's own variables may point at real logs.
        self.env = {
            "PATH": f"{USAGE_ASSETS.parent}{os.pathsep}{os.environ['PATH']}",
            "HOME": str(self.home),
            "USAGE_ASSETS_HOME": str(self.data.path),
            "TZ": "UTC",
        }

    def run(self, *command: str | Path, stdin: str = "") -> tuple[float, str]:
        """Run a whole process, and return its wall time in seconds and what it printed."""
        start = time.perf_counter()
        done = subprocess.run(
            command, env=self.env, cwd=self.path, input=stdin, capture_output=True, text=True
        )
        seconds = time.perf_counter() - start
        if done.returncode:
            raise Failed(f"`{shlex.join(map(str, command))}` failed:\n{done.stderr[-2000:]}")
        return seconds, done.stdout

    def report(self, *options: str) -> float:
        """Time `report daily`, and check its answer."""
        seconds, output = self.run(*REPORT, *options)
        self.check(json.loads(output)["totals"])
        return seconds

    def check(self, totals: dict[str, float]) -> None:
        """Raise `Failed` unless these report totals are those of the logs, to a tenth of a cent."""
        for name, right in {**asdict(self.totals), "unpriced_events": 0}.items():
            if totals.get(name) is None or abs(totals[name] - float(right)) > 0.001:
                raise Failed(f"Wrong answer: {name} is {totals.get(name)}, and should be {right}.")

    def append_call(self, days_ago: int = 0) -> None:
        self.totals += synthetic.append_call(self.live_log, days_ago=days_ago)

    def forget(self) -> None:
        """Delete the data folder, so that the next command is the first."""
        shutil.rmtree(self.data.path, ignore_errors=True)

    @contextmanager
    def in_process(self, **variables: str) -> Iterator[None]:
        """Give this process the sandbox's environment for a while."""
        with patch.dict(os.environ, self.env | variables, clear=True):
            yield

    def _unshare(self, log: Path) -> None:
        shutil.copy2(log, self.path / "copy")
        (self.path / "copy").replace(log)
