"""raw_messages to usage_events: derive each call that may have changed; store the difference."""

from contextlib import closing
from operator import add
from zoneinfo import ZoneInfo

from msgspec import Struct
from msgspec.structs import astuple, replace

from usage_assets import clock, pricing
from usage_assets.ledger.derive import difference, scope
from usage_assets.ledger.derive.chain import Derived, Settings
from usage_assets.ledger.derive.difference import Stamp
from usage_assets.ledger.derive.engine import derive_shards
from usage_assets.ledger.derive.settings import apply_settings, settings_of
from usage_assets.ledger.store import faults
from usage_assets.ledger.store.database import cursor_on
from usage_assets.ledger.store.days import ALL_DAYS, Days, today
from usage_assets.ledger.store.ledger import Ledger
from usage_assets.ledger.store.state import State
from usage_assets.readers.reader import Rules

TWICE = (
    "{} is the call_id of records that share neither a session nor a match_on, "
    "so a call could count twice. Give a call's records one match_on"
)


class Changes(Struct, frozen=True):
    """What became of the events."""

    inserted: int = 0
    updated: int = 0
    removed: int = 0

    def __add__(self, more: "Changes") -> "Changes":
        return Changes(*map(add, astuple(self), astuple(more)))


def normalize(
    ledger: Ledger, *, recheck: Days | None = None, stamp: Stamp | None = None
) -> Changes:
    """Bring usage_events up to date with the archive, and derive the `recheck` days again.

    Shards commit one by one and the load closes last, so after a kill it is simply done again.
    """
    state, changes = apply_settings(ledger), Changes()
    # New records get a load of their own, so that what they restate is not blamed on the rebuild.
    # After a change of rules they may be old logs read anew.
    if state.imported and state.rebuild not in (None, "rule_change", "restore"):
        has_arrivals = "select exists (from raw_messages where load_id > ?)"
        if ledger.value(has_arrivals, [state.load]):
            _update(ledger, state, None, stamp)
            changes, state = close(ledger, replace(state, rebuild=None)), ledger.state()
    if state.rebuild or state.unprocessed or recheck:
        _update(ledger, state, ALL_DAYS if state.rebuild else recheck, stamp)
        changes += close(ledger, state)
    return changes


def _update(ledger: Ledger, state: State, recheck: Days | None, stamp: Stamp | None) -> None:
    if state.rebuild or not state.imported:
        pricing.start_loading()
    load_id, settings = state.load + 1, settings_of(ledger, state)
    # On a connection of its own, since its temporary tables hide the archive's.
    with cursor_on(ledger.db) as db:
        work = replace(ledger, db=db)
        size = scope.find(work, settings, load_id, recheck)
        with closing(derive_shards(work, settings, size)) as parts:
            for number, (part, derived) in enumerate(parts):
                if recheck == ALL_DAYS and not number:
                    part.execute("delete from impossible_calls; delete from agreements")
                has_stored = difference.find_stored(part)
                if state.rebuild and not recheck:
                    difference.keep_only_arrivals(part, load_id)
                record_findings(part, settings, derived)
                difference.store(
                    part,
                    load_id,
                    derived.failures,
                    stamp,
                    has_stored=has_stored,
                    is_recheck=bool(recheck),
                )


def record_findings(ledger: Ledger, settings: Settings, derived: Derived) -> None:
    errors = {}
    if plugins := [
        name for name in derived.providers if settings.rules.get(name, Rules()).is_plugin
    ]:
        for provider, event_id in difference.counted_twice(ledger, plugins).items():
            errors[provider] = TWICE.format(event_id)
    # One reader's rules must not stop the others. Mending them causes a rebuild.
    for provider, error in (errors | derived.failures).items():
        faults.record_failed_rules(ledger, provider, error)
    for kind in ("impossible", "totals", "voids"):
        if derived.holds[kind]:
            with ledger.transaction():
                ledger.run(f"record_{kind}")


def close(ledger: Ledger, state: State) -> Changes:
    load_id, zone = state.load + 1, ZoneInfo(state.timezone or "UTC")
    now, this_day = clock.now(), today(zone)
    cause = (state.rebuild or "new_data") if state.imported else "first_import"
    with ledger.transaction():
        ledger.run("record_prompts", load=load_id, zone=zone.key)
        [(first_day, *counts)] = ledger.execute(
            "select min(day), sum(inserted), sum(updated), sum(removed) "
            "from pending_changes where load_id = ?",
            [load_id],
        ).fetchall()
        load = Changes(*counts) if first_day else Changes()
        if load != Changes():
            ledger.execute(
                "insert into loads values (?, ?, ?, ?, ?, ?)", [load_id, now, cause, *counts]
            )
            if first_day < this_day:
                when = {"now": now, "today": this_day, "zone": zone.key}
                ledger.run("record_restatements", load=load_id, cause=cause, **when)
            ledger.set_state(imported=True)
        ledger.set_state(load=load_id, unprocessed=False)
        if state.rebuild:
            ledger.set_state(rebuild=None)
        if first_day:
            ledger.home.change_signal.touch()
    return load
