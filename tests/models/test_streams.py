"""Replies arrive in pieces, can be cancelled, and count only with their last event."""

import asyncio
import json
import threading
from dataclasses import dataclass

import pytest

import barkup
from barkup.editing.messages import Prompt, Reply
from barkup.models import ProviderError
from tests.loopback import HANG_UP, STALL, Answer, Raw, Streamed, error

CHAT, RESPONSES, MESSAGES, OLLAMA = (
    "/v1/chat/completions",
    "/v1/responses",
    "/v1/messages",
    "/api/chat",
)
PROVIDERS = {CHAT: "openai", RESPONSES: "openai", MESSAGES: "anthropic", OLLAMA: "ollama"}
TEXT = "onetwosix"
PATCH = '[{"op": "remove", "id": "a"}]'


@dataclass
class Client:
    """Calls a model on one of the four protocols, and keeps what `on_text` was told."""

    serve: object
    awaited: bool

    def start(self, path, *script, **settings):
        before = [error(400, "Use /v1/responses")] if path == RESPONSES else []
        self.model, self.server = self.serve(PROVIDERS[path], *before, *script, **settings)
        self.path, self.texts = path, []
        return self

    def call(self, on_text=None):
        prompt = Prompt([{"role": "user", "content": "Hi"}], on_text=on_text or self.texts.append)
        return asyncio.run(self.model.acall(prompt)) if self.awaited else self.model(prompt)

    @property
    def attempts(self):
        return sum(request.path == self.path for request in self.server.requests)


@pytest.fixture(params=["sync", "async"])
def client(request, serve):
    return Client(serve, request.param == "async")


@pytest.fixture
def sync(serve):
    return Client(serve, awaited=False)


@pytest.fixture(params=PROVIDERS)
def path(request):
    return request.param


def until_the_first_piece(path):
    events = Answer(TEXT).events(path)
    first = next(n for n, event in enumerate(events) if '"one"' in json.dumps(event))
    return events[: first + 1]


def chunk(stop=None, **delta):
    return {"choices": [{"delta": delta, "finish_reason": stop}]}


def test_on_text_gets_the_whole_text_so_far_on_the_callers_thread(client, path):
    told = []
    reply = client.start(path, TEXT).call(lambda text: told.append((text, threading.get_ident())))
    assert (reply.text, reply.input_tokens, reply.output_tokens) == (TEXT, 10, 5)
    assert told == [(text, threading.get_ident()) for text in ("one", "onetwo", TEXT)]


@pytest.mark.parametrize("path", [CHAT, RESPONSES, MESSAGES])
def test_a_tools_arguments_stream_and_stay_cut_off(sync, path):
    reply = sync.start(path, Answer(PATCH[:21], cut_off=True, as_tool=True)).call()
    assert (reply.text, reply.cut_off) == (PATCH[:21], True)
    assert sync.texts == [PATCH[:7], PATCH[:14], PATCH[:21]]


def test_a_server_that_does_not_stream_gives_one_piece(sync):
    body = json.dumps(Answer(TEXT).openai(), indent=2).encode("utf-8-sig")
    assert sync.start(CHAT, Raw(body)).call().text == TEXT
    assert sync.texts == [TEXT]


@pytest.mark.parametrize("ending", [[], [HANG_UP]], ids=["closed", "dropped"])
def test_a_stream_cut_at_any_event_is_never_applied(sync, path, ending):
    events = Answer(PATCH).events(path)
    needed = len(events) - 2 if path == CHAT else len(events)  # usage and [DONE] follow the stop
    cuts = [Streamed([*events[:n], *ending]) for n in range(needed)]
    script = [TEXT, *cuts, Streamed(events)]
    sync.start(path, *script, retries=0).call()

    def is_applied():
        try:
            return barkup.apply_reply(barkup.loads('<r><p id="a"/></r>'), sync.call()).ok
        except ProviderError as failure:
            assert not failure.halts
            return False

    assert [is_applied() for _ in cuts] == [False] * needed
    assert is_applied()


def test_a_retry_starts_the_text_again(client, path):
    dropped = Streamed([*until_the_first_piece(path), HANG_UP])
    assert client.start(path, dropped, "abc").call().text == "abc"
    assert client.texts == ["one", "a", "ab", "abc"]


@pytest.mark.parametrize(
    "events",
    [
        [chunk(content=PATCH), b"data: [DONE]\n\n"],
        [chunk(content="["), b'data: {"choices": [{"del\n\n', chunk("stop", content="]")],
        [chunk(content="["), b'ta": {"content": "1"}}]}\n\n', chunk("stop", content="]")],
        [chunk(content="["), b'data: {"a": "\xff"}\n\n', chunk("stop", content="]")],
        [chunk(content="["), chunk(content=7), chunk("stop", content="]")],
    ],
)
def test_a_stream_with_a_part_missing_is_broken(sync, events):
    with pytest.raises(ProviderError, match="broke off before its end after 2 attempts"):
        sync.start(CHAT, Streamed(events), retries=1).call()


def test_ollama_giving_up_is_the_models_outcome(sync):
    assert sync.start(OLLAMA, Streamed(until_the_first_piece(OLLAMA))).call() == Reply(
        "one", "abort"
    )
    assert sync.attempts == 1


