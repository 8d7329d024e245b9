"""What a new kind of token needs besides its line in tokens.py, a migration and its readers."""

import pytest

from usage_assets.config.prices import Price
from usage_assets.pricing import Rate
from usage_assets.readers import Message
from usage_assets.team import columns
from usage_assets.tokens import KINDS
from usage_assets_tests.machine import CHECKOUT

pytestmark = pytest.mark.parametrize("kind", KINDS, ids=lambda kind: kind.name)


def test_it_can_be_logged_pushed_and_priced(kind):
    assert kind.column in Message.__struct_fields__
    assert kind.column in [column.name for column in columns.SENT]
    assert set(kind.rates) <= set(Price.__struct_fields__) & set(Rate.__struct_fields__)


def test_dbt_which_cannot_read_the_kinds_names_it(kind):
    spellings = {
        "dbt_marts/macros/measures.sql": f"'{kind.name}'",
        "dbt_marts/models/money/summed_use.sql": kind.column,
        "dbt_marts/models/money/use_corrections.sql": kind.column,
    }

    texts = {path: (CHECKOUT / path).read_text(encoding="utf-8") for path in spellings}
    assert [path for path, text in texts.items() if spellings[path] not in text] == []
