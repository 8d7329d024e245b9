import json
import re
import signal
import subprocess
from http.client import HTTPConnection

import pytest
from hypothesis import given
from hypothesis import strategies as st

from usage_assets.dashboard.pace import Pace
from usage_assets.last_good import settings
from usage_assets.ledger.store.lock import locked
from usage_assets_tests.logs import CLAUDE_LOG, GEMINI_LOG, claude_call, gemini_call, gemini_header
from usage_assets_tests.machine import COMMAND
from usage_assets_tests.test_last_good import GOOD, TYPO


def has_calls(number):
    return lambda answer: answer["overview"]["totals"]["events"] == number


def test_only_this_machines_names_are_answered_and_under_a_strict_policy(serve):
    served = serve()
    for path in ("/", "/api/overview"):
        assert served.get(path, Host="dashboard.example")[0] == 400
        status, headers, _ = served.get(path, Host=f"localhost:{served.port}")
        assert status == 200
        assert "default-src 'none'; script-src 'self';" in headers["Content-Security-Policy"]


def test_a_taken_port_gets_one_message(machine, serve):
    result = machine.invoke("dashboard", "--no-open", "--port", serve().port)
    assert result.exit_code == 1
    assert "Choose another with --port" in result.stderr


def test_appends_and_a_newly_installed_agent_arrive_unasked(machine, serve):
    machine.write(CLAUDE_LOG, claude_call("A"))
    served = serve()
    served.until(has_calls(1))
    machine.append(CLAUDE_LOG, claude_call("B"))
    served.until(has_calls(2))
    machine.write(GEMINI_LOG, gemini_header(), gemini_call())
    assert has_calls(3)(served.until(lambda answer: "gemini" in str(answer["overview"]["choices"])))


def test_it_answers_while_a_run_holds_the_lock_and_catches_up_after(machine, serve):
    machine.write(CLAUDE_LOG, claude_call("A"))
    served = serve()
    served.until(has_calls(1))
    with locked(machine.home, wait_seconds=5):
        machine.append(CLAUDE_LOG, claude_call("B"))
        waiting = served.until(lambda answer: answer["status"] == "waiting", "project=shop")
        assert has_calls(1)(waiting)
        assert served.get("/api/explain")[0] == 503
    assert has_calls(2)(served.until(lambda answer: answer["status"] == "live"))


def test_a_write_that_is_not_a_log_does_not_need_the_lock(machine, serve):
    machine.write(CLAUDE_LOG, claude_call("A"))
    served = serve()
    served.until(has_calls(1))
    served.stop()
    before = served.feed.state
    machine.write(".claude/todos/list.txt", b"x")
    served.feed.catch_up()
    assert served.feed.state is before


@given(st.lists(st.floats(0.05, 0.3), min_size=1, max_size=5).map(lambda loads: loads * 200))
def test_a_burst_is_loaded_at_once_and_constant_writing_at_a_quarter_of_the_time(loads):
    pace, now, rests = Pace(), 100.0, []
    for seconds in loads:
        rests.append(pace.rest_after(now, now + seconds))
        now += seconds + rests[-1]
    assert rests[:3] == [0, 0, 0]
    assert 0.24 < sum(loads) / (now - 100) < 0.28


def test_a_broken_config_keeps_the_figures_until_it_is_mended(machine, serve):
    machine.write(CLAUDE_LOG, claude_call())
    served = serve()
    served.until(has_calls(1))
    machine.configure("[budgets")
    stale = served.until(lambda answer: answer["status"] == "stale")
    assert has_calls(1)(stale)
    assert "config.toml" in stale["message"]
    machine.configure("[budgets]\ndaily_usd = 5")
    assert served.until(lambda answer: answer["overview"]["budgets"])["status"] == "live"


def test_a_mistake_in_a_plan_takes_only_the_money_off_the_page(machine, serve):
    machine.configure(GOOD)
    settings(machine.home)
    machine.configure(TYPO)
    machine.write(CLAUDE_LOG, claude_call())

    served = serve()
    answer = served.until(has_calls(1))
    assert (answer["status"], answer["overview"]["cards"]) == ("live", {})
    assert "montly_usd" in answer["overview"]["warnings"][0]
    assert served.get("/chargeback.csv")[0] == 400
    exported = machine.invoke("dashboard", "--export", page := machine.root / "page.html")
    assert (exported.exit_code, "montly_usd" in exported.stderr) == (1, True)
    assert "montly_usd" not in page.read_text()

    machine.configure(GOOD)
    assert not served.until(lambda answer: answer["overview"]["cards"])["overview"]["warnings"]


@pytest.mark.parametrize("toml", ["timezone = 'Mars'", "[login]\nisuer = 'x'", "[logn]"])
def test_it_does_not_start_without_what_every_figure_or_login_needs(machine, toml):
    machine.configure(toml)
    refused = machine.invoke("dashboard", "--port", "0", "--no-open")
    assert (refused.exit_code, "config.toml" in refused.stderr) == (1, True)


def test_ctrl_c_stops_it_quietly_with_a_page_waiting():
    command = [*COMMAND, "dashboard", "--port", "0", "--no-open"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            host, token = re.search(r"//(.+)/\?(\S+)", server.stderr.readline()).groups()
            page = HTTPConnection(host)
            answer = {"revision": "", "status": ""}
            while True:
                page.request(
                    "GET", f"/api/overview?{token}", headers={"Revision": answer["revision"]}
                )
                if answer["status"] == "live":
                    break
                answer = json.load(page.getresponse())
            server.send_signal(signal.SIGINT)
            assert server.communicate(timeout=15)[1] == ""
            assert server.returncode == 0
        finally:
            server.kill()
