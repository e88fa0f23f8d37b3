"""Anthropic's messages protocol."""

from barkup.editing.messages import Reply
from barkup.models.protocols import bodies
from barkup.models.protocols.bodies import Call, Json, token_count
from barkup.models.protocols.remote import Remote

CACHE_COUNTS = ("cache_creation_input_tokens", "cache_read_input_tokens")


class MessagesApi(Remote):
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
            tool = bodies.function(call.schema)
            tool["input_schema"] = tool.pop("parameters")
            request["tools"] = [tool]
        elif call.schema:
            format = {"type": "json_schema", "schema": call.schema.schema}
            request["output_config"] = {"format": format}
        return request

    def reply(self, body: Json) -> Reply | None:
        content, stop, usage = (body.get(name) for name in ("content", "stop_reason", "usage"))
        if content is None and stop is None:
            return None
        input_tokens = token_count(usage, "input_tokens")
        if input_tokens is not None:
            input_tokens += sum(token_count(usage, name) or 0 for name in CACHE_COUNTS)
        calls = [use.get("input") for use in bodies.objects(content, "tool_use")]
        text = bodies.arguments_text(calls) or content
        return bodies.make_reply(text, stop, input_tokens, token_count(usage, "output_tokens"))
