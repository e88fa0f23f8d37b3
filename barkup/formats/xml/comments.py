"""Keeps a comment with the element that it describes: the one directly below it, or before it."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from barkup.document.effects import Outcome
from barkup.document.issues import Violation
from barkup.document.nodes import Node
from barkup.formats.edits import moved_ids
from barkup.formats.tags import touched_ids
from barkup.formats.tags.runs import COMMENT, is_space
from barkup.text.sequences import differing
from barkup.text.wording import quote

if TYPE_CHECKING:
    from barkup.patch.draft import Draft


class _Remark(NamedTuple):
    """Some comments that belong to one element."""

    runs: list[Node]
    """The comments, each followed by its white space if it is above the element."""
    owner: str
    is_above: bool


def _remarks(children: Sequence[Node]) -> Iterator[_Remark]:
    above: list[Node] = []
    on_this_line: Node | None = None
    for child in children:
        if child.id:
            if above:
                yield _Remark(above, child.id, is_above=True)
            above, on_this_line = [], child
        elif child.type == COMMENT and on_this_line:
            yield _Remark([child], on_this_line.id, is_above=False)
        elif child.type == COMMENT and not _is_disabled_markup(child):
            above.append(child)
        elif is_space(child) and (breaks := (child.text or "").count("\n")) < 2:
            if above:
                above.append(child)
            if breaks:
                on_this_line = None
        else:
            above, on_this_line = [], None


def _is_disabled_markup(comment: Node) -> bool:
    return (comment.text or "").lstrip().startswith("<")


def _near_the_change(old: Node, new: Node) -> Sequence[Node]:
    """Give the old children that changed, as far as the element on either side of them."""
    start, end, _ = differing(old.children, new.children)
    children = old.children
    first = next((at for at in reversed(range(start)) if children[at].id), 0)
    last = next((at for at in range(end, len(children)) if children[at].id), len(children))
    return children[first : last + 1]


def follow_owners(draft: "Draft") -> None:
    """Put each comment back above its element, if that has moved or has a new node above it."""
    for node_id in touched_ids(draft):
        old = draft.original.find(node_id)
        if old is None or node_id in draft.verbatim:
            continue
        for remark in _remarks(_near_the_change(old, draft.subtree(node_id))):
            if remark.is_above and remark.owner in draft:
                _reunite(draft, node_id, remark)


def _reunite(draft: "Draft", parent_id: str, remark: _Remark) -> None:
    parent = draft.subtree(parent_id)
    first = next((at for at, each in enumerate(parent.children) if each is remark.runs[0]), None)
    if first is None:
        return
    end = first + len(remark.runs)
    following = next((each.id for each in parent.children[end:] if each.id), None)
    if following == remark.owner or list(parent.children[first:end]) != remark.runs:
        return
    draft.update(parent.with_children(parent.children[:first] + parent.children[end:]))
    home = draft.subtree(draft.parent_id(remark.owner) or parent_id)
    place = [each.id for each in home.children].index(remark.owner)
    # The layout takes a copy for a new node, and so gives it the indentation of its new place.
    is_moved = remark.owner in moved_ids(draft.effects)
    runs = [run._replace() for run in remark.runs] if is_moved else remark.runs
    draft.update(home.with_children((*home.children[:place], *runs, *home.children[place:])))


def passed_on(outcome: Outcome) -> Iterator[Violation]:
    """Warn of each comment whose element has gone, so that it now seems to describe another."""
    for old, new in outcome.versions():
        if not (old and new) or new.id in outcome.verbatim or outcome.edits_text:
            continue
        owners = {id(each.runs[0]): each.owner for each in _remarks(_near_the_change(old, new))}
        for remark in _remarks(_near_the_change(new, old)) if owners else ():
            owner = owners.get(id(remark.runs[0]), remark.owner)
            is_rewritten = owner not in outcome.after and remark.owner not in outcome.before
            if owner != remark.owner and not is_rewritten:
                comment = quote((remark.runs[0].text or "").strip())
                message = f"The comment {comment} would now describe another element."
                hint = 'Use "replace", and quote the comment with its element.'
                yield Violation("warning", "stale-comment", message, new.id, hint=hint)
