"""Text whose formatting is marks on runs, as rich-text editors and word processors store it.

A view shows a mark as a tag around words, so a patch may bring one in two ways: `wrap-text` puts it
on runs, and an inserted `<bold>` arrives as an element. A mark that a patch has just brought has an
id, which a stored mark never has. After the last operation, `RunTidier` puts each such mark in its
place, drops empty runs, and joins neighbours that look alike. Nothing here knows a file's syntax.
"""

from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from barkup.document.document import Document
from barkup.document.format import Format
from barkup.document.html_names import ShownAsHtml
from barkup.document.issues import Refusal
from barkup.document.nodes import TEXT, Node, fields_key, value_key

if TYPE_CHECKING:
    from barkup.patch.draft import Draft

_PLAIN_WORDS = "text"
"""The type of a node by which a patch inserts words with no formatting."""
_UNPLACED = "new"
"""The id of a mark that came without one, but is still to be put in its place."""


class MarkedText(ShownAsHtml):
    """The content model of runs with marks. A format lists it before `Format` among its bases."""

    has_marks = True

    marks: Sequence[str] = ()
    """The types of mark, in the order in which a run stores them."""
    wrappers: Collection[str] = ()
    """The inline types that `wrap-text` puts around words as elements. Any other is a mark."""
    marks_elements = False
    """Whether an element can have marks. If not, they go to its words."""

    def is_mark(self, type_name: str, document: Document) -> bool:
        return type_name in self.marks

    def mark_order(self, document: Document) -> Sequence[str]:
        """List the types of mark in their stored order. A type that is not listed goes last."""
        return self.marks

    def marks_overlap(self, type_name: str, document: Document) -> bool:
        """Tell whether one run may have several marks of this type, as it may with comments."""
        return False

    def unseen_style(self, node: Node) -> Hashable:
        """Give what only the source of a run or a mark knows, such as a font that no view shows.

        Two runs are joined only if this is equal. By default it is the whole source.
        """
        return value_key(node.source)

    def with_mark(self, marks: Sequence[Node], new: Node, document: Document) -> Sequence[Node]:
        """Add a mark in its place. It replaces one of its type, unless such marks may overlap."""
        order, overlap = self.mark_order(document), self.marks_overlap(new.type, document)

        def rank(mark: Node) -> int:
            return order.index(mark.type) if mark.type in order else len(order)

        kept = [
            mark
            for mark in marks
            if mark.type != new.type or (overlap and mark.attributes != new.attributes)
        ]
        later = (place for place, mark in enumerate(kept) if rank(mark) > rank(new))
        kept.insert(next(later, len(kept)), new)
        return tuple(kept)

    def new_run(self, text: str, like: Node | None = None) -> Node:
        """Make a run with the marks and the source of `like`, so that its unseen style goes on."""
        return like._replace(text=text) if like else Node("", TEXT, text=text)

    def wrap(self, content: Sequence[Node], wrapper: Node) -> Sequence[Node]:
        """Put a mark on runs. It keeps its id, by which `RunTidier` knows that it is new."""
        if all(node.id for node in content):
            raise Refusal(
                "crosses-markup",
                "A mark cannot reach from one block into the next.",
                node_id=content[0].id,
                hint="Wrap the words in each block with an operation of their own.",
            )
        if wrapper.type in self.wrappers:
            return super().wrap(content, wrapper)
        return [node._replace(marks=(*node.marks, wrapper)) for node in content]

    def adopt(self, node: Node, given_id: str | None) -> Node:
        """Check a new node of type `text`. It stays an element until tidying makes it a run."""
        holds_one_run = [child.type for child in node.children] == [TEXT]
        if node.type == _PLAIN_WORDS and (node.attributes or not holds_one_run):
            raise Refusal(
                "malformed-node",
                'A "text" node has a "text" that is not empty, and nothing else.',
                hint="For formatted words, use wrap-text.",
            )
        return node


class MarkedFormat(MarkedText, Format):
    """A format with marks, whose runs are tidied after each patch."""

    def settle(self, draft: "Draft") -> None:
        tidier = RunTidier(self, draft)
        tidier.place_marks()
        for node in edited_nodes(draft):
            if not has_same_children(node, draft.original.find(node.id)):
                replace_children(draft, node, tidier.joined(node.children))


