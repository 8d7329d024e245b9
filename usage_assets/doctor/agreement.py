"""The ledger against what the agents themselves say that they used."""

from collections.abc import Iterator

from usage_assets.finding import Finding
from usage_assets.ledger.store.ledger import Ledger
from usage_assets.reports import doubts
from usage_assets.words import counted

_UPGRADE = "If this lasts, upgrade usage-assets: logs that still exist are then read again."


def examine(ledger: Ledger) -> Iterator[Finding]:
    for whole in doubts.agreements(ledger):
        yield _finding(whole, "ok", "")
    for recent in doubts.agreements(ledger, doubts.RECENT):
        if recent.is_poor:
            yield _finding(recent, "warning", "recent ", f" {_UPGRADE}")
    for provider in doubts.providers_without_usage(ledger):
        detail = f"Its logs have grown since the last call that was found in them. {_UPGRADE}"
        yield Finding("agreement", provider, "warning", detail)


def _finding(one: doubts.Agreement, status: str, which: str, advice: str = "") -> Finding:
    detail = (
        f"The logged calls make up {1 - one.unlogged / one.stated:.1%} of the agent's own totals "
        f"for {counted(one.sessions, f'{which}session')}."
    )
    if one.unlogged:
        detail += f" The other {counted(one.unlogged, 'token')} are counted as a remainder."
    if one.excess:
        detail += f" The totals lack {counted(one.excess, 'logged token')}, as after a kill."
    return Finding("agreement", one.provider, status, detail + advice, count=one.unlogged)
