from importlib import import_module
from typing import Any

import click
from msgspec.structs import replace

from usage_assets.cli.common.filter_options import filter_options
from usage_assets.cli.common.no_usage import say_where_we_looked
from usage_assets.cli.common.output import format_option, print_json, print_rows, warn, zoned
from usage_assets.cli.common.progress import reading_progress
from usage_assets.cli.views.footer import print_footer
from usage_assets.reports.answer import ALL_KINDS, SUPPLIED_KINDS, TEAM_KINDS, Answer, answer
from usage_assets.reports.filters import Filters, Row
from usage_assets.reports.notes import ranked
from usage_assets.reports.order import arranged
from usage_assets.reports.query import BREAKDOWNS, WEEKDAYS

_NONE_TODAY = "No usage yet today. `usage-assets daily` shows earlier days."


@click.command(epilog=f"KIND is one of: {', '.join(ALL_KINDS)}.")
@click.argument(
    "kind", type=click.Choice(ALL_KINDS, case_sensitive=False), default="daily", metavar="[KIND]"
)
@filter_options
@click.option(
    "-b",
    "--breakdown",
    metavar="[BY]",
    shell_complete=lambda _, __, typed: [by for by in BREAKDOWNS if by.startswith(typed)],
    is_flag=False,
    flag_value="model",
    help="Split each row by model, by what another filter names, or by hour, day, week or month.",
)
@click.option(
    "--currency", metavar="CODE", help="Add the cost in this currency, at your own rates."
)
@click.option(
    "--start-of-week",
    type=click.Choice(WEEKDAYS, case_sensitive=False),
    default="monday",
    metavar="WEEKDAY",
    show_default=True,
    help="For the weekly report.",
)
@click.option("--sort", metavar="COLUMN", help="By cost, tokens, date, or any column of the JSON.")
@click.option(
    "-o",
    "--order",
    type=click.Choice(["asc", "desc"], case_sensitive=False),
    help="By default figures descend, and dates and names ascend.",
)
@click.option(
    "-n",
    "--limit",
    type=click.IntRange(1),
    metavar="N",
    help="Only the first N rows or, of rows in time order, the latest.",
)
@click.option("--notes", is_flag=True, help="Show the whole footer below the table.")
@click.option("--no-refresh", is_flag=True, help="Answer without reading new logs.")
@format_option
def report(
    kind: str,
    breakdown: str | None,
    currency: str | None,
    start_of_week: str,
    sort: str | None,
    order: str | None,
    limit: int | None,
    notes: bool,
    no_refresh: bool,
    output_format: str,
    **filters: Any,
) -> None:
    """Show tokens and list-price cost by day, project, model and more.

    Reads what is new in the logs first. Filters take any letter case and *, and can be repeated.
    """
    with reading_progress() as progress:
        found = answer(
            kind,
            Filters(**filters),
            breakdown=breakdown,
            currency=currency,
            week_start=start_of_week,
            refresh=not no_refresh,
            progress=progress,
        )
    found = replace(found, report=arranged(found.report, sort, order, limit))
    if kind in TEAM_KINDS and output_format != "json":
        from usage_assets.cli.views.coverage import print_coverage

        print_coverage(found, err=output_format == "csv")
    if output_format == "json":
        print_json(_document(found))
    elif output_format == "csv":
        columns, rows = found.report.flat()
        print_rows([zoned(row) for row in rows], "csv", columns=columns)
    else:
        is_supplied = kind in SUPPLIED_KINDS
        view = import_module(f"usage_assets.cli.views.{kind if is_supplied else 'report'}")
        if found.report.rows:
            return print_footer(view.print_report(found), _notes(found), is_whole=notes)
        if is_supplied or found.searched is None:
            warn(_NONE_TODAY if kind == "today" else view.NO_ROWS)
    if found.searched is not None and no_refresh:
        warn("The ledger is empty. Leave out --no-refresh to read the logs.")
    elif found.searched is not None:
        say_where_we_looked(found.searched)
    for note in found.report.notes:
        warn(note)
    return None


def _notes(found: Answer) -> list[str]:
    """With those of the budgets, where the view shows any."""
    budgets = () if found.report.kind in SUPPLIED_KINDS else found.budgets
    of_budgets = dict.fromkeys(f"Budgets: {budget.note}" for budget in budgets if budget.note)
    return ranked([*found.report.notes, *of_budgets])


def _document(found: Answer) -> Row:
    document: Row = {}
    if found.coverage or found.report.kind in TEAM_KINDS:
        document["coverage"] = [zoned(machine) for machine in found.coverage]
    document |= {"rows": [zoned(row) for row in found.report.rows], "totals": found.report.totals}
    if found.report.summary:
        document["summary"] = found.report.summary
    if found.budgets:
        document["budgets"] = [budget.as_row() for budget in found.budgets]
    return document
