"""The settings that events depend on. When one changes, history is derived again unasked."""

from typing import Any

from usage_assets.decoding import storable
from usage_assets.home import write_whole
from usage_assets.ledger.derive import chain, prices
from usage_assets.ledger.store.days import expected_zone
from usage_assets.ledger.store.ledger import Ledger, next_instant, request_rebuild
from usage_assets.ledger.store.state import State
from usage_assets.readers.reader import installed_readers
from usage_assets.readers.roots import named_roots

_CAUSES = {
    "timezone": "timezone_change",
    "prices": "price_change",
    "counting": "rule_change",
    "rules": "rule_change",
    "accounts": "rule_change",
}


def settings_of(ledger: Ledger, state: State) -> chain.Settings:
    """The settings that `apply_settings` has recorded, for `derive`."""
    assert state.timezone
    table = prices.taken_table(ledger)
    aliases = dict(ledger.execute("from aliases").fetchall())
    named = tuple(account for _, _, account in state.accounts or ())
    return chain.Settings(
        state.timezone, state.rules or {}, ledger.config.prices, table, aliases, named
    )


def have_changed(ledger: Ledger) -> bool:
    """Whether this process would record other settings than the stored ones."""
    state = ledger.state()
    return state.timezone is not None and bool(_changed(ledger, state))


def apply_settings(ledger: Ledger) -> State:
    """Record the current settings, ask for a rebuild if they changed, and return the state."""
    state = ledger.state()
    if changed := _changed(ledger, state):
        with ledger.transaction():
            ledger.set_state(**changed)
            if "prices" in changed:
                ledger.execute("delete from rates")
            if "rules" in changed:
                ledger.execute("delete from faults where stage = 'rules'")
            for provider, root, account in changed.get("accounts", ()):
                _relabel(ledger, provider, root, account)
            if state.timezone:
                request_rebuild(ledger, _CAUSES[next(iter(changed))])
        state = ledger.state()
    if ledger.config.team.source and not state.is_central:
        with ledger.transaction():
            ledger.set_state(is_central=True)
    copy, zone = ledger.home.zone, (state.timezone or "").encode()
    if not copy.exists() or copy.read_bytes() != zone:
        write_whole(copy, zone)
    return state


def _relabel(ledger: Ledger, provider: str, root: str, account: str) -> None:
    reader = installed_readers()[0][provider]
    values = {"provider": provider if reader.is_agent else None, "root": root, "account": account}
    these = (
        "provider = coalesce($provider, provider) and source_root = $root and account != $account"
    )
    at = next_instant(ledger, "raw_messages", "labelled_at")
    ledger.execute(
        f"update raw_messages set account = $account, labelled_at = $at where {these}",
        values | {"at": at},
    )
    ledger.execute(f"update limit_readings set account = $account where {these}", values)


def _changed(ledger: Ledger, state: State) -> dict[str, Any]:
    config = ledger.config
    recorded_zone = None if config.timezone else state.timezone
    installed = {name: reader.counting for name, reader in installed_readers()[0].items()}
    labelled = named_roots(config)
    wanted = {
        "timezone": recorded_zone or expected_zone(ledger.home, config).key,
        "prices": prices.fingerprint(ledger),
        "counting": chain.VERSION,
        # The rules of an uninstalled reader are kept: its history must not be recounted.
        "rules": (state.rules or {}) | installed,
        "accounts": [(root.provider, storable(root.path), root.account) for root in labelled],
    }
    return {key: value for key, value in wanted.items() if getattr(state, key) != value}
