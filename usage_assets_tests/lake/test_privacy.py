import json
import re

import pytest

from usage_assets.team.labels import project_name
from usage_assets.team.table import SCHEMA
from usage_assets_tests.logs import CLAUDE_LOG, claude_call, claude_prompt
from usage_assets_tests.machine import CHECKOUT


def test_the_docs_list_exactly_the_columns_that_leave(team):
    team.push("ana", "A")
    section = (CHECKOUT / "docs/team.md").read_text().split("## What leaves")[1].split("\n## ")[0]
    cells = re.findall(r"^\| (`.*?) \|", section, re.MULTILINE)
    documented = re.findall(r"`(\w+)`", " ".join(cells))
    assert sorted(documented) == sorted(team.rows()[0]) == sorted(SCHEMA.names)


def test_no_text_path_or_private_name_leaves(team):
    tool = {"content": [{"type": "tool_use", "name": "mcp__secret__find"}]}
    laptop = team.laptop("ana")
    laptop.write(
        ".claude/projects/p/secret-merger-2026.jsonl",
        claude_prompt(text="secret", sessionId=None, cwd="/home/secret"),
        claude_call(sessionId=None, cwd="/home/secret/shop", gitBranch="secret/x", body=tool),
        claude_call(sessionId=None, uuid=None, requestId=None, body={"id": None}),
        claude_call("B", model="/home/secret/small.gguf", requestId="C:\\Users\\secret\\1"),
    )
    laptop.invoke("push", team.uri)

    assert len(team.rows("call")) == 3
    assert not re.search("secret|/home", str(team.rows()))


@pytest.mark.parametrize(
    ("project", "name"),
    [
        ("/home/ana/shop", "shop"),
        ("C:\\Users\\ana\\shop\\", "shop"),
        ("/home/ana", None),
        ("/mnt/c/Users/ana/", None),
        ("C:\\Users\\ana", None),
        ("/", None),
        ("sha256:ab12", None),
        ("--home-ana-shop--", None),
        ("Users-ana-shop", None),
    ],
)
def test_a_project_without_a_repository_is_named_by_its_folder_unless_that_is_private(
    project, name
):
    assert project_name(project, None) == name


def test_one_repository_is_one_project_on_every_laptop(team):
    remotes = {"ana": "git@example.com:acme/shop.git", "bo": "https://u:pw@example.com/acme/shop"}
    for person, remote in remotes.items():
        laptop = team.laptop(person)
        config = laptop.write(
            f"{person}s/.git/config", f'[remote "origin"]\nurl = {remote}'.encode()
        )
        team.push(person, claude_call(person, sessionId=person, cwd=str(config.parent.parent)))

    assert [e["project"] for e in team.central().events()] == ["example.com/acme/shop"] * 2


def test_a_dry_run_prints_what_a_push_then_sends_and_writes_nothing(team, set_clock):
    set_clock("2026-05-05")
    laptop = team.laptop("ana", settings="send_branches = true")
    laptop.write(CLAUDE_LOG, claude_call())
    shown = json.loads(laptop.invoke("push", team.uri, "--dry-run", "--format", "json").stdout)
    assert not (team.root / "table").exists()
    laptop.invoke("push", team.uri)
    sent = laptop.invoke("delta", "sql", team.uri, "from delta", "--format", "json").stdout

    def comparable(rows):
        return sorted((row | {"push_id": 0} for row in rows), key=lambda row: row["role"])

    assert comparable(shown) == comparable(json.loads(sent))
    assert comparable(shown)[0]["git_branch"] == "main"


def test_pseudonyms_replace_the_labels_and_agree_across_machines(team):
    for name in ("thinkpad", "macbook"):
        team.laptop("anastasia", name, 'pseudonym_key = "k"').invoke("push", team.uri)

    rows = team.rows()
    assert (len({row["person"] for row in rows}), len({row["machine"] for row in rows})) == (1, 2)
    assert not re.search("anastasia|thinkpad|macbook", str(rows))


def test_real_logs_count_the_same_centrally_and_leak_no_path(real_logs, team):
    own = real_logs.totals()
    sessions = real_logs.rows("select count(distinct session_id) from usage_events")
    real_logs.invoke("push", team.uri, "--person", "ana", "--machine", "laptop")

    assert team.central().totals() == own
    assert team.central().rows("select count(distinct session_id) from usage_events") == sessions
    assert not any(row["session_id"].startswith("id-") for row in team.rows())
    assert not re.search(r"/home/|/Users/|\\\\|sha256:", str(team.rows()))
