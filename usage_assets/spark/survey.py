"""Finding what is new and what it is linked to, with no record coming to the central install.

Tasks reduce the team's new files to an outline, and look their keys up among all that are known.
"""

from collections.abc import Iterable, Iterator
from functools import partial

from usage_assets.errors import OutageError
from usage_assets.ledger.derive import chain
from usage_assets.ledger.store.ledger import Ledger
from usage_assets.spark.cluster import Cluster, Stage, Step
from usage_assets.spark.files import (
    ROWS_PER_TASK,
    File,
    Parcel,
    batched,
    in_parts,
    listed,
    literal,
    parcels,
    unpack,
)
from usage_assets.spark.job import Folders, Job, take_records, task, team_rows
from usage_assets.sql_files import sql
from usage_assets.words import counted

MOST_FILES_IN_A_BUCKET = 20
# Looking a key up takes a small part of the time of counting a record.
KEYS_LIKE_A_RECORD = 200

_KEYS = "session_key, match_key, response_key, request_key"
_OUTLINED = f"""
    source_path, {_KEYS}, session_id, origin_session_id, provider, vendor, role, grain, turn_id,
    person, machine, cwd, ts, hash(record_key, git_branch) as digest,
    replaces is not null as has_replaced
"""
_KINDS = """
    select provider, coalesce(vendor, ''), grain from raw_messages
    union select provider, coalesce(vendor, ''), grain from outline
"""


def survey(
    ledger: Ledger, job: Job, cluster: Cluster, folders: Folders, table: list[File], buckets: int
) -> list[File]:
    """Make the temporary tables `outline`, `changed` and `links`, and list the files of keys."""
    db = ledger.db
    known, keys = ([], []) if job.is_whole else (listed(ledger, "team"), listed(ledger, "keys"))
    new, kept = set(table) - set(known), set(table) & set(known)
    own = folders.work.write(
        db,
        f"select {_KEYS}, rowid // {ROWS_PER_TASK} as part from raw_messages "
        f"where load_id >= {0 if job.is_whole else job.load_id}",
        "own_keys",
        "all",
        by="part",
    )
    if new or own:
        size = sum(f.rows for f in (*new, *own)) + sum(f.rows for f in keys) // KEYS_LIKE_A_RECORD
        parts: list[list[str] | str] = [*in_parts(new), *(file.path for file in own)]
        steps = [
            Step(len(parts), partial(outline, job, parts, buckets)),
            Step(buckets, partial(link, job, keys)),
        ]
        keys = cluster.run(Stage("Surveying", steps), size)
    db.execute("create temp table new_outline as from lake_outline limit 0")
    db.execute(f"create temp table links as from lake_links where {not job.is_whole}")
    folders.work.fill(db, "new_outline", "outline")
    folders.work.fill(db, "links", "links")
    db.execute(f"create temp table kept as from unnest({literal(f.path for f in kept)}::text[])")
    db.execute(sql("compare_outlines"))
    if lost := ledger.value("select sum(lost) from changed"):
        raise loss(lost)
    kinds = db.execute(_KINDS).fetchall()
    if any(grain == "day" or job.settings.may_be_note(*kind) for *kind, grain in kinds):
        chain.declare(db, job.settings)
        ledger.set_variables(since_load=0 if job.is_whole else job.load_id)
        db.execute(sql("links") + sql("link_nearby"))
    return keys


def loss(records: int) -> OutageError:
    return OutageError(
        f"The team's table lacks {counted(records, 'record')} that it once held. Put its files "
        "back, or wait for laptops to send them again. If they are gone for good, run "
        "`usage-assets restore --accept-loss`."
    )


def outline(
    job: Job, parts: list[list[str] | str], buckets: int, number: int, _: object
) -> Iterator[Parcel]:
    """A task: outline some of the team's files, and send each of their keys to its bucket.

    Or else its part is one file, of the keys of records that the warehouse holds.
    """
    with task(job, "team_removals") as (ledger, folders):
        db, part = ledger.db, parts[number]
        if isinstance(part, str):
            db.execute(
                f"create view seen as from read_parquet({literal(folders.work.fetch([part]))})"
            )
        else:
            folders.work.fill(db, "team_removals", "team_removals")
            db.execute(sql("seen_records"))
            statement = f"insert into seen by name select {_OUTLINED} from records"
            take_records(ledger, job, batched(team_rows(job, part)), statement)
            folders.work.write(db, sql("outline"), "outline", str(number))
        keys = "select session_key, unnest([match_key, response_key, request_key]) as key from seen"
        yield from parcels(db, f"select *, key % {buckets} as bucket from ({keys}) where key >= 0")


def link(job: Job, known: list[File], bucket: int, contents: Iterable[bytes]) -> list[File]:
    """A task: find the sessions that share one of a bucket's new keys. Gives the bucket's files."""
    files, name = [file for file in known if file.part == str(bucket)], f"bucket={bucket}"
    with task(job) as (ledger, folders):
        db = ledger.db
        db.execute("create table new_keys (session_key ubigint, key ubigint)")
        unpack(db, "new_keys", contents)
        if not ledger.value("select exists (from new_keys)"):
            return files
        paths = literal(folders.keys.fetch(file.path for file in files))
        old = f"read_parquet({paths}, hive_partitioning = false)" if files else "new_keys limit 0"
        db.execute(f"create view old_keys as from {old}")
        folders.work.write(db, sql("shared_keys"), "links", str(bucket))
        if len(files) >= MOST_FILES_IN_A_BUCKET:
            return folders.keys.write(db, "from old_keys union from new_keys", name, job.token)
        return files + folders.keys.write(db, "from new_keys", name, job.token)
