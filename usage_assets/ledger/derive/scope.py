"""Which records to derive again, in shards that each stand alone."""

from usage_assets.ledger.derive.chain import Settings, declare
from usage_assets.ledger.store.database import run
from usage_assets.ledger.store.days import ALL_DAYS, Days
from usage_assets.ledger.store.ledger import Ledger
from usage_assets.sql_files import sql

ROWS_PER_SHARD = 60_000
FILES_LIKE_A_SHARD = 50_000
LARGE_ARCHIVE_ROWS = 4_000_000

_KINDS = "select distinct provider, coalesce(vendor, ''), grain from raw_messages"
_HAS_OTHER_NEWS = """
    select exists (from voids where load_id >= $since_load)
        or exists (from directories where load_id >= $since_load)
"""
_TIE_NEARBY = """
    insert into ties
    select distinct session_key, other_session_key from nearby_sessions(raw_messages)
"""


def find(ledger: Ledger, settings: Settings, load_id: int, recheck: Days | None) -> int:
    """Make `scope`, the sessions that this load or these days can affect. Counts their records."""
    db, since = ledger.db, {"since_load": 0 if recheck == ALL_DAYS else load_id}
    run(db, sql("identity") + sql("ties"))
    kinds = db.execute(_KINDS).fetchall()
    if any(grain == "day" or settings.may_be_note(*kind) for *kind, grain in kinds):
        declare(db, settings)
        run(db, sql("links") + _TIE_NEARBY)
    if since["since_load"] > 1 and ledger.value(_HAS_OTHER_NEWS, since):
        ledger.run("affected_by_news", **since)
    if recheck and recheck != ALL_DAYS:
        ledger.run("affected_by_days", **recheck._asdict())
    ledger.run("scope", **since)
    # Events whose records are gone, as after a removal, are in no session.
    lost = "day between ? and ? and match_key not in (select match_key from raw_messages)"
    orphans = "create temp table orphans as select match_key from usage_events where"
    ledger.db.execute(f"{orphans} {lost if recheck else 'false'}", recheck)
    return int(ledger.value("select coalesce(sum(size), 0) from scope"))


def shard_rows(ledger: Ledger) -> int:
    """How many records this machine should derive at a time."""
    [(archive, files)] = ledger.db.execute(
        "select (select count(*) from raw_messages), (select count(*) from source_files)"
    ).fetchall()
    # The scan of very many files holds much of the memory that a shard would have had.
    rows = ROWS_PER_SHARD // (1 + min(files // FILES_LIKE_A_SHARD, 3))
    # Each shard searches the whole archive, so a company's must be fewer and larger.
    return int(rows * (1 + min(archive // LARGE_ARCHIVE_ROWS, 4)))


def cut(ledger: Ledger, size: int, rows: int) -> list[int]:
    """Give each session of the scope a shard of about so many rows, and list the shards."""
    if size <= rows:
        return [0]
    ledger.run("shards", rows=rows)
    return list(ledger.value("select list(distinct shard order by shard) from scope"))


def larger_than(ledger: Ledger, rows: int) -> list[int]:
    query = "select shard from scope group by shard having sum(size) > ? order by shard"
    return [shard for (shard,) in ledger.db.execute(query, [rows]).fetchall()]


def share(ledger: Ledger, other: Ledger) -> None:
    """Let another connection point at this one's shards."""
    for table in ("scope", "orphans"):
        ledger.db.execute(f"create or replace table memory.handed_over as from {table}")
        other.db.execute(f"create temp table {table} as from memory.handed_over")
    ledger.db.execute("drop table memory.handed_over")


def point_at(ledger: Ledger, shards: list[int]) -> None:
    """Make the records of these shards the inputs of `derive`."""
    ledger.set_variables(shards=shards)
    ledger.run("shard_records")
