"""A table that release 0.1.0 wrote, and laptops that are still on that release."""

from decimal import Decimal

import pyarrow as pa
from deltalake import DeltaTable, write_deltalake

from usage_assets_tests.team import released


def costs(team):
    return sorted((event["person"], event["cost_usd"]) for event in team.central().events())


WHOLE = [("ana", Decimal("0.03"))] * 2 + [("bo", Decimal("0.03")), ("bo", Decimal("0.033"))]


def test_it_opens_whole_and_upgraded_laptops_add_nothing_twice(team):
    released.unpack(team.root)
    assert costs(team) == WHOLE
    assert list(team.coverage()) == ["ana/laptop", "bo/laptop"]

    for person in ("ana", "bo"):
        released.LOGS[person](team.laptop(person))
        team.push(person)

    assert costs(team) == WHOLE
    assert (
        len(team.rows("call"))
        == len(team.central().rows("from raw_messages where role = 'call'"))
        == 4
    )
    assert "123456789012" not in str(team.rows())


def test_a_person_whom_it_removed_stays_removed(team):
    released.unpack(team.root)
    released.cy(team.laptop("cy"))
    team.push("cy")

    assert costs(team) == WHOLE
    assert "has been removed" in team.laptop("cy").invoke("push", team.uri).output


def test_a_new_table_is_one_that_a_released_laptop_can_append_to(team):
    released.unpack(team.root / "released")
    theirs = DeltaTable(team.root / "released/table")
    team.push("di", "D")
    team.take()
    ours = DeltaTable(team.uri)

    # That release refuses a table that differs in any of these.
    assert ours.schema() == theirs.schema()
    assert ours.metadata().configuration == theirs.metadata().configuration
    assert ours.metadata().partition_columns == theirs.metadata().partition_columns
    write_deltalake(ours, pa.table(theirs.scan(None, "person = 'ana'")), mode="append")
    assert team.people() == {"A": "ana", "B": "ana", "D": "di"}
