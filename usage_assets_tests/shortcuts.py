"""Costs that nearly every test would pay, and that test nothing."""

import gc

import duckdb

from usage_assets.ledger.store import schema


def take_shortcuts(patch):
    connect, write_empty, written = duckdb.connect, schema.write_empty, {}

    def connect_with_one_thread(*arguments, config=None, **options):
        """With so few rows, a second thread only costs. Programs that tests start still use all."""
        return connect(*arguments, config={"threads": 1} | (config or {}), **options)

    def migrate_once(engine, path, version):
        if (key := (schema.MIGRATIONS, version)) in written:
            path.write_bytes(written[key])
        else:
            write_empty(engine, path, version)
            written[key] = path.read_bytes()

    patch.setattr(duckdb, "connect", connect_with_one_thread)
    patch.setattr(schema, "write_empty", migrate_once)
    # By default the collector walks all that Dagster and dbt have imported, over and over.
    gc.set_threshold(50_000, 20, 20)
