"""The command line. Each command is imported only when it runs, to keep start-up short."""

import atexit
import gc
import logging
import sys
from importlib import import_module
from typing import Any

import click

from usage_assets.errors import UserError

# Each is a module of this package with a click command of the same name.
COMMANDS = (
    "report",
    "dashboard",
    "doctor",
    "demo",
    "sql",
    "refresh",
    "up",
    "check",
    "purge",
    "restore",
    "push",
    "export",
    "delta",
)


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = getattr(import_module(f"{__name__}.{cmd_name}"), cmd_name)
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except UserError as error:
            raise click.ClickException(str(error)) from None
        except OSError as error:
            if error.filename is None:  # Click itself ends quietly on a closed pipe.
                raise
            raise click.ClickException(f"Cannot use {error.filename}: {error.strerror}.") from None


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="usage-assets")
def cli() -> None:
    """An exact, lasting ledger of what AI coding agents use and cost."""


def main() -> None:
    logger = logging.getLogger("usage_assets")
    logger.addHandler(logging.StreamHandler(sys.stderr))
    logger.setLevel(logging.INFO)
    logger.propagate = False
    # Spares the interpreter a last collection of everything that was imported.
    atexit.register(gc.freeze)
    cli(prog_name="usage-assets")
