import json
from decimal import Decimal

from usage_assets.ledger import faults

TOTALS = """
select
    provider,
    sum(input_tokens) as fresh,
    sum(cache_read_tokens) as cache_read,
    sum(input_tokens + cache_read_tokens + cache_create_tokens + output_tokens) as tokens,
    sum(cost_usd) as cost,
    sum(reported_cost_usd) as reported
from usage_events
group by provider
"""


def test_the_published_logs_load_with_the_totals_that_they_state(real_logs):
    real_logs.catch_up()
    totals = {row.pop("provider"): row for row in real_logs.rows(TOTALS)}
    with real_logs.ledger() as ledger:
        assert faults.unreadable(ledger) == []

    # ccusage's figures. For pi it shows the agent's own cost.
    pi, opencode = totals["pi"], totals["opencode"]
    assert (pi["fresh"], pi["cache_read"], pi["tokens"]) == (1_156_833, 29_076_224, 30_319_251)
    assert pi["reported"] == Decimal("8.90582555")
    assert (opencode["fresh"], opencode["cache_read"], opencode["tokens"]) == (
        31_901,
        214_656,
        248_911,
    )
    assert opencode["cost"] == Decimal("0.12634755")

    assert totals["droid"]["tokens"] == 6743 + 1450 + 42_496
    home = real_logs.user_home
    usages = [
        message["usage"]
        for path in home.glob(".local/share/amp/threads/*.json")
        for message in json.loads(path.read_text())["messages"]
        if "usage" in message
    ]
    assert totals["amp"]["tokens"] == sum(u["totalInputTokens"] + u["outputTokens"] for u in usages)

    # Each Copilot log ends with what its session was billed, which list prices also come to.
    billed = sum(
        [
            e
            for e in map(json.loads, path.read_text().splitlines())
            if e["type"] == "session.shutdown"
        ][-1]["data"]["totalNanoAiu"]
        for path in home.glob(".copilot/session-state/*/events.jsonl")
    )
    assert totals["copilot"]["reported"] == Decimal(billed) / 10**11
