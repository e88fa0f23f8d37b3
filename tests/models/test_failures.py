"""What is retried, how long after, and what halts."""

import json
import socket
import sys
import time
from email.utils import formatdate

import pytest

from barkup.models import ProviderError, connect
from tests.loopback import HANG_UP, Raw, dead_url, error


def failure_of(model, messages):
    with pytest.raises(ProviderError) as caught:
        model(messages)
    assert str(caught.value).isprintable()  # so it is one line
    return caught.value


def passed_on(status, message):
    """An error as OpenRouter passes it on from a provider."""
    raw = json.dumps({"error": {"message": message}})
    return error(status, "Provider returned error", code=status, metadata={"raw": raw})


def gemini_limit(quota_id):
    details = [{"violations": [{"quotaId": quota_id}]}, {"retryDelay": "37s"}]
    message = "You exceeded your current quota, please check your plan and billing details."
    return Raw([{"error": {"code": 429, "message": message, "details": details}}], 429)


@pytest.mark.parametrize(
    "fault",
    [
        *map(error, (408, 409, 429, 500, 502, 503, 529)),
        Raw(b"<html>Bad gateway</html>", 502),
        Raw(b"not gzip", headers={"Content-Encoding": "gzip"}),
        Raw(b"{", headers={"Content-Length": "99", "Connection": "close"}),
        HANG_UP,
    ],
)
def test_a_passing_fault_is_retried_with_the_same_request(serve, protocol, hello, fault):
    model, server = serve(protocol, fault, "Done")
    assert model(hello).text == "Done"
    first, second = server.requests
    assert first.body == second.body


@pytest.mark.parametrize("retries", [0, 4])
def test_only_our_loop_retries_and_its_waits_double(serve, protocol, hello, waits, retries):
    model, server = serve(protocol, error(503, "Overloaded"), retries=retries)
    failure = failure_of(model, hello)
    assert "HTTP 503: Overloaded" in str(failure)
    assert not failure.halts
    assert len(server.requests) == retries + 1 == len(waits) + 1
    assert all(0.375 * 2**n <= wait <= 0.5 * 2**n for n, wait in enumerate(waits))


def test_a_timeout_is_retried(serve, protocol, hello):
    model, _ = serve(protocol, delay=60, timeout=0.2, retries=1)
    failure = failure_of(model, hello)
    assert "no answer in time after 2 attempts" in str(failure)
    assert not failure.halts


@pytest.mark.parametrize(
    ("headers", "expected"),
    [
        ({"retry-after-ms": "1500", "Retry-After": "9"}, 1.5),
        ({"retry-after-ms": "soon", "Retry-After": "9"}, 9),
        ({"Retry-After": "-1"}, 0),
        ({"Retry-After": "Wed, 21 Oct 2015 07:28:00 GMT"}, 0),
        *[({"Retry-After": junk}, pytest.approx(0.45, abs=0.1)) for junk in ("soon", "nan", "inf")],
    ],
)
def test_the_wait_is_the_one_asked_for(serve, protocol, hello, waits, headers, expected):
    serve(protocol, error(429, headers=headers), "Done")[0](hello)
    assert waits == [expected]


def test_the_wait_may_be_a_date(serve, protocol, hello, waits):
    def busy(_):
        return error(503, headers={"Retry-After": formatdate(time.time() + 90, usegmt=True)})

    serve(protocol, busy, "Done")[0](hello)
    assert waits == [pytest.approx(80, abs=10)]


def test_geminis_limit_for_a_minute_is_waited_out(serve, hello, waits):
    model, _ = serve("gemini", gemini_limit("GenerateRequestsPerMinutePerProject"), "Done")
    assert model(hello).text == "Done"
    assert waits == [37]


