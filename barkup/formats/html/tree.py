"""The stack of open elements that a page is parsed with. Closing an element makes its node."""

from collections.abc import Callable, Collection
from typing import NamedTuple

from barkup import limits
from barkup.document.index import too_large
from barkup.document.nodes import NO_ATTRIBUTES, TEXT, Node
from barkup.formats.html import elements as kinds
from barkup.formats.html.elements import ParseContext
from barkup.formats.html.syntax import SYNTAX, TAG, TEXT_ESCAPING, escaping_in, lower
from barkup.formats.tags.file import Tags
from barkup.formats.tags.runs import SPACE, text_run
from barkup.text.frozen import FrozenDict

_DECIDING = {"annotation-xml": ("encoding",), "font": ("color", "face", "size"), "input": ("type",)}
"""The attributes that the standard's parser looks at."""
_new = tuple.__new__
"""Makes a named tuple twice as quickly as its class does, which shortens a load."""


class Misnesting(NamedTuple):
    """A place where a browser builds another tree than the one that is written."""

    message: str
    element: str
    """The id of the element that it is in."""


class StartTag(NamedTuple):
    """A start tag as it was read, or as a browser implies it."""

    raw: str
    """The tag as it is written. It is empty if the tag is implied."""
    kind: str
    """The element's name as it is written."""
    attributes: dict[str, str]
    name: str
    """The element's name in lower case."""
    folded: dict[str, str]
    """The attributes, with their names in lower case."""
    closes_itself: bool
    rule: str
    """All that the parser's rules look at: the name, and for a few tags some attributes."""

    @classmethod
    def read(cls, raw: str) -> "StartTag":
        tag = TAG.match(raw)
        assert tag is not None, "The reader has matched it."
        kind, written, ending = tag.groups()
        name = rule = lower(kind)
        attributes = folded = FrozenDict(SYNTAX.attributes(written)) if written else NO_ATTRIBUTES
        if written and not "".join(attributes).islower():
            folded = FrozenDict({lower(key): value for key, value in attributes.items()})
        if name in _DECIDING:
            rule = f"{name} {[folded.get(key) for key in _DECIDING[name]]}"
        return _new(cls, (raw, kind, attributes, name, folded, ending.endswith("/>"), rule))

    @classmethod
    def implied(cls, name: str) -> "StartTag":
        return cls("", name, NO_ATTRIBUTES, name, NO_ATTRIBUTES, False, name)


class Shortcut(NamedTuple):
    """What a start tag did in some nesting, so that it can be done again without the rules."""

    closes: int
    """How many open elements it closes first."""
    opens: "Nesting"


class Nesting:
    """One sequence of open elements, such as `html`, `body`, `ul`, `li`.

    A page has few different ones, so what a start tag does in each is worked out only once.
    """

    __slots__ = ("context", "inner", "key", "shortcuts", "takes_words")

    def __init__(self, context: ParseContext) -> None:
        self.context, self.key = context, context.key
        self.takes_words = self.key not in kinds.WORDLESS
        self.inner: dict[ParseContext, Nesting] = {}
        self.shortcuts: dict[str, Shortcut] = {}
        """What each start tag does here, by its `rule`."""

    def into(self, context: ParseContext) -> "Nesting":
        """Give the nesting that has one more element inside this one."""
        return self.inner.get(context) or self.inner.setdefault(context, Nesting(context))


class OpenElement:
    """An element whose end has not been reached yet."""

    __slots__ = ("children", "ended", "id", "key", "nesting", "start", "tag")

    def __init__(self, nesting: Nesting, tag: StartTag, node_id: str) -> None:
        self.nesting = nesting
        self.key = nesting.key
        self.tag = tag
        self.start = tag.raw
        self.id = node_id
        self.children: list[Node] = []
        self.ended = False
        """Whether its end tag came too early, so that it closes once the elements in it have."""

    @property
    def context(self) -> ParseContext:
        return self.nesting.context


