from collections import Counter
from decimal import Decimal

from hypothesis import given, settings
from hypothesis import strategies as st

from usage_assets.money import models
from usage_assets_tests.logs import CLAUDE_LOG
from usage_assets_tests.machine import Machine
from usage_assets_tests.money.books import HAIKU, OPUS, call, refused, usd
from usage_assets_tests.reports.events import printed

TEAMS = 'members = { web = ["ana", "bo"] }\n'
MOVE = 'moves = [{ person = "ana", team = "data", from = 2026-05-01 }]\n'
PRICE = f'[[prices.rates]]\nmodel = "{OPUS}"\ntimes = 2\n'
CONTRACT = "[[contracts]]\ntimes = 0.75\n"
PLAN = '[[plans]]\nname = "Max"\nprovider = "claude"\nmonthly_usd = 31\nfrom = 2026-05-01\n'


def chargeback(machine, *options):
    return printed(machine, "report", "chargeback", *options)["rows"]


def corrections(rows):
    return {(r["team"], r["cause"]): r["charged_usd"] for r in rows if r["corrects"] == "2026-05"}


def test_each_later_change_is_a_correction_with_its_own_cause(team):
    team.push("ana", call("A"))
    team.push("bo", call("B", model=HAIKU))
    printed(team.central(TEAMS), "close", "2026-05")
    closed = chargeback(team.central(TEAMS))

    # All four meet in one person's use of one model on one day.
    team.push("ana", call("late", output=20_000))
    rows = chargeback(team.central(TEAMS + MOVE + PRICE + CONTRACT))

    assert rows[0] == closed[0]
    assert (rows[0]["status"], rows[0]["charged_usd"]) == ("closed", usd("1.2"))
    assert {row["month"] for row in rows[1:]} == {"2026-06"}
    assert corrections(rows) == {
        ("web", "team_move"): -1,
        ("data", "team_move"): 1,
        ("data", "price_change"): 1,
        ("data", "contract_change"): usd("-0.5"),
        ("web", "contract_change"): usd("-0.05"),
        ("data", "late_use"): usd("0.75"),
    }


def test_a_removed_person_leaves_their_amounts_and_not_their_name(team):
    settings = f'members = {{ web = ["ana", "zelda"] }}\n{PLAN}people = ["zelda"]\n'
    team.push("ana", call("A"))
    team.push("zelda", call("B"))
    central = team.central(settings)
    printed(central, "close", "2026-05", "--reason", "Zelda has pushed")
    [closed, _] = chargeback(central)

    assert central.invoke("delta", "remove-person", "zelda", "--yes").exit_code == 0
    rows = chargeback(central)

    assert rows[0] == closed
    assert sum(row["list_cost_usd"] for row in rows if row["cause"] == "removal") == -1
    assert {cause for _, cause in corrections(rows)} == {"removal"}
    for table in ("closed_charges", "plan_seats", "closings"):
        assert "zelda" not in str(central.rows(f"from {table}")).lower()


def test_a_person_is_one_under_all_their_names_and_is_removed_under_all(team, set_clock):
    settings = f'members = {{ web = ["zelda"] }}\naliases.zelda = ["Z@acme.example"]\n{PLAN}'
    team.push("zelda", call("A"))
    team.push("z@acme.example", call("B", sessionId="b"))
    team.push("bo", call("C", sessionId="c"))
    assert len(printed(team.central(), "report", "person")["rows"]) == 3
    central = team.central(f'{settings}people = ["zelda", "z@acme.example"]')

    found = printed(central, "report", "person")

    assert {row["person"]: row["events"] for row in found["rows"]} == {"zelda": 2, "bo": 1}
    assert {row["person"] for row in found["coverage"]} == {"zelda", "bo"}
    assert printed(central, "report", "--person", "Z@acme.example")["totals"]["events"] == 2
    assert central.invoke("delta", "remove-person", "z@acme.example", "--yes").exit_code == 0
    assert [event["person"] for event in central.events()] == ["bo"]
    set_clock("2026-08-10")
    seats = [(row["month"], row["seats"]) for row in chargeback(central)]
    assert seats == [("2026-05", 1), ("2026-06", 1)]
    lists = ("aliases", "alias_entries", "plan_seats", "bill_owners", "removal_days")
    for table in (*lists, "machine_coverage"):
        assert not {"zelda", "z@acme.example"} & {
            v for r in central.rows(f"from {table}") for v in map(str, r.values())
        }


