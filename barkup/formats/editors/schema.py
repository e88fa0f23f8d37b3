"""Infers what an editor expects of each type, from its description and from the document."""

from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from itertools import chain, permutations
from typing import TYPE_CHECKING, NamedTuple

from barkup.document.content_model import HTML_INLINE
from barkup.document.document import Document
from barkup.document.html_names import HtmlNames
from barkup.document.nodes import TEXT, Node
from barkup.formats.editors.fields import ROOT
from barkup.formats.json.format import fields_of, merged_order

if TYPE_CHECKING:
    from barkup.formats.editors.editor import Editor

Fact = tuple[str, ...]
"""Something that a document shows about its types. For example, `("text", "caption")` says that a
caption holds words, and `("attribute", "image", "src")` that an image has a `src`.
`_TypeUsage._find` lists every kind.
"""


class _KeyOrder(NamedTuple):
    type: str
    keys: tuple[str, ...]


class _TypeUsage:
    """The facts that some nodes show about their types."""

    def __init__(self, nodes: Iterable[Node], editor: "Editor") -> None:
        self._nodes, self._editor = list(nodes), editor
        self._facts: dict[str, set[Fact]] = {}

    def facts(self, kind: str) -> set[Fact]:
        """Give the facts of one kind. Most edits ask for few kinds, so each is found apart."""
        if kind not in self._facts:
            self._facts[kind] = set(self._find(kind))
        return self._facts[kind]

    def _find(self, kind: str) -> Iterable[Fact]:
        nodes, editor = self._nodes, self._editor
        marked = ((node, each.marks) for node in nodes for each in node.children if each.marks)
        owners = chain(nodes, (mark for _, marks in marked for mark in marks))
        wordy = (n for n in nodes if any(child.text is not None for child in n.children))
        match kind:
            case "node":
                return [(name,) for name in {node.type for node in nodes}]
            case "mark":
                return ((mark.type,) for _, marks in marked for mark in marks)
            case "marked":
                return ((node.type, mark.type) for node, marks in marked for mark in marks)
            case "marks":
                types = ([mark.type for mark in marks] for _, marks in marked)
                return (pair for together in types for pair in permutations(together, 2))
            case "child":
                return ((node.type, child.type) for node in nodes for child in node.children)
            case "first":
                return ((node.type, node.children[0].type) for node in nodes if node.children)
            case "attribute":
                return ((each.type, key) for each in owners for key in each.attributes)
            case "value":
                return (
                    (n.type, key, repr(n.attributes[key])) for n in owners for key in n.attributes
                )
            case "id":
                stored = (
                    (node.type, node.attribute(key)) for node in nodes for key in editor.id_keys
                )
                return ((name,) for name, value in stored if value and isinstance(value, str))
            case "text":
                return ((node.type,) for node in wordy)
            case "inline":
                among_words = (child for node in wordy for child in node.children if child.id)
                return ((each.type,) for each in among_words if not editor.is_nested(each))
            case "block":
                holders = (node for node in nodes if node.type not in editor.text_blocks)
                wordless = (node for node in holders if all(child.id for child in node.children))
                return ((child.type,) for node in wordless for child in node.children)
        raise ValueError(kind)

    @cached_property
    def layouts(self) -> Counter[tuple[str, tuple[str, ...]]]:
        """For each type and order of keys, how many nodes have both."""
        runs = [child for node in self._nodes for child in node.children if not child.id]
        stored = ((node.type, fields_of(node)) for node in (*self._nodes, *runs))
        return Counter((kind, tuple(fields)) for kind, fields in stored if isinstance(fields, dict))


