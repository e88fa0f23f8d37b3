"""Does a `replace` in a format that is edited through its view, as operations by id."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from html import unescape
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from barkup.document.issues import Issue, Refusal
from barkup.document.nodes import Node
from barkup.document.syntax import Span
from barkup.notation.quoted import Part, escaped, letters_of
from barkup.patch.draft import Draft, Stretch
from barkup.patch.operations.base import Operation
from barkup.patch.operations.view_edits import ViewEditor, blocks_near
from barkup.patch.quoting.matching import LineOf, Quote, Replacement, not_found, replacements
from barkup.patch.quoting.splicing import line_at
from barkup.patch.rewriting import view_of

if TYPE_CHECKING:
    from barkup.patch.operations.replace import Replace

_WORD = re.compile(r"[\w-]+")
_NEEDLESS_ESCAPE = re.compile(r"&(?:amp|gt|quot|apos|nbsp|#39);")
_NAME = re.compile(r"""</?[\w:-]++|(?<= )[\w:-]++=(?=["'])""")


def steps_in_view(operation: "Replace", draft: Draft) -> Iterator[Operation]:
    """Give the operations by id that do a `replace` in a format that is edited through its view."""
    view, progress = view_of(draft), _PROGRESS.setdefault(draft, _Progress())
    root = view.root(progress.root(draft), progress.changed)
    within = Span(0, len(root.text))
    if operation.id is not None:
        within = _span_of(operation.id, root, draft)

    line_of = partial(line_at, root.text)

    changed: range | None
    if edits := _find(operation.wanted, root.text, within, line_of, draft):
        progress.lines[draft.op_index] = line = line_of(edits[0].start)
        try:
            steps = ViewEditor(view, root, draft).operations(edits)
        except Refusal as refusal:
            refusal.issue = replace(refusal.issue, line=line)
            raise
        changed = blocks_near(root, edits)
    else:
        steps, changed = _steps_in_words(operation, root, draft)
        if not steps:
            raise not_found(root.text, operation.old, within, line_of)
    yield from steps
    progress.follow(root, changed, draft)


class _Progress:
    """What the quoted edits of one patch have done to its draft so far."""

    def __init__(self) -> None:
        self.lines: dict[int | None, int] = {}
        """The line that each operation has quoted."""
        self.changed: range | None = None
        """The places of the only blocks that have changed since the view was written, if known."""
        self._root: Node | None = None
        self._effect_count = 0

    def root(self, draft: Draft) -> Node:
        if self._root is None or self._effect_count != len(draft.effects):
            self._root = self.changed = None
        return self._root or draft.subtree(draft.original.root.id)

    def follow(self, root: Part, changed: range | None, draft: Draft) -> None:
        """Work out the new root from the blocks that have `changed`.

        Asking the draft for it would cost a pass over all its blocks for each edit.
        """
        children = root.node.children
        self._root, self._effect_count = None, len(draft.effects)
        if changed is None or root.head or len(children) != len(root.blocks):
            return
        before, after = children[: changed.start], children[changed.stop :]
        if root.node.id in draft.touched:
            left, right = before[-1].id if before else None, after[0].id if after else None
            new = draft.contents(Stretch(root.node.id, left, right))
        else:
            new = [draft.subtree(each.id) for each in children[changed.start : changed.stop]]
        self._root = root.node.with_children(before + tuple(new) + after)
        self.changed = changed


_PROGRESS: WeakKeyDictionary[Draft, _Progress] = WeakKeyDictionary()


def _find(
    wanted: Quote, text: str, within: Span, line_of: LineOf, draft: Draft
) -> list[Replacement]:
    view = view_of(draft)
    edits = []
    if _WORD.fullmatch(wanted.old) and any(wanted.old in each for each in view.tag_words):
        # "table" means the word if the document has it, and not the tag.
        edits = replacements(_without_names(text), wanted, within, line_of, loosely=False)
    edits = edits or replacements(text, wanted, within, line_of, loosely=draft.from_model)
    if edits or view.declared.raw_types or (respelt := _as_escaped(wanted)) == wanted:
        return edits
    return replacements(text, respelt, within, line_of, loosely=False)


def _steps_in_words(
    operation: "Replace", root: Part, draft: Draft
) -> tuple[list[Operation], range | None]:
    """Give the steps for plain words that leave out the tags among them, and what they change.

    The blocks that have the quote's letters are found first, which spares a look at every node.
    """
    if not operation.is_plain:
        return [], None
    if operation.id is not None or root.head:
        return list(operation.steps_in_words(draft)), None
    letters = letters_of(operation.old)
    places = [place for place, block in enumerate(root.blocks) if letters in block.letters]
    if len(places) != 1:
        return list(operation.steps_in_words(draft)) if places else [], None
    narrowed = operation.of(operation.json | {"id": root.blocks[places[0]].node.id})
    return list(narrowed.steps_in_words(draft)), range(places[0], places[0] + 1)


def _as_escaped(wanted: Quote) -> Quote:
    """Respell a quote that escapes more than the view does, or one that escapes nothing."""
    old = _NEEDLESS_ESCAPE.sub(lambda found: unescape(found[0]), wanted.old)
    if old != wanted.old:
        return wanted._replace(old=old)
    return wanted._replace(old=escaped(old), new=escaped(wanted.new)) if "<" in old else wanted


def with_line(issue: Issue, draft: Draft) -> Issue:
    """Give an issue the line of the view that its operation quoted, if it has none."""
    index = issue.caused_by if issue.op_index is None else issue.op_index
    line = _PROGRESS[draft].lines.get(index) if draft in _PROGRESS else None
    return issue if issue.line or line is None else replace(issue, line=line)


def _span_of(node_id: str, root: Part, draft: Draft) -> Span:
    """Find where a node stands in the view, without the spans of all the others."""
    start, part = 0, root
    for each in reversed(list(draft.lineage(node_id))[:-1]):
        found = (child for child in part.placed(start) if child.part.node.id == each)
        start, part = next(found, (start, part))
    return Span(start, start + len(part.text))


def _without_names(text: str) -> str:
    """Blank out the names of tags and attributes, leaving all else in its place."""
    return _NAME.sub(lambda name: "\0" * len(name[0]), text)
