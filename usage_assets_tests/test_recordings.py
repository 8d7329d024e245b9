"""Replay what real agents wrote in the lab, and hold the ledger to the stand-in service's bill."""

import json
import re

import msgspec
import pytest

from lab.agents import AGENTS
from lab.recording import recordings
from lab.script import PROMPT, TASK, Reply
from lab.scrub import scrub
from lab.shares import shares
from lab.verdict import countable, differences
from usage_assets.ledger.faults import unreadable
from usage_assets.readers.reader import installed_readers
from usage_assets_tests.agents.records import root
from usage_assets_tests.machine import CHECKOUT, Machine

RECORDINGS = recordings()


@pytest.fixture(scope="module")
def replayed(clean_environment, tmp_path_factory):
    """The events of each recording, by its name. Each has a home, and one load reads them all."""
    machine, roots = Machine(tmp_path_factory.mktemp("replay")), []
    with pytest.MonkeyPatch.context() as patch:
        for recording in RECORDINGS:
            home = Machine(machine.root / recording.name).activate(patch).user_home
            recording.lay(home)
            roots += [
                f"{root(provider, path.as_posix())}account = '{recording.name}'\n"
                for provider, reader in installed_readers()[0].items()
                for path in dict.fromkeys(reader.roots())
                if path.exists()
            ]
        machine.activate(patch).configure("".join(roots))
        events = machine.events()
        with machine.ledger() as ledger:
            assert unreadable(ledger) == []
    return {one.name: [e for e in events if e["account"] == one.name] for one in RECORDINGS}


@pytest.mark.parametrize("recording", RECORDINGS, ids=lambda one: one.name)
def test_the_ledger_has_every_billed_token_that_the_agent_left_on_disk(replayed, recording):
    assert differences(countable(recording), replayed[recording.name]) == []


@pytest.mark.parametrize("purpose", ["subagent", "compaction"])
def test_side_calls_are_marked_and_count_toward_their_session(replayed, purpose):
    for recording in recordings(scenario=purpose):
        events = replayed[recording.name]
        billed = [call for call in countable(recording) if call.purpose == purpose]
        marked = [event for event in events if event["thread_kind"] == purpose]

        assert purpose in {call.purpose for call in recording.bill}, recording.name
        assert sum(call.cache_read_tokens for call in billed) == sum(
            event["cache_read_tokens"] for event in marked
        ), recording.name
        # Goose does not log which session a title is for.
        assert len({event["session_id"] for event in events} - {"titles"}) == 1, recording.name


def test_a_fork_does_not_take_over_its_parents_calls(replayed):
    # Goose numbers its sessions by the day, so its runs share ids in this one ledger.
    for recording in (one for one in recordings(scenario="fork") if one.agent != "goose"):
        assert len({e["session_id"] for e in replayed[recording.name]}) == 2, recording.name


def test_telemetry_alone_has_every_call_that_ended(machine):
    runs = [one for one in RECORDINGS if one.telemetry.records and not AGENTS[one.agent].drives]
    machine.configure(root("otel", "~"))
    for number, run in enumerate(runs):
        run.telemetry.write(machine.user_home / f"{number}.json")
    billed = [call for run in runs for call in run.bill if call.purpose != "killed"]

    events = machine.events()

    assert {run.agent for run in runs} == {"claude", "codex", "gemini"}
    assert differences(billed, events) == []
    assert len(events) == len(billed)


def test_every_scenario_has_a_recording():
    scripted = {(name, scenario) for name, agent in AGENTS.items() for scenario in agent.scenarios}

    assert {(one.agent, one.scenario) for one in RECORDINGS} == scripted


def test_the_docs_give_the_shares_that_the_recordings_show():
    assert shares(RECORDINGS) in (CHECKOUT / "docs/agents.md").read_text(encoding="utf-8")


def test_no_recording_has_text_or_a_path_of_the_machine_that_made_it():
    for recording in RECORDINGS:
        whole = msgspec.json.encode(recording).decode()

        assert not [text for text in (PROMPT, TASK, Reply().text, "You are") if text in whole]
        assert set(re.findall(r'"(?:file://)?(/\w+/\w+)', whole)) <= {"/home/dev"}, recording.name


def test_scrubbing_keeps_only_what_is_allowed():
    record = {
        "requestId": "req_1",
        "usage": {"input_tokens": 5},
        "cwd": "/home/dev/beakers",
        "text": "Hello",
        "name": "two words",
        "id": "/home/someone/else",
        "a sentence as a key": 1,
        "data": json.dumps({"model": "m", "title": "Secret"}),
        "attributes": [{"key": "prompt", "value": {"stringValue": "Secret"}}],
    }

    assert scrub(record) == {
        "requestId": "req_1",
        "usage": {"input_tokens": 5},
        "cwd": "/home/dev/beakers",
        "text": "-",
        "name": "-",
        "id": "-",
        "data": '{"model":"m","title":"-"}',
        "attributes": [{"key": "prompt", "value": {"stringValue": "-"}}],
    }
