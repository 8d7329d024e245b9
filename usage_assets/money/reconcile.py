"""A month's bills beside the ledger, and the parts of the gap between them."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from decimal import Decimal

from usage_assets.config.money import Bills, seller_name
from usage_assets.errors import UserError
from usage_assets.finding import Finding
from usage_assets.ledger.store.ledger import Ledger
from usage_assets.money import models, months
from usage_assets.money.causes import Evidence, likely_causes
from usage_assets.money.cents import to_cents
from usage_assets.reports.filters import Row
from usage_assets.words import dollars

# The parts of a gap, and what people call them.
PARTS = {
    "unseen_usd": "Tokens we never saw",
    "rate_usd": "A different rate",
    "unpriced_usd": "Unpriced models",
    "not_tokens_usd": "Charges that are not tokens",
    "rounding_usd": "Rounding",
    "unexplained_usd": "Unexplained",
}
AMOUNTS = ("billed_usd", "ledger_usd", "gap_usd", *PARTS)
COLUMNS = ("vendor", "day", "model", "charge", *AMOUNTS, "billed_tokens", "ledger_tokens")
# A seat or a cent of rounding on the bill is no fault of the ledger's.
_FAULTS = ("unseen_usd", "rate_usd", "unpriced_usd", "unexplained_usd")
# The check looks at the latest months that have a bill.
RECENT_MONTHS = 3

_BILLED_MONTHS = "select distinct date_trunc('month', day)::date as month from billed_days"
# One statement, so that the month's events are read once.
_MONTH = """
    select
        (select list(mart order by vendor, day, model, charge) from reconciliation_mart as mart),
        (select list(summed) from (
            select vendor, sum(doubtful_events) as doubtful_events, sum(ledger_usd) as ledger_usd
            from expected_use group by vendor
        ) as summed),
        (select list(summed) from (
            select
                vendor, report,
                count(*) filter (where is_agents is null) as undecided_lines,
                count(*) filter (where is_agents) as kept_lines,
                count(distinct keys) filter (where is_agents and keys != []) as keys,
                coalesce(sum(amount_usd) filter (where not is_agents), 0) as left_out_usd
            from current_bill group by vendor, report
        ) as summed),
        (select list(summed) from (
            select seller, sum(foreseen_usd) as foreseen_usd from bill_gaps group by seller
        ) as summed)
