"""The stack of open elements, from which closed ones fall out as nodes."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import NamedTuple

from barkup import limits
from barkup.formats.html import elements as kinds
from barkup.formats.html.elements import Context
from barkup.formats.html.syntax import escaping_in, lower
from barkup.formats.tags.runs import SPACE, text_run
from barkup.formats.tags.spelling import Tags
from barkup.model.index import too_large
from barkup.model.nodes import NO_ATTRIBUTES, TEXT, Node
from barkup.text.frozen import FrozenDict

_KEEPS_ITS_SPACE = kinds.RAW_TEXT | kinds.ESCAPABLE_TEXT | kinds.SKIPS_NEWLINE


class Fault(NamedTuple):
    """A place where a browser builds another tree than the one that is written."""

    message: str
    element: int
    """The place, in document order, of the element that it is in."""


@dataclass(slots=True)
class Open:
    context: Context
    type: str
    start: str
    attributes: dict[str, str]
    ordinal: int
    children: list[Node] = field(default_factory=list)
    text: list[str] = field(default_factory=list)
    """The spelling of the text that has come since the last child."""
    first: str = ""
    """The name of its first element."""
    ended: bool = False
    """Its end tag came too early, so it closes once those inside it have."""

    @property
    def key(self) -> str:
        return self.context.key

    def add(self, node: Node) -> None:
        self.end_text()
        self.children.append(node)

    def end_text(self) -> None:
        if raw := "".join(self.text):
            self.children.append(text_run(escaping_in(self.context).read(raw), raw))
        self.text.clear()


class Tree:
    def __init__(self) -> None:
        self.stack = [Open(Context(""), "", "", NO_ATTRIBUTES, 0)]
        """At the bottom is the file itself, which holds the prolog, the root and the epilog."""
        self.top = self.stack[0]
        self.faults: list[Fault] = []
        self._count = 0

    def open(self, kind: str, start: str = "", attributes: dict[str, str] = NO_ATTRIBUTES) -> None:
        if self._count >= limits.NODES or len(self.stack) > limits.DEPTH:
            raise too_large(self._count + 1)
        name = lower(kind)
        context = self.top.context.of_child(name, attributes)
        if not context.foreign:
            kind = name
            attributes = {lower(key): value for key, value in attributes.items()} or NO_ATTRIBUTES
        self.top.first = self.top.first or name
        self.top = Open(context, kind, start, attributes, self._count)
        self.stack.append(self.top)
        self._count += 1

    def close(self, depth: int, end: str = "") -> None:
        """Close the element at this place in the stack, and all inside it."""
        self.close_inside(depth)
        self._pop(end)
        while self.top.ended:
            self._pop("")

    def close_inside(self, depth: int) -> None:
        while len(self.stack) > depth + 1:
            if self.top.key in kinds.FORMATTING or self.top.key == "form":
                self.fault(f'A browser carries "{self.top.key}" on past the element that it is in')
            self._pop("")

    def find(self, names: Collection[str], scope: Collection[str]) -> int:
        """The place of the innermost element of these names, or 0 if `scope` hides it."""
        for depth in range(len(self.stack) - 1, 0, -1):
            key = self.stack[depth].context.key
            if key in names:
                return depth
            if key in scope:
                break
        return 0

    def close_any(self, names: Collection[str], scope: Collection[str], end: str = "") -> bool:
        if depth := self.find(names, scope):
            self.close(depth, end)
        return depth > 0

    def fault(self, message: str) -> None:
        self.faults.append(Fault(message, self.top.ordinal))

    def _pop(self, end: str) -> None:
        element = self.stack.pop()
        self.top = self.stack[-1]
        space = "" if end or element.key in _KEEPS_ITS_SPACE else _take_space(element.text)
        element.end_text()
        name, children = element.attributes.get("id", ""), tuple(element.children)
        tags = Tags(element.start, end)
        attributes = FrozenDict(element.attributes) or NO_ATTRIBUTES
        self.top.add(Node(name, element.type, None, attributes, children, source=tags))
        self.top.text.append(space)


def _take_space(text: list[str]) -> str:
    """Without an end tag, the line break after an element is layout, and goes to its parent."""
    raw = "".join(text)
    text[:] = [raw.rstrip(SPACE)]
    return raw[len(text[0]) :]


def ends_in_space(node: Node) -> bool:
    last = node.children[-1] if node.children else node
    return last.type == TEXT and last.source[-1] in SPACE and node.type not in _KEEPS_ITS_SPACE
