"""What a user does on the page, key by key and click by click."""

import re

import pytest
from playwright.sync_api import expect

from usage_assets_tests.dashboard.test_page import MARKUP, expect_cost
from usage_assets_tests.logs import CLAUDE_LOG, CODEX_LOG, claude_call
from usage_assets_tests.outcomes.sessions import Session
from usage_assets_tests.reports.events import printed

SPRING = "?since=2026-04-01&until=2026-05-31"
LONG = "platform-payments-reconciliation-and-settlement-service-for-the-region-of-"


@pytest.fixture
def dates(machine, serve, page):
    """The two date fields, over a call of $0.03 on each of four days."""
    days = ("04-05", "04-12", "04-20", "05-02")
    machine.write(CLAUDE_LOG, *(claude_call(day, at=f"2026-{day}T12:00:00Z") for day in days))
    page.goto(serve().url + SPRING.replace("?", "&"))
    expect_cost(page, "$0.12")
    return page.get_by_label("First day"), page.get_by_label("Last day")


def expect_period(page, dates, since, until, cost):
    expect_cost(page, cost)
    expect(dates[0]).to_have_value(f"2026-{since}")
    expect(dates[1]).to_have_value(f"2026-{until}")
    assert page.url.endswith(f"?since=2026-{since}&until=2026-{until}")


def test_the_date_fields_and_the_figures_always_agree(page, dates):
    since, until = dates
    since.press_sequentially("04102026", delay=30)
    until.press_sequentially("04252026", delay=30)
    expect_period(page, dates, "04-10", "04-25", "$0.06")
    # Each date was one step, and Back reaches a field that still has the focus.
    page.go_back()
    expect_period(page, dates, "04-10", "05-31", "$0.09")
    page.go_back()
    expect_period(page, dates, "04-01", "05-31", "$0.12")

    since.press("Backspace")
    until.press_sequentially("0415")
    expect_period(page, dates, "04-01", "04-15", "$0.06")
    since.press_sequentially("0502")
    expect_period(page, dates, "05-02", "05-02", "$0.03")


def test_a_part_of_a_row_leads_to_its_own_figure_and_clear_keeps_the_focus(machine, serve, page):
    blog = {"cwd": "/home/ana/blog", "sessionId": "s2"}
    machine.write(CLAUDE_LOG, claude_call("A"), claude_call("B"), claude_call("C", **blog))
    url = serve().url
    for kind, part in (("project", "main"), ("project", "opus"), ("session", "main")):
        page.goto(url)
        page.locator(f".{kind} button.row", has_text="blog").click()
        page.locator(".drill a", has_text=part).click()
        expect_cost(page, "$0.03")
    page.get_by_role("link", name="Clear").press("Enter")
    expect_cost(page, "$0.09")
    expect(page.locator(".choices select").first).to_be_focused()


def test_every_row_can_be_reached_and_told_apart_in_an_export_too(machine, serve, page):
    places = [{"cwd": f"/srv/{LONG}{n}", "gitBranch": f"{LONG}{n}"} for n in range(60)]
    calls = [claude_call(f"c{n}", sessionId=f"s{n}", **place) for n, place in enumerate(places)]
    machine.write(CLAUDE_LOG, *calls)
    machine.configure(f"[budgets.projects.{LONG}1]\nmonthly_usd = 5")
    file = machine.root / "usage.html"
    machine.invoke("dashboard", "--export", file)
    cut = """[...document.querySelectorAll('.name')].filter(
        (name) => name.scrollWidth > name.clientWidth + 1).length"""
    for url, width in ((serve().url, 375), (file.as_uri(), 1280)):
        page.set_viewport_size({"width": width, "height": 700})
        page.goto(url)
        for more, shown in ((50, 58), (2, 60)):
            page.locator(".project").get_by_role("button", name=f"Show {more} more").press("Enter")
            expect(page.locator(".project .row")).to_have_count(shown)
        expect(page.locator(".project").get_by_role("button", name="Show fewer")).to_be_focused()
        page.locator(".project .row").last.click()
        expect(page.locator(".drill")).to_contain_text(f"{LONG}9")
        assert page.evaluate(cut) == 0
        assert page.evaluate("document.documentElement.scrollWidth") == width


def test_the_page_lists_pull_requests_and_tickets_as_the_calls_come(machine, serve, page):
    session = Session(machine, branch="SHOP-12").call().link(41)
    page.goto(serve().url)

    page.get_by_role("button", name="Show pull requests").press("Enter")
    session.call().on("main").call()

    rows = [r"shop#41.*link, branch\$0.06", r"The rest.*\$0.03", r"SHOP-12.*\$0.06", "The rest"]
    expect(page.locator(".outcomes tbody tr")).to_have_text(list(map(re.compile, rows)))


