"""What the XML and HTML formats share.

Every node keeps the characters that it was written with in its `source`, and the file is those
characters put end to end. After a patch, `settle` rewrites only the sources that no longer agree
with their nodes, so all other bytes stay as they were.
"""

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from operator import is_
from typing import TYPE_CHECKING

from barkup.document.document import Document
from barkup.document.effects import Outcome
from barkup.document.format import Format
from barkup.document.handles import HANDLE, handles
from barkup.document.issues import Violation, unreadable
from barkup.document.nodes import Node, first_difference
from barkup.document.syntax import Span, bad_source
from barkup.errors import BarkupError
from barkup.formats import scripts
from barkup.formats.edits import EditedElement, edits_of
from barkup.formats.readback import MISREAD
from barkup.formats.tags import templates
from barkup.formats.tags.charsets import decoded
from barkup.formats.tags.comments import wrong_comments
from barkup.formats.tags.file import Margins, ParsedFile, TagFile, Tags, with_references
from barkup.formats.tags.runs import VERBATIM, Escaping, text_run
from barkup.formats.tags.spelling import spans_in, written
from barkup.formats.template_code import Code
from barkup.grammar.grammar import Grammar
from barkup.notation.tags import shown_value
from barkup.text.collector import collector_paused
from barkup.text.encoding import Encoding
from barkup.text.values import kind_of
from barkup.text.wording import quote

if TYPE_CHECKING:
    from barkup.patch.draft import Draft
    from barkup.patch.policy import Policy

ID_KEYS = ("xml:id", "id")
_BYTE_ORDER_MARK = "\ufeff"


class TagFormat(Format):
    """A format of tags and text. A subclass supplies the parser and the checks of an edit."""

    has_layout = string_values = numbers_in_order = True
    id_keys = ID_KEYS
    escapings: Sequence[Escaping]
    """The ways in which this format spells text, besides verbatim."""

    @abstractmethod
    def encoding_of(self, data: bytes) -> Encoding:
        """Give the encoding that a file's bytes are in."""

    @abstractmethod
    def encoding_of_text(self, text: str) -> Encoding:
        """Give the encoding in which to save a file that was given as text."""

    @abstractmethod
    def parse(self, text: str, encoding: Encoding, spare: Iterator[str]) -> ParsedFile:
        """Parse a file. An element with no stored id may take the next `spare` handle."""

    @abstractmethod
    def misreadings(self, edits: Sequence[EditedElement], outcome: Outcome) -> Iterable[Violation]:
        """Say why the patched document would not read back as it is."""

    @abstractmethod
    def unsoundness(self, edits: Sequence[EditedElement], outcome: Outcome) -> Iterable[Violation]:
        """Say what an edit of the file's text has broken, though the file can still be read."""

    @abstractmethod
    def hazards(self, edit: EditedElement) -> Iterable[scripts.Hazard]:
        """List what in an edited element could run code in a browser."""

    @abstractmethod
    def code_in(self, document: Document) -> Iterable[Code]:
        """List the code of a template, such as PHP, in a document's whole text."""

    @collector_paused()
    def read(self, data: bytes, grammar: Grammar) -> Document:
        encoding = self.encoding_of(data)
        reading = self.parse(decoded(data, encoding), encoding, handles(data))
        return self._document(reading, data, grammar)

    @collector_paused()
    def read_text(self, text: str, grammar: Grammar) -> Document:
        encoding, body = self.encoding_of_text(text), text.removeprefix(_BYTE_ORDER_MARK)
        data = _encoded(body, encoding)
        saved = decoded(data, encoding)
        reading = self.parse(saved, encoding, handles(data))
        if saved != body and not _same_reading(reading, self.parse(body, encoding, handles(data))):
            message = f"The text declares {encoding.codec}, which lacks some of its characters."
            raise unreadable("bad-encoding", message)
        mark = _BYTE_ORDER_MARK if text.startswith(_BYTE_ORDER_MARK) else ""
        file = replace(reading.file, text_mark=mark)
        return self._document(reading._replace(file=file), data, grammar)

    def _document(self, reading: ParsedFile, data: bytes, grammar: Grammar) -> Document:
        root, file, index, ambiguous = reading
        if index is None:
            return Document.from_root(root, data, grammar, self, file)
        return Document(root, grammar, self, file, ambiguous=ambiguous, index=index)

    def write(self, document: Document) -> str:
        before, after = self._around_root(document)
        return "".join([before, written(document.root), after])

    @collector_paused()
    def spans(self, document: Document) -> dict[str, Span]:
        before, after = self._around_root(document)
        spans, root_id = spans_in(document.root, len(before)), document.root.id
        spans[root_id] = Span(0, spans[root_id].end + len(after))
        return spans

    def _around_root(self, document: Document) -> tuple[str, str]:
        """Give the text that is written before the root, and the text that is written after it."""
        file = document.note
        if not isinstance(file, TagFile):
            raise BarkupError(f"Only a document that was read as {self.name} can be saved as it.")
        before, after = file.around(document.root)
        return file.text_mark + before, after

    def encode(self, document: Document) -> bytes:
        text = self.write(document).removeprefix(document.note.text_mark)
        encoding: Encoding = document.note.encoding
        # A schema sees a patched document before `review` has refused what the encoding lacks.
        return encoding.encode(text, "xmlcharrefreplace")

    def spelled(self, text: str, document: Document) -> str:
        file: TagFile = document.note
        return file.with_references(text)

    def envelope(self, document: Document) -> dict[str, object]:
        file: TagFile = document.note
        prolog, epilog = file.outside(document.root)
        return {
            "what comes before the root element": prolog,
            "what comes after the root element": epilog,
            "their byte order marks": file.encoding.mark,
        }

    def adopt(self, node: Node, given_id: str | None) -> Node:
        if not given_id or HANDLE.fullmatch(given_id) or node.attributes.keys() & ID_KEYS:
            return node
        return node.with_attributes({"id": given_id, **node.attributes})

    def slice_run(self, run: Node, start: int, end: int) -> Node:
        return self.split_run(run, (start, end))[0]

    def split_run(self, run: Node, cuts: Sequence[int]) -> list[Node]:
        text, raw = run.text or "", run.source
        texts = [text[start:end] for start, end in pairwise(cuts)]
        fitting = (each for each in (VERBATIM, *self.escapings) if raw and each.read(raw) == text)
        if (escaping := next(fitting, None)) is None:
            return [text_run(each, None) for each in texts]
        return list(map(text_run, texts, map(type(raw), escaping.split(raw, cuts))))

    def check(self, outcome: Outcome, policy: "Policy") -> list[Violation]:
        edits = edits_of(outcome)
        found = [violation for edit in edits for violation in _non_strings(edit)]
        found += _attributes_without_a_tag(outcome.after)
        if found or not (edits or outcome.edits_text):
            return found
        # Spliced text has been read as it stands, and an inverse may bring back its old faults.
        if not outcome.edits_text:
            found += self.misreadings(edits, outcome)
        elif not outcome.verbatim:
            found += self.unsoundness(edits, outcome)
        if not policy.allow_scripts:
            found += scripts.added(outcome, self.hazards)
        if not found and templates.is_template(edits, outcome):
            found += templates.faults(edits, outcome, allow_scripts=policy.allow_scripts)
        if not (found or policy.allow_scripts):
            found += templates.added_code(edits, outcome, self.code_in)
        return found

    def warnings(self, outcome: Outcome) -> Iterable[Violation]:
        if not outcome.after.note.has_paired_comments:
            return ()
        return wrong_comments(outcome)

    def pack_source(self, node: Node) -> object:
        if isinstance(node.source, Margins):
            return {"before": node.source.start, "after": node.source.end}
        return list(node.source) if isinstance(node.source, Tags) else node.source

    def unpack_source(self, node: Node, packed: object) -> object:
        """Check only the shape of a source. `settle` respells one that disagrees with its node."""
        match packed:
            case [str(start), str(end)] if node.text is None:
                return Tags(start, end)
            case {"before": str(before), "after": str(after)} if node.text is None:
                return Margins(before, after)
            case str() if node.text is not None:
                return packed
        raise bad_source("the two tags of an element, or the spelling of a run")


