"""The format's worked examples, and the miscounts that similar tools have shipped."""

from datetime import date
from decimal import Decimal

import pytest
import zstandard

from usage_assets_tests.logs import (
    CODEX_LOG,
    codex_line,
    codex_record,
    codex_snapshot,
    codex_start,
)
from usage_assets_tests.machine import jsonl

FIRST = ((10000, 8000, 500), (10000, 8000, 500))
SECOND = ((22000, 18000, 800), (12000, 10000, 300))
CHILDS_OWN = ((35000, 30000, 1000), (13000, 12000, 200))
NEXT_DAY = "2026-05-05T09:00:00Z"


def write_fork(machine, name, *lines, parent="parent", **meta):
    start = codex_start(name, forked_from_id=parent, at=NEXT_DAY, **meta)
    machine.write(f".codex/sessions/2026/05/05/rollout-{name}.jsonl", *start, *lines)


def by_session(machine):
    machine.catch_up()
    rows = machine.rows("select session_id, sum(cost_usd) as cost from usage_events group by all")
    return {row["session_id"]: float(row["cost"]) for row in rows}


def tier(name):
    settings = {"service_tier": name}
    return codex_line("event_msg", type="thread_settings_applied", thread_settings=settings)


def turn(name):
    return codex_line("event_msg", type="task_started", turn_id=name)


def test_repeats_estimates_restarts_and_a_fork_give_four_calls(machine):
    machine.write(
        CODEX_LOG,
        *codex_start(),
        codex_line("event_msg", type="token_count", info=None),
        codex_snapshot(*FIRST),
        codex_snapshot(*FIRST, at="2026-05-04T12:01:00Z"),
        codex_snapshot(*SECOND),
        codex_snapshot(SECOND[0], (0, 0, 0)),
        codex_snapshot((3000, 0, 100), (3000, 0, 100)),
    )
    write_fork(machine, "child", *(codex_snapshot(*row) for row in (FIRST, SECOND, CHILDS_OWN)))

    assert by_session(machine) == {"parent": 0.0355, "child": 0.0085}
    assert machine.totals()["events"] == 4


@pytest.mark.parametrize("record_first", [True, False])
def test_a_record_and_its_twin_are_one_call_and_a_compaction_is_another(machine, record_first):
    at = "2026-09-10T08:00:05Z"
    record = codex_record("resp_x1", (20000, 15000, 1000), at=at)
    twin = codex_snapshot((20000, 15000, 1000), (20000, 15000, 1000), at=at)
    for usage in (record["payload"]["usage"], *twin["payload"]["info"].values()):
        usage |= {"cache_write_input_tokens": 4000, "reasoning_output_tokens": 600}
    machine.write(CODEX_LOG, *codex_start(model="gpt-5.6-terra"))
    for line in (record, twin) if record_first else (twin, record):
        machine.append(CODEX_LOG, line)
        assert machine.totals()["cost_usd"] == Decimal("0.027")
    machine.append(CODEX_LOG, codex_record("resp_x2", (21000, 19000, 2000), at=at))

    assert [event["cost_usd"] for event in machine.events()] == [
        Decimal("0.027"),
        Decimal("0.0318"),
    ]


def test_twins_pair_one_to_one(machine):
    again = ((20000, 16000, 1000), FIRST[1])
    lines = codex_record("r1", FIRST[1]), codex_snapshot(*FIRST), codex_snapshot(*again)
    machine.write(CODEX_LOG, *codex_start(), *lines)

    assert machine.totals()["events"] == 2


@pytest.mark.parametrize("copied_at", [NEXT_DAY, "2026-05-04T12:00:00Z"])
def test_inherited_usage_counts_once_on_the_parents_day_whenever_the_parent_arrives(
    machine, copied_at
):
    for name in ("a", "b", "c"):
        write_fork(machine, name, codex_snapshot(*FIRST, at=copied_at))
    assert {event["caveat"] for event in machine.events()} == {"parent_unknown"}

    machine.write(CODEX_LOG, *codex_start(), codex_snapshot(*FIRST))

    assert [(e["session_id"], e["day"]) for e in machine.events()] == [("parent", date(2026, 5, 4))]


def test_a_copy_without_the_parents_records_is_still_a_copy_two_forks_down(machine):
    machine.write(CODEX_LOG, *codex_start(), codex_record("r1", FIRST[1]), codex_snapshot(*FIRST))
    write_fork(machine, "grandchild", codex_snapshot(*FIRST), parent="child")
    machine.catch_up()
    write_fork(machine, "child")

    assert by_session(machine) == {"parent": 0.0145}


