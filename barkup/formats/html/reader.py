"""Cuts a page into tags, comments and text as a browser does. Every character ends up somewhere."""

import re
from collections import Counter
from collections.abc import Callable, Container, Iterator
from dataclasses import dataclass
from itertools import tee
from typing import NamedTuple

from barkup.document.index import Index, Overlay
from barkup.document.nodes import Node
from barkup.formats.html import elements as kinds
from barkup.formats.html import syntax
from barkup.formats.html.builder import Builder
from barkup.formats.html.charset import REACH, declaration
from barkup.formats.html.recognise import has_plain_tags, is_component_file
from barkup.formats.html.tree import Misnesting, StartTag
from barkup.formats.tags.comments import has_paired_comments
from barkup.formats.tags.file import Margins, Reading, TagFile, indent_of, newline_of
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
_SPECIAL = kinds.VOID | kinds.ONLY_TEXT | kinds.SKIPS_NEWLINE
_END_IN_THEIR_OWN_WAY = ("body", "form", "html")


@dataclass(frozen=True, kw_only=True)
class HtmlFile(TagFile):
    void_ending: str
    """How the page ends a tag such as `<br>`."""
    components: bool
    """Whether it is a Vue component, where names keep their case and a tag may close itself."""
    plain_tags: bool
    """Whether it is a fragment that `has_plain_tags`."""
    declared_within: int | None
    """How many characters settle its encoding, if a declaration does."""
    mentions_charset: bool


class Parsed(NamedTuple):
    doctype: str
    prolog: str
    root: Node
    epilog: str
    faults: list[Misnesting]
    ids: Index


def read_html(text: str, encoding: Encoding, spare: Iterator[str]) -> Reading:
    """An element whose id is shared gets a handle, so a wrong guess at those costs a second go."""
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
        void_ending=f"{(void and void[1]) or ''}>",
        components=components,
        plain_tags=not (page.doctype or page.root.source.end.strip()) and has_plain_tags(text),
        declared_within=declared.end if declared else None,
        mentions_charset=bool(declared or _CHARSET.search(text)),
    )
    return Reading(page.root, file, page.ids, {name: tuple(owners[name]) for name in truly})


def _repeated(names: list[str]) -> set[str]:
    return {name for name, uses in Counter(names).items() if uses > 1}


def _named(
    text: str, components: bool, shared: Container[str], spare: Iterator[str]
) -> tuple[Parsed, dict[str, list[str]]]:
    """The page, and what the elements that have each stored id are called."""
    owners: dict[str, list[str]] = {}

    def name_for(stored: str) -> str:
        if not stored:
            return next(spare)
        name = next(spare) if stored in shared else stored
        owners.setdefault(stored, []).append(name)
        return name

    return parsed(text, name_for, components), owners


def parsed(text: str, name_for: Callable[[str], str], components: bool) -> Parsed:
    builder = Builder(name_for, components)
    _feed(builder, text)
    builder.finish()
    parts = builder.top.children
    place = next(place for place, part in enumerate(parts) if part.text is None)
    prolog, epilog = ("".join(run.source for run in e) for e in (parts[:place], parts[place + 1 :]))
    root = parts[place]
    if not any(root.source):
        root = root._replace(source=Margins(prolog[len(builder.doctype) :], epilog))
    builder.nodes[root.id] = root
    del builder.parents[root.id]
    ids = Index(Overlay(builder.nodes), Overlay(builder.parents))
    return Parsed(builder.doctype, prolog, root, epilog, builder.faults, ids)


def _feed(builder: Builder, text: str) -> None:
    """Loading spends its time here. Tags recur, so each is read once, and most need no rules."""
    starts: dict[str, StartTag] = {}
    ends: dict[str, str] = {}
    match, at = syntax.TEXT_AND_TAG.match, 0
    while at < len(text) and (found := match(text, at)):
        (words, raw), at = found.groups(), found.end()
        if words:
            (builder.add_text if builder.top.path.takes_words else builder.text)(words)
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
            if outcome := builder.top.path.outcomes.get(tag.rule):
                if outcome[0]:
                    builder.close(len(builder.stack) - outcome[0])
                builder.open(tag, outcome[1])
            elif not builder.start(tag):
                continue
            if tag.name in _SPECIAL or tag.closes_itself:
                at = _content(builder, text, at)


def _content(builder: Builder, text: str, at: int) -> int:
    """Deal with the element just opened, if it is empty or holds nothing but text."""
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
        if sections := _SECTIONS.match(text, at):
            builder.text(sections[0])
            return sections.end()
        found = None
    else:
        found = syntax.COMMENT_TAG.match(text, at)
    raw = found[0] if found else text[at:]
    if raw[:9].lower() == "<!doctype" and not (builder.top.key or builder.doctype):
        builder.doctype, builder.quirks = text[: at + len(raw)], not _MODERN_DOCTYPE.match(raw)
    if found is None or raw == "</>" or raw[:9].lower() == "<!doctype":
        builder.stray(raw)
    else:
        words = plain_newlines(found[1] or found[2] or "")
        builder.top.children.append(Node("", COMMENT, text=words, source=raw))
    return at + len(raw)
