"""The one way into the ledger, for Dagster's assets, the commands and the dashboard alike."""

import logging
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Protocol

from msgspec import Struct

from usage_assets.config import Config
from usage_assets.errors import OutageError
from usage_assets.ledger import faults
from usage_assets.ledger.archive.logs import Ingested, LogFiles, Progress
from usage_assets.ledger.derive import repeats
from usage_assets.ledger.derive.difference import Stamp
from usage_assets.ledger.derive.events import Changes, normalize
from usage_assets.ledger.store.days import Days
from usage_assets.ledger.store.faults import record_outage
from usage_assets.ledger.store.ledger import Ledger
from usage_assets.marts.terms import Terms
from usage_assets.marts.tickets import Tickets
from usage_assets.readers.scan import Scan, scan
from usage_assets.status_line_limits import StatusLineLimits
from usage_assets.team.roster import Roster

if TYPE_CHECKING:
    from usage_assets.spark.cluster import Cluster

UNREACHABLE = "unreachable"
# Among the outages, beside the sources' names.
SPARK = "spark"

logger = logging.getLogger(__name__)


class Source(Protocol):
    """A way for rows to arrive. They may be any agent's calls, and ones that others bring too."""

    name: str
    # Asking it for anything may mean waiting for the network.
    is_remote: bool

    def version(self) -> str:
        """Text that changes whenever there is news. It is quick, and opens no warehouse."""

    def read(self, ledger: Ledger, *, force: bool, progress: Progress | None) -> Ingested:
        """Archive what is new or, with `force`, all that is still there."""


class Loaded(Struct):
    read: Ingested = Ingested()
    changes: Changes = Changes()
    versions: dict[str, str] = {}
    # Why each source that could not be read could not, by name.
    outages: dict[str, str] = {}


def local_sources(config: Config, logs: Scan | None = None) -> list[Source]:
    return [
        LogFiles(logs or scan(config)),
        StatusLineLimits(),
        Tickets(config),
        Roster(config),
        Terms(config),
    ]


def all_sources(config: Config, logs: Scan | None = None) -> list[Source]:
    sources = local_sources(config, logs)
    if config.team.source:
        from usage_assets.team.pull import TeamTable

        sources.insert(-2, TeamTable(config))
    return sources


def version_of(source: Source) -> str:
    """An outage is a version too, so that its start and its end are both news."""
    try:
        return source.version()
    except OutageError:
        return UNREACHABLE


def load(
    ledger: Ledger,
    sources: Iterable[Source] | None = None,
    *,
    force: bool = False,
    derive: bool = True,
    recheck: Days | None = None,
    stampers: Sequence[str] | None = None,
    progress: Progress | None = None,
    cluster: "Cluster | None" = None,
) -> Loaded:
    """Archive what is new in `sources`, by default all, and bring the events up to date.

    A source that is out of reach holds back no other: it is recorded as a fault, and what it gave
    before stays counted. The events of the `recheck` days are derived again even if nothing is new.
    """
    loaded, known = Loaded(), faults.outages(ledger)
    for source in all_sources(ledger.config) if sources is None else sources:
        try:
            # First, so that what comes during the read is news.
            loaded.versions[source.name] = source.version()
            loaded.read += source.read(ledger, force=force, progress=progress)
        except OutageError as error:
            outage = f"{error} Its figures are as of the last successful read."
            loaded.outages[source.name], loaded.versions[source.name] = outage, UNREACHABLE
            logger.warning(outage)
        if loaded.outages.get(source.name) != known.get(source.name):
            record_outage(ledger, source.name, loaded.outages.get(source.name))
    if derive:
        stamp = None
        if names := ledger.config.etl.stampers if stampers is None else stampers:
            from usage_assets.ledger.derive.stamping import Stamping

            stamp = Stamping(names)
        try:
            loaded.changes = _normalize(ledger, recheck, stamp, cluster)
        except OutageError as error:
            loaded.outages[SPARK] = f"{error} The figures are as of the last count."
            logger.warning(loaded.outages[SPARK])
        if loaded.outages.get(SPARK) != known.get(SPARK):
            record_outage(ledger, SPARK, loaded.outages.get(SPARK))
    return loaded


def _normalize(
    ledger: Ledger, recheck: Days | None, stamp: Stamp | None, cluster: "Cluster | None"
) -> Changes:
    if spark := ledger.config.spark:
        from usage_assets.spark import engine
        from usage_assets.spark.cluster import Cluster

        return engine.normalize(ledger, cluster or Cluster(spark), recheck=recheck, stamp=stamp)
    if ledger.state().lake:
        from usage_assets.spark.moving import to_warehouse

        to_warehouse(ledger)
    if recheck:
        repeats.drop(ledger, recheck)
    return normalize(ledger, recheck=recheck, stamp=stamp)
