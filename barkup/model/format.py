"""The protocol between the applier and a file format."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, Any

from barkup.errors import BarkupError
from barkup.model.changes import Change
from barkup.model.effects import Outcome
from barkup.model.issues import Issue, Refusal
from barkup.model.nodes import TEXT, Node, first_difference
from barkup.model.violations import Violation
from barkup.text.wording import quote

if TYPE_CHECKING:
    from barkup.grammar.grammar import Grammar
    from barkup.model.document import Document
    from barkup.patch.draft import Draft
    from barkup.patch.policy import Policy

HTML_INLINE = frozenset(
    {"a", "abbr", "acronym", "b", "bdi", "bdo", "big", "br", "cite", "code", "data", "del", "dfn"}
    | {"em", "font", "i", "img", "input", "ins", "kbd", "label", "mark", "q", "rp", "rt", "ruby"}
    | {"s", "samp", "small", "span", "strike", "strong", "sub", "sup", "time", "tt", "u", "var"}
    | {"wbr"}
)


class Format(ABC):
    """Reads and writes one kind of file. Only `sniff`, `read` and `write` have no default."""

    name: str

    # What it can do. The rest of barkup asks these, and never a format's name.

    has_text = True
    """Whether nodes hold runs of words. If not, views show nodes as barkup's markup does."""
    has_names = False
    has_any_key = False
    """Whether attributes are free data: a key may be any string, and null is a value."""
    has_marks = False
    """Whether formatting is a mark on a run, rather than an element around it."""
    has_layout = False
    """Whether line wraps, and the white space between blocks, are only layout."""
    string_values = False
    """Whether every attribute's value is a string."""
    saves_ids = False
    """Whether an id is stored as `Node.saved_id`, so that each new node gets a fresh one."""
    id_keys: Sequence[str] = ()
    """Otherwise, the attributes in which an id may be stored."""
    numbers_in_order = False
    """Whether it numbers handles in document order, so that a saved file's can be foreseen."""
    skips_handles = False
    """Whether that count includes a node whose id is stored under another key than "id"."""
    inline_types: Collection[str] = HTML_INLINE
    """The elements that stand among words. One that a document has there counts as well."""
    paragraph_types: Collection[str] = ("p", "para", "paragraph", "simpara")
    row_types: Collection[str] = (
        *("tr", "row", "tableRow", "table_row"),
        *("sthead", "strow", "chhead", "chrow"),
    )
    """The rows of a table, whose elements are its cells."""
    type_synonyms: Mapping[str, str] = {}
    """Other names by which a patch may call a type, such as `b` for `strong`."""
    guide = ""
    """What a prompt must say about its nodes that a view does not show."""
    example_words: tuple[str, object, dict[str, Any], str, str] | None = None
    """For a prompt's examples: a key, its value, a new node, an inline type and a heading's."""

    def __init_subclass__(cls) -> None:
        # The first release had this one flag for all of them.
        if not cls.__dict__.get("native", True):
            cls.has_text, cls.has_names, cls.saves_ids = False, True, True

    @property
    def native(self) -> bool:
        """The first release's name for `has_text`."""
        return self.has_text

    # Bytes to a document and back.

    @abstractmethod
    def sniff(self, data: bytes, grammar: "Grammar") -> bool:
        """Whether this is such a file, even a broken one."""

    @abstractmethod
    def read(self, data: bytes, grammar: "Grammar") -> "Document":
        """The whole document, or else a `DocumentError`."""

    def read_text(self, text: str, grammar: "Grammar") -> "Document":
        """The same for a `str`. A format whose files declare their encoding overrides it."""
        return self.read(text.encode(errors="surrogatepass"), grammar)

    @abstractmethod
    def write(self, document: "Document") -> str: ...

    def encode(self, document: "Document") -> bytes:
        """The bytes of the file, in the encoding that it was read in."""
        return self.write(document).encode()

    def to_dict(self, document: "Document") -> Any:
        """What `Document.to_dict` gives."""
        return document.to_tree()

    def envelope(self, document: "Document") -> dict[str, object]:
        """The parts of the file that no patch can change, by name, for `diff` to compare."""
        return {}

    def pack_source(self, node: Node) -> object:
        """`node.source` as JSON, for an inverse. None if its fields alone give the same bytes."""
        return node.source

    def unpack_source(self, node: Node, packed: object) -> object:
        """The opposite of `pack_source`. It comes from a patch, so check it."""
        return packed

    def extras(self, node: Node) -> Any:
        """What `diff` must carry over of a node's source, as JSON. By default, all of it."""
        return self.pack_source(node)

    def guessed_encoding(self, document: "Document") -> str | None:
        """An encoding that only the content reveals. An edit may hide it, so undo names it."""
        return None

    def note_in(self, encoding: str, document: "Document") -> object:
        """The document's `note` with that encoding back, if this changes none of its bytes."""
        return document.note

    def undoes_plainly(self, outcome: Outcome, old: Node, new: Node | None) -> bool:
        """Whether ordinary operations give a touched node of a tree its old bytes back."""
        return self.pack_source(old) is None

    # New nodes and their ids.

    def adopt(self, node: Node, given_id: str | None) -> Node:
        """A new element as this format holds it. `given_id` is the id that the patch chose."""
        return node

    def may_share_id(self, type_name: str, document: "Document") -> bool:
        """Whether such a node's id is a reference, or is scoped, so that another may have it."""
        return False

    def id_scope(self, node: Node, document: "Document") -> Hashable | None:
        """Within what the node's stored id must be unique. None if it is only a reference."""
        return ""

    def member(self, node_id: str, key: str, draft: "Draft") -> tuple[Node, object] | None:
        """The child that a patch may treat as the attribute `key`, and its value as one."""
        return None

    # Words and their formatting.

    def holds_text(self, node: Node, draft: "Draft") -> bool:
        """Whether `set-text` makes sense here, as it does not in a list or an image."""
        return self.has_text

    def text_keys(self, node: Node) -> Iterable[str]:
        """The attributes whose strings `replace-text` searches, when no run holds the words."""
        return () if self.has_text else node.attributes

    def hides(self, node: Node, key: str) -> bool:
        """Whether views leave an attribute out, as one that says nothing or is far too long."""
        return False

    def keeps_space(self, node: Node) -> bool | None:
        """Whether its white space is content, as in `pre`. None leaves that to its parent."""
        return None

    def new_run(self, text: str, like: Node | None = None) -> Node:
        """A run of new words, styled like the run that they go into."""
        return Node("", TEXT, text=text, marks=like.marks if like else ())

    def slice_run(self, run: Node, start: int, end: int) -> Node:
        """Part of a run, spelled as it was in the file."""
        return self.new_run((run.text or "")[start:end], run)

    def split_run(self, run: Node, cuts: Sequence[int]) -> list[Node]:
        """The slice between each two `cuts`. Override it if one slice costs the whole run."""
        return [self.slice_run(run, start, end) for start, end in pairwise(cuts)]

    def wrap(self, content: Sequence[Node], wrapper: Node) -> Sequence[Node]:
        """What replaces `content` when `wrap-text` puts the empty element `wrapper` around it."""
        return [wrapper.with_children(tuple(content))]

    def is_mark(self, type_name: str, document: "Document") -> bool:
        """Whether a tag of this name in a patch's markup is a mark, and not an element."""
        return False

    def with_mark(self, marks: Sequence[Node], new: Node, document: "Document") -> Sequence[Node]:
        """The marks of a run once it has one more, in the order in which they are stored."""
        return (*(mark for mark in marks if mark.type != new.type), new)

    # After the last operation.

    def settle(self, draft: "Draft") -> None:  # noqa: B027
        """Tidy the draft: indent new elements, join runs, bring each changed `source` up to date.

        The nodes in `draft.verbatim` were put back as they once were, and must stay so.
        """

    def check(self, outcome: Outcome, policy: "Policy") -> Iterable[Violation | Issue]:
        """`review` with the patch's effects at hand. The applier finds each violation's cause."""
        return self.review(outcome.before, outcome.after, outcome.changes, policy)

    def review(
        self, before: "Document", after: "Document", changes: Sequence[Change], policy: "Policy"
    ) -> Iterable[Issue]:
        """Why the result must not be saved. By default: it would read back as another tree."""
        fault = self.misreading(after)
        # A format that cannot read back even what it has just read is no fault of the patch's.
        if fault is None or self.misreading(before):
            return ()
        place = after.path(fault.node_id), fault.node_id
        return [Issue(fault.code, fault.reason, fault.message, *place, hint=fault.hint)]

    def misreading(self, document: "Document") -> Violation | None:
        """Where a document differs once it has been written and read again, all of it."""
        node, cause = document.root, "would read back as something else"
        try:
            again = self.read(self.encode(document), document.grammar)
        except (BarkupError, ValueError, TypeError, LookupError) as error:
            cause = f"could not be saved and read again ({quote(str(error))})"
        else:
            if (differing := first_difference(document.root, again.root)) is None:
                return None
            node = differing
        message = f"In the {self.name} format, this {quote(node.type)} {cause}."
        return Violation("invalid-child", "reads-back-otherwise", message, node.id)

    def warnings(self, outcome: Outcome) -> Iterable[Violation]:
        """What only this format can tell may not be what was meant. Each has the code `warning`."""
        return ()


class TreeFormat(Format):
    """Typed nodes with ids, names and attributes, and no text."""

    has_text, has_names, saves_ids = False, True, True


def bad_source(expected: str) -> Refusal:
    return Refusal("malformed-node", f'A stored node\'s "source" must be {expected}.')
