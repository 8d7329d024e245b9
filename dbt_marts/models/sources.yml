sources:
  - name: ledger
    schema: "{{ target.schema }}"
    config:
      meta:
        # The step that writes usage_events keeps all of these up to date.
        dagster: {asset_key: [usage_events]}
    tables:
      - name: usage_events
        description: One row for each billable call.
      - name: session_prompts
        description: One row for each session, with the number of prompts that a person typed.
      - name: pending_changes
        description: The days, sessions and projects that each load changed. DuckDB only.
      - name: mart_watermark
        description: The last load that each mart holds. DuckDB only.
      - name: ledger_state
        description: Its key `load` is the last load that was closed. DuckDB only.
