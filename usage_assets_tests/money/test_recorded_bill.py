"""Real agents' logs against what the lab's stand-in service charged them."""

from collections import Counter
from datetime import UTC, timedelta
from decimal import Decimal

import pytest

from lab.recording import recordings
from lab.verdict import countable
from usage_assets_tests.money.books import gap, saved
from usage_assets_tests.reports.events import printed

# USD per million tokens. They are set in the config too, so that no price table takes part.
RATES = {
    "uncached_input_tokens": Decimal(3),
    "output_tokens": Decimal(15),
    "cache_read_input_tokens": Decimal("0.3"),
    "cache_creation.ephemeral_5m_input_tokens": Decimal("3.75"),
    "cache_creation.ephemeral_1h_input_tokens": Decimal(6),
}
PRICES = "input = 3\noutput = 15\ncache_read = 0.3\ncache_write = 3.75\ncache_write_1h = 6\n"


def counts(call):
    long = call.cache_create_1h_tokens
    each = (call.input_tokens, call.output_tokens, call.cache_read_tokens)
    return dict(zip(RATES, (*each, call.cache_create_tokens - long, long), strict=True))


def dollars(calls):
    return sum(n * RATES[kind] for call in calls for kind, n in counts(call).items()) / 10**6


def admin_replies(calls, dearer):
    """The service's bill as Anthropic's admin API gives it, with one model's output at $18."""
    reports = {"cost": [], "usage": []}
    for day in sorted({call.ts.astimezone(UTC).date() for call in calls}):
        used = {}
        for call in (call for call in calls if call.ts.astimezone(UTC).date() == day):
            used.setdefault(call.model, Counter()).update(counts(call))
        results = {"cost": [], "usage": []}
        for model, tokens in used.items():
            rates = RATES | ({"output_tokens": Decimal(18)} if model == dearer else {})
            results["cost"] += [
                {"model": model, "token_type": kind, "amount": str(n * rates[kind] / 10**4)}
                for kind, n in tokens.items()
            ]
            writes = {k.partition(".")[2]: n for k, n in tokens.items() if "." in k}
            results["usage"].append({"model": model, **tokens, "cache_creation": writes})
        period = {"starting_at": f"{day}T00:00:00Z", "ending_at": f"{day + timedelta(1)}T00:00:00Z"}
        for name, buckets in reports.items():
            buckets.append(period | {"results": results[name]})
    return {name: {"data": buckets, "has_more": False} for name, buckets in reports.items()}


def test_one_deleted_log_and_one_changed_rate_are_all_that_is_found(machine, set_clock):
    runs = [recordings("claude", scenario)[0] for scenario in ("model", "long-cache", "tool")]
    *kept, lost = runs
    calls = [call for run in runs for call in run.bill]
    assert all(countable(run) == run.bill for run in runs)
    set_clock(max(call.ts for call in calls).astimezone(UTC).replace(tzinfo=None))
    for run in runs:
        run.lay(machine.root / run.scenario)
    [log] = (machine.root / lost.scenario).glob(".claude/projects/*/*.jsonl")
    log.unlink()
    config = [f"[[prices.rates]]\nmodel = {sorted({call.model for call in calls})}\n{PRICES}"]
    config += [
        f"[[roots]]\nprovider = 'claude'\npath = '{machine.root / run.scenario / '.claude'}'"
        for run in runs
    ]
    machine.configure("\n".join(config))
    [dearer, *_] = sorted(
        {c.model for run in kept for c in run.bill} - {c.model for c in lost.bill}
    )
    replies = admin_replies(calls, dearer)
    printed(machine, "bills", "import", *(saved(machine, n, reply) for n, reply in replies.items()))

    found = Counter()
    for month in {f"{call.ts:%Y-%m}" for call in calls}:
        found.update(gap(machine, month))

    surcharge = sum(call.output_tokens for call in calls if call.model == dearer) * 3 / 10**6
    assert found == {
        "unseen": pytest.approx(float(dollars(lost.bill)), abs=1e-6),
        "rate": pytest.approx(surcharge, abs=1e-6),
    }
