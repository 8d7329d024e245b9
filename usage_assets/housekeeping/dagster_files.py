"""Gives back the disk space of deleted Dagster runs.

Dagster's `delete_run` leaves the run's own database file, its check results and its snapshots,
never shrinks a file, and offers no call that does. Only what belongs to no run is removed here.
"""

import sqlite3
from contextlib import closing
from pathlib import Path

_RUN_FILES = "????????-????-????-????-????????????.db*"
_ORPHANED_CHECKS = """
    delete from asset_check_executions
    where run_id != '' and run_id not in (select run_id from history.runs)
"""
# A snapshot is stored just before its run, so those after the newest in use are spared.
_ORPHANED_SNAPSHOTS = """
    with used as (
        select snapshot_id from runs where snapshot_id is not null
        union
        select json_extract(run_body, '$.execution_plan_snapshot_id') from runs
    )
    delete from snapshots
    where
        not exists (select 1 from used where used.snapshot_id = snapshots.snapshot_id)
        and id < (select max(id) from snapshots where snapshot_id in (select * from used))
"""
_MAX_FREE_SHARE = 0.2


def reclaim_space(instance_folder: Path) -> None:
    """Does nothing to an instance whose storage is not the default SQLite."""
    runs, events = instance_folder / "history/runs.db", instance_folder / "history/runs/index.db"
    if not (runs.exists() and events.exists()):
        return
    # Listed before the runs are, because a run is registered before it gets its file.
    files = list(events.parent.glob(_RUN_FILES))
    with _connect(runs) as db:
        known = {run_id for (run_id,) in db.execute("select run_id from runs")}
        db.execute(_ORPHANED_SNAPSHOTS)
    for file in files:
        if file.name.partition(".")[0] not in known:
            file.unlink(missing_ok=True)
    with _connect(events) as db:
        db.execute("attach ? as history", [str(runs)])
        db.execute(_ORPHANED_CHECKS)
    for path in (runs, events, *instance_folder.glob("schedules/schedules.db")):
        with _connect(path) as db:
            [(free, pages)] = db.execute("select * from pragma_freelist_count, pragma_page_count")
            if free > _MAX_FREE_SHARE * pages:
                db.execute("vacuum")


def _connect(path: Path) -> closing[sqlite3.Connection]:
    return closing(sqlite3.connect(path, timeout=60, isolation_level=None))
