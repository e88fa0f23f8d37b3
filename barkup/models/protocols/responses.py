"""OpenAI's Responses protocol."""

from barkup.editing.messages import Reply
from barkup.models.protocols import bodies
from barkup.models.protocols.bodies import Call, Json, objects
from barkup.models.protocols.remote import Remote


class ResponsesApi(Remote):
    route = "/responses"

    def request(self, call: Call) -> Json:
        # Unless told otherwise, this protocol keeps the conversation, and so the document.
        request: Json = {"input": call.messages, "max_output_tokens": call.max_tokens}
        request |= {"store": False}
        if call.temperature is not None:
            request["temperature"] = call.temperature
        if call.schema and call.schema.send_as == "tool":
            request["tools"] = [{"type": "function", **bodies.function(call.schema)}]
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
        text = bodies.arguments_text(calls) or bodies.joined(parts, "output_text")
        counts = [
            bodies.token_count(body.get("usage"), f"{way}_tokens") for way in ("input", "output")
        ]
        if refusal := bodies.joined(parts, "refusal", "refusal"):
            return bodies.make_reply(refusal, "refusal", *counts)
        return bodies.make_reply(text, _stop_reason(body), *counts)


def _stop_reason(body: Json) -> object:
    match body:
        case {"incomplete_details": {"reason": "max_output_tokens" | "content_filter" as reason}}:
            return reason
        case {"incomplete_details": {"reason": str(reason)}}:
            return f"incomplete: {reason}"
    return body.get("status")
