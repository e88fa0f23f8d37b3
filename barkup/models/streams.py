"""Reading a response as it arrives.

A `Stream` gathers the events of one protocol into the body that the server would have sent at once,
so that a streamed reply and a whole one are read by the same code.
"""

from abc import ABC, abstractmethod
from codecs import BOM_UTF8
from collections.abc import Callable
from dataclasses import replace
from typing import ClassVar

from barkup.editing.messages import OnText, Reply
from barkup.models import failures
from barkup.models.bodies import Json, joined, objects, parsed
from barkup.models.endpoint import HIDDEN
from barkup.models.failures import Failure

_OTHER_EVENT_FIELDS = (b":", b"event:", b"id:", b"retry:")
_LAST_EVENTS = ("response.completed", "response.incomplete", "response.failed")
_KEY_START = 8  # enough characters to recognise a key, and too few to give it away


class Stream(ABC):
    """The events of one response, gathered into `body`."""

    has_json_lines: ClassVar[bool] = False
    """Whether each line is an event. Otherwise they are server-sent events."""

    def __init__(self) -> None:
        self.body: Json = {}
        self.has_ended = False

    @abstractmethod
    def add(self, event: Json) -> None:
        """Take the next event into the body."""

    def was_stopped(self) -> bool:
        """Tell whether the body says why the reply stopped. If not, the stream broke off."""
        return self.has_ended


class ChatStream(Stream):
    """OpenAI's chat completion chunks."""

    def __init__(self) -> None:
        super().__init__()
        self._functions: dict[int, Json] = {}
        self._message: Json = {"tool_calls": []}
        self._choice: Json = {"message": self._message}
        self.body = {"choices": [self._choice]}

    def add(self, event: Json) -> None:
        if event.get("usage"):
            self.body["usage"] = event["usage"]
        for choice in objects(event.get("choices")):
            _raise_any_error(choice)
            # A gateway may add a "stop" of its own, which must not hide the model's reason.
            if choice.get("finish_reason") and self._choice.get("finish_reason") in (None, "stop"):
                self._choice["finish_reason"] = choice["finish_reason"]
            if isinstance(delta := choice.get("delta"), dict):
                _append(self._message, "content", delta.get("content"))
                _append(self._message, "refusal", delta.get("refusal"))
                for call in objects(delta.get("tool_calls")):
                    self._add_to_call(call)

    def _add_to_call(self, call: Json) -> None:
        if not isinstance(piece := call.get("function"), dict):
            return
        index = call.get("index")
        if not isinstance(index, int):  # Gemini gives none, and only a call's first piece is named
            last = max(self._functions, default=0)
            index = last + 1 if piece.get("name") else last
        if index not in self._functions:
            self._functions[index] = {}
            self._message["tool_calls"].append({"function": self._functions[index]})
        _append(self._functions[index], "arguments", piece.get("arguments") or "")

    def was_stopped(self) -> bool:
        # The closing [DONE] proves nothing: a gateway may send it after its source has died.
        return "finish_reason" in self._choice


class ResponsesStream(Stream):
    """The events of OpenAI's Responses protocol. The last one holds the whole body."""

    def __init__(self) -> None:
        super().__init__()
        self._items: dict[str, Json] = {}

    def add(self, event: Json) -> None:
        match event.get("type"), event:
            case "response.output_item.added" | "response.output_item.done", {"item": dict(item)}:
                self._item(event).update(type=item.get("type"), phase=item.get("phase"))
            case "response.output_text.delta", {"delta": piece}:
                _append(self._item(event)["content"][0], "text", piece)
            case "response.function_call_arguments.delta", {"delta": piece}:
                _append(self._item(event), "arguments", piece)
            case str(name), {"response": dict(whole)} if name in _LAST_EVENTS:
                _raise_any_error(whole)
                self.body = whole | {"status": name.removeprefix("response.")}
                self.has_ended = True
        if not (self.has_ended and self.body.get("output")):
            self.body["output"] = list(self._items.values())

    def _item(self, event: Json) -> Json:
        """Give the item of the output that an event is about."""
        blank = {"type": "message", "content": [{"type": "output_text"}], "arguments": ""}
        return self._items.setdefault(str(event.get("output_index")), blank)


class MessagesStream(Stream):
    """The events of Anthropic's messages protocol."""

    def __init__(self) -> None:
        super().__init__()
        self._blocks: dict[int, Json] = {}
        self.body = {"content": [], "usage": {}}

    def add(self, event: Json) -> None:
        match event:
            case {"type": "message_start", "message": {"usage": usage}}:
                self._count(usage)
            case {"type": "content_block_start", "index": int(n), "content_block": dict(block)}:
                block["input"] = block.get("input") or ""  # a tool's block opens with an empty one
                self._blocks[n] = block
                self.body["content"].append(block)
            case {"type": "content_block_delta", "index": int(n), "delta": dict(delta)}:
                if n not in self._blocks:
                    raise Failure(failures.BROKEN, "a piece of the reply is missing")
                _append(self._blocks[n], "text", delta.get("text"))
                # A tool's input stays the text that was sent, so that no cut in it is mended.
                _append(self._blocks[n], "input", delta.get("partial_json"))
            case {"type": "message_delta", "delta": dict(delta)}:
                self.body["stop_reason"] = delta.get("stop_reason") or self.body.get("stop_reason")
                self._count(event.get("usage"))
            case {"type": "message_stop"}:
                self.has_ended = True

    def _count(self, usage: object) -> None:
        if isinstance(usage, dict):
            self.body["usage"] |= {name: n for name, n in usage.items() if n is not None}

    def was_stopped(self) -> bool:
        return self.has_ended and bool(self.body.get("stop_reason"))


