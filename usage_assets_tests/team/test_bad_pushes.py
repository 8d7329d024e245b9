"""Whatever one laptop leaves in its folder, everyone else is counted."""

from datetime import UTC, datetime
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from deltalake import DeltaTable, write_deltalake

from usage_assets.team import inbox
from usage_assets.team.labels import Sender
from usage_assets_tests.logs import CLAUDE_LOG, claude_call
from usage_assets_tests.team import released

BAD_VALUES = [
    {"output_tokens": -(10**9)},
    {"input_tokens": 10**18},
    {"web_searches": 2**62},
    {"record_key": -5},
    {"reported_cost_usd": Decimal(-1)},
    {"ts": datetime(3500, 1, 1, tzinfo=UTC)},
    {"grain": "year"},
    {"model": "m" * 2000},
    {"project": "/etc"},
]


def spoilt(rows):
    call = next(row for row in rows.to_pylist() if row["role"] == "call")
    bad = [
        call | {"message_id": f"msg_{n:024}", "record_key": n, "push_id": 1} | values
        for n, values in enumerate(BAD_VALUES)
    ]
    return pa.Table.from_pylist(bad, rows.schema)


def drop(team, person, rows):
    sink = pa.BufferOutputStream()
    pq.write_table(rows, sink, compression="zstd")
    content = sink.getvalue().to_pybytes()
    (team.root / "table" / inbox.batch_path(Sender(person, "laptop"), content)).write_bytes(content)


def left_out(team):
    return {name: row["left_out"] for name, row in team.coverage().items() if row["left_out"]}


def test_rows_get_the_limits_of_a_log_and_the_labels_of_their_folder(team):
    team.push("ana", "A")
    team.push("eve", "E")
    rows = pq.read_table(team.files("_inbox/eve/*/*.parquet")[0])
    drop(team, "eve", spoilt(rows))
    blame = {"person": "ana", "named_person": "ana", "message_id": "msg_F", "record_key": 99}
    calls = [row | blame for row in rows.to_pylist() if row["role"] == "call"]
    drop(team, "eve", pa.Table.from_pylist(calls, rows.schema))

    assert left_out(team) == {"eve/laptop": {"refused row": len(BAD_VALUES)}}
    assert [event["person"] for event in team.central().events()] == ["ana", "eve", "eve"]
    assert team.central().totals()["cost_usd"] == Decimal("0.09")


@pytest.mark.parametrize("partition", ["", "-of-a-machine"])
def test_rows_that_were_written_to_the_table_itself_get_the_same_limits(team, partition):
    released.unpack(team.root)
    rows = pa.table(DeltaTable(team.uri).scan(None, "person = 'ana'"))
    keys = pa.array([key + partition for key in rows["person_key"].to_pylist()])
    rows = rows.drop_columns("person_key").append_column("person_key", keys)
    write_deltalake(team.uri, spoilt(rows), mode="append")

    assert left_out(team) == {"ana/laptop": {"refused row": len(BAD_VALUES)}}
    assert team.central().totals()["cost_usd"] == Decimal("0.123")


@pytest.mark.parametrize("is_in_table", [False, True])
def test_a_damaged_file_is_set_aside_under_its_owners_name_until_their_next_push(team, is_in_table):
    team.push("ana", "A")
    if is_in_table:
        team.take()
        team.central().rows("delete from team_files; delete from team_pushes")
    [file] = team.files("*.parquet")
    file.write_bytes(file.read_bytes()[:100])
    team.push("bo", "B")

    assert "ana/laptop (1 damaged file)" in team.central().invoke("report").stderr
    assert team.people()["B"] == "bo"
    assert [path.name for path in team.files("_set_aside/**/*.parquet")] == [file.name]
    assert "Sent 2 new rows" in team.push("ana")
    assert left_out(team) == {}
    assert {row["person"] for row in team.rows("call")} == {"ana", "bo"}


def test_files_that_are_no_batch_and_a_folder_that_cannot_be_listed_stop_nobody(team):
    for person in ("ana", "eve", "fay"):
        team.push(person, person[0])
    drop(team, "eve", pa.table({"ts": ["soon"]}))
    drop(team, "eve", pa.table({"provider": list(map(str, range(1000)))}))
    huge = pa.DictionaryArray.from_arrays(pa.repeat(0, 10_000), ["x" * 100_000])
    drop(team, "eve", pa.table({"model": huge}))
    team.files("_inbox/eve/*/status-*")[0].write_text('{"pushed_at": "0001-01-01T00:00:00"}')
    (team.root / "table/_inbox/fay/line\nbreak").touch()
    (team.root / "table/_inbox/eve/borrowed").symlink_to(team.root / "table/_inbox/ana/laptop")

    assert left_out(team) == {"eve/laptop": {"damaged file": 4}, "fay": {"blocked folder": 1}}
    assert team.people() == {"a": "ana", "e": "eve"}


def test_a_laptops_skipped_lines_show_in_its_push_and_centrally(team, caplog):
    team.laptop("ana").write(CLAUDE_LOG, b'{"type": "assistant", "usage": \n', claude_call())

    team.push("ana")

    assert "1 skipped line" in caplog.text
    assert "1 skipped line" in team.central().invoke("report", "machine").stdout
    assert "ana/laptop" in team.central().invoke("doctor").stdout
