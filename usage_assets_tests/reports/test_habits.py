import json
import os
import pickle
import re
import shutil
import subprocess
import sys
from decimal import Decimal
from pathlib import Path

import pandas as pd
import pytest

import usage_assets
from usage_assets.cli import COMMANDS
from usage_assets_tests.daily.test_limits import call, window
from usage_assets_tests.logs import CLAUDE_LOG, claude_call, codex_start
from usage_assets_tests.reports.events import printed


def column(machine, name, *arguments):
    return [row[name] for row in printed(machine, *arguments)["rows"]]


def test_a_kind_is_a_command_and_json_a_flag(shop):
    assert json.loads(shop.invoke("Monthly", "--json").stdout) == json.loads(
        shop.invoke("report", "monthly", "--format", "json").stdout
    )
    assert "Did you mean" in shop.invoke("dailly").stderr


@pytest.mark.parametrize(
    ("options", "days"),
    [
        (["--since", "today"], ["06-02"]),
        (["--since", "Yesterday", "--until", "yesterday"], ["06-01"]),
        (["--since", "30d"], ["05-04", "06-01", "06-02"]),
        (["--since", "4w"], ["06-01", "06-02"]),
        (["--since", "2026-06"], ["06-01", "06-02"]),
        (["--since", "2026", "--until", "2026/5"], ["05-03", "05-04"]),
        (["--until", "2026"], ["05-03", "05-04", "06-01", "06-02"]),
        (["--since", "yesterday", "--timezone", "Asia/Tokyo"], ["06-02"]),
    ],
)
def test_a_day_can_be_counted_back_from_today_in_the_reports_zone(shop, set_clock, options, days):
    set_clock("2026-06-02 20:00")
    assert column(shop, "day", "daily", *options) == [f"2026-{day}" for day in days]


@pytest.mark.parametrize(
    ("options", "days"),
    [
        (["--limit", "2"], ["06-01", "06-02"]),
        (["--limit", "2", "--order", "desc"], ["06-02", "06-01"]),
        (["--sort", "cost"], ["05-04", "05-03", "06-01", "06-02"]),
        (["--sort", "cost", "--order", "asc"], ["05-03", "06-01", "05-04", "06-02"]),
        (["--sort", "tokens", "--limit", "1"], ["05-04"]),
        (["--sort", "date", "--limit", "1"], ["05-03"]),
    ],
)
def test_sorting_and_limiting_leave_the_total_whole(shop, options, days):
    assert column(shop, "day", "daily", *options) == [f"2026-{day}" for day in days]
    assert printed(shop, "daily", *options)["totals"]["events"] == 6


def test_today_is_one_day_by_project(shop, set_clock):
    set_clock("2026-06-01 20:00")

    [row] = printed(shop, "today")["rows"]

    assert (row["day"], row["breakdown"][0]["project"]) == ("2026-06-01", "/home/ana/api")
    assert "No usage yet today" in shop.invoke("today", "--provider", "gemini").stderr
    assert printed(shop, "explain", "2026-05")["events"] == 4


def test_every_kind_converts_each_call_at_the_rate_of_its_month(shop):
    rate = '[[exchange_rates]]\ncurrency = "EUR"\nper_usd = {}\nfrom = 2026-{}-01\n'
    shop.configure(rate.format(0.5, "05"))
    assert "no rate for EUR on 2026-06-30" in shop.invoke("model", "--currency", "eur").stderr
    shop.configure(rate.format(0.5, "05") + rate.format(2, "06"))
    options = ("--provider", "claude", "--currency", "eur")

    for kind in ("daily", "model", "blocks"):
        totals = printed(shop, kind, *options, "-b", "cost-centre")["totals"]
        assert (totals["cost"], totals["currency"]) == (Decimal("0.105"), "EUR")
    assert re.search(r"Total.*\$0.12 +0.11", shop.invoke("monthly", *options).stdout)


