import logging
import time
from datetime import date

import click

from usage_assets.cli.no_usage import say_where_we_looked
from usage_assets.cli.options import DAY
from usage_assets.cli.output import plain, warn
from usage_assets.cli.progress import progress_bar, reading_progress
from usage_assets.config import Config, load_config
from usage_assets.errors import UserError
from usage_assets.home import Home
from usage_assets.ledger import faults, freshness, marts
from usage_assets.ledger.days import ALL_DAYS, Days, partition_days
from usage_assets.ledger.normalize import Changes
from usage_assets.ledger.warehouse import Ledger, open_ledger
from usage_assets.load import load
from usage_assets.orchestration.notices import collected_warnings
from usage_assets.readers.scan import find_roots
from usage_assets.words import counted, dollars


@click.command()
@click.option("--force", is_flag=True, help="Read every log again and materialize every day.")
@click.option("--since", type=DAY, help="The first day to materialize.")
@click.option("--until", type=DAY, help="The last day to materialize.")
@click.option(
    "--stamper",
    "stampers",
    multiple=True,
    metavar="NAME",
    help="Use this stamper in place of those in the config. Repeatable.",
)
def refresh(force: bool, since: date | None, until: date | None, stampers: tuple[str, ...]) -> None:
    """Materialize what has changed, as a Dagster run."""
    started = time.monotonic()
    home = Home.locate()
    config = load_config(home.config)
    asked = Days(since or ALL_DAYS[0], until or ALL_DAYS[1])
    days = _with_partitions(asked, home, config)
    _warn_once_of_each_thing()

    with collected_warnings() as warnings, open_ledger(home, config) as ledger:
        with reading_progress() as progress:
            load(ledger, stampers=stampers or None, progress=progress)
        if not ledger.state().imported:
            say_where_we_looked(find_roots(config).roots)
            return _warn_of_unread_logs(ledger)
        runs = [_days_with_events(ledger, days)] if force else freshness.plan_runs(ledger, days)
        changed = freshness.changes(ledger, asked)
        if not runs:
            return _summarize(ledger, runs, asked, changed, started)
        last_load = ledger.state().load

    with progress_bar("Materializing") as progress:
        progress(0, 0)  # Importing Dagster takes a while too.
        from usage_assets.orchestration.launch import materialize

        materialize(
            home, runs, force=force, stampers=stampers or None, warnings=warnings, progress=progress
        )
    with open_ledger(home, config, read_only=True) as ledger:
        return _summarize(ledger, runs, asked, _plus_loads(ledger, changed, last_load), started)


def _with_partitions(asked: Days, home: Home, config: Config) -> Days:
    if not asked.length:
        raise UserError(f"--since {asked.first} is after --until {asked.last}.")
    existing = partition_days(home, config)
    if not (days := asked.within(existing)).length:
        raise UserError(
            f"Only the days from {existing.first} to today, {existing.last}, can be materialized. "
            f"To begin earlier, set start_date in {home.config}."
        )
    return days


def _days_with_events(ledger: Ledger, days: Days) -> Days:
    first = ledger.value("select min(day) from usage_events where day between ? and ?", days)
    return Days(first or days.last, days.last)


def _plus_loads(ledger: Ledger, changed: Changes, after: int) -> Changes:
    """Add what the runs themselves found."""
    [(inserted, updated)] = ledger.db.execute(
        "select sum(inserted), sum(updated) from loads where load_id > ?", [after]
    ).fetchall()
    return Changes(changed.inserted + (inserted or 0), changed.updated + (updated or 0))


def _warn_once_of_each_thing() -> None:
    """The catch-up and each run would all warn of the same stamper."""
    seen: set[str] = set()

    def is_new(record: logging.LogRecord) -> bool:
        is_repeat = record.getMessage() in seen
        seen.add(record.getMessage())
        return not is_repeat

    for handler in logging.getLogger("usage_assets").handlers:
        handler.addFilter(is_new)


def _warn_of_unread_logs(ledger: Ledger) -> None:
    if unread := faults.unreadable(ledger):
        warn(f"Logs not read in full: {len(unread):,}. `usage-assets doctor` lists them.")


def _summarize(
    ledger: Ledger, runs: list[Days], asked: Days, changed: Changes, started: float
) -> None:
    events, cost = freshness.totals(ledger, asked)
    unpriced = ledger.value(
        "select sum(unpriced_events) from provider_day_mart where day between ? and ?", asked
    )
    lines = {
        "Materialized": ", ".join(map(str, runs)) or "nothing: already up to date",
        "Events": f"{changed.inserted:,} inserted, {changed.updated:,} updated, "
        f"{freshness.unchanged(events, changed):,} unchanged",
        **{mart: counted(rows, "row") for mart, rows in marts.row_counts(ledger).items()},
        "Total cost": dollars(cost) + (f" (calls with no price: {unpriced:,})" if unpriced else ""),
        "Marts": plain(str(ledger.home.marts)),
        "Time": f"{time.monotonic() - started:.1f} s",
    }
    for label, value in lines.items():
        click.echo(f"{label:<19}{value}")
    _warn_of_unread_logs(ledger)
