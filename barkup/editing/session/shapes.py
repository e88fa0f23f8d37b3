"""Checks the shape of a stored session or proposal."""

from collections.abc import Mapping, Sequence
from typing import Any

from barkup.errors import BarkupError
from barkup.text.wording import clip, listing, quote

TEXT, COUNT = {"type": "string"}, {"type": "integer", "minimum": 0}


def list_of(items: object, **bounds: int) -> dict[str, object]:
    return {"type": "array", "items": items, **bounds}


def record_of(**properties: object) -> dict[str, object]:
    return {"type": "object", "properties": properties, "required": list(properties)}


VERSIONS = list_of(
    record_of(
        encoding={"enum": ["utf-8", "latin-1"]},
        head=COUNT,
        text=TEXT,
        tail=COUNT,
        names={"type": "object", "additionalProperties": TEXT},
        check=TEXT,
    ),
    minItems=1,
)
"""The schema of what `versions.written` gives."""


def checked(
    data: object,
    kind: str,
    telling_key: str,
    origin: str,
    schema: Mapping[str, object],
    readable: Sequence[int],
) -> dict[str, Any]:
    """Give stored data back, or raise if it is of another kind or version, or is damaged."""
    # Only stored data needs it, and it would slow every edit's start.
    from jsonschema import Draft202012Validator

    if not isinstance(data, dict) or "version" not in data or telling_key not in data:
        raise BarkupError(f"This is no {kind}: one comes from {origin}.")
    if data["version"] not in readable:
        known = listing(map(str, readable), "and")
        raise BarkupError(
            f"The {kind} has version {quote(data['version'])}, and this barkup reads {known}."
        )
    for fault in Draft202012Validator(schema).iter_errors(data):
        raise BarkupError(f"The {kind} is damaged at {fault.json_path}: {clip(fault.message, 120)}")
    return data
