from pathlib import Path

import click

from usage_assets.cli.output import plain
from usage_assets.config import load_config
from usage_assets.home import Home


@click.command()
@click.argument(
    "backup", required=False, type=click.Path(exists=True, dir_okay=False, path_type=Path)
)
@click.option("--accept-loss", is_flag=True, help="Stop reporting what no backup or log holds.")
def restore(backup: Path | None, accept_loss: bool) -> None:
    """Build the warehouse again from all that it and its backups hold, or go back to one BACKUP.

    The old warehouse is set aside, and naming that file undoes the restore.
    """
    from usage_assets.ledger import recovery
    from usage_assets.ledger.warehouse import exclusive, open_ledger
    from usage_assets.load import load, local_sources

    home = Home.locate()
    config = load_config(home.config)
    with exclusive(home):
        if backup or not accept_loss:
            click.echo(
                plain(f"Restored {home.warehouse}. {recovery.recover(home, config, backup)}")
            )
        if accept_loss:
            recovery.accept_loss(home)
            click.echo("What has been lost so far is no longer reported.")
        with open_ledger(home, config) as ledger:
            load(ledger, local_sources(config))
