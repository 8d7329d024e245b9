import pytest

from usage_assets_tests.logs import CLAUDE_LOG
from usage_assets_tests.money.books import bill, call, cost, tokens

expect = pytest.importorskip("playwright.sync_api").expect


def test_the_page_judges_the_plan_and_draws_the_gap(machine, page):
    machine.write(CLAUDE_LOG, call("A", "2026-04-20"), call("B", "2026-05-02", output=1_000_000))
    machine.configure(
        'plans = [{ name = "<b>Max", provider = "claude", monthly_usd = 20, from = 2026-05-01 }]'
    )
    bill(machine, [cost("2026-04-20", 4)], [tokens("2026-04-20", 160_000)])
    machine.invoke("dashboard", "--export", machine.root / "page.html")

    page.goto((machine.root / "page.html").as_uri())

    expect(page.locator(".plans li")).to_contain_text("<b>MaxPaid off$25.00 at list price")
    expect(page.locator(".bridge li")).to_have_text(
        ["Ledger, at contract prices$1.00", "Tokens we never saw+$3.00", "Billed$4.00"]
    )
    ledger, unseen, billed = (bar.bounding_box() for bar in page.locator(".track i").all())
    assert unseen["x"] == pytest.approx(ledger["x"] + ledger["width"], abs=1)
    assert unseen["width"] == pytest.approx(billed["width"] * 0.75, abs=1)
