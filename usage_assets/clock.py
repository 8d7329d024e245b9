"""The one source of the current time, so that tests can control it."""

from datetime import UTC, datetime


def now() -> datetime:
    """The current UTC instant, without a zone, as the warehouse stores it."""
    return datetime.now(UTC).replace(tzinfo=None)
