"""The part of a format that turns a file's bytes into nodes, and nodes back into bytes."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from barkup.document.issues import Refusal
from barkup.document.nodes import Node
from barkup.errors import BarkupError
from barkup.text.encoding import Encoding

if TYPE_CHECKING:
    from barkup.document.document import Document
    from barkup.document.effects import Outcome
    from barkup.grammar.grammar import Grammar


class Span(NamedTuple):
    """A stretch of a text, counted in characters. The character at `end` is not part of it."""

    start: int
    end: int


class Syntax(ABC):
    """How one kind of file is read and written, and where it stores ids.

    A reader keeps each node's spelling in `Node.source`, and what belongs to the file as a whole,
    such as its encoding, in `Document.note`. That is how untouched bytes survive a save.
    """

    name: str
    is_binary = False
    """Whether the file is not text. `write` then returns bytes."""

    @abstractmethod
    def sniff(self, data: bytes, grammar: "Grammar") -> bool:
        """Tell whether the data is a file of this kind, even a broken one."""

    @abstractmethod
    def read(self, data: bytes, grammar: "Grammar") -> "Document":
        """Read the whole file, or raise a `DocumentError`."""

    def read_text(self, text: str, grammar: "Grammar") -> "Document":
        """Read a file that is already decoded. Override this if files declare their encoding."""
        return self.read(text.encode(errors="surrogatepass"), grammar)

    @abstractmethod
    def write(self, document: "Document") -> str | bytes:
        """Write the file, as text or as bytes."""

    def encode(self, document: "Document") -> bytes:
        """Write the bytes of the file, in the encoding that it was read in."""
        written = self.write(document)
        return written.encode() if isinstance(written, str) else written

    def file_text(self, document: "Document") -> str:
        """Write the file as text, which a binary format cannot do."""
        written = self.write(document)
        if not isinstance(written, str):
            raise BarkupError(f"A file in the {self.name} format is not text. Use dump_bytes.")
        return written

    def spans(self, document: "Document") -> Mapping[str, Span] | None:
        """Give, by id, where each element stands in `file_text`, or None if that is not known.

        A span runs from the element's first character to its last, with its own markup (tags, a
        list marker, a key) but without the white space around it. It lies inside the span of its
        parent. The root's span is the whole file.
        """
        return None

    @property
    def is_edited_as_text(self) -> bool:
        """Whether a quoted edit changes the file's own text, as it does where `spans` are known."""
        return type(self).spans is not Syntax.spans

    has_plain_sources = True
    """Whether each `source` is a value of its own, and does not point into the file's text."""

    def file_encoding(self, document: "Document") -> Encoding:
        """Give the encoding to save an edited text in: the `encoding` of the note, or UTF-8."""
        return getattr(document.note, "encoding", Encoding())

    def spelled(self, text: str, document: "Document") -> str:
        """Respell any character of new text that the file's encoding lacks, if the syntax can."""
        return text

    def after_renaming(self, document: "Document", earlier: "Document") -> None:  # noqa: B027
        """Update the `note` of a file that was read again, once its nodes have their old ids."""

    def to_dict(self, document: "Document") -> Any:
        """Give the JSON data that `Document.to_dict` returns."""
        return document.to_tree()

    # What inverses and diffs need in order to restore the exact bytes.

    def envelope(self, document: "Document") -> dict[str, object]:
        """Name the parts of the file that lie outside its nodes, so that a diff can report them."""
        return {}

    def pack_source(self, node: Node) -> object:
        """Give `node.source` as JSON, or None if the node's fields alone give the same bytes."""
        return node.source

    def unpack_source(self, node: Node, packed: object) -> object:
        """Turn what `pack_source` gave back into a source. It comes from a patch, so check it."""
        return packed

    def extras(self, node: Node) -> Any:
        """Give the part of a node's source that a diff must carry over, as JSON."""
        return self.pack_source(node)

    def guessed_encoding(self, document: "Document") -> str | None:
        """Name an encoding that only the content reveals. An edit may hide it from a reader."""
        return None

    def note_in(self, encoding: str, document: "Document") -> object:
        """Give the document's `note` with that encoding back, if this changes none of its bytes."""
        return document.note

    def file_before(self, outcome: "Outcome") -> dict[str, object] | None:
        """Give, as JSON, what an inverse needs beside the nodes, such as compressed bytes."""
        return None

    def note_after_undo(self, file: object, present: "Document", root: Node) -> object:
        """Give the `note` that goes with `root` once an undo has brought `file_before` along."""
        return present.note

    # Ids.

    saves_ids = False
    """Whether every node stores its id, in `Node.saved_id`, so that a new node gets a fresh one."""
    id_keys: Sequence[str] = ()
    """The attributes in which a node may store an id, in a format without `saves_ids`."""
    numbers_in_order = False
    """Whether handles are numbered in document order, so that a saved file's can be foreseen."""
    skips_handles = False
    """Whether a node still uses up a handle if it stores its id under a key other than "id"."""

    def adopt(self, node: Node, given_id: str | None) -> Node:
        """Give a new element as this format holds it. `given_id` is the id that the patch chose."""
        return node

    def may_share_id(self, type_name: str, document: "Document") -> bool:
        """Tell whether nodes of a type may share an id, since theirs is a reference or scoped."""
        return False

    def id_scope(self, node: Node, document: "Document") -> Hashable | None:
        """Name the scope in which a node's stored id is unique. None means it is a reference."""
        return ""


def bad_source(expected: str) -> Refusal:
    """Make the refusal for a packed source that barkup did not write."""
    return Refusal("malformed-node", f'A stored node\'s "source" must be {expected}.')
