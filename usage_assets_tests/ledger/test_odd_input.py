"""One odd field, record, folder or rule costs nothing but itself."""

import json
import os
from dataclasses import replace

import pytest
import zstandard

from usage_assets.ledger.derive.events import Changes
from usage_assets.load import load
from usage_assets.readers import projects
from usage_assets.readers.reader import installed_readers
from usage_assets_tests import logs
from usage_assets_tests.ledger.test_damaged_logs import faults
from usage_assets_tests.logs import CLAUDE_LOG, CODEX_LOG, claude_call
from usage_assets_tests.machine import jsonl


def test_a_field_of_another_type_does_not_cost_its_call(machine):
    machine.write(
        CLAUDE_LOG,
        claude_call("A", gitBranch={"name": "main"}, data=[1], forkedFrom="s0"),
        claude_call("B", body={"content": [7, {"name": ["x"]}], "stop_details": "none"}),
        claude_call("C", usage={"iterations": {}, "server_tool_use": 0}),
        *(claude_call("D", uuid=uuid, body={"id": 12345}) for uuid in "xy"),
    )

    assert [(float(e["cost_usd"]), e["caveat"]) for e in machine.events()] == [
        (0.03, "odd_field")
    ] * 4
    assert faults(machine) == {}


def test_usage_of_another_type_is_reported_and_never_half_counted(machine):
    machine.write(
        CLAUDE_LOG,
        claude_call("A", body={"usage": "none"}),
        claude_call("B"),
        claude_call("C", usage={"input_tokens": {"text": 5}}),
    )

    assert (machine.totals()["events"], faults(machine)) == (1, {"s1.jsonl": 2})


def test_an_odd_header_still_names_a_forks_parent(machine):
    call = logs.codex_snapshot((100, 0, 10), (100, 0, 10))
    machine.write(CODEX_LOG, *logs.codex_start(), call)
    fork = logs.codex_start("child", forked_from_id="parent", git="main")
    machine.write(".codex/sessions/rollout-child.jsonl", *fork, call)

    assert machine.totals()["events"] == 1


def test_an_odd_message_of_a_document_counts(machine):
    chat = logs.gemini_header(messages=[logs.gemini_call() | {"toolCalls": {}}])
    machine.write(logs.GEMINI_LOG.removesuffix("l"), json.dumps(chat).encode())

    assert machine.totals()["events"] == 1


def test_extreme_values_stop_no_load(machine):
    most = dict.fromkeys(("input_tokens", "output_tokens", "cache_read_input_tokens"), 10**13)
    most["server_tool_use"] = {"web_search_requests": 10**13}
    texts = ["", " ", "a\0b", "'\"\\", "-fast", "([", "/", "/x" * 3000, "\N{ROCKET}"]
    machine.write(
        CLAUDE_LOG,
        claude_call("most", usage=most, at="2999-12-31T23:59:59Z"),
        *(
            claude_call(f"{n}{t}", model=t, sessionId=t, cwd=t, usage={"speed": t})
            for n, t in enumerate(texts)
        ),
    )

    # The first is more than any model could use, and is set aside.
    assert machine.totals()["events"] == len(texts)
    assert len(machine.rows("from impossible_calls")) == 1
    assert machine.catch_up(force=True) == Changes()


def test_a_compressed_log_that_is_cut_short_is_reported(machine):
    records = (logs.codex_record(f"r{n}", (100 + n, 0, 1)) for n in range(2))
    first, second = (zstandard.compress(jsonl(*logs.codex_start(), r)) for r in records)
    log = machine.write(f"{CODEX_LOG}.ZST", first, second[:-5])
    assert machine.totals()["events"] == 1
    assert faults(machine) == {log.name: "the Zstandard data is cut short"}

    log.write_bytes(first + second)

    assert (machine.totals()["events"], faults(machine)) == (2, {})


def test_a_reused_response_id_counts_the_same_in_steps_and_at_once(machine):
    machine.write(CODEX_LOG, *logs.codex_start(), logs.codex_record("resp_7", (100, 0, 1)))
    machine.catch_up()
    machine.append(CODEX_LOG, logs.codex_record("resp_7", (200, 0, 2)))

    assert len({event["event_id"] for event in machine.events()}) == 2
    assert machine.catch_up(force=True) == Changes()


def test_a_file_under_two_roots_is_read_once_for_the_first(machine):
    machine.write(CLAUDE_LOG, claude_call())
    machine.configure(f'[[roots]]\nprovider = "claude"\npath = "~/{CLAUDE_LOG}"\naccount = "work"')

    assert [event["account"] for event in machine.events()] == ["work"]
    with machine.ledger() as ledger:
        assert load(ledger).read.files == 0


@pytest.mark.parametrize("failure", ["null", "model::integer::varchar"])
def test_rules_that_fail_on_one_call_count_the_others(machine, monkeypatch, failure):
    readers, _ = installed_readers()
    rules = f"select *, if(model = 'odd', {failure}, message_id) as call_id from messages"
    monkeypatch.setitem(readers, "claude", replace(readers["claude"], rules=rules))
    machine.write(CLAUDE_LOG, claude_call("A"), claude_call("B", model="odd"), claude_call("C"))

    assert machine.totals()["events"] == 2
    assert "its counting rules failed" in faults(machine)[None]


@pytest.mark.parametrize("target", ["link", os.fsdecode(b"caf\xe9")])
def test_a_worktree_behind_an_odd_link_stops_no_load(machine, target):
    (machine.user_home / "link").symlink_to(target)
    worktree = machine.write("tree/.git", b"gitdir: ../link/.git/worktrees/tree").parent
    machine.write(CLAUDE_LOG, claude_call(cwd=str(worktree)))

    assert machine.totals()["events"] == 1


def test_one_windows_folder_is_one_project_however_its_drive_is_spelt():
    spellings = [r"c:\shop", "C:\\shop\\", r"\\?\C:\shop"]

    assert {projects.resolve(cwd).path for cwd in spellings} == {r"C:\shop"}


@pytest.mark.parametrize(
    ("remote", "repository"),
    [
        ("https://ana:se/cret@example.com/acme/shop", None),
        ("ana@nas:/home/ana/git/shop.git", "nas/git/shop"),
        ("ssh://mini:22/Users/ana/shop", "mini/shop"),
        ("git@example.com:home/shop.git", "example.com/home/shop"),
    ],
)
def test_a_repositorys_name_holds_no_password_or_home_folder(machine, remote, repository):
    config = machine.write("shop/.git/config", f'[remote "origin"]\nurl = {remote}'.encode())

    assert projects.resolve(str(config.parents[1])).repository == repository
