"""The text that a model is shown and quotes, and `replace` in the formats that need a view."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Mapping
from dataclasses import replace
from html import unescape
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple
from weakref import WeakKeyDictionary

from barkup.document.document import Document
from barkup.document.issues import Issue, Refusal
from barkup.document.syntax import Span
from barkup.notation.quoted import Part, ViewWriter, escaped
from barkup.patch.draft import Draft
from barkup.patch.operations.base import Operation
from barkup.patch.quoting.matching import Quote, not_found, replacements
from barkup.patch.quoting.view_edits import ViewEditor
from barkup.patch.rewriting import view_of

if TYPE_CHECKING:
    from barkup.patch.operations.replace import Replace

_WORD = re.compile(r"[\w-]+")
_NO_LETTERS = r"""(?:<(?:[^<>"']|"[^"]*+"|'[^']*+')*+>|&#?\w+;|[^a-zA-Z0-9<])*+"""
_MOST_SCREENED = 60
"""How much of a quote is looked for in the view, before the nodes are searched for all of it."""
_LINES: WeakKeyDictionary[Draft, dict[int | None, int]] = WeakKeyDictionary()
"""For each draft, the line that each of its operations has quoted."""
_NEEDLESS_ESCAPE = re.compile(r"&(?:amp|gt|quot|apos|nbsp|#39);")
_NAME = re.compile(r"""</?[\w:-]++|(?<= )[\w:-]++=(?=["'])""")


class Quotable(NamedTuple):
    """The text that `replace` quotes, with the span of each element, by id."""

    text: str
    spans: Mapping[str, Span]


def quotable(document: Document) -> Quotable:
    """Give the file's own text, or for a format that has no spans, its view with HTML's names."""
    spans = document.format.spans(document)
    if spans is not None:
        return Quotable(document.format.file_text(document), spans)
    root = ViewWriter(document).root(document.root)
    return Quotable(root.text, dict(root.spans()))


def steps_in_view(operation: "Replace", draft: Draft) -> Iterator[Operation]:
    """Give the operations by id that do a `replace` in a format that is edited through its view."""
    view = view_of(draft)
    root = view.root(draft.subtree(draft.original.root.id))
    text = root.text
    within = Span(0, len(text)) if operation.id is None else _span_of(operation.id, root, draft)

    def line_of(place: int) -> int:
        return text.count("\n", 0, place) + 1

    wanted, edits = operation.wanted, []
    if _WORD.fullmatch(wanted.old) and any(wanted.old in each for each in view.tag_words):
        # "table" means the word if the document has it, and not the tag.
        edits = replacements(_without_names(text), wanted, within, line_of, loosely=False)
    edits = edits or replacements(text, wanted, within, line_of, loosely=draft.from_model)
    if not edits and not view.declared.raw_types and (respelt := _as_escaped(wanted)) != wanted:
        edits = replacements(text, respelt, within, line_of, loosely=False)
    if not edits:
        if not (steps := _steps_in_words(operation, root, within, draft)):
            raise not_found(text, wanted.old, within, line_of)
        return iter(steps)
    _LINES.setdefault(draft, {})[draft.op_index] = line = line_of(edits[0].start)
    try:
        return iter(ViewEditor(view, root, draft).operations(edits))
    except Refusal as refusal:
        refusal.issue = replace(refusal.issue, line=line)
        raise


def _steps_in_words(
    operation: "Replace", root: Part, within: Span, draft: Draft
) -> list[Operation]:
    """Give the steps for plain words that leave out the inline tags among them, if they are there.

    The view is searched first, since that costs far less than a look at every node.
    """
    if not operation.is_plain:
        return []
    letters = re.findall(r"[a-zA-Z0-9]", operation.old[:_MOST_SCREENED])
    found = re.compile(_NO_LETTERS.join(letters)).finditer(root.text, within.start, within.end)
    places = [match.start() for match in islice(found, 2)]
    if len(places) == 1 and operation.id is None and root.blocks and places[0] >= len(root.head):
        place = min(bisect_right(root.block_ends(0), places[0]), len(root.blocks)) - 1
        operation = operation.of(operation.json | {"id": root.blocks[place].node.id})
    return list(operation.steps_in_words(draft)) if places else []


def _as_escaped(wanted: Quote) -> Quote:
    """Respell a quote that escapes more than the view does, or one that escapes nothing."""
    old = _NEEDLESS_ESCAPE.sub(lambda found: unescape(found[0]), wanted.old)
    if old != wanted.old:
        return wanted._replace(old=old)
    return wanted._replace(old=escaped(old), new=escaped(wanted.new)) if "<" in old else wanted


def with_line(issue: Issue, draft: Draft) -> Issue:
    """Give an issue the line of the view that its operation quoted, if it has none."""
    index = issue.caused_by if issue.op_index is None else issue.op_index
    line = _LINES.get(draft, {}).get(index)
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
