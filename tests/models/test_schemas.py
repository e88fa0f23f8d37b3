"""A reply's schema, sent as structured output or as a tool."""

import asyncio
import json
import pickle

import pytest
from anthropic.types import OutputConfigParam, ToolParam
from jsonschema import Draft202012Validator
from openai.types.chat import ChatCompletionFunctionToolParam
from openai.types.responses import FunctionToolParam, ResponseTextConfigParam
from openai.types.shared_params import ResponseFormatJSONSchema
from pydantic import TypeAdapter

import barkup
from barkup.editing.messages import Prompt, Reply, ReplySchema
from barkup.models import Model, ProviderError
from barkup.models.endpoint import Endpoint, parse_url
from barkup.models.protocols import OpenAi
from barkup.models.settings import ModelSettings
from tests.loopback import Answer, Raw, error

SCHEMA = {"type": "object", "properties": {}, "required": [], "additionalProperties": False}
ARGUMENTS = json.dumps({"operations": [{"op": "remove", "id": "é"}]}, ensure_ascii=False)
PROVIDERS = ["openai", "anthropic", "gemini", "openrouter", "ollama"]
USE_RESPONSES = error(400, "Function tools are not supported here. Use /v1/responses instead.")
NO_SCHEMAS = [
    ("openai", error(400, "'response_format' of type 'json_schema' is not supported")),
    ("anthropic", error(400, "Schema is too complex for compilation.")),
    ("gemini", Raw([{"error": {"message": "Request contains an invalid argument."}}], 400)),
    ("openrouter", error(404, "No endpoints found that can handle the requested parameters.")),
    (
        "openrouter",
        error(400, "Provider returned error", metadata={"raw": '{"error": "Invalid schema"}'}),
    ),
    ("ollama", Raw({"error": "invalid JSON schema in format"}, 500)),
    ("ollama", Raw({"error": "m does not support tools"}, 400)),
]


def prompt(send_as="auto"):
    return Prompt([{"role": "user", "content": "Hello"}], ReplySchema(SCHEMA, send_as))


@pytest.mark.parametrize("send_as", ["auto", "output", "tool"])
@pytest.mark.parametrize("provider", PROVIDERS)
def test_the_schema_is_sent_and_the_reply_is_its_json(serve, provider, send_as):
    model, server = serve(provider, Answer(ARGUMENTS, as_tool=send_as == "tool"))
    assert model(prompt(send_as)).text == ARGUMENTS
    (request,) = server.requests
    assert (request.schema, request.as_tool) == (SCHEMA, send_as == "tool")
    assert "tool_choice" not in request.body


@pytest.mark.parametrize(
    ("provider", "before", "send_as", "field", "declared"),
    [
        ("openai", [], "output", "response_format", ResponseFormatJSONSchema),
        ("openai", [], "tool", "tools", list[ChatCompletionFunctionToolParam]),
        ("openai", [USE_RESPONSES], "output", "text", ResponseTextConfigParam),
        ("openai", [USE_RESPONSES], "tool", "tools", list[FunctionToolParam]),
        ("anthropic", [], "output", "output_config", OutputConfigParam),
        ("anthropic", [], "tool", "tools", list[ToolParam]),
    ],
)
def test_it_has_the_shape_that_the_sdk_declares(serve, provider, before, send_as, field, declared):
    model, server = serve(provider, *before, "{}")
    model(prompt(send_as))
    sent = server.requests[-1].body[field]
    assert TypeAdapter(declared).validate_python(sent) == sent


def test_the_flat_tool_has_the_shape_that_the_sdk_declares():
    tool = barkup.tool_definition("openai-responses", barkup.loads("<a><b/></a>"))
    assert TypeAdapter(FunctionToolParam).validate_python(tool) == tool


@pytest.mark.parametrize(("provider", "refusal"), NO_SCHEMAS)
def test_only_an_automatic_schema_is_given_up_when_refused(serve, provider, refusal):
    model, server = serve(provider, refusal, "[]", retries=0)
    assert model(prompt()).text == "[]"
    assert [request.schema for request in server.requests] == [SCHEMA, None]
    model, server = serve(provider, refusal, "Never sent")
    with pytest.raises(ProviderError, match="schema was refused") as caught:
        model(prompt("output"))
    assert caught.value.halts
    assert len(server.requests) == 1


def test_a_refused_schema_is_not_sent_again_but_another_is(serve, protocol):
    model, server = serve(protocol, error(400, "Schema is too complex for compilation."), "[]")
    other = SCHEMA | {"title": "Other"}
    for each in (prompt(), prompt(), prompt("output"), Prompt(prompt(), ReplySchema(other))):
        model(each)
    assert [request.schema for request in server.requests] == [SCHEMA, None, None, SCHEMA, other]


