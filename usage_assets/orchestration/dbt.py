"""Runs dbt inside this process, with everything that it writes kept in the data folder.

DbtCliResource would start dbt twice a run, once to ask the internet for its latest version.
And a dbt process that outlived a killed run would hold the warehouse without our lock.
"""

import json
import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from hashlib import blake2b
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

from filelock import FileLock

from usage_assets.errors import UserError
from usage_assets.home import Home
from usage_assets.ledger.days import Days
from usage_assets.ledger.marts import dbt_project, project_digest


class Outcome(NamedTuple):
    """What became of one model or test."""

    status: str
    message: str
    seconds: float

    @property
    def passed(self) -> bool:
        return self.status in ("success", "pass")


def manifest(home: Home) -> dict[str, Any]:
    """The parsed project, from a cache that lasts until the project or dbt changes."""
    target = _target(home)
    cached = target / "definitions.json"
    home.dbt.mkdir(mode=0o700, exist_ok=True)
    with FileLock(home.dbt / "parse.lock"):
        if not cached.exists():
            for outdated in home.dbt.glob("target-*"):
                shutil.rmtree(outdated, ignore_errors=True)
            _invoke(home, ["parse"])
            (target / "manifest.json").replace(cached)
        parsed: dict[str, Any] = json.loads(cached.read_bytes())
    return parsed


def build(home: Home, nodes: Sequence[str], days: Days | None) -> dict[str, Outcome]:
    """Run these models and tests. Call it under the lock, with no connection open."""
    # Parsed apart and without the days, because other variables would void dbt's parse cache.
    parsed = _invoke(home, ["parse", "--no-write-json"])
    variables = {"first_day": str(days.first), "last_day": str(days.last)} if days else {}
    arguments = ["build", "--no-write-json", "--indirect-selection", "empty", "--select", *nodes]
    results = _invoke(home, [*arguments, "--vars", json.dumps(variables)], parsed)
    return {
        result.node.name: Outcome(str(result.status), result.message or "", result.execution_time)
        for result in results
    }


def _target(home: Home) -> Path:
    key = f"{project_digest()} {dbt_project()} {version('dbt-core')} {version('dbt-duckdb')}"
    return home.dbt / f"target-{blake2b(os.fsencode(key), digest_size=8).hexdigest()}"


def _invoke(home: Home, arguments: list[str], parsed: Any = None) -> Any:
    from dbt.adapters.duckdb.connections import DuckDBConnectionManager
    from dbt.cli.main import dbtRunner

    project, target = str(dbt_project()), str(_target(home))
    places = ["--project-dir", project, "--profiles-dir", project, "--target-path", target]
    silence = ["--log-path", target, "--log-level", "none", "--log-level-file", "none"]
    try:
        with _environment(home):
            done = dbtRunner(parsed).invoke([*arguments, *places, *silence, "--no-use-colors"])
    finally:
        DuckDBConnectionManager.close_all_connections()  # type: ignore[no-untyped-call]
    if isinstance(done.exception, Exception):
        raise UserError(f"dbt failed: {' '.join(str(done.exception).split())}")
    if done.exception:
        raise done.exception  # An interrupt.
    return done.result


@contextmanager
def _environment(home: Home) -> Iterator[None]:
    """Name the warehouse for profiles.yml, and hide settings meant for the user's own projects."""
    hidden = {name: os.environ.pop(name) for name in list(os.environ) if name.startswith("DBT_")}
    os.environ["USAGE_ASSETS_WAREHOUSE"] = str(home.warehouse)
    try:
        yield
    finally:
        os.environ.update(hidden)
