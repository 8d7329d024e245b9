"""Every definition, put together."""

import dagster as dg

from usage_assets.config import load_config
from usage_assets.home import Home
from usage_assets.orchestration import assets, checks, export, jobs, marts, purge, resources, sensor
from usage_assets.orchestration.dbt import Project
from usage_assets.orchestration.partitions import daily_partitions


def definitions() -> dg.Definitions:
    home = Home.locate()
    config = load_config(home.config)
    partitions = daily_partitions(home, config)
    daily = dg.Definitions.merge(
        assets.definitions(partitions), marts.definitions(Project.parsed(home, config), partitions)
    )
    whole = dg.Definitions.merge(daily, export.definitions(config, _keys(daily)))
    runs = jobs.definitions(_keys(whole))
    return dg.Definitions.merge(
        whole,
        runs,
        resources.definitions(home),
        sensor.definitions(home, partitions, _keys(daily), runs),
        checks.definitions(config, partitions.timezone),
        purge.definitions(config, partitions.timezone),
    )


def _keys(defs: dg.Definitions) -> list[dg.AssetKey]:
    made = [each for each in defs.assets or () if isinstance(each, dg.AssetsDefinition)]
    return [key for each in made for key in sorted(each.keys)]
