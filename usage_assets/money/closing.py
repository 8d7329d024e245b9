"""Closing a month freezes its chargeback. What changes later is a correction in the open month."""

from datetime import date

from usage_assets.decoding import as_typed
from usage_assets.errors import UserError
from usage_assets.ledger import faults
from usage_assets.ledger.recovery import inventory
from usage_assets.ledger.store.days import ledger_zone, today
from usage_assets.ledger.store.ledger import Ledger, insert_rows
from usage_assets.marts.terms import sync_terms
from usage_assets.money import models, months
from usage_assets.money.currency import rates_on
from usage_assets.money.models import closed_months
from usage_assets.money.reconcile import disputes, late_bills
from usage_assets.money.silence import silent_machines
from usage_assets.reports.filters import Row
from usage_assets.words import counted

_FREEZE = """
    select
        $at as recorded_at,
        row_number() over () as line,
        * exclude (month, is_closed, contract_cost_usd, charged_usd)
    from closing
"""
_HISTORY = """
    select strftime(month, '%Y-%m') as month, action, recorded_at, charged_usd, reason, overridden
    from closings
    order by recorded_at
"""


def history(ledger: Ledger) -> list[Row]:
    return ledger.rows(_HISTORY)


def close(ledger: Ledger, month: date, *, force: bool = False, reason: str | None = None) -> Row:
    """Freeze the month as the ledger has it now, and return the record of that."""
    if month in closed_months(ledger):
        raise UserError(f"{month:%Y-%m} is already closed, and has been left as it is.")
    if months.following(month) > today(ledger_zone(ledger)):
        raise UserError(f"{month:%Y-%m} has not ended yet, so it cannot be closed.")
    postings = models.query("from postings where month = ?", "postings")
    ledger.execute(f"create or replace temp table closing as {postings}", [month])
    # Closing it freezes the corrections that late bills have made too.
    corrected = {late for _, late in late_bills(ledger) if late < month}
    disputed = {
        text: fix for each in sorted({month, *corrected}) for text, fix in disputes(ledger, each)
    }
    obstacles = _obstacles(ledger, month) | disputed
    if obstacles and not (force and (not disputed or (reason or "").strip())):
        listed = "".join(f"\n- {count}: {advice}" for count, advice in obstacles.items())
        raise UserError(
            f"{month:%Y-%m} was not closed, because its figures may be wrong.{listed}\n"
            f"To close it anyway, add --force{' and --reason' if disputed else ''}. "
            "What comes later will be a correction."
        )
    record: Row = {
        "action": "closed",
        "charged_usd": ledger.value("select coalesce(sum(charged_usd), 0) from closing"),
        "overridden": "; ".join(obstacles) or None,
        "per_usd": rates_on(ledger, months.last_day(month)),
    }
    return _record(ledger, month, reason, record)


def reopen(ledger: Ledger, month: date, reason: str | None = None) -> Row:
    """Let the month follow the ledger again. What was frozen stays on record."""
    if month not in closed_months(ledger):
        raise UserError(f"{month:%Y-%m} is not closed.")
    [(charged, corrected_in)] = ledger.execute(
        models.query(
            """
            select
                (select charged_usd from closings semi join closed_months using (recorded_at)
                    where month = $month),
                max(month)
            from closed_charges inner join closed_months using (recorded_at)
            where date_trunc('month', day) = $month and cause is not null
            """,
            "closed_months",
        ),
        {"month": month},
    ).fetchall()
    if corrected_in:
        raise UserError(
            f"{corrected_in:%Y-%m} is closed with corrections to {month:%Y-%m}. Reopen that first."
        )
    record: Row = {"action": "reopened", "charged_usd": charged, "overridden": None, "per_usd": {}}
    return _record(ledger, month, reason, record)


def _obstacles(ledger: Ledger, month: date) -> dict[str, str]:
    """What is wrong, which is recorded and so names nobody, and what to do about it."""
    found = {}
    if outages := faults.outages(ledger).values():
        found[f"{counted(len(outages), 'source')} not read"] = " ".join(outages)
    if loss := inventory.loss(ledger.db, ledger.home):
        found["lost records"] = loss
    if silent := silent_machines(ledger, month):
        found[f"{counted(len(silent), 'machine')} missing or silent since before its end"] = (
            f"{', '.join(silent[:10])}. Have them push, or list them in [team] retired_machines."
        )
    [(unpriced, names)] = ledger.execute(
        "select sum(unpriced_events), list(distinct item order by item) from closing "
        "where unpriced_events > 0"
    ).fetchall()
    if unpriced:
        found[counted(unpriced, "unpriced event")] = (
            f"{', '.join(names[:10])}. `usage-assets doctor` shows how to give them a price."
        )
    return found


def _record(ledger: Ledger, month: date, reason: str | None, record: Row) -> Row:
    at = models.next_decision(ledger)
    record |= {"recorded_at": at, "month": month, "reason": reason and as_typed(reason)}
    with ledger.transaction():
        insert_rows(ledger, "closings", [record])
        if record["action"] == "closed":
            ledger.execute(f"insert into closed_charges by name {_FREEZE}", {"at": at})
    sync_terms(ledger)
    return history(ledger)[-1]
