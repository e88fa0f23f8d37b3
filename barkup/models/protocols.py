"""The HTTP protocols of the providers: what each one posts, and how its answer is read."""

import re
from collections.abc import Sequence
from functools import cached_property

from barkup.editing.messages import Reply, ReplySchema
from barkup.editing.schema import with_fixed_order
from barkup.models import failures
from barkup.models.bodies import (
    Json,
    arguments_text,
    function_arguments,
    joined,
    make_reply,
    objects,
    token_count,
)
from barkup.models.failures import Failure, Feature
from barkup.models.remote import Call, Remote
from barkup.models.streams import ChatStream, MessagesStream, OllamaStream, ResponsesStream


def _function_tool(schema: ReplySchema) -> Json:
    """Give the reply's schema as a tool in OpenAI's form.

    It is not forced: thinking models refuse that.
    """
    named = {"name": schema.name, "description": schema.description}
    return named | {"parameters": schema.schema, "strict": True}


def _output_format(schema: ReplySchema) -> Json:
    """Write the reply's schema as structured output in OpenAI's form."""
    return {"name": schema.name, "schema": schema.schema, "strict": True}


def _cached_text(text: str) -> list[Json]:
    """Write a system prompt as Claude's blocks, marked as a prefix that later calls will repeat."""
    return [{"type": "text", "text": text, "cache_control": {"type": "ephemeral"}}]


class ResponsesApi(Remote):
    """OpenAI's Responses protocol."""

    route = "/responses"
    stream = ResponsesStream

    def request(self, call: Call) -> Json:
        # Unless told otherwise, this protocol keeps the conversation, and so the document.
        request: Json = {"input": call.messages, "max_output_tokens": call.max_tokens}
        request |= {"store": False}
        if call.temperature is not None:
            request["temperature"] = call.temperature
        if effort := self.settings.reasoning_effort:
            request["reasoning"] = {"effort": effort}
        if call.schema and call.schema.send_as == "tool":
            request["tools"] = [{"type": "function", **_function_tool(call.schema)}]
        elif call.schema:
            request["text"] = {"format": {"type": "json_schema", **_output_format(call.schema)}}
        return request

    def reply(self, body: Json) -> Reply | None:
        output = body.get("output")
        if not isinstance(output, list) or body.get("status") in ("queued", "in_progress"):
            return None
        # Commentary is what the model says on the way, and may hold a draft of the answer.
        said = [m for m in objects(output, "message") if m.get("phase") in (None, "final_answer")]
        parts = [part for message in said for part in objects(message.get("content"))]
        calls = [call.get("arguments") for call in objects(output, "function_call")]
        text = arguments_text(calls) or joined(parts, "output_text")
        counts = [token_count(body.get("usage"), f"{way}_tokens") for way in ("input", "output")]
        if refusal := joined(parts, "refusal", "refusal"):
            return make_reply(refusal, "refusal", *counts)
        return make_reply(text, _stop_reason(body), *counts)


def _stop_reason(body: Json) -> object:
    match body:
        case {"incomplete_details": {"reason": "max_output_tokens" | "content_filter" as reason}}:
            return reason
        case {"incomplete_details": {"reason": str(reason)}}:
            return f"incomplete: {reason}"
    return body.get("status")


class ChatApi(Remote):
    """OpenAI's chat completions protocol, which most other servers speak too."""

    route = "/chat/completions"
    stream = ChatStream

    def optional_features(self) -> Sequence[Feature]:
        return [Feature.MAX_TOKENS, Feature.STREAM_OPTIONS, Feature.STREAM]

    def stream_fields(self, call: Call) -> Json:
        fields = super().stream_fields(call)
        if Feature.STREAM_OPTIONS not in call.refused:
            fields["stream_options"] = {"include_usage": True}
        return fields

    def request(self, call: Call) -> Json:
        # Other servers may ignore the newer name of the limit, and then write without any.
        is_newer = self.endpoint.is_openai or Feature.MAX_TOKENS in call.refused
        limit_name = "max_completion_tokens" if is_newer else "max_tokens"
        request: Json = {"messages": call.messages, limit_name: call.max_tokens}
        if effort := self.settings.reasoning_effort:
            request["reasoning_effort"] = effort
        if call.temperature is not None:
            request["temperature"] = call.temperature
        if call.schema and call.schema.send_as == "tool":
            request["tools"] = [{"type": "function", "function": _function_tool(call.schema)}]
        elif call.schema:
            format = _output_format(call.schema)
            request["response_format"] = {"type": "json_schema", "json_schema": format}
        return request

    def reply(self, body: Json) -> Reply | None:
        match body.get("choices"):
            case [{"error": error}, *_] if error:
                raise failures.from_success(error)
            case [{"finish_reason": "error"}, *_]:
                raise Failure(failures.BUSY, 'finish_reason is "error"')
            case [{"message": {"refusal": str(content)}}, *_] if content:
                stop = "refusal"  # OpenAI says so in this field alone, and finishes with "stop"
            case [{"message": dict(message)} as choice, *_]:
                text = function_arguments(message) or message.get("content")
                return make_reply(text, choice.get("finish_reason"), *_counts(body))
            case [{"finish_reason": str(stop)}, *_]:  # a filter may leave no message at all
                content = ""
            case _:
                return None
        return make_reply(content, stop, *_counts(body))


