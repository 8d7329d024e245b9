from pathlib import Path

import click

from usage_assets import clock
from usage_assets.config import load_config
from usage_assets.home import Home
from usage_assets.text import plain


@click.command()
@click.argument(
    "backup", required=False, type=click.Path(exists=True, dir_okay=False, path_type=Path)
)
@click.option("--accept-loss", is_flag=True, help="Stop reporting what no backup or log holds.")
@click.option("--run-history", is_flag=True, help="Only set Dagster's damaged history aside.")
def restore(backup: Path | None, accept_loss: bool, run_history: bool) -> None:
    """Take back all that the backups hold, or go back to one.

    The old warehouse is set aside, and naming that file as BACKUP undoes the restore.
    """
    from usage_assets.ledger.recovery import repair
    from usage_assets.ledger.store.lock import exclusive
    from usage_assets.ledger.warehouse import open_ledger
    from usage_assets.load import load, local_sources

    home = Home.locate()
    if run_history:
        return _set_run_history_aside(home)
    config = load_config(home.config)
    with exclusive(home):
        if backup or not accept_loss:
            click.echo(plain(f"Restored {home.warehouse}. {repair.recover(home, config, backup)}"))
        if accept_loss:
            repair.accept_loss(home)
            click.echo("What has been lost so far is no longer reported.")
        with open_ledger(home, config) as ledger:
            if accept_loss and ledger.state().lake:
                from usage_assets.spark import moving

                moving.accept_loss(ledger)
            load(ledger, local_sources(config))
    return None


def _set_run_history_aside(home: Home) -> None:
    if not home.dagster.exists():
        return click.echo("There is no run history.")
    aside = home.dagster.rename(home.own(f"dagster-{clock.now():%Y%m%dT%H%M%S}"))
    return click.echo(
        plain(f"Moved to {aside}. `usage-assets refresh --force` materializes every day again.")
    )
