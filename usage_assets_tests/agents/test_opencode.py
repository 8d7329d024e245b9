from decimal import Decimal

import pytest

from usage_assets_tests.agents import records as r
from usage_assets_tests.agents.records import OPENCODE_DB, REFERENCE, figures, store

STORAGE = ".local/share/opencode/storage"


def test_the_reference_call_counts_once_in_the_oldest_session(machine):
    for session, message, later in (("ses_2", "msg_2", 60), ("ses_1", "msg_1", 0)):
        store(machine, OPENCODE_DB, "session", **r.opencode_session(session, later))
        store(machine, OPENCODE_DB, "message", **r.opencode_message(message, session_id=session))
        events = machine.events()

    assert figures(events) == [REFERENCE]
    assert (events[0]["session_id"], events[0]["project"]) == ("ses_1", r.CWD)


def test_reasoning_is_not_added_to_an_output_that_has_it(machine):
    for later, total in enumerate((13300, None)):
        tokens = r.OPENCODE_TOKENS | {"output": 300, "total": total}
        store(
            machine, OPENCODE_DB, "message", **r.opencode_message(f"m{later}", later, tokens=tokens)
        )

    assert figures(machine.events()) == [REFERENCE] * 2


def test_three_stores_of_one_message_are_one_call_and_compaction_is_another(machine):
    legacy = r.opencode_data(id="msg_1", sessionID="ses_1")
    r.document(machine, f"{STORAGE}/message/ses_1/msg_1.json", legacy)
    store(machine, OPENCODE_DB, "message", **r.opencode_message())
    second = {"role": None, "modelID": None, "providerID": None}
    second["model"] = {"id": "model-a", "providerID": "acme"}
    for id, later, type in (("msg_1", 0, "assistant"), ("msg_2", 9, "compaction")):
        row = r.opencode_message(id, later, **second)
        store(machine, OPENCODE_DB, "session_message", type=type, **row)

    assert figures(machine.events()) == [REFERENCE] * 2


@pytest.mark.parametrize("layout", ["database", "files"])
def test_steps_replace_a_message_that_was_read_before_them(machine, layout):
    if layout == "files":
        message = r.opencode_data(id="msg_1", sessionID="ses_1")
        r.document(machine, f"{STORAGE}/message/ses_1/msg_1.json", message)
    else:
        store(machine, OPENCODE_DB, "message", **r.opencode_message())
        store(machine, OPENCODE_DB, "message", **r.opencode_message("msg_9", 999, tokens=None))
    assert figures(machine.events()) == [REFERENCE]

    for id in ("prt_1", "prt_2"):
        step = r.opencode_step(id)
        if layout == "files":
            r.document(machine, f"{STORAGE}/part/msg_1/{id}.json", step["data"] | {"id": id})
        else:
            store(machine, OPENCODE_DB, "part", **step)

    assert figures(machine.events()) == [REFERENCE] * 2


def test_kilo_counts_a_subagents_cost_once(machine):
    for name, parent, cost, own in (("p", None, 0.028, 0.018), ("c", "ses_p", 0.01, 0.01)):
        store(machine, r.KILO_DB, "session", **r.opencode_session(f"ses_{name}", 0, parent))
        message = r.opencode_message(
            f"msg_{name}", bool(parent), f"ses_{name}", cost=cost, modelID="x"
        )
        store(machine, r.KILO_DB, "message", **message)
        store(machine, r.KILO_DB, "part", **r.opencode_step(f"prt_{name}", f"msg_{name}", cost=own))

    assert [
        (event["cost_usd"], event["cost_source"], event["session_id"], event["is_subagent"])
        for event in machine.events()
    ] == [
        (Decimal("0.018"), "reported", "ses_p", False),
        (Decimal("0.010"), "reported", "ses_p", True),
    ]


def store_version_2(machine, id, later, tokens=None):
    tokens = tokens or r.OPENCODE_TOKENS | {"total": None}
    content = [*r.TEXT, {"type": "tool", "name": "shell"}]
    row = r.opencode_message(id, later, role=None, tokens=tokens, content=content)
    store(machine, OPENCODE_DB, "session_message", type="assistant", **row)


def test_version_2_keeps_reasoning_apart_from_output_and_has_no_total(machine):
    store_version_2(machine, "msg_1", 0)

    events = machine.events()

    assert figures(events) == [REFERENCE]
    assert events[0]["tools_called"] == ["shell"]


def test_a_message_that_is_undone_after_it_was_read_does_not_come_back_in_the_total(machine):
    def total(calls):
        # With one title call, which only the total has.
        counters = {"input": 1000 * calls + 70, "output": 200 * calls + 5, "reasoning": 100 * calls}
        counters |= {"cache_read": 10000 * calls, "cache_write": 2000 * calls}
        row = r.opencode_session() | {f"tokens_{kind}": n for kind, n in counters.items()}
        store(machine, OPENCODE_DB, "session_v2", cost=0.018 * calls + 0.001, **row)

    store_version_2(machine, "msg_1", 1)
    total(1)
    machine.catch_up()
    with r.connect(machine, OPENCODE_DB) as database:
        database.execute("delete from session_message")
        database.commit()
    store_version_2(machine, "msg_2", 60)
    total(2)

    assert sorted(
        (event["input_tokens"], event["output_tokens"], event["cost_usd"], event["caveat"])
        for event in machine.events()
    ) == [(70, 5, Decimal("0.001"), "remainder"), *[(1000, 300, Decimal("0.018"), None)] * 2]


@pytest.mark.parametrize(
    ("model", "created", "counted"),
    [
        ("gpt-5", 1_760_000_000_000, (2000, 200)),
        ("gemini-2.5-pro", 1_760_000_000_000, (2000, 300)),
        ("claude-sonnet-4-5", 1_760_000_000_000, (12000, 200)),
        ("gpt-5", 1_768_000_000_000, (12000, 200)),
    ],
)
def test_early_releases_stored_each_vendors_counters_as_they_came(machine, model, created, counted):
    tokens = {"input": 12000, "output": 200, "reasoning": 100, "cache": {"read": 10000}}
    message = r.opencode_message(modelID=model, time={"created": created}, tokens=tokens)
    store(machine, OPENCODE_DB, "message", **message)

    [event] = machine.events()

    assert (event["input_tokens"], event["output_tokens"]) == counted