def test_siblings_may_make_equal_calls(machine):
    machine.write(CODEX_LOG, *codex_start(), codex_snapshot(*FIRST))
    for name in ("a", "b"):
        write_fork(machine, name, codex_snapshot(*FIRST), codex_snapshot(*SECOND))

    assert by_session(machine) == {"parent": 0.0145, "a": 0.012, "b": 0.012}


def test_with_no_parent_a_turn_older_than_the_thread_is_a_copy(machine):
    thread, older, newer = (f"019e000{n}-0000-7000-8000-000000000000" for n in (5, 1, 9))
    write_fork(
        machine, thread, turn(older), codex_snapshot(*FIRST), turn(newer), codex_snapshot(*SECOND)
    )

    assert by_session(machine) == {thread: 0.012}


def test_subagents_count_toward_the_root_thread(machine):
    machine.write(CODEX_LOG, *codex_start(), codex_snapshot(*FIRST))
    for name, parent in (("child", "parent"), ("grandchild", "child")):
        source = {"subagent": {"thread_spawn": {"parent_thread_id": parent}}}
        record = codex_record(name, SECOND[1], thread=name)
        write_fork(machine, name, record, parent=None, source=source, cwd="/elsewhere")

    events = machine.events()

    assert {(e["session_id"], e["project"]) for e in events} == {("parent", "/home/ana/shop")}
    assert sum(event["is_subagent"] for event in events) == 2


def test_an_opening_balance_is_never_a_call(machine):
    machine.write(CODEX_LOG, *codex_start(), codex_snapshot((9_000_000, 0, 90_000), SECOND[1]))
    write_fork(machine, "old", codex_snapshot(FIRST[0]), codex_snapshot(SECOND[0]), parent="gone")

    assert by_session(machine) == {"parent": 0.012, "old": 0.012}


def test_the_day_comes_from_the_event_and_not_the_folder(machine):
    machine.write(CODEX_LOG, *codex_start(), codex_snapshot(*FIRST))
    machine.catch_up()
    machine.append(CODEX_LOG, codex_snapshot(*SECOND, at="2026-08-01T10:00:00Z"))

    assert [(e["day"], e["model"]) for e in machine.events()][1] == (date(2026, 8, 1), "gpt-5.4")


def test_archiving_and_compressing_a_rollout_change_nothing(machine):
    lines = [*codex_start(), codex_snapshot(*FIRST)]
    plain = machine.write(CODEX_LOG, *lines)
    machine.catch_up()
    plain.unlink()
    frames = zstandard.compress(jsonl(*lines)), zstandard.compress(jsonl(codex_snapshot(*SECOND)))
    machine.write(".codex/archived_sessions/rollout-parent.jsonl.zst", *frames)

    assert by_session(machine) == {"parent": 0.0265}


def test_the_tier_comes_from_the_log_and_starts_with_the_next_turn(machine):
    machine.write(".codex/config.toml", b'service_tier = "fast"\n')
    machine.write(
        CODEX_LOG,
        *codex_start(),
        turn("1"),
        codex_snapshot(*FIRST, at="2026-05-04T12:01:00Z"),
        tier("priority"),
        codex_snapshot(*SECOND, at="2026-05-04T12:02:00Z"),
        turn("2"),
        codex_snapshot(*CHILDS_OWN, at="2026-05-04T12:03:00Z"),
    )

    assert [(event["speed"], float(event["cost_usd"])) for event in machine.events()] == [
        ("standard", 0.0145),
        ("standard", 0.012),
        ("fast", 0.017),
    ]


def test_turns_imported_from_another_agent_are_left_out(machine):
    machine.write(CODEX_LOG, *codex_start(), turn("external-import-turn-1"), codex_snapshot(*FIRST))

    assert machine.events() == []


def test_settings_that_name_no_tier_go_back_to_standard(machine):
    plain = codex_line("event_msg", type="thread_settings_applied", thread_settings={"model": "m"})
    fast = [tier("priority"), turn("1"), codex_snapshot(*FIRST, at="2026-05-04T12:01:00Z")]
    after = [plain, turn("2"), codex_snapshot(*SECOND, at="2026-05-04T12:02:00Z")]
    machine.write(CODEX_LOG, *codex_start(), *fast, *after)

    assert [event["speed"] for event in machine.events()] == ["fast", "standard"]
