"""Costs that nearly every test would pay, and that test nothing.

Programs that tests start take none of these shortcuts.
"""

import gc
import sys
from contextlib import contextmanager

import duckdb

from usage_assets.ledger import warehouse
from usage_assets.ledger.recovery import repair
from usage_assets.ledger.store import database, schema


def take_shortcuts(patch):
    # By default the collector walks all that has been imported, over and over.
    gc.freeze()
    gc.set_threshold(50_000, 20, 20)
    _give_duckdb_one_thread(patch)
    _reuse_engines(patch)
    _migrate_once(patch)
    if "alembic" in sys.modules:
        _read_dagsters_migrations_once(patch)
    if dbt := sys.modules.get("usage_assets.orchestration.dbt"):
        _parse_once(patch, dbt)


def _give_duckdb_one_thread(patch):
    """With so few rows, a second one only costs."""
    connect = duckdb.connect

    def with_one_thread(*arguments, config=None, **options):
        return connect(*arguments, config={"threads": 1} | (config or {}), **options)

    patch.setattr(duckdb, "connect", with_one_thread)


def _reuse_engines(patch):
    """As the dashboard does. One that has met an error is not used again."""
    idle = []

    @contextmanager
    def lent(home):
        try:
            engine = idle.pop()
            engine.execute("set temp_directory = ?", [str(home.scratch / "spill")])
        except (IndexError, duckdb.Error):
            engine = database.new_engine(home)
        try:
            yield engine
        except BaseException:
            engine.close()
            raise
        idle.append(engine)

    for module in (warehouse, repair):
        patch.setattr(module, "new_engine", lent)


def _migrate_once(patch):
    write_empty, written = schema.write_empty, {}

    def remembered(engine, path, version):
        if (key := (schema.MIGRATIONS, version)) in written:
            path.write_bytes(written[key])
        else:
            write_empty(engine, path, version)
            written[key] = path.read_bytes()

    patch.setattr(schema, "write_empty", remembered)


def _read_dagsters_migrations_once(patch):
    """It would import them all again for each database that it opens, and each run has one."""
    from alembic.script import ScriptDirectory

    read, known = ScriptDirectory.from_config, {}

    def remembered(config):
        if (place := config.get_main_option("script_location")) not in known:
            known[place] = read(config)
        return known[place]

    patch.setattr(ScriptDirectory, "from_config", remembered)


def _parse_once(patch, dbt):
    """Each test has a data folder of its own, and would wait for dbt to parse the same project."""
    from dbt_common.tests import enable_test_caching

    parse, parsed = dbt.parse, {}

    def remembered(home, files):
        if (key := repr(files)) not in parsed or any(name.endswith(".csv") for name in files):
            parsed[key] = parse(home, files)
        return parsed[key]

    patch.setattr(dbt, "parse", remembered)
    enable_test_caching()
    # Only for a notice that nobody sees, each command would look up the source of the whole stack.
    patch.setattr("dbt_common.behavior_flags.BehaviorFlagRendered._default_source", lambda _: "")
