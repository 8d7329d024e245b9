"""A laptop's side: leave the rows that the team does not have yet in this person's inbox.

The laptop notes which batch each row went in, and trusts that only while the inbox or the receipt
names the batch. So after a kill, a damaged file or a lost table, the next push sends it again.
"""

import logging
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from hashlib import sha256
from pathlib import Path
from typing import Any

import duckdb
import msgspec

from usage_assets import clock
from usage_assets.config import Config
from usage_assets.errors import UserError
from usage_assets.home import Home, write_whole
from usage_assets.lake import StoreError
from usage_assets.lake.objects import Objects
from usage_assets.lake.staging import staging
from usage_assets.lake.store import Store
from usage_assets.ledger import faults
from usage_assets.ledger.archive.removals import person_key
from usage_assets.ledger.store.database import OFFLINE, Connection, to_json
from usage_assets.ledger.warehouse import open_ledger
from usage_assets.team import columns, inbox
from usage_assets.team.inbox import Folder, Receipt, Status
from usage_assets.team.labels import EPHEMERAL, Sender
from usage_assets.team.outgoing import write_outgoing
from usage_assets.words import counted, counts

_CALL_DIGEST = "md5(epoch_us(ts) || message_id)"
_TEAM_FILES = (inbox.INBOX, "_delta_log")

logger = logging.getLogger(__name__)


@dataclass
class Push:
    """What is to be sent. The rows are the table `unsent` of `db`."""

    objects: Objects
    sender: Sender
    installation: str
    status: Status
    db: Connection
    folder: Path
    # Where the table `sent` is kept from one push to the next.
    memory: Path
    # Where the last number that a push has used is kept.
    counter: Path

    @property
    def count(self) -> int:
        return len(self.db.table("unsent"))

    def rows(self) -> list[dict[str, Any]]:
        unsent = self.db.table("unsent")
        return [dict(zip(unsent.columns, row, strict=True)) for row in unsent.fetchall()]

    def summary(self) -> str:
        route = f"to {self.objects.store.uri} as {self.sender.person} on {self.sender.machine}"
        return f"{self.count:,} new rows and a check-in {route}."

    def send(self) -> None:
        batches = {}
        write_whole(self.counter, b"%020d" % (self.status.number + self.count))
        for first in range(0, self.count, inbox.ROWS_PER_BATCH):
            rows, file = (
                f"from unsent limit {inbox.ROWS_PER_BATCH} offset {first}",
                self.folder / str(first),
            )
            self.db.sql(rows).write_parquet(str(file), compression="zstd")
            path = inbox.batch_path(self.sender, file.read_bytes(), self.status.number + first)
            batches[path] = file
            self.db.execute(
                f"insert into sent select record_key, ? from ({rows})", [inbox.name_of(path)]
            )
        self.db.table("sent").write_parquet(str(draft := self.folder / "sent.parquet"))
        draft.replace(self.memory)
        for path, file in batches.items():
            self._put(path, file.read_bytes())
        # Last, because it tells the central install that this machine's rows are all there.
        self._put(
            inbox.status_path(self.sender, self.installation), msgspec.json.encode(self.status)
        )

    def _put(self, path: str, content: bytes) -> None:
        with self.objects.store.explained():
            self.objects.put(path, content)


@contextmanager
def prepared(home: Home, config: Config, uri: str) -> Iterator[Push]:
    """Compare the ledger with the inbox. Nothing is written to the store."""
    team, sender = config.team, Sender.of(config.team)
    store = Store.at(uri, team.storage_options)
    objects = Objects(store)
    with staging(home, "push") as folder, duckdb.connect(config=OFFLINE) as db:
        db.execute("set TimeZone = 'UTC'; set enable_progress_bar = false")
        db.execute("set temp_directory = ?", [str(folder / "spill")])
        with store.explained():
            folders = _own_folders(objects, sender)
        with open_ledger(home, config) as ledger:
            write_outgoing(ledger, folder / "rows.parquet")
            if ledger.state().pushed_by != (key := person_key(sender.person)):
                with ledger.transaction():
                    ledger.set_state(pushed_by=key)
            left_out = faults.counted_by_kind(ledger)
        db.from_parquet(str(folder / "rows.parquet"), hive_partitioning=False).create("outgoing")
        newest = f"select arg_max({_CALL_DIGEST}, ts) from outgoing where role = 'call'"
        status = Status(clock.now(), team.ephemeral, left_out, db.sql(newest).fetchall()[0][0])
        if left_out:
            logger.warning("Not in this push: %s. See `usage-assets doctor`.", counts(left_out))
        installation = EPHEMERAL if team.ephemeral else _installation(home)
        memory = home.own(f"pushed-{sha256(store.uri.encode()).hexdigest()[:16]}.parquet")
        with store.explained():
            if not team.machine and not team.ephemeral:
                sender = _told_apart(objects, db, folders, sender, installation)
            own = folders.get(sender, Folder())
            receipt = inbox.read_note(objects, own.receipt, Receipt) or Receipt()
        _compare(db, sender, memory, own, receipt)
        counter = home.own("push-number")
        last = counter.read_bytes().decode("latin-1") if counter.is_file() else ""
        waiting = (inbox.name_of(batch.path) for batch in own.batches)
        status.number = inbox.next_number([last, *receipt.batches, *waiting])
        yield Push(objects, sender, installation, status, db, folder, memory, counter)


