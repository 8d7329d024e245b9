from datetime import UTC, datetime

import pytest

from usage_assets_tests.logs import CLAUDE_LOG, CODEX_LOG, claude_call, codex_snapshot, codex_start
from usage_assets_tests.reports.events import printed


def window(percent, resets, minutes=300):
    resets_at = int(datetime.fromisoformat(f"2026-05-{resets}").replace(tzinfo=UTC).timestamp())
    return {"used_percent": percent, "window_minutes": minutes, "resets_at": resets_at}


def call(number, at, primary, secondary=None, **told):
    line = codex_snapshot((100 * number, 0, 10 * number), (100, 0, 10), at=f"2026-05-04T{at}:00Z")
    line["payload"]["rate_limits"] = {"primary": primary, "secondary": secondary, **told}
    return line


def rows(machine, *arguments, columns):
    found = printed(machine, "report", *arguments)["rows"]
    return [tuple(row[name] for name in columns.split()) for row in found]


@pytest.fixture
def codex(machine, set_clock):
    """Half of a window from 11:10 to 16:10 is used by 12:10."""
    set_clock("2026-05-04 12:10")
    machine.write(
        CODEX_LOG,
        *codex_start(),
        call(1, "12:00", window(45, "04 16:09:30"), window(9, "08 00:00", 10080)),
        call(2, "12:05", window(50, "04 16:10"), window(10, "08 00:00", 10080)),
    )
    return machine


def test_a_window_has_its_last_reading_its_age_and_its_pace(codex):
    codex.catch_up()
    (codex.user_home / CODEX_LOG).unlink()

    columns = "window_minutes used_percent resets_at age_seconds runs_out_at"
    assert rows(codex, "limits", columns=columns) == [
        (300, 50, "2026-05-04T16:10:00+00:00", 300, "2026-05-04T13:10:00+00:00"),
        (10080, 10, "2026-05-08T00:00:00+00:00", 300, None),
    ]
    assert "runs out May 04 13:10" in codex.invoke("report", "limits").stdout


def test_a_passed_window_is_history_and_not_current(codex, set_clock):
    set_clock("2026-05-04 16:11")

    assert rows(codex, "limits", columns="window_minutes") == [(10080,)]
    assert "codex 5-hour window reset 1 min ago" in codex.invoke("report", "limits").stderr
    history = rows(codex, "limits", "--since", "2026-05-04", columns="window_minutes status")
    assert history == [(300, "passed"), (10080, "ok")]


def test_an_early_reset_ends_a_window_and_another_allowance_does_not(codex):
    codex.append(
        CODEX_LOG,
        call(3, "12:07", window(1, "04 17:07")),
        call(4, "12:08", window(70, "04 17:08"), limit_id="codex_x", limit_name="Spark"),
    )

    assert rows(codex, "limits", columns="title used_percent") == [
        ("codex 5-hour", 1),
        ("codex weekly", 10),
        ("codex Spark 5-hour", 70),
    ]
    assert rows(codex, "blocks", columns="events is_active") == [(2, False), (2, True)]


def test_old_releases_count_down_in_seconds_and_a_line_without_usage_counts(codex):
    line = call(3, "12:09", {"used_percent": 51, "window_minutes": 299, "resets_in_seconds": 14460})
    line["payload"]["info"] = None
    codex.append(CODEX_LOG, line)

    first = rows(codex, "limits", columns="window_minutes used_percent resets_at")[0]
    assert first == (300, 51, "2026-05-04T16:10:00+00:00")


@pytest.mark.parametrize("odd", ["soon", {"used_percent": -1}, {"resets_at": 1e30}])
def test_an_odd_limit_does_not_cost_its_call(machine, odd):
    odd = window(1, "04 16:10") | odd if isinstance(odd, dict) else odd
    machine.write(CODEX_LOG, *codex_start(), call(1, "12:00", odd))

    assert machine.totals()["events"] == 1
    assert machine.rows("from limit_readings") == []


def test_reading_again_adds_nothing_and_a_new_label_reaches_old_readings(codex):
    codex.catch_up()
    codex.configure('[[roots]]\nprovider = "codex"\npath = "~/.codex"\naccount = "work"')
    codex.catch_up(force=True)

    assert codex.rows("select account from limit_readings") == [{"account": "work"}] * 4


def test_blocks_follow_the_logged_window_and_infer_the_rest(codex):
    codex.write(CLAUDE_LOG, claude_call())

    assert rows(codex, "blocks", columns="block_end logged_by is_inferred events") == [
        ("2026-05-04T16:10:00+00:00", "codex", False, 2),
        ("2026-05-04T17:00:00+00:00", None, True, 1),
    ]


def test_the_real_window_of_2026_04_08(real_logs):
    day = "--since", "2026-04-08", "--until", "2026-04-08", "--provider", "codex"

    assert rows(real_logs, "blocks", *day, columns="block_end") == [("2026-04-08T23:17:47+00:00",)]


def test_check_alerts_once_at_each_stage(codex, set_clock):
    for number, percent in enumerate((85, 90, 100), 3):
        codex.append(CODEX_LOG, call(number, f"12:0{number + 3}", window(percent, "04 16:10")))
        assert codex.invoke("check").exit_code == (percent == 100)
    set_clock("2026-05-04 16:11")
    codex.invoke("check")

    alerts = codex.rows("select status from alerts where check_name = 'limit' order by alert_id")
    assert [alert["status"] for alert in alerts] == ["near", "reached", "recovered"]
