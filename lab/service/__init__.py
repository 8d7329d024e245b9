"""A stand-in for the model vendors and for an OpenTelemetry Collector, on loopback."""

import gzip
import json
import random
import re
import string
from collections import deque
from contextlib import suppress
from datetime import UTC, datetime
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Event, Lock

from lab.bill import Call
from lab.script import PROMPT, TASK, Agent, Reply
from lab.service.anthropic import MESSAGES
from lab.service.google import GENERATE
from lab.service.openai import CHAT, RESPONSES
from lab.service.protocol import Json, Protocol

# Each run has a network of its own, so the port is always free.
PORT = 8400
URL = f"http://127.0.0.1:{PORT}"
KEY = "dummy-key-of-the-lab"

_PROTOCOLS = {
    "/messages": MESSAGES,
    "/responses": RESPONSES,
    "/chat/completions": CHAT,
    ":generateContent": GENERATE,
    ":streamGenerateContent": GENERATE,
}
_SPEEDS = {"fast": "fast", "priority": "fast", "flex": "flex"}


class Service(ThreadingHTTPServer):
    """Answers with invented usage. Requests and telemetry are written down in `folder`."""

    def __init__(self, agent: Agent, scenario: str, folder: Path) -> None:
        super().__init__(("127.0.0.1", PORT), _Handler)
        self._agent, self.folder = agent, folder
        self._side_calls = [call for member in agent.cast(scenario) for call in member.side_calls]
        self.replies: deque[Reply] = deque()
        self.bill: list[Call] = []
        self.is_mid_reply = Event()
        self._dice, self._lock = random.Random(f"{agent.name}/{scenario}"), Lock()

    def write_down(self, name: str, record: Json) -> None:
        with self._lock, (self.folder / name).open("a", encoding="utf-8") as file:
            print(json.dumps(record, separators=(",", ":")), file=file)

    def answer(self, protocol: Protocol, model: str, request: Json) -> tuple[Call, Reply]:
        text = json.dumps(request)
        with self._lock:
            purpose, reply = self._choose(text)
            call = self._invent(protocol, model, purpose, request)
            call.cache_read_tokens += reply.context_tokens
            if protocol is MESSAGES and '"ttl": "1h"' in text:
                call.cache_create_1h_tokens = call.cache_create_tokens
            if reply.is_killed:
                call.output_tokens, call.reasoning_tokens = 1, 0
            if not reply.is_refused:
                self.bill.append(call)
        return call, reply

    def _choose(self, request: str) -> tuple[str, Reply]:
        for side_call in self._side_calls:
            if side_call.phrase in request:
                return side_call.purpose, Reply(side_call.answer)
        if TASK in request and PROMPT not in request:
            return "subagent", self._agent.reply_to_subagent
        reply = self.replies.popleft() if self.replies else Reply()
        return "killed" if reply.is_killed else reply.purpose, reply

    def _invent(self, protocol: Protocol, model: str, purpose: str, request: Json) -> Call:
        """Each kind has its own range, so that a counter read as another cannot go unseen."""
        between = self._dice.randrange
        response, request_id = (
            "".join(self._dice.choices(string.ascii_letters + string.digits, k=24)) for _ in "ab"
        )
        has_cache_writes = protocol is MESSAGES or model.startswith(("gpt-5.6", "gpt-6"))
        return Call(
            ts=datetime.now(UTC),
            vendor=protocol.vendor,
            model=model,
            speed=_SPEEDS.get(request.get("speed") or request.get("service_tier", ""), "standard"),
            purpose=purpose,
            response_id=protocol.id_prefix + response,
            request_id=f"req_{request_id}",
            input_tokens=between(1000, 2000),
            output_tokens=between(200, 500),
            cache_read_tokens=between(4000, 9000),
            cache_create_tokens=between(500, 1000) if has_cache_writes else 0,
            reasoning_tokens=0 if protocol is MESSAGES else between(20, 100),
        )


class _Handler(BaseHTTPRequestHandler):
    server: Service

    def do_POST(self) -> None:
        path = self.path.partition("?")[0]
        protocol = next((one for end, one in _PROTOCOLS.items() if path.endswith(end)), None)
        body = self._body()
        with suppress(ConnectionError):
            if protocol:
                self._serve(protocol, path, json.loads(body))
            elif path == "/v1/logs":
                self.server.write_down("otel.jsonl", json.loads(body))
                self._send(HTTPStatus.OK, {})
            elif path in ("/v1/metrics", "/v1/traces"):
                self._send(HTTPStatus.OK, {})
            else:
                self.do_GET()

    def do_GET(self) -> None:
        self.server.write_down("requests.jsonl", {"path": self.path})
        self._send(HTTPStatus.NOT_FOUND, {"error": {"message": "Not found"}})

    def log_message(self, format: str, *args: object) -> None:
        """The service keeps its own notes."""

    def _serve(self, protocol: Protocol, path: str, request: Json) -> None:
        model = request.get("model") or re.split("[/:]", path)[-2]
        call, reply = self.server.answer(protocol, model, request)
        self.server.write_down("requests.jsonl", {"path": path, "purpose": call.purpose} | request)
        if reply.is_refused:
            error = {"type": "overloaded_error", "code": 503, "message": "Overloaded"}
            self._send(HTTPStatus.SERVICE_UNAVAILABLE, {"type": "error", "error": error})
        elif request.get("stream") or ":stream" in path:
            self._stream(protocol, call, reply)
        else:
            self._send(HTTPStatus.OK, protocol.whole(call, reply), call.request_id)

    def _stream(self, protocol: Protocol, call: Call, reply: Reply) -> None:
        events = list(protocol.stream(call, reply))
        self._begin(HTTPStatus.OK, "text/event-stream", call.request_id)
        for event in events[: -protocol.closing_events] if reply.is_killed else events:
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())
        if reply.is_killed:
            self.server.is_mid_reply.set()
            self.rfile.read()  # Until the agent is gone.
        else:
            self.wfile.write(protocol.last_line)

    def _body(self) -> bytes:
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        if self.headers.get("transfer-encoding") == "chunked":
            while size := int(self.rfile.readline(), 16):
                body += self.rfile.read(size + 2)[:-2]
            self.rfile.readline()
        return gzip.decompress(body) if self.headers.get("content-encoding") == "gzip" else body

    def _send(self, status: HTTPStatus, body: Json, request_id: str = "") -> None:
        self._begin(status, "application/json", request_id)
        self.wfile.write(json.dumps(body).encode())

    def _begin(self, status: HTTPStatus, content_type: str, request_id: str) -> None:
        self.send_response_only(status)
        self.send_header("content-type", content_type)
        if request_id:
            self.send_header("request-id", request_id)
            self.send_header("x-request-id", request_id)
        self.end_headers()
