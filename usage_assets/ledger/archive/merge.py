"""Adding what another warehouse or a backup holds to this one, each record once."""

from datetime import date
from pathlib import Path
from typing import NamedTuple

from usage_assets.errors import UserError
from usage_assets.ledger.archive.removals import erase_removed
from usage_assets.ledger.store import tables
from usage_assets.ledger.store.copies import SoundCopy
from usage_assets.ledger.store.database import Connection, attached
from usage_assets.ledger.store.ledger import Ledger, request_rebuild

# `central` or `ledger`, and then the digest of the person whose laptop it was, if that is known.
_ORIGIN = """concat_ws(
    ':',
    if(
        starts_with(imported_from, 'central') or exists (from other.team_pushes)
        or exists (from other.ledger_state where key = 'is_central'),
        'central',
        'ledger'
    ),
    coalesce(
        nullif(split_part(imported_from, ':', 2), ''),
        (select trim(value, '"') from other.ledger_state where key = 'pushed_by')
    )
)"""


class Merged(NamedTuple):
    # Rows, by table.
    added: dict[str, int]
    # The months that the other ledger has closed with other figures. Ours stand.
    disputed: list[date]


def sound(copy: SoundCopy | None, path: Path) -> SoundCopy:
    """The copy, if nothing precious was lost in making it."""
    if copy is None or copy.damaged - tables.DERIVED:
        raise UserError(f"{path} is damaged or is not a warehouse. Nothing has been changed.")
    return copy


def add_missing(
    ledger: Ledger, other: SoundCopy, wanted: set[str], *, is_import: bool = False
) -> Merged:
    """Add to each of these tables. One that is not in KEYS takes all of the other's rows."""
    db, added = ledger.db, {}
    with attached(db, other.path, name="other"), ledger.transaction():
        load_id = ledger.state().load + 1
        ledger.set_variables(load=load_id)
        ledger.run("find_disputed_closings")
        marks = {"load_id": str(load_id)} | ({"imported_from": _ORIGIN} if is_import else {})
        for table in wanted.intersection(tables.listed(db, "other")):
            if table not in tables.KEYS:
                db.execute(f"delete from {table}")
            added[table] = ledger.value(f"insert into {table} by name {_lacking(db, table, marks)}")
        ledger.stored.clear()
        if "raw_messages" in wanted:
            ledger.run("merge_labels")
            ledger.run("gather_directories", load=load_id)
            added["raw_messages"] -= ledger.run("erase_withdrawn")
        erase_removed(ledger)
        ledger.set_state(unprocessed=True)
        if added.get("voids") or added.get("withdrawals"):
            request_rebuild(ledger, "void" if added.get("voids") else "rule_change")
        months = "select list(distinct month order by month) from disputed where is_different"
        return Merged(added, ledger.value(months) or [])


def _lacking(db: Connection, table: str, marks: dict[str, str]) -> str:
    """A query of the other's rows that are to be added."""
    if not (keys := tables.KEYS.get(table)):
        return f"from other.{table}"
    has = tables.columns(db, table)
    marked = ", ".join(f"{value} as {name}" for name, value in marks.items() if name in has)
    same = " and ".join(f"ours.{key} is not distinct from theirs.{key}" for key in keys)
    return (
        f"select * {marked and f'replace ({marked})'} from other.{table} as theirs "
        f"anti join {table} as ours on {same} "
        + ("anti join disputed using (recorded_at)" if "recorded_at" in keys else "")
    )
