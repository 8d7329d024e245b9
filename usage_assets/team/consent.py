"""Which accounts may leave this machine. One that was found, not named, may be a personal one."""

import json
import logging

from usage_assets.config import Config
from usage_assets.config.team import label
from usage_assets.ledger.store.ledger import Ledger
from usage_assets.readers.roots import named_roots
from usage_assets.readers.scan import find_roots
from usage_assets.sql_files import sql

logger = logging.getLogger(__name__)


def hold_back(ledger: Ledger) -> None:
    """Make the view `allowed_rows` of `own_rows`, and say what it leaves out."""
    allowed = _allowed(ledger.config)
    archived = ledger.execute(
        "select distinct account from own_rows where role in ('call', 'prompt')"
    ).fetchall()
    found = {root.account for root in find_roots(ledger.config).roots}
    held = sorted(name for (name,) in archived if label(name) not in allowed)
    # A found account may have begun a session and made no call yet.
    unasked = {*held, *(name for name in found if label(name) not in allowed)}
    ledger.execute(
        "create or replace temp table held_accounts (account) as select unnest(?::json::varchar[])",
        [json.dumps(sorted(unasked))],
    )
    ledger.execute(sql("allowed_rows"))
    if held:
        logger.warning(
            "Not sent, as the config does not say to: the usage of %s. To send it, put this "
            "under [team], without any account that is not the team's: send_accounts = %s",
            ", ".join(f"account {name}" for name in held),
            json.dumps([*allowed, *held], ensure_ascii=False),
        )


def named_accounts(config: Config) -> list[str]:
    return ["default", *(root.account for root in named_roots(config))]


def _allowed(config: Config) -> list[str]:
    chosen = config.team.send_accounts
    return list(dict.fromkeys(map(label, named_accounts(config) if chosen is None else chosen)))
