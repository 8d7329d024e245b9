import dagster as dg

from usage_assets.definitions import defs as usage
from usage_assets.orchestration.resources import Warehouse


@dg.asset(deps=["daily_mart"], partitions_def=dg.MonthlyPartitionsDefinition("2026-01-01"))
def monthly_cost(context: dg.AssetExecutionContext, warehouse: Warehouse) -> dg.MaterializeResult:
    with warehouse.get_connection() as db:
        [(cost,)] = db.execute(
            "select sum(cost_usd)::double from daily_mart where date_trunc('month', day) = ?",
            [context.partition_key],
        ).fetchall()
    return dg.MaterializeResult(metadata={"cost_usd": cost})


@dg.definitions
def defs() -> dg.Definitions:
    return dg.Definitions.merge(usage(), dg.Definitions(assets=[monthly_cost]))
