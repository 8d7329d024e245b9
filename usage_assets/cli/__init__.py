"""The command line. Each command is imported only when it runs, to keep start-up short."""

import errno
import logging
import sys
from copy import copy
from importlib import import_module
from io import TextIOWrapper
from keyword import iskeyword

import click

from usage_assets.errors import RepairedError, UserError

# Each subpackage's heading in --help, and its commands. A command is a module there with a click
# command of the same name, which ends in an underscore where Python has taken the word.
GROUPS = {
    ("developer", "For a developer"): (
        "report",
        "explain",
        "dashboard",
        "demo",
        "setup",
        "collect",
        "statusline",
        "mcp",
        "doctor",
        "completion",
    ),
    ("engineer", "For a data engineer"): (
        "refresh",
        "up",
        "sql",
        "check",
        "import",
        "restore",
        "void",
        "prices",
        "purge",
    ),
    ("team", "For a team's operator"): (
        "push",
        "delta",
    ),
    ("finance", "For finance"): (
        "bills",
        "reconcile",
        "close",
        "export",
    ),
}
COMMANDS = {name: package for (package, _), names in GROUPS.items() for name in names}
# They work with the last good settings where they can, and then fail all the same.
_GO_ON_PAST_A_MISTAKE = ("report", "explain", "sql", "push", "refresh", "dashboard")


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
        for (_, heading), names in GROUPS.items():
            with formatter.section(heading):
                formatter.write_dl(
                    [(name.ljust(width), _load(name).get_short_help_str(200)) for name in names]
                )

    def invoke(self, ctx: click.Context) -> None:
        again = copy(ctx)
        try:
            try:
                super().invoke(ctx)
            except RepairedError:
                super().invoke(again)
            if ctx.invoked_subcommand in _GO_ON_PAST_A_MISTAKE:
                from usage_assets.home import Home
                from usage_assets.last_good import refuse_mistake

                refuse_mistake(Home.locate())
        except UserError as error:
            raise click.ClickException(str(error)) from None
        except OSError as error:
            if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
                raise click.ClickException(
                    "A disk is full. Nothing is lost: free some space and run the command again."
                ) from None
            if error.filename is None:  # Click itself ends quietly on a closed pipe.
                raise
            raise click.ClickException(f"Cannot use {error.filename}: {error.strerror}.") from None


def _load(name: str) -> click.Command:
    package = COMMANDS[name]
    name += "_" if iskeyword(name) else ""
    command: click.Command = getattr(import_module(f"{__name__}.{package}.{name}"), name)
    return command


def _kinds() -> tuple[str, ...]:
    from usage_assets.reports.answer import ALL_KINDS

    return ALL_KINDS


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="usage_assets")
def cli() -> None:
    """An exact, lasting ledger of what AI coding agents use and cost.

    Start with `usage-assets daily`. Every kind of report works without the word `report`.
    """


def main() -> None:
    # A name that the locale cannot spell is shown as escapes, as Python does on stderr.
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    logger = logging.getLogger("usage_assets")
    logger.addHandler(logging.StreamHandler(sys.stderr))
    logger.setLevel(logging.INFO)
    logger.propagate = False
    cli(prog_name="usage-assets")
