"""The models in dbt's manifest as assets, with dbt's tests and the reconciliation as checks."""

from collections.abc import Iterator, Mapping
from datetime import date
from graphlib import TopologicalSorter
from typing import Any

import dagster as dg
from dagster_dbt import DagsterDbtTranslator, DagsterDbtTranslatorSettings
from pydantic import Field

from usage_assets.ledger.store.days import Days
from usage_assets.ledger.store.ledger import Ledger
from usage_assets.ledger.store.lock import locked
from usage_assets.ledger.store.tables import quoted
from usage_assets.marts import freshness
from usage_assets.marts.dbt_files import ledger_tables
from usage_assets.marts.publishing import row_count
from usage_assets.orchestration import building, jobs, metadata
from usage_assets.orchestration.assets import GROUP, RAW_MESSAGES, USAGE_EVENTS
from usage_assets.orchestration.dbt import SKIPPED, Node, Outcome, Project, is_yours
from usage_assets.orchestration.partitions import days_in
from usage_assets.orchestration.resources import Warehouse, as_failure, warnings_to

RECONCILIATION = "sums_to_usage_events"
_MEND_THE_MODEL = "Mend the model, then run `usage-assets refresh`."
_FORCE = "Run `usage-assets refresh --force`. If it fails again, mend the model or test."
# These have no days. Each day shows the rows of the month or billing period that it is in.
_PERIODS = {
    "chargeback_mart": "mart.month = strftime(day, '%Y-%m')",
    "plan_mart": "day between mart.period_start and mart.period_end",
}


class Building(dg.Config):
    full_refresh: bool = Field(False, description="Build each mart again from all events.")
    recheck: bool = Field(True, description="Build all of the run's days, not only what is new.")


class _Translator(DagsterDbtTranslator):
    def get_asset_key(self, dbt_resource_props: Mapping[str, Any]) -> dg.AssetKey:
        """A load keeps every table of the ledger up to date, whichever one a source names."""
        name = dbt_resource_props.get("identifier", "")
        is_source = dbt_resource_props["resource_type"] == "source"
        # Ours all are, and listing the tables takes 150 ms.
        if is_source and (not is_yours(dbt_resource_props) or name in ledger_tables()):
            return RAW_MESSAGES if name.startswith("raw_") else USAGE_EVENTS
        return super().get_asset_key(dbt_resource_props)


_TRANSLATOR = _Translator(DagsterDbtTranslatorSettings(enable_duplicate_source_asset_keys=True))


def keys_of_yours(project: Project) -> set[dg.AssetKey]:
    return {_TRANSLATOR.get_asset_key(m) for m in project.models.values() if is_yours(m)}


def definitions(project: Project, partitions: dg.DailyPartitionsDefinition) -> dg.Definitions:
    specs = {
        name: _TRANSLATOR.get_asset_spec(project.manifest, model["unique_id"], None)
        for name, model in project.models.items()
    }
    # Dagster must hear of a model after those that it reads.
    order = TopologicalSorter({s.key: [dep.asset_key for dep in s.deps] for s in specs.values()})
    place = {key: number for number, key in enumerate(order.static_order())}
    names = {specs[name].key: name for name in sorted(specs, key=lambda n: place[specs[n].key])}
    keys = {project.models[name]["unique_id"]: key for key, name in names.items()}
    tests: dict[dg.AssetCheckKey, Node] = {}
    for test in project.tests:
        # A test of several models is shown on the last of them.
        read = [keys[each] for each in test["depends_on"]["nodes"] if each in keys]
        is_of_archive = any(name.startswith("raw_") for _, name in test["sources"])
        source = RAW_MESSAGES if is_of_archive and len(test["sources"]) == 1 else USAGE_EVENTS
        last = max(read, key=place.__getitem__, default=source)
        tests[dg.AssetCheckKey(keys.get(test.get("attached_node"), last), test["name"])] = test
    of_sources = {key: test for key, test in tests.items() if key.asset_key not in names}
    sums = [
        dg.AssetCheckSpec(
            RECONCILIATION,
            asset=key,
            description="Events, tokens and cost add up to exactly those of usage_events.",
        )
        for key, name in names.items()
        if building.adds_up(project.models[name])
    ]

    @dg.multi_asset(
        specs=[
            spec.replace_attributes(partitions_def=partitions, group_name=GROUP, skippable=True)
            for spec in specs.values()
        ],
        check_specs=sums + [_spec(key, tests[key]) for key in tests if key.asset_key in names],
        backfill_policy=dg.BackfillPolicy.single_run(),
        can_subset=True,
    )
    def dbt_marts(
        context: dg.AssetExecutionContext, config: Building, warehouse: Warehouse
    ) -> Iterator[Any]:
        days, checks = days_in(context.run.tags), sorted(context.selected_asset_check_keys)
        # A mart is brought up to date before it is judged, even if only a check was asked for.
        wanted = context.selected_asset_keys | {check.asset_key for check in checks}
        models = [name for key, name in names.items() if key in wanted]
        chosen = [tests[check] for check in checks if check in tests]
        if len(models) == len(names) or not keys_of_yours(project).isdisjoint(wanted):
            # Their checks have a step of their own. Here they hold back the user's models.
            chosen += of_sources.values()
        results: list[Any] = []
        recheck = days if config.recheck else None
        with as_failure(), warnings_to(context), locked(warehouse.home):
            built = building.build(
                project, warehouse.ledger, models, chosen, recheck, whole=config.full_refresh
            )
            with warehouse.ledger() as ledger:
                for key, name in names.items():
                    if days and key in context.selected_asset_keys and name in built.good:
                        outcome = built.outcomes[project.models[name]["unique_id"]]
                        _show(context, ledger, key, project.models[name], days, outcome)
                        results.append(dg.MaterializeResult(asset_key=key))
        # After the lock is free: Dagster takes longer to record a year than dbt to build it.
        yield from results
        for check in checks:
            if check in tests:
                yield from _test_result(project, check, tests[check], built.outcomes)
            elif (found := built.differences.get(names[check.asset_key])) is not None:
                yield _result(check, "; ".join(found), _MEND_THE_MODEL)
        if built.failures:
            raise dg.Failure("\n".join(built.failures + built.your_failures), allow_retries=False)
        if days and context.selected_asset_keys == names.keys():
            with warehouse.ledger() as ledger:
                freshness.settle(ledger, days)
        if built.your_failures:
            context.instance.add_run_tags(context.run.run_id, {jobs.YOURS_TAG: "true"})
            raise dg.Failure("\n".join(built.your_failures), allow_retries=False)

    return dg.Definitions(
        assets=[dbt_marts], asset_checks=[_source_tests(project, of_sources)] if of_sources else []
    )


