"""What each table of the warehouse is worth. One that is not in DERIVED is precious.

Recovery takes a precious table whole from the newest copy in which it is sound, and reports rows
that no copy has.
"""

from duckdb import DuckDBPyConnection

# Rows are only ever added, and these columns tell them apart. Two copies merge into their union.
KEYS = {
    "raw_messages": ("record_key", "ts"),
    "raw_sessions": ("record_key", "ts"),
    "directories": ("cwd",),
    "limit_readings": ("record_key", "window_minutes"),
    "voids": ("id", "is_session", "changed_at", "person"),
    "withdrawals": ("record_key", "changed_at"),
    "removed_records": ("key", "ts"),
    "home_remotes": ("repository",),
    "team_removals": ("person_key",),
    "bill_imports": ("imported_at",),
    "bill_lines": ("imported_at", "line"),
    "bill_withdrawals": ("imported_at",),
    "closings": ("recorded_at",),
    "closed_charges": ("recorded_at", "line"),
    "people_entries": ("seen_at", "person"),
    "alias_entries": ("name", "stated_at", "is_withdrawn"),
    "removal_days": ("name_key", "last_day"),
}
# Filled from the logs along with the calls, so a loss is told in calls alone.
LOGGED = {
    *("raw_messages", "raw_sessions", "directories", "home_remotes", "limit_readings"),
    *("machine_coverage", "withdrawals", "removed_records"),
}
# No log can tell these again, so the day's backup is made anew whenever one gains or loses a row.
DECISIONS = {
    "voids",
    "price_update",
    "team_removals",
    "bill_imports",
    "bill_withdrawals",
    "closings",
    "people_entries",
    "alias_entries",
    "removal_days",
}
# How far each source has been read. Emptied when the archive may lack rows, to read it all again.
POSITIONS = {"source_files", "team_files", "team_pushes"}
# Computed again, or a log that is purged with age anyway.
DERIVED = POSITIONS | {
    *("usage_events", "rates", "faults", "impossible_calls", "pending_changes", "mart_watermark"),
    *("daily_mart", "session_mart", "project_mart", "provider_day_mart", "model_day_mart"),
    *("agreements", "team_members", "cost_centres", "team_faults"),
    *("money_edition", "contracts", "plan_seats", "bill_scopes", "bill_owners"),
    *("lake_files", "lake_outline", "lake_links", "lake_prompts", "lake_arrivals"),
    *("aliases", "departures", "ticket_keys", "outcome_mart"),
    *("team_mart", "chargeback_mart", "plan_mart", "reconciliation_mart"),
    *("loads", "restatements", "check_results", "backfills", "alerts", "purges"),
}


def listed(db: DuckDBPyConnection, database: str = "warehouse") -> list[str]:
    """Every table, the user's dbt models too, by a name that SQL accepts after `database.`."""
    found = db.execute(
        "select schema_name, table_name from duckdb_tables() where database_name = ? order by all",
        [database],
    )
    return [
        name if schema == "main" and name.isidentifier() else f"{quoted(schema)}.{quoted(name)}"
        for schema, name in found.fetchall()
    ]


def columns(db: DuckDBPyConnection, table: str) -> list[str]:
    return [column[0] for column in db.execute(f"from {table} limit 0").description]


def quoted(name: str) -> str:
    return '"{}"'.format(name.replace('"', '""'))