def test_a_period_a_session_and_an_export_say_why_they_cost_what_they_did(machine, serve, page):
    tool = claude_call("B")
    tool["message"]["content"] = [{"type": "tool_use", "name": MARKUP}]
    machine.write(CLAUDE_LOG, claude_call("A"), tool, claude_call("C", sessionId="s2"))
    causes = printed(machine, "explain")["causes"]
    file = machine.root / "usage.html"
    machine.invoke("dashboard", "--export", file)
    for url in (file.as_uri(), serve().url):
        page.goto(url)
        page.get_by_role("button", name="Explain").press("Enter")
        expect(page.locator(".causes li")).to_have_text(causes)
        expect(page.locator(".splits")).to_contain_text(MARKUP)
    page.locator(".session button.row").first.click()
    page.get_by_role("link", name="call by call").press("Enter")
    expect(page.locator(".calls tbody tr")).to_have_count(2)
    machine.append(CLAUDE_LOG, claude_call("D"))
    expect(page.locator(".calls tbody tr")).to_have_count(3)
    bars = "Chart.getChart(document.querySelector('.calls canvas')).data.datasets[1].data"
    assert page.evaluate(bars) == [0.03] * 3


def test_nothing_doubtful_looks_well_and_other_years_are_named(machine, serve, page):
    machine.write(CLAUDE_LOG, claude_call(at="2025-11-03T09:05:00Z"))
    machine.write(CODEX_LOG, *({"type": "a_new_format", "text": "x" * 999} for _ in range(200)))
    machine.configure("[budgets.projects.shpo]\nmonthly_usd = 5")
    page.goto(serve().url + "&utm_source=mail")
    warning = machine.invoke("daily", "--notes").stderr.splitlines()[0]
    assert "no usage in the logs of codex" in warning
    expect(page.locator(".notices")).to_contain_text(warning.replace("`", ""))
    expect(page.locator(".health")).not_to_contain_text("No file or line was skipped")
    expect(page.locator(".budgets .badge")).to_have_text("Matches nothing")
    expect(page.locator(".session .note")).to_have_text("claude · Nov 3, 2025, 09:05")


def test_an_impossible_date_is_named_until_it_is_mended(page, dates):
    dates[1].press_sequentially("04")
    expect(page.get_by_role("alert")).to_contain_text("There is no such date")
    dates[1].press_sequentially("15")
    expect_period(page, dates, "04-01", "04-15", "$0.06")
    expect(page.get_by_role("alert")).to_be_empty()


def test_a_month_bar_and_a_calendar_day_lead_to_their_figures_on_the_screen(machine, serve, page):
    days = ("2025-01-20", "2025-02-10", "2025-02-11", "2026-05-02")
    machine.write(CLAUDE_LOG, *(claude_call(day, at=f"{day}T12:00:00Z") for day in days))
    page.goto(serve().url + "&period=all")
    expect_cost(page, "$0.12")
    bar = "Chart.getChart(document.querySelector('canvas')).getDatasetMeta(0).data[1]"
    page.locator(".chart canvas").click(position=page.evaluate(f"{bar}.getCenterPoint()"))
    expect_cost(page, "$0.06")
    assert page.url.endswith("?since=2025-02-01&until=2025-02-28")
    page.locator("[data-key='2025-02-10']").click()
    expect(page.locator(".causes")).to_be_in_viewport()


def test_rows_are_what_their_filters_select_and_their_cents_add_up(machine, serve, page):
    usage = {"input_tokens": 0, "output_tokens": 540}
    calls = [
        claude_call(f"c{n}", at=f"2026-05-0{n}T12:00:00Z", usage=usage, gitBranch=branch, **place)
        for n, branch in enumerate(("Main", "main", "fix"), 1)
        for place in [{"sessionId": f"s{n}"}]
    ]
    machine.write(CLAUDE_LOG, *calls)
    page.goto(serve().url)
    expect_cost(page, "$0.04")
    expect(page.locator(".session .amount")).to_have_text(["$0.02", "$0.01", "$0.01"])
    days = page.locator(".chart td:nth-child(2)").all_text_contents()
    assert sorted(days) == ["$0.01", "$0.01", "$0.02"]
    page.click(".project button.row")
    branches = page.locator(".drill div", has_text="Branches").locator("li")
    expect(branches).to_have_text(["main$0.03", "fix$0.01"])
    branches.get_by_role("link", name="main").click()
    expect_cost(page, "$0.03")
