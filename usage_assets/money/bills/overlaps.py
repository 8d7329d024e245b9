"""How a new bill meets the stored ones: the same charges count once, and others side by side.

The new lines are the view `incoming`. Those that they would stand in for are the table `earlier`.
"""

from datetime import datetime

from usage_assets.errors import UserError
from usage_assets.ledger.store.ledger import Ledger
from usage_assets.money import models
from usage_assets.money.bills.line import Bill, midnight
from usage_assets.reports.filters import Row
from usage_assets.words import dollars

LINE = (
    "ts, keys, workspaces, model, charge, token_type, amount_usd, "
    "input_tokens, output_tokens, cache_read_tokens, cache_create_tokens, cache_create_1h_tokens"
)
# A usage report has no money, so its output stands for its size.
_SIZE = "coalesce(amount_usd, output_tokens)"
_REACH = """
    select
        coalesce(list(distinct organization order by organization)
            filter (where organization is not null), []) as organizations,
        coalesce(bool_or(is_seat), false) as has_seats,
        coalesce(bool_or(not is_seat), true) as has_use
    from incoming
"""
# As the model current_bill will judge them, but of every account.
_MET = """
    select * exclude (list_rates) from current_bill
    where vendor = $vendor and report = $report and ts >= $starts_at and ts < $ends_at
        and if(is_seat, $has_seats, $has_use)
        and (
            $organizations::varchar[] = []
            or coalesce(list_contains($organizations, organization), true)
        )
"""
# Both sides' sums on each day that both have. The last may have been unfinished in one of them.
_DAYS = f"""
    select
        *, day < max(day) over () as is_finished,
        abs(old - new) <= 0.005 * rounded_lines as is_same
    from (
        select
            ts::date as day,
            coalesce(sum({_SIZE}) filter (where is_old), 0) as old,
            coalesce(sum({_SIZE}) filter (where not is_old), 0) as new,
            count(*) filter (where amount_usd * 100 % 1 = 0 and amount_usd != 0) as rounded_lines
        from (
            select true as is_old, * from {{}}
            union all by name
            select false as is_old, * from incoming
        )
        group by all
        having old != 0 and new != 0
    )
"""
_SAME_CHARGES = f"""
    with days as ({_DAYS.format("other")}),

    compared as (select * from days where is_finished or (select count(*) from days) = 1),

    lines as (
        select bool_or(is_old) as is_old, bool_or(not is_old) as is_new
        from (
            select true as is_old, {LINE} from other union all select false, {LINE} from incoming
        )
        where {_SIZE} != 0 and ts::date in (select day from compared)
        group by hash({LINE})
    )

    select
        -- One file may be a filtered export of the other.
        (select bool_and(is_old) or bool_and(is_new) from lines)
        -- Another format has other lines, and the same sums.
        or not exists (from other where format = $format)
            and (select bool_and(is_same) from compared)
        or exists (
            from (select distinct organization, workspaces, keys from other) as old
            inner join (select distinct organization, workspaces, keys from incoming) as new
                using (organization)
            where (old.workspaces = [] or new.workspaces = [] or old.workspaces = new.workspaces)
                and (old.keys = [] or new.keys = [] or old.keys = new.keys)
        )
"""
_ADVICE = (
    "Nothing was imported. To keep it beside the other, label it with --account; "
    "to put it in the other's place, add --replace."
)


def reach(ledger: Ledger) -> Row:
    """What the new bill speaks for, besides its period."""
    return ledger.rows(_REACH)[0]


def start_of(ledger: Ledger, bill: Bill) -> datetime:
    """Calls from the middle of a day on stand in for a stored sum of that day, which has them."""
    day = midnight(bill.starts_at)
    has_sum = ledger.value(
        "select exists (from bill_lines inner join bill_imports using (imported_at) "
        "where vendor = ? and report = ? and format != ? and ts = ?)",
        [bill.format.vendor, bill.format.report, bill.format.name, day],
    )
    return day if has_sum else bill.starts_at


def account_of(ledger: Ledger, bill: Bill, asked: str) -> str:
    """The account that was asked for, unless another holds the same charges."""
    others = (
        "select distinct account from bill_imports where vendor = ? and account != ? order by 1"
    )
    same: list[str] = []
    beside: list[str] = []
    for (account,) in ledger.execute(others, [bill.format.vendor, asked]).fetchall():
        if _find(ledger, "other", bill, account):
            is_same = ledger.value(_SAME_CHARGES, {"format": bill.format.name})
            (same if is_same else beside).append(account)
    if len(same) > 1:
        raise UserError(
            f"{bill.file} holds the charges of the accounts {' and '.join(map(repr, same))} again. "
            "Nothing was imported. To use it in their place, `usage-assets bills withdraw` theirs."
        )
    if same:
        bill.notes.append(
            f"{bill.file} holds charges that the account {same[0]!r} has. It was taken as that "
            "account's, so that they count once."
        )
    elif beside:
        bill.notes.append(
            f"{bill.file} counts on top of the account {beside[0]!r}, on the same days."
        )
    return same[0] if same else asked


def find_earlier(ledger: Ledger, bill: Bill, account: str) -> None:
    _find(ledger, "earlier", bill, account)