HALTING = [
    ("openai", error(429, "You exceeded your quota", code="insufficient_quota"), "used up"),
    ("anthropic", error(400, "Your credit balance is too low to access the API."), "used up"),
    ("anthropic", error(400, "You have reached your specified API usage limits."), "used up"),
    ("anthropic", error(400, "Your workspace has hit its spend limit."), "used up"),
    ("openrouter", error(402, "Insufficient credits"), "used up"),
    ("gemini", gemini_limit("GenerateRequestsPerDayPerProjectPerModel-FreeTier"), "used up"),
    ("openai", error(429, headers={"Retry-After": "3600"}), "long wait (3,600 s"),
    ("openai", error(401), "Check the API key"),
    ("anthropic", error(403), "Check the API key"),
    ("gemini", Raw([{"error": {"message": "API key not valid."}}], 400), "Check the API key"),
    ("ollama", error(404, 'model "m" not found, try pulling it first'), "no such model"),
    ("openrouter", error(400, "m is not a valid model ID"), "no such model"),
    ("openrouter", error(404, "No endpoints can handle the requested parameters"), "temperature"),
    ("anthropic", error(400, "max_tokens: 99999 > 8192, the maximum"), "Lower max_tokens"),
    ("openai", error(400, "max_tokens or model output limit was reached."), "Raise max_tokens"),
    ("openai", error(400, "Please try again with higher max_tokens."), "(--max-tokens)"),
    ("openai", error(400, "Unsupported value: 'system'"), "kind of request"),
    ("openrouter", passed_on(400, "temperature must be 1"), "temperature was refused"),
]
ONLY_THIS_CALL = [
    (
        "ollama",
        Raw({"error": "the input length exceeds the context length"}, 400),
        "OLLAMA_CONTEXT",
    ),
    ("openai", error(400, code="context_length_exceeded"), "too long"),
    ("openai", error(400, "request exceeds the available context size"), "too long"),
    ("openai", error(429, "Request too large for m on tokens per min"), "too long"),
    ("anthropic", error(400, "prompt is too long: 200251 tokens > 200000 maximum"), "too long"),
    ("anthropic", Raw(b"", 413), "too long"),
    (
        "openrouter",
        error(403, "Input was flagged", metadata={"input": "credit balance"}),
        "refused",
    ),
    ("openai", error(400, "Bad\n\x1b[2J" + "request " * 9999), "refused"),
    (
        "openai",
        Raw({"status": "failed", "error": {"code": "invalid_prompt", "message": "See reasoning"}}),
        "request was refused",
    ),
    ("anthropic", Raw({"error": {"type": "invalid_request_error"}}), "request was refused"),
    ("openrouter", passed_on(400, "prompt is too long: 200251 tokens"), "too long: 200251"),
]


@pytest.mark.parametrize(
    ("provider", "response", "words", "halts"),
    [(*row, True) for row in HALTING] + [(*row, False) for row in ONLY_THIS_CALL],
)
def test_a_lasting_fault_is_named_and_not_retried(serve, hello, provider, response, words, halts):
    model, server = serve(provider, response, "Never sent", max_tokens=99_999)
    failure = failure_of(model, hello)
    assert str(failure).startswith(f"{provider}:m at {server.url}: ")
    assert words in str(failure)
    assert len(str(failure)) < 500
    assert failure.halts is halts
    assert failure.prompt_too_long is ("the prompt is too long" in str(failure))
    assert len(server.requests) == 1


def test_a_dead_server_halts_after_short_waits(protocol, hello, waits):
    url = dead_url()
    failure = failure_of(connect(f"{protocol}:m", base_url=url, retries=50), hello)
    assert f"{url}: cannot reach the server" in str(failure)
    assert failure.halts
    assert 0 < sum(waits) < 1


@pytest.mark.skipif(sys.platform != "linux", reason="needs a full queue to drop connections")
def test_a_server_that_never_accepts_gets_one_attempt(protocol, hello, waits):
    with socket.create_server(("127.0.0.1", 0), backlog=0) as listener:
        host, port = listener.getsockname()
        with socket.create_connection((host, port)):  # fills the queue
            model = connect(f"{protocol}:m", base_url=f"http://{host}:{port}", timeout=0.2)
            failure = failure_of(model, hello)
    assert "connecting timed out" in str(failure)
    assert failure.halts
    assert not waits
