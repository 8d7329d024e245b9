import pytest

from usage_assets_tests.agents.records import RATES


@pytest.fixture(autouse=True)
def reference_rates(machine):
    machine.configure(RATES)