def test_a_filtered_report_names_only_the_budgets_that_it_touches(shop):
    scopes = ("projects.shop", "projects.api", "providers.claude", "providers.gemini")
    shop.configure("".join(f"[budgets.{scope}]\nmonthly_usd = 5\n" for scope in scopes))

    def named(*options):
        return [row["name"].split()[-1] for row in printed(shop, "daily", *options)["budgets"]]

    assert named("--since", "2026-06") == ["shop", "api", "claude", "gemini"]
    assert named("--project", "api") == ["api", "claude"]
    assert named("--project", "api", "--until", "2026-05") == ["api"]
    assert named("--branch", "fix") == ["shop", "claude"]


def footer(machine, *arguments):
    return machine.invoke(*arguments).output.rpartition("\n\n")[2].splitlines()


@pytest.mark.parametrize("kind", ["daily", "chargeback", "plans", "seats", "forecast", "limits"])
def test_a_footer_is_three_lines_and_says_where_the_rest_is(shop, kind, set_clock, monkeypatch):
    set_clock("2026-05-04 13:00")
    shop.append(CLAUDE_LOG, b'{"type": "assistant", "message": {"usage": \n')
    shop.append(
        CLAUDE_LOG, claude_call("F", body={"stop_reason": None}, usage={"output_tokens": 1})
    )
    shop.write(
        ".codex/sessions/rollout-l.jsonl", *codex_start("l"), call(1, "12:00", window(40, "04T16"))
    )
    shop.configure(
        'plans = [{ name = "Max", provider = "claude", monthly_usd = 20, from = 2026-03-01 }]\n'
        'contracts = [{ model = "x*", times = 0.5 }]\n'
        'prices.aliases = [{ name = "typo", model = "gpt-5.4" }]\n'
        "budgets.projects.shpo.daily_usd = 1"
    )
    notes = shop.invoke(kind, "--currency", "USD", "--json").stderr.splitlines()
    whole = footer(shop, kind, "--currency", "USD", "--notes")
    assert set(notes) < set(whole) and "--notes" not in "".join(whole)

    for width in (40, 80):
        monkeypatch.setenv("COLUMNS", str(width))
        legend, first, _ = brief = footer(shop, kind, "--currency", "USD")
        assert max(map(len, brief)) <= width
        assert re.search(r"(\d more warnings?|More): add --notes.$", legend)
    assert first == notes[0]
    assert ("matches no call" in first) == (kind not in ("daily", "limits"))


def test_a_lost_source_comes_first_and_a_long_note_keeps_its_ends(shop):
    names = ("--project", "shop", "--project", "very " * 40 + "long")
    legend, cut, unpriced = footer(shop, "daily", "-n", "1", *names)
    assert legend.endswith("More: add --notes.") and "unpriced event" in unpriced
    assert re.fullmatch(r"No project matches 'very.*\.\.\..* long'\.", cut) and len(cut) <= 80

    shop.configure(f"[team]\nsource = '{shop.root / 'nowhere'}'")
    shop.catch_up()
    assert footer(shop, "daily", "--no-refresh", *names)[1].startswith("Nobody has pushed")


def test_markdown_is_a_table_in_which_a_name_stays_text(shop):
    shop.append(CLAUDE_LOG, claude_call("F", gitBranch="a|b`<img>@all"))

    lines = shop.invoke("branch", "--provider", "claude", "--format", "markdown").stdout.split("\n")

    table = [re.split(r"(?<!\\)\|", line)[1:-1] for line in lines if line.startswith("|")]
    assert len({len(cells) for cells in table}) == 1
    assert [cell.strip() for cell in table[1][1:3]] == ["---", "---:"]
    assert "`` a\\|b`<img>@all ``" in [cells[1].strip() for cells in table]
    assert table[-1][0].strip() == "**Total**"
    assert "**$0.15**" in [cell.strip() for cell in table[-1]]


