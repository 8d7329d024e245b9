"""Folders and buckets: exports to them, and a reader for any Delta table."""

from usage_assets.errors import OutageError


class StoreError(OutageError):
    """A table could not be reached, read or written. The message holds no credentials."""
