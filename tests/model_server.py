"""A scripted model on loopback that speaks OpenAI's two APIs, Anthropic's and Google's.

    gate = threading.Event()
    with ModelServer() as server:
        server.queue(
            "Plain text.",
            Reply("I will look.", calls=[Call("read_file", {"path": "a.py"})]),
            Reply(["First chunk. ", gate, "Sent after gate.set()."]),
            Reply(status=429),
        )
        ...  # OpenAI clients take server.openai_url, the others server.url
        assert server.requests[0].last_text == "what the user said"

When the queue is empty, `ModelServer(respond)` asks `respond(request)` for a `Reply` or a string.
A request with neither gets HTTP 400, which no client retries. Leaving the block ends every hold.
"""

import itertools
import json
import threading
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

_ids = itertools.count(1)
INPUT_TOKENS, OUTPUT_TOKENS = 11, 7


@dataclass
class Call:
    """A tool call. Arguments given as a string are streamed as they are, valid JSON or not."""

    name: str
    arguments: dict | str = field(default_factory=dict)
    id: str = field(default_factory=lambda: f"call_{next(_ids)}")

    @property
    def json(self):
        return self.arguments if isinstance(self.arguments, str) else json.dumps(self.arguments)


@dataclass
class Reply:
    # A string, or chunks. An Event among the chunks holds the reply there until it is set.
    text: str | Sequence[str | threading.Event] = ""
    calls: Sequence[Call] = ()
    # Send nothing, not even headers, until this is set.
    hold: threading.Event | None = None
    # An HTTP error, with `text` as its message.
    status: int = 200
    # Answer 200 with a body that is not JSON.
    malformed: bool = False
    # End before the finish reason: True ends the HTTP body properly, "drop" breaks it off.
    cut: bool | str = False
    # Stop for length.
    length: bool = False
    # Reasoning that is streamed before the text.
    thought: str = ""

    @property
    def chunks(self):
        return [self.text] if isinstance(self.text, str) else list(self.text)


@dataclass
class Message:
    """One message in either dialect. A tool's result has the role `tool`."""

    role: str
    text: str
    calls: list[Call] = field(default_factory=list)


@dataclass
class Request:
    path: str
    headers: dict  # with lower-case names
    body: dict

    @property
    def dialect(self):
        return next(name for end, name in _ROUTES.items() if self.path.endswith(end))

    @property
    def streamed(self):
        return bool(self.body.get("stream")) or self.dialect == "google"

    @property
    def system(self):
        prompts = [m["content"] for m in self._chat if m["role"] in _SYSTEM_ROLES]
        return "\n".join(filter(None, map(_text, [self.body.get("system"), *prompts])))

    @property
    def messages(self):
        """The conversation, without the system prompt."""
        sent = [m for m in self._chat if m["role"] not in _SYSTEM_ROLES]
        return [message for raw in sent for message in _messages(raw)]

    @property
    def _chat(self):
        convert = {"responses": _from_responses, "google": _from_google}.get(self.dialect)
        return list(convert(self.body)) if convert else self.body["messages"]

    def texts(self, role=None):
        return [m.text for m in self.messages if role in (None, m.role)]

    @property
    def last_text(self):
        return self.messages[-1].text

    @property
    def tool_results(self):
        return self.texts("tool")

    @property
    def tool_names(self):
        groups = (tool.get("functionDeclarations", [tool]) for tool in self.body.get("tools") or ())
        return [tool.get("function", tool)["name"] for group in groups for tool in group]

    def tool(self, suffix):
        """The full name of an offered tool. Agents put an MCP server's name in front of it."""
        return next(name for name in self.tool_names if name.endswith(suffix))


_SYSTEM_ROLES = ("system", "developer")
_ROUTES = {
    "/chat/completions": "openai",
    "/responses": "responses",
    "/messages": "anthropic",
    ":streamGenerateContent": "google",
}


def _from_responses(body):
    yield {"role": "system", "content": body.get("instructions")}
    for item in body["input"]:
        if item.get("type") == "function_call":
            yield {"role": "assistant", "tool_calls": [{"id": item["call_id"], "function": item}]}
        elif item.get("type") == "function_call_output":
            yield {"role": "tool", "content": item["output"]}
        elif "role" in item:
            yield item


def _from_google(body):
    for content in [{**body.get("systemInstruction", {}), "role": "system"}, *body["contents"]]:
        role = content["role"].replace("model", "assistant")
        for part in content.get("parts", ()):
            if call := part.get("functionCall"):
                use = {"type": "tool_use", "input": call["args"], "id": "", **call}
                yield {"role": role, "content": [use]}
            elif result := part.get("functionResponse"):
                yield {"role": "tool", "content": json.dumps(result["response"])}
            else:
                yield {"role": role, "content": part.get("text")}


def _text(content):
    if isinstance(content, str):
        return content
    return "\n".join(block["text"] for block in content or () if block["type"].endswith("text"))


