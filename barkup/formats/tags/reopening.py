"""Checks that a patched file would be opened again in the same encoding, and as the same format.

The encoding and the format are detected from the file's content, which an edit can change. These
checks read the whole file, so a format runs them only when it cannot tell from the edit alone.
"""

import re
from collections.abc import Callable, Iterator, Sequence

from barkup.document.document import Document
from barkup.document.effects import Outcome
from barkup.document.issues import DocumentError, Violation
from barkup.formats import signs
from barkup.formats.detection import Unread
from barkup.formats.edits import EditedElement
from barkup.formats.readback import MISREAD
from barkup.formats.tags.file import Margins, TagFile
from barkup.formats.tags.spelling import beginning
from barkup.text.encoding import Encoding


def start_of(document: Document, length: int) -> str:
    """Write about the first `length` characters of the file, and always its whole prolog."""
    file: TagFile = document.note
    prolog = file.around(document.root)[0]
    return prolog + beginning(document.root, max(length - len(prolog), 1))


def own_spelling(edit: EditedElement) -> str:
    """Write an edited element's tags and changed runs, with `<>` for each element among them."""
    start, end = edit.node.source
    return "".join([start, *("<>" if n.id else n.source for n in edit.changed_children()), end])


def misdecodings(
    edits: Sequence[EditedElement], outcome: Outcome, encoding_of: Callable[[bytes], Encoding]
) -> Iterator[Violation]:
    """Refuse an edit after which the saved bytes would be decoded as other characters."""

    def decodes_alike(document: Document) -> bool:
        data, file = document.format.encode(document), document.note
        written_in: Encoding = file.encoding
        found = encoding_of(data)
        same = (found.codec, found.mark) == (written_in.codec, written_in.mark)
        return same or found.decode(data, "replace") == written_in.decode(data, "replace")

    if not decodes_alike(outcome.after) and decodes_alike(outcome.before):
        codec = outcome.after.note.encoding.codec
        message = f"The file is saved as {codec}, but would be read in another encoding."
        hint = "Leave its first characters, and any declaration of its encoding, as they are."
        metas = [edit for edit in edits if edit.node.type == "meta"]
        edit, code = (metas[0], "invalid-attribute-value") if metas else (edits[-1], "invalid-text")
        yield edit.violation(code, MISREAD, message, hint)


def has_prolog(start: str) -> bool:
    """Tell whether a file starts in a way that settles its format, whatever follows."""
    start = start.lstrip()
    return bool(re.match(signs.XML_PROLOG, start) or re.match(signs.HTML_PAGE, start))


def mistaken_format(edits: Sequence[EditedElement], outcome: Outcome) -> Iterator[Violation]:
    """Refuse an edit after which the saved file would be opened as another kind of file."""
    after, hint = outcome.after, "Keep an element at its start that shows what it is."
    try:
        again = _reopened(after)
    except DocumentError as error:
        cause = f"could not be opened again. {error.issues[0].message.rstrip('.')}"
    else:
        if again.format.name != after.format.name:
            cause = f"would be opened as {again.format.name}, not {after.format.name}"
            hint += "" if after.extension else " A file with an extension is told by that."
        elif _lost_its_root(after, again):
            cause = "would be opened as a document with one root, not as a fragment"
            hint = "Keep two elements at its top level. One may be empty."
        else:
            return
    yield edits[0].violation("invalid-child", MISREAD, f"The file {cause}.", hint)


def _lost_its_root(document: Document, again: Document) -> bool:
    """Tell whether a fragment would be read back with its only top-level element as the root."""
    return isinstance(document.root.source, Margins) and len(again) < len(document)


def _reopened(document: Document) -> Document:
    """Save a document and open it again, detecting its format only if it was detected at first."""
    file = Unread(
        document.format.encode(document), None, document.extension or "", document.grammar
    )
    return file.read_as(document.format) if document.extension is None else file.read()
