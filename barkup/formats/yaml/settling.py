"""Brings every spelling up to date after a patch.

Whatever the patch added, moved or changed is spelled, and the lines and commas around it are
mended. The edited places are then read back, and take the spellings that they were read with.
"""

import re
from collections.abc import Iterable
from typing import TYPE_CHECKING

from barkup.document.effects import FieldSet
from barkup.document.issues import Refusal
from barkup.document.nodes import Node
from barkup.formats.data.members import Members
from barkup.formats.data.order import Earlier
from barkup.formats.data.values import ALIAS, ARRAY, ITEM, OBJECT, STREAM, VALUE, value_of
from barkup.formats.yaml import spacing
from barkup.formats.yaml.excerpt import EntryExcerpt, EntryReading
from barkup.formats.yaml.respelling import as_block, as_flow, respelled, with_scalar
from barkup.formats.yaml.scalars import double_quoted, keeps_older_type, resolved
from barkup.formats.yaml.spelling import (
    OWN_TAG,
    TOP,
    Entry,
    EntryContext,
    EntrySpelling,
    Habits,
    entries,
    is_block,
    is_leaf,
    keys_of,
    quote_of,
    scalar_of,
    scalars_among,
    spelling_of,
    text_parts,
)
from barkup.text.values import same_digits, same_value

if TYPE_CHECKING:
    from barkup.patch.draft import Draft

_ANCHOR = re.compile(r"[ \t]*(?<!\S)&[\w-]+")


def spell(draft: "Draft", habits: Habits) -> None:
    """Give each entry that a patch has touched the spelling that the saved file will have."""
    members = Members(draft, (OBJECT, ARRAY, ITEM, ALIAS), keys_of)
    members.settle()
    present = [draft.node(each) for each in draft.touched if each in draft]
    edited = {each.id for each in present if each.id not in draft.verbatim or each.source is None}
    if not edited:
        return
    for node_id in sorted(edited):
        _keep_older_types(draft, draft.node(node_id))
    _EntryWriter(draft, habits, members).settle(edited)
    _unwrap_last_document(draft)
    readings = _readings(draft, habits)
    if mended := [(each, new) for each in readings if (new := _mended(each))]:
        _store(draft, mended)
        readings = _readings(draft, habits)
    # A comment may now belong to another entry. A misread value is left for `check` to report.
    if all(each.is_true for each in readings):
        _store(draft, ((each, each.again) for each in readings if each.again))


def _keep_older_types(draft: "Draft", node: Node) -> None:
    """Store a string as a boolean or a number if it replaces one that only YAML 1.1 reads so.

    The "false" that replaces `yes` is written without quotes, and so will read back as a boolean.
    """
    if node.source is None:
        return
    olds = {VALUE: node.source} if node.type == ITEM else {n.name: n for n in node.source.scalars}
    for key, value in node.attributes.items():
        old = olds.get(key)
        is_plain = old is not None and old.value == old.body and not old.props
        if is_plain and isinstance(value, str) and keeps_older_type(olds[key].body, value):
            draft.set_attribute(node.id, key, resolved(value, True, None))


def _readings(draft: "Draft", habits: Habits) -> list[EntryReading]:
    excerpt = EntryExcerpt(draft.original, draft.finish(), draft.touched)
    return list(excerpt.readings(habits.newline))


def _mended(reading: EntryReading) -> EntrySpelling | None:
    """Respell a block scalar that was misread, or give None for any other entry.

    What follows a block scalar can change its value: a comment, a blank line or the end of the
    file.
    """
    old, again = reading.spelling, reading.again
    if again is None or reading.is_true or not is_block(old.body) or not isinstance(old.value, str):
        return None
    if again.value == f"{old.value}\n" and old.body[1:2] not in "+-" and old.value[-1:] != "\n":
        return old._replace(body=f"{old.body[0]}-{old.body[1:]}")
    return with_scalar(old, double_quoted(old.value))


def _store(draft: "Draft", spellings: Iterable[tuple[EntryReading, EntrySpelling]]) -> None:
    """Put new spellings into the draft, in place of those that the readings were made from."""
    scalars: dict[str, list[EntrySpelling]] = {}
    for reading, new in spellings:
        if _is_written_alike(new, reading.spelling):
            continue
        node = draft.node(reading.node.id)
        if reading.scalar is None:
            source = new._replace(scalars=node.source.scalars, places=node.source.places)
            draft.update(node._replace(source=source))
        else:
            scalars.setdefault(node.id, list(node.source.scalars))[reading.scalar] = new
    for node_id, own in scalars.items():
        node = draft.node(node_id)
        draft.update(node._replace(source=node.source._replace(scalars=tuple(own))))


