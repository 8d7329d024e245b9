"""Moving the events to a lake and back. Neither way needs Spark."""

import secrets
import shutil
from contextlib import suppress

import duckdb

from usage_assets.lake.store import Store
from usage_assets.ledger.store import tables
from usage_assets.ledger.store.ledger import Ledger, request_rebuild
from usage_assets.spark import events
from usage_assets.spark.blank import blank
from usage_assets.spark.files import listed
from usage_assets.spark.job import EVENTS
from usage_assets.spark.survey import loss

_NOT_ARCHIVED = """
    select sum(greatest(0, records - coalesce(archived, 0)))
    from (select session_key, sum(records) as records from lake_outline group by all)
    left join (
        select session_key, count(*) as archived from raw_messages
        where source_root = 'team' and role in ('call', 'prompt')
        group by all
    ) using (session_key)
"""
_TABLES = ("lake_files", "lake_outline", "lake_links", "lake_prompts", "lake_arrivals")


def to_lake(ledger: Ledger, lake: Store) -> None:
    """See that usage_events is a view over this lake's files, with the events that it had."""
    folder, state = events.folder_of(ledger, lake), ledger.state()
    is_same_lake = state.lake.get("uri") == lake.uri
    if is_same_lake and EVENTS not in tables.listed(ledger.db):
        files, known = listed(ledger, "events"), events.lake_of(ledger)
        if known.folder == str(events.local_path(folder)):
            folder.fetch(file.path for file in files)
        else:
            with ledger.transaction():
                events.point_at(ledger, folder, files, known.stamps)
        return
    table = events.claim(ledger, folder)
    if state.lake and EVENTS in tables.listed(ledger.db):
        # A repair has left the warehouse without its view.
        with folder.store.explained():
            sizes = {(entry.path, entry.size) for entry in folder.objects.under("")}
        files = [file for file in events.in_table(table) if file[:2] in sizes]
        stamps = events.lake_of(ledger).stamps
    else:
        stamps = events.stamps_of(ledger.db)
        rows = "select *, null::ubigint as session_key from usage_events"
        files = events.write(ledger.db, rows, stamps, folder, secrets.token_hex(8))
    with ledger.transaction():
        if not state.lake:
            ledger.execute("insert into lake_prompts by name from session_prompts")
        # The lake may have been left before somebody was removed.
        events.update(ledger, uri=lake.uri, removals=0)
        events.point_at(ledger, folder, files, stamps)
        count_all_again(ledger)
    events.publish(ledger, folder)


def count_all_again(ledger: Ledger) -> None:
    request_rebuild(ledger, ledger.state().rebuild or "new_data")


def to_warehouse(ledger: Ledger) -> None:
    """Once the team's table has been read. The lake is left as it is."""
    if lacking := ledger.value(_NOT_ARCHIVED):
        raise loss(lacking)
    db, stamps = ledger.db, events.lake_of(ledger).stamps
    is_view = EVENTS not in tables.listed(db)
    is_there = False
    with suppress(duckdb.IOException):
        is_there = is_view and ledger.value("select count(*) from usage_events") is not None
    with ledger.transaction():
        if is_view:
            db.execute(
                f"alter view usage_events rename to lake_events; {blank().statements[EVENTS]}"
            )
            for column, kind in stamps.items():
                db.execute(f'alter table usage_events add column "{column}" {kind}')
            if is_there:
                db.execute("insert into usage_events by name from lake_events order by ts")
            db.execute("drop view lake_events")
        db.execute(f"drop view session_prompts; {blank().statements['session_prompts']}")
        db.execute("; ".join(f"delete from {table}" for table in _TABLES))
        ledger.set_state(lake={})
        count_all_again(ledger)
        if not is_there:
            # Deriving them all again restates no day.
            ledger.set_state(imported=False)
    shutil.rmtree(ledger.home.own("lake"), ignore_errors=True)


def accept_loss(ledger: Ledger) -> None:
    """Have the next load count what the team's table holds now."""
    with ledger.transaction():
        ledger.execute("delete from lake_outline")
        count_all_again(ledger)
