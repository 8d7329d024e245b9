"""usage_events on Spark: the driver's logs reach the run through Dagster Pipes."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial

import dagster as dg

from usage_assets.config.spark import Spark
from usage_assets.errors import OutageError
from usage_assets.orchestration.metadata import Metadata
from usage_assets.spark.cluster import Cluster, require

logger = logging.getLogger(__name__)


def cluster(context: dg.AssetExecutionContext, spark: Spark) -> Cluster:
    return Cluster(spark, is_run=True, watched=partial(_pipes, context))


@contextmanager
def _pipes(context: dg.AssetExecutionContext) -> Iterator[Mapping[str, str]]:
    with dg.open_pipes_session(
        context, dg.PipesTempFileContextInjector(), dg.PipesTempFileMessageReader()
    ) as session:
        yield session.get_bootstrap_env_vars()


def figures(used: Cluster) -> Metadata:
    try:
        require(used.spark)
    except OutageError as error:
        logger.warning("%s This run had nothing left for it to count.", error)
    shown = {f"spark_{name}": figure for name, figure in used.figures.items()}
    return shown | {"dagster/uri": used.lake.child("usage_events").uri}