def _encoded(text: str, encoding: Encoding) -> bytes:
    """Encode a text, with a character reference for each character that the encoding lacks."""
    if not encoding.codec.startswith("utf") and not encoding.holds(text):
        text = with_references(text, encoding.holds)
    return encoding.encode(text, "xmlcharrefreplace")


def _attributes_without_a_tag(document: Document) -> Iterator[Violation]:
    """Refuse an attribute on the root of a fragment, which has no tag to write it in."""
    root = document.root
    if isinstance(root.source, Margins) and root.attributes:
        message = "The root of this file has no tag to hold an attribute."
        key = next(iter(root.attributes))
        yield Violation("unknown-attribute", MISREAD, message, root.id, key)


def _non_strings(edit: EditedElement) -> Iterator[Violation]:
    """Refuse each new attribute whose value is not a string."""
    for key in edit.new_attributes():
        if not isinstance(value := edit.node.attributes[key], str):
            message = f"The attribute {quote(key)} must be a string, not {kind_of(value)}."
            hint = "Give its text in quotes. To clear an attribute, use remove-attribute."
            yield edit.violation("invalid-attribute-value", "wrong-type", message, hint, key)


def touched_ids(draft: "Draft") -> list[str]:
    """List the ids of the elements that a patch touched and did not remove, parents first."""
    present = [node_id for node_id in draft.touched if node_id in draft]
    return sorted(present, key=lambda node_id: (draft.depth(node_id), node_id))


def with_numbers_as_text(node: Node) -> Node:
    """Turn attribute values that are numbers into strings, since models often give `colspan` so."""
    numbers = {
        key: shown_value(value)
        for key, value in node.attributes.items()
        if not isinstance(value, str) and kind_of(value) == "a number"
    }
    return node.with_attributes(node.attributes | numbers) if numbers else node


def store(draft: "Draft", old: Node, new: Node) -> None:
    """Put a settled node in the draft, but keep the old object if settling changed nothing."""
    same_children = old.children is new.children or (
        len(old.children) == len(new.children) and all(map(is_, old.children, new.children))
    )
    same_tags = (new.type, new.attributes, new.source) == (old.type, old.attributes, old.source)
    if not (same_children and same_tags):
        draft.update(new.with_children(old.children) if same_children else new)


def _same_reading(left: ParsedFile, right: ParsedFile) -> bool:
    return (
        left.file.prolog == right.file.prolog
        and left.file.epilog == right.file.epilog
        and first_difference(left.root, right.root) is None
    )
