"""What an operation, a patch and the wrappers around one look like."""

import re

_PATCH_WORDS = "action|change|command|edit|modification|mutation|op|operation|patch|step|update"
_ENVELOPE_WORDS = (
    "answer|arg|argument|body|call|candidate|choice|content|data|final|function|input|item|json"
    "|list|message|output|param|parameter|part|payload|response|result|text|tool|use"
)
_FIELDS = frozenset({"key", "value", "valueJson", "before", "after", "parentId", "find"})


def is_operation(value: object) -> bool:
    """Tell whether a value was meant as an operation, however wrong it is."""
    if not isinstance(value, dict):
        return False
    if "op" in value:
        return True
    named = any(isinstance(value.get(key), str) for key in ("operation", "action"))
    has_target = "id" in value or "node" in value
    return has_target and (named or not _FIELDS.isdisjoint(value))


def is_encoded_operation(value: object) -> bool:
    """Tell whether a value is an operation in a JSON string, as some models send in a tool call."""
    return isinstance(value, str) and value.lstrip().startswith("{") and '"op"' in value


def is_patch(value: object) -> bool:
    return isinstance(value, list) and any(map(is_operation, value))


def names_patch(key: str) -> bool:
    return _ends_in(key, _PATCH_WORDS)


def is_wrapper_key(key: str) -> bool:
    return _ends_in(key, f"{_PATCH_WORDS}|{_ENVELOPE_WORDS}")


def _ends_in(key: str, nouns: str) -> bool:
    """Test a key's last word, so that `tool_calls`, `functionCall` and `anchored-patch` count."""
    words = re.findall("[A-Z]?[a-z]+|[A-Z]+", key[-40:])
    return bool(words and re.fullmatch(f"(?:{nouns})(?:e?s)?", words[-1].lower()))


def holds_envelopes(items: list[object]) -> bool:
    """Tell whether a list holds only tool calls or content blocks, and so no operation."""
    return all(
        isinstance(item, list)
        or (isinstance(item, dict) and ("thinking" in item or any(map(is_wrapper_key, item))))
        for item in items
    )
