import gzip

import pytest

from usage_assets_tests.agents import records as r
from usage_assets_tests.agents.records import REFERENCE, figures
from usage_assets_tests.machine import jsonl

OMP = ".omp/agent/sessions/-shop/2026-05-28T20-26-31-000Z_s-1"


def usage(**counters):
    return r.pi_call()["message"]["usage"] | counters


def test_the_folder_in_pis_settings_is_read(machine):
    r.document(machine, ".pi/agent/settings.json", {"sessionDir": "~/talks"})
    machine.write("talks/a.jsonl", r.pi_header(), r.pi_call())

    assert figures(machine.events()) == [REFERENCE]


def test_a_compaction_is_taken_to_use_the_model_that_last_answered(machine):
    chosen = {"type": "model_change", "provider": "acme", "modelId": "another"}
    compaction = {"type": "compaction", "timestamp": r.iso(1), "usage": usage()}
    machine.write(".pi/agent/sessions/a.jsonl", r.pi_header(), chosen, r.pi_call(), compaction)

    assert figures(machine.events()) == [REFERENCE] * 2


def test_a_side_calls_name_is_kept_only_if_it_is_one_word(machine):
    entries = [
        {"type": "usage", "kind": kind, "timestamp": r.iso(later), "usage": usage()}
        for later, kind in enumerate(("cache_warm", f"about {r.MARKER}"))
    ]
    machine.write(".pi/agent/sessions/a.jsonl", r.pi_header(), *entries)

    assert [event["thread_kind"] for event in machine.events()] == ["cache_warm", "helper"]


@pytest.mark.parametrize(
    "path",
    [
        ".omp/profiles/work/agent/sessions/-shop/a.jsonl",
        ".local/share/omp/sessions/-shop/a.jsonl",
        ".omp/agent/archive/sessions/-shop/a.jsonl.gz",
    ],
)
def test_omps_profiles_and_archives_are_read(machine, path):
    lines = jsonl(r.pi_header(), r.pi_call())
    machine.write(path, gzip.compress(lines) if path.endswith(".gz") else lines)

    assert figures(machine.events()) == [REFERENCE]


def test_omps_subagents_count_toward_their_parent(machine):
    machine.write(f"{OMP}.jsonl", r.pi_header(), r.pi_call())
    start = {"type": "session_init", "agent": "scout", "task": r.MARKER}
    header = r.pi_header("sub", 1, parentSession=f"{OMP}.jsonl")
    machine.write(f"{OMP}/0-Scout.jsonl", header, start, r.pi_call(2))

    assert [
        (event["session_id"], event["thread_id"], event["is_subagent"], event["subagent_type"])
        for event in machine.events()
    ] == [("s-1", "s-1", False, None), ("s-1", "sub", True, "scout")]


def test_omps_tier_holds_for_its_vendor_until_it_is_changed_or_refused(machine):
    def tier(value):
        return {"type": "service_tier_change", "serviceTier": value}

    machine.write(
        f"{OMP}.jsonl",
        r.pi_header(),
        tier({"openai": "priority"}),
        r.pi_call(1, provider="openai-codex"),
        r.pi_call(2, provider="anthropic"),
        tier("claude-only"),
        r.pi_call(3, provider="anthropic"),
        r.pi_call(4, provider="anthropic", disabledFeatures=["priority"]),
        tier(None),
        r.pi_call(5, provider="anthropic"),
    )

    speeds = [event["speed"] for event in machine.events()]
    assert speeds == ["fast", "standard", "fast", "standard", "standard"]


def test_omps_own_counters_are_billed(machine):
    counters = usage(
        orchestration={"input": 50, "output": 7}, cttl={"ephemeral1h": 900}, server={"webSearch": 2}
    )
    machine.write(f"{OMP}.jsonl", r.pi_header(), r.pi_call(usage=counters))

    [event] = machine.events()

    kinds = ("input_tokens", "output_tokens", "cache_create_1h_tokens", "web_searches")
    assert [event[kind] for kind in kinds] == [1050, 307, 900, 2]
