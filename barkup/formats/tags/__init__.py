"""What XML and HTML share: each node keeps its spelling, and a file is those put end to end."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from barkup.errors import BarkupError
from barkup.formats import scripts
from barkup.formats.edits import Edit, edits_of
from barkup.formats.tags.file import SUPERSETS, Reading, TagFile, decoded
from barkup.formats.tags.runs import VERBATIM, Escaping, text_run
from barkup.formats.tags.spelling import Tags, value_text, written
from barkup.grammar.grammar import Grammar
from barkup.model.document import Document
from barkup.model.effects import Outcome
from barkup.model.format import Format, bad_source
from barkup.model.handles import HANDLE, handles
from barkup.model.issues import unreadable
from barkup.model.nodes import Node, same_fields
from barkup.model.violations import Violation
from barkup.text.collector import collector_paused
from barkup.text.encoding import Encoding
from barkup.text.values import kind_of
from barkup.text.wording import quote

if TYPE_CHECKING:
    from barkup.patch.draft import Draft
    from barkup.patch.policy import Policy

ID_KEYS = ("xml:id", "id")
_MARK = "\ufeff"


class TagFormat(Format):
    has_layout = string_values = True
    id_keys = ID_KEYS
    escapings: Sequence[Escaping]
    """The ways in which this format spells text, besides verbatim."""

    @abstractmethod
    def encoding_of(self, data: bytes) -> Encoding: ...

    @abstractmethod
    def encoding_of_text(self, text: str) -> Encoding: ...

    @abstractmethod
    def parse(self, text: str, encoding: Encoding, spare: Iterator[str]) -> Reading:
        """Each element has its stored id. One without may be given the next `spare` handle."""

    @abstractmethod
    def misreadings(self, edits: Sequence[Edit], outcome: Outcome) -> Iterable[Violation]:
        """Why the patched document would not read back as it is."""

    @abstractmethod
    def hazards(self, edit: Edit) -> Iterable[scripts.Hazard]: ...

    @collector_paused()
    def read(self, data: bytes, grammar: Grammar) -> Document:
        encoding = self.encoding_of(data)
        reading = self.parse(decoded(data, encoding), encoding, handles(data))
        return self._document(reading, data, grammar)

    @collector_paused()
    def read_text(self, text: str, grammar: Grammar) -> Document:
        encoding, body = self.encoding_of_text(text), text.removeprefix(_MARK)
        data = encoding.mark + body.encode(encoding.codec, "xmlcharrefreplace")
        saved = decoded(data, encoding)
        reading = self.parse(saved, encoding, handles(data))
        if saved != body and not _same_reading(reading, self.parse(body, encoding, handles(data))):
            message = f"The text declares {encoding.codec}, which lacks some of its characters."
            raise unreadable("bad-encoding", message)
        file = replace(reading.file, text_mark=_MARK * text.startswith(_MARK))
        return self._document(reading._replace(file=file), data, grammar)

    def _document(self, reading: Reading, data: bytes, grammar: Grammar) -> Document:
        root, file, index = reading
        if index is None:
            return Document.from_root(root, data, grammar, self, file)
        return Document(root, grammar, self, file, index=index)

    def write(self, document: Document) -> str:
        file = document.note
        if not isinstance(file, TagFile):
            raise BarkupError(f"Only a document that was read as {self.name} can be saved as it.")
        return f"{file.text_mark}{file.prolog}{written(document.root)}{file.epilog}"

    def encode(self, document: Document) -> bytes:
        text = self.write(document).removeprefix(document.note.text_mark)
        encoding: Encoding = document.note.encoding
        # A schema sees a patched document before `review` has refused what the encoding lacks.
        return encoding.mark + text.encode(encoding.codec, "xmlcharrefreplace")

    def envelope(self, document: Document) -> dict[str, object]:
        file: TagFile = document.note
        return {
            "what comes before the root element": file.prolog,
            "what comes after the root element": file.epilog,
            "their byte order marks": file.encoding.mark,
        }

    def adopt(self, node: Node, given_id: str | None) -> Node:
        if not given_id or HANDLE.fullmatch(given_id) or node.attributes.keys() & ID_KEYS:
            return node
        return node.with_attributes({"id": given_id, **node.attributes})

    def slice_run(self, run: Node, start: int, end: int) -> Node:
        text, raw = run.text or "", run.source
        fitting = (each for each in (VERBATIM, *self.escapings) if raw and each.read(raw) == text)
        escaping = next(fitting, None)
        return text_run(text[start:end], escaping and escaping.cut(raw, start, end))

    def check(self, outcome: Outcome, policy: "Policy") -> list[Violation]:
        edits = edits_of(outcome)
        found = [violation for edit in edits for violation in _non_strings(edit)]
        if edits and not found:
            found = list(self.misreadings(edits, outcome))
            if not policy.allow_scripts:
                found += scripts.added(outcome, self.hazards)
        return found

    def misdecodings(
        self, edits: Sequence[Edit], before: Document, after: Document
    ) -> Iterator[Violation]:
        """Without a byte order mark, a file's encoding is told from what an edit can change."""
        encoding = after.note.encoding
        if encoding.mark or self._decodes_alike(after) or not self._decodes_alike(before):
            return
        message = f"The file is saved as {encoding.codec}, but would be read in another encoding."
        hint = "Leave its first characters, and any declaration of its encoding, as they are."
        metas = [edit for edit in edits if edit.node.type == "meta"]
        edit, code = (metas[0], "invalid-attribute-value") if metas else (edits[-1], "invalid-text")
        yield edit.violation(code, "reads-back-otherwise", message, hint)

    def _decodes_alike(self, document: Document) -> bool:
        data, written_in = self.encode(document), document.note.encoding.codec
        codec, mark = self.encoding_of(data)
        if not mark and written_in in (codec, SUPERSETS.get(codec)):
            return True
        return data[len(mark) :].decode(codec, "replace") == data.decode(written_in, "replace")

    def pack_source(self, node: Node) -> Any:
        return list(node.source) if isinstance(node.source, Tags) else node.source

    def unpack_source(self, node: Node, packed: Any) -> Any:
        """Only its shape is checked here. `settle` respells whatever disagrees with the node."""
        match packed:
            case [str(start), str(end)] if node.text is None:
                return Tags(start, end)
            case str() if node.text is not None:
                return packed
        raise bad_source("the two tags of an element, or the spelling of a run")


