"""Play one scenario. `python -m lab.play` is the part that runs with no network but loopback."""

import json
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Mapping
from pathlib import Path
from threading import Thread

import msgspec

from lab.agents import AGENTS
from lab.box import PROJECT, box
from lab.script import Agent, Step
from lab.service import Service

_STEP_SECONDS = 300
# Past this, the agent is in a loop.
_MOST_CALLS = 40
# Time for the agent to write down what it has of a reply before it is killed.
_KILL_SECONDS = 2
_MARKER = "made-by-the-lab"
_NEW_REPOSITORY = (
    "git init -q -b main && git remote add origin https://example.com/lab/beakers.git && "
    "echo Three. > notes.txt && git add . && "
    "git -c user.name=dev -c user.email=dev@example.com commit -qm Start"
)


def play(agent: Agent, scenario: str, installs: Path, run: Path) -> None:
    """Leave the agent's home folder, the bill and the service's notes in `run`."""
    if (run / _MARKER).exists():
        shutil.rmtree(run)
    run.mkdir(parents=True)
    (run / _MARKER).touch()
    offline = ["unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && "$@"', "-"]
    arguments = [agent.name, scenario, str(installs), str(run)]
    subprocess.run([*offline, sys.executable, "-m", "lab.play", *arguments], check=True)


def _play_offline(agent: Agent, scenario: str, installs: Path, run: Path) -> None:
    if not all(name == "lo" or _is_down(name) for _, name in socket.if_nameindex()):
        raise SystemExit("Agents are only run where there is no network but loopback.")
    home, cast = run / "home", agent.cast(scenario)
    (home / PROJECT).mkdir(parents=True)
    for member in cast:
        _furnish(home, member.settings)
    prefix = box(cast, installs, home)
    with Service(agent, scenario, run) as service:
        Thread(target=service.serve_forever, daemon=True).start()
        for step in (Step(_NEW_REPOSITORY), *agent.scenarios[scenario]):
            _take(step, prefix, service)
        service.shutdown()
    (run / "bill.json").write_bytes(msgspec.json.format(msgspec.json.encode(service.bill)))


def _is_down(interface: str) -> bool:
    """Some kernels put unconfigured tunnel devices into every network namespace."""
    return not subprocess.check_output(["ip", "link", "show", "dev", interface, "up"])


def _furnish(home: Path, settings: Mapping[str, object]) -> None:
    for name, content in settings.items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text(content if isinstance(content, str) else json.dumps(content))


def _take(step: Step, prefix: list[str], service: Service) -> None:
    service.replies.extend(step.replies)
    service.is_mid_reply.clear()
    output = service.folder / "output.txt"
    with output.open("a") as file:
        print(f"$ {step.command}", file=file, flush=True)
        process = subprocess.Popen(
            [*prefix, "bash", "-c", step.command],
            stdin=subprocess.DEVNULL,
            stdout=file,
            stderr=file,
        )
    deadline = time.monotonic() + _STEP_SECONDS
    while (
        process.poll() is None and time.monotonic() < deadline and len(service.bill) < _MOST_CALLS
    ):
        if service.is_mid_reply.wait(0.1):
            time.sleep(_KILL_SECONDS)
            break
    # The box takes every process in it along.
    process.kill()
    if (process.wait() and not service.is_mid_reply.is_set()) or service.replies:
        raise SystemExit(f"`{step.command}` did not go as scripted. See {output}.")


if __name__ == "__main__":
    _play_offline(AGENTS[sys.argv[1]], sys.argv[2], Path(sys.argv[3]), Path(sys.argv[4]))
