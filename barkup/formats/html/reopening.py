"""Refuses an edit after which a page would be opened in another encoding, or not as HTML.

Quick tests clear most edits. Only for the rest is the whole page saved and opened again.
"""

import re
from collections.abc import Iterator, Sequence

from barkup.document.effects import Outcome
from barkup.document.issues import Violation
from barkup.formats.edits import EditedElement, edits_of, undoing
from barkup.formats.html.charset import declaration, encoding_of
from barkup.formats.html.excerpt import changes_only_words
from barkup.formats.html.reader import HtmlFile
from barkup.formats.html.recognise import has_plain_tags, starts_a_fragment
from barkup.formats.table import FORMATS, TEMPLATE_EXTENSIONS
from barkup.formats.tags.reopening import (
    has_prolog,
    misdecodings,
    mistaken_format,
    own_spelling,
    start_of,
)

_START = 64
_LIKE_MARKDOWN = re.compile(r"\n\r?\n[^\s<]")
_NOT_XML = re.compile(r"&(?!(?:amp|lt|gt|quot);)|<(?![\w/>])|\]\]>|[\x00-\x08\x0b\x0c\x0e-\x1f]")


def misreadings(edits: Sequence[EditedElement], outcome: Outcome) -> Iterator[Violation]:
    """Say why the edited page would be opened otherwise than it was."""
    start = start_of(outcome.after, (outcome.after.note.declared_within or 0) + _START)
    recoded = not _keeps_its_encoding(start, edits, outcome)
    if recoded and (found := list(misdecodings(edits, outcome, encoding_of))):
        yield from found
    elif outcome.after.extension is not None and not _stays_html(start, edits, outcome):
        yield from mistaken_format(edits, outcome)


def _keeps_its_encoding(start: str, edits: Sequence[EditedElement], outcome: Outcome) -> bool:
    """Tell whether the page is sure to keep its encoding. False means that it must be checked."""
    file: HtmlFile = outcome.after.note
    if file.encoding.mark:
        return True
    if file.encoding.codec.startswith("utf-16") or not start[:2].isascii():
        return False
    if file.mentions_charset:
        found = declaration(start)
        return bool(found and found.end and found.charset.codecs[0] == file.encoding.codec)
    new = "".join(map(own_spelling, edits))
    if "charset" in new.lower():
        return False
    if file.encoding.codec == "utf-8":
        return True
    # It is in Windows-1252 as long as something in it cannot be UTF-8.
    old = "".join(map(own_spelling, edits_of(undoing(outcome))))
    return old.isascii() or "\ufffd" in file.encoding.encode(new, "ignore").decode(errors="replace")


def _stays_html(start: str, edits: Sequence[EditedElement], outcome: Outcome) -> bool:
    """Tell whether the page is sure to be opened as HTML. False means that it must be checked."""
    after = outcome.after
    if after.extension in TEMPLATE_EXTENSIONS:
        return True
    if has_prolog(start):
        return not start.lstrip().startswith("<?")
    start = start_of(after, len(after.root.source.start) + 4 * _START).lstrip()
    new = "".join(map(own_spelling, edits))
    if after.extension in FORMATS["html"].extensions:
        return start.startswith(("<", "{%", "{{", "{#"))
    if not start.startswith("<") or (not after.extension and _LIKE_MARKDOWN.search(new)):
        return False
    if after.note.plain_tags and starts_a_fragment(start) and has_plain_tags(new):
        return True
    # Otherwise much hangs on whether it is well-formed XML, which plain words leave as it was.
    old = "".join(map(own_spelling, edits_of(undoing(outcome))))
    return all(map(changes_only_words, edits)) and not _NOT_XML.search(old + new)
