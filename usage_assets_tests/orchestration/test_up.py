import socket
import subprocess
import time

import psutil

from usage_assets_tests.logs import CLAUDE_LOG
from usage_assets_tests.machine import COMMAND
from usage_assets_tests.orchestration.runs import call, published_events


def test_the_sensor_is_on_and_a_second_up_names_the_port(machine):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    machine.write(CLAUDE_LOG, call("A", 4))

    with subprocess.Popen([*COMMAND, "up", "--port", str(port)]) as up:
        try:
            deadline = time.monotonic() + 180
            while not machine.home.marts.exists():
                assert up.poll() is None and time.monotonic() < deadline
                time.sleep(0.2)
            second = machine.invoke("up", "--port", port)
        finally:
            server = psutil.Process(up.pid)
            for process in [*server.children(recursive=True), server]:
                process.kill()

    assert published_events(machine) == 1
    assert second.exit_code == 1
    assert f"Cannot use port {port}" in second.stderr
