"""The command line: record the chosen agents, and print how much of each bill is counted."""

import json
import platform
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click
from platformdirs import user_cache_path

import lab
from lab.agents import AGENTS
from lab.install import install, installed_version
from lab.play import play
from lab.recording import record, recordings
from lab.script import Agent
from lab.shares import shares
from lab.verdict import countable, differences

_TOOLS = ("npm", "git", "unshare", "ip", "bwrap")


@click.command(help=lab.__doc__)
@click.option("--scenario", "only", multiple=True, help="Play only this scenario.")
@click.option("--no-install", is_flag=True, help="Use the versions that the lab already has.")
@click.option(
    "--workdir",
    type=click.Path(file_okay=False, resolve_path=True, path_type=Path),
    default=user_cache_path("usage-assets-lab", appauthor=False),
    show_default=True,
    help="Where the agents are installed, and where runs are left with their text.",
)
@click.argument("names", nargs=-1, type=click.Choice(AGENTS))
def main(only: tuple[str, ...], no_install: bool, workdir: Path, names: tuple[str, ...]) -> None:
    if missing := [tool for tool in _TOOLS if not shutil.which(tool)]:
        raise click.ClickException(f"The lab needs Linux, with {', '.join(missing)} on the PATH.")
    installs, faulty = (workdir / "agents").resolve(), []
    for agent in (AGENTS[name] for name in names or AGENTS):
        if agent.needs_x86 and platform.machine() != "x86_64" and not names:
            click.echo(f"{agent.name} needs x86-64, and keeps its recordings", err=True)
            continue
        try:
            for needed in () if no_install else (agent, *agent.drives):
                install(needed, installs)
        except subprocess.CalledProcessError:
            faulty.append(f"{agent.name} (not installed)")
            continue
        for scenario in (one for one in agent.scenarios if one in only or not only):
            faults = _try(agent, scenario, installs, workdir / "runs" / agent.name / scenario)
            verdict = "\n  ".join(("differs", *faults)) if faults else "agrees"
            click.echo(f"{agent.name}/{scenario} {verdict}", err=True)
            faulty += [f"{agent.name}/{scenario}"] if faults else []
    if faulty:
        raise click.ClickException(f"Look into {', '.join(faulty)}.")
    click.echo(shares(recordings()))


def _try(agent: Agent, scenario: str, installs: Path, run: Path) -> list[str]:
    try:
        play(agent, scenario, installs, run)
    except subprocess.CalledProcessError:
        return ["the run failed, and its recording was left as it was"]
    recording = record(agent, scenario, installed_version(agent, installs), run)
    recording.save()
    events = _events(run / "home")
    faults = differences(countable(recording), events)
    with TemporaryDirectory() as home:
        recording.lay(Path(home))
        if _events(Path(home)) != events:
            faults.append("the recording lacks a file or a field that the reader uses")
    return faults


def _events(home: Path) -> list[dict[str, Any]]:
    """What the product, run as a user would run it, makes of a home folder."""
    query = "select * exclude (project) from usage_events order by event_id"
    with TemporaryDirectory() as data:
        output = subprocess.check_output(
            [sys.executable, "-m", "usage_assets", "sql", "--format", "json", query],
            env={"HOME": str(home), "USAGE_ASSETS_HOME": data, "TZ": "UTC"},
        )
    return list(json.loads(output))


if __name__ == "__main__":
    main()
