import click

from usage_assets.cli.common.output import format_option, print_rows, warn
from usage_assets.cli.common.progress import reading_progress
from usage_assets.errors import UserError
from usage_assets.home import Home
from usage_assets.last_good import COUNTING, working_config
from usage_assets.ledger.recovery import inventory
from usage_assets.ledger.warehouse import open_ledger
from usage_assets.load import load
from usage_assets.marts.freshness import lagging_marts
from usage_assets.reports.adhoc import run_query
from usage_assets.text import plain
from usage_assets.words import counted


@click.command()
@click.argument("query")
@click.option("--no-refresh", is_flag=True, help="Answer without reading new logs.")
@format_option
def sql(query: str, no_refresh: bool, output_format: str) -> None:
    """Run one read-only DuckDB query on the warehouse.

    Start with "show tables" or "describe usage_events".
    """
    home = Home.locate()
    config = working_config(home, needs=COUNTING)
    if not no_refresh:
        with reading_progress() as progress, open_ledger(home, config) as ledger:
            load(ledger, progress=progress)
    with open_ledger(home, config, read_only=True) as ledger:
        lagging, loss = lagging_marts(ledger), inventory.loss(ledger.db, home)
        try:
            columns, rows = run_query(ledger, query)
        except UserError as error:
            # DuckDB quotes values, and they come from logs.
            raise UserError("\n".join(map(plain, str(error).split("\n")))) from None
    print_rows(rows, output_format, columns=columns)
    if loss:
        warn(f"Warning: {loss}")
    for mart, days in lagging.items():
        if mart in query.lower():
            warn(
                f"Warning: {mart} is behind on {counted(days, 'day')}. Run `usage-assets refresh`."
            )
