"""The SQLite source, through the OpenCode reader."""

import os
import shutil
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from usage_assets.readers import Log, Sqlite, UnreadableError, database
from usage_assets.readers.agents.opencode import OPENCODE
from usage_assets_tests.agents import records as r
from usage_assets_tests.agents.records import OPENCODE_DB, connect, opencode_message, put

SOURCE = OPENCODE.sources[0]


def read(path, position=None):
    log = Log(path, path.parent, position)
    return [message.message_id for message in SOURCE.read(log)], log


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if "shm" not in path.name}


@pytest.fixture
def path(machine):
    return machine.user_home / OPENCODE_DB


def test_a_live_database_is_read_as_committed_and_its_writer_goes_on(machine, path):
    with closing(connect(machine, OPENCODE_DB)) as writer:
        put(writer, "message", **opencode_message("m1"))
        writer.execute("begin immediate")
        put(writer, "message", **opencode_message("m2", 1))
        before = contents(path.parent)
        assert len(machine.events()) == 1
        assert contents(path.parent) == before

        writer.execute("commit")

        assert contents(path.parent)[path.name] == before[path.name]
        assert len(machine.events()) == 2
        assert writer.execute("pragma wal_checkpoint(truncate)").fetchone()[0] == 0


def test_a_closed_database_gets_no_files_beside_it(machine, path):
    r.store(machine, OPENCODE_DB, "message", **opencode_message())

    assert read(path)[0] == ["msg_1"]
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX permissions")
@pytest.mark.parametrize("suffixes", [[""], ["", "-wal"], ["", "-wal", "-shm"]])
def test_a_copy_in_a_read_only_folder_is_read(machine, path, suffixes):
    r.store(machine, OPENCODE_DB, "message", **opencode_message("m1"))
    with tempfile.TemporaryDirectory() as name, closing(connect(machine, OPENCODE_DB)) as writer:
        put(writer, "message", **opencode_message("m2", 1))
        for suffix in suffixes:
            Path(shutil.copy(f"{path}{suffix}", name)).chmod(0o444)
        Path(name).chmod(0o555)
        user = os.geteuid()
        # Permissions do not bind root.
        os.seteuid(user or 65534)
        try:
            found, _ = read(Path(name, path.name))
        finally:
            os.seteuid(user)

        assert found == (["m1", "m2"] if "-wal" in suffixes else ["m1"])
        assert len(list(Path(name).iterdir())) == len(suffixes)


def test_a_busy_database_is_tried_again(machine, path):
    r.store(machine, OPENCODE_DB, "message", **opencode_message())
    with closing(sqlite3.connect(path, isolation_level=None)) as writer:
        writer.execute("pragma journal_mode = delete")
        writer.execute("begin exclusive")
        writer.execute("delete from message")
        assert machine.events() == []
        assert "busy" in machine.rows("select error from source_files")[0]["error"]
        writer.execute("rollback")

    assert len(machine.events()) == 1


def test_a_reading_that_a_writer_overtakes_yields_nothing(machine, path):
    r.store(machine, OPENCODE_DB, "message", **opencode_message())

    def overtaken(db, log):
        yield from SOURCE.parse(db, log)
        r.store(machine, OPENCODE_DB, "other", text="x" * 9000)

    with pytest.raises(OSError, match="busy"):
        next(Sqlite(["*"], overtaken).read(Log(path, path.parent)))


def test_only_new_and_changed_rows_are_read_again(machine, path):
    for number in range(4):
        r.store(machine, OPENCODE_DB, "message", **opencode_message(f"m{number}", number * 600))
    _, log = read(path)
    r.store(machine, OPENCODE_DB, "message", **opencode_message("m1", 9000))
    r.store(machine, OPENCODE_DB, "message", **opencode_message("imported", -9000))

    assert read(path, log.position)[0] == ["m1", "m3", "imported"]


@pytest.mark.parametrize("later", [-9000, 1, 9000])
@pytest.mark.parametrize("changed", [3, 199])
def test_a_change_is_found_whatever_the_clock_said_and_few_other_rows_are_read(
    machine, path, changed, later
):
    with closing(connect(machine, OPENCODE_DB)) as writer:
        for number in range(200):
            put(writer, "message", **opencode_message(f"m{number}", number * 600))
        _, log = read(path)
        stamp = opencode_message("any", later)["time_updated"]
        writer.execute("update message set time_updated = ? where id = ?", [stamp, f"m{changed}"])
    found, log = read(path, log.position)

    assert f"m{changed}" in found and len(found) <= 5
    assert len(read(path, log.position)[0]) == 1


def test_a_large_table_is_read_in_several_readings(machine, monkeypatch):
    monkeypatch.setattr(database, "ROWS_PER_PASS", 2)
    for number in range(5):
        r.store(machine, OPENCODE_DB, "message", **opencode_message(f"m{number}", number * 600))

    assert len(machine.events()) == 5


@settings(max_examples=40)
@given(
    st.lists(
        st.sampled_from(["add", "add", "drop first", "drop last", "vacuum", "read"]), max_size=14
    )
)
def test_no_row_is_missed_whatever_happens_between_readings(tmp_path_factory, actions):
    path, seen, position = tmp_path_factory.mktemp("db") / "opencode.db", set(), None
    with closing(sqlite3.connect(path, isolation_level=None)) as writer:
        writer.execute("pragma journal_mode = wal")
        writer.execute("pragma synchronous = off")
        for number, action in enumerate(["add", *actions, "read"]):
            if action == "add":
                put(writer, "message", **opencode_message(f"m{number}", -600 * number))
            elif action == "read":
                found, log = read(path, position)
                seen, position = seen | set(found), log.position
                assert {id for (id,) in writer.execute("select id from message")} <= seen
            elif action == "vacuum":
                writer.execute("vacuum")
            else:
                end = "min" if action == "drop first" else "max"
                writer.execute(
                    f"delete from message where rowid = (select {end}(rowid) from message)"
                )


def test_a_bad_row_costs_no_other(machine, path):
    r.store(machine, OPENCODE_DB, "message", **opencode_message("bad") | {"data": "{" + r.MARKER})
    r.store(machine, OPENCODE_DB, "message", **opencode_message("good"))

    found, log = read(path)

    assert (found, log.first_skip) == (["good"], "ValidationError at row 1 of message")


def test_another_kind_of_file_is_named_as_such(machine, path):
    r.store(machine, OPENCODE_DB, "credentials", token=r.MARKER)
    with pytest.raises(UnreadableError, match="no table message"):
        read(path)

    path.write_text(r.MARKER * 99)
    with pytest.raises(UnreadableError, match="not a SQLite database"):
        read(path)
