"""Running a stage's tasks: on Spark, whose driver is a process of its own, or else here."""

import os
import pickle
import re
import shutil
import socket
import subprocess
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

import psutil

from usage_assets.config.spark import Spark
from usage_assets.edition import line_that_adds
from usage_assets.errors import OutageError
from usage_assets.home import Home
from usage_assets.lake.store import Store

# Starting Spark takes longer than counting this many records.
WORTH_A_START = 500_000
LONGEST_STOP_SECONDS = 20


class Step(NamedTuple):
    """A task for each bucket, which is given its number and the parcels that were sent to it."""

    buckets: int
    task: Callable[[int, Iterable[bytes]], Iterable[Any]]


class Stage(NamedTuple):
    """Each step's tasks send parcels to the next one's buckets. The last one's give results."""

    name: str
    steps: Sequence[Step]


Runner = Callable[[Stage], list[Any]]


@dataclass
class Cluster:
    spark: Spark
    # A run counts all on Spark. A command, which someone waits for, only what is worth a start.
    is_run: bool = False
    # Gives the driver's environment variables, for as long as it runs.
    watched: Callable[[], AbstractContextManager[Mapping[str, str]]] = lambda: nullcontext({})
    figures: Counter[str] = field(default_factory=Counter)

    @property
    def lake(self) -> Store:
        return Store.at(self.spark.lake, self.spark.storage_options)

    @contextmanager
    def running(self, home: Home) -> Iterator[None]:
        """Spark starts when a stage needs it, and ends with the block."""
        with ExitStack() as self._stack:
            self._home = home
            self._runner: Runner | None = None
            yield

    def run(self, stage: Stage, records: int) -> list[Any]:
        if not self._runner and (self.is_run or records >= WORTH_A_START):
            require(self.spark)
            variables = self._stack.enter_context(self.watched())
            self._runner = self._stack.enter_context(driver(self._home, self.spark, variables))
        return (self._runner or run_here)(stage)


def run_here(stage: Stage) -> list[Any]:
    given: list[Any] = []
    for buckets, task in stage.steps:
        contents = defaultdict(list)
        for bucket, content in given:
            contents[bucket].append(content)
        given = [each for n in range(buckets) for each in task(n, contents.pop(n, []))]
    return given


def require(spark: Spark) -> None:
    """Spark itself takes a minute to find that its master is absent."""
    if not find_spec("pyspark"):
        raise OutageError(f"[spark] needs an extra: run `{line_that_adds('spark')}`.")
    java_home = os.environ.get("JAVA_HOME")
    if not shutil.which("java", path=Path(java_home, "bin") if java_home else None):
        raise OutageError("[spark] needs Java 17 or newer, on PATH or in JAVA_HOME.")
    masters = re.findall(r"([\w.-]+):(\d+)", spark.master)
    if spark.master.startswith("spark://") and masters and not any(map(_answers, masters)):
        raise OutageError(f"Spark's master, {spark.master}, cannot be reached.")


def _answers(address: tuple[str, str]) -> bool:
    with (
        suppress(OSError, OverflowError),
        socket.create_connection((address[0], int(address[1])), 5),
    ):
        return True
    return False


@contextmanager
def driver(home: Home, spark: Spark, variables: Mapping[str, str]) -> Iterator[Runner]:
    """It ends when its input is closed, so it outlives neither a cancel nor a kill."""
    from pyspark import cloudpickle

    log = home.own("spark.log")
    with log.open("wb") as output:
        process = psutil.Popen(
            [sys.executable, "-P", "-m", "usage_assets.spark.driver"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=output,
            env=os.environ | dict(variables),
            start_new_session=True,
        )

    def ask(question: Spark | Stage | None) -> list[Any]:
        try:
            # Stampers may be closures.
            process.stdin.write(cloudpickle.dumps(question))  # type: ignore[no-untyped-call]
            process.stdin.flush()
            answer = pickle.load(process.stdout)
        except (BrokenPipeError, EOFError):
            answer = "its driver ended unexpectedly"
        except (TypeError, pickle.PicklingError) as error:
            answer = f"a stamper cannot be sent to executors ({error})"
        if isinstance(answer, str):
            raise OutageError(f"Spark could not count: {answer.rstrip('.')}. Its log is {log}.")
        return list(answer)

    try:
        ask(spark)
        yield ask
        with suppress(OutageError):
            ask(None)
    finally:
        _stop(process)


def _stop(process: psutil.Popen) -> None:
    family = []
    with suppress(psutil.NoSuchProcess):
        family = [process, *process.children(recursive=True)]
    process.stdout.close()
    with suppress(BrokenPipeError):
        process.stdin.close()
    for left in psutil.wait_procs(family, LONGEST_STOP_SECONDS)[1]:
        with suppress(psutil.NoSuchProcess):
            left.kill()
