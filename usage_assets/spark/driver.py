"""The Spark application. It holds the names of files, and never a row."""

import os
import pickle
import re
import sys
import time
import traceback
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import Future, wait
from contextlib import ExitStack
from functools import partial
from queue import Queue
from threading import Thread
from typing import Any

from dagster_pipes import DAGSTER_PIPES_CONTEXT_ENV_VAR, open_dagster_pipes
from pyspark import RDD, SparkConf, SparkContext

from usage_assets.config.spark import Spark
from usage_assets.spark.cluster import Stage, Step

# A cluster with no room would keep the warehouse locked for ever.
LONGEST_WAIT_SECONDS = 600
REPORT_EVERY_SECONDS = 10
# The work is DuckDB's, outside Java's heap, so Java needs little memory and no optimized code.
_LEAN_JAVA = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"
_DEFAULTS = {
    "spark.app.name": "usage-assets",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.driver.memory": "512m",
    "spark.executor.memory": "512m",
    "spark.executor.memoryOverhead": "1g",
    "spark.executor.cores": "1",
    "spark.driver.defaultJavaOptions": _LEAN_JAVA,
    "spark.executor.defaultJavaOptions": _LEAN_JAVA,
}

Say = Callable[[str], object]


def main() -> None:
    """Reads the settings and then stages from standard input, and answers each on its output."""
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    questions: Queue[Any] = Queue()
    Thread(target=_listen, args=[questions], daemon=True).start()

    def answer(value: object) -> None:
        pickle.dump(value, answers)
        answers.flush()

    last: object = []
    with ExitStack() as stack:
        say: Say = partial(print, flush=True)
        if DAGSTER_PIPES_CONTEXT_ENV_VAR in os.environ:
            say = stack.enter_context(open_dagster_pipes()).log.info
        try:
            with _context(questions.get()) as spark:
                say(f"Spark {spark.version} has started {spark.applicationId} on {spark.master}.")
                answer([])
                for stage in iter(questions.get, None):
                    answer(_run(spark, stage, say))
        except Exception as error:
            traceback.print_exc()
            last = _cause(error)
    answer(last)


def _listen(questions: Queue[Any]) -> None:
    """Ends with the caller. Java in turn ends, and takes the application off the cluster."""
    try:
        with os.fdopen(os.dup(sys.stdin.fileno()), "rb") as caller:
            while True:
                questions.put(pickle.load(caller))
    finally:
        os._exit(1)


def _context(spark: Spark) -> SparkContext:
    conf = _DEFAULTS | {"spark.master": spark.master}
    if spark.master.startswith("local"):
        # Whoever can reach Spark's ports can have it run their code.
        os.environ.update(SPARK_LOCAL_IP="127.0.0.1", SPARK_LOCAL_HOSTNAME="localhost")
        conf["spark.authenticate"] = str(not spark.master.startswith("local-cluster")).lower()
    for name, value in spark.conf.items():
        conf[name] = str(value).lower() if isinstance(value, bool) else str(value)
    python = conf.get("spark.pyspark.python") or os.environ.get("PYSPARK_PYTHON", sys.executable)
    os.environ["PYSPARK_PYTHON"] = python
    return SparkContext(conf=SparkConf(loadDefaults=False).setAll(list(conf.items())))


def _run(spark: SparkContext, stage: Stage, say: Say) -> list[Any]:
    tasks: RDD[Any] = spark.parallelize([], max(1, stage.steps[0].buckets))
    for number, step in enumerate(stage.steps):
        tasks = tasks.partitionBy(max(1, step.buckets), int) if number else tasks
        tasks = tasks.mapPartitionsWithIndex(partial(_task, step))
    result: Future[list[Any]] = Future()

    def collect() -> None:
        try:
            result.set_result(tasks.collect())
        except Exception as error:
            result.set_exception(error)

    Thread(target=collect, daemon=True).start()
    tracker, busy_at = spark.statusTracker(), time.monotonic()
    while not wait([result], REPORT_EVERY_SECONDS).done:
        active = list(filter(None, map(tracker.getStageInfo, tracker.getActiveStageIds())))
        if any(each.numActiveTasks for each in active):
            busy_at = time.monotonic()
        elif time.monotonic() > busy_at + LONGEST_WAIT_SECONDS:
            raise TimeoutError(f"no executor took a task in {LONGEST_WAIT_SECONDS} seconds")
        for each in active:
            say(f"{stage.name}: {each.numCompletedTasks:,} of a step's {each.numTasks:,} tasks.")
    results = result.result()
    say(f"{stage.name}: all {sum(step.buckets for step in stage.steps):,} tasks are done.")
    return results


def _task(step: Step, bucket: int, parcels: Iterable[tuple[int, bytes]]) -> Iterable[Any]:
    contents = (content for _, content in parcels)
    # Spark has no step without a task.
    if step.buckets:
        yield from step.task(bucket, contents)
    # Spark replaces a Python worker that has left its input unread, and a new one takes a second.
    deque(contents, maxlen=0)


def _cause(error: Exception) -> str:
    """A task's own error if there is one, from among Java's pages of stack traces."""
    lines = re.findall(r"^(?:: )?[\w.]*(?:Error|Exception): (.+)", str(error), re.M)
    own = [line for line in lines if not line.startswith("Job aborted") and "Traceback" not in line]
    return str((own or lines or [str(error).partition("\n")[0]])[0])[:300]


if __name__ == "__main__":
    main()
