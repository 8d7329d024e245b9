"""The central install's side of the inbox. Whatever one laptop leaves there concerns it alone."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

import msgspec
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from usage_assets.lake import StoreError
from usage_assets.lake.objects import Entry, Objects
from usage_assets.team import inbox
from usage_assets.team.inbox import INBOX, Folder, Receipt
from usage_assets.team.labels import Sender
from usage_assets.team.table import FILE_SCHEMA, DamagedError, concurrently, new_push_id, parsed

SET_ASIDE = "_set_aside"
BATCHES_IN_A_RECEIPT = 100
# Well above the largest batch of a laptop.
MOST_ROWS = 2 * inbox.ROWS_PER_BATCH
# The central install works through each of these on its own.
MOST_DISTINCT = {"provider": 200, "model": 5000, "vendor": 5000, "speed": 200, "project": 20_000}
LARGEST_BATCH_BYTES = 64 << 20
LARGEST_UNPACKED_BYTES = 256 << 20


@dataclass
class Inbox:
    objects: Objects
    entries: list[Entry] = field(default_factory=list)
    # Whose files could not be listed, read or cleared, and why. They are tried again next time.
    blocked: dict[tuple[str, str | None], str] = field(default_factory=dict)
    # Where each machine's damaged batches have been moved to.
    damaged: list[tuple[Sender, str]] = field(default_factory=list)

    @classmethod
    def listed(cls, objects: Objects) -> "Inbox":
        found = cls(objects)
        try:
            with objects.store.explained():
                found.entries = objects.under(INBOX)
        except StoreError:
            # One odd name or closed folder fails a whole listing.
            with objects.store.explained():
                people = objects.folders_in(INBOX)
            for folder in people:
                with found.contained(inbox.person_of(folder)):
                    found.entries += objects.under(folder)
        return found

    def folders(self) -> dict[Sender, Folder]:
        return inbox.folders(self.entries)

    def is_blocked(self, sender: Sender) -> bool:
        return (sender.person, sender.machine) in self.blocked

    @contextmanager
    def contained(self, person: str, machine: str | None = None) -> Iterator[None]:
        try:
            with self.objects.store.explained():
                yield
        except StoreError as error:
            self.blocked[person, machine] = str(error)

    def open(self, sender: Sender, batch: Entry) -> pa.Table | None:
        """A batch's rows under the labels of its folder, whatever it claims."""
        with self.contained(sender.person, sender.machine):
            if batch.size > LARGEST_BATCH_BYTES:
                raise StoreError(f"{batch.path} is larger than any batch. Delete it.")
            try:
                content = self.objects.get(batch.path)
            except FileNotFoundError:
                return None  # Another central install has taken it.
            try:
                _check(batch, content)
                rows = parsed(content, **vars(sender), push_id=new_push_id(), replaces=None)
                if any(len(rows[name].unique()) > most for name, most in MOST_DISTINCT.items()):
                    raise DamagedError
                return rows
            except DamagedError:
                kept = batch.path.replace(INBOX, SET_ASIDE, 1)
                self.objects.put(kept, content)
                self.objects.delete(batch.path)
                self.damaged.append((sender, kept))
        return None

    def acknowledge(self, taken: list[tuple[Sender, Entry]]) -> None:
        """Leave receipts for batches that are in the table, and only then delete them."""
        by_sender = defaultdict(list)
        for sender, batch in taken:
            by_sender[sender].append(batch.path)

        def answer(sender: Sender) -> None:
            with self.contained(sender.person, sender.machine):
                path = inbox.receipt_path(sender)
                # It may have been written since the listing.
                before = inbox.read_note(self.objects, sizes.get(path, Entry(path, 0, "")), Receipt)
                names = before.batches[-BATCHES_IN_A_RECEIPT:] if before else []
                names += map(inbox.name_of, by_sender[sender])
                self.objects.put(path, msgspec.json.encode(Receipt(names)))
                for batch in by_sender[sender]:
                    self.objects.delete(batch)

        sizes = {entry.path: entry for entry in self.entries}
        list(concurrently(answer, by_sender))

    def take_back_receipts(self, person: str | None = None) -> None:
        """Have these laptops, by default all, send everything again."""
        for sender in self.folders():
            if person in (None, sender.person):
                with self.contained(sender.person, sender.machine):
                    self.objects.delete(inbox.receipt_path(sender))


def _check(batch: Entry, content: bytes) -> None:
    if not inbox.is_intact(batch, content):
        raise DamagedError
    try:
        file = pq.ParquetFile(pa.BufferReader(content))
        is_small = file.metadata.num_rows <= MOST_ROWS and _unpacks_within_limit(content, file)
    except (pa.ArrowException, OSError, AttributeError, KeyError, ValueError):
        raise DamagedError from None
    if not is_small:
        raise DamagedError


def _unpacks_within_limit(content: bytes, file: pq.ParquetFile) -> bool:
    """A few bytes of Parquet can stand for any number of them."""
    groups = map(file.metadata.row_group, range(file.num_row_groups))
    chunks = [group.column(at) for group in groups for at in range(group.num_columns)]
    size = sum(chunk.total_uncompressed_size for chunk in chunks)
    # In these encodings one long text can stand for every row. A dictionary unpacks it once.
    repeating = {
        chunk.path_in_schema
        for chunk in chunks
        if chunk.physical_type == "BYTE_ARRAY"
        and (chunk.has_dictionary_page or "DELTA_BYTE_ARRAY" in chunk.encodings)
    }.intersection(FILE_SCHEMA.names)
    if size <= LARGEST_UNPACKED_BYTES < size * file.metadata.num_rows:
        file = pq.ParquetFile(pa.BufferReader(content), read_dictionary=list(repeating))
        for column in file.read(list(repeating), use_threads=False).columns:
            for texts in column.chunks:
                size += pc.sum(pc.binary_length(texts.dictionary).take(texts.indices)).as_py() or 0
    return bool(size <= LARGEST_UNPACKED_BYTES)
