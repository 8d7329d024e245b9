"""What Dagster alone costs: one run of seven assets that do nothing, over DAYS daily partitions.

Run as `python empty_graph.py DAYS`, with DAGSTER_HOME naming the instance's folder.
"""

import sys
from datetime import date, timedelta

import dagster as dg

MARTS = ("daily_mart", "session_mart", "project_mart", "provider_day_mart", "model_day_mart")
FIRST_DAY = date(2025, 1, 1)
DAILY = dg.DailyPartitionsDefinition(start_date=FIRST_DAY.isoformat(), end_offset=1)


def empty_asset(name: str, *deps: str) -> dg.AssetsDefinition:
    @dg.asset(
        name=name, deps=deps, partitions_def=DAILY, backfill_policy=dg.BackfillPolicy.single_run()
    )
    def do_nothing() -> None:
        return None

    return do_nothing


def main(days: int) -> None:
    assets = [
        empty_asset("raw_messages"),
        empty_asset("usage_events", "raw_messages"),
        *(empty_asset(mart, "usage_events") for mart in MARTS),
    ]
    tags = {
        "dagster/asset_partition_range_start": FIRST_DAY.isoformat(),
        "dagster/asset_partition_range_end": (FIRST_DAY + timedelta(days - 1)).isoformat(),
    }
    quiet = {"loggers": {"console": {"config": {"log_level": "ERROR"}}}}
    with dg.DagsterInstance.get() as instance:
        dg.materialize(assets, instance=instance, tags=tags, run_config=quiet)


if __name__ == "__main__":
    main(int(sys.argv[1]))
