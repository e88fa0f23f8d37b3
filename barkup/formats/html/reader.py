"""Cuts a page into tags, comments and text as a browser does. Every character ends up somewhere."""

import re
from collections import Counter
from collections.abc import Callable, Container, Iterator
from dataclasses import dataclass
from itertools import tee
from typing import NamedTuple

from barkup.document.index import Index, Overlay
from barkup.document.nodes import Node
from barkup.formats.foreign import has_template_tags
from barkup.formats.html import elements as kinds
from barkup.formats.html import syntax
from barkup.formats.html.builder import PageBuilder
from barkup.formats.html.charset import REACH, declaration
from barkup.formats.html.recognise import has_plain_tags, is_component_file
from barkup.formats.html.tree import Misnesting, StartTag
from barkup.formats.tags.comments import has_paired_comments
from barkup.formats.tags.file import Margins, ParsedFile, TagFile, indent_of, newline_of
from barkup.formats.tags.runs import CDATA, CDATA_START, COMMENT, plain_newlines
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
_LIKELY_ID = re.compile(r"""id=(?<=\sid=)["']?([^\s"'>]*)""")
_CHARSET = re.compile(r"<[mM][eE][tT][aA][^<>]*?(?i:charset)")
_SECTIONS = re.compile(rf"(?:{CDATA}[^<]*+)++")
_HAS_SPECIAL_CONTENT = kinds.VOID | kinds.PREFORMATTED
_END_IN_THEIR_OWN_WAY = ("body", "form", "html")


@dataclass(frozen=True, kw_only=True)
class HtmlFile(TagFile):
    """The `Document.note` of an HTML file."""

    void_ending: str
    """How the page ends a tag such as `<br>`."""
    components: bool
    """Whether the file is a Vue component, where names keep their case and tags may end in `/>`."""
    plain_tags: bool
    """Whether the file is a fragment with only HTML's own tags, as `has_plain_tags` tells."""
    declared_within: int | None
    """The offset at which the declaration of its encoding ends, if one settles the encoding."""
    mentions_charset: bool


class Parsed(NamedTuple):
    """A page's tree, the text around it, and the places where a browser builds another tree."""

    doctype: str
    prolog: str
    root: Node
    epilog: str
    faults: list[Misnesting]
    ids: Index


def read_html(text: str, encoding: Encoding, spare: Iterator[str]) -> ParsedFile:
    """Parse a page, giving a `spare` handle to each element without a unique stored id.

    Which ids are shared must be known before the parse, so a quick search guesses them. If the
    guess proves wrong, the page is parsed again.
    """
    components, shared = is_component_file(text), _repeated(_LIKELY_ID.findall(text))
    first, second = tee(spare)
    page, owners = _named(text, components, shared, first)
    if (truly := {name for name in owners if len(owners[name]) > 1}) != shared & owners.keys():
        page, owners = _named(text, components, truly, second)
    void, declared = _VOID_TAG.search(text), declaration(text[:REACH])
    file = HtmlFile(
        doctype=page.doctype,
        prolog=page.prolog,
        epilog=page.epilog,
        encoding=encoding,
        newline=newline_of(text),
        indent=indent_of(text),
        has_paired_comments=has_paired_comments(text),
        has_template_tags=has_template_tags(text),
        void_ending=f"{(void and void[1]) or ''}>",
        components=components,
        plain_tags=not (page.doctype or page.root.source.end.strip()) and has_plain_tags(text),
        declared_within=declared.end if declared else None,
        mentions_charset=bool(declared or _CHARSET.search(text)),
    )
    return ParsedFile(page.root, file, page.ids, {name: tuple(owners[name]) for name in truly})


def _repeated(names: list[str]) -> set[str]:
    return {name for name, uses in Counter(names).items() if uses > 1}


def _named(
    text: str, components: bool, shared: Container[str], spare: Iterator[str]
) -> tuple[Parsed, dict[str, list[str]]]:
    """Parse a page, and also give for each stored id the ids of the nodes that have it."""
    owners: dict[str, list[str]] = {}

    def name_for(stored: str) -> str:
        if not stored:
            return next(spare)
        name = next(spare) if stored in shared else stored
        owners.setdefault(stored, []).append(name)
        return name

    return parsed(text, name_for, components), owners


