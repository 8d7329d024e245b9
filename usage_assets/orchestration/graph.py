"""Every definition, put together."""

import dagster as dg

from usage_assets.config import load_config
from usage_assets.home import Home
from usage_assets.orchestration import (
    assets,
    checks,
    export,
    jobs,
    marts,
    monitoring,
    purge,
    resources,
    sensor,
)
from usage_assets.orchestration.partitions import daily_partitions


def definitions() -> dg.Definitions:
    home = Home.locate()
    config = load_config(home.config)
    partitions = daily_partitions(home, config)
    return dg.Definitions.merge(
        resources.definitions(home),
        assets.definitions(partitions),
        marts.definitions(home, partitions),
        checks.definitions(),
        export.definitions(config),
        jobs.definitions(),
        sensor.definitions(home, partitions),
        monitoring.definitions(config, partitions.timezone),
        purge.definitions(config, partitions.timezone),
    )
