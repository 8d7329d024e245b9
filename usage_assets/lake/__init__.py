"""Delta Lake: the team's shared table, exports, and a reader for any table."""