def parsed(text: str, name_for: Callable[[str], str], components: bool) -> Parsed:
    """Parse a page. `name_for` turns each element's stored id into the id of its node."""
    builder = PageBuilder(name_for, components)
    _feed(builder, text)
    builder.finish()
    parts = builder.top.children
    place = next(place for place, part in enumerate(parts) if part.text is None)
    prolog = "".join(run.source for run in parts[:place])
    epilog = "".join(run.source for run in parts[place + 1 :])
    root = parts[place]
    if not any(root.source):
        root = root._replace(source=Margins(prolog[len(builder.doctype) :], epilog))
    builder.nodes[root.id] = root
    del builder.parents[root.id]
    ids = Index(Overlay(builder.nodes), Overlay(builder.parents))
    return Parsed(builder.doctype, prolog, root, epilog, builder.faults, ids)


def _feed(builder: PageBuilder, text: str) -> None:
    """Give the builder each tag and text of a page.

    Loading spends its time here. Tags recur, so each is read once, and most take a shortcut past
    the builder's rules.
    """
    starts: dict[str, StartTag] = {}
    ends: dict[str, str] = {}
    match, at = syntax.TEXT_AND_TAG.match, 0
    while at < len(text) and (found := match(text, at)):
        (words, raw), at = found.groups(), found.end()
        if words and builder.top.nesting.takes_words:
            builder.add_text(words)
        elif words:
            builder.text(words)
        if raw is None:
            at = _other(builder, text, at) if at < len(text) else at
        elif raw[1] == "/":
            name = ends.get(raw) or ends.setdefault(raw, StartTag.read(raw).name)
            if name == builder.top.key and name not in _END_IN_THEIR_OWN_WAY:
                builder.close_top(raw)
            else:
                last = name in _NOTHING_AFTER and _NOTHING_AFTER[name].match(text, at) is not None
                builder.end(name, raw, last=last)
        else:
            tag = starts.get(raw) or starts.setdefault(raw, StartTag.read(raw))
            if shortcut := builder.top.nesting.shortcuts.get(tag.rule):
                if shortcut.closes:
                    builder.close(len(builder.stack) - shortcut.closes)
                builder.open(tag, shortcut.opens)
            elif not builder.start(tag):
                continue
            if tag.name in _HAS_SPECIAL_CONTENT or tag.closes_itself:
                at = _content(builder, text, at)


def _content(builder: PageBuilder, text: str, at: int) -> int:
    """Finish the element just opened if it is empty or only text, and give the offset reached."""
    element = builder.top
    closed = element.tag.closes_itself and element.context.may_close_itself(builder.components)
    if element.key in kinds.VOID or closed:
        builder.close_top()
        return at
    if element.key in kinds.SKIPS_NEWLINE and (skipped := syntax.FIRST_NEWLINE.match(text, at)):
        element.start += skipped[0]
        at = skipped.end()
    if element.key not in kinds.ONLY_TEXT:
        return at
    end = _end_of_text(element.key, text, at)
    end_tag = syntax.TAG.match(text, end)
    if words := text[at : end if end_tag else None]:
        builder.add_text(words)
    builder.close_top(end_tag[0] if end_tag else "")
    return end_tag.end() if end_tag else len(text)


def _end_of_text(name: str, text: str, at: int) -> int:
    """Give the offset of the end tag of an element that holds only text, such as a script."""
    if name != "script":
        found = name != "plaintext" and syntax.end_of_text(name).search(text, at)
        return found.start() if found else len(text)
    # After "<!--" and then "<script>", the next "</script>" does not end the script.
    in_comment = in_inner_script = False
    for mark in _IN_SCRIPT.finditer(text, at):
        if mark[0] == "<!":
            in_comment = True
        elif mark[0] == "-->":
            in_comment = in_inner_script = False
        elif not mark[0].startswith("</"):
            in_inner_script = in_comment
        elif in_inner_script:
            in_inner_script = False
        else:
            return mark.start()
    return len(text)


def _other(builder: PageBuilder, text: str, at: int) -> int:
    """Read a comment, doctype, CDATA section or broken tag, and give the offset after it."""
    if builder.top.context.foreign and text.startswith(CDATA_START, at):
        if sections := _SECTIONS.match(text, at):
            builder.text(sections[0])
            return sections.end()
        found = None
    else:
        found = syntax.PHP.match(text, at) or syntax.COMMENT_TAG.match(text, at)
    raw = found[0] if found else text[at:]
    if raw[:9].lower() == "<!doctype" and not (builder.top.key or builder.doctype):
        builder.doctype, builder.quirks = text[: at + len(raw)], not _MODERN_DOCTYPE.match(raw)
    if found is None or raw == "</>" or raw[:9].lower() == "<!doctype":
        builder.stray(raw)
    else:
        words = plain_newlines(found[1] or found[2] or "")
        builder.top.children.append(Node("", COMMENT, text=words, source=raw))
    return at + len(raw)
