"""The checks of `usage-assets check` as asset checks, and the schedule that runs them."""

from collections.abc import Iterator

import dagster as dg

from usage_assets.checks.results import as_row
from usage_assets.checks.run import judge_offline, run_checks
from usage_assets.config import Config, load_config
from usage_assets.errors import UserError
from usage_assets.finding import Finding
from usage_assets.orchestration.metadata import table
from usage_assets.orchestration.partitions import days_in
from usage_assets.orchestration.resources import Warehouse

JOB = "run_checks"
SCHEDULE = "check_schedule"
ROWS_SHOWN = 50

# By the `check` of their findings. checks.py has those of unread logs and unpriced models.
_SPECS = {
    "arrival": dg.AssetCheckSpec(
        "arrivals_are_on_time",
        asset="raw_messages",
        description="Each source under [[checks.arrivals]] delivered within its grace.",
    ),
    "machine": dg.AssetCheckSpec(
        "machines_have_reported",
        asset="raw_messages",
        description="No machine of the team has gone silent.",
    ),
    "volume": dg.AssetCheckSpec(
        "volume_is_usual",
        asset="usage_events",
        description="No recent or newly loaded day is far above its baseline.",
    ),
    "budget": dg.AssetCheckSpec(
        "budgets_hold",
        asset="usage_events",
        description="No budget is exceeded, or on course to be.",
    ),
    "backfill": dg.AssetCheckSpec(
        "backfills",
        asset="usage_events",
        description="For information: recent loads that mostly added to old days.",
    ),
    "late_data": dg.AssetCheckSpec(
        "restated_days",
        asset="usage_events",
        description="For information: closed days that recent loads have changed.",
    ),
    "alerts": dg.AssetCheckSpec(
        "alerts_are_delivered",
        asset="usage_events",
        description="Each URL under [alerts] has taken every alert.",
    ),
}
CHECKS = dg.AssetSelection.checks(*(spec.key for spec in _SPECS.values()))


# The low priority lets the marts go first.
@dg.multi_asset_check(
    specs=list(_SPECS.values()), can_subset=True, op_tags={"dagster/priority": -1}
)
def monitors(
    context: dg.AssetCheckExecutionContext, warehouse: Warehouse
) -> Iterator[dg.AssetCheckResult]:
    if days_in(context.run.tags):
        # The UI forgets a check once its asset is materialized again, so a refresh repeats them.
        # It must not wait for the network.
        with warehouse.ledger() as ledger:
            findings = judge_offline(ledger)
    else:
        try:
            findings = run_checks(warehouse.home, load_config(warehouse.home.config))
        except UserError as error:
            raise dg.Failure(str(error), allow_retries=False) from None
    for check, spec in _SPECS.items():
        if spec.key in context.selected_asset_check_keys:
            yield _result(spec, [each for each in findings if each.check == check])


def _result(spec: dg.AssetCheckSpec, findings: list[Finding]) -> dg.AssetCheckResult:
    problems = sum(each.is_problem for each in findings)
    is_failure = any(each.severity == "error" for each in findings)
    rows = [as_row(each) for each in sorted(findings, key=lambda each: not each.is_problem)]
    return dg.AssetCheckResult(
        asset_key=spec.asset_key,
        check_name=spec.name,
        passed=not problems,
        severity=dg.AssetCheckSeverity.ERROR if is_failure else dg.AssetCheckSeverity.WARN,
        metadata={"problems": problems} | ({"results": table(rows[:ROWS_SHOWN])} if rows else {}),
    )


def definitions(config: Config, zone: str | None) -> dg.Definitions:
    job = dg.define_asset_job(JOB, CHECKS, description="Run the checks, and send alerts.")
    schedule = dg.ScheduleDefinition(
        name=SCHEDULE,
        job=job,
        cron_schedule=config.checks.cron,
        execution_timezone=zone,
        default_status=dg.DefaultScheduleStatus.RUNNING,
    )
    return dg.Definitions(asset_checks=[monitors], jobs=[job], schedules=[schedule])
