"""Adds bills to the archive. An import stands in for earlier ones, and deletes none."""

from collections.abc import Sequence
from datetime import time, timedelta
from decimal import Decimal
from hashlib import blake2b

import msgspec

from usage_assets import pricing
from usage_assets.config.prices import TOKEN_RATES
from usage_assets.config.team import label
from usage_assets.decoding import as_typed, storable
from usage_assets.errors import UserError
from usage_assets.ledger.derive import prices
from usage_assets.ledger.store.database import to_json
from usage_assets.ledger.store.ledger import Ledger, insert_rows
from usage_assets.marts.terms import key_digest, sync_terms
from usage_assets.money import models, months
from usage_assets.money.bills import overlaps
from usage_assets.money.bills.line import SEATS, Bill, Line
from usage_assets.reports.filters import Row
from usage_assets.tokens import SUMS
from usage_assets.words import dollars

# What a line without a key or a workspace belongs to, in a file whose other lines have one.
_DEFAULT = "default"
# What is beyond it goes to disk, so that the longest bill fits a small machine.
_MEMORY = "400MB"
_INCOMING = """
    create or replace temp view incoming as
    select
        * replace (
            if(keys = [] and {has_keys}, ['{no_key}'], keys) as keys,
            if(workspaces = [] and {has_workspaces}, ['{default}'], workspaces) as workspaces,
            if({has_organizations}, coalesce(organization, '{default}'), null) as organization
        ),
        charge in {seats} as is_seat
    from bill_batches
"""
_LISTING = f"""
    select
        left(digest, 8) as id, file, format, account, starts_at::date as first_day,
        (ends_at - interval 1 microsecond)::date as last_day,
        coalesce(lines, 0) as lines, amount_usd, tokens, imported_at, vendor
    from kept_imports
    left join (
        select
            imported_at, count(*) as lines, sum(amount_usd) as amount_usd,
            sum({SUMS["all_tokens"]}) as tokens
        from current_bill
        group by imported_at
    ) using (imported_at)
    order by imported_at
"""


def import_bills(
    ledger: Ledger, bills: Sequence[Bill], account: str = _DEFAULT, *, force: bool = False
) -> list[Row]:
    """Import all or none, and say what became of each. `force` lets a file take lines away."""
    return import_each(ledger, [(bill, account) for bill in bills], force=force)


def import_each(ledger: Ledger, bills: Sequence[tuple[Bill, str]], *, force: bool) -> list[Row]:
    """The same, for bills that each come with their account."""
    limit = ledger.value("select current_setting('memory_limit')")
    ledger.execute(f"set memory_limit = '{_MEMORY}'")
    try:
        with ledger.transaction():
            outcomes = [_import(ledger, bill, label(as_typed(name)), force) for bill, name in bills]
    finally:
        ledger.execute("set memory_limit = ?", [limit])
    sync_terms(ledger)
    return outcomes


def listing(ledger: Ledger) -> list[Row]:
    """Each import, with the part of it that no later one stands in for."""
    return ledger.rows(models.query(_LISTING, "kept_imports", "current_bill"))


def withdraw(ledger: Ledger, import_id: str) -> None:
    """Take an import back, so that what it stood in for counts again."""
    found = [row for row in listing(ledger) if row["id"] == import_id.strip().lower()]
    if not found:
        raise UserError(f"No import has the id {import_id!r}. See `usage-assets bills list`.")
    with ledger.transaction():
        insert_rows(ledger, "bill_withdrawals", [{"imported_at": r["imported_at"]} for r in found])
    sync_terms(ledger)


