"""Cuts a page into tags, comments and text as a browser does. Every character ends up somewhere."""

import re
from dataclasses import dataclass

from barkup.formats.html import elements as kinds
from barkup.formats.html import syntax
from barkup.formats.html.builder import Builder
from barkup.formats.html.tree import Fault
from barkup.formats.tags.file import TagFile, indent_of, newline_of
from barkup.formats.tags.runs import CDATA_END, CDATA_START, COMMENT, plain_newlines
from barkup.model.nodes import Node
from barkup.text.encoding import Encoding

_BLANK = r"(?:[ \t\n\f\r]|<!--(?:-?>|(?s:.*?)--!?>))*+"
_NOTHING_AFTER = {
    "body": re.compile(rf"{_BLANK}(?:</html\s*>{_BLANK})?\Z", re.IGNORECASE | re.ASCII),
    "html": re.compile(rf"{_BLANK}\Z"),
}
_MODERN_DOCTYPE = re.compile(
    r"""<!doctype\s*html(?:\s*>|\s+system|\s+public\s*["']-//W3C//DTD """
    r"""(?:XHTML|HTML 4\.01?//|HTML 4\.01 [^"']*["']\s*["']))""",
    re.IGNORECASE,
)
_IN_SCRIPT = re.compile(r"<!(?=--)|-->|</?script[ \t\n\f\r/>]", re.IGNORECASE | re.ASCII)
_VOID_TAG = re.compile(r"<(?:br|hr|img|input|link|meta)\b[^<>]*?( ?/)?>", re.IGNORECASE)


@dataclass(frozen=True, kw_only=True)
class HtmlFile(TagFile):
    void_ending: str
    """How the page ends a tag such as `<br>`."""
    misnested: bool


def read_html(text: str, encoding: Encoding) -> tuple[Node, HtmlFile]:
    prolog, root, epilog, faults = parsed(text)
    void = _VOID_TAG.search(text)
    return root, HtmlFile(
        prolog=prolog,
        epilog=epilog,
        encoding=encoding,
        newline=newline_of(text),
        indent=indent_of(text),
        void_ending=f"{(void and void[1]) or ''}>",
        misnested=bool(faults),
    )


def parsed(text: str) -> tuple[str, Node, str, list[Fault]]:
    """What comes before the root, the root, what comes after it, and the faults."""
    builder, at = Builder(), 0
    while found := syntax.MARKUP.search(text, at):
        if found.start() > at:
            builder.text(text[at : found.start()])
        is_tag = found[0][-1].isascii() and found[0][-1].isalpha()
        at = (_tag if is_tag else _other)(builder, text, found.start())
    builder.text(text[at:])
    builder.finish()
    builder.top.end_text()
    parts = builder.top.children
    place = next(place for place, part in enumerate(parts) if part.text is None)
    prolog, epilog = ("".join(run.source for run in e) for e in (parts[:place], parts[place + 1 :]))
    return prolog, parts[place], epilog, builder.faults


def _tag(builder: Builder, text: str, at: int) -> int:
    tag = syntax.TAG.match(text, at)
    if tag is None:
        builder.stray(text[at:])
        return len(text)
    if text[at + 1] == "/":
        name = syntax.lower(tag[1])
        last = name in _NOTHING_AFTER and _NOTHING_AFTER[name].match(text, tag.end()) is not None
        builder.end(name, tag[0], last=last)
    elif builder.start(tag[1], tag[0], syntax.SYNTAX.attributes(tag[2])):
        return _content(builder, text, tag)
    return tag.end()


def _content(builder: Builder, text: str, tag: re.Match[str]) -> int:
    """Deal with the element just opened, if it is empty or holds nothing but text."""
    element, depth, at = builder.top, len(builder.stack) - 1, tag.end()
    if element.key in kinds.VOID or (element.context.foreign and tag[3].endswith("/>")):
        builder.close(depth)
    if element.key in kinds.SKIPS_NEWLINE and (skipped := syntax.FIRST_NEWLINE.match(text, at)):
        element.start += skipped[0]
        at = skipped.end()
    if element.key not in kinds.RAW_TEXT and element.key not in kinds.ESCAPABLE_TEXT:
        return at
    end = _end_of_text(element.key, text, at)
    end_tag = syntax.TAG.match(text, end)
    element.text.append(text[at : end if end_tag else None])
    builder.close(depth, end_tag[0] if end_tag else "")
    return end_tag.end() if end_tag else len(text)


def _end_of_text(name: str, text: str, at: int) -> int:
    if name != "script":
        found = name != "plaintext" and syntax.end_of_text(name).search(text, at)
        return found.start() if found else len(text)
    # After "<!--" and then "<script>", the next "</script>" does not end the script.
    depth = 0
    for mark in _IN_SCRIPT.finditer(text, at):
        if mark[0][1] == "/" and depth < 2:
            return mark.start()
        depth = {"-": 0, "!": max(depth, 1), "/": 1}.get(mark[0][1], 2 if depth else 0)
    return len(text)


def _other(builder: Builder, text: str, at: int) -> int:
    if builder.top.context.foreign and text.startswith(CDATA_START, at):
        end = text.find(CDATA_END, at)
        if end < 0:
            builder.stray(text[at:])
            return len(text)
        builder.text(text[at : end + len(CDATA_END)])
        return end + len(CDATA_END)
    found = syntax.COMMENT_TAG.match(text, at)
    raw = found[0] if found else text[at:]
    if raw[:9].lower() == "<!doctype" and not (builder.top.key or builder.doctype):
        builder.doctype, builder.quirks = True, not _MODERN_DOCTYPE.match(raw)
    if found is None or raw == "</>" or raw[:9].lower() == "<!doctype":
        builder.stray(raw)
    else:
        words = plain_newlines(found[1] or found[2] or "")
        builder.top.add(Node("", COMMENT, text=words, source=raw))
    return at + len(raw)
