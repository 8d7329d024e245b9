"""What the money bought: how much of some calls' cost is tied to work, and how much landed."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import timedelta
from decimal import Decimal

from usage_assets import clock
from usage_assets.reports.causes import share
from usage_assets.reports.filters import Connection, Filters, Row, Selection, select
from usage_assets.words import counted, dollars

# Each way in which a call can be tied, the surest first, and how it is shown.
_TIES = {"link": "link", "commit": "commit", "branch": "branch", "earlier_branch": "branch?"}
_PARTS = """
    select
        project, pull_request, tied_by, landed, sum(cost_usd) as cost_usd,
        if(landed = 'no', coalesce('#' || pull_request, git_branch, session_id), null) as work
    from events
    where cost_usd is not null
    group by all
"""
# Git cannot tell open work from what was given up, but the calls show what nobody has gone back to.
IDLE_DAYS = 14
_FATES = {"yes": "landed_usd", "no": "not_landed_usd", "unknown": "unknown_usd", None: "untied_usd"}


def ways(tied_by: list[str]) -> str:
    return ", ".join(words for way, words in _TIES.items() if way in tied_by)


def summary(db: Connection, events: Selection) -> Row:
    """`events` have their outcomes. The four fates sum to the cost."""
    from statistics import median

    sums = dict.fromkeys((*_FATES.values(), "pull_requests_usd", "unsure_usd"), Decimal(0))
    waiting: dict[tuple[str, str], Decimal] = defaultdict(Decimal)
    merged: dict[tuple[str, int], Decimal] = defaultdict(Decimal)
    for part in events.rows(db, _PARTS):
        cost = part["cost_usd"]
        sums[_FATES[part["landed"]]] += cost
        sums["pull_requests_usd"] += cost if part["pull_request"] else 0
        sums["unsure_usd"] += cost if part["tied_by"] == "earlier_branch" else 0
        if part["pull_request"] and part["landed"] == "yes":
            merged[part["project"], part["pull_request"]] += cost
        if part["work"]:
            waiting[part["project"], part["work"]] += cost
    if waiting:
        lately = select(Filters(since=clock.now().date() - timedelta(IDLE_DAYS)), ["pull_request"])
        for part in lately.rows(db, _PARTS):
            waiting.pop((part["project"], part["work"]), None)
    whole, idle = _whole(sums), sum(waiting.values(), Decimal(0))
    return sums | {
        "idle_usd": idle,
        "idle_share": round(idle / whole, 4) if whole else None,
        "not_landed_share": round(sums["not_landed_usd"] / whole, 4) if whole else None,
        "merged_pull_requests": len(merged),
        "median_merged_usd": median(merged.values()) if merged else None,
    }


def sentences(found: Row) -> Iterator[str]:
    if not (whole := _whole(found)):
        return
    if not (tied := whole - found["untied_usd"]):
        yield "The logs tie none of these calls to a pull request or a commit."
        return
    in_commits, unsure = tied - found["pull_requests_usd"], found["unsure_usd"]
    yield (
        f"{share(found['pull_requests_usd'], whole)} of the cost is tied to a pull request"
        + (f", and {share(in_commits, whole)} to a commit in none." if in_commits else ".")
        + (
            f" {dollars(unsure)} rests on a branch that the session may have left."
            if unsure
            else ""
        )
    )
    if tied == found["unknown_usd"]:
        yield "No checkout has said whether any of it landed."
        return
    yield (
        f"{share(found['landed_usd'], whole)} landed, {share(found['not_landed_usd'], whole)} "
        f"({dollars(found['not_landed_usd'])}) has not, and for "
        f"{share(found['unknown_usd'] + found['untied_usd'], whole)} it is unknown."
    )
    if idle := found["idle_usd"]:
        yield (
            f"{share(idle, whole)} ({dollars(idle)}) may never land: it has had no call for "
            f"{IDLE_DAYS} days."
        )
    elif found["not_landed_usd"]:
        yield f"What has not is still under way: all of it had a call in the last {IDLE_DAYS} days."
    if merged := found["merged_pull_requests"]:
        yield (
            f"The median cost of {counted(merged, 'merged pull request')} is "
            f"{dollars(found['median_merged_usd'])}."
        )


def _whole(sums: Row) -> Decimal:
    return sum((sums[fate] for fate in _FATES.values()), Decimal(0))