class RunTidier:
    """Brings the runs that a patch has touched into the form in which they are stored."""

    def __init__(self, model: MarkedText, draft: "Draft") -> None:
        self._model, self._draft = model, draft
        self._is_mark: dict[str, bool] = {}
        """The model's answer for each type, since it may have to search the document."""

    def place_marks(self) -> None:
        """Turn each inserted element that stands for a mark into runs, and order the new marks."""
        draft = self._draft
        for node_id in sorted(draft.touched):
            if node_id in draft:
                node = draft.subtree(node_id)
                children = [new for child in node.children for new in self._placed(child)]
                replace_children(draft, node, children)

    def joined(self, children: Iterable[Node]) -> list[Node]:
        """Give the children without empty runs, and with neighbours in one style as one run."""
        groups: list[list[Node]] = []
        for child in children:
            if child.text == "":
                continue
            if groups and self._are_alike(groups[-1][-1], child):
                groups[-1].append(child)
            else:
                groups.append([child])
        return [
            runs[0]._replace(text="".join([run.text or "" for run in runs]))
            if runs[1:]
            else runs[0]
            for runs in groups
        ]

    def _are_alike(self, left: Node, right: Node) -> bool:
        """Tell whether two neighbours can be one run. Styles are costly, so they come last."""
        if left.id or right.id or len(left.marks) != len(right.marks):
            return False
        is_one_source = left.source is right.source and left.marks is right.marks
        if is_one_source and left.type == right.type and left.attributes is right.attributes:
            return True
        return self._style(left) == self._style(right)

    def _placed(self, node: Node) -> Iterator[Node]:
        """Give what a child becomes once its new marks are in place."""
        if self._stands_for_words(node):
            marks = node.marks
            if node.type != _PLAIN_WORDS:
                marks += (Node(node.id, node.type, attributes=node.attributes),)
            yield from self._with_new_marks(node.children, marks)
        elif node.id and node.marks and not self._model.marks_elements:
            children = tuple(self._with_new_marks(node.children, node.marks))
            yield node._replace(marks=(), children=children)
        else:
            yield self._with_marks_in_order(node)

    def _stands_for_words(self, node: Node) -> bool:
        """Tell whether a child is an inserted element such as `bold`, which means marked words."""
        draft = self._draft
        if not (node.id and node.children):
            return False
        if node.id in draft.original or node.id in draft.verbatim:
            return False
        if node.type == _PLAIN_WORDS:
            return True
        if node.type not in self._is_mark:
            self._is_mark[node.type] = self._model.is_mark(node.type, draft.original)
        return self._is_mark[node.type]

    def _with_new_marks(self, nodes: Iterable[Node], marks: Sequence[Node]) -> Iterator[Node]:
        new = [mark._replace(id=mark.id or _UNPLACED) for mark in marks]
        for node in nodes:
            yield from self._placed(node._replace(marks=(*new, *node.marks)))

    def _with_marks_in_order(self, node: Node) -> Node:
        new = [mark for mark in node.marks if mark.id]
        if not new:
            return node
        marks: Sequence[Node] = [mark for mark in node.marks if not mark.id]
        for mark in new:
            marks = self._model.with_mark(marks, mark._replace(id=""), self._draft.original)
        return node._replace(marks=tuple(marks))

    def _style(self, child: Node) -> object:
        """Give a key that two runs share only if they can be one without any loss."""
        bare = Node("", child.type, attributes=child.attributes)
        marks = Counter((fields_key(mark), self._model.unseen_style(mark)) for mark in child.marks)
        return fields_key(bare), self._model.unseen_style(child), marks


def edited_nodes(draft: "Draft") -> Iterator[Node]:
    """Give each element that a patch has changed, but none that an inverse has put back."""
    for node_id in sorted(draft.touched):
        if node_id in draft and node_id not in draft.verbatim:
            yield draft.subtree(node_id)


def has_same_children(node: Node, old: Node | None) -> bool:
    """Tell whether a node has the very runs and elements that it had before the patch."""

    def identities(parent: Node) -> list[str | int]:
        return [child.id or id(child) for child in parent.children]

    return old is not None and identities(old) == identities(node)


def replace_children(draft: "Draft", node: Node, children: Sequence[Node]) -> None:
    """Give a node new children, and record no change if they are the objects that it has."""
    if list(map(id, children)) != list(map(id, node.children)):
        draft.set_children(node.id, children)
