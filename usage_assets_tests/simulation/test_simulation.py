"""By whatever routes and in whatever order the facts come, a ledger equals the bill."""

import pytest

from usage_assets_tests.simulation import stories
from usage_assets_tests.simulation.shapes import SHAPES
from usage_assets_tests.simulation.stories import Author, failure, shrink, told

# Stories that have found a fault. They are played as one, since an ending is most of the cost.
KEPT = {
    "a gateway's call is pushed, forked and exported": """
        begin ana-1 claude_fork-33661
        export claude_fork-33661 central with-ids named
    """,
    "a void is put on a fork's copy before the parent arrives": """
        begin ana-1 codex_fork-200
        write codex_fork-200 fork 9
        void ana-1 codex_fork-200/0
    """,
    "unpushed calls pass through a new central install, and their owner leaves": """
        begin bo-1 gemini-600
        push bo-1
        write gemini-600 gemini 9
        load bo-1
        import central bo-1
        import ana-1 central
        remove_person bo
        import central bo-1
    """,
    "a laptop imports another person's telemetry of a day that it has imported": """
        begin ana-1 ccusage_day-24420
        begin bo-1 ccusage_day-32000
        export ccusage_day-32000 central with-ids named
        load central
        import ana-1 central
    """,
    "a row of a database changes after the clock has gone back": """
        begin ana-1 goose-300
        write goose-300 goose 2
        load ana-1
        set_clock ana-1 -5
    """,
    "a gateway has a call that is in no log, after the last one that is": """
        begin ana-1 claude_fork-1111
        proxy claude_fork-1111 named
    """,
}
STORIES = {f"seed {seed}": Author(seed).story() for seed in range(4)}
STORIES["a people file changes, and meets a loss, an import and a removal"] = [
    *("begin ana-1 claude-100", "begin bo-1 claude-200", "push ana-1", "push bo-1"),
    *(
        "reorganize central web",
        "import ana-1 central",
        "reorganize central data",
        "lose_warehouse central",
    ),
    *("remove_person bo", "import central ana-1", "trust ana-1", "trust bo-1"),
]
STORIES["a row of a database last changes under a slow clock"] = [
    *("begin ana-1 goose-300", "write goose-300 goose 1", "load ana-1", "set_clock ana-1 -5"),
    *("write goose-300 goose 2", "set_clock ana-1 0"),
]
STORIES["a laptop with an imported day imports the same calls under an alias"] = [
    *("begin bo-1 ccusage_day-29030", "proxy ccusage_day-29030 by-address"),
    *("write ccusage_day-29030 proxy 9", "load central", "import bo-1 central"),
]
STORIES["only the laptop's own record of a call has its branch"] = [
    *("begin bo-1 claude_pull_request-29581", "proxy claude_pull_request-29581 named"),
    *("load central", "import bo-1 central", "write claude_pull_request-29581 later 1"),
]
STORIES["kept"] = [line for story in KEPT.values() for line in story.strip().split("\n")]
for number, shape in enumerate(SHAPES, start=500):
    name = f"{shape}-{number}1"
    STORIES["kept"] += [f"begin ana-1 {name}", f"export {name} central with-ids by-address"]


@pytest.mark.parametrize("name", STORIES)
def test_every_ledger_with_all_the_facts_equals_the_bill(name):
    if wrong := failure(STORIES[name]):
        pytest.fail(told(*shrink(STORIES[name], wrong)), pytrace=False)


def test_a_failure_shrinks_to_the_steps_that_cause_it(monkeypatch):
    story = [*Author(0).story(), "restore ana-9"]
    cause = [story[0], "restore ana-9"]
    monkeypatch.setattr(stories, "failure", lambda lines: set(cause) <= set(lines) and "wrong")

    assert shrink(story, "wrong") == (cause, "wrong")
