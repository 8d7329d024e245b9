"""Why some calls cost what they did, from their stored counters alone."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import islice

from usage_assets import pricing
from usage_assets.errors import UserError
from usage_assets.ledger.derive.prices import taken_table
from usage_assets.ledger.store.database import to_json
from usage_assets.ledger.store.ledger import Ledger
from usage_assets.reports import causes
from usage_assets.reports.advice import advice
from usage_assets.reports.causes import Part
from usage_assets.reports.columns import SUMS
from usage_assets.reports.filters import Filters, Row, Selection, resolve, select
from usage_assets.reports.query import total
from usage_assets.sql_files import sql
from usage_assets.tokens import TOKEN_COSTS

MOST_SESSIONS = 10
MOST_COMPARED = 2
# To compare with when an agent has used no other model.
STAND_INS = ("claude-sonnet-4-6", "gpt-5.4")

_PICO = Decimal("1e-12")
_COLUMNS = (
    *("event_id", "grain", "priced_model", "cache_create_1h_tokens", "web_searches"),
    *("thread_id", "thread_kind", "subagent_type", "tools_called"),
    *TOKEN_COSTS,
)
_CALL_BY_CALL = """
    select ts, thread_kind, model, context_tokens, cost_usd, rebuild
    from calls
    order by ts, context_tokens, event_id
"""
_OTHER_TIERS = """
    select priced_model as of_model, speed as of_speed, sum(cost_usd) as cost_usd
    from events
    where speed != 'standard' and priced_model is not null and cost_usd is not null
    group by all
"""
_OF_A_TIER = "from ({events}) where priced_model = $of_model and speed = $of_speed"
# The other models of the agent that cost most, the latest used first.
_OTHER_MODELS = """
    select other.priced_model
    from usage_events as other, (
        select provider, priced_model from events where priced_model is not null
        group by all order by sum(cost_usd) desc, provider, priced_model limit 1
    ) as main
    where other.provider = main.provider and other.priced_model is not null
    group by other.priced_model
    order by bool_or(other.priced_model = main.priced_model) desc, max(other.ts) desc
"""


@dataclass(frozen=True)
class Explanation:
    totals: Row
    # What to call one of the events: "call", unless some are sums of several.
    unit: str
    # The largest causes, as sentences. One dollar can have several.
    causes: list[str]
    # What to change: rows of cause, saving_usd and text.
    advice: list[Row]
    # Each list sums to the total cost exactly.
    by: dict[str, list[Part]]
    # Rows of model and cost_usd.
    on_other_models: list[Row]
    # Empty unless the calls are those of one session.
    calls: list[Row]
    notes: list[str]

    def as_row(self) -> Row:
        return {
            "cost_usd": self.totals["cost_usd"],
            "events": self.totals["events"],
            "unpriced_events": self.totals["unpriced_events"],
            "causes": self.causes,
            "advice": self.advice,
            "on_other_models": self.on_other_models,
            "by": {split: [part._asdict() for part in parts] for split, parts in self.by.items()},
            "calls": self.calls,
        }


def explain(ledger: Ledger, filters: Filters, compare: Sequence[str] = ()) -> Explanation:
    """`compare` names models to price the same tokens on. By default, the agent's other ones."""
    resolved, notes = resolve(ledger.db, filters)
    events = select(resolved, _COLUMNS)
    [sums] = events.rows(
        ledger.db,
        f"select {SUMS}, count(distinct (provider, session_id)) as sessions, "
        "if(bool_or(grain != 'call'), 'event', 'call') as unit from events",
    )
    totals, cost = total([sums]), sums["cost_usd"]

    def of_calls(query: str) -> list[Row]:
        return events.rows(
            ledger.db, f"from (with calls as ({sql('explained_calls')}) from ({query}))"
        )

    by = _splits(of_calls(sql("split_cost")))
    [savings] = of_calls(sql("possible_savings"))
    return Explanation(
        totals=totals,
        unit=sums["unit"],
        causes=causes.leading(by, totals, sums["unit"]),
        advice=advice(savings | {"fast_tier": _premium(ledger, events)}, cost or Decimal(0)),
        by=by,
        on_other_models=_compared(ledger, events, cost, compare) if cost else [],
        calls=of_calls(_CALL_BY_CALL) if sums["sessions"] == 1 else [],
        notes=notes,
    )


def _splits(rows: list[Row]) -> dict[str, list[Part]]:
    sums: dict[str, dict[str, tuple[Decimal, int]]] = {split: {} for split in causes.TITLES}
    tools = {tool for row in rows if row["split"] == "tool" for tool in json.loads(row["name"])}
    # One agent's Bash is another's bash.
    spellings = {tool.casefold(): tool for tool in sorted(tools, reverse=True)}
    for row in rows:
        shares = (
            _tools(row, spellings) if row["split"] == "tool" else [(row["name"], row["cost_usd"])]
        )
        for name, share in shares:
            cost, events = sums[row["split"]].get(name, (Decimal(0), 0))
            sums[row["split"]][name] = cost + share, events + row["events"]
    by = {
        split: causes.in_order(
            split, [Part(name, causes.label(split, name), *both) for name, both in parts.items()]
        )
        for split, parts in sums.items()
    }
    return by | {"session": causes.folded(by["session"], MOST_SESSIONS)}


def _tools(row: Row, spellings: dict[str, str]) -> Iterator[tuple[str, Decimal]]:
    """A call that used several tools is shared equally among them."""
    first, *others = sorted({spellings[t.casefold()] for t in json.loads(row["name"])}) or ["none"]
    share = (row["cost_usd"] / (1 + len(others))).quantize(_PICO)
    yield first, row["cost_usd"] - share * len(others)
    yield from ((tool, share) for tool in others)


def _at_standard_rates(ledger: Ledger, events: Selection, model: str) -> Decimal | None:
    rates = pricing.rates_for(
        model, "", "standard", ledger.config.prices, table=taken_table(ledger)
    )
    [found] = events.rows(ledger.db, f"from ({sql('reprice_calls')})", rates=to_json(rates))
    return found["cost_usd"] if found["is_priced"] else None


def _premium(ledger: Ledger, events: Selection) -> Decimal:
    """What the calls on a dearer tier cost beyond the standard one."""
    premium = Decimal(0)
    for tier in events.rows(ledger.db, _OTHER_TIERS):
        cost = tier.pop("cost_usd")
        calls = Selection(_OF_A_TIER.format(events=events.sql), events.parameters | tier)
        premium += max(0, cost - (_at_standard_rates(ledger, calls, tier["of_model"]) or cost))
    return premium


def _compared(ledger: Ledger, events: Selection, cost: Decimal, named: Sequence[str]) -> list[Row]:
    def repriced(model: str) -> Row | None:
        other = _at_standard_rates(ledger, events, model)
        if other is None and named:
            raise UserError(f"{model!r} has no known price for these calls, so cannot be compared.")
        return None if other is None else {"model": model, "cost_usd": other}

    if named:
        return list(filter(None, map(repriced, named)))
    if not (used := [row["priced_model"] for row in events.rows(ledger.db, _OTHER_MODELS)]):
        return []
    main, *others = used
    found = filter(None, map(repriced, others or [m for m in STAND_INS if m != main]))
    return list(islice((row for row in found if row["cost_usd"] != cost), MOST_COMPARED))
