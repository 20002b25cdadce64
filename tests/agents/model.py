"""One scripted model on loopback for Claude Code, Codex and Gemini CLI.

    model.queue(report("progress", "Looking."), Run("make test"), Write(path, "hi\\n"), "Done.")
    ...
    assert "make test" in model.requests[-1].texts("call")[-1]

Each request takes the next step, or else `respond(request)`. A step may be a function of the
request. What an agent asks on the side, such as a title or a review, takes no step and is kept in
`side_requests`. The server is also the agents' proxy, and keeps in `escapes` what came to it so.
"""

import json
import threading
from collections import deque
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from tests.agents.dialects import DIALECTS
from tests.agents.script import Fail, Say

# One answer that suits a title, Codex's reviewer and Gemini's choice of a model.
_SIDE_ANSWER = json.dumps(
    {"title": "A task", "outcome": "allow", "complexity_reasoning": "", "complexity_score": 1}
)


class Request:
    def __init__(self, dialect, body):
        self.body = body
        self.items = list(dialect.items(body))
        self.tools = dialect.tools(body)

    def texts(self, role=None):
        return [item.text for item in self.items if role in (None, item.role)]

    @property
    def text(self):
        """All that the model was given to read."""
        return "\n".join(self.texts())


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def log_message(self, *_):
        pass

    def handle(self):
        with suppress(ConnectionError):  # An agent may hang up at any point.
            super().handle()

    def do_CONNECT(self):
        if not self.path.startswith("/"):
            self.server.model.escapes.append(self.path)
        # 426 sends Codex from WebSockets to HTTP at once.
        self.send_error(426 if "Upgrade" in self.headers else 404)

    do_GET = do_HEAD = do_CONNECT

    def do_POST(self):
        model, path = self.server.model, urlsplit(self.path).path
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        dialect = next((each for each in DIALECTS if path.endswith(each.route)), None)
        if path.endswith(("/count_tokens", ":countTokens")):
            return self._send(200, json.dumps({"input_tokens": 1, "totalTokens": 1}))
        if dialect is None or not self.path.startswith("/"):
            return self.do_CONNECT()
        body = json.loads(sent)
        step = model.step_for(Request(dialect, body), side=dialect.is_side_call(body))
        while step.hold and not step.hold.wait(0.02):
            if model.closed:
                return None
        if isinstance(step, Fail):
            error = {"type": "invalid_request_error", "code": step.status, "message": step.message}
            return self._send(step.status, json.dumps({"type": "error", "error": error}))
        if path.endswith(":generateContent"):
            return self._send(200, dialect.whole(step))
        return self._send(200, "".join(dialect.stream(step, body)), "text/event-stream")

    def _send(self, status, text, kind="application/json"):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(text.encode())))
        self.send_header("Connection", "close")
        self.end_headers()
        self.wfile.write(text.encode())


class ScriptedModel:
    def __init__(self, respond=None):
        self.respond = respond
        self.requests, self.side_requests, self.escapes = [], [], []
        self.steps = deque()
        self.closed = False

    def queue(self, *steps):
        self.steps.extend(steps)

    def step_for(self, request, *, side):
        if side:
            self.side_requests.append(request)
            return Say(_SIDE_ANSWER)
        step = self.steps.popleft() if self.steps else self.respond
        self.requests.append(request)
        step = step(request) if callable(step) else step
        return Say(step) if isinstance(step, str) else step or Fail("The script has no more steps.")

    def __enter__(self):
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._http.model = self
        self.url = f"http://127.0.0.1:{self._http.server_port}"
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closed = True
        self._http.shutdown()
        self._http.server_close()
