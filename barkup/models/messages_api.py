"""Anthropic's messages protocol."""

from collections.abc import Sequence

from barkup.editing.messages import Message, Reply
from barkup.models.remote import Json, Remote, make_reply, token_count

# Anthropic refuses a blank turn, and leaving it out would merge the turns on either side.
EMPTY_TURN = "(empty)"
CACHE_COUNTS = ("cache_creation_input_tokens", "cache_read_input_tokens")


class MessagesApi(Remote):
    sdk_name = "anthropic"
    client_name = "Anthropic"
    route = "/v1/messages"

    def prefix(self, path: str) -> str:
        return path.removesuffix("/v1")

    def request(self, messages: Sequence[Message]) -> Json:
        turns = [
            {"role": m["role"], "content": m["content"] if m["content"].strip() else EMPTY_TURN}
            for m in messages
            if m["role"] != "system"
        ]
        request: Json = {"messages": turns, "max_tokens": self.settings.max_tokens}
        system = "\n\n".join(m["content"] for m in messages if m["role"] == "system")
        if system.strip():
            request["system"] = system
        return request

    def reply(self, body: Json) -> Reply | None:
        if body.get("content") is None and body.get("stop_reason") is None:
            return None
        input_tokens = token_count(body, "input_tokens")
        if input_tokens is not None:
            input_tokens += sum(token_count(body, name) or 0 for name in CACHE_COUNTS)
        output_tokens = token_count(body, "output_tokens")
        return make_reply(body.get("content"), body.get("stop_reason"), input_tokens, output_tokens)
