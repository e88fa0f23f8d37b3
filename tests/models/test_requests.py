"""What is sent."""

import json

import pytest
from anthropic.types import TextBlockParam
from pydantic import TypeAdapter

from barkup.editing.messages import Prompt, ReplySchema
from barkup.errors import BarkupError
from barkup.models import ProviderError, connect
from barkup.models.endpoint import Endpoint, parse_url
from barkup.models.protocols import ChatApi
from barkup.models.remote import Call
from barkup.models.settings import ModelSettings
from tests.loopback import Loopback, error

CONVERSATION = [
    {"role": "system", "content": "Be brief."},
    {"role": "user", "content": " Grüße 🐕\r\n\x00"},
    {"role": "assistant", "content": "[]\n"},
    {"role": "user", "content": "Again"},
]


@pytest.mark.parametrize("provider", ["openai", "anthropic", "gemini", "openrouter"])
def test_the_transcript_and_settings_arrive_unchanged(serve, provider):
    model, server = serve(provider, "Done", temperature=0.7, max_tokens=77)
    assert model(CONVERSATION).text == "Done"
    (request,) = server.requests
    assert request.messages == CONVERSATION
    assert [request.body[name] for name in ("model", "temperature", "max_tokens")] == ["m", 0.7, 77]


def test_the_official_sdk_sends_it(serve, protocol, hello):
    model, server = serve(protocol)
    model(hello)
    assert server.requests[0].headers["user-agent"].lower().startswith(f"{protocol}/python")


@pytest.mark.parametrize("path", ["", "/", "/v1", "/v1/", "ROUTE"])
def test_a_base_url_works_however_much_of_the_path_it_has(serve, protocol, hello, path):
    route = {"openai": "/v1/chat/completions", "anthropic": "/v1/messages"}[protocol]
    model, server = serve(protocol, path=path.replace("ROUTE", route))
    model(hello)
    assert server.requests[0].path == route


@pytest.mark.parametrize("provider", ["openai", "anthropic", "gemini", "openrouter"])
def test_a_hosted_provider_gets_no_temperature_unless_one_is_given(serve, provider, hello):
    usual, server = serve(provider)
    usual(hello)
    assert "temperature" not in server.requests[0].body
    assert server.requests[0].body["max_tokens"] == 16_384
    given, server = serve(provider, temperature=0)
    given(hello)
    assert server.requests[0].body["temperature"] == 0


@pytest.mark.parametrize("path", ["", "/v1", "/v1/chat/completions", "/api", "/api/chat"])
def test_ollama_is_told_not_to_cut_the_prompt(serve, path):
    model, server = serve("ollama", path=path, max_tokens=77)
    model(CONVERSATION)
    (request,) = server.requests
    assert request.path == "/api/chat"
    assert request.body == {
        "model": "m",
        "messages": CONVERSATION,
        "options": {"num_predict": 77, "temperature": 0},
        "stream": True,
        "truncate": False,
        "shift": False,
    }


@pytest.mark.parametrize(
    "refusal",
    [
        "max_tokens is too large: {}. This model supports at most 4096 completion tokens.",
        "The maximum context length is 8192 tokens. You asked for {} in the completion.",
        "Invalid max_tokens value, the valid range of max_tokens is [1, 8192]",
        "`max_tokens` must be less than or equal to `8192`, the maximum value for `max_tokens` is "
        "less than the `context_window` for this model",
    ],
)
def test_only_the_default_token_limit_is_lowered_when_refused(serve, hello, refusal):
    def small(request):
        limit = request.body["max_tokens"]
        return error(400, refusal.format(limit)) if limit > 4096 else "OK"

    model, server = serve("openai", small)
    assert model(hello).text == "OK"
    assert [request.body["max_tokens"] for request in server.requests] == [16_384, 4096]
    model, server = serve("openai", small, max_tokens=16_384)
    with pytest.raises(ProviderError, match=r"16384|Lower max_tokens"):
        model(hello)
    assert len(server.requests) == 1


def test_a_refused_temperature_is_not_dropped(serve, protocol, hello):
    refusal = error(400, "Unsupported value: 'temperature' does not support 0 with this model.")
    model, server = serve(protocol, refusal, "Never sent")
    with pytest.raises(ProviderError, match=r'--temperature none.*temperature = "none"') as caught:
        model(hello)
    assert caught.value.halts
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("provider", "before", "effort", "field", "expected"),
    [
        ("openai", [], "low", "reasoning_effort", "low"),
        ("openai", [error(400, "Use /v1/responses")], "low", "reasoning", {"effort": "low"}),
        ("gemini", [], "none", "reasoning_effort", "none"),
        ("openrouter", [], "high", "reasoning", {"effort": "high"}),
        ("anthropic", [], "max", "output_config", {"effort": "max"}),
        ("ollama", [], "low", "think", "low"),
        ("ollama", [], "none", "think", False),
    ],
)
def test_the_reasoning_effort_is_sent(serve, hello, provider, before, effort, field, expected):
    model, server = serve(provider, *before, "OK", reasoning_effort=effort)
    model(hello)
    assert server.requests[-1].body[field] == expected


