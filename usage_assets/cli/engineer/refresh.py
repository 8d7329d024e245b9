import logging
import time
from datetime import date

import click

from usage_assets.cli.common.no_usage import say_where_we_looked
from usage_assets.cli.common.options import DAY
from usage_assets.cli.common.output import warn
from usage_assets.cli.common.progress import progress_bar
from usage_assets.config import Config
from usage_assets.errors import UserError
from usage_assets.home import Home, config_hint
from usage_assets.last_good import settings, working_config
from usage_assets.ledger import faults
from usage_assets.ledger.derive.events import Changes
from usage_assets.ledger.recovery import inventory
from usage_assets.ledger.store.days import ALL_DAYS, Days, partition_days
from usage_assets.ledger.store.ledger import Ledger
from usage_assets.ledger.warehouse import open_ledger
from usage_assets.load import all_sources, version_of
from usage_assets.marts import freshness
from usage_assets.marts.publishing import row_count
from usage_assets.readers.scan import scan
from usage_assets.text import plain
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
    config = working_config(home)
    asked = Days(since or ALL_DAYS.first, until or ALL_DAYS.last)
    days = _with_partitions(asked, home, config)
    found = scan(config)
    versions = {source.name: version_of(source) for source in all_sources(config, found)}
    versions |= settings(home).version
    _warn_once_of_each_thing()

    with open_ledger(home, config, read_only=True) as ledger:
        state = ledger.state()
        if not (found.files or config.team.source or state.imported or state.unprocessed):
            say_where_we_looked(found.roots)
            for fault in found.faults:
                warn(f"Warning: {fault.path or fault.provider}: {fault.error}.")
            return None
        first = freshness.first_run(ledger, found, versions, days, force=force)
        before = freshness.pending(ledger, asked).values()
        if not first:
            return _summarize(ledger, [], asked, freshness.summed(before), started)

    with progress_bar("Materializing") as progress:
        progress(0, 0)  # Importing Dagster takes a while too.
        from usage_assets.orchestration.launch import Launcher

        with Launcher.on(home, stampers=stampers or None, progress=progress) as launcher:
            launcher.run(first, force=force)
            # Only the first run's reading can tell which other days have changed.
            with open_ledger(home, config, read_only=True) as ledger:
                others = freshness.as_runs(freshness.pending(ledger, days))
            for each in others:
                launcher.run(each)
    with open_ledger(home, config, read_only=True) as ledger:
        if not ledger.state().imported:
            say_where_we_looked(found.roots)
        changes = freshness.summed([*before, freshness.changes_after(ledger, state.load)])
        return _summarize(ledger, sorted([first, *others]), asked, changes, started)


def _with_partitions(asked: Days, home: Home, config: Config) -> Days:
    if not asked.length:
        raise UserError(f"--since {asked.first} is after --until {asked.last}.")
    existing = partition_days(home, config)
    if not (days := asked.within(existing)).length:
        is_early = asked.last < existing.first
        raise UserError(
            f"Only the days from {existing.first} to today, {existing.last}, can be materialized."
            + (f" {config_hint(f'start_date = {asked.last.replace(day=1)}')}" if is_early else "")
        )
    return days


def _warn_once_of_each_thing() -> None:
    """Each run would warn of the same stamper or source."""
    seen: set[str] = set()

    def is_new(record: logging.LogRecord) -> bool:
        is_repeat = record.getMessage() in seen
        seen.add(record.getMessage())
        return not is_repeat

    for handler in logging.getLogger("usage_assets").handlers:
        handler.addFilter(is_new)


def _summarize(
    ledger: Ledger, runs: list[Days], asked: Days, changes: Changes, started: float
) -> None:
    [(events, unpriced, cost)] = ledger.execute(
        "select count(*), count(*) - count(cost_usd), sum(cost_usd) from usage_events "
        "where day between ? and ?",
        asked,
    ).fetchall()
    counts = freshness.outcome(changes, events)
    lines = {
        "Materialized": ", ".join(map(str, runs)) or "nothing: already up to date",
        "Events": ", ".join(f"{number:,} {what}" for what, number in counts.items()),
        **{mart: counted(row_count(ledger, mart), "row") for mart in ledger.state().marts},
        "Total cost": dollars(cost) + (f" (calls with no price: {unpriced:,})" if unpriced else ""),
        "Marts": str(ledger.home.marts),
        "Time": f"{time.monotonic() - started:.1f} s",
    }
    for label, value in lines.items():
        click.echo(plain(f"{label:<19} {value}"))
    if unread := faults.unreadable(ledger):
        warn(f"Logs not read in full: {len(unread):,}. `usage-assets doctor` lists them.")
    # A run has warned of outages itself.
    for warning in filter(
        None,
        [
            inventory.loss(ledger.db, ledger.home),
            *(() if runs else faults.outages(ledger).values()),
        ],
    ):
        warn(warning)
