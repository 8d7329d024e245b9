from pathlib import Path

import click

from usage_assets.home import Home
from usage_assets.ledger import backups
from usage_assets.ledger.warehouse import locked


@click.command()
@click.argument(
    "backup", required=False, type=click.Path(exists=True, dir_okay=False, path_type=Path)
)
def restore(backup: Path | None) -> None:
    """Set the warehouse aside and go on from a backup. By default, the latest."""
    home = Home.locate()
    with locked(home):
        used = backups.restore(home, backup)
    click.echo(f"Restored {used}. The next report or refresh reads what the logs have added since.")
