"""A session's total that grows counts as differences, each on its own day and model."""

from usage_assets_tests.agents import records as r

DAY = 86_400


def steps(machine):
    return [(e["day"].day, e["model"], e["input_tokens"]) for e in machine.events()]


def droid(machine, later, model, tokens):
    path = ".factory/sessions/shop/u-1"
    reply = {"type": "message", "timestamp": r.iso(later), "message": {"role": "assistant"}}
    machine.append(f"{path}.jsonl", reply)
    r.document(
        machine, f"{path}.settings.json", {"model": model, "tokenUsage": {"inputTokens": tokens}}
    )
    return steps(machine)


def test_a_resumed_droid_session_leaves_its_past_alone(machine):
    first = droid(machine, 0, "small", 9000)

    assert droid(machine, DAY, "large", 9000) == first == [(28, "small", 9000)]
    assert droid(machine, 2 * DAY, "large", 9005) == [*first, (30, "large", 5)]
    machine.catch_up(force=True)
    assert steps(machine) == [*first, (30, "large", 5)]


def test_goose_keeps_what_it_had_counted_when_it_begins_to_itemize(machine):
    r.store(machine, r.GOOSE_DB, "sessions", **r.goose_session())
    machine.catch_up()
    later = {"updated_at": "2026-05-30 21:00:00", "model_config_json": {"model_name": "model-b"}}
    r.store(machine, r.GOOSE_DB, "sessions", **r.goose_session(4) | later)
    call = r.goose_call() | {"created_timestamp": r.SECONDS + DAY}
    r.store(machine, r.GOOSE_DB, "usage_ledger", **call)

    assert steps(machine) == [(28, "model-a", 1000), (29, "model-a", 1000), (30, "model-b", 2000)]
    assert [float(e["reported_cost_usd"]) for e in machine.events()] == [0.018, 0.018, 0.036]


def test_each_reading_of_a_hermes_model_adds_its_difference(machine):
    for factor in (1, 3):
        usage = r.hermes_usage(last_seen=r.SECONDS + factor * DAY, **r.counters(factor))
        r.store(machine, r.HERMES_DB, "sessions", **r.hermes_session(factor))
        r.store(machine, r.HERMES_DB, "session_model_usage", **usage)
        counted = steps(machine)

    assert counted == [(29, "model-a", 1000), (31, "model-a", 2000)]
