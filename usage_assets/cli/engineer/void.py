import click

from usage_assets.cli.common.output import format_option, print_rows
from usage_assets.config import load_config
from usage_assets.home import Home
from usage_assets.ledger.archive import voids
from usage_assets.ledger.store.ledger import Ledger
from usage_assets.ledger.warehouse import open_ledger
from usage_assets.load import load, local_sources
from usage_assets.text import plain
from usage_assets.words import counted, dollars


@click.command()
@click.argument("name", metavar="[ID]", required=False)
@click.option("--session", is_flag=True, help="ID is a session's. Its subagents go with it.")
@click.option("--undo", is_flag=True, help="Count it again.")
@click.option("--reason", help="A note to keep with it.")
@format_option
def void(
    name: str | None, session: bool, undo: bool, reason: str | None, output_format: str
) -> None:
    """Take a call or a session out of every total, reversibly.

    ID is an event_id, or the start of one. The archive keeps the records.
    With no ID, lists what is void.
    """
    if name is None and (session or undo or reason):
        raise click.UsageError("Give the ID of a call or a session.")
    home = Home.locate()
    config = load_config(home.config)
    with open_ledger(home, config) as ledger:
        if name is None:
            columns = ["id", "is_session", "reason", "voided_at"]
            rows = ledger.rows("from voided order by voided_at")
            return print_rows(rows, output_format, columns=columns)
        load(ledger, local_sources(config))
        before = _totals(ledger)
        found = voids.change(ledger, name, is_session=session, is_void=not undo, reason=reason)
        load(ledger, [])
        calls, cost = (abs(now - then) for now, then in zip(_totals(ledger), before, strict=True))
    size = f"{counted(int(calls), 'call')} and {dollars(cost)}"
    if undo:
        return click.echo(plain(f"{found} counts again: {size} more."))
    return click.echo(plain(f"{found} is void: {size} less. Add --undo to count it again."))


def _totals(ledger: Ledger) -> tuple[float, ...]:
    return ledger.execute(
        "select count(*), coalesce(sum(cost_usd), 0) from usage_events"
    ).fetchall()[0]
