"""Days of usage, and what `check` says about them."""

import json
from datetime import date, timedelta

from usage_assets_tests.logs import CLAUDE_LOG, claude_call

TODAY = date(2026, 5, 20)
NOW = f"{TODAY} 15:00"


def day(days_ago):
    return TODAY - timedelta(days=days_ago)


def spend(machine, days_ago, dollars, name="", **call):
    usage = {"input_tokens": 0, "output_tokens": 40_000 * dollars}
    at = f"{day(days_ago)}T10:00:00.000Z"
    machine.append(CLAUDE_LOG, claude_call(f"{name}-{days_ago}-", at=at, usage=usage, **call))


def ordinary(machine, days_ago):
    for each in days_ago:
        spend(machine, each, 9 + each % 3)


def check(machine, name):
    """The exit code, and the rows of one check."""
    result = machine.invoke("check", "--format", "json")
    return result.exit_code, [row for row in json.loads(result.stdout) if row["check"] == name]


def statuses(machine, name):
    code, rows = check(machine, name)
    return code, [row["status"] for row in rows]
