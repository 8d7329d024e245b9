"""The central install's side: the team's inbox and table as one more source of the archive."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from hashlib import blake2b

import duckdb
import pyarrow as pa

from usage_assets.config import Config
from usage_assets.lake import StoreError
from usage_assets.lake.objects import Objects
from usage_assets.lake.store import Store
from usage_assets.ledger.archive.logs import Ingested, Progress
from usage_assets.ledger.archive.removals import person_key, removed_keys
from usage_assets.ledger.store.database import engine_settings
from usage_assets.ledger.store.ledger import Ledger, request_rebuild
from usage_assets.team import check_ins, removal
from usage_assets.team.archiving import archive, position
from usage_assets.team.check_ins import note_faults
from usage_assets.team.coverage import BLOCKED, DAMAGED, REFUSED
from usage_assets.team.fold import fold, merge_small_files
from usage_assets.team.intake import SET_ASIDE, Inbox
from usage_assets.team.migration import migrate
from usage_assets.team.table import Table, partition_of


class TeamTable:
    """The team's inbox and table, as a source."""

    name, is_remote = "team", True

    def __init__(self, config: Config) -> None:
        self.store = Store.at(config.team.source or "", config.team.storage_options)

    def version(self) -> str:
        """One listing. A push writes its status last, and what we write ourselves is no news."""
        inbox = Inbox.listed(Objects(self.store))
        with self.store.explained():
            if not inbox.entries and not Table.find(inbox.objects):
                raise self._nobody_has_pushed()
        pushes = [entry for each in inbox.folders().values() for entry in each.statuses.values()]
        return blake2b(repr(pushes).encode(), digest_size=8).hexdigest()

    def read(self, ledger: Ledger, *, force: bool, progress: Progress | None) -> Ingested:
        if force:
            with ledger.transaction():
                ledger.execute("delete from team_files; delete from team_pushes")
                ledger.execute("delete from team_faults where kind = ?", [REFUSED])
                if ledger.config.spark:
                    request_rebuild(ledger, ledger.state().rebuild or "new_data")
        inbox = Inbox.listed(Objects(self.store))
        with self.store.explained(), _room_for_batches(ledger):
            table = Table.find(inbox.objects)
            if not table and not inbox.entries:
                raise self._nobody_has_pushed()
            added = _take_all(ledger, inbox, table := _current(ledger, inbox, table))
        # Deriving the events comes next, and needs the memory.
        table.just_written.clear()
        pa.default_memory_pool().release_unused()
        return Ingested(messages=added)

    def remove(self, ledger: Ledger, person: str) -> int:
        inbox = Inbox.listed(Objects(self.store))
        with self.store.explained():
            table = _current(ledger, inbox, Table.find(inbox.objects))
            return removal.remove_person(ledger, inbox, table, person)

    def _nobody_has_pushed(self) -> StoreError:
        """An outage, since a share that is not mounted looks the same."""
        return StoreError(f"Nobody has pushed to {self.store.uri} yet.")


@contextmanager
def _room_for_batches(ledger: Ledger) -> Iterator[None]:
    """Arrow holds them outside DuckDB's limit, which DuckDB would fill with what it has written."""
    ledger.execute("set memory_limit = '1400MB'")
    try:
        yield
    finally:
        # A failed write may have closed the database; that first error is the one to show.
        with suppress(duckdb.Error):
            ledger.execute("set memory_limit = ?", [engine_settings(ledger.home)["memory_limit"]])


def _current(ledger: Ledger, inbox: Inbox, table: Table | None) -> Table:
    """The table in today's format, or a new one that laptops are asked to fill."""
    if table is None:
        inbox.take_back_receipts()
        table = Table.create(inbox.objects)
    migrate(ledger, table)
    return table


def _take_all(ledger: Ledger, inbox: Inbox, table: Table) -> int:
    # The table first: it may tell of removals, and it is read even if nothing can be written.
    added = _archive_unread(ledger, inbox, table)
    removal.enforce(ledger, inbox, table)
    removed = removed_keys(ledger)
    folders = {
        sender: folder
        for sender, folder in inbox.folders().items()
        # Until its first status, it is not known whose history a folder carries on.
        if folder.statuses and person_key(sender.person) not in removed
    }
    check_ins.read_statuses(ledger, inbox, folders, _positions(ledger))
    former = check_ins.former_labels(inbox, folders)
    for refused in fold(ledger, table, inbox, folders, former):
        with ledger.transaction():
            note_faults(
                ledger, REFUSED, [(s.person, s.machine, n, None) for s, n in refused.items()]
            )
        added += _archive_unread(ledger, inbox, table)
    if any(folder.batches for folder in folders.values()):
        merge_small_files(table)
    with ledger.transaction():
        note_faults(ledger, DAMAGED, [(s.person, s.machine, 1, path) for s, path in inbox.damaged])
    _set_aside(ledger, inbox, table)
    check_ins.retire_labels(ledger, inbox, folders, former)
    _note_blocked(ledger, inbox, removed)
    return added


def _positions(ledger: Ledger) -> set[str]:
    return {path for (path,) in ledger.execute("from team_files").fetchall()}


def _archive_unread(ledger: Ledger, inbox: Inbox, table: Table) -> int:
    read, files = _positions(ledger), table.files()
    whole = not ledger.config.spark
    positions = {file: {file.path, position(file, whole=whole)} for file in files}
    unread = [f for f in files if read.isdisjoint(positions[f]) and f not in table.damaged]
    if not unread:
        return 0
    added = archive(ledger, table, unread, whole=whole)
    gone = read.difference(*positions.values(), map(check_ins.position, inbox.entries))
    with ledger.transaction():
        ledger.execute("delete from team_files where path in (select unnest(?))", [list(gone)])
    return added


def _set_aside(ledger: Ledger, inbox: Inbox, table: Table) -> None:
    """Take damaged files out of the table, and have their owners send them again."""
    if not table.damaged:
        return
    senders = {partition_of(sender): sender for sender in inbox.folders()}
    known = "select person from machine_coverage union select person from team_members"
    people = {person_key(person): person for (person,) in ledger.execute(known).fetchall()}
    faults = []
    for file in table.damaged:
        sender, kept = senders.get(file.partition), f"{SET_ASIDE}/{file.path}"
        person = sender.person if sender else people.get(file.person_key, file.person_key)
        inbox.take_back_receipts(person)
        try:
            inbox.objects.put(kept, inbox.objects.get(file.path))
        except FileNotFoundError:
            kept = file.path
        faults.append((person, sender and sender.machine, 1, kept))
    table.commit([], table.damaged)
    with ledger.transaction():
        note_faults(ledger, DAMAGED, faults)
        # With [spark] the table had the only copy, and the next count tells of the loss.
        ledger.set_state(unprocessed=True)


def _note_blocked(ledger: Ledger, inbox: Inbox, removed: set[str]) -> None:
    blocked = {
        (*of, 1, why) for of, why in inbox.blocked.items() if person_key(of[0]) not in removed
    }
    these = "from team_faults where kind = ?"
    stored = ledger.execute(f"select person, machine, number, path {these}", [BLOCKED])
    if blocked != set(stored.fetchall()):
        with ledger.transaction():
            ledger.execute(f"delete {these}", [BLOCKED])
            note_faults(ledger, BLOCKED, blocked)
