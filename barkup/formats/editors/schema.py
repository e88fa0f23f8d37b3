"""Infers what an editor expects of each type, from its description and from the document."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from barkup.document.document import Document
from barkup.document.html_names import HtmlNames
from barkup.document.nodes import TEXT, Node
from barkup.formats.editors.fields import ROOT, fields_of
from barkup.formats.json.format import merged

if TYPE_CHECKING:
    from barkup.formats.editors.editor import Editor

Fact = tuple[str, ...]
"""Something that a node shows about a type. For example, `("text", "caption")` says that a caption
holds words, and `("attribute", "image", "src")` that an image has a `src`. `("node", "image")` and
`("mark", "bold")` say that a type occurs, and `_facts` gives all the others.
"""


class _KeyOrder(NamedTuple):
    type: str
    keys: tuple[str, ...]


class _TypeUsage:
    """The facts that some nodes show about their types."""

    def __init__(self, nodes: Iterable[Node], editor: "Editor") -> None:
        self._nodes, self._editor = list(nodes), editor

    def shows(self, fact: Fact) -> bool:
        # The facts that every edit asks for are found without the cost of all the others.
        if fact[0] == "node":
            return fact[1] in self.node_types
        return fact[1] in self.mark_types if fact[0] == "mark" else fact in self._facts

    @cached_property
    def node_types(self) -> set[str]:
        return {node.type for node in self._nodes}

    @cached_property
    def mark_types(self) -> set[str]:
        return {mark.type for node in self._nodes for each in node.children for mark in each.marks}

    @cached_property
    def layouts(self) -> Counter[tuple[str, tuple[str, ...]]]:
        """For each type and order of keys, how many nodes have both."""
        runs = [child for node in self._nodes for child in node.children if not child.id]
        stored = ((node.type, fields_of(node)) for node in (*self._nodes, *runs))
        return Counter((kind, tuple(fields)) for kind, fields in stored if isinstance(fields, dict))

    @cached_property
    def _facts(self) -> set[Fact]:
        return {fact for node in self._nodes for fact in _facts(node, self._editor)}


class InferredSchema:
    """Answers questions about types where there is no grammar to say.

    The editor's description is asked first. The file is searched only if that leaves a question
    open, and then only once for all versions of the document.
    """

    guesses = True
    """Whether the rules are inferred. This is false where a grammar declares them."""

    def __init__(self, editor: "Editor", document: Document) -> None:
        self._editor, self._document = editor, document
        self.marks = editor.marks

    def seen(self, *fact: str) -> bool:
        """Tell whether any node of the document shows this `Fact`."""
        return self._as_read.shows(fact) or self._since_read.shows(fact)

    def types_in_use(self) -> set[str]:
        """Give the types of node and of mark that the document has, or its grammar declares."""
        usages = self._as_read, self._since_read
        found = {kind for usage in usages for kind in usage.node_types | usage.mark_types}
        return found.union(self._document.grammar.types)

    def html_names(self) -> HtmlNames:
        """Give HTML's names for the types, in the spelling that the document has most of."""
        in_use = self.types_in_use()
        tables = [self._editor.html_names, *self._editor.other_names()]
        tables.sort(key=lambda table: -len({name.type for name in table} & in_use))
        return HtmlNames([name for table in tables for name in table], in_use)

    def holds_text(self, node: Node) -> bool:
        has_runs = any(child.text is not None for child in node.children)
        return node.type in self._editor.text_blocks or has_runs or self.seen("text", node.type)

    def never_holds_text(self, type_name: str) -> bool:
        textless = type_name in self._editor.textless or type_name == ROOT
        return textless and not self.seen("text", type_name)

    def is_root(self, type_name: str) -> bool:
        """Tell whether a type belongs to the root alone."""
        is_only_root = not self._editor.open_schema and type_name == self._document.root.type
        return is_only_root and not self.seen("block", type_name)

    def is_customary(self, type_name: str) -> bool:
        """Tell whether the editor's description names this type as an element."""
        editor = self._editor
        return any(
            type_name in types for types in (editor.text_blocks, editor.textless, editor.wrappers)
        )

    def is_mark(self, type_name: str) -> bool:
        if self.is_customary(type_name):
            return False
        is_usual = type_name in self.marks
        return self.seen("mark", type_name) or (is_usual and not self.seen("node", type_name))

    def is_node(self, type_name: str) -> bool:
        if self.seen("mark", type_name):
            return False
        return self.is_customary(type_name) or self.seen("node", type_name)

    def is_inline(self, type_name: str) -> bool:
        return type_name in self._editor.inline_types or self.seen("inline", type_name)

    def is_block(self, type_name: str) -> bool:
        known = self.is_customary(type_name) or (
            not self._editor.open_schema and self.seen("block", type_name)
        )
        # Editors differ on whether an image stands among words.
        return known and type_name != "image" and not self.is_inline(type_name)

    def marks_overlap(self, type_name: str) -> bool:
        return False

    def saves_id(self, type_name: str) -> bool:
        """Tell whether nodes of a type store an id, as only some types do in most editors."""
        declared = self._document.grammar.attributes_of(type_name)
        if any(key in declared for key in self._editor.id_keys):
            return True
        like = [type_name] if self.seen("node", type_name) else self._editor.text_blocks
        return any(self.seen("id", each) for each in like)

    def key_order(self, type_name: str) -> tuple[str, ...]:
        """Order keys as the file does for this type, then for others, then as the editor does."""
        layouts = [_KeyOrder(*layout) for layout, _ in self._as_read.layouts.most_common(60)]
        layouts.sort(key=lambda layout: (layout.type != type_name, layout.type == TEXT))
        order: tuple[str, ...] = ()
        for layout in layouts:
            order = merged(order, layout.keys)
        return merged(order, self._editor.key_order)

    @cached_property
    def _as_read(self) -> _TypeUsage:
        """The usage in the file as it was read, which is cached on the file."""
        file = self._document.note
        if file is None:
            return _TypeUsage(self._document, self._editor)
        if file.usage is None:
            file.usage = _TypeUsage(file.nodes.values(), self._editor)
        return file.usage  # type: ignore[no-any-return]

    @cached_property
    def _since_read(self) -> _TypeUsage:
        """The usage in the nodes that patches have changed since the file was read."""
        file, root = self._document.note, self._document.root
        changed = []
        if file and file.nodes.get(root.id) is not root:
            changed.append(root)
        for node in changed:  # The list grows as it is walked.
            changed += [n for n in node.children if n.id and file.nodes.get(n.id) is not n]
        return _TypeUsage(changed, self._editor)


def _facts(node: Node, editor: "Editor") -> Iterator[Fact]:
    kind, children = node.type, node.children
    for key, value in node.attributes.items():
        yield "attribute", kind, key
        if value and key in editor.id_keys and isinstance(value, str):
            yield "id", kind
    if any(child.text is not None for child in children):
        yield "text", kind
        yield from (("inline", n.type) for n in children if n.id and not editor.is_nested(n))
    elif kind not in editor.text_blocks:
        yield from (("block", name) for name in {child.type for child in children})
