"""The immutable node that every format reads into."""

from collections.abc import Hashable, Iterator
from typing import Any, NamedTuple

from barkup.text.frozen import FrozenDict
from barkup.text.values import exact, same_value
from barkup.text.wording import clip

TEXT = "#text"
ENTITY = "#entity"
HIDDEN = "#hidden"
"""The type of a run that nobody is shown, such as the start of a bookmark in Word."""

NO_ATTRIBUTES: dict[str, Any] = FrozenDict()


class Node(NamedTuple):
    """An element, or a run: a child that has `text` and no id, such as words or a comment."""

    id: str
    """The name by which a patch calls the node: its stored id if unique, or else a handle."""
    type: str
    name: str | None = None
    attributes: dict[str, Any] = NO_ATTRIBUTES
    """The attributes are read-only, because documents share their nodes."""
    children: tuple["Node", ...] = ()
    saved_id: str | None = None
    """The `id` field of tree JSON and markup. Elsewhere a stored id is one of the attributes."""
    text: str | None = None
    marks: tuple["Node", ...] = ()
    source: Any = None
    """The reading format's own note, from which it writes an untouched node back as it was."""

    def attribute(self, key: str, default: object = None) -> object:
        """Give one attribute's value, without the copy of them all that a `LoadedNode` makes."""
        attributes: dict[str, object] = self[3]
        return attributes.get(key, default)

    def with_children(self, children: tuple["Node", ...]) -> "Node":
        # This and `with_attributes` go by position, since `_replace` takes twice as long and
        # every edit calls them for each ancestor.
        fields = list(self)
        fields[4] = children
        return tuple.__new__(type(self), fields)

    def with_attributes(self, attributes: dict[str, Any]) -> "Node":
        return tuple.__new__(Node, (*self[:3], FrozenDict(attributes), *self[4:]))


class LoadedNode(Node):
    """A node that keeps its attributes in a plain dict, and hands out read-only copies.

    The cycle collector skips a plain dict of strings and numbers, but never a `FrozenDict`,
    and scanning one for each node would slow loading down.
    """

    __slots__ = ()

    @property
    def attributes(self) -> dict[str, Any]:
        return FrozenDict(self[3])  # By position, since this property hides the field.


def elements(node: Node) -> list[Node]:
    """List the children that a patch can name, which leaves out the runs."""
    return [child for child in node.children if child.id]


def walk(root: Node) -> Iterator[Node]:
    """Yield `root` and the elements under it, in document order."""
    stack = [root]
    while stack:
        node = stack.pop()
        if node.text is None:
            yield node
            stack += node.children[::-1]


def height(root: Node) -> int:
    """Count the levels of elements in a subtree, including that of its root."""
    levels, level = 0, [root]
    while level:
        levels += 1
        level = [child for node in level for child in node.children if child.text is None]
    return levels


def text_of(node: Node) -> str:
    """Give all the words in a node, without markup or comments."""
    if node.text is not None:
        return node.text if node.type in (TEXT, ENTITY) else ""
    return "".join([text_of(child) for child in node.children])


def own_text(node: Node) -> str:
    """Give the words directly in a node, leaving out those of its elements."""
    return "".join([text_of(child) for child in node.children if child.text is not None])


def same_fields(left: Node, right: Node) -> bool:
    """Tell whether two nodes say the same, leaving aside their ids, children and spelling."""
    return (
        (left.type, left.name, left.text) == (right.type, right.name, right.text)
        and same_value(left.attributes, right.attributes)
        and len(left.marks) == len(right.marks)
        and all(map(same_fields, left.marks, right.marks))
    )


def content_of(node: Node) -> list[Node]:
    """List a node's children without empty runs, joining neighbouring runs of one style."""
    content: list[Node] = []
    for child in node.children:
        last = content[-1] if content and child.type == TEXT else None
        if last and last.type == TEXT and same_fields(last, child._replace(text=last.text)):
            content[-1] = last._replace(text=f"{last.text}{child.text}")
        elif child.type != TEXT or child.text:
            content.append(child)
    return content


def first_difference(node: Node, twin: Node) -> Node | None:
    """Find the first element that differs from its twin, leaving aside ids and spelling."""
    ours, theirs = content_of(node), content_of(twin)
    if not same_fields(node, twin) or len(ours) != len(theirs):
        return node
    for child, other in zip(ours, theirs, strict=True):
        if differing := first_difference(child, other):
            return differing if differing.id else node
    return None


def content_key(node: Node) -> Hashable:
    """A key that two nodes share just when `first_difference` finds none between them."""
    return fields_key(node), tuple(map(content_key, content_of(node)))


def fields_key(node: Node) -> Hashable:
    """A key that two nodes share just when `same_fields` holds for them."""
    marks = tuple(map(fields_key, node.marks))
    return node.type, node.name, node.text, value_key(node.attributes), marks


def value_key(value: object) -> Hashable:
    """A key that two JSON values share just when `same_value` holds for them."""
    if isinstance(value, dict):
        return frozenset(zip(value, map(value_key, value.values()), strict=True))
    if isinstance(value, list):
        return list, tuple(map(value_key, value))
    if isinstance(value, bool):
        return bool, value  # Python takes True for 1.
    if isinstance(value, float):
        number = exact(value)
        if isinstance(number, str):
            return float, number
        # A NaN is the same only as itself, which is also how a tuple compares it.
        return (float, value) if number.is_nan() else number
    return value


def label(node: Node) -> str:
    """Name a node as a path does: `page(intro)`."""
    return clip(node.type) if node.name is None else f"{clip(node.type)}({clip(node.name)})"
