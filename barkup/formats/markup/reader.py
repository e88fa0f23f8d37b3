"""A strict reader of markup. HTML parsers repair what they read, and a repair can lose a node."""

import re
from typing import NamedTuple

from barkup import limits
from barkup.document.index import too_large
from barkup.document.issues import DocumentError, Issue, capped
from barkup.document.nodes import NO_ATTRIBUTES, Node, label
from barkup.formats.markup.spelling import (
    ATTRIBUTE,
    END_TAG,
    TAG_END,
    Spelling,
    Written,
    is_comment,
    value_of,
)
from barkup.grammar.grammar import Grammar
from barkup.notation.tags import tag_of
from barkup.notation.values import NOT_JSON, TAG, camel, read_value
from barkup.text.collector import collector_paused
from barkup.text.frozen import frozen
from barkup.text.references import numbered
from barkup.text.wording import clip, quote

_SPACE = re.compile(r"[ \t\n\r\f]*")
_LINE_END = re.compile(r"(?<!\r)\r++\n")
_NUMBERED = re.compile(r"&#(?:[0-9]+|[xX][0-9a-fA-F]+);?")
_COMMENT_OR_TAG = re.compile(
    r"""<!--.*?(?:-->|\Z)|(<)[a-zA-Z](?:[^"'>]++|"[^"]*+"|'[^']*+')*+""", re.DOTALL
)


class _UnclosedElement(NamedTuple):
    """An element whose end tag has not been read yet."""

    tag: str
    start: int
    """The offset of its start tag in the text."""
    node: Node
    above: tuple[str, ...]
    """The comments before it."""
    children: list[Node]
    lead: str
    """The space and comments before it, as they are written."""
    start_tag: str


class ParsedMarkup(NamedTuple):
    """What parsing a markup file gives."""

    root: Node
    tail: str
    """The space and comments after the root."""
    comments: tuple[str, ...]
    """The text of each comment in the tail."""


@collector_paused()
def read_markup(text: str, grammar: Grammar) -> ParsedMarkup:
    """Parse a markup file. The source of each element keeps its characters as they were written."""
    # Counting is many times quicker than reading as far as the limit.
    if text.count("<") > limits.NODES:
        count = _COMMENT_OR_TAG.findall(text).count("<")
        if count > limits.NODES:
            raise too_large(count)
    return _MarkupReader(text, grammar).read()


