import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.volume import HELD_OUT_SEEDS, error_rates, noisy_year
from usage_assets.checks.volume import judge_days
from usage_assets.config.checks import Volume
from usage_assets_tests.checks.usage import NOW, check, day, ordinary, spend, statuses
from usage_assets_tests.logs import CLAUDE_LOG


@pytest.fixture(autouse=True)
def afternoon(set_clock):
    set_clock(NOW)


def verdict(usual, today, **rule):
    series = [(day(ago), *usual) for ago in range(1, 30)] + [(day(0), *today)]
    last = judge_days(series, Volume(**rule))[-1]
    return last.status, last.measure


@pytest.mark.parametrize("noise", [0.5, 0.7])
def test_few_ordinary_days_and_most_tenfold_days_are_flagged(noise):
    rates = error_rates(HELD_OUT_SEEDS, noise, Volume())
    assert rates.ordinary_flagged <= 0.02
    assert rates.tenfold_flagged >= 0.8


@given(st.integers(0, 20), st.integers(0, 250))
def test_later_days_never_change_a_verdict(seed, cut):
    year = [row[:3] for row in noisy_year(seed, 0.8)]
    assert judge_days(year[:cut][::-1], Volume()) == judge_days(year, Volume())[:cut]


def test_only_a_rise_above_the_floor_is_an_anomaly():
    assert verdict((100, 10), (100, 100)) == ("anomaly", "cost")
    assert verdict((100, None), (1000, None)) == ("anomaly", "events")
    assert verdict((100, 10), (1, 0.1)) == ("ok", None)
    assert verdict((5, 0.1), (50, 1)) == ("ok", None)
    assert verdict((5, 0.1), (50, 1), min_cost_usd=0.5) == ("anomaly", "cost")


def test_a_saturday_spent_like_a_weekday_is_ok():
    series = [(day(ago), 10, 20 if day(ago).weekday() < 5 else 1) for ago in range(5, 40)]
    assert judge_days([*series, (day(4), 10, 20)], Volume())[-1].status == "ok"
    assert judge_days([*series, (day(4), 10, 200)], Volume())[-1].status == "anomaly"


def test_a_runaway_today_fails_at_once_and_becomes_history(machine, set_clock):
    ordinary(machine, range(3))
    assert statuses(machine, "volume") == (0, ["too_little_history"])
    ordinary(machine, range(3, 20))
    assert statuses(machine, "volume") == (0, ["ok"])
    spend(machine, 0, 90, "loop")
    assert statuses(machine, "volume") == (1, ["anomaly"])
    set_clock(day(-2))
    assert statuses(machine, "volume") == (0, ["anomaly"])


def test_the_first_import_raises_no_alarm_nor_does_touching_its_runaway_day(machine):
    ordinary(machine, range(40))
    spend(machine, 15, 90, "loop")
    assert statuses(machine, "volume") == (0, ["ok", "anomaly"])
    assert machine.rows("from alerts") == []
    spend(machine, 15, 1, "straggler")
    assert statuses(machine, "volume") == (0, ["ok", "anomaly"])


def test_a_backfill_is_stored_as_information(machine):
    ordinary(machine, [1])
    machine.catch_up()
    ordinary(machine, [0, 10, 11, 14])
    assert statuses(machine, "backfill") == (0, ["backfill"])
    ordinary(machine, [20])
    spend(machine, 0, 1, "a")
    spend(machine, 0, 1, "b")
    assert statuses(machine, "backfill") == (0, ["backfill"])
    assert machine.rows("select first_day, span_days, events, old_share from backfills") == [
        {"first_day": day(14), "span_days": 5, "events": 4, "old_share": 0.75}
    ]
    assert machine.rows("select severity from alerts") == [{"severity": "info"}]


def test_a_runaway_day_inside_a_backfill_is_a_current_failure(machine):
    ordinary(machine, range(10))
    machine.catch_up()
    ordinary(machine, range(10, 50))
    spend(machine, 30, 90, "loop")
    code, rows = check(machine, "volume")
    assert code == 1
    assert [row["day"] for row in rows if row["status"] == "anomaly"] == [str(day(30))]


def test_a_change_to_a_closed_day_is_listed_with_its_cause(machine):
    spend(machine, 3, 10)
    assert check(machine, "late_data") == (0, [])
    spend(machine, 3, 2, "late")
    code, [row] = check(machine, "late_data")
    assert (code, row["day"]) == (0, str(day(3)))
    assert row["detail"] == "late file after 3 days: 1 to 2 events, $10.00 to $12.00"


def test_only_an_exceeded_budget_fails(machine):
    spend(machine, 0, 10)
    for limit, expected in ((50, (0, ["ok"])), (12, (0, ["at_risk"])), (9, (1, ["over"]))):
        machine.configure(f"[budgets]\nmonthly_usd = {limit}")
        assert statuses(machine, "budget") == expected


def test_the_table_is_short_and_names_stay_text(machine):
    ordinary(machine, [0])
    machine.catch_up()
    ordinary(machine, range(1, 60))
    spend(machine, 0, 1, "odd", model="\x1b[2Jx")
    machine.append(CLAUDE_LOG, b'{"type": "assistant", "message": {"usage": \n')
    result = machine.invoke("check")
    assert result.stdout.count("restated") == 5
    assert "\\x1b[2Jx" in result.stdout
    assert "0 current failures, 2 warnings" in result.stderr
    assert max(map(len, result.stdout.splitlines())) <= 80
    assert machine.invoke("check", "--all").stdout.count("restated") == 59


def test_check_imports_neither_dagster_nor_apprise(machine):
    ordinary(machine, [0])
    machine.catch_up()
    command = [sys.executable, "-X", "importtime", "-m", "usage_assets", "check"]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "usage_assets.checks.run" in imports
    assert not [name for name in ("dagster", "apprise", "pandas") if f" {name}\n" in imports]
