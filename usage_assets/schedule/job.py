"""The command that is scheduled. It must see what this shell sees, with none of its variables."""

import os
import re
import shutil
from pathlib import Path

from usage_assets.config import Config
from usage_assets.errors import UserError
from usage_assets.home import Home
from usage_assets.launcher import LAUNCHER
from usage_assets.readers.scan import find_roots

# They say where a store and its credentials are. The credentials themselves are never copied.
_STORE_VARIABLES = (
    *("AWS_PROFILE", "AWS_REGION", "AWS_DEFAULT_REGION", "AWS_ENDPOINT_URL", "AWS_ALLOW_HTTP"),
    *("GOOGLE_APPLICATION_CREDENTIALS", "AZURE_STORAGE_ACCOUNT_NAME", "SSL_CERT_FILE"),
)
_SECRET_VARIABLE = re.compile("(AWS|AZURE|GOOGLE)_.*(KEY|SECRET|TOKEN)")


def command(home: Home, name: str, variables: dict[str, str] | None = None) -> list[str]:
    everything = {"USAGE_ASSETS_HOME": str(home.path), **(variables or {})}
    for variable, value in everything.items():
        if not value.isprintable():
            raise UserError(f"{variable} has a line break or another odd character in it.")
    settings = [word for pair in everything.items() for word in ("--env", "=".join(pair))]
    return [*LAUNCHER, *settings, name]


def duties(config: Config) -> dict[str, str]:
    """What a collection does under this config, by name and in words."""
    return {
        "load": "read new logs",
        **({"push": f"push to {config.team.destination}"} if config.team.destination else {}),
        **({"check": "send alerts"} if config.alerts.urls else {}),
    }


def needed_variables(config: Config) -> dict[str, str]:
    names = ["TZ", *(_STORE_VARIABLES if _pushes_afar(config) else ())]
    needed = _folder_variables(config) | {n: os.environ[n] for n in names if os.environ.get(n)}
    # It turns a profile into keys.
    if _pushes_afar(config) and (aws := shutil.which("aws")):
        needed["PATH"] = f"{Path(aws).parent}{os.pathsep}{os.defpath}"
    return needed


def secrets_left_behind(config: Config) -> list[str]:
    """The variables that a push from this shell may rely on, and a scheduled one will lack."""
    return sorted(filter(_SECRET_VARIABLE.match, os.environ)) if _pushes_afar(config) else []


def _pushes_afar(config: Config) -> bool:
    return "://" in (config.team.destination or "")


def _folder_variables(config: Config) -> dict[str, str]:
    """Those without which some reader would look elsewhere, so a plugin's are found too."""
    shell, wanted, needed = dict(os.environ), find_roots(config), {}
    try:
        for name, value in shell.items():
            del os.environ[name]
            try:
                matters = find_roots(config) != wanted
            except RuntimeError:  # There is no home folder without it.
                matters = True
            if matters:
                os.environ[name] = value
                needed[name] = _from_anywhere(value)
    finally:
        os.environ.update(shell)
    return dict(sorted(needed.items()))


def _from_anywhere(value: str) -> str:
    """Some variables list several folders, with commas between them."""
    return ",".join(
        str(Path(part).absolute()) if part and Path(part).exists() else part
        for part in value.split(",")
    )
