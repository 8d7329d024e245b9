telemetry:
  enabled: false
nux:
  enabled: false

# Dagster's usual SQLite files, written several times faster.
instance_class:
  module: usage_assets.orchestration.internals
  class: Instance

# The warehouse's own lock keeps writers apart, and the system frees it when a run dies.
# The queue only limits how many processes a scattered backfill starts.
run_queue:
  max_concurrent_runs: 4
  dequeue_interval_seconds: 1

# Everything worth reading is in the event log. Capturing stdout costs four processes a run.
compute_logs:
  module: dagster._core.storage.noop_compute_log_manager
  class: NoOpComputeLogManager

# Keeps a line for every event off the terminal. The UI still has them all.
python_logs:
  python_log_level: INFO

retention:
  schedule:
    purge_after_days: 30
  sensor:
    purge_after_days:
      skipped: 1
      failure: 7
      success: 7