"""


@dataclass(frozen=True)
class Reconciliation:
    month: date
    # By vendor, UTC day and model or other charge.
    rows: list[Row]
    # A row for each vendor: its amounts, `status` and `causes`.
    vendors: list[Row]
    totals: Row
    notes: list[str]


def billed_months(ledger: Ledger) -> list[date]:
    query = models.query(f"{_BILLED_MONTHS} order by month", "billed_days")
    return [row["month"] for row in ledger.rows(query)]


def reconcile(ledger: Ledger, month: date) -> Reconciliation:
    if month not in (known := billed_months(ledger)):
        others = ", ".join(f"{each:%Y-%m}" for each in known[-12:])
        raise UserError(
            f"No bill with costs covers {month:%Y-%m}. Add one with `usage-assets bills import`."
            + (f" There are bills for {others}." if others else "")
        )
    within = f"ts >= '{month}' and ts < '{months.following(month)}'"
    only = {"usage_events": within, "bill_lines": within}
    query = models.query(_MONTH, "reconciliation_mart", "bill_gaps", only=only)
    [found] = ledger.execute(query).fetchall()
    rows, use, reports, gaps = (each or [] for each in found)
    foreseen = {row["seller"]: row["foreseen_usd"] for row in gaps}
    for report in reports:
        if report["undecided_lines"]:
            raise UserError(
                f"[bills.{report['vendor']}] limits the bill, but the {report['report']} report of "
                f"{month:%Y-%m} does not name those keys or workspaces. Export it grouped by them, "
                "or limit the bill by what it does name."
            )
    vendors, notes = [], []
    for vendor in sorted({row["vendor"] for row in (*rows, *use)}):
        own = [row for row in rows if row["vendor"] == vendor]
        used: Row = next((row for row in use if row["vendor"] == vendor), {})
        if not own:
            notes.append(
                f"The ledger also has {dollars(used['ledger_usd'])} of use that "
                f"{seller_name(vendor)} would bill, which is left out because no bill with costs "
                "covers it."
            )
            continue
        sums = _sums(own)
        files = {row["report"]: row for row in reports if row["vendor"] == vendor}
        evidence = Evidence(vendor, month, own, files, used.get("doubtful_events", 0))
        causes = list(likely_causes(ledger, evidence))
        verdict = _judged(own, foreseen.get(vendor, Decimal(0)), ledger.config.bills)
        vendors.append({"vendor": vendor, **sums, **verdict, "causes": causes})
    rows = [{name: row[name] for name in COLUMNS} for row in rows]
    return Reconciliation(month, rows, vendors, _sums(rows), notes)


def in_cents(amounts: Row) -> Row:
    """The amounts rounded, with the parts still summing to the gap."""
    billed, counted = to_cents(amounts["billed_usd"]), to_cents(amounts["ledger_usd"])
    parts = {name: to_cents(amounts[name]) for name in PARTS if name != "rounding_usd"}
    parts["rounding_usd"] = billed - counted - sum(parts.values())
    return {"billed_usd": billed, "ledger_usd": counted, "gap_usd": billed - counted} | parts


def late_bills(ledger: Ledger) -> list[tuple[str, date]]:
    """The vendors and closed months whose bill came after the latest closing."""
    return ledger.execute(models.query("from late_bills order by all", "late_bills")).fetchall()


def disputes(ledger: Ledger, month: date) -> Iterator[tuple[str, str]]:
    """What is wrong with the month's bills, and what to do about it."""
    if month not in billed_months(ledger):
        return
    try:
        vendors = reconcile(ledger, month).vendors
    except UserError as error:
        yield f"a bill of {month:%Y-%m} that cannot be reconciled", str(error)
        return
    for each in vendors:
        if each["status"] != "ok":
            yield (
                f"{dollars(each['disputed_usd'])} in dispute with {seller_name(each['vendor'])} "
                f"for {month:%Y-%m}",
                f"the tolerance is {dollars(each['tolerance_usd'])}. "
                f"`usage-assets reconcile {month:%Y-%m}` explains it.",
            )


def findings(ledger: Ledger) -> Iterator[Finding]:
    """Each vendor's bill against the tolerance. Closing a month accepts the bills that it had."""
    if not ledger.value("select exists (from bill_imports)"):
        return
    closed, late = models.closed_months(ledger), late_bills(ledger)
    billed = billed_months(ledger)
    for month in sorted(set(billed[-RECENT_MONTHS:]) - closed | {month for _, month in late}):
        try:
            vendors = reconcile(ledger, month).vendors
        except UserError as error:
            yield Finding("bill", f"{month:%Y-%m}", "error", str(error), "error", month)
            continue
        for each in vendors:
            if month in closed and (each["vendor"], month) not in late:
                continue
            detail = (
                f"billed {dollars(each['billed_usd'])}, ledger {dollars(each['ledger_usd'])}; "
                f"{dollars(each['disputed_usd'])} in dispute, "
                f"{dollars(each['tolerance_usd'])} allowed"
            ) + ("; it came after the month was closed" if month in closed else "")
            subject = f"{each['vendor']} {month:%Y-%m}"
            is_ok = each["status"] == "ok"
            yield Finding(
                "bill", subject, each["status"], detail, None if is_ok else "error", month
            )


def _sums(rows: list[Row]) -> Row:
    return {name: sum((row[name] for row in rows), Decimal(0)) for name in AMOUNTS}


def _judged(rows: list[Row], foreseen: Decimal, bills: Bills) -> Row:
    """Parts count by their size, so that two faults never cancel. Unbilled days do not count.

    Nor does what is `foreseen`: overage, and the keys that the config says are in no log.
    """
    sums = _sums([row for row in rows if row["is_billed_day"]])
    foreseen = max(Decimal(0), min(foreseen, sum(max(sums[part], 0) for part in _FAULTS)))
    disputed = sum(abs(sums[part]) for part in _FAULTS) - foreseen
    tolerance = max(bills.tolerance_usd, abs(sums["billed_usd"]) * bills.tolerance_percent / 100)
    status = "ok" if disputed <= tolerance else "differs"
    amounts = {"foreseen_usd": foreseen, "disputed_usd": disputed, "tolerance_usd": tolerance}
    return amounts | {"status": status}
