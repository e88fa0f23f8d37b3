"""OpenAI's chat completions protocol, and the servers that vary it."""

from functools import cached_property

from barkup.editing.messages import Reply
from barkup.models import failures
from barkup.models.endpoint import Endpoint
from barkup.models.failures import Failure
from barkup.models.protocols import bodies
from barkup.models.protocols.bodies import Call, Json
from barkup.models.protocols.remote import Remote
from barkup.models.protocols.responses import ResponsesApi
from barkup.models.settings import Settings


class ChatApi(Remote):
    route = "/chat/completions"

    def __init__(self, endpoint: Endpoint, settings: Settings, *, own_account: bool) -> None:
        super().__init__(endpoint, settings, own_account=own_account)
        # Other servers may ignore the newer name, and then write without any limit.
        self._limit_name = "max_completion_tokens" if endpoint.is_openai else "max_tokens"

    def request(self, call: Call) -> Json:
        request: Json = {"messages": call.messages, self._limit_name: call.max_tokens}
        if call.temperature is not None:
            request["temperature"] = call.temperature
        if call.schema and call.schema.send_as == "tool":
            request["tools"] = [{"type": "function", "function": bodies.function(call.schema)}]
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
                text = bodies.function_arguments(message) or message.get("content")
                return bodies.make_reply(text, choice.get("finish_reason"), *_counts(body))
            case [{"finish_reason": str(stop)}, *_]:  # a filter may leave no message at all
                content = ""
            case _:
                return None
        return bodies.make_reply(content, stop, *_counts(body))


def _counts(body: Json) -> tuple[int | None, int | None]:
    """Gemini leaves thinking out of `completion_tokens`, but not out of the total or the bill."""
    prompt, completion, total = (
        bodies.token_count(body.get("usage"), f"{part}_tokens")
        for part in ("prompt", "completion", "total")
    )
    if prompt and total and total >= prompt + (completion or 0):
        return prompt, total - prompt
    return prompt, completion


class OpenAi(ChatApi):
    """Turns to the Responses protocol for what OpenAI's newer models take only there."""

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
    """Told not to rewrite the prompt or the reply, drop a parameter or fall back elsewhere."""

    def request(self, call: Call) -> Json:
        rewriters = ("context-compression", "response-healing")
        return super().request(call) | {
            "transforms": [],
            "plugins": [{"id": plugin, "enabled": False} for plugin in rewriters],
            "provider": {"allow_fallbacks": False, "require_parameters": True},
        }
