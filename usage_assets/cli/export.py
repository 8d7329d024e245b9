import sys
from contextlib import redirect_stdout
from dataclasses import asdict

import click

from usage_assets.cli.output import format_option, print_rows
from usage_assets.config import load_config
from usage_assets.errors import UserError
from usage_assets.home import Home


@click.command()
@click.argument("uri", required=False)
@click.option(
    "--as",
    "file_format",
    type=click.Choice(["delta", "parquet"], case_sensitive=False),
    help="By default [export] format, else delta.",
)
@click.option("--no-refresh", is_flag=True, help="Export the warehouse as it stands.")
@click.option("--take-over", is_flag=True, help="Replace the export of another warehouse.")
@format_option
@click.pass_context
def export(
    ctx: click.Context,
    uri: str | None,
    file_format: str | None,
    no_refresh: bool,
    take_over: bool,
    output_format: str,
) -> None:
    """Write events and marts under URI. Only what has changed is replaced."""
    from usage_assets.cli.refresh import refresh
    from usage_assets.lake import export as exporting
    from usage_assets.lake.store import Store

    home = Home.locate()
    config = load_config(home.config)
    if not (uri := uri or config.export.uri):
        raise UserError(f"Give a URI, or set [export] uri in {home.config}.")
    store = Store.at(uri, config.export.storage_options)
    file_format = file_format or config.export.format
    if take_over:
        # Before the refresh, whose own export would be refused.
        exporting.take_over(home, config, store, file_format)
    if not no_refresh:
        with redirect_stdout(sys.stderr):
            ctx.invoke(refresh)
    tables = exporting.export(home, config, store, file_format)
    print_rows([asdict(table) for table in tables], output_format)
