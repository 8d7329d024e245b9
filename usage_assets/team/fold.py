"""Moves batches from the inbox into the table, where each machine then has each record once."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Set
from dataclasses import dataclass, field

import pyarrow as pa
import pyarrow.compute as pc

from usage_assets.lake import upkeep
from usage_assets.lake.objects import Entry
from usage_assets.ledger.store.database import to_json
from usage_assets.ledger.store.ledger import Ledger
from usage_assets.sql_files import sql
from usage_assets.team import columns
from usage_assets.team.inbox import Folder
from usage_assets.team.intake import Inbox
from usage_assets.team.labels import Sender
from usage_assets.team.table import File, Lot, Table, concurrently, partition_of

ROWS_PER_COMMIT = 400_000
SMALL_FILE_ROWS = 20_000

# For each machine, the labels that it pushed under before.
Former = Mapping[Sender, Set[Sender]]


@dataclass
class Group:
    """What goes into one commit."""

    batches: list[tuple[Sender, Entry, pa.Table]] = field(default_factory=list)
    # The table's files that may hold the same records.
    held: set[File] = field(default_factory=set)

    @property
    def rows(self) -> int:
        return sum(len(rows) for *_, rows in self.batches) + sum(file.rows for file in self.held)


def fold(
    ledger: Ledger, table: Table, inbox: Inbox, folders: dict[Sender, Folder], former: Former
) -> Iterator[Counter[Sender]]:
    """Take these folders' batches. After each commit, counts each machine's refused rows."""
    for group in _groups(table, inbox, folders, former):
        refused = _commit(ledger, table, group, former)
        inbox.acknowledge([(sender, batch) for sender, batch, _ in group.batches])
        yield refused


def _groups(
    table: Table, inbox: Inbox, folders: dict[Sender, Folder], former: Former
) -> Iterator[Group]:
    waiting = [(sender, batch) for sender, folder in folders.items() for batch in folder.batches]
    # In the order of their names, which begin with a number that each push raises.
    waiting.sort(key=lambda each: each[1].path.rpartition("/")[2])
    opened = concurrently(lambda each: inbox.open(*each), waiting)
    group, files = Group(), _by_partition(table) if waiting else {}
    for (sender, batch), rows in zip(waiting, opened, strict=True):
        if rows is None:
            continue
        if group.rows >= ROWS_PER_COMMIT:
            yield group
            group, files = Group(), _by_partition(table)
        group.batches.append((sender, batch, rows))
        first, last = pc.min_max(rows["ts"].cast(pa.int64())).as_py().values()
        for known in (sender, *former.get(sender, ())) if first is not None else ():
            group.held.update(
                file
                for file in files.get(partition_of(known), ())
                if known != sender or (file.first <= last and first <= file.last)
            )
    if group.batches:
        yield group


def _by_partition(table: Table) -> dict[str, list[File]]:
    files = defaultdict(list)
    for file in table.files():
        files[file.partition].append(file)
    return files


def _commit(ledger: Ledger, table: Table, group: Group, former: Former) -> Counter[Sender]:
    held = list(table.read(group.held))
    lots = [(file.partition, rows) for file, rows in held]
    lots += [(partition_of(sender), rows) for sender, _, rows in group.batches]
    senders = {sender for sender, *_ in group.batches}
    labels = [
        (sender.person, sender.machine, known.person, known.machine)
        for sender in senders
        for known in (sender, *former.get(sender, ()))
    ]
    dropped = _judged(ledger, lots, sum(len(rows) for _, rows in held), labels)
    gone = dropped["place"]
    successions = _successions(ledger, dropped)
    added, removed, start = [], [], 0
    for number, (partition, rows) in enumerate(lots):
        places, start = pa.arange(start, start + len(rows)), start + len(rows)
        if len(gone):
            rows = _with_replaces(rows, places, successions)
            rows = rows.filter(pc.invert(pc.is_in(places, gone)))
        if number >= len(held) or len(rows) < len(places):
            added.append((partition, rows))
            removed += [file for file, _ in held[number : number + 1]]
    table.commit(added, removed)
    refused = dropped.filter(dropped["is_refused"]).select(["person", "machine"])
    return Counter(Sender(**row) for row in refused.to_pylist())


def _judged(
    ledger: Ledger, lots: list[Lot], first_new: int, labels: list[tuple[str, str, str, str]]
) -> pa.Table:
    """The rows that stay out of the table or leave it, by their place among all the lots' rows."""
    whole = pa.concat_tables(rows for _, rows in lots)
    ledger.db.register("lots", whole.append_column("place", pa.arange(0, len(whole))))
    query = (
        sql("judge_batches")
        .replace("{is_valid}", columns.is_valid())
        .replace("{identity}", columns.identity())
    )
    # A laptop puts a record in a batch once, so a first push has nothing to be compared with.
    is_first = not first_new and len(labels) == len(lots) == len({each[:2] for each in labels})
    values = {
        "first_new": first_new,
        "labels": to_json([] if is_first else labels),
    }
    dropped = ledger.db.sql(query, params=values).to_arrow_table()
    ledger.db.unregister("lots")
    return dropped


def _successions(ledger: Ledger, dropped: pa.Table) -> pa.Table:
    """For each row that takes the place of others, their keys."""
    ledger.db.register("dropped", dropped)
    found = ledger.db.sql(
        "select successor, list_distinct(flatten(list(record_keys))) as replaces "
        "from dropped where successor is not null and not is_refused group by all"
    ).to_arrow_table()
    ledger.db.unregister("dropped")
    return found


def _with_replaces(rows: pa.Table, places: pa.Array, successions: pa.Table) -> pa.Table:
    at = rows.schema.get_field_index("replaces")
    found = successions["replaces"].take(pc.index_in(places, successions["successor"]))
    kept = pc.coalesce(found.cast(rows.schema.types[at]), rows["replaces"])
    return rows.set_column(at, rows.schema.field(at), kept)


def merge_small_files(table: Table) -> None:
    """A machine's hourly files become one."""
    small = defaultdict(list)
    for file in table.files():
        if file.rows < SMALL_FILE_ROWS:
            small[file.partition].append(file)
    crowded = [files for files in small.values() if len(files) > upkeep.SMALL_FILES_ALLOWED]
    for files in crowded:
        if sound := dict(table.read(files)):
            table.commit([(files[0].partition, pa.concat_tables(sound.values()))], sound)
    if crowded:
        upkeep.vacuum(table.delta)
