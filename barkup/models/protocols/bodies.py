"""The parts of request and response bodies that the protocols share."""

import json
from collections.abc import Sequence
from typing import Any, NamedTuple

from barkup.editing.messages import Message, Reply, ReplySchema

Json = dict[str, Any]

# Anthropic and Gemini refuse a blank turn, and a gateway may lead to either. Leaving it out would
# merge the turns on either side.
EMPTY_TURN = "(empty)"


class Call(NamedTuple):
    """What one request asks for, in no protocol's words."""

    messages: Sequence[Message]
    max_tokens: int
    temperature: float | None
    schema: ReplySchema | None


def without_blank_turns(messages: Sequence[Message]) -> list[Message]:
    return [
        message if message["content"].strip() else {**message, "content": EMPTY_TURN}
        for message in messages
        if message["content"].strip() or message["role"] != "system"
    ]


def function(schema: ReplySchema) -> Json:
    """A tool in OpenAI's words. None is ever forced: thinking models refuse that."""
    named = {"name": schema.name, "description": schema.description}
    return named | {"parameters": schema.schema, "strict": True}


def objects(value: object, type: str | None = None) -> list[Json]:
    """The objects in what should be a list of them; with `type`, those of that type."""
    items = value if isinstance(value, list) else []
    return [one for one in items if isinstance(one, dict) and type in (None, one.get("type"))]


def joined(blocks: object, type: str, field: str = "text") -> str:
    return "".join(str(block.get(field) or "") for block in objects(blocks, type))


def arguments_text(arguments: Sequence[object]) -> str:
    """The arguments of each tool call as JSON. Two different calls are two patches in a reply."""
    return "\n".join(
        one if isinstance(one, str) else json.dumps(one, ensure_ascii=False) for one in arguments
    )


def function_arguments(message: Json) -> str:
    functions = objects([call.get("function") for call in objects(message.get("tool_calls"))])
    return arguments_text([one.get("arguments") for one in functions])


def token_count(usage: object, name: str) -> int | None:
    count = usage.get(name) if isinstance(usage, dict) else None
    return count if type(count) is int and count >= 0 else None


def make_reply(
    content: object, stop: object, input_tokens: int | None, output_tokens: int | None
) -> Reply | None:
    """A reply whose content is text, null, or a list of blocks of which some are text."""
    if isinstance(content, list):
        content = joined(content, "text")
    if not isinstance(content, str | None):
        return None
    if input_tokens == 0:  # no prompt is that short: the server does not count
        input_tokens, output_tokens = None, output_tokens or None
    stop_reason = None if stop is None else str(stop)
    return Reply(content or "", stop_reason, False, input_tokens, output_tokens)
