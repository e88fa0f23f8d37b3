"""The text that a model is shown and quotes."""

from collections.abc import Mapping
from typing import NamedTuple

from barkup.document.document import Document
from barkup.document.syntax import Span
from barkup.notation.quoted import ViewWriter


class Quotable(NamedTuple):
    """The text that `replace` quotes, with the span of each element, by id."""

    text: str
    spans: Mapping[str, Span]


def quotable(document: Document) -> Quotable:
    """Give the file's own text, or for a format that has no spans, its view with HTML's names."""
    spans = document.spans
    if spans is not None:
        return Quotable(document.format.file_text(document), spans)
    root = ViewWriter(document).root(document.root)
    return Quotable(root.text, dict(root.spans()))
