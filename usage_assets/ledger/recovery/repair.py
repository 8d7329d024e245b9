"""Building the warehouse again from all that is sound in it, in its backups and in old ones."""

from contextlib import ExitStack, suppress
from pathlib import Path

import duckdb
from msgspec.structs import replace

from usage_assets import clock
from usage_assets.config import Config
from usage_assets.errors import UserError
from usage_assets.home import Home
from usage_assets.ledger.archive.merge import add_missing, sound
from usage_assets.ledger.derive.events import normalize
from usage_assets.ledger.derive.stamping import Stamping
from usage_assets.ledger.recovery import inventory
from usage_assets.ledger.recovery.backups import copies_of
from usage_assets.ledger.store import database, schema, tables
from usage_assets.ledger.store.copies import SoundCopy, sound_copy
from usage_assets.ledger.store.database import attached, new_engine
from usage_assets.ledger.store.ledger import Ledger
from usage_assets.words import counted


def recover(home: Home, config: Config, only: Path | None = None) -> str:
    """Replace the warehouse, keep the old one, and say what was done. Call it under the lock.

    With `only`, go back to that one file. The others then give nothing but who has been removed.
    """
    ranks = {
        path: _rank(home, path) for path in (*copies_of(home), home.warehouse) if path.exists()
    }
    sources = sorted(ranks, key=ranks.__getitem__, reverse=True)
    with ExitStack() as stack:
        if only:
            base = sound(stack.enter_context(sound_copy(home, only, "recovered")), only)
        else:
            base = _newest(stack, home, sources)
        with new_engine(home) as engine, attached(engine, base.path, "read_only false") as db:
            ledger = Ledger(db, home, config, stack)
            known, foreign = inventory.read(home), [path for path in sources if not ranks[path][0]]
            _fill(ledger, base, [path for path in sources if path not in foreign], whole=not only)
            own = inventory.digest(db, known.held.newest)
            _fill(ledger, SoundCopy(base.path, set()), foreign, whole=not only)
            _derive(ledger, base)
            # Newer than every copy, and of this install's line.
            revisions = (revision for _, revision, _ in ranks.values())
            newest = max(known.revision, int(inventory.state_of(db)["revision"]), *revisions)
            inventory.revise(db, newest + 1, known.marks)
            events = counted(ledger.value("select count(*) from usage_events"), "call")
            holds = "" if ledger.state().lake else f", and holds {events}"
            _record_loss(ledger, foreign=own ^ inventory.digest(db, known.held.newest))
            db.execute("checkpoint")
        aside = _swap_in(home, base.path)
    kept = f" The old one is kept as {aside}." if aside else ""
    source = only or "all that was sound in it and in its backups"
    return f"It has been built again from {source}{holds}.{kept}"


def accept_loss(home: Home) -> None:
    inventory.write(home, replace(inventory.read(home), owed=()))


def _rank(home: Home, path: Path) -> tuple[int, int, int]:
    """Which copy to begin with: by contents, since file times and names depend on clocks."""
    is_current = path == home.warehouse
    with suppress(duckdb.Error), new_engine(home) as engine, attached(engine, path) as db:
        if is_current:
            schema.version(db, path)
        state = inventory.state_of(db)
        is_ours = not (is_current and inventory.is_foreign(state, inventory.read(home)))
        return is_ours, int(state["revision"]), int(state["size"])
    # A warehouse that does not open may yet do so without the end of its log.
    return 2 if is_current else -1, 0, 0


def _newest(stack: ExitStack, home: Home, sources: list[Path]) -> SoundCopy:
    """Take sources from the front until one opens."""
    while sources:
        with suppress(UserError):
            if copy := stack.enter_context(
                sound_copy(home, sources.pop(0), "recovered", catch_up=True)
            ):
                return copy
    if not inventory.read(home).revision:
        raise UserError(
            f"{home.warehouse} is missing or damaged, and {home.backups} has no sound backup. "
            "Name one with `usage-assets restore FILE`, or move both away to start again from the "
            "logs that remain."
        )
    empty = home.scratch / "recovered.duckdb"
    with new_engine(home) as engine:
        schema.write_empty(engine, empty, schema.FORMAT)
    empty.chmod(0o600)
    return SoundCopy(empty, set())


def _fill(ledger: Ledger, base: SoundCopy, sources: list[Path], *, whole: bool) -> None:
    lacking = base.damaged - tables.DERIVED - set(tables.KEYS)
    for source in sources:
        with suppress(UserError), sound_copy(ledger.home, source, catch_up=True) as other:
            if other:
                wanted = (
                    {*tables.KEYS, *lacking - other.damaged}
                    if whole
                    else {"team_removals", "removed_records"}
                )
                add_missing(ledger, other, wanted)
                lacking -= wanted


def _derive(ledger: Ledger, base: SoundCopy) -> None:
    before = inventory.read(ledger.home)
    last_load = ledger.value("select coalesce(max(load_id), 0) from raw_messages")
    with ledger.transaction():
        for table in (*tables.POSITIONS, "mart_watermark", "rates"):
            ledger.execute(f"delete from {table}")
        ledger.set_state(load=max(before.load, last_load, ledger.state().load), rebuild="restore")
        if "usage_events" in base.damaged:
            # Deriving them all again restates no day.
            ledger.set_state(imported=False)
    stampers = ledger.config.etl.stampers
    # A lake's events are of records that the warehouse lacks. The next load sees to them.
    if not ledger.state().lake:
        normalize(ledger, stamp=Stamping(stampers) if stampers else None)


def _record_loss(ledger: Ledger, foreign: int) -> None:
    """Before the swap, so that a kill cannot make the ledger forget what it lacks."""
    before = inventory.read(ledger.home)
    last = replace(before.held, foreign=foreign)
    held = (*before.owed, *([] if last in before.owed else [last]))
    owed = tuple(each for each in held if inventory.shortfall(ledger.db, each))
    inventory.write(ledger.home, replace(before, owed=owed, backed_up=inventory.Contents()))


def _swap_in(home: Home, draft: Path) -> Path | None:
    """The old file is copied and not moved, so that there is a warehouse at every instant."""
    aside = home.path / f"set-aside-{clock.now():%Y%m%dT%H%M%S%f}.duckdb"
    while aside.exists():
        aside = aside.with_stem(f"{aside.stem}0")
    log, is_there = database.log_of(home.warehouse), home.warehouse.exists()
    if is_there:
        database.copy(home.warehouse, aside)
    if log.exists():
        log.replace(database.log_of(aside))
    draft.replace(home.warehouse)
    return aside if is_there else None