def test_a_report_is_a_data_frame_that_keeps_its_exact_totals_and_its_notes(shop):
    shop.append(CLAUDE_LOG, claude_call("F", gitBranch="<b>"))

    frame = usage_assets.report(
        "monthly", breakdown="branch", until="2026-05", provider=["claude", "<i>"]
    )

    assert isinstance(frame, pd.DataFrame)
    assert frame.groupby("git_branch").cost_usd.sum().to_dict() == pytest.approx(
        {"main": 0.06, "fix": 0.03, "<b>": 0.03}
    )
    assert frame.totals["cost_usd"] == frame.rows[0]["cost_usd"] == Decimal("0.12")
    assert pickle.loads(pickle.dumps(frame)).notes == frame.notes != []
    assert not hasattr(frame.head(1), "totals")
    assert re.search("<td>&lt;b&gt;</td>.*<p>No provider .*&lt;i&gt;", frame._repr_html_(), re.S)
    assert usage_assets.report().day.dt.month.tolist() == [5, 5, 6, 6]


def test_without_pandas_a_report_has_the_same_attributes_and_is_still_a_table(shop, monkeypatch):
    shop.append(CLAUDE_LOG, claude_call("F", gitBranch="<b>"))
    frame = usage_assets.report("branch", provider="claude")
    monkeypatch.setitem(sys.modules, "pandas", None)

    found = usage_assets.report("branch", provider="claude")

    assert not isinstance(found, pd.DataFrame)
    assert (found.rows, found.totals, found.notes) == (frame.rows, frame.totals, frame.notes)
    assert re.search(r"<td>&lt;b&gt;</td>.*<th>\$0.15</th>", found._repr_html_())


@pytest.mark.parametrize(("cwd", "project"), [(".", "unknown"), ("/srv/shop/.", "/srv/shop")])
def test_no_project_is_named_by_a_dot(machine, cwd, project):
    machine.write(CLAUDE_LOG, claude_call(cwd=cwd))
    assert column(machine, "project", "project") == [project]


def test_a_column_that_a_report_lacks_is_refused(shop):
    assert "Choose from: cost, tokens, model" in shop.invoke("model", "--sort", "date").stderr


def test_hours_begin_on_the_hour_of_the_reports_zone(shop):
    shop.configure('timezone = "Asia/Kathmandu"')
    assert column(shop, "hour", "hourly")[0] == "2026-05-03T23:15:00+00:00"
    assert "2026-05-04 05:00" in shop.invoke("hourly").stdout


def test_help_lists_each_command_under_a_heading_and_no_kind(machine):
    text = machine.invoke("--help").stdout
    assert re.findall(r"^  (\w+)  ", text, re.MULTILINE) == list(COMMANDS)
    assert "For a developer:\n  report" in text


@pytest.mark.skipif(not shutil.which("bash"), reason="there is no bash")
def test_bash_completes_kinds_and_stored_names(shop):
    shop.catch_up()
    script = """
        eval "$(usage-assets completion bash)"
        tab() {
            COMP_WORDS=(usage-assets "$@") COMP_CWORD=$# COMPREPLY=()
            _usage_assets_completion usage-assets
            echo "${COMPREPLY[@]}"
        }
        tab hou
        tab daily --project sh
    """
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        ["bash", "-c", script], env=os.environ | {"PATH": path}, capture_output=True, text=True
    )
    assert done.stdout.split() == ["hourly", "shop"], done.stderr


@pytest.mark.skipif(not shutil.which("zsh"), reason="there is no zsh")
def test_a_bare_zsh_takes_the_completion(machine):
    script = machine.invoke("completion", "zsh").stdout + "print $_comps[usage-assets]"

    done = subprocess.run(["zsh", "-f", "-c", script], capture_output=True, text=True)

    assert (done.stdout, done.stderr) == ("_usage_assets_completion\n", "")
