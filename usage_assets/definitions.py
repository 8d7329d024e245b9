"""The Dagster code location."""

import dagster as dg

from usage_assets.orchestration.graph import definitions

defs = dg.definitions(definitions)
