import pytest

from usage_assets_tests.lake.conftest import team  # noqa: F401


@pytest.fixture(autouse=True)
def tenth_of_june(set_clock):
    set_clock("2026-06-10T12:00")
