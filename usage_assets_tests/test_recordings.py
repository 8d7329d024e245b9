"""Replay what real agents wrote in the lab, and hold the ledger to the stand-in service's bill."""

import json
import re

import msgspec
import pytest

from lab.agents import AGENTS
from lab.recording import recordings
from lab.script import PROMPT, TASK, Reply
from lab.scrub import scrub
from lab.verdict import countable, differences
from usage_assets.ledger.faults import unreadable

RECORDINGS = recordings()
# Known faults of the readers.
MISCOUNTED = {"claude/compaction", "claude/search"}


def cases(chosen):
    known = pytest.mark.xfail(reason="a known fault", strict=False)
    return [
        pytest.param(one, id=one.name, marks=[known] * (one.name in MISCOUNTED)) for one in chosen
    ]


@pytest.mark.parametrize("recording", cases(RECORDINGS))
def test_the_ledger_has_every_billed_token_that_the_agent_left_on_disk(machine, recording):
    recording.lay(machine.user_home)

    events = machine.events()

    assert differences(countable(recording), events) == []
    with machine.ledger() as ledger:
        assert unreadable(ledger) == []


def test_every_scenario_has_a_recording():
    scripted = {(name, scenario) for name, agent in AGENTS.items() for scenario in agent.scenarios}

    assert {(one.agent, one.scenario) for one in RECORDINGS} == scripted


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
