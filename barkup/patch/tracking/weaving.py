"""Lays an edit of the accepted text over the document that still has its suggestions.

The children of a changed element are compared with their new version, word by word and element by
element. What stays keeps its marks. In a tracked edit, what goes is marked as deleted and what
comes as inserted. In any other edit, content simply goes or comes, and is credited to nobody.
"""

from collections import deque
from collections.abc import Hashable, Iterator, Sequence
from itertools import accumulate, groupby

from barkup.document.effects import Outcome
from barkup.document.nodes import TEXT, Node, fields_key, own_text, walk
from barkup.document.suggestions import (
    DELETION,
    INSERTION,
    KINDS,
    Suggestions,
    author_of,
    marks_of,
    not_trackable,
)
from barkup.patch.draft import Draft
from barkup.patch.stretches import cut, is_split, with_splits_joined
from barkup.text.frozen import FrozenDict
from barkup.text.sequences import Gap, gaps, matching
from barkup.text.wording import quote
from barkup.text.words import tokens


class Weaver:
    """Makes the tree of a draft's original, with the `edit` that was made to its accepted text."""

    def __init__(self, storage: Suggestions, draft: Draft, edit: Outcome, tracks: bool) -> None:
        self._storage, self._draft, self._edit, self._tracks = storage, draft, edit, tracks

    def root(self) -> Node:
        old, new = self._draft.original.root, self._edit.after.root
        if self._tracks and not _look_alike(old, new):
            raise _own_fields(old)
        (root,) = self._pair(old, new._replace(id=old.id), old)
        return root

    def _pair(self, old: Node, new: Node, holder: Node) -> Sequence[Node]:
        """Give what stands for a run or an element that is in both versions."""
        if old.id and self._edit.before.find(old.id) == new:
            return [old]
        if not self._tracks:
            return [self._untracked(old, new)]
        storage, node = self._storage, old
        if old.id and storage.is_atomic(old, self._draft):
            return self._replaced(old, new, holder)
        if not _look_alike(old, new):
            if reformatted := storage.reformatted(old, new, self._draft):
                node = reformatted
            elif self._can_be_written_again(old, new, holder):
                return self._replaced(old, new, holder)
            else:
                raise _own_fields(old)
        return [self._with_content(node, old, new) if old.id else node]

    def _can_be_written_again(self, old: Node, new: Node, holder: Node) -> bool:
        """Tell whether a reviewer would see the change, if a node were deleted and inserted."""
        format = self._draft.format
        if not old.id or old.type in format.inline_types or own_text(holder).strip():
            return True
        return bool(own_text(new).strip()) and (old.type != new.type or format.has_marks)

    def _untracked(self, old: Node, new: Node) -> Node:
        if not old.id:
            return old if _look_alike(old, new) else _with_suggestions(new, old)
        inserted = [mark._replace(source=None) for mark in marks_of(old, INSERTION)]
        if inserted and _gains_content(self._edit.before.node(old.id), new):
            # The element would credit its new content to whoever inserted it. So their mark goes
            # down to what they did write.
            inside = self._storage.unfolded(old.children)
            layout = self._storage.layout(inside)
            children = [
                child if place in layout or any(marks_of(child, INSERTION))
                else child._replace(marks=(*child.marks, *inserted))
                for place, child in enumerate(inside)
            ]  # fmt: skip
            old = old._replace(marks=(), children=tuple(children))
        return self._with_content(_with_suggestions(new, old), old, new)

    def _with_content(self, node: Node, old: Node, new: Node) -> Node:
        storage = self._storage
        olds, news = storage.unfolded(old.children), new.children
        if self._tracks and any(map(storage.paragraph_end, news[:1])):
            children = self._paragraphs(olds, news, old)
        else:
            children = self._content(olds, news, old)
        return node.with_children(tuple(storage.folded(children, self._draft)))

    def _paragraphs(self, olds: Sequence[Node], news: Sequence[Node], holder: Node) -> list[Node]:
        """Weave blocks, in a format where a split or a merge changes only a paragraph's end."""
        woven: list[Node] = []
        for old, new in with_splits_joined(list(cut(olds, news, lambda node: node.id))):
            if len(old) == len(new) == 1 and old[0] is new[0]:
                woven += old
            elif is_split(old, new) or is_split(new, old):
                content = self._content(self._in_one_line(old), self._in_one_line(new), old[-1])
                woven += self._storage.paragraphs(content, old[-1], new[-1], self._draft)
            else:
                woven += self._content(old, new, holder)
        return woven

    def _in_one_line(self, blocks: Sequence[Node]) -> list[Node]:
        line: list[Node] = []
        for block in blocks[:-1]:
            line += filter(None, (*block.children, self._storage.paragraph_end(block)))
        return [*line, *blocks[-1].children]

    def _content(self, olds: Sequence[Node], news: Sequence[Node], holder: Node) -> list[Node]:
        old, new = self._reader(olds), self._reader(news)
        woven: list[Node] = []
        done = 0
        for start, end, new_start, new_end in _changes(old.keys, new.keys, self._tracks):
            woven += self._kept(old, new, start - done, holder)
            for node, is_seen in old.take(end - start):
                woven += self._deleted(node, holder) if is_seen else [node]
            for node, is_seen in new.take(new_end - new_start):
                if is_seen:
                    woven += self._inserted(node, holder)
                elif node.type == TEXT or _added([node], olds):
                    woven.append(node)
            done = end
        woven += self._kept(old, new, old.length - done, holder)
        return [*woven, *old.unseen(), *_added(new.unseen(), olds)]

    def _reader(self, children: Sequence[Node]) -> "_Reader":
        unseen = {place for place, node in enumerate(children) if self._storage.is_unseen(node)}
        for place in self._storage.layout(children):
            # White space cannot be tracked. In any case, a deleted block keeps its line.
            if self._tracks or (place + 1 in unseen and children[place + 1].id):
                unseen.add(place)
        return _Reader(children, unseen, self._draft)

    def _kept(self, old: "_Reader", new: "_Reader", length: int, holder: Node) -> Iterator[Node]:
        while length:
            yield from old.unseen()
            yield from _added(new.unseen(), old.children)
            step = min(length, old.next_length(), new.next_length())
            yield from self._pair(old.next(step), new.next(step), holder)
            length -= step

    def _replaced(self, old: Node, new: Node, holder: Node) -> list[Node]:
        return [*self._deleted(old, holder), *self._inserted(new, holder)]

    def _deleted(self, node: Node, holder: Node) -> Sequence[Node]:
        author = self._draft.signature.author
        is_own = any(author_of(mark) == author for mark in marks_of(node, INSERTION))
        if not self._tracks or (is_own and not node.children):
            return ()
        return self._storage.marked(node, self._mark(DELETION), holder, self._draft)

    def _inserted(self, node: Node, holder: Node) -> Sequence[Node]:
        if not self._tracks:
            return [self._placed(node)]
        return self._storage.marked(self._copied(node), self._mark(INSERTION), holder, self._draft)

    def _placed(self, node: Node) -> Node:
        """Give an untracked new node. Whatever was moved into it brings its suggestions along."""
        if not node.id:
            return node
        if node.id in self._edit.before:
            (old,) = self._storage.unfolded([self._draft.original.node(node.id)])
            return self._pair(old, node, old)[0]
        children = self._storage.folded(list(map(self._placed, node.children)), self._draft)
        return self._with_free_id(node).with_children(tuple(children))

    def _copied(self, node: Node) -> Node:
        """Give a tracked new node. What it holds may also stand elsewhere, as deleted."""
        marks = tuple(mark for mark in node.marks if mark.type not in KINDS)
        children = tuple(map(self._copied, node.children))
        return self._with_free_id(node)._replace(marks=marks, children=children)

    def _with_free_id(self, node: Node) -> Node:
        if node.id not in self._draft.original:
            return node
        node = node._replace(id=self._draft.mint_handle(node.id))
        self._draft.copies.add(node.id)
        return node

    def _mark(self, kind: str) -> Node:
        return Node("", kind, attributes=FrozenDict(self._draft.signature._asdict()))


