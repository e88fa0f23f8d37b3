"""Plain text as a row of paragraphs, and what the other formats of this package share with it."""

import re
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, NamedTuple

from barkup import limits
from barkup.document.document import Document
from barkup.document.effects import Outcome
from barkup.document.format import Format
from barkup.document.index import too_large
from barkup.document.issues import Issue, Violation, unreadable
from barkup.document.nodes import TEXT, Node, text_of
from barkup.document.syntax import Span
from barkup.formats import pairs
from barkup.formats.files import text_in
from barkup.formats.signs import binary_kind
from barkup.grammar.grammar import Grammar
from barkup.text.encoding import Encoding, detect_encoding

if TYPE_CHECKING:
    from barkup.patch.policy import Policy

FILE, PARAGRAPH = "file", "paragraph"
_LINE = r"\S[^\r\n]*+"
_MOST_LINES = 40
"""A longer paragraph is cut, so that a file with no blank lines can still be shown in part."""
_PARAGRAPH = re.compile(rf"{_LINE}(?:(?:\r\n?|\n)[^\S\r\n]*+{_LINE}){{0,{_MOST_LINES - 1}}}")


class TextFile(NamedTuple):
    """What a document keeps about its file as a whole, in `Document.note`."""

    encoding: Encoding
    value: object = None
    """The data that a program would read from the file, if barkup can read it."""


class PlainText(Format):
    """Any text. Its syntax is unknown, so only the blocks of a template can be checked."""

    name = "text"
    takes_only_quotes = True
    inline_types = row_types = ()
    caveat = "This file is edited as plain text, so its syntax was not checked."

    def sniff(self, data: bytes, grammar: Grammar) -> bool:
        return binary_kind(data) is None

    def read(self, data: bytes, grammar: Grammar) -> Document:
        encoding = detect_encoding(data)
        text = text_in(data, encoding)
        if "\0" in text:
            raise unreadable("unknown-format", "This is a binary file, which barkup cannot edit.")
        note = TextFile(encoding, self.value_in(text))
        root = Node("", FILE, children=tuple(self.nodes_in(text)))
        document = Document.from_root(root, data, grammar, self, note)
        if len(document) > limits.NODES:
            raise too_large(len(document))
        return document

    def value_in(self, text: str) -> object:
        """Parse a file's text, or raise a `DocumentError`. Plain text has no value."""
        return None

    def nodes_in(self, text: str) -> Iterator[Node]:
        """Cut a file's text into elements, and runs for the white space between them."""
        return paragraphs(text)

    def write(self, document: Document) -> str:
        return text_of(document.root)

    def encode(self, document: Document) -> bytes:
        file: TextFile = document.note
        return file.encoding.encode(self.write(document))

    def envelope(self, document: Document) -> dict[str, object]:
        return {"encoding": document.note.encoding}

    def spans(self, document: Document) -> dict[str, Span]:
        spans: dict[str, Span] = {}

        def end_of(node: Node, start: int) -> int:
            end = start
            for child in node.children:
                end = end_of(child, end) if child.text is None else end + len(child.text)
            spans[node.id] = Span(start, end)
            return end

        end_of(document.root, 0)
        return spans

    def keeps_space(self, node: Node) -> bool:
        return True

    def check(self, outcome: Outcome, policy: "Policy") -> Iterable[Violation | Issue]:
        grammar = outcome.after.grammar
        if grammar.types or grammar.data:
            yield unenforceable("The grammar", "plain text")
        if policy.max_removals is not None:
            yield unenforceable("The cap on removals", "plain text")
        old = list(pairs.template_signs(self.write(outcome.before)))
        # Without the end of a block, the braces are more likely code than a template's tags.
        if any(not sign.opens for sign in old):
            new = list(pairs.template_signs(self.write(outcome.after)))
            if sign := pairs.newly_unpaired(old, new):
                yield pairs.unpaired(sign, outcome.after.root.id)


TEXT_FORMAT = PlainText()


def paragraphs(text: str) -> Iterator[Node]:
    """Cut text at its blank lines, into paragraphs and the runs of white space between them."""
    done = 0
    for found in _PARAGRAPH.finditer(text):
        words = found[0].rstrip()
        yield from runs(text[done : found.start()])
        yield element(PARAGRAPH, words)
        done = found.start() + len(words)
    yield from runs(text[done:])


def element(type_name: str, text: str, name: str | None = None) -> Node:
    return Node("", type_name, name, children=runs(text))


def runs(text: str) -> tuple[Node, ...]:
    """Give the run that holds some text, or no run if the text is empty."""
    return (Node("", TEXT, text=text),) if text else ()


def unenforceable(rule: str, kind: str) -> Issue:
    """Make the issue for a guard or grammar that nothing in this kind of file can be held to."""
    message = f"{rule} cannot be enforced in {kind}, so the edit is refused."
    hint = "No other edit would pass. Tell the user."
    return Issue("policy-violation", "not-checked", message, hint=hint)
