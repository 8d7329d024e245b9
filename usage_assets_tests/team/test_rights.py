"""What a push asks of the store."""

import http.client
import json
import os
import re
import threading
from fnmatch import fnmatchcase
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

import pytest

from usage_assets_tests.lake.team import s3_options
from usage_assets_tests.machine import CHECKOUT


@pytest.fixture
def requests(s3_team, s3_port):
    """Each request of the team's, as it passes on to the S3 server."""
    seen = []

    class Relay(BaseHTTPRequestHandler):
        def relay(self):
            seen.append((self.command, self.path, self.headers["Authorization"]))
            server = http.client.HTTPConnection("127.0.0.1", s3_port)
            body = self.rfile.read(int(self.headers["Content-Length"] or 0))
            server.request(self.command, self.path, body, dict(self.headers))
            answer = server.getresponse()
            self.send_response_only(answer.status)
            for header in answer.getheaders():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(answer.read())

        do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = relay

    with ThreadingHTTPServer(("127.0.0.1", 0), Relay) as relay:
        threading.Thread(target=relay.serve_forever, args=[0.01]).start()
        yield seen, s3_options(relay.server_port)
        relay.shutdown()


def is_allowed(method, target):
    """By the laptop's policy in the docs, for the user ana."""
    text = re.search(r"```json\n(.*?)```", (CHECKOUT / "docs/team.md").read_text(), re.DOTALL)[1]
    url = urlsplit(target)
    key, query = unquote(url.path).strip("/").partition("/")[2], parse_qs(url.query)
    action = f"s3:{method.title()}Object" if key else "s3:ListBucket"
    for rule in json.loads(text.replace("${aws:username}", "ana"))["Statement"]:
        if action in rule["Action"]:
            if key:
                return fnmatchcase(f"arn:aws:s3:::acme/{key}", rule["Resource"])
            return fnmatchcase(query["prefix"][0], rule["Condition"]["StringLike"]["s3:prefix"])
    return False


def test_a_push_asks_only_for_what_the_documented_policy_allows(s3_team, requests):
    seen, relayed = requests
    direct = s3_team.options
    s3_team.push("anabel", "B")
    for name in "AC":
        s3_team.options = relayed
        s3_team.push("ana", name)
        s3_team.options = direct
        s3_team.take()

    assert {method for method, *_ in seen} == {"GET", "PUT"}
    assert [request for *request, _ in seen if not is_allowed(*request)] == []
    assert not is_allowed("PUT", "/acme/usage/_inbox/anabel/laptop/receipt.json")
    assert s3_team.people() == {"A": "ana", "B": "anabel", "C": "ana"}

    s3_team.central().invoke("delta", "remove-person", "ana", "--yes")
    assert s3_team.people() == {"B": "anabel"}


@pytest.mark.skipif(os.name == "nt", reason="the stand-in for the AWS CLI is a shell script")
def test_keys_of_an_aws_profile_come_from_the_aws_cli(s3_team, requests, monkeypatch):
    seen, relayed = requests
    s3_team.options = {name: value for name, value in relayed.items() if "key" not in name}
    # Should the profile be passed over, the client still asks nobody but the relay.
    s3_team.options["aws_metadata_endpoint"] = relayed["aws_endpoint_url"]
    keys = json.dumps({"AccessKeyId": "dummy-of-profile", "SecretAccessKey": "dummy"})
    command = s3_team.laptop("ana").write(".aws/aws", f"#!/bin/sh\necho '{keys}'".encode())
    command.chmod(0o700)
    monkeypatch.setenv("PATH", str(command.parent))

    s3_team.push("ana", "A")

    assert {"dummy-of-profile" in signature for *_, signature in seen} == {True}
