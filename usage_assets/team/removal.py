"""Removing one person: the only thing that ever takes rows out of the archive."""

import pyarrow as pa
from deltalake import write_deltalake
from pyarrow.fs import FileSelector

from usage_assets.errors import UserError
from usage_assets.lake.store import Store
from usage_assets.lake.upkeep import COMMIT
from usage_assets.ledger.settings import request_rebuild
from usage_assets.ledger.warehouse import Ledger
from usage_assets.team import table as team_table


def remove_from_table(store: Store, person: str, *, is_archived: bool) -> int:
    """Replace a person's rows with a mark, delete their files, and count the rows.

    The mark stops their later pushes, and has every central install drop them at its next read.
    """
    key = team_table.person_key(person)
    theirs = f"person_key = '{key}'"
    with store.explained():
        table = team_table.checked(store.table(), store)
        roles = pa.table(table.scan(["role"], theirs))["role"].to_pylist()
        if not roles and not is_archived:
            raise UserError(f"Nobody has pushed to {store.uri} as {person!r}.")
        mark = team_table.notice("removal", key, team_table.new_push_id())
        write_deltalake(table, mark, mode="overwrite", predicate=theirs, commit_properties=COMMIT)
        # Unlike a vacuum, this also takes what killed pushes left, and spares others' history.
        current = {uri.rpartition("/")[2] for uri in table.file_uris()}
        files = store.files()
        for file in files.get_file_info_selector(FileSelector(f"person_key={key}")):
            if file.is_file and file.base_name not in current:
                files.delete_file(file.path)
    return sum(role not in ("check_in", "removal") for role in roles)


def apply_removals(ledger: Ledger, keys: list[str]) -> None:
    """Drop these people from the archive. Call it inside a transaction."""
    for key in keys:
        if ledger.value("select true from team_removals where person_key = ?", [key]):
            continue
        ledger.db.execute("insert into team_removals values (?)", [key])
        deleted = [
            ledger.value(f"delete from {table} where sha256(person)[:16] = ?", [key])
            for table in ("raw_messages", "raw_sessions", "machine_coverage")
        ]
        if any(deleted):
            ledger.db.execute(
                "delete from directories where not exists "
                "(from raw_messages where cwd = directories.cwd) "
                "and not exists (from raw_sessions where cwd = directories.cwd)"
            )
            request_rebuild(ledger, "removal")
