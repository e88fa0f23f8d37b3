"""OpenAI's chat completions protocol, and the servers that vary it."""

from collections.abc import Sequence

from barkup.editing.messages import Message, Reply
from barkup.models import failures
from barkup.models.endpoint import Endpoint
from barkup.models.failures import Failure
from barkup.models.remote import Json, Remote, make_reply, token_count
from barkup.models.settings import Settings


class ChatApi(Remote):
    sdk_name = "openai"
    client_name = "OpenAI"
    route = "/chat/completions"

    def __init__(self, endpoint: Endpoint, settings: Settings, *, own_account: bool) -> None:
        super().__init__(endpoint, settings, own_account=own_account)
        # Other servers may ignore the newer name, and then write without any limit.
        is_openai = f".{endpoint.host}".endswith(".openai.com")
        self._limit_name = "max_completion_tokens" if is_openai else "max_tokens"

    def prefix(self, path: str) -> str:
        return path or "/v1"

    def request(self, messages: Sequence[Message]) -> Json:
        return {"messages": list(messages), self._limit_name: self.settings.max_tokens}

    def send(self, messages: Sequence[Message]) -> Reply:
        try:
            return super().send(messages)
        except Failure as failure:
            if failure.cause is not failures.TOKEN_LIMIT_NAME:
                raise
        # A gateway to one of OpenAI's reasoning models: the same limit, under the name it asks for.
        self._limit_name = "max_completion_tokens"
        return super().send(messages)

    def reply(self, body: Json) -> Reply | None:
        match body.get("choices"):
            case [{"error": error}, *_] if error:
                raise failures.from_success(error)
            case [{"finish_reason": "error"}, *_]:
                raise Failure(failures.BUSY, 'finish_reason is "error"')
            case [{"message": dict(message)} as choice, *_]:
                content = message.get("content") or message.get("refusal")
            case [{"finish_reason": str()} as choice, *_]:  # a filter may leave no message at all
                content = None
            case _:
                return None
        counts = token_count(body, "prompt_tokens"), token_count(body, "completion_tokens")
        return make_reply(content, choice.get("finish_reason"), *counts)


class OpenRouter(ChatApi):
    """Told not to rewrite the prompt or the reply, drop a parameter or fall back elsewhere."""

    def request(self, messages: Sequence[Message]) -> Json:
        rewriters = ("context-compression", "response-healing")
        return super().request(messages) | {
            "transforms": [],
            "plugins": [{"id": plugin, "enabled": False} for plugin in rewriters],
            "provider": {"allow_fallbacks": False, "require_parameters": True},
        }


class Ollama(ChatApi):
    """This protocol cannot tell Ollama not to truncate, so its token count is checked instead."""

    SMALLEST_CONTEXT = 2048
    MOST_CHARACTERS_A_TOKEN = 6

    def send(self, messages: Sequence[Message]) -> Reply:
        reply = super().send(messages)
        characters = sum(len("".join(message["content"].split())) for message in messages)
        if reply.input_tokens and self._looks_truncated(characters, reply.input_tokens):
            detail = f"it read {reply.input_tokens:,} tokens of {characters:,} characters"
            raise Failure(failures.TRUNCATED, detail)
        return reply

    def _looks_truncated(self, characters: int, tokens: int) -> bool:
        could_overflow = characters > 2 * self.SMALLEST_CONTEXT
        too_few = characters > self.MOST_CHARACTERS_A_TOKEN * tokens
        fills_a_context = any(
            size >= self.SMALLEST_CONTEXT and size.bit_count() == 1 for size in (tokens, tokens + 1)
        )
        return fills_a_context or (could_overflow and too_few)
