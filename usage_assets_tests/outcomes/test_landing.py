import os
import shutil
import subprocess
from decimal import Decimal

import pytest

from usage_assets_tests.logs import CLAUDE_LOG, claude_call
from usage_assets_tests.outcomes.sessions import Session, at
from usage_assets_tests.reports.events import printed

pytestmark = pytest.mark.skipif(not shutil.which("git"), reason="there is no git")


class Repository:
    def __init__(self, path):
        self.path, self.step = path, 0
        path.mkdir()
        self.git("init", "-b", "main")
        self.commit("start")

    def git(self, *arguments):
        self.step += 1
        who = {"NAME": "Ana", "EMAIL": "ana@example.com", "DATE": at(100 + self.step)}
        both = {f"GIT_{by}_{k}": v for by in ("AUTHOR", "COMMITTER") for k, v in who.items()}
        return subprocess.check_output(
            ["git", *arguments], cwd=self.path, env=os.environ | both, text=True
        ).strip()

    def commit(self, file):
        with (self.path / file).open("a") as out:
            out.write(f"{self.step}\n")
        self.git("add", ".")
        self.git("commit", "-m", "Work")
        return self.git("rev-parse", "HEAD")

    def branch(self, machine, name):
        """Two commits, made by a session, while the main branch moves on."""
        self.git("switch", "-c", name, "main")
        session = Session(machine, name, name, self.path)
        session.commit(self.commit(name)).commit(self.commit(name))
        self.git("switch", "main")
        self.commit("start")
        return session

    def squash(self, name, subject):
        self.git("merge", "--squash", name)
        self.git("commit", "-m", subject)


@pytest.fixture
def shop(machine):
    return Repository(machine.user_home / "shop")


def fates(machine):
    machine.invoke("pr")
    rows = machine.rows(
        "select distinct git_branch, pull_request, landed from usage_events "
        "inner join call_outcomes using (event_id)"
    )
    found = {row["git_branch"]: (row["pull_request"], row["landed"]) for row in rows}
    assert len(found) == len(rows)
    return found


def test_work_has_landed_however_it_was_merged(machine, shop):
    for name in ("merged", "rebased", "squashed", "numbered", "open", "dropped", "changed"):
        shop.branch(machine, name)
    shop.git("merge", "merged", "-m", "Merge pull request #1 from ana/merged")
    shop.git("cherry-pick", "main..rebased")
    shop.squash("squashed", "Something else")
    shop.squash("numbered", "Something else (#2)")
    shop.commit("changed")
    shop.git("branch", "-D", "merged", "rebased", "squashed", "numbered", "dropped", "changed")
    Session(machine, "gone", "gone", shop.path).commit("a1a1a1a").link(3)
    Session(machine, "linked", "linked", shop.path).call().link(4)
    shop.git("commit", "--allow-empty", "-m", "From another laptop (#4)")

    assert fates(machine) == {
        "merged": (1, "yes"),
        "rebased": (None, "yes"),
        "squashed": (None, "yes"),
        "numbered": (2, "yes"),
        "linked": (4, "yes"),
        "open": (None, "no"),
        "dropped": (None, "no"),
        "changed": (None, "unknown"),
        "gone": (3, "unknown"),
    }
    summary = printed(machine, "pr")["summary"]
    assert (summary["merged_pull_requests"], summary["median_merged_usd"]) == (3, Decimal("0.06"))
    assert (summary["not_landed_usd"], summary["not_landed_share"]) == (Decimal("0.12"), 0.25)


def test_work_lands_later_and_stays_landed_without_the_checkout(machine, shop, set_clock):
    set_clock("2026-05-20 12:00")
    shop.branch(machine, "cart").link(41)
    assert fates(machine) == {"cart": (41, "no")}
    assert "may never land: it has had no call for 14 days" in machine.invoke("pr").stdout

    machine.write(
        CLAUDE_LOG,
        claude_call("Z", at="2026-05-19T10:00:00Z", cwd=str(shop.path), gitBranch="cart"),
    )
    earlier = printed(machine, "pr", "--until", "2026-05-10")["summary"]
    assert (earlier["not_landed_share"], earlier["idle_share"]) == (1, 0)
    assert "still under way" in machine.invoke("pr").stdout

    shop.squash("cart", "Add a cart (#41)")
    machine.invoke("collect")
    shutil.rmtree(shop.path)

    assert fates(machine) == {"cart": (41, "yes")}


def test_a_checkout_says_nothing_of_what_it_has_not_fetched_or_of_another_repository(machine, shop):
    shop.git("remote", "add", "origin", "https://example.com/acme/shop.git")
    shop.git("commit", "--allow-empty", "-m", "Ours (#7)")
    Session(machine, "theirs", "theirs", shop.path).call().link(7, "acme/api")
    shop.step -= 100
    shop.commit("start")
    shop.git("update-ref", "refs/remotes/origin/main", "main")
    shop.git("switch", "-c", "cart")
    session = Session(machine, "cart", "cart", shop.path)
    session.step = 50
    session.commit(shop.commit("cart"))

    assert fates(machine) == {"theirs": (7, "unknown"), "cart": (None, "unknown")}

    (shop.path / ".git/FETCH_HEAD").touch()
    assert fates(machine)["cart"] == (None, "no")
