"""The text that a model is shown and quotes, and where each element stands in it."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, NamedTuple

from barkup.document.document import Document
from barkup.document.issues import Refusal
from barkup.document.syntax import Span
from barkup.notation.quoted import ViewWriter
from barkup.patch.draft import Draft
from barkup.patch.operations.base import Operation

if TYPE_CHECKING:
    from barkup.patch.operations.replace import Replace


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
    if not (steps := list(operation.steps_in_words(draft))):
        raise Refusal("no-match", "The words are not in the document.")
    return iter(steps)
