"""A document as a reader sees it: its passages, and the words that point to one of them."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

from barkup.document.document import Document
from barkup.document.nodes import ENTITY, TEXT, Node, elements, own_text, text_of, walk
from barkup.notation.tags import escape, shown_attributes, start_tag, written
from barkup.patch.inline.passage import is_inline
from barkup.seeding.dice import Dice
from barkup.seeding.everyday.customs import customs_of
from barkup.seeding.grading.meaning import is_default
from barkup.seeding.tasks import Patch

_UNREAD = frozenset(
    {"head", "script", "style", "prolog", "info", "svg", "template", "indexterm"}
    | {"pre", "code", "codeBlock", "code_block", "codeblock"}
)
_FEWEST_WORDS, _MOST_WORDS = 4, 12
_MOST_CANDIDATES = 500


class Offer(NamedTuple):
    request: str
    patch: Patch
    focus: Sequence[Node]


class Span(NamedTuple):
    """Words in one piece of formatting."""

    passage: Node
    style: Node
    """An inline element, or a mark."""
    content: Sequence[Node]

    @property
    def words(self) -> str:
        return "".join(map(text_of, self.content)).strip()


class Page:
    def __init__(self, document: Document, dice: Dice) -> None:
        self.document, self.format, self.dice = document, document.format, dice
        self.passages = list(self._passages(document.root))
        """The blocks that have words of their own. Code and metadata are left out."""
        spare = len(self.passages) - _MOST_CANDIDATES
        start = dice.between(0, spare) if spare > 0 else 0
        self.candidates = self.passages[start : start + _MOST_CANDIDATES]
        """Those to edit: a stretch of a long document, since each costs a search of all of it."""
        marks = (mark for node in document for run in node.children for mark in run.marks)
        self.customs = customs_of(self.format, {each.type for each in (*document, *marks)})

    def some(self, nodes: Iterable[Node]) -> list[Node]:
        return self.dice.shuffled(nodes)

    def count(self, words: str) -> int:
        """How often a reader would find them, in any letter case and across line wraps."""
        return self._text.count(said(words).casefold())

    def opening(self, node: Node) -> str | None:
        """The first words of a passage, as few as occur nowhere else."""
        words = text_of(node).split()
        for length in range(min(_FEWEST_WORDS, len(words)), min(_MOST_WORDS, len(words)) + 1):
            start = " ".join(words[:length]).rstrip(",;:.")
            if start and '"' not in start and self.count(start) == 1:
                return start
        return None

    def is_paragraph(self, node: Node) -> bool:
        """A plain one, so that no request need say what becomes of its attributes."""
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
        """Those in the run of the text, and not alone in a list item or a cell."""
        return [
            node
            for node in self.candidates
            if self.is_paragraph(node) and not self._is_in_item(node) and self.opening(node)
        ]

    def spans(self, passage: Node) -> Iterator[Span]:
        for node in walk(passage):
            if node is not passage and not is_inline(node.type, self.format, True):
                return
            if node is not passage:
                yield Span(passage, node, node.children)
            marks = {repr(mark[:4]): mark for run in node.children for mark in run.marks}
            for key, mark in marks.items():
                has = [any(repr(each[:4]) == key for each in run.marks) for run in node.children]
                for inside, pairs in groupby(zip(has, node.children, strict=True), lambda p: p[0]):
                    if inside:
                        yield Span(passage, mark, [run for _, run in pairs])

    def markup(self, nodes: Iterable[Node]) -> str:
        """As a model would write them again, with no ids."""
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
        above = (each.type.lower() for each in list(self.document.lineage(node.id))[1:2])
        return any(
            kind in ("li", "th") or kind.endswith(("item", "cell", "header")) for kind in above
        )

    @cached_property
    def _text(self) -> str:
        def words(node: Node) -> str:
            inside = "".join([words(each) if each.id else text_of(each) for each in node.children])
            return inside if is_inline(node.type, self.format, node.id in among) else f" {inside} "

        among = {
            child.id for node in self.document if own_text(node).strip() for child in elements(node)
        }
        return said(words(self.document.root)).casefold()


def said(text: str) -> str:
    """Without its line wraps."""
    return " ".join(text.split())


def plain_runs(passage: Node) -> list[str]:
    return [run.text or "" for run in passage.children if run.type == TEXT and not run.marks]
