"""What a format must say for its edits to be tracked, and its words to be commented on."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from barkup.document.issues import Refusal
from barkup.document.nodes import Node, walk

if TYPE_CHECKING:
    from barkup.document.document import Document
    from barkup.patch.draft import Draft

INSERTION, DELETION = KINDS = "insertion", "deletion"
"""The types of the marks by which the shared code knows a suggestion, however it is stored."""
AUTHOR_KEYS = ("author", "data-author", "authorName", "username", "user", "userId", "cite")


class Decision(NamedTuple):
    """Whether to accept or reject suggestions, and whose. An `author` of None means everyone's."""

    accepts: bool
    author: str | None = None

    def covers(self, mark: Node) -> bool:
        return mark.type in KINDS and self.author in (None, author_of(mark))


class Suggestions(ABC):
    """How one format stores suggestions. `Format.suggestions` gives it.

    The shared code sees a suggestion as a mark, on a run or an element, whose type is `insertion`
    or `deletion` and whose attributes are `author` and `date`. `draft.signature` says who edits.
    """

    reads_as_accepted = False
    """Whether the reader already hides what is deleted, so that operations never see it."""
    keeps_spelling = False
    """Whether woven nodes are laid out already, so that the format must not tidy them."""

    @abstractmethod
    def marked(self, node: Node, mark: Node, holder: Node, draft: "Draft") -> Sequence[Node]:
        """Give a child of `holder`, and all in it, as inserted or deleted, or raise a `Refusal`."""

    def reformatted(self, old: Node, new: Node, draft: "Draft") -> Node | None:
        """Give a run or an element whose own fields have changed, with that change tracked.

        None means that the format cannot. Inline content is then deleted and inserted again.
        """
        return None

    def default_author(self, document: "Document") -> str | None:
        """Name the author as whom an edit is tracked, if the file itself asks for tracking."""
        return None

    def is_unseen(self, node: Node) -> bool:
        """Tell whether a child is no part of the accepted text. It stays where it is."""
        return any(mark.type == DELETION for mark in node.marks)

    def is_atomic(self, node: Node, draft: "Draft") -> bool:
        """Tell whether an element can hold no suggestion, and so is replaced as a whole."""
        return False

    def paragraph_end(self, block: Node) -> Node | None:
        """Make a run that stands for the end of a block, if a split or a merge can be tracked.

        The run has some text, and another type than words have. It may be given to `marked`.
        """
        return None

    def paragraphs(
        self, content: Sequence[Node], old: Node, new: Node, draft: "Draft"
    ) -> list[Node]:
        """Make blocks of content that holds `paragraph_end`s. `old` and `new` were the last."""
        raise NotImplementedError

    # A format that does not store suggestions as marks converts them.

    def is_suggestion(self, node: Node) -> bool:
        """Tell whether a run or an element, as it is stored, is or bears a suggestion."""
        return any(mark.type in KINDS for mark in node.marks)

    def unfolded(self, children: Sequence[Node]) -> Sequence[Node]:
        """Give stored children with their suggestions as marks."""
        return children

    def folded(self, children: Sequence[Node], draft: "Draft") -> Sequence[Node]:
        """Give children, whose suggestions are marks, as they are stored."""
        return children

    def layout(self, children: Sequence[Node]) -> Collection[int]:
        """Give the places of the children that are only white space between blocks."""
        return ()

    # Accepting and rejecting.

    def goes_when_empty(self, node: Node) -> bool:
        """Tell whether an element must go once it has lost all its children, as a list must."""
        return False

    def settle(self, draft: "Draft", decision: Decision) -> None:
        """Accept or reject suggestions. Only a format that `reads_as_accepted` is asked to."""
        raise NotImplementedError

    # Comments.

    def has_comments(self, document: "Document") -> bool:
        """Tell whether a model should be told that it can comment on a document."""
        return False

    def comment(self, draft: "Draft", node_id: str, find: str | None, text: str) -> None:
        """Comment on some words in a node, or else on the node, which may be a comment itself."""
        raise no_comments(draft)

    def are_in(self, root: Node) -> bool:
        """Tell whether a subtree has any suggestion."""
        is_suggestion = self.is_suggestion
        below = (child for node in walk(root) for child in node.children)
        return is_suggestion(root) or any(map(is_suggestion, below))


def author_of(mark: Node) -> str | None:
    return next((str(mark.attributes[key]) for key in AUTHOR_KEYS if mark.attribute(key)), None)


def marks_of(node: Node, kind: str) -> Iterator[Node]:
    return (mark for mark in node.marks if mark.type == kind)


def not_trackable(message: str, node_id: str | None = None, hint: str | None = None) -> Refusal:
    return Refusal("not-trackable", message, node_id=node_id or None, hint=hint)


def no_comments(draft: "Draft") -> Refusal:
    return not_trackable(f"This {draft.format.name} document has no place for comments.")
