telemetry:
  enabled: false
nux:
  enabled: false

# The warehouse's own lock puts runs in line, and the system frees it when a run dies.
# A queue would only add a wait, and a slot for a dead run to keep.
run_coordinator:
  module: dagster.core.run_coordinator
  class: DefaultRunCoordinator

# Everything worth reading is in the event log. Capturing stdout costs four processes a run.
compute_logs:
  module: dagster._core.storage.noop_compute_log_manager
  class: NoOpComputeLogManager

retention:
  schedule:
    purge_after_days: 30
  sensor:
    purge_after_days:
      skipped: 1
      failure: 7
      success: 7
