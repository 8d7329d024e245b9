"""A throwaway user, whose commands are forked from this process so that they import nothing."""

import gc
import json
import os
import pkgutil
import shlex
import shutil
import signal
import sys
import traceback
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any, NoReturn

import duckdb

from benchmarks.sandbox import Failed
from usage_assets import cli
from usage_assets.home import Home
from usage_assets.readers.reader import installed_readers

LONGEST_CPU_SECONDS = 300


@dataclass(frozen=True)
class Ended:
    status: int
    stdout: str
    stderr: str
    cpu_seconds: float

    @property
    def was_killed(self) -> bool:
        return self.status == -signal.SIGPROF


def import_everything(*, with_dagster: bool) -> None:
    """DuckDB is imported and never used here: its threads would not survive a fork."""
    for package in ("cli", "ledger", "readers", "pricing", "reports", "team", "checks", "doctor"):
        folder = import_module(f"usage_assets.{package}").__path__
        for module in pkgutil.walk_packages(folder, f"usage_assets.{package}."):
            import_module(module.name)
    import_module("genai_prices.data")
    for name in ("dagster_dbt", "dagster_duckdb", "dbt.cli.main") if with_dagster else ():
        import_module(name)
    installed_readers()
    # A collection in a child would copy every page of this process.
    gc.freeze()


class User:
    def __init__(self, path: Path) -> None:
        # Everything that a command can change is in `now`, which can be saved and put back.
        self.path, self.now = path, path / "now"
        self.home, self.data = self.now / "home", Home(self.now / "data")

    def save(self, name: str) -> None:
        shutil.copytree(self.now, self.path / name)

    def go_back_to(self, name: str | None) -> None:
        shutil.rmtree(self.now, ignore_errors=True)
        if name:
            shutil.copytree(self.path / name, self.now)
        self.home.mkdir(parents=True, exist_ok=True)

    def delete_logs(self) -> None:
        shutil.rmtree(self.home)
        self.home.mkdir()

    def run(self, command: str, *, kill_after: float | None = None, data: str = "data") -> Ended:
        """The kill comes after so much CPU time, which a busy machine does not stretch."""

        def job() -> None:
            os.environ["USAGE_ASSETS_HOME"] = str(self.now / data)
            sys.argv = ["usage-assets", *shlex.split(command)]
            cli.main()

        return self._fork(job, kill_after or LONGEST_CPU_SECONDS)

    def query(self, statements: str) -> str:
        """What another program sees, such as a notebook."""
        ended = self._fork(lambda: print(duckdb.connect().execute(statements).fetchall()))
        return ended.stdout or ended.stderr[-300:]

    def succeed(self, command: str, data: str = "data") -> Ended:
        if (ended := self.run(command, data=data)).status:
            raise Failed(f"`{command}` ended with {ended.status}: {ended.stderr[-1500:]}")
        return ended

    def ask(self, command: str, data: str = "data") -> tuple[Any, str]:
        """The answer, and the warnings beside it."""
        ended = self.succeed(f"{command} --format json", data)
        return json.loads(ended.stdout), ended.stderr

    def _fork(self, job: Callable[[], None], seconds: float = LONGEST_CPU_SECONDS) -> Ended:
        streams = self.path / "stdout", self.path / "stderr"
        if not (child := os.fork()):
            self._become(job, streams, seconds)
        try:
            _, status, usage = os.wait4(child, 0)
        finally:
            with suppress(ProcessLookupError):
                os.killpg(child, signal.SIGKILL)
        stdout, stderr = (stream.read_text(errors="replace") for stream in streams)
        cpu_seconds = usage.ru_utime + usage.ru_stime
        return Ended(os.waitstatus_to_exitcode(status), stdout, stderr, cpu_seconds)

    def _become(self, job: Callable[[], None], streams: Iterable[Path], seconds: float) -> NoReturn:
        status = 1
        try:
            os.setpgid(0, 0)
            os.chdir(self.now)
            # Nothing else is inherited: the caller's own variables may point at real logs.
            path = os.environ["PATH"]
            os.environ.clear()
            os.environ.update(PATH=path, HOME=str(self.home), TZ="UTC")
            sys.stdout, sys.stderr = (stream.open("w") for stream in streams)
            # Nothing handles SIGPROF, so it ends the process as abruptly as SIGKILL does.
            signal.setitimer(signal.ITIMER_PROF, seconds)
            job()
            status = 0
        except SystemExit as end:
            status = int(end.code or 0)
        except BaseException:
            traceback.print_exc()
        finally:
            sys.stdout.flush()
            sys.stderr.flush()
            os._exit(status)
