"""A document as a reader sees it: its passages, and the words that point to one of them."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import cached_property, partial
from itertools import groupby
from typing import NamedTuple

from barkup.document.document import Document
from barkup.document.nodes import ENTITY, TEXT, Node, elements, fields_key, own_text, text_of, walk
from barkup.notation.tags import escape, shown_attributes, start_tag, written
from barkup.patch.inline.passage import is_inline
from barkup.patch.operations.base import Fields
from barkup.seeding.dice import Dice
from barkup.seeding.everyday.customs import customs_of
from barkup.seeding.outline import is_default
from barkup.seeding.tasks import Patch
from barkup.text.wording import squeezed

_UNREAD = frozenset(
    {"head", "script", "style", "prolog", "info", "svg", "template", "indexterm"}
    | {"pre", "code", "codeBlock", "code_block", "codeblock"}
)
_FEWEST_WORDS, _MOST_WORDS = 4, 12
_MOST_CANDIDATES = 500


class Offer(NamedTuple):
    """A request with its patch and the nodes to show. It has not been checked yet."""

    request: str
    patch: Patch
    focus: Sequence[Node]


class Formatted(NamedTuple):
    """The words of a passage that are inside one piece of formatting."""

    passage: Node
    style: Node
    """The inline element or the mark that formats them."""
    content: Sequence[Node]

    @property
    def words(self) -> str:
        return "".join(map(text_of, self.content)).strip()


class Page:
    """A document's passages, with the ways to point to them and to write their markup."""

    def __init__(self, document: Document, dice: Dice) -> None:
        self.document, self.format, self.dice = document, document.format, dice
        self.passages = list(self._passages(document.root))
        """The blocks that have words of their own. Code and metadata are left out."""
        spare = len(self.passages) - _MOST_CANDIDATES
        start = dice.between(0, spare) if spare > 0 else 0
        self.candidates = self.passages[start : start + _MOST_CANDIDATES]
        """The passages to edit: one stretch of a long document, as each costs a full search."""
        marks = (mark for node in document for run in node.children for mark in run.marks)
        self.customs = customs_of(self.format, {each.type for each in (*document, *marks)})

    def count(self, words: str) -> int:
        """Count these words in the document, in any letter case and across line wraps."""
        return self._text.count(squeezed(words).casefold())

    def opening(self, node: Node) -> str | None:
        """Give the fewest first words of a passage that occur nowhere else, if there are any."""
        words = text_of(node).split()
        for length in range(min(_FEWEST_WORDS, len(words)), min(_MOST_WORDS, len(words)) + 1):
            start = " ".join(words[:length]).rstrip(",;:. ")
            if start and '"' not in start and self.count(start) == 1:
                return start
        return None

    def is_paragraph(self, node: Node) -> bool:
        """Whether a node is a paragraph with only words in it and no attributes to preserve."""
        inside = (each for child in elements(node) for each in walk(child))
        return (
            node.type in self.format.paragraph_types
            and bool(text_of(node).strip())
            and self.is_plain(node)
            and all(is_inline(each.type, self.format, True) for each in inside)
            and all(run.id or run.type in (TEXT, ENTITY) for run in node.children)
        )

    def is_plain(self, node: Node) -> bool:
        return all(
            key in self.format.id_keys or value is None or is_default(key, value)
            for key, value in node.attributes.items()
        )

    @cached_property
    def paragraphs(self) -> list[Node]:
        """The plain paragraphs that a request can point to, outside list items and table cells."""
        return [
            node
            for node in self.candidates
            if self.is_paragraph(node) and not self._is_in_item(node) and self.opening(node)
        ]

    def spans(self, passage: Node) -> Iterator[Formatted]:
        for node in walk(passage):
            if node is not passage and not is_inline(node.type, self.format, True):
                return
            if node is not passage:
                yield Formatted(passage, node, node.children)
            marks = {fields_key(mark): mark for run in node.children for mark in run.marks}
            for key, mark in marks.items():
                for is_marked, runs in groupby(node.children, partial(_has_mark, key)):
                    if is_marked:
                        yield Formatted(passage, mark, list(runs))

    def markup(self, nodes: Iterable[Node]) -> str:
        """Write nodes as markup without ids, as a model would write them."""
        return "".join(map(self._markup, nodes))

    def _markup(self, node: Node) -> str:
        if node.id:
            keys = () if self.format.id_scope(node, self.document) is None else self.format.id_keys
            kept = {key: value for key, value in node.attributes.items() if key not in keys}
            name, rest = start_tag(node.with_attributes(kept), self.document, None)
            text = f"<{name}{rest}>{self.markup(node.children)}</{name}>"
        elif node.type == TEXT:
            text = escape(node.text or "").replace("&quot;", '"')
        else:
            text = text_of(node)
        for mark in reversed(node.marks):
            text = f"<{mark.type}{written(shown_attributes(mark))}>{text}</{mark.type}>"
        return text

    def _passages(self, node: Node) -> Iterator[Node]:
        if node.type in _UNREAD or self.format.keeps_space(node):
            return
        among_words = bool(own_text(node).strip())
        blocks = [n for n in elements(node) if not is_inline(n.type, self.format, among_words)]
        if among_words or (not blocks and text_of(node).strip()):
            yield node
        for block in blocks:
            yield from self._passages(block)

    def _is_in_item(self, node: Node) -> bool:
        parent = self.document.parent(node.id)
        kind = parent.type.lower() if parent else ""
        return kind in ("li", "th") or kind.endswith(("item", "cell", "header"))

    @cached_property
    def _text(self) -> str:
        def words(node: Node) -> str:
            inside = "".join([words(each) if each.id else text_of(each) for each in node.children])
            return inside if is_inline(node.type, self.format, node.id in among) else f" {inside} "

        among = {
            child.id for node in self.document if own_text(node).strip() for child in elements(node)
        }
        return squeezed(words(self.document.root)).casefold()


def _has_mark(key: Hashable, run: Node) -> bool:
    return any(fields_key(mark) == key for mark in run.marks)


def patch_of_siblings(op: str, nodes: Sequence[Node], fields: Fields) -> Patch:
    """Make a patch of one operation on a node, or on several that follow each other."""
    through = {"through": nodes[-1].id} if len(nodes) > 1 else {}
    return [{"op": op, "id": nodes[0].id, **through, **fields}]


def plain_runs(passage: Node) -> list[str]:
    return [run.text or "" for run in passage.children if run.type == TEXT and not run.marks]
