"""Contracts, plans and currencies, in `report plans` and `report chargeback`."""

import subprocess
import sys
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from usage_assets.config import load_config
from usage_assets.errors import UserError
from usage_assets.money.cents import CENT, apportion, to_cents
from usage_assets_tests.logs import CLAUDE_LOG
from usage_assets_tests.money.books import HAIKU, call, refused, usd
from usage_assets_tests.reports.events import printed

AMOUNTS = ("list_cost_usd", "contract_cost_usd", "seat_cost_usd", "charged_usd")
MAX = '[[plans]]\nname = "Max"\nprovider = "Claude"\nmonthly_usd = 20\n'
EURO = '[[exchange_rates]]\ncurrency = "eur"\n'


def picked(rows, *columns):
    return [tuple(row[column] for column in columns) for row in rows]


def test_the_most_specific_contract_of_its_day_applies_and_list_price_stays(machine):
    machine.write(
        CLAUDE_LOG, call("A", "2026-04-30"), call("B"), call("C", "2026-06-01", model=HAIKU)
    )
    machine.configure(
        """
        contracts = [
            { times = 0.9 },
            { model = "Claude-Opus-4.*", times = 0.5, from = 2026-05-01 },
            { model = "claude-*", times = 0.8 },
            { model = "claude-*", account = "work", times = 0.1 },
            { model = "claude-*", provider = "codex", times = 0.1 },
        ]
        """
    )

    rows = printed(machine, "report", "chargeback")["rows"]

    assert picked(rows, "month", "list_cost_usd", "charged_usd") == [
        ("2026-04", 1, usd("0.8")),
        ("2026-05", 1, usd("0.5")),
        ("2026-06", usd("0.2"), usd("0.16")),
    ]
    assert machine.totals()["cost_usd"] == usd("2.2")
    assert [
        line for line in machine.invoke("chargeback").stderr.splitlines() if "no call" in line
    ] == [
        "The contract for model claude-*, account work matches no call in the ledger.",
        "The contract for provider codex, model claude-* matches no call in the ledger.",
    ]


def test_a_plan_is_judged_by_billing_period(machine):
    days = ("2026-03-30", "2026-04-29", "2026-04-30")
    machine.write(CLAUDE_LOG, *(call(day, day, output=1_000_000) for day in days))
    machine.configure(f"{MAX}from = 2026-03-31")

    rows = printed(machine, "report", "plans")["rows"]

    assert picked(rows, "period_start", "period_end", "list_cost_usd", "saved_usd", "verdict") == [
        ("2026-03-31", "2026-04-29", 25, 5, "paid off"),
        ("2026-04-30", "2026-05-30", 25, 5, "paid off"),
        ("2026-05-31", "2026-06-29", 0, -20, "not yet"),
    ]
    assert "paid off" in machine.invoke("plans").stdout


