"""The two jobs. Both take the archive and everything after it, with their checks."""

from collections.abc import Sequence
from typing import Any

import dagster as dg

REFRESH = "refresh_usage"
FORCE_BACKFILL = "force_backfill"


def run_config(
    *,
    force: bool = False,
    skip_team: bool = False,
    stampers: Sequence[str] | None = None,
    warnings: Sequence[str] = (),
) -> dict[str, Any]:
    """For runs that we launch. A load has just derived their days, so they need no recheck."""
    deriving = {"recheck": force or stampers is not None, "earlier_warnings": list(warnings)}
    if stampers is not None:
        deriving["stampers"] = list(stampers)
    return {
        "ops": {
            "raw_messages": {"config": {"force": force, "skip_team": skip_team}},
            "usage_events": {"config": deriving},
            "dbt_marts": {"config": {"full_refresh": force}},
        }
    }


def definitions() -> dg.Definitions:
    graph = dg.AssetSelection.assets("raw_messages").downstream()
    refresh = dg.define_asset_job(
        REFRESH, graph, description="Read what is new in the logs, and update the marts."
    )
    force_backfill = dg.define_asset_job(
        FORCE_BACKFILL,
        graph,
        config=run_config(force=True),
        description="Read every log again and rebuild the marts. Deleted logs stay counted.",
    )
    return dg.Definitions(jobs=[refresh, force_backfill])
