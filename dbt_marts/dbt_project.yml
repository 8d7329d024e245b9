name: usage_marts
profile: usage_marts

flags:
  send_anonymous_usage_stats: false

models:
  usage_marts:
    # Only the warehouse knows what has changed. Any other target builds whole tables.
    +materialized: "{{ 'incremental' if target.type == 'duckdb' else 'table' }}"
    +incremental_strategy: replace_stale
    +pre-hook: "{{ attach_export() }}"
    +post-hook: "{{ move_watermark() }}"
