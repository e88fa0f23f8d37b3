"""A scripted model server on 127.0.0.1 that speaks OpenAI's, Anthropic's and Ollama's protocols.

    with Loopback(error(503, "Busy"), "Hello") as server:
        connect("openai:any", base_url=server.url)(messages)
    server.requests[-1].messages

Each request takes the next step of the script, and the last step repeats. A step is the text of
a reply, an `Answer`, a `Raw` response, `HANG_UP`, or a function from a `Request` to one of those.

For a study, answer by what was asked, since cells arrive in any order:

    with Loopback(lambda request: solve(request.messages), delay=0.25) as server:
        ...
    server.peak  # the most requests that were in flight at once

One `url` serves every provider, and none needs a key.
"""

import contextlib
import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

HANG_UP = object()


@dataclass(frozen=True)
class Request:
    path: str
    headers: dict  # names in lower case
    body: dict

    @property
    def messages(self):
        """The conversation, with the system prompt first under any protocol."""
        system = self.body.get("system")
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

    def _message(self, said):
        if not self.as_tool:
            return {"role": "assistant", "content": said}
        call = {"type": "function", "function": {"name": "apply_patch", "arguments": said}}
        return {"role": "assistant", "content": "", "tool_calls": [call]}

    def _stop(self, by_length, usual):
        return self.stop or (by_length if self.cut_off else usual)

    def _usage(self, *names):
        return {"usage": dict(zip(names, self.usage, strict=True))} if self.usage else {}


ENDPOINTS = {
    "/v1/chat/completions": Answer.openai,
    "/v1/responses": Answer.responses,
    "/v1/messages": Answer.anthropic,
    "/api/chat": Answer.ollama,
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
        self._in_flight = 0
        self._lock = threading.Lock()
        self._closing = threading.Event()

    def __enter__(self):
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.respond = self._respond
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
        render = ENDPOINTS.get(request.path.partition("?")[0])
        return Raw(render(step)) if render else error(404, "No such path")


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
            return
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