def _find(ledger: Ledger, table: str, bill: Bill, account: str) -> int:
    # A gateway's lines are compared with its earlier ones, even where the vendor's bill hides them.
    only = {"bill_imports": f"report = '{bill.format.report}'"}
    query = models.query(f"{_MET} and account = $account", "current_bill", only=only)
    period = {"starts_at": bill.starts_at, "ends_at": bill.ends_at}
    labels = {"vendor": bill.format.vendor, "report": bill.format.report, "account": account}
    number: int = ledger.value(
        f"create or replace temp table {table} as {query}", period | labels | reach(ledger)
    )
    return number


def superseded_from(ledger: Ledger) -> datetime | None:
    """An export's last day is unfinished. A stored one that has more of it, and goes on, stays."""
    cut: datetime | None = ledger.value(
        f"""
        with last as (
            select ts::date::timestamp as day, sum({_SIZE}) as size
            from incoming group by all order by day desc limit 1
        ),

        longer as (
            select imported_at, starts_at from bill_imports
            semi join (from bill_lines, last where ts >= day + interval 1 day) using (imported_at)
        )

        select greatest(day, min(starts_at))
        from earlier inner join longer using (imported_at) inner join last on ts >= day
        group by day, size
        having sum({_SIZE}) > size
        """
    )
    return cut


def is_known(ledger: Ledger, bill: Bill, account: str) -> bool:
    """Whether the stored bills say all that this one does."""
    is_covered = ledger.value(
        models.query(
            "select count(*) > 0 from kept_imports "
            "where vendor = ? and report = ? and account = ? and starts_at <= ? and ends_at >= ?",
            "kept_imports",
        ),
        [bill.format.vendor, bill.format.report, account, bill.starts_at, bill.ends_at],
    )

    def are_same(select: str) -> bool:
        old, new = (ledger.rows(select.format(table)) for table in ("earlier", "incoming"))
        return old == new

    if not is_covered or are_same(f"select count(*), sum(hash({LINE})) from {{}}"):
        return bool(is_covered)
    # A summary of the same charges would only lose the names that say whose they are.
    has_keys = "exists (from {} where keys != [])"
    is_summary = ledger.value(
        f"select {has_keys.format('earlier')} > {has_keys.format('incoming')}"
    )
    days = f"select ts::date, sum({_SIZE}) as size from {{}} group by 1 having size != 0 order by 1"
    return bool(is_summary) and are_same(days)


def refuse_losses(ledger: Ledger, bill: Bill) -> None:
    """A filtered or broken-off export does not say so. It shows by lacking what a whole one had."""
    # Another format spells its labels in another way.
    for noun, names, condition in (
        ("day", "[ts::date::varchar]", "amount_usd is distinct from 0"),
        ("workspace", "workspaces", "format = $format and workspaces != []"),
        ("key or user", "keys", "format = $format and keys != []"),
        (
            "model or charge",
            "[coalesce(model, charge)]",
            "format = $format and names != ['tokens']",
        ),
    ):
        lost = ledger.value(
            f"""
            select min(names[-1]) from (
                select names
                from (
                    select names, unnest(names) as name
                    from (select distinct {names} as names from earlier where {condition})
                )
                group by names
                having not bool_or(name in (select unnest({names}) from incoming))
            )
            """,
            {"format": bill.format.name} if "$" in condition else None,
        )
        if lost is not None:
            what = f"a {noun}" if noun == "key or user" else f"the {noun} {lost!r}"
            raise UserError(
                f"{bill.file} lacks {what}, which an earlier import has for the same period, so it "
                f"may be filtered or cut short. {_ADVICE}"
            )
    if _may_be_another_organization(ledger):
        raise UserError(
            f"{bill.file} is unlike the earlier import for the same period, so it may be another "
            f"organization's. {_ADVICE}"
        )


def _may_be_another_organization(ledger: Ledger) -> bool:
    """Few files name theirs. A bill that is only mended keeps most of its days, or near enough."""
    found: bool | None = ledger.value(
        f"""
        with named as (
            select
                (select count(organization) > 0 from incoming) as is_named,
                count(organization) = count(*) as was_named,
                count(distinct organization) as organizations
            from earlier
        )
        select
            not is_named and organizations > 1
            or not (is_named and was_named) and (
                select
                    sum(new) < sum(old) / 5
                    or count(*) filter (where is_finished) >= 2
                    and bool_and(not is_same and abs(old - new) > abs(old) / 4)
                        filter (where is_finished)
                from ({_DAYS.format("earlier")})
            )
        from named
        """
    )
    return bool(found)


def note_changes(ledger: Ledger, bill: Bill) -> None:
    """Say so if it changes what was stored, and does not merely go on from there."""
    [(is_changed, amount)] = ledger.execute(
        f"""
        select
            (
                select
                    bool_or(not is_same and (is_finished or new < old))
                    or count(*) = 1 and not bool_or(is_same)
                from ({_DAYS.format("earlier")})
            )
            or sum({_SIZE}) > 1.01 * (select coalesce(sum({_SIZE}), 0) from incoming),
            sum(amount_usd)
        from earlier
        """
    ).fetchall()
    if is_changed:
        what = "other token counts" if amount is None else dollars(amount)
        bill.notes.append(
            f"{bill.file} takes the place of {what} from an earlier import. If it is another "
            "organization's, `usage-assets bills withdraw` it, and import it with --account."
        )
