"""The little of the machine that an agent can see."""

from collections.abc import Sequence
from pathlib import Path

from lab.script import PLUGIN_CACHE, PROMPT, Agent

# What the agent sees, so that no path of the real machine gets into its logs.
HOME = "/home/dev"
PROJECT = "beakers"


def box(cast: Sequence[Agent], installs: Path, home: Path) -> list[str]:
    """A command prefix under which only system programs, the installs and `home` exist."""
    folders = [installs / name for name in (*(agent.name for agent in cast), "node")]
    programs = [folder / place for folder in folders for place in ("node_modules/.bin", "bin")]
    variables = {
        "HOME": HOME,
        "PATH": ":".join(map(str, [*programs, "/usr/bin"])),
        "LANG": "C.UTF-8",
        "SHELL": "/bin/bash",
        "PROMPT": PROMPT,
        "PLUGINS": str(folders[0] / PLUGIN_CACHE),
        **{name: value for agent in cast for name, value in agent.environment.items()},
    }
    system = ["/usr", "/bin", "/lib", "/lib64", "/etc/alternatives", "/etc/ssl", str(installs)]
    if (python := folders[0] / "bin/python").exists():
        system.append(str(python.resolve().parent.parent))
    return [
        *("bwrap", "--unshare-all", "--share-net", "--die-with-parent", "--new-session"),
        *("--uid", "1000", "--gid", "1000", "--hostname", "lab", "--clearenv"),
        *("--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp"),
        *(word for path in system for word in ("--ro-bind-try", path, path)),
        *(
            "--tmpfs",
            "/usr/local",
            "--ro-bind",
            str(Path(__file__).with_name("passwd")),
            "/etc/passwd",
        ),
        *("--bind", str(home), HOME, "--chdir", f"{HOME}/{PROJECT}"),
        *(word for pair in variables.items() for word in ("--setenv", *pair)),
    ]
