"""The protocol between the applier and a file format."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from barkup.core.issues import Issue, Refusal
from barkup.core.nodes import TEXT, Node

if TYPE_CHECKING:
    from barkup.core.changes import Change
    from barkup.core.document import Document
    from barkup.core.draft import Draft
    from barkup.core.policy import Policy
    from barkup.core.rules import Rules


class Format(ABC):
    """Reads and writes one kind of file. Only `sniff`, `read` and `write` have no default."""

    name: str

    native = True
    """Whether nodes hold text and get handles. Tree JSON and markup have names and ids instead."""

    @abstractmethod
    def sniff(self, data: bytes, grammar: "Rules") -> bool:
        """Whether this is such a file, even a broken one."""

    @abstractmethod
    def read(self, data: bytes, grammar: "Rules") -> "Document":
        """The whole document, or else a `DocumentError`."""

    def read_text(self, text: str, grammar: "Rules") -> "Document":
        """The same for a `str`. A format whose files declare their encoding overrides it."""
        return self.read(text.encode(errors="surrogatepass"), grammar)

    @abstractmethod
    def write(self, document: "Document") -> str: ...

    def encode(self, document: "Document") -> bytes:
        """The bytes of the file, in the encoding that it was read in."""
        return self.write(document).encode()

    def envelope(self, document: "Document") -> dict[str, object]:
        """The parts of the file that no patch can change, by name, for `diff` to compare."""
        return {}

    def adopt(self, node: Node, given_id: str | None) -> Node:
        """A new element as this format holds it. `given_id` is the id that the patch chose."""
        return node

    def holds_text(self, node: Node, draft: "Draft") -> bool:
        """Whether `set-text` makes sense here, as it does not in a list or an image."""
        return self.native

    def new_run(self, text: str, like: Node | None = None) -> Node:
        """A run of new words, styled like the run that they go into."""
        return Node("", TEXT, text=text, marks=like.marks if like else ())

    def slice_run(self, run: Node, start: int, end: int) -> Node:
        """Part of a run, spelled as it was in the file."""
        return self.new_run((run.text or "")[start:end], run)

    def wrap(self, content: Sequence[Node], wrapper: Node) -> Sequence[Node]:
        """What replaces `content` when `wrap-text` puts the empty element `wrapper` around it."""
        return [wrapper.with_children(tuple(content))]

    def settle(self, draft: "Draft") -> None:  # noqa: B027
        """Tidy the draft after the last operation: indent new elements, join runs.

        The nodes in `draft.verbatim` were put back as they once were, and must stay so.
        """

    def review(
        self, before: "Document", after: "Document", changes: Sequence["Change"], policy: "Policy"
    ) -> Iterable[Issue]:
        """Why the result must not be saved: it would read back otherwise, or is unsafe."""
        return ()

    def pack_source(self, node: Node) -> Any:
        """`node.source` as JSON, for an inverse patch. None if nothing in it needs restoring."""
        return node.source

    def unpack_source(self, node: Node, packed: Any) -> Any:
        """The opposite of `pack_source`. It comes from a patch, so check it."""
        return packed


def bad_source(expected: str) -> Refusal:
    return Refusal("malformed-node", f'A stored node\'s "source" must be {expected}.')
