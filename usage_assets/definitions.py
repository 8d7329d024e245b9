"""The Dagster code location."""

import dagster as dg

from usage_assets.config import load_config
from usage_assets.home import Home
from usage_assets.orchestration import assets, checks, jobs, marts, resources, sensor
from usage_assets.orchestration.partitions import daily_partitions


@dg.definitions
def defs() -> dg.Definitions:
    home = Home.locate()
    partitions = daily_partitions(home, load_config(home.config))
    return dg.Definitions.merge(
        resources.definitions(home),
        assets.definitions(partitions),
        marts.definitions(home, partitions),
        checks.definitions(),
        jobs.definitions(),
        sensor.definitions(home, partitions),
    )
