"""Opens a broken JSON, YAML, XML or TOML file as text, which takes only an edit that mends it."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial

from barkup.document.document import Document
from barkup.document.effects import Outcome
from barkup.document.format import Format
from barkup.document.issues import DocumentError, Issue, Violation
from barkup.formats import scripts
from barkup.formats.data.json import new_liberties
from barkup.formats.edits import EditedElement
from barkup.formats.files import FilePath
from barkup.formats.json.format import JsonFormat
from barkup.formats.registry import read_named
from barkup.formats.text.plain import PlainText, unenforceable
from barkup.formats.xml import XML
from barkup.grammar.grammar import Grammar
from barkup.patch.policy import Policy
from barkup.patch.result import Result

_MENDABLE = ("syntax-error", "bad-alias")
_TAKE_ANY_TEXT = ("text", "markdown", "html")
"""A file that has become one of these is not mended, but only no longer recognised."""
_WITHOUT_SCRIPTS = ("json", "json-data", "yaml", "toml", "markup")
_KIND = "a file that cannot be read"


def read_to_edit(
    content: str | bytes, path: FilePath, grammar: Grammar | None, format: str | Format | None
) -> Document:
    """Read a document as `read_named` does, but open a file with a syntax error for mending."""
    read = partial(read_named, path=path, grammar=grammar, format=format)
    try:
        return read(content)
    except DocumentError as error:
        fault = error.issues[0]
        if fault.reason not in _MENDABLE:
            raise
        try:
            return read_named(content, path, None, BrokenText(read, fault.message))
        except DocumentError:
            raise error from None


def undone(
    document: Document, inverse: object, policy: Policy | None = None, base: Document | None = None
) -> Result:
    """Apply an inverse, even that of an edit which mended the file, and so breaks it again."""
    result = document.apply(inverse, policy=policy, base=base)
    if result.ok or result.issues[0].reason != "syntax-error":
        return result
    read = partial(read_named, path="", grammar=document.grammar, format=document.format)
    broken = BrokenText(read, result.issues[0].message)
    text = broken.read(document.format.encode(document), Grammar())
    return text.apply(inverse, policy=policy)


class BrokenText(PlainText):
    """The text of one file that could not be read in its own format."""

    caveat = "The file was broken, so the edit was checked only for whether it mends it."

    def __init__(self, read: Callable[[bytes], Document], fault: str) -> None:
        """`read` opens a version of the file in the usual way, and `fault` says why that failed."""
        self._read = read
        self.guide = f"The file is broken, and the edit must mend it. {fault}"

    def check(self, outcome: Outcome, policy: Policy) -> Iterable[Violation | Issue]:
        if policy.max_removals is not None or policy.validators:
            return [unenforceable("The policy", _KIND)]
        old, new = self.write(outcome.before), self.write(outcome.after)
        try:
            mended = self._read(self.encode(outcome.after))
        except DocumentError as error:
            if not outcome.verbatim:
                return [_still_broken(error.issues[0].message)]
            is_safe = policy.allow_scripts or not _scripts_in(new) - _scripts_in(old)
            return [] if is_safe else [unenforceable("The guard against scripts", _KIND)]
        if mended.format.name in _TAKE_ANY_TEXT:
            return [_still_broken(f"It would be opened as {mended.format.name}.")]
        if isinstance(mended.format, JsonFormat) and (fault := new_liberties(old, new, mended)):
            return [_still_broken(fault)]
        # Nothing can tell which of its scripts the broken file already had.
        if not policy.allow_scripts and _has_scripts(mended):
            return [unenforceable("The guard against scripts", _KIND)]
        faults = () if policy.tolerate_existing else mended.check()
        return [replace(fault, node_id=None) for fault in faults]


def _still_broken(cause: str) -> Issue:
    message = f"The file is broken, and the edit does not mend it. {cause}"
    hint = 'Mend all of its faults in one patch, with "replace".'
    return Issue("invalid-patch", "syntax-error", message, hint=hint)


def _scripts_in(text: str) -> Counter[scripts.Hazard]:
    return Counter(each for each in scripts.in_html(text) if each.what != scripts.TAG_LIKE)


def _has_scripts(document: Document) -> bool:
    """Tell whether a document holds anything that the script guard would not let an edit add."""
    if document.format.name in _WITHOUT_SCRIPTS:
        return False
    if document.format is XML and any(XML.code_in(document)):
        return True
    find = XML.hazards if document.format is XML else scripts.in_fields
    elements = (EditedElement.of(node, None, document, reframed=True) for node in document)
    return any(any(find(element)) for element in elements)
