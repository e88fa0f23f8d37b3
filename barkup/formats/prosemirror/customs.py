"""What a document's editor expects: told by its grammar, or else by the document and by custom."""

from collections.abc import Sequence
from functools import cached_property

from barkup.formats.prosemirror.grammar import ProseMirrorGrammar
from barkup.formats.prosemirror.objects import stored_id
from barkup.model.document import Document
from barkup.model.nodes import Node

# The names of Tiptap's extensions, and of ProseMirror's own schemas.
_TEXTBLOCKS = frozenset({"paragraph", "heading", "codeBlock", "code_block", "detailsSummary"})
_TEXTLESS = frozenset(
    {"doc", "blockquote", "details", "detailsContent", "image", "mention"}
    | {"bulletList", "orderedList", "listItem", "taskList", "taskItem"}
    | {"bullet_list", "ordered_list", "list_item"}
    | {"table", "tableRow", "tableCell", "tableHeader", "table_row", "table_cell", "table_header"}
    | {"hardBreak", "horizontalRule", "hard_break", "horizontal_rule"}
)
_BLOCKS = (_TEXTBLOCKS | _TEXTLESS) - {"image", "mention", "hardBreak", "hard_break"}
_MARKS = (
    *("link", "textStyle", "bold", "code", "italic", "strike", "underline"),
    *("highlight", "subscript", "superscript", "em", "strong"),
)


class Customs:
    """Looks through the whole document only for what neither grammar nor custom settles."""

    def __init__(self, document: Document) -> None:
        self._document = document
        grammar = document.grammar
        self._grammar = grammar if isinstance(grammar, ProseMirrorGrammar) else None
        self._marks: Sequence[str] = list(self._grammar.marks) if self._grammar else _MARKS

    def holds_text(self, node: Node) -> bool:
        if self._grammar and node.type in self._grammar.content:
            return "text" in self._grammar.content[node.type].types
        return node.type in _TEXTBLOCKS or _has_runs(node) or node.type in self._types_with_text

    def never_holds_text(self, type_name: str) -> bool:
        """A guess, made only where there is no grammar to ask."""
        return (
            not self._grammar and type_name in _TEXTLESS and type_name not in self._types_with_text
        )

    def lacks(self, type_name: str, key: str) -> bool:
        """Whether a customary type has no such attribute. Likewise a guess."""
        customary = not self._grammar and type_name in _TEXTBLOCKS | _TEXTLESS
        return customary and (type_name, key) not in self._used_attributes

    def is_mark(self, type_name: str) -> bool:
        if self._grammar:
            return type_name in self._grammar.marks
        if type_name in _TEXTBLOCKS or type_name in _TEXTLESS:
            return False
        return type_name in self._used_marks or (
            type_name in _MARKS and type_name not in self._types_with_ids
        )

    def blocks_among_words(self, node: Node) -> set[str]:
        """The customary blocks that a paragraph or the like holds, or has as marks. A guess too."""
        if self._grammar or node.type not in _TEXTBLOCKS:
            return set()
        return {each.type for child in node.children for each in (child, *child.marks)} & _BLOCKS

    def with_mark(self, marks: Sequence[Node], new: Node) -> tuple[Node, ...]:
        """In the schema's order. It replaces one of its type, unless such marks may overlap."""
        overlap = self._grammar and not self._grammar.excludes(new.type, new.type)
        kept = [
            mark
            for mark in marks
            if mark.type != new.type or (overlap and mark.attributes != new.attributes)
        ]
        later = (at for at, mark in enumerate(kept) if self._rank(mark) > self._rank(new))
        kept.insert(next(later, len(kept)), new)
        return tuple(kept)

    def saves_id(self, type_name: str) -> bool:
        """Editors give ids to some types and not to others."""
        if "id" in self._document.grammar.attributes_of(type_name):
            return True
        with_ids = self._types_with_ids
        return with_ids.get(type_name, any(with_ids.get(each) for each in _TEXTBLOCKS))

    def _rank(self, mark: Node) -> int:
        return self._marks.index(mark.type) if mark.type in self._marks else len(self._marks)

    @cached_property
    def _types_with_text(self) -> set[str]:
        return {node.type for node in self._document if _has_runs(node)}

    @cached_property
    def _types_with_ids(self) -> dict[str, bool]:
        """Each type in the document, and whether any such node has an id."""
        identified = {node.type for node in self._document if stored_id(node.attributes)}
        return {node.type: node.type in identified for node in self._document}

    @cached_property
    def _used_attributes(self) -> set[tuple[str, str]]:
        return {(node.type, key) for node in self._document for key in node.attributes}

    @cached_property
    def _used_marks(self) -> set[str]:
        children = (child for node in self._document for child in node.children)
        return {mark.type for child in children for mark in child.marks}


def _has_runs(node: Node) -> bool:
    return any(child.text is not None for child in node.children)
