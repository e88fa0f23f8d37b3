"""A scripted model server on 127.0.0.1 that speaks OpenAI's, Anthropic's and Ollama's protocols.

    with Loopback(error(503, "Busy"), "Hello") as server:
        connect("openai:any", base_url=server.url)(messages)
    server.requests[-1].messages

Each request takes the next step of the script, and the last step repeats. A step is the text of
a reply, an `Answer`, a `Raw` response, a `Streamed` one, `HANG_UP`, `STALL`, or a function from a
`Request` to one of those. A reply is streamed when the request asks for that.

For a study, answer by what was asked, since cells arrive in any order:

    with Loopback(lambda request: solve(request.messages), delay=0.25) as server:
        ...
    server.peak  # the most requests that were in flight at once

One `url` serves every provider, and none needs a key.
"""

import contextlib
import json
import math
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

HANG_UP = object()
STALL = object()


@dataclass(frozen=True)
class Request:
    path: str
    headers: dict  # names in lower case
    body: dict

    @property
    def messages(self):
        """The conversation, with the system prompt first under any protocol."""
        system = self.body.get("system")
        if isinstance(system, list):
            system = "".join(block["text"] for block in system)
        turns = self.body.get("messages") or self.body["input"]
        return ([{"role": "system", "content": system}] if system else []) + turns

    @property
    def as_tool(self):
        return "tools" in self.body

    @property
    def schema(self):
        """The schema of the reply, wherever the protocol puts it."""
        match self.body:
            case (
                {"response_format": {"type": "json_schema", "json_schema": {"schema": schema}}}
                | {"text": {"format": {"type": "json_schema", "schema": schema}}}
                | {"output_config": {"format": {"type": "json_schema", "schema": schema}}}
                | {"format": schema}
                | {"tools": [{"function": {"parameters": schema}}]}
                | {"tools": [{"parameters": schema} | {"input_schema": schema}]}
            ):
                return schema
        return None


@dataclass(frozen=True)
class Raw:
    """Exactly this response. A body that is not bytes is sent as JSON."""

    body: object
    status: int = 200
    headers: dict = field(default_factory=dict)


@dataclass(frozen=True)
class Streamed:
    """These events, in the framing of the request's protocol. Bytes are sent as they are.

    Among them, `HANG_UP` drops the connection, and `STALL` waits until the client closes it.
    """

    events: list


@dataclass(frozen=True)
class Answer:
    """A model's reply, in whichever protocol the request used."""

    text: str | None
    cut_off: bool = False
    usage: tuple[int, int] | None = (10, 5)
    stop: str | None = None  # in place of the protocol's usual stop reason
    as_tool: bool = False  # the text is the arguments of a tool call

    def openai(self):
        message = self._message(self.text)
        choice = {"index": 0, "message": message, "finish_reason": self._stop("length", "stop")}
        usage = self._usage("prompt_tokens", "completion_tokens")
        return {"object": "chat.completion", "choices": [choice], **usage}

    def responses(self):
        item = {"type": "message", "content": [{"type": "output_text", "text": self.text}]}
        if self.as_tool:
            item = {"type": "function_call", "name": "apply_patch", "arguments": self.text}
        reason = self._stop("max_output_tokens", None)
        return {
            "status": "incomplete" if reason else "completed",
            "incomplete_details": reason and {"reason": reason},
            "output": [{"type": "reasoning", "summary": []}, item],
            **self._usage("input_tokens", "output_tokens"),
        }

    def anthropic(self):
        content = [{"type": "text", "text": self.text}] if self.text else []
        if self.as_tool:
            content = [{"type": "tool_use", "name": "apply_patch", "input": json.loads(self.text)}]
        stop = self._stop("max_tokens", "end_turn")
        usage = self._usage("input_tokens", "output_tokens")
        return {"type": "message", "content": content, "stop_reason": stop, **usage}

    def ollama(self):
        message = self._message(json.loads(self.text) if self.as_tool else self.text or "")
        usage = self._usage("prompt_eval_count", "eval_count").get("usage", {})
        stop = self._stop("length", "stop")
        return {"message": message, "done": True, "done_reason": stop, **usage}

    def events(self, path):
        """The events that stream this answer, at one of the `ENDPOINTS`."""
        return ENDPOINTS[path].events(self)

    def openai_events(self):
        def chunk(delta, stop=None):
            return {"choices": [{"index": 0, "delta": delta, "finish_reason": stop}]}

        def tool(**function):
            return {"tool_calls": [{"index": 0, "function": function}]}

        opening = tool(name="apply_patch", arguments="") if self.as_tool else {}
        deltas = [tool(arguments=p) if self.as_tool else {"content": p} for p in self._pieces()]
        return [
            *map(chunk, [{"role": "assistant", **opening}, *deltas]),
            chunk({}, self._stop("length", "stop")),
            {"choices": [], **self._usage("prompt_tokens", "completion_tokens")},
            b"data: [DONE]\n\n",
        ]

    def responses_events(self):
        whole = self.responses()
        item = {"type": "function_call" if self.as_tool else "message"}
        delta = f"response.{'function_call_arguments' if self.as_tool else 'output_text'}.delta"
        return [
            {"type": "response.created", "response": {"status": "in_progress", "output": []}},
            {"type": "response.output_item.added", "output_index": 1, "item": item},
            *({"type": delta, "output_index": 1, "delta": piece} for piece in self._pieces()),
            {"type": f"response.{whole['status']}", "response": whole},
        ]

    def anthropic_events(self):
        block, kind, field = {"type": "text", "text": ""}, "text_delta", "text"
        if self.as_tool:
            block = {"type": "tool_use", "name": "apply_patch", "input": {}}
            kind, field = "input_json_delta", "partial_json"
        deltas = [{"type": kind, field: piece} for piece in self._pieces()]
        read, written = self.usage or (None, None)
        stop = {"stop_reason": self._stop("max_tokens", "end_turn")}
        return [
            {"type": "message_start", "message": {"content": [], "usage": {"input_tokens": read}}},
            {"type": "content_block_start", "index": 0, "content_block": block},
            {"type": "ping"},
            *({"type": "content_block_delta", "index": 0, "delta": delta} for delta in deltas),
            {"type": "content_block_stop", "index": 0},
            {"type": "message_delta", "delta": stop, "usage": {"output_tokens": written}},
            {"type": "message_stop"},
        ]

    def ollama_events(self):
        whole = self.ollama()
        pieces = [whole["message"]] if self.as_tool else map(self._message, self._pieces())
        return [
            *({"message": piece, "done": False} for piece in pieces),
            whole | {"message": {"role": "assistant", "content": ""}},
        ]

    def _pieces(self):
        """Cut the text in three, or into single characters if it is shorter."""
        text = self.text or ""
        size = math.ceil(len(text) / 3) or 1
        return [text[start : start + size] for start in range(0, len(text), size)]

    def _message(self, said):
        if not self.as_tool:
            return {"role": "assistant", "content": said}
        call = {"type": "function", "function": {"name": "apply_patch", "arguments": said}}
        return {"role": "assistant", "content": "", "tool_calls": [call]}

    def _stop(self, by_length, usual):
        return self.stop or (by_length if self.cut_off else usual)

    def _usage(self, *names):
        return {"usage": dict(zip(names, self.usage, strict=True))} if self.usage else {}


