"""The few facts that the ledger keeps about itself: a row of ledger_state each, as JSON."""

from typing import Any

import msgspec

from usage_assets.readers.reader import Rules


class State(msgspec.Struct, frozen=True):
    format: int

    # The last load that was closed. The next stays open until its events are derived.
    load: int = 0
    # The open load has rows that are not derived yet.
    unprocessed: bool = False
    # Some load has made an event.
    imported: bool = False
    # Why every event must be derived again.
    rebuild: str | None = None

    # The settings that the events were derived under.
    timezone: str | None = None
    prices: str | None = None
    counting: int | None = None
    rules: dict[str, Rules] | None = None
    # Provider, root and label.
    accounts: list[tuple[str, str, str]] | None = None

    # Whose records these are, for whoever imports them: a team's, or a digest of the person
    # who last pushed them.
    is_central: bool = False
    pushed_by: str | None = None

    # What each agent has written since it last wrote a call.
    bytes_since_call: dict[str, int] = {}
    # The working directories that the system would not let us look into.
    denied_directories: list[str] = []

    # The columns that each stamper has given.
    stamp_columns: dict[str, list[str]] = {}
    # A digest of the dbt models that built the marts.
    mart_models: str | None = None
    # Each source's version when a run last read it.
    materialized_versions: dict[str, str] = {}
    # The tables in marts.duckdb.
    marts: list[str] = []
    # Which build marts.duckdb holds.
    published: str | None = None
    export_id: str | None = None
    # Empty unless usage_events is a view over a lake. See spark/events.py.
    lake: dict[str, Any] = {}
    # The last load that has been judged as a backfill or not.
    classified_load: int = 0
