from decimal import Decimal
from hashlib import sha256

from usage_assets_tests.logs import (
    CLAUDE_LOG,
    GEMINI_LOG,
    claude_call,
    gemini_call,
    gemini_header,
)

DOCUMENT = GEMINI_LOG.removesuffix("l")


def test_cache_reads_are_charged_once_and_rewound_calls_were_still_paid_for(machine):
    machine.write(
        GEMINI_LOG,
        gemini_header(),
        gemini_call("m2"),
        gemini_call("m2") | {"toolCalls": [{"id": "c1", "name": "read_file"}]},
        {"$rewindTo": "m2"},
        gemini_call("m4", input=13000, cached=12000, output=100, thoughts=0),
    )

    first, second = machine.events()

    assert (first["input_tokens"], first["output_tokens"]) == (4000, 1000)
    assert (first["cost_usd"], second["cost_usd"]) == (Decimal("0.016"), Decimal("0.00375"))


def test_documents_logs_checkpoints_and_imports_share_their_calls(machine):
    bad = gemini_call("bad", at="yesterday")
    machine.write(DOCUMENT, gemini_header(messages=[gemini_call("m1"), bad, gemini_call("m2")]))
    machine.write(
        GEMINI_LOG,
        gemini_header("a-later-import", startTime="2026-06-01T00:00:00Z"),
        {"$set": {"messages": [gemini_call("m1"), gemini_call("m3")]}},
        gemini_call("m2") | {"tokens": None},
    )

    assert [event["session_id"] for event in machine.events()] == ["g-1", "g-1", "a-later-import"]


def test_a_document_caught_mid_write_keeps_its_earlier_calls(machine):
    path = machine.write(DOCUMENT, gemini_header(messages=[gemini_call()]))
    before = machine.events()

    path.write_bytes(path.read_bytes()[:-30])

    assert machine.events() == before != []


def test_files_that_yield_no_calls_are_named(machine):
    machine.write(GEMINI_LOG, {"format": "a future one"})

    assert "session-1.jsonl" in machine.invoke("doctor", "--format", "json").stdout


def test_a_subagent_counts_toward_the_session_of_its_folder(machine):
    machine.write(".gemini/tmp/shop/.project_root", b"/home/ana/shop\n")
    machine.write(".gemini/tmp/shop/chats/g-1/sub.jsonl", gemini_header("sub"), gemini_call())

    [event] = machine.events()

    assert (event["session_id"], event["project"]) == ("g-1", "/home/ana/shop")
    assert event["is_subagent"]


def test_a_hashed_project_is_named_once_another_agent_has_worked_there(machine):
    digest = sha256(b"/home/ana/shop").hexdigest()
    machine.write(GEMINI_LOG, gemini_header(projectHash=digest), gemini_call())
    assert machine.events()[0]["project"] == f"sha256:{digest}"

    machine.write(CLAUDE_LOG, claude_call())

    assert {event["project"] for event in machine.events()} == {"/home/ana/shop"}


def test_an_empty_reply_borrows_the_earlier_model_and_says_so(machine):
    machine.write(GEMINI_LOG, gemini_header(), gemini_call("m1"), gemini_call("m2", model=None))

    assert [(event["model"], event["caveat"]) for event in machine.events()] == [
        ("gemini-2.5-pro", None),
        ("gemini-2.5-pro", "model_guessed"),
    ]


def test_only_what_the_user_typed_is_a_prompt(machine):
    parts = [
        ("00.000", {"text": "<session_context>..."}),
        ("01.000", {"text": "typed"}),
        ("02.000", {"functionResponse": {"name": "read_file"}}),
        ("03.000", {"text": "<state_snapshot>..."}),
        ("03.001", {"text": "typed, and written again by the compaction"}),
        ("09.000", {"text": "typed"}),
    ]
    lines = [
        {"id": at, "timestamp": f"2026-05-04T12:00:{at}Z", "type": "user", "content": [part]}
        for at, part in parts
    ]
    machine.write(GEMINI_LOG, gemini_header(), *lines)
    machine.catch_up()

    assert machine.rows("select prompts from session_prompts") == [{"prompts": 2}]


def test_an_imported_session_does_not_repeat_its_sources_prompts(machine):
    typed = {"type": "user", "content": "hello"}
    old = typed | {"id": "old", "timestamp": "2026-05-04T11:00:00Z"}
    note = {"id": "import-1", "type": "info", "timestamp": "2026-05-04T12:00:00Z"}
    new = typed | {"id": "new", "timestamp": "2026-05-04T12:00:09Z"}
    machine.write(GEMINI_LOG, gemini_header(), note, old, new)
    machine.catch_up()

    assert machine.rows("select prompts from session_prompts") == [{"prompts": 1}]
