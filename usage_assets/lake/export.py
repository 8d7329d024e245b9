"""Events and marts as Delta or Parquet, with only what changed written again.

A manifest at the destination holds a digest of each day. Days are marked unknown there before
they are written, so an export that is killed is finished by the next one.
"""

import secrets
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import msgspec

from usage_assets.config import Config
from usage_assets.errors import UserError
from usage_assets.home import Home
from usage_assets.lake.export_formats import FORMATS, WHOLE, Change
from usage_assets.lake.staging import staging
from usage_assets.lake.store import Store
from usage_assets.ledger.store.ledger import Ledger
from usage_assets.ledger.store.tables import quoted
from usage_assets.ledger.warehouse import open_ledger

MANIFEST = "_usage_assets_export.json"
# The published marts go with them.
LEDGER_TABLES = ("usage_events", "session_prompts")
# Spark and Delta have no such types. Our timestamps are UTC, and say so once they leave.
_PORTABLE_TYPES = {"HUGEINT": "bigint", "UBIGINT": "decimal(20, 0)", "TIMESTAMP": "timestamptz"}
_DAY_COLUMN = '"day"::DATE as "day"'


class Contents(msgspec.Struct):
    columns: list[str] = []
    # By ISO day, or under WHOLE for a table without days.
    digests: dict[str, str] = {}


class Manifest(msgspec.Struct):
    warehouse: str
    format: str
    tables: dict[str, Contents] = {}
    # Each table's Delta version or its bytes of Parquet, unless it is being written.
    seals: dict[str, int] = {}


@dataclass(frozen=True)
class Exported:
    table: str
    rows_written: int
    days_replaced: int | None


def export(home: Home, config: Config, store: Store, file_format: str) -> list[Exported]:
    """Bring the destination up to date with the warehouse, which stays free while files travel."""
    with open_ledger(home, config, read_only=True) as ledger:
        if not (marts := ledger.state().marts):
            raise UserError("The marts have not been built yet. Run `usage-assets refresh` first.")
    writer, tables = FORMATS[file_format], [*LEDGER_TABLES, *marts]
    with staging(home, "export") as folder:
        with store.explained():
            found = _read_manifest(store, file_format, tables)
            before = {name: found.tables.get(name, Contents()) for name in tables}
            for name, contents in before.items():
                lost = writer.lost(store.child(name), set(contents.digests), found.seals.get(name))
                before[name] = Contents() if lost else contents
        with open_ledger(home, config) as ledger:
            warehouse = warehouse_id(ledger)
            if found.warehouse not in ("", warehouse):
                raise UserError(
                    f"{store.uri} holds the export of another warehouse. "
                    "Choose another folder, or replace it with `export --take-over`."
                )
            after = {name: _contents(ledger, name) for name in tables}
            changes = [_stage(ledger, name, before[name], after[name], folder) for name in tables]
        if after != before or found.warehouse != warehouse:
            with store.explained():
                store.make()
                # A table that is no longer exported is still ours, should it come back.
                unsure = found.tables | {c.table: _unsure(before[c.table], c) for c in changes}
                due = {c.table: c for c in changes if c.days or c.is_total}
                seals = {name: seal for name, seal in found.seals.items() if name not in due}
                _write_manifest(store, Manifest(warehouse, file_format, unsure, seals))
                for name, change in due.items():
                    writer.write(store.child(name), change)
                    seals[name] = writer.seal(store.child(name))
                _write_manifest(store, Manifest(warehouse, file_format, unsure | after, seals))
    return [Exported(c.table, c.rows, len(c.days) if c.has_days else None) for c in changes]


def take_over(home: Home, config: Config, store: Store, file_format: str) -> None:
    """Let this warehouse replace another's export, or one that has lost its manifest."""
    with open_ledger(home, config) as ledger:
        warehouse, names = warehouse_id(ledger), {*LEDGER_TABLES, *ledger.state().marts}
    with store.explained():
        signed = filter(lambda name: _is_signed(store, name, file_format), names & store.names())
        known = _read_manifest(store, file_format).tables
        if tables := {name: Contents() for name in (*known, *signed)}:
            _write_manifest(store, Manifest(warehouse, file_format, tables))


def _is_signed(store: Store, table: str, file_format: str) -> bool:
    return FORMATS[file_format].is_signed(store.child(table))


def _read_manifest(store: Store, file_format: str, tables: Iterable[str] = ()) -> Manifest:
    names = store.names()
    manifest = Manifest("", file_format)
    if MANIFEST in names:
        with suppress(msgspec.DecodeError):
            manifest = msgspec.json.decode(store.get(MANIFEST), type=Manifest)
    if taken := names & {"_delta_log", *tables} - set(manifest.tables):
        if all(_is_signed(store, table, file_format) for table in taken):
            raise UserError(
                f"The export at {store.uri} has lost {MANIFEST}, which says whose it is. "
                f"To write it again, run `usage-assets export {store.uri} --as {file_format} "
                "--take-over`."
            )
        raise UserError(
            f"{store.uri} already holds {min(taken)}, which is not from an export and has "
            "not been changed. Export to a new or empty folder."
        )
    if manifest.format != file_format:
        raise UserError(
            f"{store.uri} holds an export as {manifest.format}. "
            f"Add --as {manifest.format}, or choose another folder for {file_format}."
        )
    return manifest


def _write_manifest(store: Store, manifest: Manifest) -> None:
    store.put(MANIFEST, msgspec.json.encode(manifest))


def _unsure(contents: Contents, change: Change) -> Contents:
    if change.is_total:
        return Contents()
    return Contents(contents.columns, contents.digests | dict.fromkeys(change.days, ""))


def warehouse_id(ledger: Ledger) -> str:
    if not (export_id := ledger.state().export_id):
        export_id = secrets.token_hex(8)
        with ledger.transaction():
            ledger.set_state(export_id=export_id)
    return export_id


def _contents(ledger: Ledger, table: str) -> Contents:
    table = quoted(table)
    columns = [
        '"{0}"::{1} as "{0}"'.format(name.replace('"', '""'), _PORTABLE_TYPES.get(kind, kind))
        for name, kind, *_ in ledger.execute(f"describe {table}").fetchall()
        if name != "match_key"
    ]
    day = "day::varchar" if _DAY_COLUMN in columns else f"'{WHOLE}'"
    digests = ledger.execute(
        f"select {day}, count(*) || ':' || sum(hash(whole_row)) "
        f"from (select {', '.join(columns)} from {table}) as whole_row "
        "group by all having count(*) > 0"
    )
    return Contents(columns, dict(digests.fetchall()))


def _stage(ledger: Ledger, table: str, before: Contents, after: Contents, folder: Path) -> Change:
    """Copy the rows that must be written to a local file."""
    is_total = before.columns != after.columns
    old = {} if is_total else before.digests
    days = sorted(day for day in old | after.digests if old.get(day) != after.digests.get(day))
    path, rows = folder / f"{table}.parquet", 0
    has_days = _DAY_COLUMN in after.columns
    if days or is_total:
        query = f"select {', '.join(after.columns)} from {quoted(table)}"
        if has_days and not is_total:
            listed = ", ".join(f"date '{day}'" for day in days if day in after.digests)
            query += f" where day in ({listed or 'null'})"
        order = "order by day" if has_days else ""
        rows = ledger.value(f"copy ({query} {order}) to ?", [str(path)])
    return Change(table, path, rows, days, is_total, has_days)