def _non_strings(edit: Edit) -> Iterator[Violation]:
    for key in edit.new_attributes():
        if not isinstance(value := edit.node.attributes[key], str):
            message = f"The attribute {quote(key)} must be a string, not {kind_of(value)}."
            hint = "Give its text in quotes. To clear an attribute, use remove-attribute."
            yield edit.violation("invalid-attribute-value", "wrong-type", message, hint, key)


def touched_ids(draft: "Draft") -> list[str]:
    """The elements to settle, parents first."""
    present = [node_id for node_id in draft.touched if node_id in draft]
    return sorted(present, key=lambda node_id: (draft.depth(node_id), node_id))


def with_numbers_as_text(node: Node) -> Node:
    numbers = {
        key: value_text(value)
        for key, value in node.attributes.items()
        if not isinstance(value, str) and kind_of(value) == "a number"
    }
    return node.with_attributes(node.attributes | numbers) if numbers else node


def store(draft: "Draft", old: Node, new: Node) -> None:
    """Leave a node that settling did not change as the very same object."""
    if new[:4] != old[:4] or new.source != old.source or not _same_children(old, new):
        draft.update(new)


def _same_children(old: Node, new: Node) -> bool:
    return list(map(id, old.children)) == list(map(id, new.children))


def _same_reading(left: Reading, right: Reading) -> bool:
    def same(one: Node, other: Node) -> bool:
        return (
            same_fields(one, other)
            and len(one.children) == len(other.children)
            and all(map(same, one.children, other.children))
        )

    return left.file == right.file and same(left.root, right.root)
