"""A change in an agent's format shows in reports and in doctor."""

import json

import pytest

from usage_assets import clock
from usage_assets_tests import logs
from usage_assets_tests.logs import CLAUDE_LOG, claude_call, claude_prompt, claude_totals

NEW_FORMAT = [{"type": "reply", "text": "x" * 999}] * 20


def warnings(machine):
    return machine.invoke("report", "daily").stderr


def agreement(machine):
    findings = json.loads(machine.invoke("doctor", "--format", "json").stdout)
    return [(row["status"], row["detail"]) for row in findings if row["section"] == "agreement"]


def test_logs_that_grow_without_usage_are_doubted_until_a_call_comes(machine):
    machine.write(CLAUDE_LOG, claude_call("A"))
    assert warnings(machine) == ""

    machine.append(CLAUDE_LOG, *NEW_FORMAT)
    assert "no usage in the logs of claude" in warnings(machine)
    assert [status for status, _ in agreement(machine)] == ["warning"]

    machine.append(CLAUDE_LOG, claude_call("B"))
    assert warnings(machine) == ""


def test_a_reply_that_is_on_its_way_is_no_cause_for_doubt(machine):
    machine.write(CLAUDE_LOG, claude_prompt(at=f"{clock.now().isoformat()}Z"), *NEW_FORMAT)

    assert "Warning" not in warnings(machine)


@pytest.mark.parametrize(
    ("path", "line"),
    [
        (CLAUDE_LOG, claude_call(body={"usage": {"promptTokens": 5}})),
        (CLAUDE_LOG, claude_call(body={"usage": None, "tokens": {"input_tokens": 5}})),
        (logs.CODEX_LOG, logs.codex_line("token_usage_record", usage={"prompt": 5})),
        (logs.GEMINI_LOG, logs.gemini_call() | {"tokens": {"prompt": 5}}),
    ],
)
def test_renamed_counters_are_told_at_the_first_line(machine, path, line):
    machine.write(path, line)

    assert "1 skipped line" in warnings(machine)


def test_doctor_shows_the_agreement_and_a_report_warns_when_it_is_poor(machine):
    machine.write(CLAUDE_LOG, claude_call("A"), claude_totals({"claude-opus-4-6": 1100}))
    [(status, detail)] = agreement(machine)
    assert (status, warnings(machine)) == ("ok", "")
    assert "90.9%" in detail

    machine.append(CLAUDE_LOG, claude_totals({"claude-opus-4-6": 4000}))
    assert "disagree with its own totals" in warnings(machine)
    assert agreement(machine)[-1][0] == "warning"


def test_more_in_the_logs_than_in_the_totals_is_a_disagreement_too(machine):
    calls = [claude_call(name) for name in "AB"]
    machine.write(CLAUDE_LOG, *calls, claude_totals({"claude-opus-4-6": 1000}))

    assert "disagree with its own totals" in warnings(machine)
    assert machine.totals()["input_tokens"] == 2000
