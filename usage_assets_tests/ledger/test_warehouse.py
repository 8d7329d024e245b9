"""Locks, format versions, backups and a full disk."""

import resource
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from usage_assets.errors import UserError
from usage_assets.ledger import backups, schema
from usage_assets.ledger.warehouse import BusyError
from usage_assets_tests.logs import CLAUDE_LOG, claude_call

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


def test_a_newer_format_is_refused_untouched(archived):
    archived.rows("update ledger_state set value = '99' where key = 'format'")
    before = archived.home.warehouse.read_bytes()

    with pytest.raises(UserError, match=r"format version 99.*Upgrade"):
        archived.catch_up()

    assert archived.home.warehouse.read_bytes() == before


def test_a_migration_is_backed_up_first_and_all_or_nothing(archived, tmp_path, monkeypatch):
    version = schema.latest_version() + 1
    migrations = shutil.copytree(schema.MIGRATIONS, tmp_path / "migrations")
    script = migrations / f"{version:03}/1.sql"
    script.parent.mkdir()
    monkeypatch.setattr(schema, "MIGRATIONS", migrations)
    script.write_text("delete from raw_messages; select error('a bug in the migration');")
    with pytest.raises(Exception, match="a bug in the migration"):
        archived.catch_up()

    script.write_text("alter table raw_messages add column note varchar default 'new';")

    with archived.ledger(read_only=True) as ledger:
        assert ledger.rows("select note from raw_messages") == [{"note": "new"}]
        assert ledger.state().format == version
    assert (archived.home.backups / f"before-format-{version}.duckdb").exists()


def test_backups_rotate_daily(machine, set_clock):
    for day in range(1, 6):
        set_clock(f"2026-06-0{day} 12:00")
        machine.append(CLAUDE_LOG, claude_call(str(day)))
        machine.catch_up()

    assert [path.stem for path in backups.available(machine.home)] == [
        f"daily-2026-06-0{day}" for day in (3, 4, 5)
    ]


DAMAGE = {
    "emptied": lambda data: b"",
    "cut short": lambda data: data[:20_000],
    "overwritten": lambda data: b"x" * len(data),
    "bad blocks": lambda data: data[:12288] + bytes(byte ^ 1 for byte in data[12288:]),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_warehouse_is_left_alone_and_can_be_restored(archived, damage):
    warehouse = archived.home.warehouse
    archived.write(CLAUDE_LOG, claude_call("B"))
    archived.catch_up()
    damaged = DAMAGE[damage](warehouse.read_bytes())
    warehouse.write_bytes(damaged)

    refusal = archived.invoke("report", "daily")

    assert refusal.exit_code == 1
    assert "usage-assets restore" in refusal.stderr
    assert warehouse.read_bytes() == damaged
    assert archived.invoke("restore").exit_code == 0
    assert archived.totals()["events"] == 2
    assert [path.read_bytes() for path in warehouse.parent.glob("set-aside-*.duckdb")] == [damaged]


def test_a_file_that_is_no_backup_is_not_restored(archived, tmp_path):
    (tmp_path / "notes.duckdb").write_text("not a warehouse")

    assert archived.invoke("restore", tmp_path / "notes.duckdb").exit_code == 1
    assert archived.totals()["events"] == 1


def test_the_backups_of_a_deleted_warehouse_never_rotate_away(archived, set_clock):
    [original] = [path.read_bytes() for path in backups.available(archived.home)]
    archived.home.warehouse.unlink()

    for day in range(1, 6):
        set_clock(f"2030-06-0{day} 12:00")
        archived.append(CLAUDE_LOG, claude_call(str(day)))
        archived.catch_up()

    assert original in [path.read_bytes() for path in backups.available(archived.home)]


def test_a_missing_warehouse_is_announced_with_the_way_back(archived, caplog):
    archived.home.warehouse.unlink()
    assert archived.events() == []
    [orphan] = archived.home.backups.glob("orphan-*")

    assert f'usage-assets restore "{orphan}"' in caplog.text
    assert archived.invoke("restore", orphan).exit_code == 0
    assert archived.totals()["events"] == 1


def test_a_restore_can_be_undone_without_losing_the_latest_loads(archived):
    log = archived.write(CLAUDE_LOG, claude_call("B"))
    archived.catch_up()
    log.unlink()
    archived.invoke("restore")
    assert archived.totals()["events"] == 1

    archived.invoke("restore", *archived.home.path.glob("set-aside-*.duckdb"))

    assert archived.totals()["events"] == 2


def test_going_back_to_an_older_backup_keeps_the_newer_for_good(archived, set_clock):
    [older] = backups.available(archived.home)
    set_clock("2030-06-01 12:00")
    archived.write(CLAUDE_LOG, claude_call("B"))
    archived.catch_up()

    archived.invoke("restore", older)

    assert len(list(archived.home.backups.glob("orphan-*-daily-2030-06-01.duckdb"))) == 1


def test_a_foreign_process_that_holds_the_warehouse_is_named(archived, monkeypatch):
    monkeypatch.setattr("usage_assets.ledger.warehouse.FOREIGN_LOCK_WAIT_SECONDS", 0.2)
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


@pytest.mark.parametrize("room", [10_000, 300_000, 700_000])
def test_a_full_disk_gets_a_message_and_the_next_run_is_exact(machine, room):
    machine.write(CLAUDE_LOG, *(claude_call(str(number)) for number in range(2000)))

    # Python would cache cut-off bytecode, which breaks every later import.
    machine.variables["PYTHONDONTWRITEBYTECODE"] = "1"

    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    failed = machine.run("report", "daily", preexec_fn=limit_file_size)

    assert failed.returncode == 1
    assert "is full" in failed.stderr
    assert "Traceback" not in failed.stderr
    assert machine.totals()["cost_usd"] == 60
