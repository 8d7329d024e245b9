"""Which records to derive again, in shards that each stand alone."""

from usage_assets.ledger.derive.chain import Settings, declare
from usage_assets.ledger.store.database import to_json
from usage_assets.ledger.store.days import ALL_DAYS, Days
from usage_assets.ledger.store.ledger import Ledger
from usage_assets.sql_files import sql

ROWS_PER_SHARD = 60_000
FILES_LIKE_A_SHARD = 50_000
LARGE_ARCHIVE_ROWS = 4_000_000

# A superset of the records that tell of calls without naming them. See links.sql.
_HAS_NAMELESS = """
    select 1 from raw_messages where grain = 'day'
    union all select 1 from raw_messages where vendor in ?::json::varchar[]
    union all select 1 from raw_messages where provider in ?::json::varchar[]
    limit 1
"""
_HAS_OTHER_NEWS = """
    select 1 from voids where load_id >= $since_load
    union all select 1 from directories where load_id >= $since_load
    limit 1
"""
_SIZE = "select count(*) from raw_messages semi join scope using (session_key)"
_TIE_NEARBY = """
    insert into ties
    select distinct session_key, other_session_key from nearby_sessions(raw_messages)
"""


def find(ledger: Ledger, settings: Settings, load_id: int, recheck: Days | None) -> int:
    """Make `scope`, the sessions that this load or these days can affect. Counts their records."""
    since = {"since_load": 0 if recheck == ALL_DAYS else load_id}
    ledger.execute(sql("identity") + sql("ties"))
    backends = to_json(name for each in settings.rules.values() for name in each.backends)
    drivers = to_json(provider for provider, each in settings.rules.items() if each.drives)
    if ledger.value(_HAS_NAMELESS, [backends, drivers]):
        declare(ledger.db, settings)
        ledger.execute(sql("links") + _TIE_NEARBY)
    if since["since_load"] > 1 and ledger.value(_HAS_OTHER_NEWS, since):
        ledger.run("affected_by_news", **since)
    if recheck and recheck != ALL_DAYS:
        ledger.run("affected_by_days", **recheck._asdict())
    ledger.run("scope", **since)
    # Events whose records are gone, as after a removal, are in no session.
    lost = "day between ? and ? and match_key not in (select match_key from raw_messages)"
    orphans = "create temp table orphans as select match_key from usage_events where"
    ledger.execute(f"{orphans} {lost if recheck else 'false'}", recheck)
    return int(ledger.value(_SIZE))


def shard_rows(ledger: Ledger) -> int:
    """How many records this machine should derive at a time."""
    [(archive, files)] = ledger.execute(
        "select (select count(*) from raw_messages), (select count(*) from source_files)"
    ).fetchall()
    # The scan of very many files holds much of the memory that a shard would have had.
    rows = ROWS_PER_SHARD // (1 + min(files // FILES_LIKE_A_SHARD, 3))
    # Each shard searches the whole archive, so a company's must be fewer and larger.
    return int(rows * (1 + min(archive // LARGE_ARCHIVE_ROWS, 4)))


def cut(ledger: Ledger, rows: int) -> dict[int, int]:
    """Give each session of a sized scope a shard of about so many rows, and count their records."""
    if ledger.value("select sum(size) > ? from scope", [rows]):
        ledger.run("shards", rows=rows)
    sizes = "select shard, sum(size) from scope group by all having sum(size) > 0 order by shard"
    return dict(ledger.execute(sizes).fetchall())


def share(ledger: Ledger, other: Ledger) -> None:
    """Let another connection point at this one's shards."""
    for table in ("scope", "orphans"):
        ledger.execute(f"create or replace table memory.handed_over as from {table}")
        other.execute(f"create temp table {table} as from memory.handed_over")
    ledger.execute("drop table memory.handed_over")


def point_at(ledger: Ledger, shards: list[int]) -> None:
    """Make the records of these shards the inputs of `derive`."""
    ledger.set_variables(shards=shards)
    ledger.run("shard_records")
