"""HTML's names for the types of a format that is not text, such as an editor's JSON.

A model knows HTML, and does not know that one editor's `{"type": "heading", "level": 2}` is
another's `{"type": "block", "style": "h2"}`. So it is shown `h2`, and may write `h2`.
"""

from collections.abc import Collection, Container, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from barkup.document.content_model import ContentModel
from barkup.document.nodes import NO_ATTRIBUTES, Node

if TYPE_CHECKING:
    from barkup.document.document import Document

LEFT_OUT = "…"
"""What a view shows in place of a value, or of the rest of one."""
_SYNONYMS = {"b": "strong", "i": "em"}


class HtmlName(NamedTuple):
    """One tag of HTML, and the type of node or mark that it stands for."""

    tag: str
    type: str
    implied: Mapping[str, object] = NO_ATTRIBUTES
    """The attributes that a node must have to go by this tag, such as the level of an `h2`."""
    defaults: Mapping[str, object] = NO_ATTRIBUTES
    """The values that the tag means for attributes that it does not give."""
    keys: Mapping[str, str] = NO_ATTRIBUTES
    """For an attribute of HTML, such as `href`, the key under which the format stores it."""
    within: str = ""
    """For an item of a list that is no node of its own, the tag that is shown around the list."""
    has_paragraphs: bool = False
    """Whether the node keeps its words in paragraphs. A lone one is then shown without its tag."""


def html_names(**types: str) -> list[HtmlName]:
    """List names that are nothing but a tag and a type, as in `html_names(p="paragraph")`."""
    return [HtmlName(tag, type_name) for tag, type_name in types.items()]


def heading_names(type_name: str, key: str, spelling: str | None = None) -> list[HtmlName]:
    """List `h1` to `h6` for a type with its level under `key`, as a number or spelt as `h{}`."""
    return [
        HtmlName(f"h{level}", type_name, {key: spelling.format(level) if spelling else level})
        for level in range(1, 7)
    ]


class HtmlNames:
    """The names that hold in one document, where each tag has one meaning."""

    def __init__(self, names: Iterable[HtmlName], in_use: Container[str] = ()) -> None:
        """Choose each tag's meaning: the first name whose type is `in_use`, or else the first."""
        self._by_tag: dict[tuple[str, str], HtmlName] = {}
        self._by_type: dict[str, list[HtmlName]] = {}
        for name in sorted(names, key=lambda name: name.type not in in_use):
            # A type of the document's own that is spelt like a tag keeps that spelling to itself.
            is_taken = name.tag in in_use and name.type != name.tag
            if not is_taken and (name.tag, name.within) not in self._by_tag:
                self._by_tag[name.tag, name.within] = name
                self._by_type.setdefault(name.type, []).append(name)
        self._in_use = in_use
        self.flat_lists = {within for _, within in self._by_tag if within}
        """The tags of the lists that are no nodes of their own."""
        self.has_line_feeds = bool(self._by_tag) and "br" not in in_use and not self.meaning("br")
        """Whether `br` stands for a line feed in the words, since no node does."""

    def is_free(self, tag: str) -> bool:
        """Tell whether a tag is not also one of the document's own types."""
        return tag not in self._in_use

    def __bool__(self) -> bool:
        return bool(self._by_tag)

    def of(self, node: Node) -> HtmlName | None:
        """Give the first name that fits a node or a mark."""
        for name in self._by_type.get(node.type, ()):
            if not name.implied or name.implied.items() <= node.attributes.items():
                return name
        return None

    def meaning(self, tag: str, within: str = "") -> HtmlName | None:
        """Give what a tag stands for. `within` is the flat list that it is in, if any."""
        if self.is_free(tag):
            tag = _SYNONYMS.get(tag, tag)
        by_tag = self._by_tag
        return by_tag.get((tag, within)) or by_tag.get((tag, "")) or by_tag.get((tag, "ul"))


class ShownAsHtml(ContentModel):
    """What a format declares about the view through which it is quoted. All of it is optional."""

    html_names: Sequence[HtmlName] = ()
    """HTML's names for the format's types. A type without one is shown under its own."""
    hidden_marks: Collection[str] = ()
    """The types of mark that the view leaves out. Words keep them through any edit."""
    raw_types: Collection[str] = ()
    """The types whose text is source code, which is shown on lines of its own and not escaped."""
    elided_keys: Mapping[str, Sequence[str]] = {}
    """The attributes whose values are never shown, each with those that go when it is removed."""
    code_characters: Mapping[str, str] = {}
    """The types of element that stand for a character of a `pre`, such as its line breaks."""
    level_key: str | None = None
    """The attribute in which the item of a flat list stores how deep it is, counting from 1."""
    sublists_apart = False
    """Whether a list in an item is stored in an item of its own, which follows that one."""
    nests_blocks = False
    """Whether a block may hold words and then other blocks."""

    def names_in(self, document: "Document") -> HtmlNames:
        """Choose among `html_names` for one document."""
        return HtmlNames(self.html_names)

    def is_nested(self, node: Node) -> bool:
        """Tell whether a node is a block that follows its parent's words, as a sublist does."""
        return False

    def is_string(self, type_name: str, key: str) -> bool:
        """Tell whether an attribute is a string even if its text in a tag looks like a number."""
        return False

    def is_noise(self, node: Node, key: str, document: "Document") -> bool:
        """Tell whether the view leaves out an attribute, because it has its default, say."""
        return False


_UNDECLARED = ShownAsHtml()


def shown_as_html(format: ContentModel) -> ShownAsHtml:
    """Give what a format declares about its view, which may be nothing."""
    return format if isinstance(format, ShownAsHtml) else _UNDECLARED
