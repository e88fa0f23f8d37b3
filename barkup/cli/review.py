"""A patch's changes, for a person to read before they are saved."""

from collections.abc import Iterator
from typing import Any

from barkup.model.changes import ABSENT, Change, Position
from barkup.model.document import Document
from barkup.model.nodes import Node, label, text_of, walk
from barkup.patch.inline.exact import shared_ends
from barkup.patch.result import Result
from barkup.text.jsontext import write_json
from barkup.text.wording import clip, plural, quote

_CONTEXT = 30
_LONGEST = 400


def reviewed(result: Result) -> Iterator[str]:
    before, after = result.versions or (result.document, result.document)
    for change in result.changes:
        yield _heading(change, before, after)
        for sign, value in zip("-+", _sides(change), strict=True):
            if value is not ABSENT:
                yield f"  {sign} {_described(value)}"
    yield f"{plural(len(result.changes), 'change')}. Nothing was written."


def _heading(change: Change, before: Document, after: Document) -> str:
    holders = [each for each in (after, before) if change.node_id in each]
    path = holders[0].path(change.node_id).replace("\n", "\\n") if holders else "a new node"
    key = "" if change.key is None else f" {quote(change.key)}"
    return f"{change.op}{key}: {path} (id {quote(change.node_id)})"


def _sides(change: Change) -> tuple[Any, Any]:
    """Of two long texts, only the part that differs, with a little on each side."""
    old, new = change.before, change.after
    if not isinstance(old, str) or not isinstance(new, str):
        return old, new
    head, tail = (max(0, shared - _CONTEXT) for shared in shared_ends(old, new))
    old, new = ("…" * bool(head) + t[head : len(t) - tail] + "…" * bool(tail) for t in (old, new))
    return old, new


def _described(value: Any) -> str:
    if isinstance(value, Position):
        place = "first" if value.after is None else f"after {quote(value.after)}"
        return f"in {quote(value.parent_id)}, {place}"
    if not isinstance(value, Node):
        return clip(write_json(value), _LONGEST)
    inside = sum(1 for _ in walk(value)) - 1
    facts = [value.attributes, " ".join(text_of(value).split())]
    parts = [label(value).replace("\n", "\\n"), *map(_described, filter(None, facts))]
    return " ".join(parts) + (f", with {plural(inside, 'node')} inside" if inside else "")
