import json
import re

import pyarrow.parquet as pq
import pytest

from usage_assets.team import columns
from usage_assets.team.labels import project_name
from usage_assets_tests.logs import CLAUDE_LOG, CODEX_LOG, claude_call, claude_prompt, codex_start
from usage_assets_tests.machine import CHECKOUT


def sent(team):
    return [row for batch in team.files("*.parquet") for row in pq.read_table(batch).to_pylist()]


def test_the_docs_list_exactly_the_columns_that_leave(team):
    team.push("ana", "A")
    section = (CHECKOUT / "docs/team.md").read_text().split("## What leaves")[1].split("\n## ")[0]
    cells = re.findall(r"^\| (`.*?) \|", section, re.MULTILINE)
    documented = re.findall(r"`(\w+)`", " ".join(cells))
    assert sorted(documented) == sorted(sent(team)[0])
    assert set(documented) == {column.name for column in columns.SENT} | {"record_key"}


def test_no_text_path_or_private_name_leaves(team):
    tool = {"content": [{"type": "tool_use", "name": "mcp__secret__find"}]}
    laptop = team.laptop("ana")
    laptop.write(
        ".claude/projects/p/secret-merger-2026.jsonl",
        claude_prompt(text="secret", sessionId=None, cwd="/home/secret"),
        claude_call(sessionId=None, cwd="/home/secret/shop", gitBranch="secret/x", body=tool),
        claude_call(sessionId=None, uuid=None, requestId=None, body={"id": None}),
        claude_call("B", model="/home/secret/small.gguf", requestId="C:\\Users\\secret\\1"),
        claude_call("C", model="ft:gpt-5.4:secret-corp::1"),
        claude_call("D", model="https://llm.secret.example"),
    )
    laptop.invoke("push", team.uri)

    assert len(team.rows("call")) == 5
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

    assert [row["record_key"] for row in shown] == [row["record_key"] for row in sent(team)]
    assert shown[0].keys() == sent(team)[0].keys()
    assert {row["git_branch"] for row in shown if row["role"] == "call"} == {"main"}


def test_pseudonyms_replace_the_labels_and_agree_across_machines(team):
    for name in ("thinkpad", "macbook"):
        laptop = team.laptop("anastasia", name, 'pseudonym_key = "k"')
        laptop.write(".git/config", b'[remote "origin"]\nurl = git@example.com:anastasia/dotfiles')
        laptop.write(CLAUDE_LOG, claude_call(cwd=str(laptop.user_home)))
        remote = {"repository_url": "git@example.com:anastasia/dotfiles"}
        laptop.write(CODEX_LOG, *codex_start(cwd=str(laptop.user_home / "notes"), git=remote))
        laptop.invoke("push", team.uri)

    rows = sent(team)
    assert (len({row["person"] for row in rows}), len({row["machine"] for row in rows})) == (1, 2)
    paths = [path.relative_to(team.uri) for path in team.files("*")]
    assert not re.search("anastasia|thinkpad|macbook", str([rows, paths]))
