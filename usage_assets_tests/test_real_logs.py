import json
from decimal import Decimal

from usage_assets.ledger.faults import unreadable
from usage_assets_tests.machine import SHARED, TOTALS

COUNTED = "provider in ('claude', 'codex', 'gemini')"


def test_every_provider_day_and_model_matches_the_independent_count(real_logs):
    expected = json.loads((SHARED / "real-logs/expected.json").read_text())
    real_logs.catch_up()

    actual = real_logs.rows(
        f"select provider, day::varchar as day, model, {TOTALS} from usage_events "
        f"where {COUNTED} group by all"
    )

    def by_key(rows):
        return {
            (row["provider"], row["day"], row["model"]): row
            | {"cost_usd": Decimal(row["cost_usd"])}
            for row in rows
        }

    assert by_key(actual) == by_key(expected["by_utc_day_and_logged_model"])


def test_no_real_line_is_skipped(real_logs):
    real_logs.catch_up()

    with real_logs.ledger() as ledger:
        assert unreadable(ledger) == []