@pytest.mark.parametrize(
    ("provider", "refusal"),
    [
        ("openai", "Unsupported parameter: 'reasoning_effort' is not supported with this model."),
        ("anthropic", "output_config.effort: Extra inputs are not permitted"),
        ("ollama", '"m" does not support thinking'),
    ],
)
def test_a_refused_reasoning_effort_is_not_dropped(serve, hello, provider, refusal):
    model, server = serve(provider, error(400, refusal), "Never sent", reasoning_effort="low")
    with pytest.raises(ProviderError, match="reasoning effort was refused") as caught:
        model(Prompt(hello, ReplySchema({"type": "object"})))
    assert caught.value.halts
    assert [request.schema for request in server.requests] == [{"type": "object"}]


def test_openai_itself_gets_the_newer_name_of_the_token_limit(hello):
    endpoint = Endpoint(parse_url("https://api.openai.com/v1"), "key")
    api = ChatApi(endpoint, ModelSettings("m", None, 77, 1.0, 0), own_account=True)
    body = api.request(Call(hello, 77, None, None))  # never posted
    assert body == {"messages": hello, "max_completion_tokens": 77}


def test_a_gateway_that_asks_for_the_newer_name_gets_it_from_then_on(serve, hello):
    refusal = error(400, "'max_tokens' is not supported. Use 'max_completion_tokens' instead.")
    model, server = serve("openai", refusal, "OK", max_tokens=77, retries=0)
    model(hello)
    model(hello)
    limits = [{k: v for k, v in r.body.items() if k.startswith("max_")} for r in server.requests]
    assert limits == [{"max_tokens": 77}, *[{"max_completion_tokens": 77}] * 2]


def test_a_large_limit_is_sent(serve, protocol, hello):
    model, server = serve(protocol, max_tokens=128_000)
    assert model(hello).text == "OK"
    assert server.requests[0].body["max_tokens"] == 128_000


@pytest.mark.parametrize("blank", ["", " \n"])
@pytest.mark.parametrize("provider", ["anthropic", "gemini", "openai", "openrouter", "ollama"])
def test_an_empty_turn_is_never_sent(serve, hello, provider, blank):
    history = [*hello, {"role": "assistant", "content": blank}, *hello]
    model, server = serve(provider)
    model(history)
    assert [m["content"] for m in server.requests[0].messages] == ["Hello", "(empty)", "Hello"]
    assert history[1]["content"] == blank


def test_openrouter_is_told_not_to_rewrite_or_reroute(serve, hello):
    model, server = serve("openrouter")
    model(hello)
    body = server.requests[0].body
    assert body["transforms"] == []
    assert {"id": "context-compression", "enabled": False} in body["plugins"]
    assert body["provider"] == {"allow_fallbacks": False, "require_parameters": True}


def test_openai_is_told_not_to_store_the_chat(serve, hello):
    model, server = serve("openai")
    model(hello)
    assert server.requests[0].body["store"] is False
    model, server = serve("gemini")  # which refuses the field
    model(hello)
    assert "store" not in server.requests[0].body


def test_claudes_system_prompt_is_marked_for_the_cache():
    marked = [{"type": "text", "text": "Be brief.", "cache_control": {"type": "ephemeral"}}]
    with Loopback() as server:
        for name in ("anthropic:m", "openrouter:anthropic/m", "openrouter:other/m"):
            connect(name, base_url=server.url)(CONVERSATION)
    direct, routed, other = server.requests
    assert direct.body["system"] == marked
    TypeAdapter(list[TextBlockParam]).validate_python(marked)
    assert routed.messages == [{"role": "system", "content": marked}, *CONVERSATION[1:]]
    assert other.messages == CONVERSATION


@pytest.mark.parametrize(
    ("provider", "sign", "refusal"),
    [
        ("openai", '"store"', "property 'store' is unsupported"),
        ("openai", "stream_options", "Extra inputs are not permitted: stream_options"),
        ("openai", '"stream": true', "Your organization must be verified to stream this model."),
        ("anthropic", "cache_control", "system.0.cache_control: Extra inputs are not permitted"),
    ],
)
def test_a_refused_default_is_left_out_from_then_on(serve, provider, sign, refusal):
    def picky(request):
        return error(400, refusal) if sign in json.dumps(request.body) else "Done"

    model, server = serve(provider, picky, retries=0)
    assert [model(CONVERSATION).text for _ in "12"] == ["Done", "Done"]
    assert [sign in json.dumps(request.body) for request in server.requests] == [True, False, False]


def test_an_error_that_only_repeats_the_request_changes_no_later_call(serve, hello):
    model, server = serve("openai", *[error(400, 'Bad: {"store": false}')] * 2, "Done")
    with pytest.raises(ProviderError, match="refused"):
        model(hello)
    model(hello)
    assert server.requests[-1].body == server.requests[0].body


def test_half_a_surrogate_pair_is_not_sent(serve, protocol):
    model, server = serve(protocol)
    with pytest.raises(ProviderError, match="surrogate"):
        model([{"role": "user", "content": "\ud83d"}])
    assert not server.requests


@pytest.mark.parametrize(
    "messages",
    ["Hi", [], None, ["Hi"], [{"role": "user"}], [{"role": "tool", "content": "Hi"}]],
)
def test_what_is_not_a_conversation_is_not_sent(serve, messages):
    model, server = serve("anthropic")
    with pytest.raises(BarkupError, match="list of messages"):
        model(messages)
    assert not server.requests