def _own_folders(objects: Objects, sender: Sender) -> dict[Sender, Folder]:
    root = Path(objects.store.uri)
    # A bucket's other keys are none of a laptop's business.
    is_new = objects.store.is_local and not any((root / name).exists() for name in _TEAM_FILES)
    if is_new and any(not name.startswith((".", *_TEAM_FILES)) for name in objects.store.names()):
        raise StoreError(f"{root} holds other files. Push to a new or empty folder.")
    entries = objects.under(inbox.person_path(sender.person))
    if any(entry.path == inbox.refusal_path(sender.person) for entry in entries):
        raise UserError(
            f"{sender.person} has been removed from this team's table, so nothing was sent. "
            "Stop pushing or, to rejoin, choose another [team] person label."
        )
    return inbox.folders(entries)


def _installation(home: Home) -> str:
    """A secret of this data folder's, by which the central install follows a change of labels."""
    path = home.own("installation")
    if not path.exists():
        write_whole(path, secrets.token_bytes(16))
    return sha256(path.read_bytes()).hexdigest()[:32]


def _told_apart(
    objects: Objects,
    db: Connection,
    folders: dict[Sender, Folder],
    sender: Sender,
    installation: str,
) -> Sender:
    """A host name may be another machine's too. The first to push keeps it."""
    tag = sha256(installation.encode()).hexdigest()[:6]
    second = replace(sender, machine=f"{sender.machine}-{tag}")
    if second in folders and folders[second].statuses:
        return second
    statuses = folders.get(sender, Folder()).statuses
    if not statuses or installation in statuses:
        return sender
    for status in (inbox.read_note(objects, entry, Status) for entry in statuses.values()):
        has_its_call = f"from outgoing where {_CALL_DIGEST} = ? limit 1"
        if status and db.execute(has_its_call, [status.newest_call]).fetchall():
            return sender
    logger.warning(
        "Another machine already pushes as %s on %s, so this one is %s. "
        "If the two belong to different people, give each a [team] person label.",
        *(sender.person, sender.machine, second.machine),
    )
    return second


def _compare(db: Connection, sender: Sender, memory: Path, own: Folder, receipt: Receipt) -> None:
    """Make the tables `sent` and `unsent`."""
    db.execute("create table remembered (record_key bigint, batch varchar)")
    try:
        db.from_parquet(str(memory), hive_partitioning=False).insert_into("remembered")
    except duckdb.Error:
        logger.debug("Nothing is known of earlier pushes, so all is sent.")
    waiting = [inbox.name_of(batch.path) for batch in own.batches if inbox.has_its_size(batch)]
    if len(waiting) >= 24:
        logger.warning(
            "The central install has not yet taken %s. Is it running, and upgraded?",
            counted(len(waiting), "earlier upload"),
        )
    names = columns.listed(column.name for column in columns.SENT)
    db.execute(
        f"create table keyed as select {names}, {columns.record_key()} as record_key "
        "from (select $person as person, $machine as machine, * from outgoing)",
        {"person": sender.person, "machine": sender.machine},
    )
    db.execute(
        """
        create table sent as
        with batches as (
            select unnest($taken::json::varchar[]) as batch, true as is_taken
            union all
            select unnest($waiting::json::varchar[]), false
        )
        -- A receipt names only the latest batches, so the newest of ours stands for all before it.
        select distinct
            record_key, if(is_taken, max(batch) over (partition by is_taken), batch) as batch
        from remembered
        inner join batches using (batch)
        -- A row that has been relabelled is sent again if its old label comes back.
        semi join keyed using (record_key)
        """,
        {
            "taken": to_json(receipt.batches),
            "waiting": to_json(waiting),
        },
    )
    db.execute(
        "create table unsent as from keyed anti join sent using (record_key) "
        "order by ts, record_key"
    )