def _is_written_alike(first: EntrySpelling, second: EntrySpelling) -> bool:
    has_same_contexts = (first.context, first.inner) == (second.context, second.inner)
    return has_same_contexts and text_parts(first) == text_parts(second)


def _unwrap_last_document(draft: "Draft") -> None:
    """Make a file's only remaining document its root, as it would be if the file were read."""
    root = draft.subtree(draft.original.root.id)
    if root.type != STREAM or len(root.children) > 1:
        return
    if not root.children:
        raise Refusal("not-a-value", "The file must keep one of its documents.", node_id=root.id)
    (last,) = root.children
    source = last.source._replace(tail=last.source.tail + root.source.close)
    draft.replace(last._replace(id=root.id, source=source))


class _EntryWriter:
    """Gives a spelling to each entry that a patch added, moved or changed."""

    def __init__(self, draft: "Draft", habits: Habits, members: Members) -> None:
        self._draft, self._habits, self._members = draft, habits, members
        self._done: set[str] = set()
        self._opened: set[str] = set()
        """The ids of blocks with a new dash or key, whose first entry needs a new lead."""
        quoting = {n.op_index for n in draft.changes if n.op in ("replace-text", "replace")}
        self._reworded = {
            (each.node_id, each.key)
            for each in draft.effects
            if isinstance(each, FieldSet) and each.op_index in quoting
        }
        """The strings that only had some words replaced, each as a node's id and a key."""

    def settle(self, edited: set[str]) -> None:
        """Spell the edited nodes, parents first, since a spelling depends on its parent's."""
        draft = self._draft
        for node_id in sorted(edited, key=lambda each: (draft.depth(each), each)):
            if node_id not in self._done:
                node, parent_id = draft.subtree(node_id), draft.parent_id(node_id)
                outer: EntrySpelling | None = draft.node(parent_id).source if parent_id else None
                spelling = self._spelled(node, node.source, (outer and outer.inner) or TOP, None)
                self._store(node, self._untagged(spelling, node.source, node, node.id))

    def _untagged(
        self, new: EntrySpelling, old: EntrySpelling | None, entry: Entry, holder_id: str
    ) -> EntrySpelling:
        """Take the old tag off a new value. With `!Ref`, it would be the name of another value."""
        if old is None or "!" not in new.props:
            return new
        if old.type != new.type:
            is_new = True
        elif isinstance(entry, Node) and not is_leaf(entry):
            earlier = self._draft.original.find(entry.id)
            is_new = entry.id in self._members.restated and not _shares_members(earlier, entry)
        else:
            place = (entry.id, VALUE) if isinstance(entry, Node) else (holder_id, entry.name)
            is_new = place not in self._reworded and not same_value(old.value, new.value)
        return new._replace(props=OWN_TAG.sub("", new.props)) if is_new else new

    def _store(self, node: Node, spelling: EntrySpelling) -> None:
        """Give a node its spelling, and then its entries theirs."""
        draft, old = self._draft, node.source
        self._done.add(node.id)
        if not is_leaf(node) and (node.id in draft.touched or spelling.inner != old.inner):
            spelling = self._arranged(node, spelling)
        if spelling != old:
            draft.update(draft.node(node.id)._replace(source=spelling))

    def _spelled(
        self,
        entry: Entry,
        old: EntrySpelling | None,
        context: EntryContext,
        like: EntrySpelling | None,
    ) -> EntrySpelling:
        """Keep an entry's old spelling if it still fits, or else make one.

        A new item of a sequence follows the quotes and brackets of its neighbour, `like`.
        """
        value = entry.value if isinstance(entry, EntrySpelling) else scalar_of(entry)
        wanted = EntrySpelling(entry.type, entry.name, value, context)
        if old is not None and _still_fits(old, wanted):
            return old
        if old is None and like is not None and not context.keyed and is_leaf(like):
            wanted = wanted._replace(body=quote_of(like.body))
        is_flat = isinstance(entry, Node) and not (entry.children or entry.attributes)
        if like is not None and like.inner is not None and not context.keyed:
            is_flat |= like.inner.style == "flow" and bool(like.scalars or like.type == ARRAY)
        new = respelled(old, wanted, is_flat, self._habits)
        has_new_head = old is None or (old.mark, old.type) != (new.mark, new.type)
        if isinstance(entry, Node) and has_new_head:
            self._opened.add(entry.id)
        return new

    def _arranged(self, node: Node, spelling: EntrySpelling) -> EntrySpelling:
        """Spell a collection's entries and the spacing between them, and give its own spelling."""
        original = self._draft.original.find(node.id)
        # A copy has no earlier version, but the spellings of what it was copied from.
        before = original or node
        same_kind = before.source is not None and before.source.type == node.type
        earlier = [each for each in entries(before) if same_kind and spelling_of(each) is not None]
        plan: list[tuple[Entry, int | None]] = []
        for member, place in self._members.plan(node, [*map(_earlier, earlier)]):
            if isinstance(member, str):
                plan.append((EntrySpelling(ITEM, member, node.attributes[member], TOP), place))
            else:
                plan.append((member, place))
        spelling = self._styled(node, spelling, len(plan), len(earlier))
        context, olds = spelling.inner or TOP, [spelling_of(each) for each in earlier]
        living = [isinstance(each, Node) and each.id in self._draft for each in earlier]
        scalars_by_key = {n.name: at for at, n in enumerate(earlier) if not isinstance(n, Node)}
        news: list[EntrySpelling] = []
        for entry, place in plan:
            own = entry.source if isinstance(entry, Node) else None
            # A key that has moved within its mapping takes its spelling along.
            origin = scalars_by_key.get(entry.name) if place is None and context.keyed else place
            old = own or (None if origin is None or living[origin] else olds[origin])
            like = news[-1] if news else next(iter(olds), None)
            new = self._untagged(self._spelled(entry, old, context, like), old, entry, node.id)
            # An anchor names one node, so a copy does not get it.
            if new.props and (self._is_copy(entry) if own else original is None):
                new = new._replace(props=_ANCHOR.sub("", new.props))
            news.append(new)
        lines = spacing.EntrySpacer(spelling, olds, self._habits, node.id in self._opened)
        spelling, news = lines.mended(news, [place for _, place in plan])
        if node.type == STREAM and earlier and plan and plan[0][1] != 0:
            ids = [entry.id if isinstance(entry, Node) else "" for entry, _ in plan]
            first = before.children[0].id
            news = lines.with_opening_comment(news, ids.index(first) if first in ids else None)
        for (entry, _), new in zip(plan, news, strict=True):
            if isinstance(entry, Node) and (new != entry.source or entry.id in self._draft.touched):
                self._store(entry, new)
        spelled = [
            entry if isinstance(entry, Node) else new
            for (entry, _), new in zip(plan, news, strict=True)
        ]
        scalars, places = scalars_among(spelled)
        return spelling._replace(scalars=scalars, places=places)

    def _is_copy(self, entry: Entry) -> bool:
        return isinstance(entry, Node) and entry.id not in self._draft.original

    def _styled(
        self, node: Node, spelling: EntrySpelling, count: int, old_count: int
    ) -> EntrySpelling:
        """Change a flow collection's style where its new entries call for that.

        A pair such as the `a: b` of `[a: b]` needs braces unless it has just one member. An empty
        `[]` or `{}` that gains collections reads better as a block.
        """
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


def _shares_members(old: Node | None, new: Node) -> bool:
    """Tell whether a collection still has one of its keys or items, and so is only edited."""
    before, after = value_of(old or new), value_of(new)
    return not before or any(member in after for member in before)


def _still_fits(old: EntrySpelling, wanted: EntrySpelling) -> bool:
    """Tell whether an old spelling has the wanted type, name and value, in the same context."""
    is_alike = (old.type, old.name, old.context) == (wanted.type, wanted.name, wanted.context)
    return is_alike and old.value == wanted.value and same_digits(old.value, wanted.value)


def _earlier(entry: Entry) -> Earlier:
    if isinstance(entry, Node):
        return Earlier(entry.id, entry.name)
    return Earlier("", entry.name, entry.value, bool(entry.annotations))