def _messages(raw):
    content = raw.get("content")
    blocks = content if isinstance(content, list) else []
    results = [b for b in blocks if b["type"] == "tool_result"]
    calls = [Call(b["name"], b["input"], b["id"]) for b in blocks if b["type"] == "tool_use"]
    for call in raw.get("tool_calls") or ():
        name, arguments = call["function"]["name"], call["function"]["arguments"]
        with suppress(ValueError):
            arguments = json.loads(arguments)
        calls.append(Call(name, arguments, call["id"]))
    yield from (Message("tool", _text(result.get("content"))) for result in results)
    if _text(content) or not results:
        yield Message(raw["role"], _text(content), calls)


class _OpenAI:
    def __init__(self, reply, model):
        self.reply = reply
        self.head = {"id": f"chatcmpl-{next(_ids)}", "created": 1_800_000_000, "model": model}
        self.head["provider"] = "scripted"  # OpenRouter names the one that it chose.
        self.finish = "length" if reply.length else "tool_calls" if reply.calls else "stop"
        self.usage = {
            "prompt_tokens": INPUT_TOKENS,
            "completion_tokens": OUTPUT_TOKENS,
            "total_tokens": INPUT_TOKENS + OUTPUT_TOKENS,
        }
        self.calls = [
            {"id": c.id, "type": "function", "function": {"name": c.name, "arguments": c.json}}
            for c in reply.calls
        ]

    def whole(self, text):
        message = {"role": "assistant", "content": text or None}
        if self.calls:
            message["tool_calls"] = self.calls
        choices = [{"index": 0, "message": message, "finish_reason": self.finish}]
        return {**self.head, "object": "chat.completion", "choices": choices, "usage": self.usage}

    def stream(self, chunks):
        yield self._event({"role": "assistant", "content": ""})
        if self.reply.thought:
            yield self._event({"reasoning_content": self.reply.thought})
        for chunk in chunks:
            yield self._event({"content": chunk})
        for index, call in enumerate(self.calls):
            yield self._event({"tool_calls": [{"index": index, **call}]})
        if not self.reply.cut:
            yield self._event({}, self.finish, usage=self.usage)
            yield "data: [DONE]\n\n"

    def _event(self, delta, finish=None, **more):
        choices = [{"index": 0, "delta": delta, "finish_reason": finish}]
        data = {**self.head, "object": "chat.completion.chunk", "choices": choices, **more}
        return f"data: {json.dumps(data)}\n\n"


