"""Reading the JSON that a server sends, any part of which may be missing or of the wrong type."""

import json
from collections.abc import Sequence
from typing import Any

from barkup.editing.messages import Reply

Json = dict[str, Any]


def parsed(data: bytes) -> object:
    """Read JSON, giving None for anything else."""
    try:
        return json.loads(data)
    except (ValueError, RecursionError):
        return None


def objects(value: object, type: str | None = None) -> list[Json]:
    """Give the objects in what should be a list of them.

    With `type`, objects of any other type are left out.
    """
    items = value if isinstance(value, list) else []
    return [one for one in items if isinstance(one, dict) and type in (None, one.get("type"))]


def joined(blocks: object, type: str, field: str = "text") -> str:
    """Join the text of all the blocks of one type."""
    return "".join(str(block.get(field) or "") for block in objects(blocks, type))


def arguments_text(arguments: Sequence[object]) -> str:
    """Write the arguments of tool calls as JSON, so that two calls are two patches in one reply."""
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
    """Make a reply from content that is text, null or a list of blocks.

    Anything else gives None.
    """
    if isinstance(content, list):
        content = joined(content, "text")
    if not isinstance(content, str | None):
        return None
    if input_tokens == 0:  # no prompt is that short: the server does not count
        input_tokens, output_tokens = None, output_tokens or None
    stop_reason = None if stop is None else str(stop)
    return Reply(content or "", stop_reason, False, input_tokens, output_tokens)
