"""Checks that show what the ledger could not read, price or place on a partition."""

from collections.abc import Iterator
from typing import Any

import dagster as dg

from usage_assets.ledger import faults
from usage_assets.ledger.days import partition_days
from usage_assets.ledger.warehouse import Ledger
from usage_assets.orchestration.metadata import table
from usage_assets.orchestration.resources import Warehouse

ROWS_SHOWN = 50


def _days_without_partition(ledger: Ledger) -> list[dict[str, Any]]:
    return ledger.rows(
        "select day, count(*) as events, sum(cost_usd) as cost_usd from usage_events "
        "where day < ? or day > ? group by day order by day",
        partition_days(ledger.home, ledger.config),
    )


_SPECS = [
    dg.AssetCheckSpec(
        "logs_are_readable",
        asset="raw_messages",
        description="No file failed to open and no line was skipped.",
    ),
    dg.AssetCheckSpec(
        "models_are_priced",
        asset="usage_events",
        description="Every call has a price. Add missing rates under [prices] in config.toml.",
    ),
    dg.AssetCheckSpec(
        "days_have_partitions",
        asset="usage_events",
        description="No call is before start_date or after today. Such calls are still counted.",
    ),
]
_FINDERS = {
    "logs_are_readable": faults.unreadable,
    "models_are_priced": faults.unpriced,
    "days_have_partitions": _days_without_partition,
}


# The low priority lets the marts go first.
@dg.multi_asset_check(specs=_SPECS, can_subset=True, op_tags={"dagster/priority": -1})
def ledger_checks(
    context: dg.AssetCheckExecutionContext, warehouse: Warehouse
) -> Iterator[dg.AssetCheckResult]:
    with warehouse.ledger() as ledger:
        found = {key: _FINDERS[key.name](ledger) for key in context.selected_asset_check_keys}
    for key, rows in found.items():
        yield dg.AssetCheckResult(
            asset_key=key.asset_key,
            check_name=key.name,
            passed=not rows,
            severity=dg.AssetCheckSeverity.WARN,
            metadata={"found": len(rows), "details": table(rows[:ROWS_SHOWN])} if rows else {},
        )


def definitions() -> dg.Definitions:
    return dg.Definitions(asset_checks=[ledger_checks])
