"""What 0.2.0 counted wrongly is right after an upgrade, though the logs are gone.

Its warehouse was frozen once, and like make.py this is never run again:

    python -m usage_assets_tests.released.test_mended 0.2.0/usage-assets
"""

import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

import duckdb

from usage_assets_tests import logs
from usage_assets_tests.agents.records import root
from usage_assets_tests.machine import Machine
from usage_assets_tests.released.make import anonymous

FROZEN = Path(__file__).with_name("mistakes-2.tar.xz")
PROJECTS = {
    ".": "unknown",
    "..": "unknown",
    "/srv/shop/.": "/srv/shop",
    "/srv/./blog": "/srv/blog",
    "/srv/.hidden": "/srv/.hidden",
    "C:\\work\\.": "C:\\work",
}
CALLS = "select provider, project, output_tokens from usage_events order by provider, session_id"


def test_no_project_is_a_dot_and_no_warm_up_is_a_call(machine):
    with tarfile.open(FROZEN) as tar:
        tar.extractall(machine.root, filter="data")
    with duckdb.connect(machine.home.warehouse, read_only=True) as db:
        stored = db.execute(CALLS).fetchall()
    assert {("claude", ".", 1000), ("codex", "unknown", 0)} < set(stored)

    machine.catch_up()

    assert [tuple(row.values()) for row in machine.rows(CALLS)] == [
        *(("claude", project, 1000) for project in PROJECTS.values()),
        ("codex", "unknown", 7),
    ]


def make(command, machine):
    for name, cwd in zip("ABCDEF", PROJECTS, strict=True):
        call = logs.claude_call(name, cwd=cwd, sessionId=name)
        machine.write(f".claude/projects/any/{name}.jsonl", call)
    done = {"event.name": "codex.sse_event", "event.kind": "response.completed"}
    done |= {"conversation.id": "c1", "model": "gpt-5.4", "input_token_count": "9000"}
    exports = (logs.otel_request(done | {"output_token_count": n}) for n in "07")
    machine.write("otel/logs.jsonl", *exports)
    machine.configure(root("otel", "~/otel"))
    subprocess.run([command, "report", "provider"], env=machine.variables, check=True)
    with tarfile.open(FROZEN, "w:xz") as tar:
        for path in machine.home.path.glob("warehouse.duckdb*"):
            tar.add(path, path.relative_to(machine.root), filter=anonymous)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        make(sys.argv[1], Machine(Path(scratch)))
