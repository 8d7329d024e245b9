"""The five dbt marts as assets, with dbt's tests and the reconciliation as their checks."""

from collections.abc import Iterator
from typing import Any

import dagster as dg
from dagster_dbt import (
    DagsterDbtTranslator,
    DagsterDbtTranslatorSettings,
    build_dbt_asset_specs,
)
from pydantic import Field

from usage_assets.errors import UserError
from usage_assets.home import Home
from usage_assets.ledger import freshness, marts
from usage_assets.ledger.days import Days
from usage_assets.ledger.warehouse import Ledger, locked
from usage_assets.orchestration import dbt
from usage_assets.orchestration.assets import GROUP
from usage_assets.orchestration.metadata import preview, show_once
from usage_assets.orchestration.partitions import days_in
from usage_assets.orchestration.resources import Warehouse

RECONCILIATION = "sums_to_usage_events"

Result = dg.MaterializeResult[None] | dg.AssetCheckResult


class Building(dg.Config):
    full_refresh: bool = Field(False, description="Build each mart again from all events.")


def definitions(home: Home, partitions: dg.DailyPartitionsDefinition) -> dg.Definitions:
    manifest = dbt.manifest(home)
    translator = DagsterDbtTranslator(
        DagsterDbtTranslatorSettings(enable_duplicate_source_asset_keys=True)
    )
    specs = build_dbt_asset_specs(manifest=manifest, dagster_dbt_translator=translator)

    @dg.multi_asset(
        specs=[
            spec.replace_attributes(partitions_def=partitions, group_name=GROUP) for spec in specs
        ],
        check_specs=list(_check_specs(manifest)),
        backfill_policy=dg.BackfillPolicy.single_run(),
        can_subset=True,
    )
    def dbt_marts(
        context: dg.AssetExecutionContext, config: Building, warehouse: Warehouse
    ) -> Iterator[Any]:
        days = days_in(context.run.tags)
        # One hold of the lock, so that no load comes between building and reconciling. Results
        # are yielded after it: Dagster takes far longer to record a year than dbt to build it.
        with locked(warehouse.home):
            results, failures = _build(context, warehouse, days, config.full_refresh)
        yield from results
        if failures:
            raise dg.Failure(" ".join(failures), allow_retries=False)
        if days and len(context.selected_asset_keys) == len(marts.MARTS):
            with warehouse.ledger() as ledger:
                freshness.settle(ledger, days)

    return dg.Definitions(assets=[dbt_marts])


def _check_specs(manifest: dict[str, Any]) -> Iterator[dg.AssetCheckSpec]:
    nodes = manifest["nodes"]
    for node in nodes.values():
        if node["resource_type"] == "test":
            yield dg.AssetCheckSpec(node["name"], asset=nodes[node["attached_node"]]["name"])
    for mart in marts.MARTS:
        description = "Events, tokens and cost add up to exactly those of usage_events."
        yield dg.AssetCheckSpec(RECONCILIATION, asset=mart, description=description)


def _build(
    context: dg.AssetExecutionContext, warehouse: Warehouse, days: Days | None, full_refresh: bool
) -> tuple[list[Result], list[str]]:
    """Build, reconcile and publish. Returns what to tell Dagster, and what went wrong."""
    checks = sorted(context.selected_asset_check_keys)
    # A mart is brought up to date before it is judged, even if only a check was asked for.
    keys = context.selected_asset_keys | {check.asset_key for check in checks}
    models = sorted(key.path[-1] for key in keys)
    tests = [check.name for check in checks if check.name != RECONCILIATION]
    with warehouse.ledger() as ledger:
        marts.discard(ledger, models if full_refresh else ())
    try:
        outcomes = dbt.build(warehouse.home, models + tests, days)
    except UserError as error:
        raise dg.Failure(str(error), allow_retries=False) from None
    failures = [
        f"dbt failed on {name}: {' '.join(outcome.message.split())}"
        for name, outcome in outcomes.items()
        if not outcome.passed and outcome.status != "skipped"
    ]
    with warehouse.ledger() as ledger:
        differences = marts.reconcile(ledger, [name for name in models if outcomes[name].passed])
        failures += [
            f"{mart} does not add up, and the next run will rebuild it: {'; '.join(found)}."
            for mart, found in differences.items()
            if found
        ]
        if not failures and len(marts.watermarks(ledger)) == len(marts.MARTS):
            marts.publish(ledger)
        results: list[Result] = [
            _materialization(context, ledger, mart, days, outcomes[mart])
            for mart in differences
            if dg.AssetKey(mart) in context.selected_asset_keys
        ]
    for check in checks:
        if (mart := check.asset_key.path[-1]) in differences:
            found = differences[mart] if check.name == RECONCILIATION else _faults(outcomes, check)
            results.append(
                dg.AssetCheckResult(
                    asset_key=check.asset_key,
                    check_name=check.name,
                    passed=not found,
                    description="; ".join(found) or None,
                )
            )
    return results, failures


def _faults(outcomes: dict[str, dbt.Outcome], check: dg.AssetCheckKey) -> list[str]:
    outcome = outcomes[check.name]
    return [] if outcome.passed else [outcome.message or outcome.status]


def _materialization(
    context: dg.AssetExecutionContext,
    ledger: Ledger,
    mart: str,
    days: Days | None,
    outcome: dbt.Outcome,
) -> dg.MaterializeResult[None]:
    key = dg.AssetKey(mart)
    if days:
        latest = "day" if "day" in ledger.db.table(mart).columns else "last_day"
        query = f"from {mart} where {latest} <= ? order by {latest} desc, cost_usd desc"
        show_once(context, key, days, preview=preview(ledger, query, [days.last]))
    return dg.MaterializeResult(
        asset_key=key,
        metadata={
            "dagster/row_count": ledger.value(f"select count(*) from {mart}"),
            "dbt_seconds": round(outcome.seconds, 3),
        },
    )
