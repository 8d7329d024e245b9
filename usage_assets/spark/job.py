"""What every task of a count is given, and the small warehouse in memory that it works in."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import duckdb
import pyarrow as pa

from usage_assets import clock, pricing
from usage_assets.config import Config
from usage_assets.edition import installed
from usage_assets.errors import UserError
from usage_assets.home import Home
from usage_assets.lake import StoreError
from usage_assets.lake.objects import Objects
from usage_assets.lake.store import Store
from usage_assets.ledger.archive.records import IS_REMOVED
from usage_assets.ledger.derive import chain
from usage_assets.ledger.store import schema
from usage_assets.ledger.store.database import OFFLINE
from usage_assets.ledger.store.ledger import Ledger
from usage_assets.spark.blank import blank
from usage_assets.spark.files import Folder, without_nulls
from usage_assets.sql_files import sql
from usage_assets.team import columns
from usage_assets.team.archiving import STAYS
from usage_assets.team.table import DamagedError, parsed

# DuckDB spills past this, which keeps an executor with its Java and Python under 1.5 GB.
MEMORY_MB = 700
EVENTS, KEYS, WORK = "usage_events", "_usage_assets/keys", "_usage_assets/work"
_TEAM_COLUMNS = {column.name: column.type for column in columns.SENT} | {
    "record_key": "bigint",
    "push_id": "bigint",
    "replaces": "bigint[]",
    "path": "varchar",
}


class Job(NamedTuple):
    lake: Store
    # Names this count's files.
    token: str
    load_id: int
    settings: chain.Settings
    release: str
    team: Store | None
    collectors: list[str]
    # Every record is counted again.
    is_whole: bool


class Folders(NamedTuple):
    events: Folder
    # By bucket, each key of each record with its session.
    keys: Folder
    # What the central install and the tasks hand each other in one count.
    work: Folder


def folders(lake: Store, token: str, scratch: Path) -> Folders:
    names = (EVENTS, KEYS, f"{WORK}/{token}")
    return Folders(*(Folder(lake.child(name), scratch / name) for name in names))


def release(settings: chain.Settings) -> str:
    """Of the rules and prices that are installed here."""
    prices = pricing.fingerprint(settings.prices)
    return f"usage-assets {installed().version} (rules {chain.VERSION}, prices {prices})"


@contextmanager
def task(job: Job, *tables: str, memory_mb: int = MEMORY_MB) -> Iterator[tuple[Ledger, Folders]]:
    """A ledger that has only these tables, empty."""
    if (here := release(job.settings)) != job.release:
        raise UserError(f"an executor has {here}, and the central install {job.release}")
    limits = {"threads": 1, "memory_limit": f"{memory_mb}MB"}
    with (
        TemporaryDirectory(prefix="usage-assets-") as folder,
        duckdb.connect(config=OFFLINE | limits | {"temp_directory": f"{folder}/spill"}) as db,
    ):
        db.execute("set TimeZone = 'UTC'; set enable_progress_bar = false")
        db.execute("".join(blank().statements[name] for name in ("ledger_state", *tables)))
        db.execute(f"insert into ledger_state values ('format', {schema.FORMAT})")
        ledger = Ledger(db, Home(Path(folder)), Config(), ExitStack())
        yield ledger, folders(job.lake, job.token, Path(folder))


def team_rows(job: Job, paths: Iterable[str]) -> Iterator[pa.Table]:
    """The rows of each of these files of the team's table, with its `path`."""
    if not job.team:
        return
    objects = Objects(job.team)
    for path in paths:
        with job.team.explained():
            try:
                rows = without_nulls(parsed(objects.get(path)))
            except (DamagedError, FileNotFoundError):
                raise StoreError(
                    f"{job.team.uri}/{path} is missing or damaged. `usage-assets refresh --force` "
                    "sets it aside, and has its laptop send it again."
                ) from None
        only = pa.DictionaryArray.from_arrays(pa.repeat(pa.scalar(0, "int32"), len(rows)), [path])
        yield rows.append_column("path", only)


def take_records(ledger: Ledger, job: Job, batches: Iterable[pa.Table], statement: str) -> None:
    """Run a statement on `records`, for the calls and prompts in each batch of a team's rows.

    They are as raw_messages would hold them, with `replaces`, and any `path` as `source_path`.
    """
    has_removals = ledger.value("select exists (from team_removals)")
    is_wanted = f"not {IS_REMOVED}" if has_removals else "true"
    values = {"collectors": job.collectors, "reused": "{}", "load": job.load_id, "now": clock.now()}
    ledger.execute(sql("identity"))
    for rows in batches:
        absent = "".join(
            f", null::{kind} as {name}"
            for name, kind in _TEAM_COLUMNS.items()
            if name not in rows.column_names
        )
        ledger.db.register("downloaded", rows)
        ledger.execute(
            f"""
            with accepted as (
                from (select * {absent} from downloaded)
                where {STAYS} and {columns.is_valid()} and {is_wanted}
            ),
            arriving as (
                select * exclude (path) replace (coalesce(path, '') as source_path)
                from ({sql("team_records")})
                where {is_wanted}
            ),
            records as ({sql("archive_messages")})
            {statement}
            """,
            values,
        )
        ledger.db.unregister("downloaded")
