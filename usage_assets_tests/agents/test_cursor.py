from datetime import datetime
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from usage_assets.readers import Log, UnreadableError
from usage_assets.readers.agents.cursor import Export
from usage_assets.readers.spreadsheet import Cell, whole_number
from usage_assets_tests.agents import records as r
from usage_assets_tests.agents.records import CURSOR_HEADER, REFERENCE, cursor_row, figures


def read(machine, data):
    path = machine.write("usage.csv", data.encode() if isinstance(data, str) else data)
    return list(Export().read(Log(path, path)))


def export(machine, name, *dates):
    path = machine.write(
        f"exports/{name}.csv", (CURSOR_HEADER + "".join(map(cursor_row, dates))).encode()
    )
    machine.configure(r.RATES + r.root("cursor", path.parent))


def test_a_named_file_has_the_reference_call(machine):
    path = machine.write("usage.csv", (CURSOR_HEADER + cursor_row()).encode())
    assert machine.events() == []
    machine.configure(r.RATES + r.root("cursor", path))

    [event] = machine.events()

    assert figures([event]) == [REFERENCE]
    assert float(event["reported_cost_usd"]) == 0.02


def test_overlapping_exports_count_once_and_equal_rows_count_each(machine):
    export(machine, "a", r.iso(0), r.iso(0), r.iso(5))
    export(machine, "b", r.iso(5), r.iso(9))

    assert figures(machine.events()) == [REFERENCE] * 4


def test_an_export_and_its_resaved_copies_never_count_twice(machine):
    export(machine, "minutes", "5/28/2026 20:26", "5/28/2026 20:26", "5/28/2026 23:59")
    export(machine, "days", "28.05.2026", "28.05.2026", "28.05.2026")
    assert len(machine.events()) == 3
    exact = ("2026-05-28T20:26:40.612Z", "2026-05-28T20:26:50.100Z", "2026-05-28T23:59:59.900Z")
    export(machine, "original", *exact)
    export(machine, "rounded", "2026-05-28 20:26:41", "2026-05-28 20:26:50", "2026-05-29 00:00:00")
    export(machine, "no milliseconds", "2026-05-28T20:26:40Z")

    assert [event["ts"].second for event in machine.events()] == [40, 50, 59]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("separator", [";", "\t"])
def test_a_european_spreadsheets_copy_reads_the_same(machine, encoding, separator):
    row = "28.05.2026 20:26:40;;;On-Demand;model-a;No;2.000;1.000;10\xa0000;300;13.300;0,02 $"
    lines = [
        "Nutzung für Mai",
        "",
        CURSOR_HEADER.upper().replace(",", ";").strip(),
        row,
        ";;;",
        "Summe;;;;;;2000",
    ]

    [call] = read(machine, "\r\n".join(lines).replace(";", separator).encode(encoding))

    assert call.ts.replace(tzinfo=None) == datetime(2026, 5, 28, 20, 26, 40)
    assert (call.match_on, call.reported_cost_usd) == ("model-a:1000:2000:10000:300", 0.02)


@pytest.mark.parametrize(
    "date",
    [
        "5/28/26 8:26 PM",
        "28/05/2026 20:26",
        "28 May 2026 20:26",
        "46170.8513889",
        "2026-05-28T22:26+02:00",
    ],
)
def test_a_date_may_be_spelled_in_any_clear_way(machine, date):
    [call] = read(machine, CURSOR_HEADER + cursor_row(date))

    assert call.ts.replace(tzinfo=None) == datetime(2026, 5, 28, 20, 26)


def test_one_clear_date_settles_the_others(machine):
    calls = read(machine, CURSOR_HEADER + cursor_row("01/05/2026") + cursor_row("13/05/2026"))

    assert [call.ts.month for call in calls] == [5, 5]


@pytest.mark.parametrize("label", ["Included", "Free", "-", "NaN", "#N/A", ""])
def test_a_label_is_no_cost(machine, label):
    [call] = read(machine, CURSOR_HEADER + cursor_row(cost=label))

    assert call.reported_cost_usd is None


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (
            cursor_row("01/05/2026 10:00"),
            "line 3: Date '01/05/2026 10:00' may have the day or.*yyyy",
        ),
        (cursor_row("26:40.0"), "line 3: Date '26:40.0' is not a"),
        (cursor_row("28-May"), "line 3: Date '28-May' is not a whole date"),
        (cursor_row("2026-05-28 20:26 CST"), "line 3: Date .* is not a date"),
        (cursor_row(cache_read="1.1E+04"), "line 3: Cache Read .* lost digits; format"),
        (cursor_row(cache_read="1.5"), "line 3: Cache Read '1.5' is not a whole number"),
        (cursor_row(cache_read="11.000"), "line 3: Total Tokens '13300' is not the sum"),
        (cursor_row().replace('"0.02"', "0,02"), "line 3 has more cells"),
        (cursor_row()[:-25], "line 3"),
        (cursor_row().replace("model-a", ""), "line 3: Model '' is empty"),
    ],
)
def test_an_unclear_value_stops_the_file_and_is_named(machine, row, message):
    with pytest.raises(UnreadableError, match=message):
        read(machine, CURSOR_HEADER + cursor_row() + row)


@pytest.mark.parametrize("cost", ["#DIV/0!", "Err:502", "1,234", "0,02 €"])
def test_an_unclear_cost_is_named_and_costs_only_its_cell(machine, cost):
    path = machine.write(
        "usage.csv", (CURSOR_HEADER + cursor_row() + cursor_row(cost=cost)).encode()
    )
    log = Log(path, path)

    calls = list(Export().read(log))

    assert [(call.output_tokens, call.reported_cost_usd) for call in calls] == [
        (300, 0.02),
        (300, None),
    ]
    assert f"line 3: Cost '{cost}'" in log.first_skip


def test_a_total_that_is_an_error_checks_nothing(machine):
    [call] = read(machine, CURSOR_HEADER + cursor_row().replace("13300", "#N/A"))

    assert call.cache_read_tokens == 10_000


def test_the_header_of_august_2025_and_a_row_billed_by_the_request(machine):
    header = CURSOR_HEADER.replace("Output Tokens", "Output").replace("Cost", "Cost ($)")
    by_request = "2026-05-29T12:00:00.100Z,,,On-Demand,model-a,No,,,,,,0.08\n"
    path = machine.write("usage.csv", (header + cursor_row() + by_request).encode())
    machine.configure(r.RATES + r.root("cursor", path))

    assert figures(machine.events()) == [REFERENCE, (0, 0, 0, 0, Decimal("0.08"))]


@pytest.mark.parametrize("amount", ["$1,250.00", "1.250,00", "1250", "1.25E+03", "USD 1 250,0"])
def test_a_cost_may_be_spelled_in_any_clear_way(machine, amount):
    [call] = read(machine, CURSOR_HEADER + cursor_row(cost=amount))

    assert call.reported_cost_usd == 1250


def test_a_missing_column_is_named(machine):
    with pytest.raises(UnreadableError, match=r"columns 'Cache Read'$"):
        read(machine, CURSOR_HEADER.replace("Cache Read", "Other") + cursor_row())


@given(st.integers(0, 10**12), st.sampled_from(",.' \u202f"))
def test_a_count_survives_any_grouping(count, mark):
    assert whole_number(Cell(1, "", f"{count:,}".replace(",", mark))) == count