class _MarkupReader:
    """Reads one text from start to end. A syntax error stops it, and other issues are gathered."""

    def __init__(self, text: str, grammar: Grammar) -> None:
        self._text, self._grammar = text, grammar
        self._at = self._after_tag = self._count = self._unlisted = 0
        self._open: list[_UnclosedElement] = []
        self._root: Node | None = None
        self._comments: list[str] = []
        self._issues: list[Issue] = []

    def read(self) -> ParsedMarkup:
        text = self._text
        if "\x00" in text:
            raise self._failure("A NUL character cannot be in markup", text.index("\x00"))
        while self._skip_space() < len(text):
            if text.startswith("<!--", self._at):
                self._comment()
            elif text.startswith("</", self._at):
                self._end_tag()
            elif text.startswith("<", self._at):
                self._start_tag()
            else:
                self._stray_text()
        if self._open:
            raise self._failure(f"<{self._open[-1].tag}> is never closed", self._open[-1].start)
        if self._issues:
            raise DocumentError(*capped(self._issues, len(self._issues) + self._unlisted))
        if self._root is None:
            raise self._failure("There is no element", self._at)
        return ParsedMarkup(self._root, text[self._after_tag :], tuple(self._comments))

    def _skip_space(self) -> int:
        space = _SPACE.match(self._text, self._at)
        self._at = space.end() if space else self._at
        return self._at

    def _comment(self) -> None:
        end = self._text.find("-->", self._at + 4)
        if end < 0:
            raise self._failure("A comment is never closed", self._at)
        comment = self._text[self._at + 4 : end]
        if not is_comment(comment):
            raise self._failure("A browser would end this comment early", self._at)
        self._comments.append(_LINE_END.sub("\n", comment))
        self._at = end + 3

    def _stray_text(self) -> None:
        end = self._text.find("<", self._at)
        words = self._text[self._at : end if end >= 0 else None]
        self._report(
            "unexpected-text", f"Markup holds no text, but here is {quote(words.strip())}."
        )
        self._at += len(words)

    def _start_tag(self) -> None:
        start, name = self._at, TAG.match(self._text, self._at + 1)
        if self._text.startswith(("<!", "<?"), start):
            message = "Markup has no doctype or declaration (HTML and XML need no barkup grammar)"
            raise self._failure(message, start)
        if name is None:
            raise self._failure('"<" does not begin an element', start)
        if self._root is not None:
            message = "Markup has one root element, and here is a second."
            raise DocumentError(Issue("invalid-root", "several-roots", message, self._place(start)))
        self._count += 1
        if self._count > limits.NODES or len(self._open) >= limits.DEPTH:
            raise too_large(self._count)
        self._at = name.end()
        given = self._attributes()
        end = TAG_END.match(self._text, self._at)
        if end is None:
            raise self._failure(f"The tag <{name[0]}> is malformed or cut off", self._skip_space())
        self._at = end.end()
        node = self._node(given, start)
        lead, tag = self._pass_tag(start)
        self._open.append(
            _UnclosedElement(name[0].lower(), start, node, self._take_comments(), [], lead, tag)
        )
        for key in given:
            self._report("reserved-attribute", f'{quote(key)} is neither "id" nor "data-*".', key)
        if end[1]:
            self._close("", "")

    def _attributes(self) -> dict[str, str]:
        given: dict[str, str] = {}
        while match := ATTRIBUTE.match(self._text, self._at):
            key, value = match[2].lower(), match[4] or ""
            if key in given:
                raise self._failure(f"The attribute {quote(key)} appears twice", match.start(2))
            if "&#" in value:
                self._check_references(value, match.start(2))
            given[key] = value_of(value)
            self._at = match.end()
        return given

    def _check_references(self, value: str, at: int) -> None:
        for reference in _NUMBERED.findall(value):
            if numbered(reference) is None:
                raise self._failure(f"{clip(reference)} is not a character", at)

    def _node(self, given: dict[str, str], start: int) -> Node:
        """Make the node for a start tag, and remove from `given` each attribute that it uses."""
        kind, name = given.pop("data-type", None), given.pop("data-name", None)
        saved = given.pop("id", None)
        if kind is None:
            message = 'An element needs a "data-type".'
            raise DocumentError(Issue("unknown-type", "missing-type", message, self._place(start)))
        if saved == "":
            raise self._failure("An id cannot be empty", start)
        declared, attributes = self._grammar.attributes_of(kind), {}
        for written in [each for each in given if each.startswith("data-")]:
            key, value = camel(written.removeprefix("data-")), given.pop(written)
            attributes[key] = read_value(value, declared[key].type) if key in declared else value
            if attributes[key] is NOT_JSON:
                message = f"The attribute {quote(key)} is declared json, but is {quote(value)}."
                path, code = self._place(start), "invalid-attribute-value"
                self._issues.append(Issue(code, "wrong-type", message, path, saved, key))
        return Node(saved or "", kind, name, frozen(attributes) or NO_ATTRIBUTES, (), saved)

    def _end_tag(self) -> None:
        match = END_TAG.match(self._text, self._at)
        if match is None:
            raise self._failure("An end tag is malformed or cut off", self._at)
        if not self._open or self._open[-1].tag != match[1].lower():
            expected = f"<{self._open[-1].tag}> is open" if self._open else "nothing is open"
            raise self._failure(f"</{match[1]}> comes where {expected}", self._at)
        self._at = match.end()
        self._close(*self._pass_tag(match.start()))

    def _pass_tag(self, start: int) -> tuple[str, str]:
        """Give the text between the previous tag and the one just read, and then that tag."""
        last, self._after_tag = self._after_tag, self._at
        return self._text[last:start], self._text[start : self._at]

    def _close(self, gap: str, end_tag: str) -> None:
        tag, _, node, above, children, lead, start_tag = self._open.pop()
        own_tag = None if tag == tag_of(node, self._grammar).lower() else tag
        written = Written(lead, start_tag, gap, end_tag)
        source = Spelling(own_tag, above, self._take_comments(), written)
        node = node._replace(children=tuple(children), source=source)
        if self._open:
            self._open[-1].children.append(node)
        else:
            self._root = node

    def _take_comments(self) -> tuple[str, ...]:
        comments, self._comments = tuple(self._comments), []
        return comments

    def _report(self, code: str, message: str, attribute: str | None = None) -> None:
        """Record an issue in the open element, and carry on reading."""
        if len(self._issues) > limits.ISSUES:
            self._unlisted += 1
            return
        path = " > ".join(label(each.node) for each in self._open) or "(document)"
        node_id = self._open[-1].node.saved_id if self._open else None
        self._issues.append(Issue(code, code, message, path, node_id, attribute))

    def _place(self, at: int) -> str:
        if len(self._issues) > limits.ISSUES:
            return "(document)"
        line, column = self._text.count("\n", 0, at) + 1, at - self._text.rfind("\n", 0, at)
        return f"line {line}, column {column}"

    def _failure(self, message: str, at: int) -> DocumentError:
        """Make the error for a syntax fault, which replaces all issues found so far."""
        del self._issues[:]
        place = self._place(at)
        return DocumentError(
            Issue("parse-failed", "syntax-error", f"{message}, at {place}.", place)
        )
