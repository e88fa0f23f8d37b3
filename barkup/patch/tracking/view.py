"""The text that a model reads, in which every suggestion is accepted."""

from barkup.document.document import Document
from barkup.document.nodes import Node, elements
from barkup.document.syntax import Span
from barkup.patch.quoting.view import Quotable, quotable
from barkup.patch.tracking.settling import as_accepted


def readable(document: Document) -> Quotable:
    """Give the text to show and quote. A deleted element has an empty span where it stood."""
    accepted = as_accepted(document)
    shown = quotable(accepted)
    if accepted is document:
        return shown
    spans = dict(shown.spans)
    _add_missing(document.root, 0, spans)
    return Quotable(shown.text, spans)


def _add_missing(node: Node, place: int, spans: dict[str, Span]) -> Span:
    """Give each element a span, at `place` or later, and return that of `node`."""
    end = spans[node.id].start if node.id in spans else place
    inside = []
    for child in elements(node):
        inside.append(_add_missing(child, end, spans))
        end = inside[-1].end
    return spans.setdefault(node.id, Span(inside[0].start if inside else end, end))
