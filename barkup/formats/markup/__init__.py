"""Markup: a tree as HTML elements, one for each node, with its attributes as `data-*`."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from barkup.core.changes import Change
from barkup.core.document import Document
from barkup.core.encoding import Encoding, detect_encoding
from barkup.core.errors import BarkupError
from barkup.core.format import Format, bad_source
from barkup.core.issues import DocumentError, Issue, unreadable
from barkup.core.nodes import Node, walk
from barkup.core.rules import Rules
from barkup.core.treejson import opening
from barkup.core.validation import Causes, as_issues
from barkup.core.values import FORBIDDEN
from barkup.formats.markup.fidelity import losses
from barkup.formats.markup.spelling import TAG, Spelling, is_comment

if TYPE_CHECKING:
    from barkup.core.policy import Policy

_RAW_TEXT_TAGS = frozenset(
    {"iframe", "noembed", "noframes", "noscript", "script", "style", "textarea", "title", "xmp"}
)
"""Inside these a comment is live text to a browser, so no patch may bring one."""


class MarkupFile(NamedTuple):
    encoding: Encoding = Encoding()
    newline: str = "\n"
    closing_comments: tuple[str, ...] = ()


class Markup(Format):
    name = "markup"
    native = False

    def sniff(self, data: bytes, grammar: Rules) -> bool:
        return bool(grammar.types) and opening(data).startswith("<")

    def read(self, data: bytes, grammar: Rules) -> Document:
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

    def review(
        self, before: Document, after: Document, changes: Sequence[Change], policy: "Policy"
    ) -> Iterable[Issue]:
        written = {change.node_id for change in changes}
        for change in changes:
            if isinstance(change.after, Node):
                written.update(node.id for node in walk(change.after))
        lost = list(losses(filter(None, map(after.find, written)), after.grammar))
        return as_issues(after, lost, Causes(changes)) if lost else ()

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