def _counts(body: Json) -> tuple[int | None, int | None]:
    """Read the input and output tokens of a chat completion.

    Gemini leaves thinking out of `completion_tokens`, but not out of the total or the bill.
    """
    prompt, completion, total = (
        token_count(body.get("usage"), f"{part}_tokens")
        for part in ("prompt", "completion", "total")
    )
    if prompt and total and total >= prompt + (completion or 0):
        return prompt, total - prompt
    return prompt, completion


class OpenAi(ChatApi):
    """OpenAI's chat protocol, with the Responses protocol for what newer models take only there."""

    def optional_features(self) -> Sequence[Feature]:
        features = [Feature.CHAT, *super().optional_features()]
        return features if self.endpoint.is_openai else [*features, Feature.STORE]

    def takes_ids(self) -> bool:
        return self.endpoint.is_on_this_machine

    def protocol_for(self, call: Call) -> Remote:
        has_tool = call.schema is not None and call.schema.send_as == "tool"
        if Feature.CHAT in call.refused or (has_tool and self.endpoint.is_openai):
            return self._responses
        return self

    def request(self, call: Call) -> Json:
        request = super().request(call)
        if Feature.STORE not in call.refused:
            # A project's setting may keep every completion, and so the document.
            request["store"] = False
        return request

    @cached_property
    def _responses(self) -> ResponsesApi:
        return ResponsesApi(self.endpoint, self.settings, own_account=self.own_account)


class OpenRouter(ChatApi):
    """OpenRouter's chat protocol.

    The server is told not to rewrite the prompt or the reply, drop a parameter or change provider.
    """

    def request(self, call: Call) -> Json:
        rewriters = ("context-compression", "response-healing")
        request = super().request(call)
        match call.messages:
            case [{"role": "system"} as first, *rest] if self.settings.model.startswith(
                "anthropic/"
            ):
                request["messages"] = [{**first, "content": _cached_text(first["content"])}, *rest]
        if effort := request.pop("reasoning_effort", None):
            request["reasoning"] = {"effort": effort}
        return request | {
            "transforms": [],
            "plugins": [{"id": plugin, "enabled": False} for plugin in rewriters],
            "provider": {"allow_fallbacks": False, "require_parameters": True},
        }


CACHE_COUNTS = ("cache_creation_input_tokens", "cache_read_input_tokens")


class MessagesApi(Remote):
    """Anthropic's messages protocol."""

    sdk_name = "anthropic"
    client_name = "Anthropic"
    route = "/v1/messages"
    stream = MessagesStream

    def prefix(self, path: str) -> str:
        return path.removesuffix("/v1")

    def optional_features(self) -> Sequence[Feature]:
        return [Feature.CACHE_CONTROL, Feature.STREAM]

    def request(self, call: Call) -> Json:
        turns = [
            {"role": m["role"], "content": m["content"]}
            for m in call.messages
            if m["role"] != "system"
        ]
        request: Json = {"messages": turns, "max_tokens": call.max_tokens}
        if system := [m["content"] for m in call.messages if m["role"] == "system"]:
            text = "\n\n".join(system)
            request["system"] = (
                text if Feature.CACHE_CONTROL in call.refused else _cached_text(text)
            )
        if call.temperature is not None:
            request["temperature"] = call.temperature
        if call.schema and call.schema.send_as == "tool":
            tool = _function_tool(call.schema)
            tool["input_schema"] = tool.pop("parameters")
            request["tools"] = [tool]
        elif call.schema:
            format = {"type": "json_schema", "schema": call.schema.schema}
            request["output_config"] = {"format": format}
        if effort := self.settings.reasoning_effort:
            request.setdefault("output_config", {})["effort"] = effort
        return request

    def reply(self, body: Json) -> Reply | None:
        content, stop, usage = (body.get(name) for name in ("content", "stop_reason", "usage"))
        if content is None and stop is None:
            return None
        input_tokens = token_count(usage, "input_tokens")
        if input_tokens is not None:
            input_tokens += sum(token_count(usage, name) or 0 for name in CACHE_COUNTS)
        calls = [use.get("input") for use in objects(content, "tool_use")]
        text = arguments_text(calls) or content
        return make_reply(text, stop, input_tokens, token_count(usage, "output_tokens"))


class OllamaApi(Remote):
    """Ollama's own protocol, the only one in which it can be told not to cut a prompt short."""

    route = "/api/chat"
    stream = OllamaStream

    def prefix(self, path: str) -> str:
        return re.sub(r"/(v1|api)$", "", path)

    def takes_ids(self) -> bool:
        return True

    def request(self, call: Call) -> Json:
        options: Json = {"num_predict": call.max_tokens}
        if call.temperature is not None:
            options["temperature"] = call.temperature
        request: Json = {"messages": call.messages, "options": options}
        # `shift` would drop the start of the prompt once the reply has filled the context.
        request |= {"truncate": False, "shift": False}
        if effort := self.settings.reasoning_effort:
            request["think"] = False if effort == "none" else effort
        if call.schema and call.schema.send_as == "tool":
            request["tools"] = [{"type": "function", "function": _function_tool(call.schema)}]
        elif call.schema:
            request["format"] = with_fixed_order(call.schema.schema)
        return request

    def reply(self, body: Json) -> Reply | None:
        message = body.get("message")
        if not isinstance(message, dict):
            return None
        text = function_arguments(message) or message.get("content")
        stop = "abort" if body.get("done") is not True else body.get("done_reason")
        counts = (token_count(body, name) for name in ("prompt_eval_count", "eval_count"))
        return make_reply(text, stop, *counts)
