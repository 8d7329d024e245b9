"""Each quirk counts right: when first read, and in a warehouse that the first release made.

To make that warehouse again after adding a quirk, with version 0.1.0 installed elsewhere:

    python -m usage_assets_tests.agents.test_quirks PATH/TO/usage-assets
"""

import lzma
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import duckdb
import pytest

from usage_assets.ledger import faults
from usage_assets_tests.agents.quirks import CONFIG, QUIRKS, write_all
from usage_assets_tests.agents.records import figures
from usage_assets_tests.machine import Machine

FROZEN = Path(__file__).with_name("quirks-format-1.duckdb.xz")
TOKENS = """
    select
        account, sum(input_tokens), sum(output_tokens), sum(cache_read_tokens),
        sum(cache_create_tokens)
    from usage_events
    group by account
"""
# The archive has every record of these, and only the first release's rules counted them wrongly.
RECOUNTED = (
    "a_gateway_gives_every_response_one_id",
    "response_ids_come_again",
    "prompt_ids_come_again",
    "task_folders_are_copied_and_renamed",
)


@pytest.fixture(scope="module")
def life(clean_environment, tmp_path_factory):
    def tokens(db):
        return {account: counts for account, *counts in db.execute(TOKENS).fetchall()}

    with pytest.MonkeyPatch.context() as patch:
        machine = Machine(tmp_path_factory.mktemp("upgraded")).activate(patch)
        machine.configure(CONFIG)
        machine.home.warehouse.write_bytes(lzma.decompress(FROZEN.read_bytes()))
        with duckdb.connect(machine.home.warehouse, read_only=True) as db:
            stages = {"released": tokens(db)}
        machine.catch_up()
        with machine.ledger() as ledger:
            stages["logs gone"] = tokens(ledger.db)

        write_all(machine)
        stages["read again"] = machine.events()
        fresh = Machine(tmp_path_factory.mktemp("fresh"))
        fresh.configure(CONFIG)
        stages["fresh"] = fresh.events()
        with fresh.ledger() as ledger:
            assert faults.unreadable(ledger) == []
        return stages


@pytest.mark.parametrize("stage", ["fresh", "read again"])
@pytest.mark.parametrize("name", QUIRKS)
def test_a_quirk_is_counted_right_and_once(life, name, stage):
    events = [event for event in life[stage] if event["account"] == name]

    assert sorted(figures(events)) == QUIRKS[name].figures


@pytest.mark.parametrize("name", QUIRKS)
def test_history_whose_logs_are_gone_keeps_its_tokens_or_is_put_right(life, name):
    expected = life["released"].get(name)
    if name in RECOUNTED:
        fresh, read, written, output = map(sum, list(zip(*QUIRKS[name].figures, strict=True))[:4])
        expected = [fresh, output, read, written]

    assert life["logs gone"].get(name) == expected


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        user = Machine(Path(scratch))
        os.environ.update(user.variables)
        user.configure(CONFIG)
        write_all(user)
        subprocess.run([sys.argv[1], "report", "account"], env=user.variables, check=True)
        with duckdb.connect(user.home.warehouse) as made:
            made.execute("checkpoint")
        FROZEN.write_bytes(lzma.compress(user.home.warehouse.read_bytes()))
