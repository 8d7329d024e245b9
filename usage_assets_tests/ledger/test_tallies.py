"""Claude Code's own running totals, and the calls that it makes outside the conversation."""

from itertools import permutations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lab.recording import recordings
from usage_assets_tests.logs import CLAUDE_LOG, claude_call, claude_totals
from usage_assets_tests.machine import Machine

OPUS, HAIKU = "claude-opus-4-6", "claude-haiku-4-5"
FOLDER = ".claude/projects/-home-ana-shop"


def day(number, minute=0):
    return f"2026-05-{number:02}T12:{minute:02}:00.000Z"


def remainders(machine):
    return sorted(
        (event["session_id"], event["day"].day, event["model"], event["input_tokens"])
        for event in machine.events()
        if event["caveat"] == "remainder"
    )


@pytest.mark.parametrize(
    ("agent", "scenario", "threads"),
    [
        ("claude", "compaction", {("main", None), ("compaction", None)}),
        ("claude", "search", {("main", None), ("unlogged", None)}),
        ("claude", "subagent", {("main", None), ("subagent", "Explore")}),
        ("codex", "compaction", {("main", None), ("compaction", None)}),
    ],
)
def test_each_call_says_which_kind_of_thread_made_it(machine, agent, scenario, threads):
    recordings(agent, scenario)[0].lay(machine.user_home)

    assert {(e["thread_kind"], e["subagent_type"]) for e in machine.events()} == threads


def test_each_reading_adds_what_is_new_on_its_own_day_and_model(machine):
    machine.write(CLAUDE_LOG, claude_call("A"), claude_totals({OPUS: 1000, HAIKU: 70}))
    assert remainders(machine) == [("s1", 4, HAIKU, 70)]

    machine.append(CLAUDE_LOG, claude_call("B", at=day(9)))
    assert remainders(machine) == [("s1", 4, HAIKU, 70)]

    machine.append(CLAUDE_LOG, claude_totals({f"{OPUS}[1m]": 1005, OPUS: 1000, HAIKU: 100}))
    assert remainders(machine) == [("s1", 4, HAIKU, 70), ("s1", 9, HAIKU, 30), ("s1", 9, OPUS, 5)]


def test_a_subagents_log_that_comes_late_takes_the_place_of_the_remainder(machine):
    machine.write(CLAUDE_LOG, claude_call("A"), claude_totals({OPUS: 2000}))
    before = machine.totals()

    late = claude_call("B", at=day(4, 30), isSidechain=True)
    machine.write(f"{FOLDER}/s1/subagents/agent-1.jsonl", late)

    assert machine.totals() == before
    assert remainders(machine) == []


def test_a_side_questions_copy_of_a_call_does_not_hide_the_remainder(machine):
    machine.write(CLAUDE_LOG, claude_call("A"), claude_totals({OPUS: 1300}))
    copy = claude_call("A", isSidechain=True, requestId="req_side")
    machine.write(f"{FOLDER}/s1/subagents/agent-1.jsonl", copy)

    assert remainders(machine) == [("s1", 4, OPUS, 300)]


def test_a_gateway_that_answers_under_another_name_is_not_counted_twice(machine):
    calls = [claude_call(name, model="glm-5") for name in "AB"]
    machine.write(CLAUDE_LOG, *calls, claude_totals({OPUS: 1000, HAIKU: 1040}))

    assert machine.totals()["input_tokens"] == 2040


def test_calls_from_before_the_total_began_do_not_hide_its_remainder(machine):
    resumed = claude_totals({OPUS: 1200}, start=1_778_000_000_000)
    machine.write(CLAUDE_LOG, claude_call("A"), claude_call("B", at=day(9)), resumed)

    assert remainders(machine) == [("s1", 9, OPUS, 200)]


def forks(start):
    def fork(name, at, total):
        copied = claude_call("A", sessionId=name)
        own = claude_call(name, at=at, sessionId=name)
        return [copied, own, claude_totals({OPUS: total}, name, start)]

    return {
        "s1": [claude_call("A"), claude_totals({OPUS: 1300}, start=start)],
        "s2": fork("s2", day(5), 2300),
        "s3": fork("s3", day(6), 7300),
    }


@pytest.mark.parametrize(
    ("start", "order"),
    [(None, ("s1", "s2", "s3")), *((5, order) for order in permutations(["s1", "s2", "s3"]))][::2],
)
def test_a_forks_total_goes_on_from_its_parents(machine, start, order):
    for name in order:
        machine.write(f"{FOLDER}/{name}.jsonl", *forks(start)[name])
        machine.catch_up()

    assert remainders(machine) == [("s1", 4, OPUS, 300), ("s3", 6, OPUS, 5000)]


def test_a_fork_does_not_count_again_a_parent_that_left_no_total(machine):
    machine.write(CLAUDE_LOG, claude_call("A"), claude_call("B", isSidechain=True))
    copied = claude_call("A", sessionId="s2", forkedFrom={"sessionId": "s1"})
    own = claude_call("C", at=day(5), sessionId="s2")
    machine.write(f"{FOLDER}/s2.jsonl", copied, own, claude_totals({OPUS: 3000}, "s2"))

    assert machine.totals()["input_tokens"] == 3000


def test_a_fork_leaves_its_parents_calls_and_prompts_with_the_parent(machine):
    recordings("claude", "fork")[0].lay(machine.user_home)

    first, second, third = (event["session_id"] for event in machine.events())

    prompts = {row["session_id"]: row["prompts"] for row in machine.rows("from session_prompts")}
    assert first != second == third
    assert prompts == {first: 1, second: 2}


@settings(max_examples=4)
@given(st.lists(st.tuples(st.integers(0, 9), st.integers(0, 500)), min_size=2, max_size=8))
def test_any_tree_of_resumes_and_forks_sums_to_what_was_billed(tmp_path_factory, runs):
    files, totals, billed = {}, {}, 0
    for number, (choice, unlogged) in enumerate(runs):
        parent = sorted(files)[choice % len(files)] if files else None
        name = parent if parent and choice < 4 else f"s{number}"
        lines = files.get(parent, [])
        if name != parent:
            lines = [line | {"sessionId": name} for line in lines if line["type"] == "assistant"]
        totals[name] = totals.get(parent, 0) + 1000 + unlogged
        call = claude_call(str(number), at=day(number + 1), sessionId=name)
        files[name] = [*lines, call, claude_totals({OPUS: totals[name]}, name)]
        billed += 1000 + unlogged
    with pytest.MonkeyPatch.context() as patch:
        machine = Machine(tmp_path_factory.mktemp("tree")).activate(patch)
        for name, lines in files.items():
            machine.write(f"{FOLDER}/{name}.jsonl", *lines)

        assert machine.totals()["input_tokens"] == billed