def test_plans_answer_without_the_heavy_libraries(machine):
    machine.configure(f"{MAX}from = 2026-05-01")
    script = (
        "import sys; from usage_assets.cli import cli; cli(['plans'], standalone_mode=False);"
        "assert not {'dagster', 'dbt', 'pandas', 'pyarrow', 'deltalake'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_team_is_charged_its_seats_and_the_use_that_they_do_not_cover(team):
    team.push("ana", call("A"))
    team.push("bo", call("B"), call("C", "2026-05-20", cwd="/home/bo/lab", sessionId="s2"))
    team.push("cy", call("D"), call("E", model="mystery-9"))
    central = team.central(
        """
        members = { web = ["ana", "bo", "dee"] }
        moves = [{ person = "bo", team = "data", from = 2026-05-15 }]
        cost_centres = { retail = ["shop"] }
        [[contracts]]
        times = 0.8
        """
        + f'{MAX}people = ["Ana", "dee"]\nfrom = 2026-05-01\nbefore = 2026-06-01'
    )

    found = printed(central, "report", "chargeback", "--breakdown", "person")

    assert picked(found["rows"], "team", *AMOUNTS, "idle_seats", "unpriced_events") == [
        ("data", 1, usd("0.8"), 0, usd("0.8"), 0, 0),
        ("web", 2, usd("1.6"), 40, usd("40.8"), 1, 0),
        ("unallocated", 1, usd("0.8"), 0, usd("0.8"), 0, 1),
    ]
    assert picked(found["rows"][1]["breakdown"], "person", "charged_usd", "idle_seats") == [
        ("ana", 20, 0),
        ("dee", 20, 1),
        ("bo", usd("0.8"), 0),
    ]
    centres = central.invoke("chargeback", "--team", "WEB", "-b", "cost_centre", "--format", "csv")
    assert [line.split(",")[2:7] for line in centres.stdout.splitlines()[1:]] == [
        ["retail", "2", "1.6", "20", "20.8"],
        ["unallocated", "0", "0", "20", "20"],
    ]


def test_parts_of_less_than_a_cent_still_sum_to_the_total(machine):
    models = ("claude-opus-4-5", "claude-opus-4-6", "claude-opus-4-7")
    machine.write(CLAUDE_LOG, *(call(model, output=160, model=model) for model in models))

    [row] = printed(machine, "report", "chargeback", "--breakdown", "model")["rows"]

    assert row["charged_usd"] == CENT
    assert [part["charged_usd"] for part in row["breakdown"]] == [CENT, 0, 0]


@given(st.lists(st.decimals(-1000, 1000, places=6), min_size=1, max_size=30))
def test_cents_add_up_and_stay_within_a_cent(parts):
    total = to_cents(sum(parts, Decimal(0)))
    shares = apportion(total, parts)
    assert sum(shares) == total
    assert all(abs(share - part) < CENT for share, part in zip(shares, parts, strict=True))


def test_each_month_needs_a_rate_of_its_own(machine):
    machine.write(CLAUDE_LOG, call("A"), call("B", "2026-06-02"))
    may = f"{EURO}per_usd = 0.925\nfrom = 2026-05-01\n"
    machine.configure(may)
    in_euros = ("report", "chargeback", "--currency", "eur")

    assert "no rate for EUR on 2026-06-10" in refused(machine, *in_euros)
    machine.configure(f"{may}{EURO}per_usd = 0.8\nfrom = 2026-06-01")
    found = printed(machine, *in_euros)

    assert picked(found["rows"], "charged", "charged_usd") == [(usd("0.93"), 1), (usd("0.8"), 1)]
    assert found["totals"]["charged"] == usd("1.73")


@pytest.mark.parametrize(
    ("toml", "cause"),
    [
        ("[[contracts]]\ntimes = 20", "0.8 for 20% off"),
        ("[[contracts]]\ntimes = nan", "0.8 for 20% off"),
        ("[[contracts]]\ntimes = 0.8\n[[contracts]]\ntimes = 0.7", "cover the same calls"),
        (MAX, "missing required field `from`"),
        (f"{MAX}from = 2026-01-01\n{MAX}from = 2026-03-01", "before = 2026-03-01"),
        (f"{MAX}from = 2026-01-01\npeople = []", "name somebody"),
        (f"{EURO}per_usd = 0\nfrom = 2026-05-01", "above 0"),
    ],
)
def test_terms_that_cannot_be_meant_are_refused(machine, toml, cause):
    machine.configure(toml)
    with pytest.raises(UserError, match=cause):
        load_config(machine.home.config)


def test_an_amount_that_is_charged_in_full_shows_the_same_cents_in_every_column(machine):
    # $0.007 under the plan and $0.006 outside it share one cent of list price.
    machine.write(CLAUDE_LOG, call("A", output=280), call("B", output=1200, model=HAIKU))
    machine.configure(f'{MAX}from = 2026-05-01\nmodel = "claude-opus-*"')

    [may, _] = printed(machine, "report", "chargeback", "--breakdown", "model")["rows"]

    [haiku] = (part for part in may["breakdown"] if part["model"] == HAIKU)
    assert picked([haiku], *AMOUNTS) == [(CENT, CENT, 0, CENT)]