class Protocol(NamedTuple):
    whole: Callable
    events: Callable


ENDPOINTS = {
    "/v1/chat/completions": Protocol(Answer.openai, Answer.openai_events),
    "/v1/responses": Protocol(Answer.responses, Answer.responses_events),
    "/v1/messages": Protocol(Answer.anthropic, Answer.anthropic_events),
    "/api/chat": Protocol(Answer.ollama, Answer.ollama_events),
}


def error(status, message="Something went wrong", *, headers=None, **fields):
    """A failure, with a body that both protocols would send."""
    return Raw({"type": "error", "error": {"message": message, **fields}}, status, headers or {})


class Loopback:
    """Serves inside a `with` block. Each response takes `delay` seconds."""

    def __init__(self, *script, delay=0.0):
        self.script = script or ("OK",)
        self.delay = delay
        self.requests = []
        self.peak = 0
        self.client_left = threading.Event()  # set when a client closes a stalled stream
        self._in_flight = 0
        self._lock = threading.Lock()
        self._closing = threading.Event()

    def __enter__(self):
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.respond = self._respond
        self._server.client_left = self.client_left
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._closing.set()
        self._server.shutdown()
        self._server.server_close()

    def _respond(self, request):
        if self._closing.is_set():
            return HANG_UP
        with self._lock:
            step = self.script[min(len(self.requests), len(self.script) - 1)]
            self.requests.append(request)
            self._in_flight += 1
            self.peak = max(self.peak, self._in_flight)
        try:
            return self._play(step, request)
        finally:
            with self._lock:
                self._in_flight -= 1

    def _play(self, step, request):
        if self._closing.wait(self.delay):
            return HANG_UP
        if callable(step):
            step = step(request)
        if isinstance(step, str):
            step = Answer(step)
        if not isinstance(step, Answer):
            return step
        if (path := request.path.partition("?")[0]) not in ENDPOINTS:
            return error(404, "No such path")
        if request.body.get("stream"):
            return Streamed(step.events(path))
        return Raw(ENDPOINTS[path].whole(step))


def framed(event, as_line):
    """An event as a line of JSON, or as a server-sent event."""
    if as_line:
        return f"{json.dumps(event)}\n".encode()
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n".encode()


def dead_url():
    """An address that was a server a moment ago, and now refuses connections."""
    with Loopback() as server:
        return server.url


class _Server(ThreadingHTTPServer):
    request_queue_size = 512


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with contextlib.suppress(ConnectionError):  # the client timed out, or was killed
            super().handle()

    def do_POST(self):
        length = int(self.headers["Content-Length"])
        sent = self.rfile.read(length)
        if len(sent) < length:
            raise ConnectionAbortedError
        headers = {name.lower(): value for name, value in self.headers.items()}
        response = self.server.respond(Request(self.path, headers, json.loads(sent)))
        if response is HANG_UP:
            self.close_connection = True
        elif response is STALL:
            self._stall()
        elif isinstance(response, Streamed):
            self._stream(response.events)
        else:
            self._send(response)

    def _stall(self):
        self.close_connection = True
        with contextlib.suppress(ConnectionError):
            self.rfile.read(1)
        self.server.client_left.set()

    def _stream(self, events):
        as_lines = self.path.startswith("/api/")
        self.send_response(200)
        self.send_header(
            "Content-Type", "application/x-ndjson" if as_lines else "text/event-stream"
        )
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        for event in events:
            if event is HANG_UP:
                self.close_connection = True
                return
            if event is STALL:
                self._stall()
                return
            data = event if isinstance(event, bytes) else framed(event, as_lines)
            self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))
        self.wfile.write(b"0\r\n\r\n")

    def _send(self, response):
        data = response.body
        if not isinstance(data, bytes):
            data = json.dumps(data).encode()
        self.send_response(response.status)
        usual = {"Content-Type": "application/json", "Content-Length": str(len(data))}
        for name, value in (usual | response.headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass
