"""Cutting the scope into shards, and the tasks that gather and count them."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from usage_assets.ledger.derive import chain, scope
from usage_assets.ledger.derive.events import record_findings
from usage_assets.ledger.store.days import ALL_DAYS, Days
from usage_assets.ledger.store.ledger import Ledger, insert_rows
from usage_assets.spark.files import (
    File,
    Folder,
    Parcel,
    batched,
    in_parts,
    packed,
    parcels,
    unpacked,
)
from usage_assets.spark.job import MEMORY_MB, Job, folders, take_records, task, team_rows
from usage_assets.sql_files import sql

ROWS_PER_SHARD = 120_000
# For a shard of over a million records.
BYTES_PER_RECORD = 700
# What a task hands back beside its events, by the table that it is for.
FINDINGS = {
    "lake_prompts": "from lake_prompts",
    "impossible_calls": "from impossible_calls",
    "agreements": "from agreements",
    "rates": "from rates anti join known_rates using (provider, model, vendor, speed)",
    "voids": "from voids semi join unanchored using (id, is_session) where anchor is not null",
    "faults": "from faults",
}
_TABLES = ("raw_messages", "raw_sessions", "session_prompts", "directories", "team_removals")
# The warehouse's own records. The paths of logs stay on its machine.
_OWN = {
    "own_records": "select * replace ('' as source_path) from raw_messages",
    "raw_sessions": "from raw_sessions",
}
_WANTED = """
    select distinct part, session_id, shard
    from outline inner join scope using (session_key) inner join parts using (path)
"""
_BEGIN = """
    create table own_records as from raw_messages;
    alter table raw_messages add column replaces bigint[];
"""
_REPLACED = """
    create table replaced as
    select key::ubigint from (select unnest(replaces) as key from raw_messages) where key >= 0;
    alter table raw_messages drop replaces;
    -- Two central installs may each have added a batch.
    delete from raw_messages where rowid in (
        select unnest(list(rowid)[2:]) from raw_messages
        semi join (select record_key from raw_messages group by all having count(*) > 1)
            using (record_key)
        group by record_key, ts
    );
"""
_READY = """
    drop table own_records;
    create table known_rates as from rates;
    create table unanchored as from voids where anchor is null;
    create view stored as from usage_events;
    alter table raw_messages rename to message_records;
    alter table raw_sessions rename to session_records;
"""
# The lake keeps each event with a session of its records, by which a later count finds it.
_EVENTS = """
    select events.*, session_key, (day - date '0001-01-01') % {} as bucket
    from events
    inner join (select match_key, min(session_key) as session_key from message_records group by all)
        using (match_key)
"""


def cut(ledger: Ledger, job: Job, recheck: Days | None) -> dict[int, int]:
    """Make `scope` as one machine would, and count the records of each shard."""
    db = ledger.db
    db.execute(sql("outline_as_archive"))
    scope.find(ledger, job.settings, job.load_id, ALL_DAYS if job.is_whole else recheck)
    db.execute(sql("place_scope"))
    sizes = scope.cut(ledger, ROWS_PER_SHARD)
    db.execute("drop view temp.raw_messages; drop view temp.usage_events")
    return sizes


def hand_over(ledger: Ledger, work: Folder, table: list[File]) -> list[list[str]]:
    """Write what the tasks need of the warehouse, and share the team's files out among them."""
    db = ledger.db
    for name in chain.LOOKUPS:
        work.write(db, f"from {name}", name, "all")
    for name, query in _OWN.items():
        rows = f"select own.*, shard from ({query}) as own inner join scope using (session_key)"
        work.write(db, rows, name, "all", by="shard")
    needed = "select distinct path from outline semi join scope using (session_key)"
    paths = {path for (path,) in db.execute(needed).fetchall()}
    parts = in_parts(file for file in table if file.path in paths)
    db.execute("create temp table parts (path varchar, part integer)")
    insert_rows(ledger, "parts", ({"path": p, "part": n} for n, ps in enumerate(parts) for p in ps))
    work.write(db, _WANTED, "wanted", "all", by="part")
    return parts


def gather(job: Job, parts: list[list[str]], number: int, _: object) -> Iterator[Parcel]:
    """A task: send the scope's rows in some of the team's files to their shards."""
    with TemporaryDirectory(prefix="usage-assets-") as scratch:
        work = folders(job.lake, job.token, Path(scratch)).work
        wanted = pq.ParquetFile(*work.fetch([f"wanted/part={number}/all.parquet"])).read()

    def with_shards(rows: pa.Table) -> pa.Table:
        shards = wanted["shard"].take(pc.index_in(rows["session_id"], wanted["session_id"]))
        rows = rows.drop_columns("path").append_column("bucket", shards)
        return rows.take(pc.sort_indices(shards)[: len(shards) - shards.null_count])

    for rows in batched(team_rows(job, parts[number])):
        yield from packed(with_shards(rows))


def count(
    job: Job, sizes: dict[int, int], buckets: int, shard: int, contents: Iterable[bytes]
) -> Iterator[Parcel]:
    """A task: `derive` a shard's events, and send each to its day's bucket."""
    if shard not in sizes:
        return
    memory_mb = max(MEMORY_MB, sizes[shard] * BYTES_PER_RECORD // 10**6)
    with task(job, *_TABLES, "usage_events", *FINDINGS, memory_mb=memory_mb) as (ledger, places):
        db, work = ledger.db, places.work
        db.execute(_BEGIN)
        for table in (*chain.LOOKUPS, "team_removals"):
            work.fill(db, table, table)
        for table in _OWN:
            work.fill(db, table, f"{table}/shard={shard}")
        take_records(
            ledger, job, unpacked(contents), "insert into raw_messages by name from records"
        )
        db.execute(_REPLACED + sql("add_own_records"))
        db.execute(sql("count_prompts"), {"zone": job.settings.zone})
        db.execute(_READY)
        # Linked sessions cannot be split.
        derived = chain.derive(db, job.settings, is_large=sizes[shard] > 2 * ROWS_PER_SHARD)
        record_findings(ledger, job.settings, derived)
        for table, query in FINDINGS.items():
            work.write(db, query, f"new_{table}", str(shard))
        for provider in derived.failures:
            work.mark(f"failed/{provider}")
        yield from parcels(db, _EVENTS.format(buckets))
