"""Delta Lake: the team's shared table, exports, and a reader for any table."""

from usage_assets.errors import UserError


class StoreError(UserError):
    """A table could not be reached, read or written. The message holds no credentials."""
