import csv
import re
from decimal import Decimal

import duckdb

from usage_assets_tests.logs import CLAUDE_LOG
from usage_assets_tests.money.books import call, refused, saved
from usage_assets_tests.reports.events import printed

COSTS = ("BilledCost", "EffectiveCost", "ContractedCost", "ListCost")
PERIODS = ("BillingPeriodStart", "BillingPeriodEnd", "ChargePeriodStart", "ChargePeriodEnd")
NEVER_NULL = (
    *(*COSTS, *PERIODS, "BillingAccountId", "BillingCurrency", "ChargeCategory", "ServiceCategory"),
    *("ServiceName", "ServiceProviderName", "HostProviderName", "InvoiceIssuerName"),
    *("ProviderName", "PublisherName", "PricingQuantity", "PricingUnit"),
)
TERMS = """
timezone = "Europe/Berlin"
contracts = [{ times = 0.9 }]
plans = [{ name = "=Max", provider = "claude", monthly_usd = 20, from = 2026-06-01 }]
"""


def test_use_seats_and_corrections_follow_the_specification(machine):
    machine.configure(TERMS)
    machine.write(CLAUDE_LOG, call("A", output=2_000_000), call("covered", "2026-06-02"))
    printed(machine, "close", "2026-05")
    machine.append(CLAUDE_LOG, call("late"))

    printed(machine, "export", machine.root / "out", "--as", "focus")

    with (machine.root / "out/focus.csv").open() as file:
        rows = list(csv.DictReader(file))
    shown = ("ChargeCategory", "ChargeClass", "ChargeFrequency", "PricingUnit")
    assert sorted(
        (*(row[name] for name in shown), *(float(row[n]) for n in ("PricingQuantity", *COSTS)))
        for row in rows
    ) == [
        ("Purchase", "", "Recurring", "Count", 1, 20, 20, 20, 20),
        ("Usage", "", "Usage-Based", "1000000 Tokens", 0.04, 0, 0, 0.9, 1),
        ("Usage", "", "Usage-Based", "1000000 Tokens", 2, 45, 45, 45, 50),
        ("Usage", "Correction", "Usage-Based", "1000000 Tokens", 0.04, 0.9, 0.9, 0.9, 1),
    ]
    for row in rows:
        assert all(row[name] for name in NEVER_NULL)
        assert {"BillingAccountName", "ChargeDescription"} < row.keys()
        assert all(re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:00:00Z", row[name]) for name in PERIODS)
        assert (row["BillingCurrency"], row["ServiceCategory"]) == (
            "USD",
            "AI and Machine Learning",
        )
    assert [rows[-1][name][:13] for name in PERIODS] == [
        *("2026-05-31T22", "2026-06-30T22", "2026-05-03T22", "2026-05-04T22")
    ]
    assert {row["x_Plan"] for row in rows} == {"", "'=Max"}
    charged = printed(machine, "report", "chargeback")["totals"]["charged_usd"]
    assert sum(Decimal(row["BilledCost"]) for row in rows) == charged

    parquet = machine.root / "focus.parquet"
    for _ in range(2):
        printed(machine, "export", parquet, "--as", "focus")
    table = duckdb.read_parquet(str(parquet))
    assert table.columns == list(rows[0])
    assert table.sum("BilledCost").fetchall() == [(charged,)]


def test_somebody_elses_file_is_left_alone(machine):
    theirs = saved(machine, "costs.csv", "BilledCost", "12")

    assert "left as it is" in refused(machine, "export", theirs, "--as", "focus")
    assert theirs.read_text() == "BilledCost\n12\n"