class InferredSchema:
    """Answers questions about types where there is no grammar to say.

    The editor's description is asked first. The file is searched only if that leaves a question
    open, and then only once for all versions of the document.
    """

    guesses = True
    """Whether the rules are inferred. This is false where a grammar declares them."""

    def __init__(self, editor: "Editor", document: Document) -> None:
        self.editor, self._document = editor, document
        self.marks = editor.marks

    def seen(self, kind: str, *fact: str) -> bool:
        """Tell whether any node of the document shows this `Fact`."""
        return fact in self._as_read.facts(kind) or fact in self._since_read.facts(kind)

    def types_in_use(self) -> set[str]:
        """Give the types of node and of mark that the document has, or its grammar declares."""
        usages = self._as_read, self._since_read
        found = {name for each in usages for (name,) in each.facts("node") | each.facts("mark")}
        grammar = self._document.grammar
        return found.union(grammar.types, grammar.extra_types)

    @cached_property
    def known_types(self) -> set[str]:
        """The types that the editor is sure to load: its standard ones, and those in use."""
        in_use = self.types_in_use()
        return in_use.union(self.editor.standard_types(in_use))

    def html_names(self) -> HtmlNames:
        """Give HTML's names for the types, from the table that fits most of the types in use."""
        in_use = self.types_in_use()
        tables = [self.editor.html_names, *self.editor.other_names()]
        tables.sort(key=lambda table: -len({name.type for name in table} & in_use))
        return HtmlNames([name for table in tables for name in table], in_use)

    def holds_text(self, node: Node) -> bool:
        has_runs = any(child.text is not None for child in node.children)
        return node.type in self.editor.text_blocks or has_runs or self.seen("text", node.type)

    def never_holds_text(self, type_name: str) -> bool:
        textless = type_name in self.editor.textless or type_name == ROOT
        return textless and not self.seen("text", type_name)

    def is_root(self, type_name: str) -> bool:
        """Tell whether a type belongs to the root alone."""
        # The root of a fragment may be of a type that stands elsewhere too, such as a paragraph.
        may_be_root = type_name == "doc" or not self.editor.open_schema
        is_root = may_be_root and type_name == self._document.root.type
        return is_root and not self.seen("block", type_name)

    def is_customary(self, type_name: str) -> bool:
        """Tell whether the editor's description names this type as an element."""
        editor = self.editor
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
        return type_name in self.editor.inline_types or self.seen("inline", type_name)

    def is_block(self, type_name: str) -> bool:
        tables = self.editor.html_names, *self.editor.other_names()
        tags = {name.tag for table in tables for name in table if name.type == type_name}
        known = (
            bool(tags - HTML_INLINE)
            or self.is_customary(type_name)
            or (not self.editor.open_schema and self.seen("block", type_name))
        )
        if type_name == "image":  # Editors differ on whether an image stands among words.
            known = self.seen("block", type_name)
        return known and not self.is_inline(type_name)

    def marks_overlap(self, type_name: str) -> bool:
        return False

    def saves_id(self, type_name: str) -> bool:
        """Tell whether nodes of a type store an id, as only some types do in most editors."""
        declared = self._document.grammar.attributes_of(type_name)
        if any(key in declared for key in self.editor.id_keys):
            return True
        like = [type_name] if self.seen("node", type_name) else self.editor.text_blocks
        return any(self.seen("id", each) for each in like)

    def key_order(self, type_name: str) -> tuple[str, ...]:
        """Order keys as the file does for this type, then for others, then as the editor does."""
        layouts = [_KeyOrder(*layout) for layout, _ in self._as_read.layouts.most_common(60)]
        layouts.sort(key=lambda layout: (layout.type != type_name, layout.type == TEXT))
        order: tuple[str, ...] = ()
        for layout in layouts:
            order = merged_order(order, layout.keys)
        return merged_order(order, self.editor.key_order)

    @cached_property
    def _as_read(self) -> _TypeUsage:
        """The usage in the file as it was read, which is cached on the file."""
        file = self._document.note
        if file is None:
            return _TypeUsage(self._document, self.editor)
        if file.usage is None:
            file.usage = _TypeUsage(file.nodes.values(), self.editor)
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
        return _TypeUsage(changed, self.editor)
