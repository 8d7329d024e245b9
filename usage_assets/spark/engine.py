"""The central install's side of a count. It holds names of files, and tables by session and day."""

import logging
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial

from msgspec.structs import replace

from usage_assets.config.team import label
from usage_assets.errors import OutageError
from usage_assets.lake.objects import Objects
from usage_assets.lake.store import Store
from usage_assets.ledger.derive.difference import Stamp
from usage_assets.ledger.derive.events import TWICE, Changes, close
from usage_assets.ledger.derive.settings import apply_settings, settings_of
from usage_assets.ledger.derive.stamping import common_type
from usage_assets.ledger.store.database import cursor_on
from usage_assets.ledger.store.days import ALL_DAYS, Days
from usage_assets.ledger.store.faults import record_failed_rules
from usage_assets.ledger.store.ledger import Ledger
from usage_assets.spark import days, events, moving, shards
from usage_assets.spark.cluster import Cluster, Stage, Step
from usage_assets.spark.files import File, Folder, listed, relist
from usage_assets.spark.job import WORK, Folders, Job, folders, release
from usage_assets.spark.survey import survey
from usage_assets.sql_files import sql
from usage_assets.team.archiving import note_directories
from usage_assets.team.table import Table

RECORDS_PER_BUCKET = 1_000_000
# Then all is counted again, into more buckets.
MOST_GROWTH = 4
EVENTS_PER_TASK = 200_000
MOST_DAY_TASKS = 1000

logger = logging.getLogger(__name__)


def normalize(
    ledger: Ledger, cluster: Cluster, *, recheck: Days | None, stamp: Stamp | None
) -> Changes:
    """Bring the lake up to date. An OutageError leaves usage_events as it was."""
    lake, changes = cluster.lake, Changes()
    moving.to_lake(ledger, lake)
    state = apply_settings(ledger)
    if state.rebuild or state.unprocessed or recheck:
        # On a connection of its own, since its temporary tables hide the archive's.
        with cursor_on(ledger.db) as db:
            _count(replace(ledger, db=db), cluster, recheck, stamp)
        changes = close(ledger, state)
    events.publish(ledger, events.folder_of(ledger, lake))
    return changes


def _count(ledger: Ledger, cluster: Cluster, recheck: Days | None, stamp: Stamp | None) -> None:
    db, state, lake, team = ledger.db, ledger.state(), events.lake_of(ledger), _team(ledger)
    table = _files(team) if team else []
    records = sum(file.rows for file in table) + ledger.value("select count(*) from raw_messages")
    is_outgrown = records >= lake.buckets * RECORDS_PER_BUCKET * MOST_GROWTH
    is_whole = bool(state.rebuild) or recheck == ALL_DAYS or is_outgrown
    buckets = 1 + records // RECORDS_PER_BUCKET if is_whole else lake.buckets
    settings, collectors = (
        settings_of(ledger, state),
        list(map(label, ledger.config.team.collectors)),
    )
    token, load_id = secrets.token_hex(8), state.load + 1
    job = Job(cluster.lake, token, load_id, settings, release(settings), team, collectors, is_whole)
    ledger.set_variables(load_id=load_id, is_whole=is_whole)
    with _folders(ledger, job) as places:
        with cluster.running(ledger.home):
            places.work.write(db, "from team_removals", "team_removals", "all")
            keys = survey(ledger, job, cluster, places, table, buckets)
            with ledger.transaction():
                note_directories(ledger, "select cwd from new_outline")
            written = _derive(ledger, job, cluster, places, table, recheck, stamp)
        for name in (*shards.FINDINGS, "pending_changes"):
            db.execute(f"create temp table new_{name} as from {name} limit 0")
            places.work.fill(db, f"new_{name}", f"new_{name}")
        removals = ledger.value("select count(*) from team_removals")
        with ledger.transaction():
            db.execute(sql("keep_findings"))
            relist(ledger, "team", table)
            relist(ledger, "keys", keys)
            _keep_events(ledger, cluster, written)
            if removals != lake.removals:
                events.update(ledger, removals=removals, must_erase=True, is_published=False)
            events.update(ledger, buckets=buckets)
            ledger.set_state(unprocessed=True)
    _note_repeats(ledger, job)


