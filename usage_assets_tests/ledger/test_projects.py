"""One project for a repository, wherever and whenever it was checked out."""

import errno

import pytest

from usage_assets_tests import logs

SHOP = "https://ana:secret@example.com/acme/shop.git"


def codex(machine, thread, cwd, remote=SHOP):
    start = logs.codex_start(thread, cwd=str(cwd), git={"repository_url": remote})
    call = logs.codex_record(f"resp_{thread}", (100, 0, 10), thread)
    machine.write(f".codex/sessions/rollout-{thread}.jsonl", *start, call)
    return projects(machine)


def claude(machine, session, cwd):
    call = logs.claude_call(session, sessionId=session, cwd=str(cwd))
    machine.write(f".claude/projects/p/{session}.jsonl", call)
    return projects(machine)


def projects(machine):
    return {event["session_id"]: event["project"] for event in machine.events()}


def check_out(machine, remote):
    config = f'[remote "origin"]\n\turl = {remote}\n' if remote else ""
    return machine.write("code/app/.git/config", config.encode()).parent.parent


def test_removed_worktrees_join_the_folder_of_their_logged_remote(machine):
    assert codex(machine, "a", "/Users/ana/.codex/worktrees/1a2b/shop") == {
        "a": "example.com/acme/shop"
    }
    assert set(codex(machine, "b", "/Users/ana/code/shop").values()) == {"/Users/ana/code/shop"}

    folder = check_out(machine, "git@example.com:acme/shop.git")
    assert set(claude(machine, "c", folder).values()) == {str(folder)}
    assert "secret" not in repr(machine.rows("from raw_sessions"))


def test_a_containers_folder_may_hold_one_repository_after_another(machine):
    codex(machine, "a", "/Users/ana/code/shop")
    codex(machine, "b", "/no/such/workspace")

    assert codex(machine, "c", "/no/such/workspace", "git@example.com:acme/blog") == {
        "a": "/Users/ana/code/shop",
        "b": "/Users/ana/code/shop",
        "c": "example.com/acme/blog",
    }


def test_each_session_has_the_repository_that_its_folder_held_then(machine):
    for session, remote in [("a", None), ("b", "git@x.io:one/app"), ("c", "git@x.io:two/app")]:
        claude(machine, session, check_out(machine, remote))

    assert machine.rows(
        "select list(coalesce(raw.repository, directories.repository) order by session_id) as held "
        "from raw_sessions as raw inner join directories using (cwd)"
    ) == [{"held": ["x.io/one/app", "x.io/one/app", "x.io/two/app"]}]


@pytest.mark.parametrize("spelling", ["e:/code/shop/", "/E:/code/shop", r"\\?\E:\Code\Shop"])
def test_a_windows_folder_is_one_project_however_it_is_spelled(machine, spelling):
    lines = [
        logs.claude_call(session, sessionId=session, cwd=cwd)
        for session, cwd in [("a", r"E:\code\shop"), ("b", spelling)]
    ]
    machine.write(logs.CLAUDE_LOG, *lines)

    assert [name.lower() for name in set(projects(machine).values())] == [r"e:\code\shop"]


def test_a_project_that_a_team_named_keeps_its_name_beside_a_local_checkout(machine):
    claude(machine, "theirs", "x.io/one/app")

    assert (
        claude(machine, "own", check_out(machine, "git@x.io:one/app"))["theirs"] == "x.io/one/app"
    )


def test_a_folder_that_the_job_was_denied_is_looked_at_by_the_next_load(machine, monkeypatch):
    def deny(path):
        raise PermissionError(errno.EPERM, "Operation not permitted")

    folder = check_out(machine, SHOP)
    with monkeypatch.context() as background:
        background.setattr("usage_assets.readers.projects._read", deny)
        assert claude(machine, "a", folder / "src") == {"a": str(folder / "src")}
        assert projects(machine) == {"a": str(folder / "src")}

    assert projects(machine) == {"a": str(folder)}
    with machine.ledger() as ledger:
        assert ledger.state().denied_directories == []
