usage_marts:
  target: warehouse
  outputs:
    warehouse:
      type: duckdb
      threads: 1
      # Attached, because dbt-duckdb reads `path` as a URL and so trips on a #.
      path: ":memory:"
      database: warehouse
      attach:
        - path: "{{ env_var('USAGE_ASSETS_WAREHOUSE') }}"
          alias: warehouse
          options:
            # No more than the ledger's own. With a larger size, a checkpoint rewrites the archive.
            row_group_size: 16384
      config_options:
        autoinstall_known_extensions: false
        autoload_known_extensions: false
        memory_limit: 2GB
        preserve_insertion_order: false
        temp_directory: "{{ env_var('USAGE_ASSETS_SPILL') }}"
      settings:
        enable_progress_bar: false
