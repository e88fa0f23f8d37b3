"""ProseMirror's JSON objects to nodes and back.

A node's `source` is None if the document's usual order of keys writes it as it was. Otherwise it
is the object itself, with `true` in place of each value that the node holds.
"""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from barkup import limits
from barkup.model.format import bad_source
from barkup.model.index import too_large
from barkup.model.issues import DocumentError, unreadable
from barkup.model.nodes import NO_ATTRIBUTES, TEXT, Node
from barkup.text.frozen import frozen
from barkup.text.values import BadValue, copy_value, kind_of
from barkup.text.wording import clip, quote

Order = tuple[str, ...]
Shapes = Mapping[str, type]

EDITORS_ORDER: Order = ("type", "attrs", "content", "marks", "text")
_MARK: Shapes = {"type": str, "attrs": dict}
_ELEMENT: Shapes = {**_MARK, "content": list, "marks": list}
_RUN: Shapes = {**_MARK, "marks": list, "text": str}
_ORDERS = (
    EDITORS_ORDER,
    ("type", "attrs", "content", "text", "marks"),
    ("attrs", "content", "marks", "text", "type"),  # Sorted.
    ("text", "type", "attrs", "marks", "content"),  # As PostgreSQL's jsonb returns them.
)


def read(value: Any) -> tuple[Node, Order]:
    """The root, and the order of keys that most of its objects have."""
    order = _usual_order(_checked_layouts(value))

    def build(data: dict[str, Any], shapes: Shapes) -> Node:
        attributes = frozen(data.get("attrs")) or NO_ATTRIBUTES
        source = _source(data, shapes, order)
        if shapes is _MARK:
            return Node("", data["type"], None, attributes, source=source)
        marks = tuple([build(mark, _MARK) for mark in data.get("marks") or ()])
        if shapes is _RUN:
            return Node("", TEXT, None, attributes, (), None, data["text"], marks, source)
        children = tuple([build(child, _shapes(child)) for child in data.get("content") or ()])
        address = stored_id(attributes) or ""
        return Node(address, data["type"], None, attributes, children, None, None, marks, source)

    return build(value, _ELEMENT), order


def written(node: Node, order: Order) -> dict[str, Any]:
    values: dict[str, Any] = {"type": node.type}
    if node.text is not None:
        values = {"type": "text", "text": node.text}
    if node.attributes:
        values["attrs"] = node.attributes
    if node.children:
        values["content"] = [written(child, order) for child in node.children]
    if node.marks:
        values["marks"] = [written(mark, order) for mark in node.marks]
    if node.source is None:
        return {key: values[key] for key in order if key in values}
    keys, held = list(node.source), _shapes_of(node)
    for place, key in enumerate(order):
        if key in values and key not in keys:
            later = (keys.index(each) for each in order[place:] if each in keys)
            keys.insert(next(later, len(keys)), key)
    kept = {key: old for key, old in node.source.items() if key not in held or not old} | values
    return {key: kept[key] for key in keys if key in kept}


def stored_id(attributes: Mapping[str, Any]) -> str | None:
    value = attributes.get("id")
    return value if isinstance(value, str) and value else None


def unknown_fields(node: Node) -> dict[str, Any]:
    held = _shapes_of(node)
    return {key: value for key, value in (node.source or {}).items() if key not in held}


def checked_source(node: Node, packed: Any) -> dict[str, Any]:
    if not isinstance(packed, dict) or any(
        packed.get(key) not in (True, None, shape()) for key, shape in _shapes_of(node).items()
    ):
        raise bad_source("the node's JSON object, with true for each value that the node holds")
    return packed


def _shapes(data: Any) -> Shapes:
    return _RUN if isinstance(data, dict) and data.get("type") == "text" else _ELEMENT


def _shapes_of(node: Node) -> Shapes:
    return _RUN if node.text is not None else _ELEMENT if node.id else _MARK


def _source(data: dict[str, Any], shapes: Shapes, order: Order) -> dict[str, Any] | None:
    if list(data) == [key for key in order if key in shapes and data.get(key)]:
        return None
    return {key: True if key in shapes and value else value for key, value in data.items()}


def _usual_order(layouts: Counter[Order]) -> Order:
    def following(order: Order) -> int:
        return sum(
            count
            for keys, count in layouts.items()
            if [key for key in keys if key in order] == [key for key in order if key in keys]
        )

    return max(_ORDERS, key=following)


def _checked_layouts(root: Any) -> Counter[Order]:
    """How often each order of keys occurs, once every object is known to have the right shape."""
    layouts: Counter[Order] = Counter()
    steps: list[tuple[str, int]] = []
    elements = 0

    def visit(data: Any, shapes: Shapes) -> None:
        nonlocal elements
        elements += shapes is _ELEMENT
        if shapes is _ELEMENT and (elements > limits.NODES or len(steps) >= limits.DEPTH):
            raise too_large(elements)
        if fault := _fault(data, shapes):
            raise _malformed(fault, steps)
        layouts[tuple(data)] += 1
        for key in filter(shapes.__contains__, ("content", "marks")):
            for place, item in enumerate(data.get(key) or ()):
                steps.append((key, place))
                visit(item, _MARK if key == "marks" else _shapes(item))
                steps.pop()

    if _shapes(root) is _RUN:
        raise _malformed("The root cannot be a text node.", steps)
    visit(root, _ELEMENT)
    return layouts


def _fault(data: Any, shapes: Shapes) -> str | None:
    noun = "mark" if shapes is _MARK else "node"
    if not isinstance(data, dict):
        return f"A {noun} must be an object, not {kind_of(data)}."
    if not data.get("type"):
        return f'A {noun} needs a "type".'
    if shapes is _RUN and data.get("text") is None:
        return 'A text node needs a "text".'
    if shapes is _ELEMENT and data.get("children") and "content" not in data:
        return 'A ProseMirror node has "content". With "children", it belongs to tree JSON.'
    for key, value in data.items():
        if key in shapes and value is not None and type(value) is not shapes[key]:
            return f"{quote(key)} must be {kind_of(shapes[key]())}, not {quote(value)}."
        try:
            if key == "attrs" or key not in shapes:
                copy_value(value)
        except BadValue as error:
            return f"The {noun}'s {quote(key)} {error}."
    return f"{quote(data['type'])} cannot be a type." if data["type"].startswith("#") else None


def _malformed(message: str, steps: list[tuple[str, int]]) -> DocumentError:
    path = "root" + "".join(f".{key}[{place}]" for key, place in steps)
    return unreadable("malformed-node", message, clip(path, 400))
