"""The two jobs. Both take our own assets with their checks, and none that a user has added."""

from collections.abc import Sequence
from typing import Any

import dagster as dg

REFRESH = "refresh_usage"
FORCE_BACKFILL = "force_backfill"
# Says why a run was launched.
REASON_TAG = "reason"
# On a run that failed only in the user's own dbt files, and so has done all that a run can.
YOURS_TAG = "failed_only_in_your_models"


def run_config(*, force: bool = False, stampers: Sequence[str] | None = None) -> dict[str, Any]:
    """For runs that we launch, which do only what is new unless they have cause to do more."""
    recheck = force or stampers is not None
    deriving: dict[str, Any] = {"recheck": recheck}
    if stampers is not None:
        deriving["stampers"] = list(stampers)
    return {
        "ops": {
            "raw_messages": {"config": {"force": force}},
            "usage_events": {"config": deriving},
            "dbt_marts": {"config": {"full_refresh": force, "recheck": recheck}},
        }
    }


def definitions(keys: Sequence[dg.AssetKey]) -> dg.Definitions:
    graph = dg.AssetSelection.assets(*keys)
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
