"""Compares edited Markdown with what it reads back as, and explains the first difference."""

from itertools import zip_longest

from barkup.document.issues import Violation
from barkup.document.nodes import Node, content_of, same_fields, text_of
from barkup.formats.markdown import vocabulary as kinds
from barkup.formats.markdown.source import spelling
from barkup.formats.markdown.writing.lists import sign_of
from barkup.formats.markdown.writing.literals import is_indented
from barkup.formats.readback import misread
from barkup.text.wording import quote

_LINK_HINT = "A link cannot hold a link or a footnote, and its definition must stay."
_HINTS = {
    "a": _LINK_HINT,
    "img": _LINK_HINT,
    "li": "A task must start with words, and what follows a list cannot be indented like it.",
    "td": "A row cannot have more cells than the header. Add or remove a column in every row.",
    kinds.FOOTNOTE_REF: 'It needs a "footnote" node with the same "label".',
    kinds.FRONT_MATTER: 'It must come first in the file, and start with a "key: value" line.',
    kinds.RAW_HTML: "It must start with a tag such as <div>, and a blank line would end it.",
}
_DEFINED = "Words in square brackets become a link once a definition has them as its label."


def misreading(ours: Node, theirs: Node) -> Violation | None:
    """Give the first difference between the content of a node and that of its re-read twin."""
    own = content_of(ours)
    pairs = zip_longest(own, content_of(theirs), own[1:])
    for child, twin, following in pairs:
        if child is None or twin is None:
            return _violation(child if child and child.id else ours)
        if same_fields(child, twin):
            fault = misreading(child, twin) if child.id else None
        elif child.id:
            fault = _violation(child, twin)
        else:
            fault = _in_words(child, twin, following, ours)
        if fault:
            return (following and _merged(child, following)) or fault
    return None


def _in_words(run: Node, twin: Node, following: Node | None, holder: Node) -> Violation:
    if following and following.id and text_of(twin).startswith(text_of(run)):
        # The words have taken in the punctuation of the next element, so the fault is its own.
        return _violation(following, twin)
    message = f"In Markdown, the words {quote(text_of(run))} would read back otherwise."
    has_brackets = "[" in text_of(run) and holder.type not in kinds.LITERAL
    return misread(holder.id, message, _DEFINED if has_brackets else _HINTS.get(holder.type))


def _merged(first: Node, second: Node) -> Violation | None:
    """Report that a block would take in the next, which explains any difference inside it."""
    if sign_of(first) and sign_of(first) == sign_of(second):
        hint = "Two lists with nothing between them are one. Move the items of one into the other."
    elif is_indented(second) and (
        sign_of(first) or first.type == kinds.FOOTNOTE or is_indented(first)
    ):
        hint = 'It is indented code. Set its "language", such as "text", and it gets a fence.'
    elif first.type == "pre" and not is_indented(first) and not spelling(first).close:
        hint = "The fence of that code is never closed. Put nothing after it."
    else:
        return None
    what = quote(second.type.lstrip("#"))
    message = f"In Markdown, this {what} would become part of the {quote(first.type)} before it."
    return misread(second.id or first.id, message, hint)


def _violation(node: Node, twin: Node | None = None) -> Violation:
    what = "something else"
    if twin and twin.type != node.type:
        what = quote(twin.type) if twin.id else "plain words"
    message = f"In Markdown, this {quote(node.type)} would read back as {what}."
    return misread(node.id, message, _HINTS.get(node.type))
