"""What a model is shown of a document, within a budget of characters.

A document that fits is shown whole. Of a longer one, a search finds the nodes that a request is
about, `choice` adds their sections and an outline, and `room` counts what still fits. A `Context`
notes what it has shown in a `Seen`, so that the gate can refuse to replace anything else.
"""

import re
import sys
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from barkup.document.document import Document
from barkup.document.handles import HANDLE
from barkup.document.nodes import Node, own_text, text_of
from barkup.document.syntax import Span
from barkup.editing.context import choice
from barkup.editing.context.room import Choice, size, whole
from barkup.editing.search import Ranking
from barkup.editing.seen import Seen
from barkup.editing.settings import BUDGET
from barkup.editing.short_ids import ShortIds
from barkup.editing.views import Mode, Notation, Shown, check_focus, written_view
from barkup.patch.operations.base import Operation
from barkup.text.collector import collector_paused

_TOKEN = re.compile(r"""[^\s"'`“”‘’,;()\[\]#]+""")  # noqa: RUF001
_ATTEMPTS = 4


class Part(NamedTuple):
    """One part of a sweep: a stretch of the text that a model quotes, or else some subtrees."""

    text: Span | None = None
    nodes: Sequence[str] = ()


def share_read(document: Document, read: Collection[str]) -> float:
    """Give the share of a document's words and values that some of its nodes hold."""
    total = shown = 0
    for node in document:
        values = (str(node.attribute(key, "")) for key in document.format.text_keys(node))
        length = len(own_text(node).strip()) + sum(map(len, values))
        if not document.format.has_text:
            length = len(str(node.attributes))
        total += length
        shown += length if node.id in read else 0
    return shown / total if total else 1.0


class Context:
    """Writes the views of one version of a document for one model."""

    _first_room = 1.0
    """The room to try first, as a share of the budget. Sizes are estimated for a view with ids."""

    def __init__(
        self,
        document: Document,
        ids: ShortIds | None = None,
        budget: int = BUDGET,
        notation: Notation = "markup",
        mode: Mode = "minimal",
        seen: Seen | None = None,
    ) -> None:
        """Start with nothing shown, or go on from `seen`.

        Without `ids`, nodes keep their own ids.
        """
        self.document, self.ids = document, ids
        self._budget, self._notation, self._mode = budget, notation, mode
        self.seen = Seen() if seen is None else seen
        self.names: dict[str, None] = {}
        """The ids that the model was given."""

    @property
    def is_whole(self) -> bool:
        """Whether the model has seen all that there is."""
        return len(self.seen.read) == len(self.document)

    @property
    def coverage(self) -> float:
        """The share of the document's text that the model has been shown."""
        return 1.0 if self.is_whole else share_read(self.document, self.seen.read)

    def view_part(self, part: Part) -> str:
        """Show all of one part of a sweep, with the values of the nodes above it."""
        chosen = Choice(self.document, sys.maxsize, "", ())
        above = {n.id: n for each in part.nodes for n in list(self.document.lineage(each))[1:]}
        for node in above.values():
            chosen.insist(node)
        for node_id in part.nodes:
            chosen.take(self.document.node(node_id))
        return self._written(chosen.shown())

    @collector_paused()
    def view(self, request: str = "", focus: Iterable[str] = (), recent: Iterable[str] = ()) -> str:
        """Show only the `focus`, or else what a request is about and the `recent` nodes."""
        document, focus = self.document, list(focus)
        check_focus(document, focus)
        if focus:
            return self._fitted(request, lambda each: self._focused(each, focus))
        if size(document.root, 2 * self._budget) <= 2 * self._budget:
            shown = whole(document.root)
            if self._length(shown) <= self._budget:
                return self._written(shown)
        ids = dict.fromkeys([*self._mentioned(request), *recent])
        named = [document.node(each) for each in ids if each in document]
        return self._fitted(
            request, lambda each: choice.for_request(each, self._ranking, request, named)
        )

    def more(self, wanted: str) -> str:
        """Show the nodes that `wanted` names, or else those with its words, or else nothing."""
        if named := self._mentioned(wanted):
            nodes = [self.document.node(each) for each in named]
            return self._fitted("", lambda each: choice.for_focus(each, nodes, insist=False))
        if not self._ranking.scored(wanted, 1):
            return ""
        return self._fitted(wanted, lambda each: choice.for_words(each, self._ranking, wanted))

    def placed(self, operation: Operation) -> Operation:
        """Narrow an operation to the place that was shown.

        An operation by id needs no narrowing.
        """
        return operation

    def without_ids(self, node: Node) -> str:
        """Write a node as markup that could be inserted again."""
        shown = self._named(whole(node), lambda _: "")
        return written_view(shown, self.document, "markup").strip()

    @cached_property
    def _ranking(self) -> Ranking:
        return Ranking(self.document)

    def _mentioned(self, words: str) -> list[str]:
        tokens = (each for token in _TOKEN.findall(words) for each in (token, token.rstrip(".:!?")))
        ids = map(self.ids.node_id, tokens) if self.ids else tokens
        return list(dict.fromkeys(each for each in ids if each in self.document))

    def _focused(self, chosen: Choice, focus: list[str]) -> None:
        nodes = [self.document.node(each) for each in focus]
        choice.for_focus(chosen, nodes, insist=True)
        if self._mode == "focused":
            choice.with_siblings(chosen, nodes)

    def _fitted(self, query: str, choose: Callable[[Choice], object]) -> str:
        """Write a view that fits the budget.

        Sizes are estimates, so it may take several attempts.
        """
        room = int(self._budget * self._first_room)
        for _ in range(_ATTEMPTS):
            chosen = Choice(self.document, room, query, self.seen.read)
            choose(chosen)
            shown = chosen.shown()
            if (length := self._length(shown)) <= self._budget:
                break
            room = int(0.95 * room * self._budget / length)
        return self._written(shown)

    def _length(self, shown: Shown) -> int:
        """Measure a view without giving out names, as if each new one had four characters."""
        ids = self.ids

        def name(node_id: str) -> str:
            if ids is None or not (ids.is_unwieldy(node_id) or node_id in ids.names):
                return node_id
            return ids.names.get(node_id, "a" * len(str(10 * (len(ids.issued) + 200))))

        return len(written_view(self._named(shown, name), self.document, self._notation))

    def _written(self, shown: Shown) -> str:
        def name(node_id: str) -> str:
            self.names[given := self.ids.name(node_id) if self.ids else node_id] = None
            return given

        self.seen.add(shown)
        return written_view(self._named(shown, name), self.document, self._notation)

    def _named(self, shown: Shown, name: Callable[[str], str], among_words: bool = False) -> Shown:
        node = shown.node
        if not node.id:
            return shown
        given = "" if among_words and self.ids and self._is_formatting(node) else name(node.id)
        if given != node.id:
            keys = self.document.format.id_keys
            kept = {k: v for k, v in node.attributes.items() if k not in keys or v != node.id}
            node = node.with_attributes(kept)._replace(id=given, saved_id=None)
        children = tuple([self._named(each, name, shown.with_text) for each in shown.children])
        return shown._replace(node=node, children=children)

    def _is_formatting(self, node: Node) -> bool:
        """Tell whether a node is plain bold or the like, which its words name better than an id."""
        plain = node.type in self.document.format.inline_types and not node.attributes
        return plain and bool(HANDLE.fullmatch(node.id) and text_of(node).strip())
