"""The HTTP protocols of the providers: what each one posts, and how its answer is read."""

import re
from functools import cached_property

from barkup.editing.messages import Reply
from barkup.models import failures
from barkup.models.endpoint import Endpoint
from barkup.models.failures import Failure
from barkup.models.remote import (
    Call,
    Json,
    Remote,
    arguments_text,
    function_arguments,
    function_tool,
    joined,
    make_reply,
    objects,
    token_count,
)
from barkup.models.settings import ModelSettings


class ResponsesApi(Remote):
    """OpenAI's Responses protocol."""

    route = "/responses"

    def request(self, call: Call) -> Json:
        # Unless told otherwise, this protocol keeps the conversation, and so the document.
        request: Json = {"input": call.messages, "max_output_tokens": call.max_tokens}
        request |= {"store": False}
        if call.temperature is not None:
            request["temperature"] = call.temperature
        if effort := self.settings.reasoning_effort:
            request["reasoning"] = {"effort": effort}
        if call.schema and call.schema.send_as == "tool":
            request["tools"] = [{"type": "function", **function_tool(call.schema)}]
        elif call.schema:
            named = {"name": call.schema.name, "schema": call.schema.schema, "strict": True}
            request["text"] = {"format": {"type": "json_schema", **named}}
        return request

    def reply(self, body: Json) -> Reply | None:
        output = body.get("output")
        if not isinstance(output, list) or body.get("status") in ("queued", "in_progress"):
            return None
        parts = [part for one in objects(output, "message") for part in objects(one.get("content"))]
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

    def __init__(self, endpoint: Endpoint, settings: ModelSettings, *, own_account: bool) -> None:
        super().__init__(endpoint, settings, own_account=own_account)
        # Other servers may ignore the newer name, and then write without any limit.
        self._limit_name = "max_completion_tokens" if endpoint.is_openai else "max_tokens"

    def request(self, call: Call) -> Json:
        request: Json = {"messages": call.messages, self._limit_name: call.max_tokens}
        if effort := self.settings.reasoning_effort:
            request["reasoning_effort"] = effort
        if call.temperature is not None:
            request["temperature"] = call.temperature
        if call.schema and call.schema.send_as == "tool":
            request["tools"] = [{"type": "function", "function": function_tool(call.schema)}]
        elif call.schema:
            named = {"name": call.schema.name, "schema": call.schema.schema, "strict": True}
            request["response_format"] = {"type": "json_schema", "json_schema": named}
        return request

    def exchange(self, call: Call) -> Reply:
        try:
            return super().exchange(call)
        except Failure as failure:
            if failure.cause is not failures.TOKEN_LIMIT_NAME:
                raise
        # A gateway to one of OpenAI's reasoning models: the same limit, under the name it asks for.
        self._limit_name = "max_completion_tokens"
        return super().exchange(call)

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

    _sent_to_responses = False

    def exchange(self, call: Call) -> Reply:
        has_tool = call.schema is not None and call.schema.send_as == "tool"
        if not (self._sent_to_responses or (has_tool and self.endpoint.is_openai)):
            try:
                return super().exchange(call)
            except Failure as failure:
                if failure.cause is not failures.ONLY_RESPONSES:
                    raise
            self._sent_to_responses = True
        return self._responses.exchange(call)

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

    def prefix(self, path: str) -> str:
        return path.removesuffix("/v1")

    def request(self, call: Call) -> Json:
        turns = [
            {"role": m["role"], "content": m["content"]}
            for m in call.messages
            if m["role"] != "system"
        ]
        request: Json = {"messages": turns, "max_tokens": call.max_tokens}
        if system := [m["content"] for m in call.messages if m["role"] == "system"]:
            request["system"] = "\n\n".join(system)
        if call.temperature is not None:
            request["temperature"] = call.temperature
        if call.schema and call.schema.send_as == "tool":
            tool = function_tool(call.schema)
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

    def prefix(self, path: str) -> str:
        return re.sub(r"/(v1|api)$", "", path)

    def request(self, call: Call) -> Json:
        options: Json = {"num_predict": call.max_tokens}
        if call.temperature is not None:
            options["temperature"] = call.temperature
        request: Json = {"messages": call.messages, "options": options, "stream": False}
        # `shift` would drop the start of the prompt once the reply has filled the context.
        request |= {"truncate": False, "shift": False}
        if effort := self.settings.reasoning_effort:
            request["think"] = False if effort == "none" else effort
        if call.schema and call.schema.send_as == "tool":
            request["tools"] = [{"type": "function", "function": function_tool(call.schema)}]
        elif call.schema:
            request["format"] = call.schema.schema
        return request

    def reply(self, body: Json) -> Reply | None:
        message = body.get("message")
        if not isinstance(message, dict):
            return None
        text = function_arguments(message) or message.get("content")
        # Ollama gives up on a model that repeats itself, and answers with what it has so far.
        stop = "abort" if body.get("done") is False else body.get("done_reason")
        counts = (token_count(body, name) for name in ("prompt_eval_count", "eval_count"))
        return make_reply(text, stop, *counts)
