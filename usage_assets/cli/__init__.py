"""The command line. Each command is imported only when it runs, to keep start-up short."""

import logging
import sys
from copy import copy
from importlib import import_module
from keyword import iskeyword
from typing import Any

import click

from usage_assets.errors import RepairedError, UserError

# Under their headings in --help. Each is a module of this package with a click command of the same
# name, which ends in an underscore where Python has taken the word.
GROUPS = {
    "See what you spend": (
        "report",
        "explain",
        "dashboard",
        "sql",
        "demo",
    ),
    "Set it up once": (
        "setup",
        "collect",
        "statusline",
        "import",
        "completion",
    ),
    "Look after the ledger": (
        "doctor",
        "check",
        "restore",
        "void",
        "prices",
        "purge",
    ),
    "Run the Dagster pipeline": (
        "refresh",
        "up",
    ),
    "Teams and finance": (
        "push",
        "bills",
        "reconcile",
        "close",
        "export",
        "delta",
    ),
}
COMMANDS = tuple(name for names in GROUPS.values() for name in names)


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [*COMMANDS, *_kinds()]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return _load("report") if cmd_name in _kinds() else None
        return _load(cmd_name)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        """`usage-assets daily` is `usage-assets report daily`."""
        is_kind = args[0] not in COMMANDS and args[0].lower() in _kinds()
        try:
            return super().resolve_command(ctx, ["report", *args] if is_kind else args)
        except click.NoSuchCommand:
            raise click.NoSuchCommand(
                args[0], possibilities=self.list_commands(ctx), ctx=ctx
            ) from None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, COMMANDS))
        for heading, names in GROUPS.items():
            with formatter.section(heading):
                formatter.write_dl(
                    [(name.ljust(width), _load(name).get_short_help_str(200)) for name in names]
                )

    def invoke(self, ctx: click.Context) -> Any:
        again = copy(ctx)
        try:
            try:
                return super().invoke(ctx)
            except RepairedError:
                return super().invoke(again)
        except UserError as error:
            raise click.ClickException(str(error)) from None
        except OSError as error:
            if error.filename is None:  # Click itself ends quietly on a closed pipe.
                raise
            raise click.ClickException(f"Cannot use {error.filename}: {error.strerror}.") from None


def _load(name: str) -> click.Command:
    name += "_" if iskeyword(name) else ""
    command: click.Command = getattr(import_module(f"{__name__}.{name}"), name)
    return command


def _kinds() -> tuple[str, ...]:
    from usage_assets.cli.report import ALL_KINDS

    return ALL_KINDS


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="usage_assets")
def cli() -> None:
    """An exact, lasting ledger of what AI coding agents use and cost.

    Start with `usage-assets daily`. Every kind of report works without the word `report`.
    """


def main() -> None:
    logger = logging.getLogger("usage_assets")
    logger.addHandler(logging.StreamHandler(sys.stderr))
    logger.setLevel(logging.INFO)
    logger.propagate = False
    cli(prog_name="usage-assets")