def test_closing_refuses_figures_that_may_be_too_low(team, set_clock):
    set_clock("2026-05-30T12:00")
    team.push("bo", call("B"))
    set_clock("2026-06-01T09:00")
    team.push("ana", call("A", model="mystery-9"))
    central = team.central(TEAMS)

    said = refused(central, "close", "2026-05")

    assert "bo/laptop" in said
    assert "1 unpriced event: mystery-9" in said
    assert "has not ended" in refused(central, "close", "2026-06", "--force")
    assert printed(central, "close") == []
    [record] = printed(central, "close", "last", "--force")
    assert record["overridden"].startswith("1 machine")
    assert "already closed" in refused(central, "close", "2026-05", "--force")


def test_reopening_is_recorded_and_no_purge_forgets_it(machine, set_clock):
    machine.write(CLAUDE_LOG, call("A", "2026-04-04"))
    printed(machine, "close", "2026-04")
    machine.append(CLAUDE_LOG, call("B", "2026-04-04"))
    printed(machine, "close", "2026-05")

    assert "Reopen that first" in refused(machine, "close", "2026-04", "--reopen")
    printed(machine, "close", "2026-05", "--reopen", "--reason", "audit")
    before = chargeback(machine)
    set_clock("2030-01-01T00:00")
    assert machine.invoke("purge").exit_code == 0

    assert chargeback(machine) == before
    assert [(r["month"], r["status"], r["charged_usd"]) for r in before] == [
        ("2026-04", "closed", 1),
        ("2026-05", "open", 1),
    ]
    assert [(r["month"], r["action"], r["reason"]) for r in printed(machine, "close")] == [
        ("2026-04", "closed", None),
        ("2026-05", "closed", None),
        ("2026-05", "reopened", "audit"),
    ]


def test_a_closed_month_keeps_its_exchange_rate(machine):
    machine.write(CLAUDE_LOG, call("A"))
    rate = '[[exchange_rates]]\ncurrency = "EUR"\nfrom = 2026-05-01\nper_usd = '
    machine.configure(f"{rate}0.9")
    printed(machine, "close", "2026-05")
    machine.configure(f"{rate}0.5")

    assert chargeback(machine, "--currency", "EUR")[0]["charged"] == usd("0.9")


CALLS = st.tuples(
    st.sampled_from(["2026-03-31", "2026-04-01", "2026-05-04"]),
    st.sampled_from([OPUS, HAIKU, "mystery-9"]),
    st.integers(1, 99_999),
)
TERMS = st.sets(
    st.sampled_from(
        [PRICE, CONTRACT, PLAN, '[[prices.rates]]\nmodel = "mystery-9"\ninput = 1\noutput = 7\n']
    )
)
ROUNDS = st.tuples(
    st.lists(CALLS, min_size=2, max_size=3), TERMS, st.sampled_from(["UTC", "Pacific/Auckland"])
)
SUMS = """
    select
        date_trunc('month', day) as month, plan,
        sum(events), sum(unpriced_events), sum(output_tokens), sum(seats),
        sum(list_cost_usd), sum(list_cost_usd * times), sum(seat_cost_usd)
    from {} group by all having sum(events) != 0 or sum(seats) != 0 or sum(list_cost_usd) != 0
    order by all
"""


@settings(max_examples=2)
@given(rounds=st.lists(ROUNDS, min_size=3, max_size=3))
def test_closed_figures_and_corrections_always_equal_the_ledger(
    tmp_path_factory, monkeypatch, rounds
):
    machine = Machine(tmp_path_factory.mktemp("books")).activate(monkeypatch)
    machine.write(CLAUDE_LOG, call("first", "2026-03-31"))
    frozen = []
    for month, (calls, terms, zone) in zip(("03", "04", "05"), rounds, strict=True):
        printed(machine, "close", f"2026-{month}", "--force")
        frozen = [row for row in chargeback(machine) if row["status"] == "closed"]
        machine.configure(f'timezone = "{zone}"\n' + "".join(sorted(terms)))
        for number, (day, model, output) in enumerate(calls):
            machine.append(CLAUDE_LOG, call(f"{month}-{number}", day, model=model, output=output))

        rows = chargeback(machine)

        assert [row for row in rows if row["status"] == "closed"] == frozen
        posted, charged = (
            machine.rows(models.query(SUMS.format(model), model))
            for model in ("postings", "charges")
        )
        assert posted == charged
        by_month = Counter()
        for row in rows:
            by_month[row["corrects"] or row["month"]] += row["list_cost_usd"] or 0
        for row in printed(machine, "report", "monthly")["rows"]:
            assert abs(by_month[row["month"]] - (row["cost_usd"] or 0)) <= Decimal("0.005")