class _Anthropic:
    def __init__(self, reply, model):
        self.reply = reply
        self.finish = "max_tokens" if reply.length else "tool_use" if reply.calls else "end_turn"
        self.head = {
            "id": f"msg_{next(_ids)}",
            "type": "message",
            "role": "assistant",
            "model": model,
            "content": [],
            "stop_reason": None,
            "stop_sequence": None,
            "usage": {"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS},
        }

    def whole(self, text):
        content = [{"type": "text", "text": text}] if text else []
        content += [
            {"type": "tool_use", "id": c.id, "name": c.name, "input": c.arguments}
            for c in self.reply.calls
        ]
        return {**self.head, "content": content, "stop_reason": self.finish}

    def stream(self, chunks):
        yield self._event("message_start", message=self.head)
        blocks = []
        if self.reply.thought:
            deltas = [{"type": "thinking_delta", "thinking": self.reply.thought}]
            blocks.append(({"type": "thinking", "thinking": "", "signature": ""}, deltas))
        if any(self.reply.chunks):
            deltas = ({"type": "text_delta", "text": chunk} for chunk in chunks)
            blocks.append(({"type": "text", "text": ""}, deltas))
        for call in self.reply.calls:
            start = {"type": "tool_use", "id": call.id, "name": call.name, "input": {}}
            blocks.append((start, [{"type": "input_json_delta", "partial_json": call.json}]))
        for index, (start, deltas) in enumerate(blocks):
            yield self._event("content_block_start", index=index, content_block=start)
            for delta in deltas:
                yield self._event("content_block_delta", index=index, delta=delta)
            if self.reply.cut:
                return
            yield self._event("content_block_stop", index=index)
        if not self.reply.cut:
            delta = {"stop_reason": self.finish, "stop_sequence": None}
            yield self._event("message_delta", delta=delta, usage={"output_tokens": OUTPUT_TOKENS})
            yield self._event("message_stop")

    def _event(self, type, **data):
        return f"event: {type}\ndata: {json.dumps({'type': type, **data})}\n\n"


class _Responses:
    """Streams only."""

    def __init__(self, reply, model):
        self.reply, self.count = reply, itertools.count()
        self.head = {"id": f"resp_{next(_ids)}", "object": "response", "model": model, "output": []}
        self.head |= {"created_at": 1_800_000_000, "status": "in_progress"}

    def stream(self, chunks):
        yield self._event("created", response=self.head)
        item = {"type": "message", "id": f"msg_{next(_ids)}", "role": "assistant", "content": []}
        if any(self.reply.chunks):
            yield self._event("output_item.added", output_index=0, item=item)
        place = {"item_id": item["id"], "output_index": 0, "content_index": 0}
        for chunk in chunks:
            yield self._event("output_text.delta", delta=chunk, logprobs=[], **place)
        for index, call in enumerate(self.reply.calls, 1):
            item = {"type": "function_call", "id": f"fc_{call.id}", "call_id": call.id}
            item |= {"name": call.name, "arguments": call.json}
            yield self._event("output_item.added", output_index=index, item=item)
            yield self._event("output_item.done", output_index=index, item=item)
        if not self.reply.cut:
            usage = {"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS}
            end = {**self.head, "status": "completed", "usage": usage}
            if self.reply.length:
                end |= {
                    "status": "incomplete",
                    "incomplete_details": {"reason": "max_output_tokens"},
                }
            yield self._event(end["status"], response=end)

    def _event(self, kind, **data):
        data |= {"type": f"response.{kind}", "sequence_number": next(self.count)}
        return f"event: response.{kind}\ndata: {json.dumps(data)}\n\n"


class _Google:
    """Streams only."""

    def __init__(self, reply, _):
        self.reply = reply

    def stream(self, chunks):
        if self.reply.thought:
            yield self._event([{"text": self.reply.thought, "thought": True}])
        for chunk in chunks:
            yield self._event([{"text": chunk}])
        for call in self.reply.calls:
            yield self._event([{"functionCall": {"name": call.name, "args": call.arguments}}])
        if not self.reply.cut:
            yield self._event([], finishReason="MAX_TOKENS" if self.reply.length else "STOP")

    def _event(self, parts, **more):
        candidate = {"content": {"role": "model", "parts": parts}, **more}
        usage = {"promptTokenCount": INPUT_TOKENS, "candidatesTokenCount": OUTPUT_TOKENS}
        return f"data: {json.dumps({'candidates': [candidate], 'usageMetadata': usage})}\n\n"


_WRITERS = {"openai": _OpenAI, "responses": _Responses, "anthropic": _Anthropic, "google": _Google}


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    timeout = 10

    def log_message(self, *_):
        pass

    def handle(self):
        with suppress(ConnectionError):  # a client may hang up at any point
            super().handle()

    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        path = urlsplit(self.path).path
        if path == "/api/generate":  # How Ollama is asked to load a model.
            self.server.owner.loads.append(json.loads(body))
            self._wait(self.server.owner.loaded)
            return self._send(200, "application/json", ['{"done": true, "done_reason": "load"}'])
        if not path.endswith(tuple(_ROUTES)):
            return self._error(404, f"no such route: {path}")
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = Request(path, headers, json.loads(body))
        return self._answer(request, self.server.owner._reply_to(request))

    def _answer(self, request, reply):
        if reply.hold:
            self._wait(reply.hold)
        writer = _WRITERS[request.dialect](reply, request.body.get("model"))
        kind = "text/event-stream" if request.streamed else "application/json"
        if reply.status != 200:
            self._error(reply.status, reply.text or "scripted failure")
        elif reply.malformed:
            self._send(200, kind, ["event: message_start\ndata: {not json\n\n"])
        elif request.streamed:
            self._send(200, kind, writer.stream(self._released(reply)), reply.cut == "drop")
        else:
            whole = json.dumps(writer.whole("".join(self._released(reply))))
            self._send(200, kind, [whole[:-20] if reply.cut else whole], reply.cut == "drop")

    def _released(self, reply):
        for chunk in reply.chunks:
            if isinstance(chunk, threading.Event):
                self._wait(chunk)
            elif chunk:
                yield chunk

    def _wait(self, event):
        while not event.wait(0.02):
            if self.server.owner._closed:
                raise ConnectionAbortedError

    def _error(self, status, message):
        error = {"type": "error", "error": {"type": "api_error", "message": message}}
        self._send(status, "application/json", [json.dumps(error)])

    def _send(self, status, content_type, pieces, drop=False):
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.send_header("Transfer-Encoding", "chunked")
        # No idle connection is left for a client's pool to leak.
        self.send_header("Connection", "close")
        self.end_headers()
        for piece in map(str.encode, pieces):
            self.wfile.write(b"%x\r\n%s\r\n" % (len(piece), piece))
        if not drop:
            self.wfile.write(b"0\r\n\r\n")


class ModelServer:
    def __init__(self, respond=None):
        self.respond = respond
        self.requests = []
        self.loads = []
        self.loaded = threading.Event()  # Clear it to hold the answers to `loads`.
        self.loaded.set()
        self._queue = deque()
        self._lock = threading.Lock()
        self._closed = False

    def queue(self, *replies):
        """Add replies: each a `Reply`, a string, or a function of the request that gives one."""
        self._queue.extend(replies)

    def __enter__(self):
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._http.owner = self
        self.url = f"http://127.0.0.1:{self._http.server_port}"
        self.openai_url = f"{self.url}/v1"
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._closed = True
        self._http.shutdown()
        self._http.server_close()

    def _reply_to(self, request):
        with self._lock:
            reply = self._queue.popleft() if self._queue else self.respond
            self.requests.append(request)
        if callable(reply):
            reply = reply(request)
        if reply is None:
            return Reply("the test scripted no reply for this request", status=400)
        return Reply(reply) if isinstance(reply, str) else reply