def schemas_sent(serve, provider, *counts):
    """The schemas that the editing loop sends for pages with these numbers of paragraphs."""
    model, server = serve(provider, "[]")
    for count in counts:
        page = barkup.loads(f"<page>{'<p>A</p>' * count}</page>")
        barkup.edit(page, "Go", model, settings=barkup.Settings(rounds=1, edits="anchored"))
    return [request.schema for request in server.requests]


@pytest.mark.parametrize("provider", ["anthropic", "gemini", "openrouter"])
def test_a_hosted_provider_gets_one_schema_for_like_documents(serve, provider):
    first, second, too_many_to_list = schemas_sent(serve, provider, 2, 3, 300)
    assert first == second == too_many_to_list
    assert "operations" in first["properties"]


@pytest.mark.parametrize("provider", ["ollama", "openai"])
def test_a_local_server_gets_the_ids(serve, provider):
    two, three = schemas_sent(serve, provider, 2, 3)
    assert len(two["$defs"]["id"]["enum"]) + 1 == len(three["$defs"]["id"]["enum"])


def test_openai_itself_gets_no_ids():
    endpoint = Endpoint(parse_url("https://api.openai.com/v1"), "key")  # never called
    assert not OpenAi(endpoint, ModelSettings("m", None, 1, 1.0, 0), own_account=True).takes_ids()


def test_op_stays_first_when_ollama_sorts_the_keys(serve):
    (sent,), (plain,) = schemas_sent(serve, "ollama", 2), schemas_sent(serve, "openai", 2)
    sent = json.loads(json.dumps(sent, sort_keys=True))
    variants = sent["properties"]["operations"]["items"]["anyOf"]
    orders = [
        [name for part in variant.get("allOf", [variant]) for name in part["properties"]]
        for variant in variants
    ]
    assert {order[0] for order in orders} == {"op"}
    removal = {"op": "remove", "id": plain["$defs"]["id"]["enum"][1], "through": "", "drops": False}
    operations = [removal, removal | {"more": 1}, removal | {"id": "?"}, {"op": "remove"}]
    for schema in (plain, sent):
        validator = Draft202012Validator(schema)
        verdicts = [validator.is_valid({"operations": [op], "question": ""}) for op in operations]
        assert verdicts == [True, False, False, False]


def test_another_failure_keeps_the_schema(serve, protocol):
    model, server = serve(protocol, error(503, "The schema service is busy"), "{}")
    model(prompt())
    assert [request.schema for request in server.requests] == [SCHEMA, SCHEMA]


def test_a_model_that_wants_the_responses_api_gets_it_from_then_on(serve):
    model, server = serve("openai", USE_RESPONSES, Answer(ARGUMENTS, as_tool=True), max_tokens=77)
    assert [model(prompt("tool")) for _ in "12"] == [
        Reply(ARGUMENTS, "completed", False, 10, 5)
    ] * 2
    assert [r.path for r in server.requests] == ["/v1/chat/completions", *["/v1/responses"] * 2]
    last = server.requests[-1]
    assert (last.messages, last.body["max_output_tokens"], last.body["store"]) == (
        prompt(),
        77,
        False,
    )


@pytest.mark.parametrize(
    ("response", "reason"),
    [
        (Answer(ARGUMENTS, cut_off=True), "cut-off"),
        (Answer(ARGUMENTS, stop="content_filter"), "interrupted"),
        (Answer(ARGUMENTS, stop="reasoning_deadline_exceeded"), "interrupted"),
        (
            Raw(
                {"output": [{"type": "message", "content": [{"type": "refusal", "refusal": "[]"}]}]}
            ),
            "interrupted",
        ),
    ],
)
def test_an_incomplete_response_is_never_applied(serve, response, reason):
    reply = serve("openai", USE_RESPONSES, response)[0](prompt())
    assert barkup.apply_reply(barkup.loads("<a/>"), reply).issues[0].reason == reason


def test_two_tool_calls_are_two_patches(serve):
    uses = [
        {"type": "tool_use", "input": {"operations": [{"op": "remove", "id": n}]}} for n in "ab"
    ]
    model, _ = serve("anthropic", Raw({"content": uses, "stop_reason": "tool_use"}))
    result = barkup.apply_reply(
        barkup.loads('<r><p id="a"/><p id="b"/></r>'), model(prompt("tool"))
    )
    assert result.issues[0].reason == "several-patches"


def test_the_schema_passes_through_a_subclass_that_knows_nothing_of_it(serve):
    inner, server = serve("openai")

    class Wrapped(Model):
        def __init__(self):
            pass

        def __call__(self, messages):
            return inner(messages)

    Wrapped()(pickle.loads(pickle.dumps(prompt())))
    asyncio.run(inner.acall(prompt()))
    assert [request.schema for request in server.requests] == [SCHEMA, SCHEMA]


def test_an_unknown_way_to_send_it_is_named():
    with pytest.raises(barkup.BarkupError, match='"output" or "tool", not "tools"'):
        ReplySchema(SCHEMA, "tools")