class _Reader:
    """Hands out an element's children from the front. A character or an element counts one."""

    def __init__(self, children: Sequence[Node], unseen: set[int], draft: Draft) -> None:
        self.children, self._format = children, draft.format
        marked = [(node, place not in unseen) for place, node in enumerate(children)]
        self._rest = deque((node, is_seen and _length(node) > 0) for node, is_seen in marked)
        seen = [node for node, is_seen in self._rest if is_seen]
        self.keys = list(_keys(seen))
        """The words and other children that are compared."""
        self.length = sum(map(_length, seen))

    def unseen(self) -> list[Node]:
        """Take the children that come before the next one that counts."""
        nodes = []
        while self._rest and not self._rest[0][1]:
            nodes.append(self._rest.popleft()[0])
        return nodes

    def next_length(self) -> int:
        node, _ = self._rest[0]
        return _length(node)

    def next(self, length: int) -> Node:
        """Take the next child, or only the start of it if it is longer."""
        node, _ = self._rest.popleft()
        if length < _length(node):
            halves = self._format.split_run(node, (0, length, _length(node)))
            node, rest = [half._replace(marks=node.marks) for half in halves]
            self._rest.appendleft((rest, True))
        return node

    def take(self, length: int) -> Iterator[tuple[Node, bool]]:
        """Take content of this length, and say of each node whether it counted."""
        while length:
            yield from ((node, False) for node in self.unseen())
            step = min(length, self.next_length())
            yield self.next(step), True
            length -= step


