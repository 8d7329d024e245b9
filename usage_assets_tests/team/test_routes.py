"""A call counts once, and a decision holds, by whatever routes they reach a ledger."""

import json
import shutil

import pytest

from usage_assets_tests import logs
from usage_assets_tests.agents import records as r
from usage_assets_tests.daily.test_import import day, take
from usage_assets_tests.logs import CLAUDE_LOG, claude_call

OPUS = "claude-opus-4-6"


def inputs(machine):
    return sorted(event["input_tokens"] for event in machine.events())


def voids(machine):
    return json.loads(machine.invoke("void", "--format", "json").stdout)


def codex(laptop):
    """A push disguises the id of such a call."""
    laptop.write(logs.CODEX_LOG, *logs.codex_start(), logs.codex_snapshot((700, 0, 10)))
    return laptop


def test_a_pushed_and_an_imported_copy_are_one_call_under_the_laptops_id(team):
    [own] = codex(laptop := team.laptop("ana")).events()
    laptop.invoke("push", team.uri)
    [pushed] = team.central().events()

    team.central().invoke("import", laptop.home.path)

    assert pushed["event_id"] != own["event_id"]
    assert [(e["event_id"], e["person"]) for e in team.central().events()] == [
        (own["event_id"], "ana")
    ]


@pytest.mark.parametrize("options", [[], ["--session"]])
def test_a_void_and_its_undoing_travel_by_push_without_their_reason(team, options):
    [event] = codex(laptop := team.laptop("ana")).events()
    name = event["session_id" if options else "event_id"]
    laptop.invoke("void", *options, name, "--reason", r.MARKER)
    laptop.invoke("push", team.uri)
    assert inputs(team.central()) == []
    assert r.MARKER not in str(team.rows())
    stale = shutil.copytree(team.central().home.path, team.root / "stale")

    team.laptop("ana").invoke("void", "--undo", *options, name)
    team.laptop("ana").invoke("push", team.uri)
    team.central().invoke("import", stale)

    assert (inputs(team.central()), voids(team.central())) == ([700], [])


def test_a_laptop_cannot_void_what_somebody_else_has_pushed(team):
    codex(team.laptop("ana")).invoke("push", team.uri)
    team.central().catch_up()
    bo = team.laptop("bo")
    bo.invoke("import", team.root / "central/data")
    bo.invoke("void", bo.events()[0]["event_id"])
    bo.invoke("push", team.uri)

    assert (inputs(bo), inputs(team.central())) == ([], [700])


@pytest.mark.parametrize("first", ["pi", "note", "export"])
def test_a_void_follows_its_call_when_the_agents_own_record_arrives(machine, first):
    call, usage = claude_call(at=r.iso()), {"input": 1000, "output": 1000}
    machine.configure(r.root("otel", "~/otel"))
    (machine.user_home / "otel").mkdir()
    export = {"event.name": "api_request", "session.id": "s1", "request_id": call["requestId"]}
    export |= {"input_tokens": 1000, "output_tokens": 1000}
    machine.write(
        *{
            "pi": (".pi/agent/sessions/s/1.jsonl", r.pi_call(1, responseId=call["message"]["id"])),
            "note": (
                ".openclaw/agents/main/sessions/1.jsonl",
                r.pi_call(1, provider="claude-cli", usage=usage),
            ),
            "export": ("otel/1.jsonl", logs.otel_request(export)),
        }[first]
    )
    [event] = machine.events()
    machine.invoke("void", event["event_id"])

    machine.write(CLAUDE_LOG, call, claude_call("B", at=r.iso(5), usage={"input_tokens": 7}))
    assert inputs(machine) == [7]

    machine.invoke("void", "--undo", event["event_id"])
    assert inputs(machine) == [7, 1000]


def test_an_older_copy_does_not_bring_back_a_corrected_label(team):
    def push(person, account):
        laptop = team.use("hers", r.root("claude", "~/.claude") + f"account = '{account}'")
        laptop.write(CLAUDE_LOG, claude_call())
        laptop.invoke("push", team.uri, "--person", person, "--machine", "mac")
        team.central().catch_up()
        return [
            shutil.copytree(each.home.path, team.root / f"{person}-{number}")
            for number, each in enumerate((laptop, team.central()))
        ]

    (old_laptop, old_central), (new_laptop, _) = push("ana", "client"), push("zoe", "work")

    team.central().invoke("import", old_central)
    assert [(e["person"], e["account"]) for e in team.central().events()] == [("zoe", "work")]
    other = team.use("other")
    for copy in (old_laptop, new_laptop, old_laptop):
        other.invoke("import", copy)
    assert [event["account"] for event in other.events()] == ["work"]


def test_our_closing_stands_against_another_ledgers_unless_that_one_knew_of_it(team):
    def closed(name):
        rows = team.use(name).invoke("report", "chargeback", "--format", "json").stdout
        return sum(
            row["charged_usd"] for row in json.loads(rows)["rows"] if row["status"] == "closed"
        )

    for name, calls in (("ours", "A"), ("theirs", "BC")):
        team.use(name).write(CLAUDE_LOG, *map(claude_call, calls))
        team.use(name).invoke("close", "2026-05")

    said = team.use("ours").invoke("import", team.root / "theirs/data").output
    assert "has closed 2026-05 with other figures" in said
    assert closed("ours") == 0.03

    team.use("copy").invoke("import", team.root / "ours/data")
    team.use("copy").invoke("close", "2026-05", "--reopen")
    team.use("copy").invoke("close", "2026-05")
    team.use("ours").invoke("import", team.root / "copy/data")
    assert closed("ours") == 0.09


def test_a_removal_takes_imported_copies_and_the_name_in_voids(team):
    laptop = codex(team.laptop("zzana"))
    take(laptop, day("2026-01-05", "claude", {OPUS: 1}))
    laptop.invoke("push", team.uri)
    central = team.central()
    central.invoke("import", laptop.home.path)
    central.invoke("void", central.events()[0]["event_id"], "--reason", "zzana ran a mock")

    central.invoke("delta", "remove-person", "zzana", "--yes")
    central.invoke("import", laptop.home.path)

    assert central.events() == []
    assert "zzana" not in str(central.rows("from voids"))


def test_aliases_travel_by_import_and_an_older_copy_brings_none_back(team):
    def people_after_importing(folder, settings=""):
        bo = team.laptop("bo", settings=settings)
        assert bo.invoke("import", folder).exit_code == 0
        return [row["person"] for row in bo.rows("select person from usage_events")]

    team.push("alind", "A")
    (central := team.central('aliases.ana = ["alind"]')).catch_up()
    stale = shutil.copytree(central.home.path, team.root / "stale")
    assert people_after_importing(stale) == ["ana"]
    assert people_after_importing(stale, 'aliases.lind = ["alind"]') == ["lind"]
    assert people_after_importing(stale, 'aliases.anna = ["ana"]') == ["anna"]
    assert people_after_importing(stale) == ["ana"]

    team.central().catch_up()

    assert people_after_importing(central.home.path) == ["alind"]
    assert people_after_importing(stale) == ["alind"]


def test_a_central_install_takes_no_alias_from_an_import(team):
    team.push("ana", "A")
    (bo := team.laptop("bo", settings='aliases.bo = ["ana"]')).catch_up()

    assert team.central().invoke("import", bo.home.path).exit_code == 0

    assert team.people() == {"A": "ana"}