def _source_tests(
    project: Project, tests: dict[dg.AssetCheckKey, Node]
) -> dg.AssetChecksDefinition:
    specs = [_spec(key, test) for key, test in tests.items()]

    @dg.multi_asset_check(specs=specs, can_subset=True)
    def dbt_source_tests(
        context: dg.AssetCheckExecutionContext, warehouse: Warehouse
    ) -> Iterator[dg.AssetCheckResult]:
        checks = sorted(context.selected_asset_check_keys)
        with as_failure(), locked(warehouse.home):
            outcomes = project.build([tests[check] for check in checks])
        for check in checks:
            yield from _test_result(project, check, tests[check], outcomes)

    return dbt_source_tests


def _spec(key: dg.AssetCheckKey, test: Node) -> dg.AssetCheckSpec:
    description = test.get("description") or f"The dbt test {key.name} finds no row."
    return dg.AssetCheckSpec(key.name, asset=key.asset_key, description=description)


def _test_result(
    project: Project, check: dg.AssetCheckKey, test: Node, outcomes: dict[str, Outcome]
) -> Iterator[dg.AssetCheckResult]:
    if (outcome := outcomes.get(test["unique_id"], SKIPPED)).status != "skipped":
        problem = "" if outcome.passed else project.explain(test, outcome)
        advice = "Mend the model or the test." if is_yours(test) else _FORCE
        yield _result(check, problem, advice, is_error=outcome.status != "warn")


def _result(
    check: dg.AssetCheckKey, problem: str, advice: str, *, is_error: bool = True
) -> dg.AssetCheckResult:
    return dg.AssetCheckResult(
        asset_key=check.asset_key,
        check_name=check.name,
        passed=not problem,
        severity=dg.AssetCheckSeverity.ERROR if is_error else dg.AssetCheckSeverity.WARN,
        description=f"{problem}. {advice}" if problem else None,
    )


def _show(
    context: dg.AssetExecutionContext,
    ledger: Ledger,
    key: dg.AssetKey,
    model: Node,
    days: Days,
    outcome: Outcome,
) -> None:
    name, unit = model["alias"], ", ".join(model["config"]["meta"].get("unit", ()))
    columns = ledger.db.table(quoted(name))
    has = dict(zip(columns.columns, map(str, columns.types), strict=True))
    by_day: dict[date, metadata.Metadata] = {days.last: {}}
    if has.get("day") == "DATE":
        rows = f"select * from {quoted(name)} where day between $1 and $2"
        by_day = metadata.by_day(ledger, days, rows)
    elif period := _PERIODS.get(name):
        rows = (
            f"select day, mart.* from {quoted(name)} as mart inner join "
            "(select unnest(generate_series($1::date, $2::date, interval 1 day))::date as day) "
            f"on {period}"
        )
        by_day = metadata.by_day(ledger, days, rows)
    elif unit:
        # A session or a project spans days. Each day shows its own share of those that it touched.
        rows = (
            f"select day, {unit}, count(*) as events, sum(cost_usd) as cost_usd from usage_events "
            f"semi join {quoted(name)} using ({unit}) where day between $1 and $2 group by all"
        )
        by_day = metadata.by_day(ledger, days, rows)
    whole = {"dagster/row_count": row_count(ledger, name), "dbt_seconds": round(outcome.seconds, 3)}
    metadata.show(context, key, by_day, **whole)
