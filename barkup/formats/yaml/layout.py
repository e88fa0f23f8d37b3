"""Spells what a patch added, moved or changed, and mends the lines and commas around it."""

import re
from typing import TYPE_CHECKING

from barkup.document.nodes import Node
from barkup.formats.data.members import Members
from barkup.formats.data.order import Earlier
from barkup.formats.data.values import ARRAY, ITEM
from barkup.formats.yaml import spacing
from barkup.formats.yaml.respelling import as_block, as_flow, respelled
from barkup.formats.yaml.spelling import (
    TOP,
    Context,
    Entry,
    Habits,
    Spelling,
    entries,
    is_leaf,
    scalar_of,
    spelling_of,
    with_scalars,
)
from barkup.text.values import same_value

if TYPE_CHECKING:
    from barkup.patch.draft import Draft

_ANCHOR = re.compile(r"[ \t]*(?<!\S)&[\w-]+")


class Layout:
    def __init__(self, draft: "Draft", habits: Habits, members: Members) -> None:
        self._draft, self._habits, self._members = draft, habits, members
        self._done: set[str] = set()
        self._opened: set[str] = set()
        """The blocks that have a new dash or key, after which their first entry starts anew."""

    def settle(self, edited: set[str]) -> None:
        draft = self._draft
        for node_id in sorted(edited, key=lambda each: (draft.depth(each), each)):
            if node_id not in self._done:
                node, parent_id = draft.subtree(node_id), draft.parent_id(node_id)
                outer: Spelling | None = draft.node(parent_id).source if parent_id else None
                spelling = self._spelled(node, node.source, (outer and outer.inner) or TOP, None)
                self._store(node, spelling)

    def _store(self, node: Node, spelling: Spelling) -> None:
        """Give a node its spelling, and then its entries theirs."""
        draft, old = self._draft, node.source
        self._done.add(node.id)
        if not is_leaf(node) and (node.id in draft.touched or spelling.inner != old.inner):
            spelling = self._arranged(node, spelling)
        if spelling != old:
            draft.update(draft.node(node.id)._replace(source=spelling))

    def _spelled(
        self, entry: Entry, old: Spelling | None, context: Context, like: Spelling | None
    ) -> Spelling:
        value = entry.value if isinstance(entry, Spelling) else scalar_of(entry)
        wanted = Spelling(entry.type, entry.name, value, context)
        if old is not None and old[:4] == wanted[:4] and same_value(old.value, value):
            return old
        if old is None and like is not None and not context.keyed and is_leaf(like):
            wanted = wanted._replace(body=like.body[:1] if like.body[:1] in ("'", '"') else "")
        is_flat = isinstance(entry, Node) and not (entry.children or entry.attributes)
        if like is not None and like.inner is not None and not context.keyed:
            is_flat |= like.inner.style == "flow" and bool(like.scalars or like.type == ARRAY)
        new = respelled(old, wanted, is_flat, self._habits)
        if isinstance(entry, Node) and (
            old is None or (old.mark, old.type) != (new.mark, new.type)
        ):
            self._opened.add(entry.id)
        return new

    def _arranged(self, node: Node, spelling: Spelling) -> Spelling:
        original = self._draft.original.find(node.id)
        # A copy has no earlier version, but the spellings of what it was copied from.
        before = original or node
        same_kind = before.source is not None and before.source.type == node.type
        earlier = [each for each in entries(before) if same_kind and spelling_of(each) is not None]
        plan = [
            (Spelling(ITEM, n, node.attributes[n], TOP) if isinstance(n, str) else n, place)
            for n, place in self._members.plan(node, [*map(_earlier, earlier)])
        ]
        spelling = self._styled(node, spelling, len(plan), len(earlier))
        context, olds = spelling.inner or TOP, [spelling_of(each) for each in earlier]
        living = [isinstance(each, Node) and each.id in self._draft for each in earlier]
        news: list[Spelling] = []
        for entry, place in plan:
            own = entry.source if isinstance(entry, Node) else None
            old = own or (None if place is None or living[place] else olds[place])
            like = news[-1] if news else olds[0] if olds else None
            new = self._spelled(entry, old, context, like)
            # An anchor names one node, so a copy goes without.
            if new.props and (self._is_copy(entry) if own else original is None):
                new = new._replace(props=_ANCHOR.sub("", new.props))
            news.append(new)
        lines = spacing.Lines(spelling, olds, self._habits, node.id in self._opened)
        spelling, news = lines.mended(news, [place for _, place in plan], living)
        for (entry, _), new in zip(plan, news, strict=True):
            if isinstance(entry, Node) and (new != entry.source or entry.id in self._draft.touched):
                self._store(entry, new)
        pairs = zip(plan, news, strict=True)
        return with_scalars(spelling, [e if isinstance(e, Node) else new for (e, _), new in pairs])

    def _is_copy(self, entry: Entry) -> bool:
        return isinstance(entry, Node) and entry.id not in self._draft.original

    def _styled(self, node: Node, spelling: Spelling, count: int, old_count: int) -> Spelling:
        """A block cannot be empty, and an empty `[]` that gains collections reads better as one."""
        style = spelling.inner.style if spelling.inner else None
        if style == "flow" and not spelling.body:
            return spelling if count == 1 else as_flow(spelling)
        nests = any(not is_leaf(child) for child in node.children)
        was_empty = not old_count and node.source is not None and node.source.type == node.type
        is_bare = "#" not in spelling.body + spelling.close
        if style == "flow" and was_empty and nests and is_bare and spelling.context.style != "flow":
            self._opened.add(node.id)
            return as_block(spelling, self._habits)
        return spelling


def _earlier(entry: Entry) -> Earlier:
    return Earlier(entry.id, entry.name) if isinstance(entry, Node) else Earlier("", *entry[1:3])
