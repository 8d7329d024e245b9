import queue
import re
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import psutil
import pytest
from playwright.sync_api import expect

from usage_assets.web.address import open_in_browser, token_of
from usage_assets_tests.logs import CLAUDE_LOG, claude_call
from usage_assets_tests.machine import COMMAND
from usage_assets_tests.processes import running


@pytest.fixture
def other_site():
    class Blank(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()

    with ThreadingHTTPServer(("127.0.0.1", 0), Blank) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


def test_every_request_without_the_token_is_refused(serve):
    served = serve()
    for path in ("/", "/main.js", "/api/overview", "/api/explain", "/nowhere", "/?token=%C3%A9"):
        for header in ("", "Bearer ", f"Bearer {served.token[:-1]}", served.token):
            assert served.get(path, Authorization=header)[0] == 403
    assert served.get(f"/api/overview?token={served.token}", Authorization="")[0] == 200
    assert served.get("/api/overview", Authorization=f"token {served.token}")[0] == 200


def test_the_token_lasts_unless_it_is_damaged_or_others_could_read_it(machine):
    file, tokens = machine.home.own("token"), [token_of(machine.home)]
    assert token_of(machine.home) == tokens[0] == file.read_text()
    for spoil in (lambda: file.chmod(0o644), lambda: file.write_text(""), file.unlink):
        spoil()
        tokens.append(token_of(machine.home))
        assert file.stat().st_mode & 0o777 == 0o600
    assert len(set(tokens)) == 4


def test_the_opened_address_leaves_a_cookie_that_no_other_site_can_use(
    machine, serve, page, other_site, monkeypatch
):
    machine.write(CLAUDE_LOG, claude_call())
    served, opened = serve(), queue.Queue()
    page.goto(served.bookmark)
    expect(page.locator("main")).to_contain_text("the address that usage-assets dashboard printed")

    monkeypatch.setattr("webbrowser.open", opened.put)
    open_in_browser(machine.home, f"{served.url}&period=7d")
    argument = opened.get(timeout=10)
    assert served.token not in argument
    page.goto(argument)
    expect(page.locator("#cost .value")).to_have_text("$0.03")
    assert page.url == f"{served.bookmark}?period=7d"

    page.goto(other_site)
    statuses = []
    page.on("response", lambda response: statuses.append(response.status))
    page.evaluate(
        "url => fetch(url, {credentials: 'include', mode: 'no-cors'}).catch(() => {})",
        f"{served.bookmark}api/overview",
    )
    page.evaluate("url => { location = url }", served.bookmark)
    expect(page.locator("#cost .value")).to_have_text("$0.03")
    assert statuses[:2] == [403, 200]


def test_sigterm_to_a_demo_ends_its_dashboard(machine):
    folder = machine.root / "demo"
    (folder / "data").mkdir(parents=True)
    (folder / "usage-assets-demo.txt").touch()
    command = [*COMMAND, "demo", "--keep", folder, "dashboard", "--port", "0", "--no-open"]
    with running(command, stderr=subprocess.PIPE, text=True) as demo:
        assert re.search(r"\?token=\w{48}", demo.stderr.readline())
        [child] = psutil.Process(demo.pid).children()
        demo.terminate()
        demo.wait(30)
        if has_survived := child.is_running():
            child.kill()
    assert not has_survived
