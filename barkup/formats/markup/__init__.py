"""Markup: a tree as HTML elements, one for each node, with its attributes as `data-*`."""

from typing import Any, NamedTuple

from barkup.core.document import Document
from barkup.core.encoding import Encoding, detect_encoding
from barkup.core.errors import BarkupError
from barkup.core.format import Format, bad_source
from barkup.core.issues import unreadable
from barkup.core.nodes import Node
from barkup.core.rules import Rules
from barkup.core.treejson import opening
from barkup.formats.markup.spelling import TAG, Spelling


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

        file = document.note or MarkupFile()
        lines = [*markup_lines(document.root, document.grammar)]
        lines += comment_lines(file.closing_comments, "")
        return ("\n".join(lines) + "\n").replace("\n", file.newline)

    def encode(self, document: Document) -> bytes:
        return (document.note or MarkupFile()).encoding.encode(self.write(document))

    def pack_source(self, node: Node) -> Any:
        if not isinstance(node.source, Spelling):
            return None
        tag, above, within = node.source
        return {"tag": tag, "above": list(above), "within": list(within)}

    def unpack_source(self, node: Node, packed: Any) -> Any:
        match packed:
            case {"tag": str() | None as tag, "above": list(above), "within": list(within)} if (
                tag is None or TAG.fullmatch(tag)
            ) and all(isinstance(each, str) and "-->" not in each for each in above + within):
                return Spelling(tag, tuple(above), tuple(within))
        raise bad_source("a tag and two arrays of comments")


MARKUP = Markup()
