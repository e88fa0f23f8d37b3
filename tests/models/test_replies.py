"""What a 200 response comes to."""

import pytest

from barkup.editing.messages import Reply
from barkup.models import ProviderError
from tests.loopback import Answer, Raw


def chat(stop="stop", usage=None, **message):
    return Raw({"choices": [{"message": message, "finish_reason": stop}], "usage": usage})


def blocks(stop, *content, usage=None):
    return Raw({"content": content, "stop_reason": stop, "usage": usage})


def text(words):
    return {"type": "text", "text": words}


THOUGHT = {"type": "thinking", "thinking": "Hmm"}
OUTCOMES = [
    ("openai", Answer("[]"), Reply("[]", "stop", False, 10, 5)),
    ("openai", Answer("[", cut_off=True), Reply("[", "length", True, 10, 5)),
    ("openai", chat("length", content=None), Reply("", "length", True)),
    ("openai", chat("content_filter", content=None), Reply("", "content_filter")),
    ("openai", chat(content=None, refusal="No."), Reply("No.", "refusal")),
    ("openai", chat(content=""), Reply("", "stop")),
    ("openai", chat(None, content="[]"), Reply("[]")),
    ("openai", chat(content=[THOUGHT, text("[]")]), Reply("[]", "stop")),
    ("gemini", chat("MAX_TOKENS", content="["), Reply("[", "MAX_TOKENS", True)),
    ("gemini", Raw({"choices": [{"finish_reason": "SAFETY"}]}), Reply("", "SAFETY")),
    ("ollama", Answer("[]"), Reply("[]", "stop", False, 10, 5)),
    ("ollama", Answer("[", cut_off=True), Reply("[", "length", True, 10, 5)),
    ("ollama", Raw({"message": {"content": "[]"}, "done": False}), Reply("[]", "abort")),
    ("anthropic", Answer("[]"), Reply("[]", "end_turn", False, 10, 5)),
    ("anthropic", Answer("[", cut_off=True), Reply("[", "max_tokens", True, 10, 5)),
    ("anthropic", blocks("refusal"), Reply("", "refusal")),
    ("anthropic", blocks("end_turn"), Reply("", "end_turn")),
    ("anthropic", blocks("end_turn", THOUGHT, text("["), text("]")), Reply("[]", "end_turn")),
    (
        "anthropic",
        blocks("model_context_window_exceeded", text("[")),
        Reply("[", "model_context_window_exceeded", True),
    ),
]


@pytest.mark.parametrize(("provider", "response", "expected"), OUTCOMES)
def test_a_models_outcome_is_kept_and_never_resent(serve, hello, provider, response, expected):
    model, server = serve(provider, response, "Never sent")
    assert model(hello) == expected
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("usage", "expected"),
    [
        (None, (None, None)),
        ((0, 0), (None, None)),
        ((7, None), (7, None)),
        ((7, 0), (7, 0)),
        (("7", -1), (None, None)),
    ],
)
def test_usage_that_is_not_given_is_none(serve, protocol, hello, usage, expected):
    reply = serve(protocol, Answer("[]", usage=usage))[0](hello)
    assert (reply.input_tokens, reply.output_tokens) == expected


def test_anthropics_cached_tokens_are_added(serve, hello):
    usage = {"input_tokens": 1, "cache_creation_input_tokens": 20, "cache_read_input_tokens": 300}
    model, _ = serve("anthropic", blocks("end_turn", usage=usage))
    assert model(hello).input_tokens == 321


def test_openais_cached_tokens_are_counted_once(serve, hello):
    usage = {"prompt_tokens": 321, "prompt_tokens_details": {"cached_tokens": 300}}
    model, _ = serve("openai", chat(content="", usage=usage))
    assert model(hello).input_tokens == 321


@pytest.mark.parametrize(
    "response",
    [
        Raw({"id": "gen-1"}),
        Raw({"choices": []}),
        Raw({"choices": None}),
        Raw({"error": {"code": 502, "message": "Provider returned error"}}),
        Raw({"error": "Upstream failed"}),
        Raw({"choices": [{"message": {"content": "["}, "error": {"code": 500}}]}),
        chat("error", content="["),
        chat(content=7),
        Raw(b""),
        Raw(b'{"choices": ['),
        Raw(b"\xff\xfe"),
        Raw(None),
    ],
)
def test_an_error_inside_a_200_is_retried_and_never_a_reply(serve, hello, response):
    model, server = serve("openrouter", response, retries=1)
    with pytest.raises(ProviderError, match="after 2 attempts") as caught:
        model(hello)
    assert not caught.value.halts
    assert len(server.requests) == 2


def test_a_quota_error_inside_a_200_halts(serve, hello):
    model, server = serve("openrouter", Raw({"error": {"code": 402, "message": "Add credits"}}))
    with pytest.raises(ProviderError, match="quota") as caught:
        model(hello)
    assert caught.value.halts
    assert len(server.requests) == 1


def test_a_web_page_is_blamed_on_the_base_url(serve, protocol, hello):
    model, _ = serve(protocol, Raw(b"<html>Sign in</html>", headers={"Content-Type": "text/html"}))
    with pytest.raises(ProviderError, match="Check the base URL") as caught:
        model(hello)
    assert caught.value.halts


@pytest.mark.parametrize(
    ("completion", "total", "expected"), [(5, 915, 905), (None, 910, 900), (5, 0, 5)]
)
def test_thinking_that_gemini_leaves_out_is_counted(serve, hello, completion, total, expected):
    usage = {"prompt_tokens": 10, "completion_tokens": completion, "total_tokens": total}
    assert serve("gemini", chat(content="", usage=usage))[0](hello).output_tokens == expected


@pytest.mark.parametrize("tokens", [2500, 4096])
def test_nothing_is_guessed_from_ollamas_token_count(serve, tokens):
    model, _ = serve("ollama", Answer("[]", usage=(tokens, 5)))
    assert model([{"role": "user", "content": "word " * 9000}]).text == "[]"
