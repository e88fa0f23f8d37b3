"""Reads a file again after quoted edits, and records how its tree differs as effects.

The new document is the file as it was just read, so it saves as exactly the edited text. Its nodes
take the ids of the old ones, and a node that is spelled as before is the very same object.
"""

from collections.abc import Sequence
from operator import is_

from barkup import limits
from barkup.document.document import Document
from barkup.document.effects import Added, Effect, Moved, Outcome
from barkup.document.handles import fresh_id
from barkup.document.index import Index
from barkup.document.issues import DocumentError, Refusal
from barkup.document.nodes import Node, elements, own_text, same_fields, text_of, walk
from barkup.document.syntax import Span
from barkup.patch.draft import Draft
from barkup.patch.quoting.pairing import Pairs, Side
from barkup.patch.quoting.reach import Overreach, check_reach
from barkup.patch.quoting.splicing import EditedText, differences
from barkup.patch.size import too_large
from barkup.text.encoding import Encoding

_RESPELLED = "(respelled)"
"""The `source` that a draft is given for a node whose text has changed, but not its content."""
_CHILDREN = Node._fields.index("children")


def reread(document: Document, text: str, encoding: Encoding) -> Document:
    """Read a new text of a document's file, or refuse it with the reader's own words."""
    format = document.format
    try:
        data = encoding.encode(text.removeprefix("\ufeff"))
    except UnicodeError:
        message = f"The file is in {encoding.codec}, which lacks a character of the new text."
        raise Refusal("bad-character", message) from None
    if len(data) > limits.DOCUMENT_BYTES:
        raise too_large()
    try:
        keeps_mark = text.startswith("\ufeff") and encoding.codec == "utf-8"
        new = (
            format.read_text(text, document.grammar)
            if keeps_mark
            else format.read(data, document.grammar)
        )
    except DocumentError as error:
        issue = error.issues[0]
        place = "" if issue.path.startswith("(") else f" ({issue.path})"
        message = f"The edited file would not be valid {format.name}{place}. {issue.message}"
        raise Refusal("syntax-error", message, hint=issue.hint) from None
    if format.file_encoding(new) != encoding and format.file_text(new) != text:
        message = "The edited file would be read in another encoding, and its text garbled."
        raise Refusal("bad-character", message)
    new.most_bytes = len(data)
    return new