def _length(node: Node) -> int:
    return len(node.text or "") if node.type == TEXT else 1


def _keys(nodes: Sequence[Node]) -> Iterator[Hashable]:
    """Yield each word as a string, and each other child as a tuple that names it."""
    for is_text, group in groupby(nodes, lambda node: node.type == TEXT):
        if is_text:
            yield from tokens("".join([node.text or "" for node in group]))
        else:
            yield from ((node.id,) if node.id else (node.type, node.text) for node in group)


def _changes(olds: Sequence[Hashable], news: Sequence[Hashable], in_phrases: bool) -> list[Gap]:
    """Find the stretches that differ, by their lengths. `in_phrases` joins them across spaces."""
    found: list[Gap] = []
    done = 0
    old_at, new_at = (
        list(accumulate((len(n) if isinstance(n, str) else 1 for n in keys), initial=0))
        for keys in (olds, news)
    )
    for start, end, new_start, new_end in gaps(matching(olds, news), len(olds), len(news)):
        low, new_low = old_at[start], new_at[new_start]
        if in_phrases and found and olds[done:start] == [" "]:
            low, _, new_low, _ = found.pop()
        found.append((low, old_at[end], new_low, new_at[new_end]))
        done = end
    return found


def _added(unseen: Sequence[Node], olds: Sequence[Node]) -> list[Node]:
    """Pick the unseen children that the edit has brought, such as the anchors of a comment."""
    anchors = (node for node in unseen if node.type != TEXT)
    return [node for node in anchors if all(node.source != old.source for old in olds)]


def _look_alike(old: Node, new: Node) -> bool:
    """Tell whether two nodes have the same own fields, leaving aside their suggestions."""

    def look(node: Node) -> Hashable:
        marks = frozenset(fields_key(mark) for mark in node.marks if mark.type not in KINDS)
        return fields_key(node._replace(marks=())), marks

    return look(old) == look(new)


def _with_suggestions(new: Node, old: Node) -> Node:
    return new._replace(marks=(*new.marks, *(mark for mark in old.marks if mark.type in KINDS)))


def _gains_content(old: Node, new: Node) -> bool:
    olds, news = ([key for n in walk(side) for key in _keys(n.children)] for side in (old, new))
    return len(matching(olds, news)) < len(news)


def _own_fields(node: Node) -> Exception:
    message = f"A change to the type or attributes of this {quote(node.type)} cannot be tracked."
    return not_trackable(message, node.id, "Leave it, or remove it and insert a new one.")
