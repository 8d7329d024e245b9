"""The settings that events depend on. When one changes, history is derived again unasked."""

from datetime import UTC, date
from hashlib import blake2b
from zoneinfo import ZoneInfo

import msgspec

from usage_assets import clock, pricing
from usage_assets.config import Config, time_zone
from usage_assets.errors import UserError
from usage_assets.home import Home
from usage_assets.ledger.reading import storable
from usage_assets.ledger.statements import sql
from usage_assets.ledger.warehouse import Ledger
from usage_assets.readers.reader import installed_readers
from usage_assets.readers.scan import find_roots

_CAUSES = {
    "timezone": "timezone_change",
    "prices": "price_change",
    "counting": "rule_change",
    "rules": "rule_change",
    "accounts": "rule_change",
}


def ledger_zone(ledger: Ledger) -> ZoneInfo:
    """The zone of the `day` column."""
    recorded = ledger.value("select value from ledger_state where key = 'timezone'")
    return ZoneInfo(recorded) if recorded else expected_zone(ledger.home, ledger.config)


def expected_zone(home: Home, config: Config) -> ZoneInfo:
    """The zone that the next load will use, found without opening the warehouse."""
    if config.timezone:
        return time_zone(config.timezone)
    if home.zone.exists() and home.warehouse.exists() and (name := home.zone.read_text()):
        return ZoneInfo(name)
    import tzlocal

    try:
        return time_zone(tzlocal.get_localzone_name() or "UTC")
    except (LookupError, ValueError):
        raise UserError(
            "This machine's time zone has no IANA name. "
            f'Add a line such as timezone = "Europe/Berlin" to {home.config}.'
        ) from None


def today(zone: ZoneInfo) -> date:
    return clock.now().replace(tzinfo=UTC).astimezone(zone).date()


def request_rebuild(ledger: Ledger, cause: str) -> None:
    """Have the next load derive every event again. Call it inside the causing transaction."""
    ledger.set_state("rebuild", cause)


def have_changed(ledger: Ledger) -> bool:
    """Whether this process would record other settings than the stored ones."""
    state = ledger.state()
    return any(state.get(key, value) != value for key, value in _wanted(ledger, state).items())


def apply_settings(ledger: Ledger) -> dict[str, str]:
    """Record the current settings, ask for a rebuild if they changed, and return the state."""
    state = ledger.state()
    wanted = _wanted(ledger, state)
    if not ledger.home.zone.exists() or ledger.home.zone.read_text() != wanted["timezone"]:
        ledger.home.zone.write_text(wanted["timezone"])
    changed = [key for key, value in wanted.items() if state.get(key) != value]
    if not changed:
        return state
    with ledger.transaction():
        for key in changed:
            ledger.set_state(key, wanted[key])
        if "prices" in changed:
            ledger.db.execute("delete from rates")
        if "rules" in changed:
            ledger.db.execute("delete from ledger_state where key like 'failed_rules:%'")
        if "accounts" in changed:
            for provider, root, account in msgspec.json.decode(wanted["accounts"]):
                ledger.db.execute(
                    "update raw_messages set account = $3 "
                    "where provider = $1 and source_root = $2 and account != $3",
                    [provider, root, account],
                )
        if changed[0] in state:
            request_rebuild(ledger, _CAUSES[changed[0]])
    return ledger.state()


def _wanted(ledger: Ledger, state: dict[str, str]) -> dict[str, str]:
    config = ledger.config
    recorded_zone = None if config.timezone else state.get("timezone")
    counting = "".join(map(sql, ("trace_sessions", "count_calls", "price_calls")))
    # The rules of a reader that has been uninstalled are kept: its history must not be recounted.
    rules = msgspec.json.decode(state.get("rules", "{}"))
    rules |= {provider: reader.rules for provider, reader in installed_readers()[0].items()}
    labelled = find_roots(config).roots[: len(config.roots)] if config.roots else []
    return {
        "timezone": recorded_zone or expected_zone(ledger.home, config).key,
        "prices": pricing.fingerprint(config.prices),
        "counting": blake2b(counting.encode(), digest_size=8).hexdigest(),
        "rules": _json(rules),
        "accounts": _json(
            [(root.provider, storable(root.path), root.account) for root in labelled]
        ),
    }


def _json(value: object) -> str:
    return msgspec.json.encode(value, order="sorted").decode()