class ElementStack:
    """The open elements, and the nodes made so far. It knows few of HTML's rules of nesting."""

    def __init__(self, name_for: Callable[[str], str], components: bool) -> None:
        """`name_for` is given each element's stored id in turn, and returns the id for its node."""
        self.stack = [OpenElement(Nesting(ParseContext("")), StartTag.implied(""), "")]
        """At the bottom is the file itself, which holds the prolog, the root and the epilog."""
        self.top = self.stack[0]
        self.faults: list[Misnesting] = []
        self.nodes: dict[str, Node] = {}
        self.parents: dict[str, str] = {}
        self.count = 0
        self.components = components
        self._name_for = name_for
        self._runs: dict[str, Node] = {}
        self._tags: dict[tuple[str, str], Tags] = {}

    def add_text(self, raw: str) -> None:
        children = self.top.children
        if children and children[-1].type == TEXT:
            raw = children.pop().source + raw
        known = self._runs.get(raw) if self.top.key not in kinds.RAW_TEXT else None
        children.append(known or self._run(raw, self.top))

    def open(self, tag: StartTag, nesting: Nesting | None = None) -> None:
        self.count += 1
        if self.count > limits.NODES or len(self.stack) > limits.DEPTH:
            raise too_large(self.count)
        nesting = nesting or self.top.nesting.into(
            self.top.context.of_child(tag.name, tag.attributes)
        )
        stored = (tag.attributes if " " in nesting.key else tag.folded).get("id", "")
        self.top = OpenElement(nesting, tag, self._name_for(stored))
        self.stack.append(self.top)

    def close(self, depth: int, end: str = "") -> None:
        """Close the element at this place in the stack, and all inside it."""
        self.close_inside(depth)
        self.close_top(end)

    def close_top(self, end: str = "") -> None:
        self._pop(end)
        while self.top.ended:
            self._pop("")

    def close_inside(self, depth: int) -> None:
        """Close all that is inside the element at this place in the stack."""
        while len(self.stack) > depth + 1:
            if self.top.key in kinds.FORMATTING or self.top.key == "form":
                self.fault(f'A browser carries "{self.top.key}" on past the element that it is in')
            self._pop("")

    def find(self, names: Collection[str], scope: Collection[str]) -> int:
        """Give the innermost place of an element of these names, or 0 if `scope` hides it."""
        for depth in range(len(self.stack) - 1, 0, -1):
            key = self.stack[depth].key
            if key in names:
                return depth
            if key in scope:
                break
        return 0

    def close_any(self, names: Collection[str], scope: Collection[str], end: str = "") -> bool:
        """Close the element that `find` gives, and tell whether there was one."""
        if depth := self.find(names, scope):
            self.close(depth, end)
        return depth > 0

    def fault(self, message: str) -> None:
        """Record that a browser would build another tree here."""
        self.faults.append(_new(Misnesting, (message, self.top.id)))

    def _run(self, raw: str, element: OpenElement) -> Node:
        """Make a run of text. Texts recur, so each is read once and its node is shared."""
        if "<![" in raw or element.key in kinds.RAW_TEXT:
            return text_run(escaping_in(element.context).read(raw), raw)
        if (run := self._runs.get(raw)) is None:
            text = TEXT_ESCAPING.read(raw) if "&" in raw or "\r" in raw else raw
            run = self._runs[raw] = text_run(text, raw)
        return run

    def _pop(self, end: str) -> None:
        """Turn the innermost open element into a node, with `end` as its end tag."""
        element = self.stack.pop()
        self.top = top = self.stack[-1]
        space = self._take_space(element) if element.children and not end else ""
        tag, name, pair = element.tag, element.id, (element.start, end)
        tags = self._tags.get(pair) or self._tags.setdefault(pair, _new(Tags, pair))
        as_written = self.components or " " in element.key
        kind, attributes = (tag.kind, tag.attributes) if as_written else (tag.name, tag.folded)
        fields = (name, kind, None, attributes, tuple(element.children), None, None, (), tags)
        self.nodes[name] = node = _new(Node, fields)
        self.parents[name] = top.id
        top.children.append(node)
        if space:
            top.children.append(self._run(space, top))

    def _take_space(self, element: OpenElement) -> str:
        """Remove and return the white space at the end of an element that has no end tag.

        That space is layout between it and its next sibling, so it goes to the parent.
        """
        if element.children[-1].type != TEXT or element.key in kinds.PREFORMATTED:
            return ""
        raw: str = element.children.pop().source
        if words := raw.rstrip(SPACE):
            element.children.append(self._run(words, element))
        return raw[len(words) :]


def ends_in_space(node: Node) -> bool:
    """Tell whether an element ends in white space that only an end tag would keep inside it."""
    last = node.children[-1] if node.children else node
    return last.type == TEXT and last.source[-1] in SPACE and node.type not in kinds.PREFORMATTED
