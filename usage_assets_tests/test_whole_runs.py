"""Promises about the program as a whole, tested on real processes."""

import contextlib
import json
import os
import random
import re
import shutil
import signal
import subprocess
import sys
import time
from datetime import date

import duckdb
import pytest

from usage_assets.synthetic import append_call, generate_home, newest_log
from usage_assets_tests import logs
from usage_assets_tests.machine import COMMAND, Machine, jsonl

MARKER = "zq9-private-words"
MARTS = ("daily_mart", "session_mart", "project_mart", "provider_day_mart", "model_day_mart")


def generate(machine, lines=3000):
    return generate_home(
        machine.user_home, end=date.today(), lines=lines, files=30, days=4, short_text=True
    )


def start(machine, *arguments):
    return subprocess.Popen(
        [*COMMAND, *arguments],
        env=os.environ | machine.variables,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
    )


def assert_exact(machine, totals, *, in_marts):
    report = json.loads(machine.invoke("report", "daily", "--format", "json").stdout)
    assert report["totals"]["events"] == totals.events
    assert report["totals"]["cost_usd"] == float(totals.cost_usd)
    if in_marts:
        with duckdb.connect(machine.home.marts, read_only=True) as marts:
            for mart in MARTS:
                [sums] = marts.sql(f"select sum(events), sum(cost_usd) from {mart}").fetchall()
                assert sums == (totals.events, totals.cost_usd), mart


@pytest.mark.parametrize("command", [("report", "daily"), ("refresh",)], ids=lambda c: c[0])
def test_after_a_kill_at_any_instant_the_next_run_is_exact(machine, request, monkeypatch, command):
    totals = generate(machine, lines=20_000)
    began = time.monotonic()
    machine.run(*command, check=True)
    duration = time.monotonic() - began
    chance, kills = random.Random(7), request.config.getoption("kills")

    for number in range(kills):
        victim = Machine(machine.root / str(number))
        victim.variables["HOME"] = str(machine.user_home)
        with start(victim, *command) as process:
            # One instant in each equal stretch of the run.
            time.sleep(duration * (number + chance.random()) / kills)
            # Alternately with its children, as in a power cut, and leaving them behind.
            with contextlib.suppress(ProcessLookupError):
                (os.kill if number % 2 else os.killpg)(process.pid, signal.SIGKILL)

        again = victim.activate(monkeypatch).invoke(*command)

        assert again.exit_code == 0, again.stderr
        assert_exact(victim, totals, in_marts=command == ("refresh",))
        shutil.rmtree(victim.root)


def test_commands_at_once_neither_fail_nor_double_count(machine):
    totals = generate(machine)
    commands = [("refresh",), ("refresh",), ("report", "daily"), ("report", "session"), ("doctor",)]

    processes = [start(machine, *command) for command in commands]
    while any(process.poll() is None for process in processes[:2]) and totals.events < 10_000:
        totals += append_call(newest_log(machine.user_home))
        assert machine.invoke("report", "model").exit_code == 0
        time.sleep(1)

    for process in processes:
        output, _ = process.communicate()
        assert process.returncode == 0, output
    assert machine.invoke("refresh").exit_code == 0
    assert_exact(machine, totals, in_marts=True)


def plant_markers(machine):
    reply = [
        {"type": "text", "text": MARKER},
        {"type": "tool_use", "name": "Bash", "input": {"command": MARKER}},
    ]
    result = {"content": [{"type": "tool_result", "content": MARKER}]}
    malformed = [
        f"{MARKER}\n".encode(),
        jsonl(logs.claude_prompt(text=f"{MARKER} {MARKER}"))[:-12] + b"\n",
        {"type": "assistant", "timestamp": MARKER, MARKER: MARKER},
    ]
    machine.write(
        logs.CLAUDE_LOG,
        logs.claude_prompt(text=MARKER),
        logs.claude_call(body={"content": reply}),
        logs.claude_prompt("r", message=result, toolUseResult=MARKER),
        logs.claude_call("X", usage={"input_tokens": MARKER}),
        *malformed,
    )
    machine.write(
        logs.CODEX_LOG,
        *logs.codex_start(instructions=MARKER),
        logs.codex_line("event_msg", type="user_message", message=MARKER),
        logs.codex_line("response_item", type="function_call", name="shell", arguments=MARKER),
        logs.codex_snapshot((10, 0, 10), (10, 0, 10)),
        *malformed,
    )
    chat = [logs.gemini_call() | {"content": MARKER, "thoughts": [{"subject": MARKER}]}]
    machine.write(logs.GEMINI_LOG, logs.gemini_header(summary=MARKER), *chat, *malformed)
    machine.write(".gemini/tmp/shop/chats/cut.json", f'{{"messages": ["{MARKER}'.encode())


@pytest.mark.skipif(not shutil.which("strace"), reason="needs strace to see every connection")
def test_a_full_run_keeps_no_conversation_text_and_stays_on_loopback(machine, tmp_path):
    plant_markers(machine)
    trace = tmp_path / "trace"
    tracer = ["strace", "-f", "-A", "--seccomp-bpf", "-e", "connect,sendto,sendmsg,sendmmsg"]
    printed = ""

    probe = (
        "import socket; socket.socket().connect_ex(socket.create_server(LOOPBACK).getsockname())"
    )
    probe = f"LOOPBACK = '127.0.0.1', 0; {probe}"
    subprocess.run([*tracer, "-o", trace, sys.executable, "-c", probe], check=True)

    for command in (
        "refresh --stamper audit",
        "report session",
        "doctor",
        "check",
        "purge",
        f"dashboard --export {machine.root}/page.html",
        f"push {machine.root}/team",
        f"export {machine.root}/export",
    ):
        done = subprocess.run(
            [*tracer, "-o", trace, *COMMAND, *command.split()], capture_output=True, text=True
        )
        assert done.returncode == 0 or command == "check", done.stderr
        printed += done.stdout + done.stderr

    calls = trace.read_text()
    assert "127.0.0.1" in calls, "the trace must show the one connection that we made"
    assert set(re.findall(r'inet_(?:addr|pton)\([^"]*"([^"]+)"', calls)) <= {"127.0.0.1", "::1"}
    assert "htons(53)" not in calls
    assert MARKER not in printed
    assert machine.totals()["events"] == 3
    # Compression could hide the marker from a search of the bytes, so the tables are read too.
    for table in machine.rows("select table_name from duckdb_tables()"):
        assert MARKER not in str(machine.rows(f"select * from {table['table_name']}"))
    written = [
        path
        for path in machine.root.rglob("*")
        if path.is_file() and not path.is_relative_to(machine.user_home)
    ]
    assert [path for path in written if MARKER.encode() in path.read_bytes()] == []
