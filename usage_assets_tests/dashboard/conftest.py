import json
import shutil
import threading
from contextlib import closing
from http.client import HTTPConnection

import pytest

from usage_assets.dashboard.feed import Feed
from usage_assets.dashboard.server import Server
from usage_assets.last_good import working_config
from usage_assets.web import HOST
from usage_assets.web.address import address, listen, token_of

QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
]


class Served:
    """The real server on a free port, in a thread so that it shares the test's clock."""

    def __init__(self, home, listener):
        self.port = listener.getsockname()[1]
        self.token = token_of(home)
        self.url, self.bookmark = address(listener, self.token), f"http://{HOST}:{self.port}/"
        self.feed = Feed(home)
        self.server = Server(self.feed, 3000, self.token, working_config(home).login)
        self.thread = threading.Thread(target=self.server.run, args=[[listener]])
        self.thread.start()

    def get(self, path, **headers):
        headers.setdefault("Authorization", f"Bearer {self.token}")
        with closing(HTTPConnection(HOST, self.port, timeout=20)) as connection:
            connection.request("GET", path, headers=headers)
            response = connection.getresponse()
            return response.status, response.headers, response.read()

    def until(self, holds, query="period=all"):
        """Follow the answers as the page does, up to the first of which this is true."""
        answer = {"revision": ""}
        for _ in range(50):
            body = self.get(f"/api/overview?{query}", Revision=str(answer["revision"]))[2]
            answer = json.loads(body)
            if answer["overview"] and holds(answer):
                return answer
        raise AssertionError(answer)

    def stop(self):
        self.server.should_exit = True
        self.thread.join()


@pytest.fixture(autouse=True)
def evening(set_clock, monkeypatch):
    set_clock("2026-05-04T18:00")
    monkeypatch.setattr("usage_assets.dashboard.feed.TICK_SECONDS", 0.1)
    monkeypatch.setattr("usage_assets.dashboard.server.LONGEST_POLL_SECONDS", 1)


@pytest.fixture
def serve(machine):
    started = []

    def start(port=0):
        started.append(Served(machine.home, listen(port)))
        return started[-1]

    yield start
    for served in started:
        served.stop()


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("there is no chromium on PATH")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=15_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture
def page(browser):
    """A tab that fails its test on a script error, a policy violation or a foreign request."""
    tab, faults = browser.new_page(), []

    def check(request):
        if not request.url.startswith((f"http://{HOST}:", "file:", "data:")):
            faults.append(request.url)

    tab.on("request", check)
    tab.on("pageerror", faults.append)
    tab.on("console", lambda said: "Policy" in said.text and faults.append(said.text))
    yield tab
    tab.close()
    assert not faults
