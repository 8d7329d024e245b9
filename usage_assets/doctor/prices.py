"""The price table, the models that it leaves out, and the user's own rates."""

import json
from collections.abc import Iterator

from usage_assets import pricing
from usage_assets.finding import Finding
from usage_assets.home import config_file, where_to_put
from usage_assets.ledger.derive.prices import taken, taken_table
from usage_assets.ledger.faults import unpriced
from usage_assets.ledger.store.days import ledger_zone, today
from usage_assets.ledger.store.ledger import Ledger
from usage_assets.reports.doubts import unmatched_names
from usage_assets.words import counted

STALE_DAYS = 60
_IN_NO_REGION = """
    select vendor, list(distinct priced_model order by priced_model) as models
    from usage_events
    where vendor in ('bedrock', 'vertex') and cost_source in ('genai-prices', 'overlay')
        and starts_with(model, 'claude')
    group by vendor order by vendor
"""


def prices(ledger: Ledger) -> Iterator[Finding]:
    yield _table(ledger)
    yield _second_table(ledger)
    yield from _clouds(ledger)
    for row in unpriced(ledger):
        fix = pricing.config_example(row["model"], row["speed"])
        detail = (
            f"{row['model']} has no price for {counted(row['events'], 'event')} from "
            f"{row['first_day']} to {row['last_day']}. If `usage-assets prices update` brings "
            f"none, give it one. {where_to_put(fix)}"
        )
        yield Finding("prices", row["provider"], "warning", detail, count=row["events"], fix=fix)
    for name in unmatched_names(ledger):
        yield Finding("prices", "config", "warning", _unmatched(ledger, name))


def _table(ledger: Ledger) -> Finding:
    name, dated = f"genai-prices {pricing.price_table_version()}", pricing.price_table_date()
    if update := taken(ledger):
        name, dated = f"{name} with the update of {update.taken_on}", update.dated
    age = max((today(ledger_zone(ledger)) - dated).days, 0)
    detail = f"{name}, {counted(age, 'day')} old ({dated})"
    if age <= STALE_DAYS:
        return Finding("prices", "table", "ok", detail, count=age)
    return Finding(
        "prices", "table", "warning", detail, count=age, fix="usage-assets prices update"
    )


def _second_table(ledger: Ledger) -> Finding:
    from usage_assets.pricing.update import snapshot_date

    detail = (
        f"model-prices {pricing.price_table_version('model-prices')}, with makers' prices of "
        f"{snapshot_date(taken_table(ledger))} from models.dev (MIT licence)"
    )
    return Finding("prices", "second table", "ok", detail)


def _clouds(ledger: Ledger) -> Iterator[Finding]:
    for row in ledger.rows(_IN_NO_REGION):
        if models := [name for name in row["models"] if pricing.costs_more_in_a_region(name)]:
            fix = f"[[prices.rates]]\nmodel = {json.dumps(models)}\ntimes = 1.1"
            detail = (
                f"Calls through {row['vendor']} name no region, and have the global price. A "
                f"regional endpoint costs 10% more. If you use one, say so. {where_to_put(fix)}"
            )
            yield Finding("prices", row["vendor"], "warning", detail, fix=fix)


def _unmatched(ledger: Ledger, name: str) -> str:
    from difflib import get_close_matches

    models = ledger.execute("select distinct model from rates").fetchall()
    near = get_close_matches(name, [model for (model,) in models], n=1)
    advice = f" Did you mean {near[0]!r}?" if near else ""
    return f"{name!r} under [prices] in {config_file()} matches no model in the ledger.{advice}"