def failed(code):
    return {"type": "response.failed", "response": {"error": {"code": code, "message": "Oh no"}}}


@pytest.mark.parametrize(
    ("path", "event", "attempts"),
    [
        (CHAT, {"error": {"code": 502, "message": "Oh no"}}, 2),
        (CHAT, {"choices": [{"error": {"code": 402, "message": "Oh no"}}]}, 1),
        (RESPONSES, failed("server_error"), 2),
        (RESPONSES, failed("invalid_prompt"), 1),
        (RESPONSES, {"type": "error", "code": "rate_limit_exceeded", "message": "Oh no"}, 2),
        (MESSAGES, {"type": "error", "error": {"type": "overloaded_error", "message": "Oh no"}}, 2),
        (OLLAMA, {"error": "Oh no"}, 2),
    ],
)
def test_an_error_in_a_stream_is_named_and_retried_only_if_it_may_pass(sync, path, event, attempts):
    with pytest.raises(ProviderError, match="Oh no"):
        sync.start(path, Streamed([*until_the_first_piece(path), event]), retries=1).call()
    assert sync.attempts == attempts


def test_silence_in_a_stream_times_out(client):
    client.start(CHAT, Streamed([chunk(content="["), STALL]), timeout=0.2, retries=0)
    with pytest.raises(ProviderError, match="no answer in time"):
        client.call()


@pytest.mark.parametrize("raised", [TimeoutError("Stop"), ProviderError("Stop")])
def test_an_exception_from_on_text_closes_the_stream_and_is_passed_on(client, path, raised):
    def stop(_):
        raise raised

    client.start(path, Streamed([*until_the_first_piece(path), STALL]))
    with pytest.raises(type(raised)) as caught:
        client.call(stop)
    assert caught.value is raised
    assert client.server.client_left.wait(10)
    assert client.attempts == 1


@pytest.mark.parametrize("has_begun", [False, True])
def test_cancelling_closes_even_a_silent_connection(sync, path, has_begun):
    waiting = threading.Event()

    def stall(_):
        if has_begun:
            return Streamed([*until_the_first_piece(path), STALL])
        waiting.set()
        return STALL

    async def cancel():
        prompt = Prompt([{"role": "user", "content": "Hi"}], on_text=lambda _: waiting.set())
        call = asyncio.create_task(sync.model.acall(prompt))
        assert await asyncio.to_thread(waiting.wait, 10)
        call.cancel()
        with pytest.raises(asyncio.CancelledError):
            await call
        assert await asyncio.to_thread(sync.server.client_left.wait, 10)

    sync.start(path, stall)
    asyncio.run(cancel())
    assert sync.attempts == 1


def test_text_survives_however_the_bytes_are_cut(sync, path):
    text = "é🐕\u2028\x85 data: x\n\n"
    events = [event for event in Answer(text).events(path) if isinstance(event, dict)]
    lines = [json.dumps(event, ensure_ascii=False) for event in events]
    frame = "{}\r\n" if path == OLLAMA else ": waiting\r\n\r\ndata:{}\r\n\r\n"
    data = "".join(map(frame.format, lines)).encode()
    assert sync.start(path, Streamed([bytes([byte]) for byte in data])).call().text == text


def test_a_surrogate_pair_may_be_split_between_events(sync):
    events = [chunk(content="a\ud83d"), chunk("stop", content="\udc15")]
    assert sync.start(CHAT, Streamed(events)).call().text == "a🐕"
    assert sync.texts == ["a", "a🐕"]


def test_geminis_tool_calls_have_no_index(sync):
    pieces = [
        {"name": "f", "arguments": "["},
        {"arguments": "1]"},
        {"name": "f", "arguments": "[]"},
    ]
    events = [chunk(tool_calls=[{"function": piece}]) for piece in pieces]
    assert sync.start(CHAT, Streamed([*events, chunk("stop")])).call().text == "[1]\n[]"


@pytest.mark.parametrize(
    ("events", "expected"),
    [
        ([chunk(refusal="No"), chunk("stop", refusal=".")], Reply("No.", "refusal")),
        ([chunk("length", content="["), chunk("stop")], Reply("[", "length")),
        ([chunk(reasoning_content="Hmm"), chunk("stop", content="[]")], Reply("[]", "stop")),
    ],
)
def test_a_streamed_outcome_is_kept(sync, events, expected):
    assert sync.start(CHAT, Streamed(events)).call() == expected


def test_commentary_is_no_part_of_the_reply(sync):
    events, output = [], []
    for n, (phase, text) in enumerate([("commentary", "[1]"), ("final_answer", "[2]")]):
        item = {"type": "message", "phase": phase}
        output.append(item | {"content": [{"type": "output_text", "text": text}]})
        events.append({"type": "response.output_item.added", "output_index": n, "item": item})
        events.append({"type": "response.output_text.delta", "output_index": n, "delta": text})
    events.append({"type": "response.completed", "response": {"output": output}})
    assert sync.start(RESPONSES, Streamed(events)).call() == Reply("[2]", "completed")
    assert sync.texts == ["[2]"]


def test_an_echoed_key_reaches_no_piece(sync, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", key := "sk-made-up-0123456789abcdefghij")
    sync.start(CHAT, f"Got {key}").call()
    assert sync.texts == ["Got ", "Got [hidden]"]
