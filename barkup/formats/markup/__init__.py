"""barkup's own markup: a tree as HTML elements, one for each node, with attributes as `data-*`.

The usual layout has one element to a line and two spaces to a level. A file in that layout is
written from its tree alone, which keeps inverses small. In any other, each element keeps its own
characters, and `settle` changes no more of them than it must.
"""

import re
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, NamedTuple

from barkup.document.document import Document
from barkup.document.effects import Outcome
from barkup.document.format import TreeFormat
from barkup.document.issues import DocumentError, Violation, as_issues, unreadable
from barkup.document.nodes import Node
from barkup.document.syntax import Span, bad_source
from barkup.errors import BarkupError
from barkup.formats.markup.fidelity import losses
from barkup.formats.markup.spelling import (
    Spelling,
    Written,
    comment_lines,
    is_comment,
    markup_spans,
    markup_text,
    spelling_of,
)
from barkup.grammar.grammar import Grammar
from barkup.notation.values import TAG
from barkup.text.collector import collector_paused
from barkup.text.encoding import Encoding, detect_encoding, opening
from barkup.text.values import FORBIDDEN

if TYPE_CHECKING:
    from barkup.patch.draft import Draft
    from barkup.patch.policy import Policy

_RAW_TEXT_TAGS = frozenset(
    {"iframe", "noembed", "noframes", "noscript", "script", "style", "textarea", "title", "xmp"}
)
"""The tags in which a browser takes a comment for live text, so that no patch may bring one."""


class MarkupFile(NamedTuple):
    """The `Document.note` of a markup file: all that is known of it besides its nodes."""

    encoding: Encoding = Encoding()
    newline: str = "\n"
    closing_comments: tuple[str, ...] = ()
    """The text of each comment after the root."""
    tail: str = "\n"
    """All that follows the root as it is written, with the closing comments."""


class Markup(TreeFormat):
    """The format of a typed tree that is written as HTML elements. Reading it takes a grammar."""

    name = "markup"

    def sniff(self, data: bytes, grammar: Grammar) -> bool:
        return bool(grammar.types) and opening(data).startswith("<")

    def read(self, data: bytes, grammar: Grammar) -> Document:
        from barkup.formats.markup.reader import read_markup

        encoding = detect_encoding(data)
        try:
            text = encoding.decode(data)
        except BarkupError as error:
            raise unreadable("bad-encoding", str(error)) from None
        root, tail, comments = read_markup(text, grammar)
        newline = "\r\n" if text.partition("\n")[0].endswith("\r") else "\n"
        if markup_text(usual := _in_usual_layout(root), grammar, newline) + tail == text:
            root = usual
        file = MarkupFile(encoding, newline, comments, tail)
        return Document.from_root(root, data, grammar, self, file)

    def write(self, document: Document) -> str:
        if lost := list(losses(document, document.grammar)):
            raise DocumentError(*as_issues(document, lost))
        file = document.note or MarkupFile()
        return markup_text(document.root, document.grammar, file.newline) + file.tail

    @collector_paused()
    def spans(self, document: Document) -> dict[str, Span]:
        file, root = document.note or MarkupFile(), document.root
        spans = markup_spans(root, document.grammar, file.newline)
        spans[root.id] = Span(0, spans[root.id].end + len(file.tail))
        return spans

    def encode(self, document: Document) -> bytes:
        return (document.note or MarkupFile()).encoding.encode(self.write(document))

    def check(self, outcome: Outcome, policy: "Policy") -> Iterable[Violation]:
        return losses((new for _, new in outcome.versions() if new), outcome.after.grammar)

    def settle(self, draft: "Draft") -> None:
        if any(spelling_of(draft.node(each)).written for each in draft.touched if each in draft):
            from barkup.formats.markup.settle import Respeller

            Respeller(draft).run()

    def extras(self, node: Node) -> Any:
        tag, above, within, _ = spelling_of(node)
        if tag is None and not (above or within):
            return None
        return {"tag": tag, "above": list(above), "within": list(within)}

    def pack_source(self, node: Node) -> object:
        extras, written = self.extras(node), spelling_of(node).written
        return (extras or {}) | {"written": list(written)} if written else extras

    def unpack_source(self, node: Node, packed: Any) -> object:
        defaults: dict[str, object] = {"tag": None, "above": [], "within": [], "written": None}
        match defaults | packed if isinstance(packed, dict) and packed else None:
            case {"tag": str() | None as tag, "above": list(above), "within": list(within)} if (
                _can_be_tag(tag) and all(map(_can_be_comment, above + within))
            ):
                return Spelling(tag, tuple(above), tuple(within), _written(packed.get("written")))
        raise bad_source("a tag and two arrays of comments")


def laid_out(document: Document) -> MarkupFile:
    """Give the note that a markup document has once it is in the usual layout."""
    file: MarkupFile = document.note or MarkupFile()
    tail = comment_lines(file.closing_comments, "\n") + "\n"
    return file._replace(tail=tail.replace("\n", file.newline))


def _in_usual_layout(node: Node) -> Node:
    """Drop the characters that each element was written with, but keep its tag and comments."""
    tag, above, within, _ = node.source
    source = Spelling(tag, above, within) if tag or above or within else None
    children = tuple(map(_in_usual_layout, node.children))
    return Node(
        node.id, node.type, node.name, node.attributes, children, node.saved_id, source=source
    )


def _written(packed: object) -> Written | None:
    """Unpack an element's characters from a patch. Its tags are checked when the draft settles."""
    match packed:
        case None:
            return None
        case [str(lead), str(start), str(gap), str(end)] if (
            _is_blank(lead) and _is_blank(gap) and not FORBIDDEN.search(start)
        ):
            return Written(lead, start, gap, end)
    raise bad_source("an element's tags, and the space and comments around them")


def _is_blank(text: str) -> bool:
    """Tell whether a text holds only white space and harmless comments."""
    parts = re.split(r"(?s)<!--(.*?)-->", text)
    spaces, comments = parts[::2], parts[1::2]
    return not "".join(spaces).strip(" \t\n\r\f") and all(map(_can_be_comment, comments))


def _can_be_tag(tag: str | None) -> bool:
    return tag is None or (TAG.fullmatch(tag) is not None and tag.lower() not in _RAW_TEXT_TAGS)


def _can_be_comment(text: object) -> bool:
    return isinstance(text, str) and is_comment(text) and not FORBIDDEN.search(text)


MARKUP = Markup()