class OllamaStream(Stream):
    """Ollama's lines of JSON."""

    has_json_lines = True

    def add(self, event: Json) -> None:
        self.has_ended = event.get("done") is True
        self.body |= {name: value for name, value in event.items() if name != "message"}
        self.body["done"] = self.has_ended
        if isinstance(piece := event.get("message"), dict):
            message = self.body.setdefault("message", {"tool_calls": []})
            _append(message, "content", piece.get("content"))
            message["tool_calls"] += objects(piece.get("tool_calls"))

    def was_stopped(self) -> bool:
        # Ollama gives up on a model that repeats itself by ending the response without `done`.
        # That is the model's outcome, which is read as an abort, and is not asked for again.
        return True


def _append(holder: Json, field: str, piece: object) -> None:
    """Add a piece to the text in a field. A piece is text, null or a list of blocks."""
    if piece is None:
        return
    if isinstance(piece, list):
        piece = joined(piece, "text")
    if not isinstance(piece, str):
        raise Failure(failures.BROKEN, "a piece of the reply is not text")
    so_far = holder.get(field)
    if not isinstance(so_far, str):
        holder[field] = piece
    elif _ends_in_half_a_pair(so_far):
        units = (so_far + piece).encode("utf-16", "surrogatepass")
        holder[field] = units.decode("utf-16", "surrogatepass")
    else:
        holder[field] = so_far + piece


def _ends_in_half_a_pair(text: str) -> bool:
    """Tell whether a server that counts in UTF-16 has cut the text in the middle of a character."""
    return "\ud800" <= text[-1:] <= "\udbff"


def _raise_any_error(body: Json) -> None:
    if body.get("error") or body.get("type") == "error":
        raise failures.from_success(body.get("error") or body)


class ResponseReader:
    """Turns the bytes of a 200 response into a reply, and tells `on_text` of its text so far.

    A server may ignore the wish for a stream, so a whole body is read too. `secret` is an API key
    to hide, should the reply repeat it.
    """

    def __init__(
        self,
        stream: Stream,
        read: Callable[[Json], Reply | None],
        on_text: OnText | None,
        secret: str | None,
    ) -> None:
        self._stream, self._read, self._on_text, self._secret = stream, read, on_text, secret
        self._unfinished_line = bytearray()
        self._event_data: list[bytes] = []
        self._other_lines: list[bytes] = []
        self._has_events = False
        self._told = ""

    @property
    def has_ended(self) -> bool:
        return self._stream.has_ended

    def feed(self, chunk: bytes) -> None:
        *line_ends, rest = chunk.split(b"\n")
        for end in line_ends:
            line = bytes(self._unfinished_line + end)
            self._unfinished_line.clear()
            if not self.has_ended:
                self._take_line(line.removeprefix(BOM_UTF8).removesuffix(b"\r"))
        self._unfinished_line += rest

    def finish(self) -> Reply:
        """Give the reply, once there are no more bytes. Raises `Failure` if there is none."""
        self.feed(b"\n\n")
        rest = b"\n".join(self._other_lines).decode(errors="replace")
        body = parsed(rest.encode())
        if isinstance(body, list) and body:
            body = body[0]
        if isinstance(body, dict):
            _raise_any_error(body)
        if self._has_events:
            if rest or not self._stream.was_stopped():
                raise Failure(failures.BROKEN, rest)
            body = self._stream.body
        if not (reply := self._read(body) if isinstance(body, dict) else None):
            is_page = rest.lstrip().startswith("<")
            raise Failure(failures.WEB_PAGE if is_page else failures.NO_REPLY, rest)
        if self._secret:
            reply = replace(reply, text=reply.text.replace(self._secret, HIDDEN))
        self._tell(reply.text)
        return reply

    def _take_line(self, line: bytes) -> None:
        if line.startswith(b"data:"):
            self._event_data.append(line.removeprefix(b"data:"))
        elif not line.strip():
            data, self._event_data = b"\n".join(self._event_data).strip(), []
            if data == b"[DONE]":
                self._stream.has_ended = True
            elif data:
                self._take_event(parsed(data))
        elif self._stream.has_json_lines and isinstance(event := parsed(line), dict):
            self._take_event(event)
        elif not line.startswith(_OTHER_EVENT_FIELDS):
            self._other_lines.append(line)

    def _take_event(self, event: object) -> None:
        if not isinstance(event, dict):
            raise Failure(failures.BROKEN, "an event is not a JSON object")
        _raise_any_error(event)
        self._has_events = True
        self._stream.add(event)
        if self._on_text and (so_far := self._read(self._stream.body)):
            text = so_far.text[:-1] if _ends_in_half_a_pair(so_far.text) else so_far.text
            if self._secret:  # a key that is still arriving cannot yet be replaced
                text = text.partition(self._secret[:_KEY_START])[0]
            self._tell(text)

    def _tell(self, text: str) -> None:
        if self._on_text and text != self._told:
            self._told = text
            self._on_text(text)
