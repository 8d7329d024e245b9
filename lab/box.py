"""The little of the machine that an agent can see."""

from pathlib import Path

from lab.script import PROMPT, Agent

# What the agent sees, so that no path of the real machine gets into its logs.
HOME = "/home/dev"
PROJECT = "beakers"


def box(agent: Agent, installs: Path, home: Path) -> list[str]:
    """A command prefix under which only system programs, the installs and `home` exist."""
    programs = [installs / name / "node_modules/.bin" for name in (agent.name, "node")]
    variables = {
        "HOME": HOME,
        "PATH": ":".join(map(str, [*programs, installs / agent.name / "bin", "/usr/bin"])),
        "LANG": "C.UTF-8",
        "SHELL": "/bin/bash",
        "PROMPT": PROMPT,
        **agent.environment,
    }
    system = ["/usr", "/bin", "/lib", "/lib64", "/etc/alternatives", "/etc/ssl", str(installs)]
    if (python := installs / agent.name / "bin/python").exists():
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
