"""What every case is handed: the logs, sandboxes, the peer, and a way to time in turn."""

import json
import shutil
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property, partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.logs import Logs, cached_logs
from benchmarks.sandbox import Failed, Sandbox
from usage_assets import clock
from usage_assets.synthetic import generate_home

CCUSAGE = "ccusage@20.0.20"
STANDARD_LINES = 250_000


@dataclass(frozen=True)
class Bench:
    workdir: Path
    scale: int
    runs: int
    team_calls: tuple[int, ...] = (2_000_000, 20_000_000)

    @cached_property
    def logs(self) -> Logs:
        generate = partial(generate_home, lines=STANDARD_LINES * self.scale, end=yesterday())
        return cached_logs(self.workdir / f"home-{self.scale}x", generate)

    def target(self, standard: float, ten_times: float) -> float:
        return standard if self.scale == 1 else ten_times

    @contextmanager
    def sandbox(self, logs: Logs | None = None) -> Iterator[Sandbox]:
        """A user with these logs, by default the benchmark's own, and no warehouse yet."""
        logs = logs or self.logs
        with TemporaryDirectory(prefix="sandbox-", dir=self.workdir) as path:
            yield Sandbox(Path(path), logs)

    def in_turn(self, *steps: Callable[[], float], at_most: int | None = None) -> list[float]:
        """The median of what each step returns. They alternate, so that noise hits all alike."""
        rounds = [[step() for step in steps] for _ in range(min(self.runs, at_most or self.runs))]
        return [median(results) for results in zip(*rounds, strict=True)]

    def ccusage(self, sandbox: Sandbox) -> float:
        """Time the peer, and check that it read all of the logs too."""
        seconds, output = sandbox.run(self._ccusage_path, "daily", "--offline", "--json")
        # Only the sum compares: ccusage counts Gemini's thinking there, but not as output.
        found = json.loads(output)["totals"]["totalTokens"]
        right = sum(n for name, n in vars(sandbox.totals).items() if name.endswith("_tokens"))
        if found != right:
            raise Failed(f"ccusage found {found:,} tokens, and the logs hold {right:,}.")
        return seconds

    @cached_property
    def _ccusage_path(self) -> Path:
        prefix = self.workdir / CCUSAGE.replace("@", "-")
        path = prefix / "node_modules/.bin/ccusage"
        if not path.exists():
            if not shutil.which("npm"):
                raise Failed(f"The benchmark needs npm, to install {CCUSAGE}.")
            options = ["--prefix", str(prefix), "--no-audit", "--no-fund", "--ignore-scripts"]
            done = subprocess.run(["npm", "install", *options, CCUSAGE], stdout=subprocess.DEVNULL)
            if done.returncode:
                raise Failed(f"npm could not install {CCUSAGE}.")
        return path


def yesterday() -> date:
    return clock.now().date() - timedelta(days=1)
