"""Ollama's own protocol, the only one in which it can be told not to cut a prompt short."""

import re

from barkup.editing.messages import Reply
from barkup.models.protocols import bodies
from barkup.models.protocols.bodies import Call, Json
from barkup.models.protocols.remote import Remote


class OllamaApi(Remote):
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
        if call.schema and call.schema.send_as == "tool":
            request["tools"] = [{"type": "function", "function": bodies.function(call.schema)}]
        elif call.schema:
            request["format"] = call.schema.schema
        return request

    def reply(self, body: Json) -> Reply | None:
        message = body.get("message")
        if not isinstance(message, dict):
            return None
        text = bodies.function_arguments(message) or message.get("content")
        # Ollama gives up on a model that repeats itself, and answers with what it has so far.
        stop = "abort" if body.get("done") is False else body.get("done_reason")
        counts = (bodies.token_count(body, name) for name in ("prompt_eval_count", "eval_count"))
        return bodies.make_reply(text, stop, *counts)
