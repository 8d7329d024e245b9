"""Locks, format versions and a full disk."""

import resource
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from usage_assets.errors import UserError
from usage_assets.ledger.store import database, schema
from usage_assets.ledger.store.lock import BusyError
from usage_assets_tests.logs import CLAUDE_LOG, claude_call
from usage_assets_tests.machine import CHECKOUT

HOLD_OPEN = "import duckdb, sys; db = duckdb.connect(sys.argv[1], True); print(); input()"


@pytest.fixture
def archived(machine):
    """A machine with one call whose log has since been deleted."""
    log = machine.write(CLAUDE_LOG, claude_call("A"))
    machine.catch_up()
    log.unlink()
    return machine


def test_the_data_folder_is_private(machine):
    machine.home.path.rmdir()

    machine.invoke("report", "daily")

    assert machine.home.path.stat().st_mode & 0o077 == 0


def test_a_folder_made_for_the_config_becomes_private(machine):
    machine.home.path.chmod(0o755)
    machine.configure("")

    machine.invoke("report", "daily")

    assert machine.home.path.stat().st_mode & 0o077 == 0


def test_a_shared_folder_is_left_open_and_the_ledger_in_it_is_not(machine):
    machine.home.path.chmod(0o755)
    (machine.home.path / "notes.txt").touch()
    for name in "AB":
        machine.append(CLAUDE_LOG, claude_call(name))
        machine.invoke("report", "daily")

    readable = {path.name for path in machine.home.path.iterdir() if path.stat().st_mode & 0o044}
    assert machine.home.path.stat().st_mode & 0o777 == 0o755
    assert readable <= {"notes.txt"}


def test_what_a_killed_load_left_is_cleared(archived):
    (archived.home.scratch / "part-9.jsonl").write_text("{")
    archived.write(CLAUDE_LOG, claude_call("B"))

    assert archived.totals()["events"] == 2
    assert not list(archived.home.scratch.glob("part-*"))


def test_dbt_attaches_it_with_the_same_row_groups():
    profile = (CHECKOUT / "dbt_marts/profiles.yml").read_text(encoding="utf-8")
    assert f"row_group_size: {database.ROW_GROUP_SIZE}\n" in profile


def test_a_newer_format_is_refused_untouched(archived):
    archived.rows("update ledger_state set value = '99' where key = 'format'")
    before = archived.home.warehouse.read_bytes()

    with pytest.raises(UserError, match=r"format version 99.*Upgrade"):
        archived.catch_up()

    assert archived.home.warehouse.read_bytes() == before


def test_a_migration_is_backed_up_first_and_all_or_nothing(archived, tmp_path, monkeypatch):
    version = schema.FORMAT + 1
    migrations = shutil.copytree(schema.MIGRATIONS, tmp_path / "migrations")
    script = migrations / f"{version:03}/1.sql"
    script.parent.mkdir()
    monkeypatch.setattr(schema, "MIGRATIONS", migrations)
    monkeypatch.setattr(schema, "FORMAT", version)
    script.write_text("delete from raw_messages; select error('a bug in the migration');")
    with pytest.raises(Exception, match="a bug in the migration"):
        archived.catch_up()

    script.write_text("alter table raw_messages add column note varchar default 'new';")

    with archived.ledger(read_only=True) as ledger:
        assert ledger.rows("select note from raw_messages") == [{"note": "new"}]
        assert ledger.state().format == version
    assert (archived.home.backups / f"before-format-{version}.duckdb").exists()


def test_a_foreign_process_that_holds_the_warehouse_is_named(archived, monkeypatch):
    monkeypatch.setattr("usage_assets.ledger.store.database.FOREIGN_LOCK_WAIT_SECONDS", 0.2)
    command = [sys.executable, "-c", HOLD_OPEN, archived.home.warehouse]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        holder.stdout.readline()

        with pytest.raises(UserError, match=rf"PID {holder.pid}\) is holding"):
            archived.catch_up()

        holder.communicate(b"\n")
    assert archived.totals()["events"] == 1


def test_threads_take_turns_and_may_decline_to_wait(archived):
    def peek():
        with archived.ledger(wait_seconds=0):
            pass

    with archived.ledger(), ThreadPoolExecutor() as pool, pytest.raises(BusyError):
        pool.submit(peek).result()


@pytest.mark.parametrize(
    ("command", "room"), [("collect", 0), ("daily", 10_000), ("daily", 700_000)]
)
def test_a_full_disk_gets_a_message_and_the_next_run_is_exact(machine, command, room):
    machine.write(CLAUDE_LOG, *(claude_call(str(number)) for number in range(2000)))

    # Python would cache cut-off bytecode, which breaks every later import.
    machine.variables["PYTHONDONTWRITEBYTECODE"] = "1"

    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    failed = machine.run(command, preexec_fn=limit_file_size)

    assert failed.returncode == 1
    assert "is full" in failed.stderr
    assert "Traceback" not in failed.stderr
    assert machine.totals()["cost_usd"] == 60
