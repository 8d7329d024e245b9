"""Keeping removed people out of the team's table and inbox."""

import pyarrow as pa
import pyarrow.compute as pc

from usage_assets.errors import UserError
from usage_assets.ledger.archive.removals import person_key, remove, removed_keys
from usage_assets.ledger.store.ledger import Ledger, request_rebuild
from usage_assets.team import columns
from usage_assets.team import inbox as layout
from usage_assets.team.archiving import archive
from usage_assets.team.intake import SET_ASIDE, Inbox
from usage_assets.team.roster import names_of
from usage_assets.team.table import FILE_SCHEMA, File, Table, new_push_id


def remove_person(ledger: Ledger, inbox: Inbox, table: Table, person: str) -> int:
    """Delete a person, under all their names, here and in the store, and count their rows.

    The ledger must be caught up.
    """
    names = names_of(ledger, person)
    keys = set(map(person_key, names))
    if ledger.config.spark:
        # Imported copies are known by these rows, and any that name others are to be kept.
        theirs = [file for file in table.files() if file.person_key in keys]
        archive(ledger, table, theirs, whole=True)
        _forget_outline(ledger, theirs)
    rows: int = ledger.value(
        "select (select count(*) from raw_messages where person in $1) "
        "+ (select coalesce(sum(records), 0) from lake_outline where person in $1) "
        "+ (select count(*) from raw_sessions where person in $1)",
        [names],
    )
    is_known = (
        len(names) > 1
        or keys & removed_keys(ledger)
        or any(sender.person == person for sender in inbox.folders())
        or any(file.person_key in keys for file in table.files())
        or ledger.value(
            "select $1 in (select person from machine_coverage) "
            "or $1 in (select person from team_members)",
            [person],
        )
    )
    if not rows and not is_known:
        raise UserError(f"Nobody has pushed to {inbox.objects.store.uri} as {person!r}.")
    # First, so that whatever a kill leaves undone in the store, the next load does.
    with ledger.transaction():
        remove(ledger, keys, names)
    enforce(ledger, inbox, table)
    for name in names:
        empty_inbox(inbox, name)
        _remove_named_rows(ledger, table, name)
    return rows


def enforce(ledger: Ledger, inbox: Inbox, table: Table) -> None:
    """Delete what removed people have in the store, such as after it was lost and filled again."""
    if not (removed := removed_keys(ledger)):
        return
    files = table.files()
    for key in removed:
        theirs = [file for file in files if file.person_key == key]
        if len(theirs) != 1 or not _is_mark(theirs[0]):
            _replace_with_mark(table, key, theirs)
    for person in {layout.person_of(entry.path) for entry in inbox.entries}:
        if person_key(person) in removed:
            with inbox.contained(person):
                empty_inbox(inbox, person)


def empty_inbox(inbox: Inbox, person: str) -> None:
    """Leave only the refusal, which stops the person's laptops before they send anything."""
    folder, refusal = layout.person_path(person), layout.refusal_path(person)
    paths = {entry.path for entry in inbox.entries if entry.path.startswith(f"{folder}/")}
    if paths == {refusal}:
        return
    inbox.objects.put(refusal, b"")
    for path in paths - {refusal}:
        inbox.objects.delete(path)
    inbox.objects.delete_under(folder.replace(layout.INBOX, SET_ASIDE, 1))


def _remove_named_rows(ledger: Ledger, table: Table, person: str) -> None:
    """Delete the rows about a person that others pushed, from a vendor's export or a collector."""
    theirs = pc.field("named_person") == person
    rewritten: list[File] = []
    for file, rows in table.read(table.files()):
        if len(rows.filter(theirs)):
            _forget_outline(ledger, [file])
            table.commit([(file.partition, rows.filter(theirs.is_null() | ~theirs))], [file])
            rewritten.append(file)
    for partition in {file.partition for file in rewritten}:
        _delete_replaced_files(table, partition)


def _forget_outline(ledger: Ledger, files: list[File]) -> None:
    """So that rows which are deleted on purpose are not taken for a loss."""
    paths = [file.path for file in files]
    with ledger.transaction():
        if ledger.value("delete from lake_outline where path in ?::varchar[]", [paths]):
            request_rebuild(ledger, "removal")


def _is_mark(file: File) -> bool:
    """A mark is dated at the epoch, so that the table's log alone tells it from a push."""
    return file.rows == 1 and file.first <= 0 <= file.last < 10**6


def _replace_with_mark(table: Table, key: str, files: list[File]) -> None:
    """The mark tells other central installs."""
    mark: dict[str, object] = dict.fromkeys(columns.REQUIRED, "")
    mark |= {"role": "removal", "ts": 0, "record_key": 0, "push_id": new_push_id()}
    table.commit([(key, pa.Table.from_pylist([mark], FILE_SCHEMA))], files)
    table.damaged -= set(files)
    for folder in table.objects.folders_in(""):
        if folder.startswith(f"person_key={key}"):
            _delete_replaced_files(table, folder.partition("=")[2])


def _delete_replaced_files(table: Table, partition: str) -> None:
    """Unlike a vacuum, this also takes what killed writers left, and spares others' history."""
    folder = f"person_key={partition}"
    table.objects.delete_under(folder, but={file.path for file in table.files()})
    table.objects.delete_under(f"{SET_ASIDE}/{folder}")
