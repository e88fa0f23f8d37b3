"""The stack of open elements, from which closed ones fall out as nodes."""

from collections.abc import Callable, Collection
from typing import NamedTuple

from barkup import limits
from barkup.document.index import too_large
from barkup.document.nodes import NO_ATTRIBUTES, TEXT, Node
from barkup.formats.html import elements as kinds
from barkup.formats.html.elements import Context
from barkup.formats.html.syntax import SYNTAX, TAG, TEXT_ESCAPING, escaping_in, lower
from barkup.formats.tags.file import Tags
from barkup.formats.tags.runs import SPACE, text_run
from barkup.text.frozen import FrozenDict

_KEEPS_ITS_SPACE = kinds.ONLY_TEXT | kinds.SKIPS_NEWLINE
_DECIDING = {"annotation-xml": ("encoding",), "font": ("color", "face", "size"), "input": ("type",)}
"""The attributes that the standard's parser looks at."""
_new = tuple.__new__


class Misnesting(NamedTuple):
    """A place where a browser builds another tree than the one that is written."""

    message: str
    element: str
    """The id of the element that it is in."""


class StartTag(NamedTuple):
    raw: str
    kind: str
    attributes: dict[str, str]
    name: str
    """Its `kind` in lower case."""
    folded: dict[str, str]
    """Its attributes, with their names in lower case."""
    closes_itself: bool
    rule: str
    """Tags that agree in this are treated alike."""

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


class Path:
    """One line of open elements. A page has few, so what a start tag does in each is kept."""

    __slots__ = ("context", "inner", "key", "outcomes", "takes_words")

    def __init__(self, context: Context) -> None:
        self.context, self.key = context, context.key
        self.takes_words = self.key not in kinds.WORDLESS
        self.inner: dict[Context, Path] = {}
        self.outcomes: dict[str, tuple[int, Path]] = {}
        """By a tag's rule: how many elements it closes, and the path of the one that it opens."""

    def into(self, context: Context) -> "Path":
        return self.inner.get(context) or self.inner.setdefault(context, Path(context))


class Open:
    __slots__ = ("children", "ended", "id", "key", "path", "start", "tag")

    def __init__(self, path: Path, tag: StartTag, node_id: str) -> None:
        self.path, self.key, self.tag, self.start, self.id = path, path.key, tag, tag.raw, node_id
        self.children: list[Node] = []
        self.ended = False
        """Its end tag came too early, so it closes once those inside it have."""

    @property
    def context(self) -> Context:
        return self.path.context


class Tree:
    def __init__(self, name_for: Callable[[str], str], components: bool) -> None:
        """`name_for` is given each element's stored id in turn, and says what to call it."""
        self.stack = [Open(Path(Context("")), StartTag.implied(""), "")]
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

    def open(self, tag: StartTag, path: Path | None = None) -> None:
        self.count += 1
        if self.count > limits.NODES or len(self.stack) > limits.DEPTH:
            raise too_large(self.count)
        path = path or self.top.path.into(self.top.context.of_child(tag.name, tag.attributes))
        stored = (tag.attributes if " " in path.key else tag.folded).get("id", "")
        self.top = Open(path, tag, self._name_for(stored))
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
        while len(self.stack) > depth + 1:
            if self.top.key in kinds.FORMATTING or self.top.key == "form":
                self.fault(f'A browser carries "{self.top.key}" on past the element that it is in')
            self._pop("")

    def find(self, names: Collection[str], scope: Collection[str]) -> int:
        """The place of the innermost element of these names, or 0 if `scope` hides it."""
        for depth in range(len(self.stack) - 1, 0, -1):
            key = self.stack[depth].key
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
        self.faults.append(_new(Misnesting, (message, self.top.id)))

    def _run(self, raw: str, element: Open) -> Node:
        """Texts recur, so each is read once and shared."""
        if "<![" in raw or element.key in kinds.RAW_TEXT:
            return text_run(escaping_in(element.context).read(raw), raw)
        if (run := self._runs.get(raw)) is None:
            text = TEXT_ESCAPING.read(raw) if "&" in raw or "\r" in raw else raw
            run = self._runs[raw] = text_run(text, raw)
        return run

    def _pop(self, end: str) -> None:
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

    def _take_space(self, element: Open) -> str:
        """Without an end tag, the line break after an element is layout, and goes to its parent."""
        if element.children[-1].type != TEXT or element.key in _KEEPS_ITS_SPACE:
            return ""
        raw: str = element.children.pop().source
        if words := raw.rstrip(SPACE):
            element.children.append(self._run(words, element))
        return raw[len(words) :]


def ends_in_space(node: Node) -> bool:
    last = node.children[-1] if node.children else node
    return last.type == TEXT and last.source[-1] in SPACE and node.type not in _KEEPS_ITS_SPACE
