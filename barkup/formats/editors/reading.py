"""Reads an editor's JSON into nodes, giving them their ids and index in the same pass."""

from collections import Counter
from collections.abc import Container, Sequence
from gc import is_tracked
from typing import TYPE_CHECKING

from barkup import limits
from barkup.document.document import Document
from barkup.document.handles import handles
from barkup.document.index import Index, Overlay, too_large
from barkup.document.issues import DocumentError, unreadable
from barkup.document.nodes import NO_ATTRIBUTES, TEXT, Node
from barkup.formats.editors.fields import Misshapen
from barkup.grammar.grammar import Grammar
from barkup.text.frozen import FrozenDict, frozen
from barkup.text.jsonsource import JsonSource
from barkup.text.values import BadValue, copy_value, kind_of
from barkup.text.wording import clip, quote

if TYPE_CHECKING:
    from barkup.formats.editors.editor import Editor

MISREAD = (Misshapen, BadValue, AttributeError, TypeError, LookupError)
"""The errors that an `Editor` raises when it reads JSON of another shape than it describes."""


def read_document(editor: "Editor", source: JsonSource, data: bytes, grammar: Grammar) -> Document:
    loader = _EditorLoader(editor, data, ())
    (root,) = loader.nodes([source], None, "", 1)
    if len(loader.index) < loader.count:
        # Some nodes share an id. That is rare, so a second pass gives them handles.
        shared = {name for name, uses in Counter(loader.stored).items() if uses > 1}
        loader = _EditorLoader(editor, data, shared)
        (root,) = loader.nodes([source], None, "", 1)
    if not root.id:
        raise _malformed("The root cannot be a text node.", source)
    del loader.parents[root.id]
    ambiguous = {name: tuple(owners) for name, owners in loader.owners.items()}
    index = Index(Overlay(loader.index), Overlay(loader.parents))
    return Document(root, grammar, editor, ambiguous=ambiguous, index=index)


def read_only(attributes: object) -> dict[str, object]:
    """Check the attributes of a node or mark, and give a copy that cannot be changed."""
    if not isinstance(attributes, dict):
        raise Misshapen(f"Attributes must be an object, not {kind_of(attributes)}.")
    # Python does not track a dict that holds no list or dict, which saves a look inside.
    nested = is_tracked(attributes)
    return frozen(copy_value(attributes, depth=-1)) if nested else FrozenDict(attributes)


class _EditorLoader:
    """Makes nodes of JSON in one pass. The ids in `shared` are known to be stored several times."""

    def __init__(self, editor: "Editor", data: bytes, shared: Container[str]) -> None:
        self._editor, self._handles, self._shared = editor, handles(data), shared
        self.index: dict[str, Node] = {}
        self.parents: dict[str, str] = {}
        self.stored: list[str] = []
        """The ids that nodes store, each as often as it is stored."""
        self.owners: dict[str, list[str]] = {}
        """For each id that several nodes store, the handles that they get instead."""
        self.count = 0

    def nodes(
        self, sources: Sequence[JsonSource], holder: object, parent: str, depth: int
    ) -> tuple[Node, ...]:
        """Load the children of the node `parent`, whose JSON is `holder`."""
        read_run, read_element = self._editor.read_run, self._editor.read_element
        built, new = [], tuple.__new__
        for source in sources:
            try:
                run = read_run(source.value, holder)
                kind, attributes, marks, inside = run or read_element(source)
                for mark in marks:
                    if mark.type[:1] in ("", "#"):
                        raise Misshapen(f"{quote(mark.type)} cannot be the type of a mark.")
                if attributes is not NO_ATTRIBUTES:
                    attributes = read_only(attributes)
            except MISREAD as fault:
                raise _malformed(_explained(fault, source.value), source) from None
            if type(kind) is not str or not (run or (kind and kind[0] != "#")):
                what = 'A text node needs a "text"' if run else 'A node needs a "type"'
                raise _malformed(f"{what}, and {quote(kind)} cannot be that.", source)
            if run:
                built.append(new(Node, ("", TEXT, None, attributes, (), None, kind, marks, source)))
                continue
            self.count += 1
            if depth > limits.DEPTH or self.count > limits.NODES:
                raise too_large(self.count)
            name = self._address(attributes) if attributes else next(self._handles)
            children: tuple[Node, ...] = ()
            if inside and isinstance(inside, str):
                children = (Node("", TEXT, text=inside),)
            elif inside:
                children = self.nodes(inside, source.value, name, depth + 1)
            node = new(Node, (name, kind, None, attributes, children, None, None, marks, source))
            self.index[name], self.parents[name] = node, parent
            built.append(node)
        return tuple(built)

    def _address(self, attributes: dict[str, object]) -> str:
        """Give a node's stored id if no other node has it, or else a handle."""
        for key in self._editor.id_keys:
            if (name := attributes.get(key)) and isinstance(name, str):
                self.stored.append(name)
                if name in self._shared:
                    self.owners.setdefault(name, []).append(handle := next(self._handles))
                    return handle
                if key != "id" and self._editor.skips_handles:
                    next(self._handles)
                return name
        return next(self._handles)


def _explained(fault: Exception, value: object) -> str:
    """Say in a sentence why a node's JSON could not be read."""
    if not isinstance(value, dict):
        return f"A node must be an object, not {kind_of(value)}."
    if isinstance(fault, Misshapen):
        return str(fault)
    if isinstance(fault, BadValue):
        return f"A value of the node {fault}."
    return f"This node has a field of the wrong kind: {quote(value)}."


def _malformed(message: str, source: JsonSource) -> DocumentError:
    steps = []
    while source.parent is not None:
        steps.append(f"[{source.key}]" if isinstance(source.key, int) else f".{source.key}")
        source = source.parent
    return unreadable("malformed-node", message, clip("root" + "".join(reversed(steps)), 400))