def _team(ledger: Ledger) -> Store | None:
    team = ledger.config.team
    return Store.at(team.source, team.storage_options) if team.source else None


def _files(team: Store) -> list[File]:
    with team.explained():
        table = Table.find(Objects(team))
        return [File(f.path, f.size, f.rows) for f in table.files()] if table else []


def _derive(
    ledger: Ledger,
    job: Job,
    cluster: Cluster,
    places: Folders,
    table: list[File],
    recheck: Days | None,
    stamp: Stamp | None,
) -> list[days.Written]:
    sizes, files = shards.cut(ledger, job, recheck), listed(ledger, "events")
    stale = {file.part for file in files}
    if not job.is_whole:
        places.work.write(ledger.db, "select session_key from scope", "scope", "all")
        paths = events.folder_of(ledger, job.lake).fetch(file.path for file in files)
        of_scope = f"from ({events.read(paths, {})}) semi join scope using (session_key)"
        stale = set(ledger.value(f"select list(distinct day::varchar) {of_scope}") or ())
    if not (sizes or stale):
        return []
    records = sum(sizes.values())
    size = max(records, sum(file.rows for file in files if file.part in stale))
    buckets = min(MOST_DAY_TASKS, 1 + size // EVENTS_PER_TASK)
    stamps = events.lake_of(ledger).stamps, ledger.state().stamp_columns
    plan = days.Plan(buckets, files, stale, stamp, job.is_whole or bool(recheck), *stamps)
    cluster.figures.update(shards=len(sizes), records=records)
    parts = shards.hand_over(ledger, places.work, table)
    steps = [
        Step(len(parts), partial(shards.gather, job, parts)),
        Step(max(sizes, default=-1) + 1, partial(shards.count, job, sizes, buckets)),
        Step(buckets, partial(days.write, job, plan)),
    ]
    return cluster.run(Stage("Counting", steps), size)


def _keep_events(ledger: Ledger, cluster: Cluster, written: list[days.Written]) -> None:
    stamps, given = dict(events.lake_of(ledger).stamps), ledger.state().stamp_columns
    for each in written:
        for column, kind in each.stamps.items():
            stamps[column] = common_type({kind, stamps.get(column, kind)})
        for name, columns in each.stamp_columns.items():
            given[name] = sorted({*given.get(name, ()), *columns})
    for warning in dict.fromkeys(warning for each in written for warning in each.warnings):
        logger.warning(warning)
    if replaced := {day for each in written for day in each.days}:
        files = [file for file in listed(ledger, "events") if file.part not in replaced]
        files += [file for each in written for file in each.files]
        events.point_at(ledger, events.folder_of(ledger, cluster.lake), files, stamps)
        ledger.set_state(stamp_columns=given)
    cluster.figures.update(days_replaced=len(replaced))


def _note_repeats(ledger: Ledger, job: Job) -> None:
    """No task can see that a plugin's rules have given a call's name in another shard too."""
    if plugins := [name for name, rules in job.settings.rules.items() if rules.is_plugin]:
        twice = "from usage_events where provider in ? group by all having count(*) > 1"
        query = (
            f"select provider, min(event_id) from (select provider, event_id {twice}) group by 1"
        )
        for provider, event_id in ledger.execute(query, [plugins]).fetchall():
            record_failed_rules(ledger, provider, TWICE.format(event_id))


@contextmanager
def _folders(ledger: Ledger, job: Job) -> Iterator[Folders]:
    """A count that fails leaves its files to the next, since its tasks may still be writing."""
    scratch = ledger.home.scratch / "spark"
    places, work = folders(job.lake, job.token, scratch), Folder(job.lake.child(WORK), scratch)
    if left := work.under():
        tokens = {path.partition("/")[0] for path in left}
        kept = {file.path for file in listed(ledger, "events")}
        others = map(events.OURS.fullmatch, set(places.events.under()) - kept)
        places.events.delete(found[0] for found in others if found and found[1] in tokens)
        work.clear()
    places.work.mark("begun")
    try:
        yield places
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
    with suppress(OutageError):
        places.keys.delete(set(places.keys.under()) - {f.path for f in listed(ledger, "keys")})
        work.clear()
