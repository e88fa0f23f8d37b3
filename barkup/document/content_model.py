"""The part of a format that says how its nodes hold words, formatting and values."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

from barkup.document.nodes import TEXT, Node

if TYPE_CHECKING:
    from barkup.document.document import Document
    from barkup.patch.draft import Draft

HTML_INLINE = frozenset(
    {"a", "abbr", "acronym", "b", "bdi", "bdo", "big", "br", "cite", "code", "data", "del", "dfn"}
    | {"em", "font", "i", "img", "input", "ins", "kbd", "label", "mark", "q", "rp", "rt", "ruby"}
    | {"s", "samp", "small", "span", "strike", "strong", "sub", "sup", "time", "tt", "u", "var"}
    | {"wbr"}
)


class ExampleWords(NamedTuple):
    """An attribute with its value, a new node, and two types, for the examples in a prompt."""

    key: str
    value: object
    node: dict[str, Any]
    inline: str = ""
    other_type: str = ""


class ContentModel:
    """What a format's nodes can hold. Operations and views ask this, and never a format's name.

    Words are held in runs: children that have `text` and no id. Formatting is either an element
    around runs, as in HTML, or a mark on each run, as in rich-text editors.
    """

    has_text = True
    """Whether nodes hold runs. If not, all content is in attributes."""
    has_names = False
    """Whether a node can have a `name` beside its attributes."""
    has_any_key = False
    """Whether attributes are free data: a key may be any string, and null is a value."""
    has_marks = False
    """Whether formatting is a mark on a run, rather than an element around it."""
    has_layout = False
    """Whether line wraps, and the white space between blocks, are only layout."""
    string_values = False
    """Whether every attribute's value is a string."""
    takes_only_quotes = False
    """Whether `replace` is the only operation, because the nodes are mere stretches of text."""

    inline_types: Collection[str] = HTML_INLINE
    """The types of element that stand among words. Any that a document has there count too."""
    paragraph_types: Collection[str] = ("p", "para", "paragraph", "simpara")
    row_types: Collection[str] = (
        *("tr", "row", "tableRow", "table_row"),
        *("sthead", "strow", "chhead", "chrow"),
    )
    """The types of a table's rows, whose child elements are the cells."""
    type_synonyms: Mapping[str, str] = {}
    """Other names by which a patch may call a type, such as `b` for `strong`."""

    caveat = ""
    """A note for the result of every edit, if the format cannot check what the edit wrote."""
    guide = ""
    """What a prompt must say about the format's nodes that a view does not show."""
    example_words: ExampleWords | None = None
    """The words of a prompt's examples. Without them, they are taken from the document."""

    def member(self, node_id: str, key: str, draft: "Draft") -> tuple[Node, object] | None:
        """Find the child that a patch may treat as the attribute `key`, and give its value too."""
        return None

    def holds_text(self, node: Node, draft: "Draft") -> bool:
        """Tell whether a node can hold words directly, as a list or an image cannot."""
        return self.has_text

    def text_keys(self, node: Node) -> Iterable[str]:
        """List the attributes whose strings count as the node's words, beside any runs."""
        return () if self.has_text else node.attributes

    def hides(self, node: Node, key: str) -> bool:
        """Tell whether views leave out an attribute, since it says nothing or is far too long."""
        return False

    def cited(self, request: str, document: "Document") -> Sequence[str]:
        """List the ids of the nodes that some words name by a printed number, as "5.2" does."""
        return ()

    def keeps_space(self, node: Node) -> bool | None:
        """Tell whether white space in a node is content, as in `pre`. None defers to its parent."""
        return None

    def new_run(self, text: str, like: Node | None = None) -> Node:
        """Make a run of new words, styled like the run that they go into."""
        return Node("", TEXT, text=text, marks=like.marks if like else ())

    def slice_run(self, run: Node, start: int, end: int) -> Node:
        """Give part of a run, spelled as it was in the file."""
        return self.new_run((run.text or "")[start:end], run)

    def split_run(self, run: Node, cuts: Sequence[int]) -> list[Node]:
        """Give the parts of a run between each two `cuts`.

        Override this in a format where `slice_run` has to read the whole run for each part.
        """
        return [self.slice_run(run, start, end) for start, end in pairwise(cuts)]

    def wrap(self, content: Sequence[Node], wrapper: Node) -> Sequence[Node]:
        """Give what replaces `content` when `wrap-text` puts the empty `wrapper` around it."""
        return [wrapper.with_children(tuple(content))]

    def is_mark(self, type_name: str, document: "Document") -> bool:
        """Tell whether a tag of this name in a patch's markup is a mark, and not an element."""
        return False

    def with_mark(self, marks: Sequence[Node], new: Node, document: "Document") -> Sequence[Node]:
        """Give the marks of a run once it has one more, in the order in which they are stored."""
        return (*(mark for mark in marks if mark.type != new.type), new)


def is_space_kept(format: ContentModel, lineage: Iterable[Node]) -> bool:
    """Tell whether white space is content in a node, given that node and then its ancestors."""
    verdicts = map(format.keeps_space, lineage)
    return next((verdict for verdict in verdicts if verdict is not None), False)
