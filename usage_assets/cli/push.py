import click

from usage_assets.cli.output import format_option, plain, print_rows, warn
from usage_assets.config import load_config
from usage_assets.home import Home
from usage_assets.ledger.warehouse import open_ledger
from usage_assets.load import load, local_sources


@click.command()
@click.argument("uri")
@click.option("--person", help="Your label. By default [team] person, else your login name.")
@click.option("--machine", help="Its label. By default [team] machine, else the host name.")
@click.option("--dry-run", is_flag=True, help="Print every row that would be sent; send nothing.")
@format_option
def push(
    uri: str, person: str | None, machine: str | None, dry_run: bool, output_format: str
) -> None:
    """Send this machine's new usage to the team's Delta table."""
    from usage_assets.lake.store import Store
    from usage_assets.team import push as pushing
    from usage_assets.team.labels import Sender

    home = Home.locate()
    config = load_config(home.config)
    store = Store.at(uri, config.team.storage_options)
    sender = Sender.of(config.team, person, machine)
    route = f"to {store.uri} as {sender.person} on {sender.machine}"
    # First, so that the logs are kept even while the store is out of reach.
    with open_ledger(home, config) as ledger:
        load(ledger, local_sources(config))
    if dry_run:
        rows = pushing.preview(home, config, store, sender).to_pylist()
        print_rows(rows, output_format)
        warn(f"Would send {len(rows) - 1:,} new rows and a check-in {route}. Nothing was sent.")
    else:
        count = pushing.push(home, config, store, sender)
        click.echo(plain(f"Sent {count:,} new rows and a check-in {route}."))
