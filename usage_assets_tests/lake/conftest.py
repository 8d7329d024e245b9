import socket
import subprocess
import sys
import time
import uuid
from urllib.request import ProxyHandler, Request, build_opener

import pytest

from usage_assets_tests.lake.team import Team, s3_options


@pytest.fixture
def team(machine, monkeypatch):
    """A team whose table is a local folder."""
    return Team(machine.root, monkeypatch, str(machine.root / "table"))


@pytest.fixture(scope="session")
def s3_port(clean_environment):
    """A process of its own: deltalake keeps the interpreter's lock during some requests."""
    with socket.create_server(("127.0.0.1", 0)) as placeholder:
        port = placeholder.getsockname()[1]
    command = [sys.executable, "-m", "moto.server", "-H", "127.0.0.1", "-p", str(port)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            while server.poll() is None:
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.05)
            yield port
        finally:
            server.terminate()


@pytest.fixture
def s3_team(machine, monkeypatch, s3_port):
    """A team whose table is in a new bucket."""
    bucket = f"team-{uuid.uuid4().hex[:8]}"
    request = Request(f"http://127.0.0.1:{s3_port}/{bucket}", method="PUT")
    build_opener(ProxyHandler({})).open(request).close()
    return Team(machine.root, monkeypatch, f"s3://{bucket}/usage", s3_options(s3_port))
