"""Which distribution is installed: the whole one, or the light one without Dagster and Delta."""

import json
import shlex
import sys
from importlib.metadata import Distribution, distributions
from importlib.util import find_spec
from pathlib import Path

LIGHT = "usage-assets-lite"


def has_dagster() -> bool:
    return find_spec("dagster") is not None


def installed() -> Distribution:
    return next(found for name in ("usage-assets", LIGHT) for found in distributions(name=name))


def explain_missing(error: ModuleNotFoundError) -> str | None:
    """What to tell the user, if the module is one that the light install leaves out."""
    if has_dagster() or installed().name != LIGHT:
        return None
    return (
        f"This needs {error.name}, which the light install leaves out. "
        f"To add Dagster, dbt and Delta (about 1 GB), run:\n{_line_that_adds_the_rest(installed())}"
    )


def _line_that_adds_the_rest(light: Distribution) -> str:
    """With the same tool and from the same place, so that the command stays where it is."""
    if Path(sys.prefix, "uv-receipt.toml").exists():
        command = ["uv", "tool", "install", "--force"]
    elif Path(sys.prefix, "pipx_metadata.json").exists():
        command = ["pipx", "install", "--force"]
    elif (light.read_text("INSTALLER") or "").strip() == "uv":
        command = ["uv", "pip", "install", "--python", sys.executable]
    else:
        command = [sys.executable, "-m", "pip", "install"]
    # Double quotes are the ones that every system's shell takes.
    return f'{shlex.join(command)} "{LIGHT}[full]{_origin(light)}"'


def _origin(light: Distribution) -> str:
    """Installers record it in direct_url.json, unless it was a package index."""
    origin = json.loads(light.read_text("direct_url.json") or "{}")
    if not (url := origin.get("url")):
        return ""
    if vcs := origin.get("vcs_info"):
        revision = vcs.get("requested_revision")
        url = f"{vcs['vcs']}+{url}" + (f"@{revision}" if revision else "")
    return f" @ {url}" + (f"#subdirectory={sub}" if (sub := origin.get("subdirectory")) else "")