def _import(ledger: Ledger, bill: Bill, account: str, force: bool) -> Row:
    _stage(ledger, bill)
    bill.starts_at = overlaps.start_of(ledger, bill)
    account = overlaps.account_of(ledger, bill, account)
    overlaps.find_earlier(ledger, bill, account)
    if not force and (cut := overlaps.superseded_from(ledger)):
        bill.notes.append(f"From {cut:%Y-%m-%d} on, a later export than {bill.file} was kept.")
        bill.ends_at = max(cut, bill.starts_at)
        ledger.execute("delete from bill_batches where ts >= ?", [cut])
        overlaps.find_earlier(ledger, bill, account)
    lines, amount = ledger.execute("select count(*), sum(amount_usd) from incoming").fetchall()[0]
    replaced = ledger.value("select sum(amount_usd) from earlier")
    if is_new := bill.starts_at < bill.ends_at and not overlaps.is_known(ledger, bill, account):
        if not force:
            overlaps.refuse_losses(ledger, bill)
        overlaps.note_changes(ledger, bill)
        _store(ledger, bill, account)
        if (amount or 0) != (replaced or 0):
            bill.notes += _late_notes(ledger, bill, Decimal(amount or 0) - (replaced or 0))
    return {
        "file": bill.file,
        "format": bill.format.name,
        "first_day": bill.starts_at.date(),
        "last_day": max(bill.starts_at, bill.ends_at - timedelta.resolution).date(),
        "lines": lines,
        "amount_usd": None if bill.format.report == "usage" else amount or Decimal(0),
        "replaced_usd": replaced if is_new else None,
        "status": "imported" if is_new else "already imported",
        "vendor": bill.format.vendor,
    }


def _stage(ledger: Ledger, bill: Bill) -> None:
    """Make the view `incoming` hold the bill's lines."""
    columns = ", ".join(Line.__struct_fields__)
    ledger.execute(
        f"create or replace temp table bill_batches as select {columns} from bill_lines limit 0"
    )
    described = ledger.execute("from bill_batches").description
    shape = to_json([{name: str(kind) for name, kind, *_ in described}])
    for batch in bill.lines.batches():
        ledger.execute(
            "insert into bill_batches select unnest(from_json_strict(?, ?), max_depth := 2)",
            [batch.decode(), shape],
        )
    [has] = ledger.rows(
        "select count(*) filter (keys != []) > 0 as has_keys, "
        "count(*) filter (workspaces != []) > 0 as has_workspaces, "
        "count(organization) > 0 as has_organizations from bill_batches"
    )
    names = {"no_key": key_digest(_DEFAULT), "default": _DEFAULT, "seats": SEATS}
    ledger.execute(_INCOMING.format(**has, **names))


def _late_notes(ledger: Ledger, bill: Bill, change: Decimal) -> list[str]:
    return [
        f"{month:%Y-%m} is closed, and {bill.file} changes what was billed by {dollars(change)}. "
        "What that differs from the month's charges is a correction in the open month. "
        f"See `usage-assets reconcile {month:%Y-%m}`."
        for month in sorted(models.closed_months(ledger))
        if month < bill.ends_at.date() + timedelta(days=bill.ends_at.time() != time.min)
        and bill.starts_at.date() < months.following(month)
    ]


def _store(ledger: Ledger, bill: Bill, account: str) -> None:
    [found] = ledger.rows(
        "select coalesce(bool_and(amount_usd * 100 % 1 = 0), true) as is_rounded_to_cents, "
        f"sum(hash({overlaps.LINE}))::varchar as digest from incoming"
    )
    contents = (account, bill.format, bill.starts_at, bill.ends_at, found["digest"])
    record = (found | overlaps.reach(ledger)) | {
        "imported_at": models.next_decision(ledger),
        "file": storable(bill.file),
        "digest": blake2b(msgspec.json.encode(contents), digest_size=16).hexdigest(),
        "format": bill.format.name,
        "vendor": as_typed(bill.format.vendor),
        "account": account,
        "report": bill.format.report,
        "starts_at": bill.starts_at,
        "ends_at": bill.ends_at,
        "list_rates": _list_rates(ledger, bill),
    }
    insert_rows(ledger, "bill_imports", [record])
    ledger.execute(
        "insert into bill_lines by name select ? as imported_at, "
        "row_number() over () - 1 as line, * exclude (is_seat) from incoming",
        [record["imported_at"]],
    )


def _list_rates(ledger: Ledger, bill: Bill) -> dict[str, list[Decimal]]:
    table, found = prices.taken_table(ledger), {}
    counted = "select distinct model from incoming where model is not null and output_tokens > 0"
    for (model,) in ledger.execute(counted).fetchall():
        name = model.removeprefix("Auto: ").replace(" ", "-")
        rates = pricing.rates_for(name, "", "standard", ledger.config.prices, table=table)
        if rate := next((rate for rate in rates if bill.ends_at <= rate.valid_before), None):
            found[model] = [getattr(rate, key) for key in TOKEN_RATES]
    return found
