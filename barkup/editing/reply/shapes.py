"""What an operation, a patch and the wrappers around one look like."""

import re
from typing import Any

PATCH_KEYS = frozenset({"operations", "ops", "patch"})
_WRAPPER_WORDS = frozenset(
    """
    action answer arg argument body call candidate change choice command content data edit final
    function input item json message modification mutation op operation output param parameter part
    patch patche payload response result step text tool update use
    """.split()  # noqa: SIM905
)
_FIELDS = frozenset({"key", "value", "valueJson", "node", "before", "after", "parentId", "find"})


def is_operation(value: Any) -> bool:
    """Whether this was meant as an operation, however wrong it is."""
    if not isinstance(value, dict):
        return False
    if "op" in value:
        return True
    named = any(isinstance(value.get(key), str) for key in ("operation", "action"))
    has_target = "id" in value or "node" in value
    return has_target and (named or not _FIELDS.isdisjoint(value.keys() - {"node"}))


def is_patch(value: Any) -> bool:
    return isinstance(value, list) and any(map(is_operation, value))


def is_wrapper_key(key: str) -> bool:
    """Goes by the last word, so `tool_calls`, `functionCall` and `anchored-patch` all count."""
    words = re.findall("[A-Z]?[a-z]+|[A-Z]+", key[-40:])
    return bool(words) and words[-1].lower().removesuffix("s") in _WRAPPER_WORDS


def holds_envelopes(items: list[Any]) -> bool:
    """Whether this lists tool calls or content blocks, so that no operation is among them."""
    return all(
        isinstance(item, list)
        or (isinstance(item, dict) and ("thinking" in item or any(map(is_wrapper_key, item))))
        for item in items
    )
