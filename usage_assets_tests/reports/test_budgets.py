from datetime import date, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from usage_assets.checks.run import run_checks
from usage_assets.config import load_config
from usage_assets.errors import UserError
from usage_assets.reports.budgets import billing_period, budget_status
from usage_assets_tests.reports.events import holding, printed


@given(st.dates(date(2023, 1, 1), date(2029, 1, 1)), st.integers(1, 31))
def test_billing_periods_hold_their_day_and_leave_no_gap(day, start_day):
    first, last = billing_period(day, start_day)
    following = last + timedelta(days=1)

    assert first <= day <= last
    assert 28 <= (following - first).days <= 31
    assert billing_period(following, start_day)[0] == following


def test_a_short_month_starts_its_period_on_its_last_day():
    assert billing_period(date(2026, 3, 1), 31) == (date(2026, 2, 28), date(2026, 3, 30))


def test_each_budget_counts_its_own_days_and_scope(machine):
    machine.configure(
        """
        [budgets]
        daily_usd = 2.5
        monthly_usd = 30
        billing_start_day = 15
        [budgets.projects]
        API = { monthly_usd = 100 }
        shpo = { daily_usd = 1 }
        [budgets.providers]
        Codex = { monthly_usd = 20 }
        """
    )
    db = holding(
        {"ts": "2026-04-14 12:00", "cost_usd": "500"},
        {"ts": "2026-04-15 12:00", "cost_usd": "9", "project": "/srv/api", "provider": "codex"},
        {"ts": "2026-04-24 12:00", "cost_usd": "3"},
        {"ts": "2026-04-24 12:00", "cost_usd": None},
    )

    found = budget_status(db, load_config(machine.home.config), date(2026, 4, 24))

    assert [(b.name, b.cost_usd, b.projected_usd, b.unpriced_events, b.status) for b in found] == [
        ("daily budget", 3, 3, 1, "over"),
        ("monthly budget", 12, 36, 1, "at_risk"),
        ("monthly budget for API", 9, 27, 0, "ok"),
        ("daily budget for shpo", 0, 0, 0, "no_match"),
        ("monthly budget for agent Codex", 9, 27, 0, "at_risk"),
    ]
    assert "Did you mean shop?" in found[-2].note


@pytest.mark.parametrize(
    "line", ["daily_usd = 0", "monthly_usd = nan", "billing_start_day = 32", "weekly_usd = 5"]
)
def test_a_senseless_budget_is_refused(machine, line):
    machine.configure(f"[budgets]\n{line}")

    with pytest.raises(UserError, match="budgets"):
        load_config(machine.home.config)


def test_check_warns_of_a_budget_that_can_never_be_exceeded(shop):
    shop.configure("[budgets.providers.cluade]\ndaily_usd = 5")

    findings = run_checks(shop.home, load_config(shop.home.config))
    assert [(f.status, f.severity) for f in findings if f.check == "budget"] == [
        ("no_match", "warning")
    ]


def test_reports_show_the_budgets(shop, set_clock):
    set_clock("2026-06-01 12:00")
    shop.configure("[budgets]\ndaily_usd = 0.02")

    assert "Overall today $0.03 $0.02 over" in " ".join(shop.invoke("report").stdout.split())
    assert printed(shop, "report")["budgets"][0]["status"] == "over"
