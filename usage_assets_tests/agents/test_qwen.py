import shutil

import pytest

from lab.recording import recordings
from lab.verdict import countable, differences
from usage_assets_tests.agents import records as r


@pytest.mark.parametrize(("tool_calls", "inputs"), [(0, [10000, 900]), (3, [10000])])
def test_a_total_adds_internal_calls_unless_it_mixes_sessions(machine, tool_calls, inputs):
    machine.write(r.QWEN_LOG, r.qwen_telemetry())
    total = {"inputTokens": 41000, "cachedTokens": 30100, "outputTokens": 650}
    total |= {"thoughtsTokens": 200, "totalTokens": 41650}
    run = {"sessionId": "s9", "startTime": r.MILLIS - 5, "timestamp": r.MILLIS + 5}
    run |= {"models": {"qwen3-coder-plus": total}, "tools": {"totalCalls": tool_calls}}
    machine.write(".qwen/usage_record.jsonl", run)

    assert [event["input_tokens"] for event in machine.events()] == inputs


def test_calls_outlive_a_deleted_chat_and_count_once_if_it_is_restored(machine):
    [recording] = recordings("qwen", "fork")
    recording.lay(machine.user_home)
    shutil.rmtree(machine.user_home / ".qwen/projects")
    assert differences(countable(recording), machine.events()) == []

    recording.lay(machine.user_home)

    assert differences(countable(recording), machine.events()) == []


def test_the_runtime_folder_in_the_settings_is_read(machine):
    r.document(machine, ".qwen/settings.json", {"advanced": {"runtimeOutputDir": "~/run"}})
    machine.write("run/projects/shop/chats/s9.jsonl", r.qwen_telemetry())

    assert machine.totals()["input_tokens"] == 10000
