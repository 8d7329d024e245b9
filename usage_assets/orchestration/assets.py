"""raw_messages and usage_events: the two steps of the core, as assets."""

import dagster as dg
from pydantic import Field

from usage_assets.ledger import freshness
from usage_assets.load import load, local_sources
from usage_assets.orchestration.metadata import preview, show_once
from usage_assets.orchestration.notices import collected_warnings
from usage_assets.orchestration.partitions import days_of
from usage_assets.orchestration.resources import Warehouse

# One group, because the UI folds several into boxes that hide the graph.
GROUP = "usage"

_LATEST_MESSAGES = """
    select ts, provider, role, model, session_id from raw_messages
    where load_id = (select max(load_id) from raw_messages) order by ts desc
"""
_LATEST_EVENTS = """
    select ts, provider, project, model, input_tokens, output_tokens, cost_usd from usage_events
    where day between ? and ? order by ts desc
"""


class Reading(dg.Config):
    force: bool = Field(False, description="Read every log again from its start.")
    skip_team: bool = Field(False, description="Leave the team's table unread.")


class Deriving(dg.Config):
    recheck: bool = Field(True, description="Derive all of the run's days, not only what is new.")
    stampers: list[str] | None = Field(None, description="In place of those in config.toml.")
    earlier_warnings: list[str] = Field(
        [], description="From the sensor or `refresh`, which load new lines before the run starts."
    )


def definitions(partitions: dg.DailyPartitionsDefinition) -> dg.Definitions:
    @dg.asset(
        partitions_def=partitions,
        backfill_policy=dg.BackfillPolicy.single_run(),
        group_name=GROUP,
        kinds={"python", "duckdb"},
    )
    def raw_messages(
        context: dg.AssetExecutionContext, config: Reading, warehouse: Warehouse
    ) -> dg.MaterializeResult[None]:
        """One row for each prompt and usage record in the agents' logs, without its text.

        A run of any day reads all that is new, since one file may hold many days.
        """
        days = days_of(context)
        with collected_warnings() as warnings, warehouse.ledger() as ledger:
            sources = local_sources(ledger.config) if config.skip_team else None
            read = load(ledger, sources, force=config.force, derive=False).read
            archived = ledger.value("select count(*) from raw_messages")
            show_once(context, context.asset_key, days, preview=preview(ledger, _LATEST_MESSAGES))
        for warning in warnings:
            context.log.warning(warning)
        return dg.MaterializeResult(
            metadata={
                "files_read": read.files,
                "bytes_read": read.bytes,
                "messages_added": read.messages,
                "dagster/row_count": archived,
            }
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
        with collected_warnings() as warnings, warehouse.ledger() as ledger:
            load(ledger, [], recheck=days if config.recheck else None, stampers=config.stampers)
            changed = freshness.changes(ledger, days)
            events, cost = freshness.totals(ledger, days)
            latest = preview(ledger, _LATEST_EVENTS, days)
        for warning in dict.fromkeys(config.earlier_warnings + warnings):
            context.log.warning(warning)
        show_once(context, context.asset_key, days, preview=latest)
        return dg.MaterializeResult(
            metadata={
                "days": str(days),
                "inserted": changed.inserted,
                "updated": changed.updated,
                "unchanged": freshness.unchanged(events, changed),
                "cost_usd": None if cost is None else float(cost),
            }
        )

    return dg.Definitions(assets=[raw_messages, usage_events])
