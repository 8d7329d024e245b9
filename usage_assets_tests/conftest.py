import os
import tarfile
from datetime import datetime
from pathlib import Path
from tempfile import mkdtemp

import pytest
from hypothesis import HealthCheck, settings

from usage_assets_tests.machine import SHARED, Machine
from usage_assets_tests.shortcuts import take_shortcuts

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

# Anything else could point a reader, a cloud client or Dagster at the user's own folders.
KEPT_VARIABLES = ("PATH", "LANG", "TMPDIR", "CI", "JAVA_HOME", "SYSTEMROOT")
ORIGINAL_ENVIRONMENT = dict(os.environ)


def pytest_addoption(parser):
    parser.addoption("--kills", type=int, default=2, help="instants to kill each command at")


@pytest.fixture(scope="session", autouse=True)
def clean_environment(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name not in KEPT_VARIABLES and not name.startswith("PYTEST_"):
                patch.delenv(name)
        Machine(tmp_path_factory.mktemp("session")).activate(patch)
        yield


@pytest.fixture(autouse=True)
def machine(clean_environment, tmp_path_factory, monkeypatch):
    """An empty home folder and data folder, in UTC, that the environment points at."""
    # To number a folder, pytest would list all those before it.
    root = mkdtemp(prefix="machine", dir=tmp_path_factory.getbasetemp())
    return Machine(Path(root)).activate(monkeypatch)


@pytest.fixture
def real_logs(machine):
    """The machine, with the published logs of nine agents in its home folder."""
    archive = SHARED / "real-logs/home.tar.gz"
    if not archive.exists():
        pytest.skip("the published logs are not beside this checkout")
    with tarfile.open(archive) as tar:
        tar.extractall(machine.root, filter="data")
    return machine


@pytest.fixture
def set_clock(monkeypatch):
    """Call it with a naive UTC time, as a datetime or ISO text, to make that the present."""

    def set_to(moment):
        now = datetime.fromisoformat(str(moment))
        monkeypatch.setattr("usage_assets.clock.now", lambda: now)

    return set_to


@pytest.fixture(scope="session", autouse=True)
def shortcuts():
    with pytest.MonkeyPatch.context() as patch:
        take_shortcuts(patch)
        yield
