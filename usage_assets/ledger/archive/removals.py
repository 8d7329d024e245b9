"""People who have been removed. team_removals holds a digest of each, and never the name."""

import re
from collections.abc import Iterable
from hashlib import sha256

from usage_assets.ledger.archive.records import IS_REMOVED
from usage_assets.ledger.store.database import Connection
from usage_assets.ledger.store.ledger import Ledger, request_rebuild

_ARCHIVE = ("raw_messages", "raw_sessions", "voids", "lake_outline")
# Closed books keep their amounts, and lose only the name.
_BOOKS = ("closed_charges", "plan_seats")
_LISTS = ("machine_coverage", "team_members", "team_faults", "team_mart")


def person_key(person: str) -> str:
    return sha256(person.encode()).hexdigest()[:16]


def removed_keys(ledger: Ledger) -> set[str]:
    return {key for (key,) in ledger.execute("from team_removals").fetchall()}


def is_removed(db: Connection, person: str) -> bool:
    return bool(
        db.execute("from team_removals where person_key = ?", [person_key(person)]).fetchall()
    )


def remove(ledger: Ledger, keys: Iterable[str], names: Iterable[str] = ()) -> None:
    """Record removals and carry them out. Call it inside a transaction."""
    for key in set(keys) - removed_keys(ledger):
        ledger.execute("insert into team_removals values (?)", [key])
    erase_removed(ledger, names)


def erase_removed(ledger: Ledger, names: Iterable[str] = ()) -> None:
    """Take removed people out of every table. The next load does the same for their events.

    Call it inside a transaction. `names` adds any that only alerts may still hold.
    """
    if not removed_keys(ledger):
        return
    existing = ledger.value("select list(table_name) from information_schema.tables")
    tables = [table for table in (*_ARCHIVE, *_BOOKS, *_LISTS) if table in existing]
    people = " union ".join(f"select distinct person from {table}" for table in tables)
    found = ledger.execute(f"from ({people}) where {IS_REMOVED}").fetchall()
    if ledger.run("erase_imported_copies"):
        request_rebuild(ledger, "removal")
    for name in {*names, *(name for (name,) in found)}:
        for table in tables:
            verb = f"update {table} set person = 'removed'" if table in _BOOKS else None
            count = ledger.value(f"{verb or f'delete from {table}'} where person = ?", [name])
            if count and table in _ARCHIVE:
                request_rebuild(ledger, "removal")
        for table in ("alerts", "check_results"):
            ledger.execute(
                f"delete from {table} where regexp_matches(subject || ' ' || detail, ?)",
                [mention(name)],
            )
        for table in ("closings", "voids"):
            ledger.execute(
                f"update {table} set reason = 'removed' where regexp_matches(reason, ?)",
                [mention(name)],
            )
        # The id of an imported day ends in its person.
        ledger.execute(
            "update voids set id = concat(provider, ':record-', anchor[:16]) "
            "where ends_with(id, ?)",
            [f":{name}"],
        )
    forget_unused_directories(ledger)


def mention(name: str) -> str:
    """A pattern for the name as a whole word, which Python and DuckDB both take."""
    escaped = re.sub(r"[^\w\s\x80-\U0010ffff]", r"\\\g<0>", name)
    return rf"(?i)(^|[^\w.@-]){escaped}($|[^\w.@-]|\.($|\W))"


def forget_unused_directories(ledger: Ledger) -> None:
    ledger.execute(
        "delete from directories where not exists (from record_counts where cwd = directories.cwd) "
        "and not exists (from raw_sessions where cwd = directories.cwd)"
    )
