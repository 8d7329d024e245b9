"""A company's calls and a vendor's files, small enough to add up by eye."""

import json
from decimal import Decimal

from usage_assets_tests.logs import claude_call
from usage_assets_tests.reports.events import printed

ANTHROPIC_COST = (
    "usage_date_utc,model,workspace,api_key,usage_type,context_window,token_type,cost_usd,cost_type"
)
ANTHROPIC_USAGE = (
    "usage_date_utc,model_version,api_key,workspace,usage_type,context_window,"
    "usage_input_tokens_no_cache,usage_input_tokens_cache_write_5m,"
    "usage_input_tokens_cache_write_1h,usage_input_tokens_cache_read,usage_output_tokens,"
    "web_search_count"
)
OPUS, HAIKU = "claude-opus-4-6", "claude-haiku-4-5"


def call(name, day="2026-05-04", *, output=40_000, model=OPUS, hour=12, usage=None, **line):
    """Output alone, so that the default costs $1 on Opus and $0.20 on Haiku."""
    usage = {"input_tokens": 0, "output_tokens": output} | (usage or {})
    return claude_call(name, at=f"{day}T{hour:02}:00:00Z", model=model, usage=usage, **line)


def cost(day, usd, model="Claude Opus 4.6", kind="output", key="agents", workspace="Default"):
    if model is None:
        return f"{day},--,{workspace},{key},--,--,--,{usd},{kind}"
    return f"{day},{model},{workspace},{key},message,≤ 200k,{kind},{usd},token"


def tokens(day, output, model=OPUS, key="agents", workspace="Default", fresh=0):
    return f"{day},{model},{key},{workspace},standard,≤ 200k,{fresh},0,0,0,{output},0"


def saved(machine, name, *lines):
    path = machine.root / name
    text = (line if isinstance(line, str) else json.dumps(line) for line in lines)
    path.write_text("".join(f"{line}\n" for line in text), encoding="utf-8")
    return path


def bill(machine, costs, usage=()):
    files = [saved(machine, "cost.csv", ANTHROPIC_COST, *costs)]
    files += [saved(machine, "usage.csv", ANTHROPIC_USAGE, *usage)] if usage else []
    return printed(machine, "bills", "import", *files)


def refused(machine, *arguments):
    result = machine.invoke(*arguments)
    assert result.exit_code != 0, result.output
    return " ".join(result.stderr.split())


def usd(text):
    return Decimal(str(text))


def gap(machine, month="2026-05"):
    """The parts of the month's gap that are not zero."""
    totals = printed(machine, "reconcile", month)["totals"]
    billed, counted, whole = (totals.pop(f"{name}_usd") for name in ("billed", "ledger", "gap"))
    assert billed - counted == whole == sum(totals.values())
    return {name.removesuffix("_usd"): float(part) for name, part in totals.items() if part}