class Rereading:
    """One document before and after some quoted edits."""

    def __init__(self, old: Side, new: Document, edited: EditedText, *, checks_reach: bool) -> None:
        self._quoted, self._checks_reach = edited.quoted(), checks_reach
        self._changed = [
            each
            for splice in self._quoted
            for each in differences(edited.original, edited.text, splice)
        ]
        self._old, self._new = old, Side(new, edited.text)
        old.mark([each.old for each in self._quoted], [each.old for each in self._changed])
        self._new.mark([each.new for each in self._quoted], [each.new for each in self._changed])
        self._pairs = Pairs(old, self._new)
        if checks_reach:
            check_reach(self._pairs)
        self._ids: dict[str, str] = {}
        """The id that each node of the new reading takes, where it is not its own."""
        self._differing: set[str] = set()
        """The nodes that may have changed, or that hold one which has."""
        self._spans: dict[str, Span] = {}
        """The place in the new text of each opened node, by the id that it takes."""
        self._fresh: dict[str, Node | None] = {}
        """The nodes of the new document that are not the old objects."""
        self._carry_untouched = self._untouched if new.format.has_plain_sources else self._renamed
        self.after = self._document()

    def outcome(self, draft: Draft) -> Outcome:
        """Make the same changes in a draft of the old document, so that its guard sees them."""
        draft.op_index, draft.edits_text = max(self._quoted[-1].op_indices), True
        respelled = {self._old.holder(each.old).id for each in self._changed}
        draft.replace(self._content(self.after.root, respelled))
        effects = [each._replace(op_index=self._author(each)) for each in draft.effects]
        before = self._old.document
        return Outcome(
            before, self.after, effects, draft.changes, draft.touched, set(), edits_text=True
        )

    def author_of(self, node_id: str) -> int:
        """Give the index of the operation that quoted the text at a node."""
        side, span = self._new, self._spans.get(node_id)
        if node_id in self._old.document:
            side, span = self._old, self._old.spans[node_id]
        numbers = (side.quoted.overlapping(span) or side.quoted.touching(span)) if span else ()
        return max(self._quoted[numbers[0] if numbers else -1].op_indices)

    def _author(self, effect: Effect) -> int:
        span = self._spans.get(effect.node_id) if isinstance(effect, Added | Moved) else None
        if span and (numbers := self._new.quoted.overlapping(span)):
            return max(self._quoted[numbers[0]].op_indices)
        return self.author_of(effect.node_id)

    def _document(self) -> Document:
        before, read = self._old.document, self._new.document
        root = self._carried(read.root)
        names = self._ids
        shared = {key: tuple(names.get(n, n) for n in ids) for key, ids in read.ambiguous.items()}
        after = Document(
            root, read.grammar, read.format, read.note, ambiguous=shared, index=self._index()
        )
        after.extension, after.most_bytes = before.extension, read.most_bytes
        read.format.after_renaming(after, before)
        return after

    def _index(self) -> Index:
        """Update the old index for the nodes that are new, gone or under a changed parent."""
        before, nodes = self._old.document, self._fresh
        parents: dict[str, str | None] = {}
        for node_id in self._differing:
            if node := nodes[node_id]:
                gained = _child_ids(node) - _child_ids(before.find(node_id))
                parents |= dict.fromkeys(gained, node_id)
        for node_id in self._differing:
            if (old := before.find(node_id)) and (node := nodes[node_id]):
                for gone in _child_ids(old) - _child_ids(node):
                    self._forget(before.node(gone), parents)
        index = before.index
        return Index(index.nodes.updated(nodes), index.parents.updated(parents))

    def _forget(self, node: Node, parents: dict[str, str | None]) -> None:
        """Take a node that has left its parent out of the index, unless it has found another."""
        if node.id not in parents:
            self._fresh[node.id] = parents[node.id] = None
            for child in elements(node):
                self._forget(child, parents)

    def _carried(self, new: Node) -> Node:
        """Give a node of the new reading, and all inside it, the ids of the old nodes."""
        old = self._pairs.old_of.get(new.id)
        if old is not None and new.id not in self._new.opened and old.id not in self._old.opened:
            return self._carry_untouched(old, new)
        node_id = old.id if old else self._free_id(new.id)
        self._ids[new.id] = node_id
        self._differing.add(node_id)
        if new.id in self._new.opened:
            self._spans[node_id] = self._new.spans[new.id]
        children = [self._carried(each) if each.id else each for each in new.children]
        if old is None:
            return self._made(new, node_id, children)
        # Formats tell what an edit has changed by which objects are new.
        if len(children) == len(old.children):
            pairs = zip(old.children, children, strict=True)
            children = [
                ours if not ours.id and ours == theirs else theirs for ours, theirs in pairs
            ]
        else:
            runs: dict[str | None, list[Node]] = {}
            for run in reversed(old.children):
                if not run.id:
                    runs.setdefault(run.text, []).append(run)
            for place, run in enumerate(children):
                if not run.id and (alike := runs.get(run.text)) and alike[-1] == run:
                    children[place] = alike.pop()
        return self._made(new, node_id, children)

    def _made(self, new: Node, node_id: str, children: Sequence[Node]) -> Node:
        # Made as a plain tuple is, since every node of a large file may come through here.
        fields = node_id, *new[1:_CHILDREN], tuple(children), *new[_CHILDREN + 1 :]
        self._fresh[node_id] = node = tuple.__new__(type(new), fields)
        return node

    def _renamed(self, old: Node, new: Node) -> Node:
        """Give the old ids to a subtree of JSON that no quote touches, and so reads as before."""
        self._ids[new.id] = old.id
        children = new.children and list(map(self._renamed, old.children, new.children))
        return self._made(new, old.id, children)

    def _untouched(self, old: Node, new: Node) -> Node:
        """Carry over a subtree that no quote touches.

        Every node of a large file comes through here.
        """
        olds, news = old.children, new.children
        if old.type != new.type or len(olds) != len(news):
            return self._reinterpreted(old, new)
        changed: dict[int, Node] = {}
        holds_difference = False
        # Children that are only runs are equal as tuples, which is checked without a loop.
        if olds != news:
            for place, ours in enumerate(olds):
                theirs = news[place]
                if ours.id and theirs.id:
                    theirs = self._untouched(ours, theirs)
                    if theirs is not ours:
                        changed[place] = theirs
                        holds_difference = holds_difference or ours.id in self._differing
                elif ours != theirs:
                    if ours.id or theirs.id or ours.text != theirs.text:
                        return self._reinterpreted(old, new)
                    changed[place] = theirs
        self._ids[new.id] = old.id
        # A slice is used since `attributes` may copy. It holds the type, name and attributes.
        if holds_difference or old[1:_CHILDREN] != new[1:_CHILDREN]:
            # A link has a new address when its definition does.
            self._differing.add(old.id)
        elif not changed and old.source == new.source:
            return old
        return self._made(new, old.id, [changed.get(at, n) for at, n in enumerate(olds)])

    def _reinterpreted(self, old: Node, new: Node) -> Node:
        """Carry over a node that no quote touches but that now reads otherwise, or refuse the edit.

        Two such changes are allowed. The node may gain a link, from a new definition. And the items
        of a Markdown list gain or lose their paragraphs together, when one of them gains or loses a
        blank line.
        """
        gains_links = own_text(old).strip() and len(elements(new)) > len(elements(old))
        is_respaced = old.type == "li" and _inline_shape(old) == _inline_shape(new)
        if self._checks_reach and not (old.type == new.type and (gains_links or is_respaced)):
            cause = "it would be read otherwise, as when a link loses its definition"
            raise Overreach(self._old, self._old.spans[old.id].start, cause)
        self._ids[new.id] = old.id
        self._differing.add(old.id)
        children = [self._carried(each) if each.id else each for each in new.children]
        return self._made(new, old.id, children)

    def _free_id(self, node_id: str) -> str:
        """Give a new node its id from the new reading, unless an old node has that."""
        before, read = self._old.document, self._new.document
        if node_id not in before or (before.format.saves_ids and node_id not in self._pairs.new_of):
            return node_id
        return fresh_id(node_id, lambda name: name in before or name in read, saved=False)

    def _content(self, new: Node, respelled: set[str]) -> Node:
        """Give a new node with the old spelling wherever its content is as it was.

        The draft then records only real changes. A node that is `respelled` holds a change to the
        text, such as to a comment, and is recorded as changed even if nothing else shows it.
        """
        old = self._old.document.find(new.id)
        if old is not None and new.id not in self._differing:
            return old
        if old is not None and same_fields(old, new) and _outline(old) == _outline(new):
            children = tuple(
                self._content(each, respelled) if each.id in self._differing else ours
                for ours, each in zip(old.children, new.children, strict=True)
            )
            is_whole = all(map(is_, children, old.children))
            if new.id in respelled or (is_whole and self._text_differs(old)):
                return old.with_children(children)._replace(source=_RESPELLED)
            return old if is_whole else old.with_children(children)
        runs = {(run.type, run.text): run for run in old.children if not run.id} if old else {}
        children = tuple(
            self._content(each, respelled) if each.id else runs.get((each.type, each.text), each)
            for each in new.children
        )
        return new.with_children(children)._replace(source=old.source if old else new.source)

    def _text_differs(self, old: Node) -> bool:
        if old.id not in self._spans:
            return False
        (start, end), (new_start, new_end) = self._old.spans[old.id], self._spans[old.id]
        return self._old.text[start:end].split() != self._new.text[new_start:new_end].split()


def _child_ids(node: Node | None) -> set[str]:
    return {child.id for child in node.children if child.id} if node else set()


def _outline(node: Node) -> list[object]:
    return [child.id or (child.type, child.text) for child in node.children]


def _inline_shape(node: Node) -> tuple[list[str], str]:
    return [each.type for each in walk(node) if each.type != "p"], "".join(text_of(node).split())
