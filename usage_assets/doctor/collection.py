"""Whether the ledger is being fed by itself."""

from collections.abc import Iterator
from datetime import timedelta

from usage_assets import clock
from usage_assets.finding import Finding
from usage_assets.home import Home
from usage_assets.schedule import record
from usage_assets.words import duration

STOPPED_AFTER = timedelta(hours=3)
_SECTION, _SETUP = "collection", "usage-assets setup"


def collection(home: Home) -> Iterator[Finding]:
    last, now = record.read(home), clock.now()
    ran = f"last ran {duration(now - last.ran_at)} ago" if last.ran_at else "has not run yet"
    if not last.scheduled_at:
        detail = f"Collection is not scheduled by setup, and {ran}. To have it run hourly:"
        yield Finding(_SECTION, "schedule", "note", detail, fix=_SETUP)
    elif now - max(last.ran_at or last.scheduled_at, last.scheduled_at) > STOPPED_AFTER:
        detail = (
            f"Hourly collection by {last.scheduler} has stopped: it {ran}. "
            "Unless this machine has been off or asleep, schedule it again:"
        )
        yield Finding(_SECTION, "schedule", "warning", detail, fix=_SETUP)
    else:
        yield Finding(_SECTION, "schedule", "ok", f"Hourly collection by {last.scheduler} {ran}.")
    for problem in last.problems:
        yield Finding(_SECTION, "last run", "warning", problem)
