import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest


class Webhook(ThreadingHTTPServer):
    """Takes Apprise's JSON posts on loopback. Paths in `down` answer 500."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.posts, self.down, self.on_post = [], set(), lambda: None

    def url(self, path="hook"):
        return f"json://127.0.0.1:{self.server_port}/{path}"

    def titles(self, path="hook"):
        return [post["title"] for post in self.posts if post["path"] == path]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        post = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        path = self.path.strip("/")
        self.server.on_post()
        if path not in self.server.down:
            self.server.posts.append(post | {"path": path})
        self.send_response(500 if path in self.server.down else 200)
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def webhook():
    with Webhook() as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()
