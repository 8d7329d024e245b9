"""Why figures may be too low. Whatever shows figures shows these beside them."""

from usage_assets.ledger import faults
from usage_assets.ledger.recovery import inventory
from usage_assets.ledger.store.ledger import Ledger
from usage_assets.reports.doubts import doubts, unmatched_names
from usage_assets.reports.filters import Row
from usage_assets.reports.notes import Alarm
from usage_assets.team.coverage import name_of
from usage_assets.words import counted, counts, dollars

_MOST_NAMED = 3
_DOUBTS = {
    "estimated_usd": "is estimated",
    "agent_reported_usd": "is as the agent reported it",
    "daily_total_usd": "is from imported daily totals, with no calls behind it",
    "partial_usd": "is from partial records and may be too low",
}


def warnings(ledger: Ledger, machines: list[Row], unpriced_events: int = 0) -> list[str]:
    """`machines` is the team's coverage, and `unpriced_events` those among the figures shown."""
    said: list[str] = [*map(Alarm, faults.outages(ledger).values())]
    if loss := inventory.loss(ledger.db, ledger.home):
        said.append(Alarm(f"Warning: {loss}"))
    said += [f"{text} See `usage-assets report machine`." for text in team_warnings(machines)]
    if left_out := counts(faults.counted_by_kind(ledger) | {"unpriced event": unpriced_events}):
        said.append(f"Warning: {left_out}. See `usage-assets doctor`.")
    said += [f"Warning: {doubt} See `usage-assets doctor`." for doubt in doubts(ledger)]
    if unmatched := ", ".join(map(repr, unmatched_names(ledger))):
        said.append(
            f"Warning: no model matches your prices for {unmatched}. See `usage-assets doctor`."
        )
    return said


def team_warnings(machines: list[Row]) -> list[str]:
    said = []
    if silent := sum(machine["status"] != "ok" for machine in machines):
        said.append(
            f"Warning: {silent} of {counted(len(machines), 'machine')} late or missing, so recent "
            "figures may be too low."
        )
    if faulty := [f"{name_of(m)} ({counts(m['left_out'])})" for m in machines if m["left_out"]]:
        more = f" and {len(faulty) - _MOST_NAMED} more" if len(faulty) > _MOST_NAMED else ""
        said.append(f"Warning: some usage is left out for {', '.join(faulty[:_MOST_NAMED])}{more}.")
    return said


def uncertain_cost(totals: Row) -> list[str]:
    """How much of these figures' cost is less than sure, if any is."""
    parts = [
        f"{dollars(totals[name])} {words}" for name, words in _DOUBTS.items() if totals.get(name)
    ]
    return [f"Of the cost, {'; '.join(parts)}."] if parts else []
