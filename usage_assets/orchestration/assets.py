"""raw_messages and usage_events: the two halves of a load, as assets."""

from datetime import date

import dagster as dg
from pydantic import Field

from usage_assets.last_good import settings, working_config
from usage_assets.ledger.derive.events import Changes
from usage_assets.ledger.store.days import Days, expected_zone
from usage_assets.ledger.store.ledger import Ledger
from usage_assets.load import SPARK, all_sources, load, local_sources
from usage_assets.marts import freshness
from usage_assets.marts.publishing import row_count
from usage_assets.orchestration import metadata, spark
from usage_assets.orchestration.partitions import days_of
from usage_assets.orchestration.resources import Warehouse, warnings_to
from usage_assets.outcomes.checkouts import look_for_landings

# One group, because the UI folds several into boxes that hide the graph.
GROUP = "usage"
RAW_MESSAGES, USAGE_EVENTS = dg.AssetKey("raw_messages"), dg.AssetKey("usage_events")

_MESSAGES = """
    select timezone('{zone}', ts::timestamptz)::date as day, ts, provider, role, model, session_id
    from raw_messages
    where ts >= timezone('{zone}', $1::timestamp)::timestamp
        and ts < timezone('{zone}', ($2::date + 1)::timestamp)::timestamp
"""
_EVENTS = """
    select day, ts, provider, project, model, input_tokens, output_tokens, cost_usd
    from usage_events
    where day between $1 and $2
"""


class LoadConfig(dg.Config):
    force: bool = Field(False, description="Read every log again from its start.")
    skip_team: bool = Field(False, description="Leave the team's table unread.")


class Deriving(dg.Config):
    recheck: bool = Field(True, description="Derive all of the run's days, not only what is new.")
    stampers: list[str] | None = Field(None, description="In place of those in config.toml.")


def definitions(partitions: dg.DailyPartitionsDefinition) -> dg.Definitions:
    @dg.asset(
        partitions_def=partitions,
        backfill_policy=dg.BackfillPolicy.single_run(),
        group_name=GROUP,
        kinds={"python", "duckdb"},
    )
    def raw_messages(
        context: dg.AssetExecutionContext, config: LoadConfig, warehouse: Warehouse
    ) -> None:
        """One row for each prompt and usage record in the agents' logs, without its text.

        A run of any day reads all that is new, since one file may hold many days.
        """
        days = days_of(context)
        with warnings_to(context), warehouse.ledger() as ledger:
            sources = (local_sources if config.skip_team else all_sources)(ledger.config)
            config_version = settings(ledger.home).version
            loaded = load(ledger, sources, force=config.force, derive=False)
            freshness.record_read(ledger, loaded.versions | config_version)
            rows = _MESSAGES.format(zone=expected_zone(ledger.home, ledger.config).key)
            metadata.show(
                context,
                RAW_MESSAGES,
                metadata.by_day(ledger, days, rows, top_by="ts"),
                files_read=loaded.read.files,
                bytes_read=loaded.read.bytes,
                messages_added=loaded.read.messages,
                **{"dagster/row_count": row_count(ledger, "raw_messages")},
            )

    @dg.asset(
        deps=[raw_messages],
        partitions_def=partitions,
        backfill_policy=dg.BackfillPolicy.single_run(),
        group_name=GROUP,
        kinds={"python", "duckdb"},
    )
    def usage_events(
        context: dg.AssetExecutionContext, config: Deriving, warehouse: Warehouse
    ) -> dg.MaterializeResult[None]:
        """One row for each billable call, priced, however many times the logs repeat it."""
        days = days_of(context)
        recheck, in_force = days if config.recheck else None, working_config(warehouse.home)
        cluster = spark.cluster(context, in_force.spark) if in_force.spark else None
        with warnings_to(context), warehouse.ledger() as ledger:
            loaded = load(ledger, [], recheck=recheck, stampers=config.stampers, cluster=cluster)
            if ledger.config.outcomes is not None:
                look_for_landings(ledger)
            whole = {"dagster/row_count": row_count(ledger, "usage_events")}
            by_day = _events_by_day(ledger, days)
        if outage := loaded.outages.get(SPARK):
            raise dg.Failure(outage, allow_retries=False)
        if cluster:
            with warnings_to(context):
                whole |= spark.figures(cluster)
        metadata.show(context, USAGE_EVENTS, by_day, **whole)
        return dg.MaterializeResult()

    return dg.Definitions(assets=[raw_messages, usage_events])


def _events_by_day(ledger: Ledger, days: Days) -> dict[date, metadata.Metadata]:
    changes = freshness.pending(ledger, days)
    return {
        day: shown | freshness.outcome(changes.get(day, Changes()), shown[metadata.ROWS])
        for day, shown in metadata.by_day(ledger, days, _EVENTS, top_by="ts").items()
    }
