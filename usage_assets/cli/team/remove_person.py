import re
from collections.abc import Iterator

import click

from usage_assets.config import Config, load_config
from usage_assets.config.team import label
from usage_assets.errors import UserError
from usage_assets.home import Home, config_hint
from usage_assets.paths import expanded
from usage_assets.text import plain


@click.command()
@click.argument("person")
@click.confirmation_option(prompt="Delete this person's rows for good, here and in the table?")
@click.pass_context
def remove_person(context: click.Context, person: str) -> None:
    """Delete PERSON, under all their names, from the team's table and from this central install."""
    from usage_assets.cli.engineer.refresh import refresh
    from usage_assets.ledger.warehouse import open_ledger
    from usage_assets.load import SPARK, load
    from usage_assets.team.pull import TeamTable
    from usage_assets.team.roster import names_of

    home, person = Home.locate(), label(person)
    config = load_config(home.config)
    if not config.team.source:
        hint = config_hint('[team]\nsource = "s3://acme/usage"')
        raise UserError(f"Run this on the central install. If this is it: {hint}")
    with open_ledger(home, config) as ledger:
        load(ledger)
        others = [name for name in names_of(ledger, person) if name != person]
        count = TeamTable(config).remove(ledger, person)
        outages = load(ledger).outages
    also = f", also known as {', '.join(others)}" if others else ""
    lines = [f"Removed {count:,} rows of {person}{also}."]
    if home.dagster.exists():
        from usage_assets.orchestration.purge import erase_history

        lines.append(
            f"Deleted Dagster's history of {erase_history(home):,} runs, which may name them."
        )
    lines += ["Out of this command's reach:"]
    lines += [f"  - {place}" for place in _out_of_reach(home, config, person)]
    if SPARK in outages:
        lines.append("  - Their events, in the lake and in every answer, until a count succeeds.")
    for line in lines:
        click.echo(plain(line))
    if home.marts.exists():
        click.echo("Building the marts again.")
        context.invoke(refresh)


def _out_of_reach(home: Home, config: Config, person: str) -> Iterator[str]:
    from usage_assets.ledger.archive.removals import mention
    from usage_assets.team.inbox import refusal_path

    source = (config.team.source or "").rstrip("/")
    if re.search(mention(person), home.config.read_text(encoding="utf-8")):
        yield f"{home.config} names them."
    if config.team.people:
        yield f"{expanded(config.team.people)} may name them."
    yield f"{source}/{refusal_path(person)} stops their pushes. Delete it with their access."
    yield f"The backups in {home.backups}. A restore removes the person again."
    if any(home.path.glob("set-aside-*")):
        yield f"The set-aside-* files in {home.path}."
    yield f"Unused space in {home.warehouse}, until later loads write over it."
    yield "Older versions of files that the bucket or share keeps, and of a Delta export."
    yield "Exports, pages and alerts that have been written or sent, until they are replaced."
    yield "Vendors' exports that list them, their own laptops, and other central installs' runs."
