from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pyarrow as pa
import pytest
from deltalake import write_deltalake
from hypothesis import given
from hypothesis import strategies as st

from usage_assets import clock
from usage_assets.checks.arrivals import credit, judge_arrivals, recent_windows
from usage_assets.config.checks import Arrival
from usage_assets_tests.checks.usage import check, statuses
from usage_assets_tests.logs import CLAUDE_LOG, claude_call

EXPECTED = '[[checks.arrivals]]\nsource = "claude"\ncron = "0 2 * * *"\n'


def judged(now, *arrivals, cron="0 2 * * *", zone="UTC", **options):
    rule, now, zone = Arrival("claude", cron, **options), utc(now), ZoneInfo(zone)
    batches = [(utc(at), 1) for at in arrivals]
    return [
        (f"{each.expected_at:%m-%d %H:%M}", each.status)
        for each in judge_arrivals(rule, recent_windows(rule, zone, now), batches, zone, now)
    ]


def utc(text):
    return datetime.fromisoformat(f"2026-{text}")


def test_an_arrival_goes_from_ok_to_pending_missing_and_late(machine, set_clock):
    machine.configure(EXPECTED)
    set_clock("2026-05-04 02:30")
    machine.append(CLAUDE_LOG, claude_call("A", at="2026-05-01T00:00:00Z"))
    assert statuses(machine, "arrival") == (0, ["ok"])
    set_clock("2026-05-05 02:30")
    assert statuses(machine, "arrival") == (0, ["ok", "pending"])
    set_clock("2026-05-05 03:01")
    assert statuses(machine, "arrival") == (1, ["missing"])
    set_clock("2026-05-05 03:40")
    machine.append(CLAUDE_LOG, claude_call("B", at="2026-05-05T01:00:00Z"))
    assert statuses(machine, "arrival") == (0, ["late"])
    stored = "select status, delay_seconds from check_results where check_name = 'arrival'"
    assert [tuple(row.values()) for row in machine.rows(stored)] == [
        ("ok", 0),
        ("pending", 0),
        ("missing", 60),
        ("late", 2400),
    ]


def test_a_quiet_day_is_normal_unless_an_arrival_is_expected(machine):
    machine.append(CLAUDE_LOG, claude_call())
    assert statuses(machine, "arrival") == (0, [])


@pytest.mark.parametrize("arrival", ["05-04 02:30", "05-04 03:30", "05-04 23:00"])
def test_a_batch_is_never_credited_to_the_next_window(arrival):
    assert judged("05-05 03:01", arrival) == [("05-05 02:00", "missing")]


def test_a_miss_stands_while_the_next_window_is_pending():
    assert judged("05-05 02:00") == [("05-04 02:00", "missing"), ("05-05 02:00", "pending")]


@pytest.mark.parametrize("arrival", ["05-05 01:50", "05-05 02:00", "05-05 03:00"])
def test_a_batch_a_little_early_or_within_grace_is_on_time(arrival):
    assert judged("05-05 04:00", arrival) == [("05-05 02:00", "ok")]


def test_rows_add_up_to_the_minimum():
    assert judged("05-05 04:00", "05-05 02:10", min_rows=2)[0][1] == "missing"
    assert judged("05-05 04:00", "05-05 02:10", "05-05 02:20", min_rows=2)[0][1] == "ok"
    assert judged("05-05 04:00", "05-05 02:10", "05-05 03:20", min_rows=2)[0][1] == "late"


def test_a_grace_longer_than_the_period_still_reaches_missing():
    hourly = {"cron": "0 * * * *", "grace_minutes": 150}
    arrivals = [f"05-05 0{hour}:05" for hour in range(7)]
    assert judged("05-05 09:20", *arrivals, **hourly)[0] == ("05-05 06:00", "ok")
    assert judged("05-05 09:40", *arrivals, **hourly)[0] == ("05-05 07:00", "missing")


@pytest.mark.parametrize(
    ("cron", "due"),
    [
        ("0 9 * * *", "03-28 08:00"),
        ("0 9 * * *", "03-29 07:00"),
        ("30 2 * * *", "03-29 01:00"),  # 02:30 does not exist.
        ("30 2 * * *", "10-25 00:30"),  # 02:30 comes twice.
    ],
)
def test_the_cron_follows_daylight_saving(cron, due):
    now = f"{due[:5]} 12:00"
    assert judged(now, due, cron=cron, zone="Europe/Berlin") == [(due, "ok")]


@given(st.integers(0, 300), st.lists(st.integers(0, 180), max_size=12))
def test_every_batch_counts_for_exactly_one_window(grace, minutes_ago):
    now = utc("10-25 01:10")
    windows = recent_windows(Arrival("x", "0 * * * *", grace), ZoneInfo("Europe/Berlin"), now)
    batches = [(now - timedelta(minutes=each * 2 // 3), 1) for each in minutes_ago]
    credit(windows, batches, 1)
    assert sum(window.rows for window in windows) == len(batches)


def test_a_misspelt_source_or_cron_is_named(machine):
    machine.configure(EXPECTED.replace("claude", "cluade"))
    code, [row] = check(machine, "arrival")
    assert (code, row["status"]) == (1, "error")
    assert "claude" in row["detail"]
    machine.configure(EXPECTED.replace("0 2 *", "0 25 *"))
    assert "is not a cron expression" in machine.invoke("check").stderr


def test_a_delta_table_is_judged_by_its_commits_and_daily_rows(machine, set_clock):
    now, path = clock.now(), machine.root / "orders"
    machine.configure(
        f"[checks.tables.orders]\nuri = '{path}'\ntimestamp_column = 'at'\n"
        f"[[checks.arrivals]]\nsource = 'orders'\ncron = '{now:%M %H} * * *'\n"
    )
    assert statuses(machine, "arrival") == (1, ["error"])
    times = [now - timedelta(days=ago) for ago in range(20) for _ in range(50 if ago else 500)]
    write_deltalake(path, pa.table({"at": times}))
    assert statuses(machine, "arrival")[1] == ["ok"]
    assert statuses(machine, "volume") == (1, ["anomaly"])
    set_clock(now + timedelta(hours=26))
    assert statuses(machine, "arrival") == (1, ["missing"])


def test_a_silent_machine_is_late_and_then_missing(machine, set_clock):
    columns = "person, machine, last_push_at"
    machine.rows(f"insert into machine_coverage ({columns}) values ('ana', 'laptop', '2026-05-01')")
    for now, expected in (("02", (0, ["ok"])), ("05", (0, ["late"])), ("20", (1, ["missing"]))):
        set_clock(f"2026-05-{now}")
        assert statuses(machine, "machine") == expected
