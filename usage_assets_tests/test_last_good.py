"""A mistake in config.toml stops only what rests on it."""

import json

import pytest

from usage_assets.last_good import EVERY_KEY, settings
from usage_assets_tests.logs import CLAUDE_LOG, claude_call

PLAN = "[[plans]]\nname = 'max'\nprovider = 'claude'\nmonthly_usd = 200\nfrom = 2026-05-01\n"
GOOD = f"timezone = 'Asia/Tokyo'\n{PLAN}[team]\nperson = 'ana'\n"
TYPO = GOOD.replace("monthly", "montly")


@pytest.mark.parametrize(
    ("toml", "broken"),
    [
        (TYPO, {"plans"}),
        (GOOD.replace("[team]", "[taem]"), {"team"}),
        (GOOD.replace("[team]", "[staff]"), {"team"}),
        (f"{PLAN}[team]\nperson = 'ana'\ntimezone = 'UTC'", {"team", "timezone"}),
        (GOOD + "[[roots]]\nprovider = 'claud'\npath = 'x'", {"roots"}),
        (GOOD + "[", set(EVERY_KEY)),
    ],
)
def test_each_broken_key_keeps_its_last_good_value(machine, toml, broken):
    machine.configure(GOOD)
    good = settings(machine.home)
    machine.configure(toml)

    found = settings(machine.home)

    assert (good.mistake, found.config, found.broken) == ("", good.config, broken)
    assert str(machine.home.config) in found.mistake or "claud" in found.mistake


def test_a_valid_change_beside_a_mistake_applies_and_becomes_the_last_good(machine):
    machine.configure(GOOD)
    settings(machine.home)
    for person in ("person = 'bo'", "persn = 'cy'"):
        machine.configure(TYPO.replace("person = 'ana'", person))
        assert settings(machine.home).config.team.person == "bo"


def test_secrets_are_not_copied_and_still_serve_a_broken_table(machine):
    for toml in (GOOD, GOOD.replace("person", "persn")):
        machine.configure(toml + "storage_options = { key = 'hush' }")
        assert settings(machine.home).config.team.storage_options == {"key": "hush"}
        assert "hush" not in machine.home.own("last-good-config.json").read_text()


def test_commands_go_on_where_they_can_and_fail_all_the_same(machine, tmp_path):
    machine.configure(GOOD)
    assert machine.invoke("collect").exit_code == 0
    machine.configure(TYPO)
    log = machine.write(CLAUDE_LOG, claude_call())

    collected = machine.invoke("collect")
    log.unlink()
    daily = machine.invoke("daily", "--format", "json")
    plans = machine.invoke("plans")
    pushed = machine.invoke("push", tmp_path / "team")

    for result in (collected, daily, plans, pushed):
        assert (result.exit_code, "montly_usd" in result.stderr) == (1, True)
    assert json.loads(daily.stdout)["totals"]["events"] == 1
    assert (plans.stdout, pushed.stdout[:4]) == ("", "Sent")

    machine.configure(GOOD + "[alerts]\nurl = 'x'")
    assert "max" in machine.invoke("plans").stdout

    machine.configure(GOOD + "pseudonym_ky = 'secret'")
    assert machine.invoke("push", tmp_path / "other").exit_code == 1
    assert not (tmp_path / "other").exists()


def test_with_history_but_no_last_good_settings_logs_are_archived_and_not_counted(machine):
    machine.catch_up()
    machine.write(CLAUDE_LOG, claude_call())
    machine.configure(TYPO)

    assert machine.invoke("collect").exit_code == 1
    assert machine.invoke("daily").stdout == ""

    machine.configure("")
    assert (len(machine.rows("from raw_messages")), machine.rows("from usage_events")) == (1, [])
