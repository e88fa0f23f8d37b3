"""Markup: a tree as HTML elements, one for each node, with its attributes as `data-*`."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, NamedTuple

from barkup.errors import BarkupError
from barkup.formats.markup.fidelity import losses
from barkup.formats.markup.spelling import Spelling, is_comment
from barkup.grammar.grammar import Grammar
from barkup.model.document import Document
from barkup.model.effects import Outcome
from barkup.model.format import TreeFormat, bad_source
from barkup.model.issues import DocumentError, unreadable
from barkup.model.nodes import Node
from barkup.model.violations import Violation, as_issues
from barkup.notation.values import TAG
from barkup.text.encoding import Encoding, detect_encoding, opening
from barkup.text.values import FORBIDDEN

if TYPE_CHECKING:
    from barkup.patch.policy import Policy

_RAW_TEXT_TAGS = frozenset(
    {"iframe", "noembed", "noframes", "noscript", "script", "style", "textarea", "title", "xmp"}
)
"""Inside these a comment is live text to a browser, so no patch may bring one."""


class MarkupFile(NamedTuple):
    encoding: Encoding = Encoding()
    newline: str = "\n"
    closing_comments: tuple[str, ...] = ()


class Markup(TreeFormat):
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
        root, comments = read_markup(text.replace("\r\n", "\n"), grammar)
        newline = "\r\n" if text.partition("\n")[0].endswith("\r") else "\n"
        return Document.from_root(
            root, data, grammar, self, MarkupFile(encoding, newline, comments)
        )

    def write(self, document: Document) -> str:
        from barkup.formats.markup.writer import comment_lines, markup_lines

        if lost := list(losses(document, document.grammar)):
            raise DocumentError(*as_issues(document, lost))
        file = document.note or MarkupFile()
        lines = [*markup_lines(document.root, document.grammar)]
        lines += comment_lines(file.closing_comments, "")
        return ("\n".join(lines) + "\n").replace("\n", file.newline)

    def encode(self, document: Document) -> bytes:
        return (document.note or MarkupFile()).encoding.encode(self.write(document))

    def check(self, outcome: Outcome, policy: "Policy") -> Iterable[Violation]:
        return losses((new for _, new in outcome.versions() if new), outcome.after.grammar)

    def pack_source(self, node: Node) -> Any:
        if not isinstance(node.source, Spelling):
            return None
        tag, above, within = node.source
        return {"tag": tag, "above": list(above), "within": list(within)}

    def unpack_source(self, node: Node, packed: Any) -> Any:
        match packed:
            case {"tag": str() | None as tag, "above": list(above), "within": list(within)} if (
                _can_be_tag(tag) and all(map(_can_be_comment, above + within))
            ):
                return Spelling(tag, tuple(above), tuple(within))
        raise bad_source("a tag and two arrays of comments")


def _can_be_tag(tag: str | None) -> bool:
    return tag is None or (TAG.fullmatch(tag) is not None and tag.lower() not in _RAW_TEXT_TAGS)


def _can_be_comment(text: Any) -> bool:
    return isinstance(text, str) and is_comment(text) and not FORBIDDEN.search(text)


MARKUP = Markup()
