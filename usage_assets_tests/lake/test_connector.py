import json
import re
from datetime import UTC, date, datetime

import pyarrow as pa
import pytest
from deltalake import DeltaTable, write_deltalake

from usage_assets.lake.connector import open_table


@pytest.fixture
def orders(tmp_path):
    for day, prices in ((1, [0.25, 1.0]), (2, [2.0])):
        at = [datetime(2026, 5, day, 23, 30, 0, 123456, UTC)] * len(prices)
        write_deltalake(tmp_path, pa.table({"price": prices, "Sold at": at}), mode="append")
    return tmp_path


def ask(machine, *arguments):
    return json.loads(machine.invoke("delta", *arguments, "--format", "json").stdout)


def test_any_table_is_described_now_and_as_it_was(machine, orders):
    [now], [before] = ask(machine, "info", orders), ask(machine, "info", orders, "--version", 0)
    assert (now["rows"], now["files"], now["latest"]) == (3, 2, "2026-05-02T23:30:00.123456+00:00")
    assert (before["rows"], before["version"]) == (2, 0)
    assert [row["column"] for row in ask(machine, "schema", orders)] == ["price", "Sold at"]
    assert sorted(row["rows"] for row in ask(machine, "files", orders)) == [1, 2]


def test_rows_are_counted_from_statistics_and_scanned_only_without_them(orders):
    log = orders / "_delta_log" / f"{0:020}.json"
    written = log.read_text()
    log.write_text(written.replace('numRecords\\":2', 'numRecords\\":7'))
    with open_table(str(orders), {}) as table:
        assert table.row_count() == 8
    log.write_text(re.sub(r'"stats":".*?}",', "", written))
    with open_table(str(orders), {}) as table:
        assert None in [file["rows"] for file in table.files()]
        assert table.row_count() == 3


def test_a_query_runs_as_written(machine, orders):
    query = "select a.price, 'a.b' as t from delta a join delta b using (price) where b.price < 0.5"
    assert ask(machine, "sql", orders, query) == [{"price": 0.25, "t": "a.b"}]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["info", "--version", 9], "no version 9"),
        (["info", "--column", "price"], "It has: Sold at"),
        (["sql", "create table t (x int)"], "one query that only reads"),
        (["sql", "select cost from delta"], '"cost" not found'),
    ],
)
def test_a_mistake_is_named(machine, orders, arguments, message):
    assert message in machine.invoke("delta", arguments[0], orders, *arguments[1:]).stderr


def test_monitors_get_arrivals_and_daily_counts(orders):
    DeltaTable(orders).optimize.compact()
    with open_table(str(orders), {}) as table:
        assert [commit["rows_added"] for commit in table.commits()] == [0, 1, 2]
        counts = table.daily_counts("sold at", "Europe/Berlin")
    assert counts == {date(2026, 5, 2): 2, date(2026, 5, 3): 1}
