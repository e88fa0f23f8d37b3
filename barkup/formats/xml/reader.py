"""Reads XML. Expat judges whether it is well formed; a simple split then finds its pieces."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from xml.parsers import expat

from barkup import limits
from barkup.formats.tags.file import Reading, TagFile, indent_of, newline_of
from barkup.formats.tags.runs import CDATA, COMMENT, INSTRUCTION, text_run
from barkup.formats.tags.spelling import Tags
from barkup.formats.tags.vocabularies import HTML_NAMES
from barkup.formats.xml.syntax import ENTITY_REFERENCE, SYNTAX, TEXT_ESCAPING, aside
from barkup.model.index import Index, too_large
from barkup.model.issues import unreadable
from barkup.model.nodes import ENTITY, NO_ATTRIBUTES, TEXT, Node
from barkup.model.overlay import Overlay
from barkup.text.encoding import Encoding
from barkup.text.frozen import FrozenDict

_ASIDE = r"<!--.*?-->|<\?.*?\?>"
_QUOTED = r""""[^"]*+"|'[^']*+'"""
_SUBSET = rf"""\[(?:{_ASIDE}|{_QUOTED}|[^\]"'])*+\]"""
_PROLOG = re.compile(
    rf"""(?:[^<]++|{_ASIDE}|<!DOCTYPE(?:{_QUOTED}|{_SUBSET}|[^>"'\[]++)*+>)*+""", re.DOTALL
)
_MARKUP = re.compile(
    rf"""(<[^!?][^>"']*+(?:(?:{_QUOTED})[^>"']*+)*+>|{_ASIDE}|{CDATA})""", re.DOTALL
)
_ENTITIES = re.compile(f"({ENTITY_REFERENCE.pattern})")
_DECLARED_PREFIX = re.compile(r"xmlns:([^\s=]+)")
_PLAINER = {
    expat.errors.XML_ERROR_INVALID_TOKEN: "a character that cannot be there",
    expat.errors.XML_ERROR_MISPLACED_XML_PI: 'nothing may come before "<?xml", not even a space',
    expat.errors.XML_ERROR_NO_ELEMENTS: "the file ends too soon",
    expat.errors.XML_ERROR_UNDEFINED_ENTITY: "an entity that no DTD defines",
}

_Opened = tuple[str, str, dict[str, str], Tags | None]
"""What a start tag says: the stored id, type and attributes, and the tags of an empty element."""


@dataclass(frozen=True, kw_only=True)
class XmlFile(TagFile):
    id_key: str
    """The attribute that the file keeps its ids in."""
    given_prefixes: frozenset[str]
    """The prefixes that its DTD binds, or must be taken to."""
    like_html: bool
    """Whether it could be a piece of a page, which a browser may be given."""


def read_xml(text: str, encoding: Encoding, spare: Iterator[str]) -> Reading:
    _check_well_formed(text)
    prolog = (_PROLOG.match(text) or [""])[0]
    pieces = _MARKUP.split(text[len(prolog) :])
    known: dict[str, _Opened] = {}
    root, last, index = _tree(pieces, known, spare)
    names = {name for _, kind, keys, _ in known.values() for name in (kind, *keys) if ":" in name}
    parts = [name.partition(":") for name in names]
    unbound = {part[0] for part in parts} - {part[2] for part in parts if part[0] == "xmlns"}
    docbook = "docbook.org/ns" in root.source.start
    file = XmlFile(
        prolog=prolog,
        epilog="".join(pieces[last + 1 :]),
        encoding=encoding,
        newline=newline_of(text),
        indent=indent_of(text[len(prolog) :]),
        id_key="xml:id" if docbook or "xml:id" in names else "id",
        given_prefixes=frozenset({*unbound, *_DECLARED_PREFIX.findall(prolog)} - {"xmlns"}),
        like_html=_is_like_html(root.type, {kind for _, kind, _, _ in known.values()}),
    )
    return Reading(root, file, index)


def _is_like_html(root: str, names: set[str]) -> bool:
    """A name with a hyphen may be a custom element's, and so tells nothing."""
    known = sum(name.lower() in HTML_NAMES for name in names)
    foreign = sum("-" not in name for name in names) - known
    return root.lower() in HTML_NAMES or known >= foreign + ("-" not in root)


def _check_well_formed(text: str) -> None:
    parser = expat.ParserCreate()
    if "<!ENTITY" in text:
        # With a default handler, expat passes references in text on instead of expanding them.
        parser.DefaultHandler = len
    try:
        parser.Parse(text, True)
    except expat.ExpatError as error:
        place = f"line {error.lineno}, column {error.offset + 1}"
        cause = expat.ErrorString(error.code)
        message = f"The XML is not well formed: {_PLAINER.get(cause, cause)}, at {place}."
        raise unreadable("syntax-error", message, place) from None
    except UnicodeError:
        raise unreadable("bad-encoding", "The XML holds a lone surrogate.") from None


def _tree(
    pieces: list[str], known: dict[str, _Opened], spare: Iterator[str]
) -> tuple[Node, int, Index | None]:
    """The root, the place of its last tag, and the index unless two elements share an id.

    Loading spends its time here. Texts and tags recur, so each is read once and shared.
    """
    runs: dict[str, tuple[Node, ...]] = {}
    spellings: dict[tuple[str, str], Tags] = {}
    stack: list[tuple[str, str, _Opened, list[Node]]] = []
    children: list[Node] = []
    nodes: dict[str, Node] = {}
    parents: dict[str, str] = {}
    new, count, after_cdata = tuple.__new__, 0, False
    for place in range(1, len(pieces), 2):
        raw, tag = pieces[place - 1], pieces[place]
        if raw:
            children += runs.get(raw) or runs.setdefault(raw, _runs(raw))
        if tag[1] == "/":
            start, name, (_, kind, attributes, _), siblings = stack.pop()
            pair = (start, tag)
            tags = spellings.get(pair) or spellings.setdefault(pair, new(Tags, pair))
            inside = _with_cdata_joined(children) if after_cdata else tuple(children)
            children = siblings
        elif tag[1] in "!?":
            children.append(_other(tag))
            after_cdata = after_cdata or tag[2] == "["
            continue
        else:
            count += 1
            if count > limits.NODES or len(stack) >= limits.DEPTH:
                raise too_large(count)
            opened = known.get(tag) or known.setdefault(tag, _opened(tag))
            name = opened[0] or next(spare)
            if opened[3] is None:
                stack.append((tag, name, opened, children))
                children = []
                continue
            kind, attributes, tags, inside = opened[1], opened[2], opened[3], ()
        nodes[name] = node = new(Node, (name, kind, None, attributes, inside, None, None, (), tags))
        if not stack:
            break
        children.append(node)
        parents[name] = stack[-1][1]
    return node, place, Index(Overlay(nodes), Overlay(parents)) if len(nodes) == count else None


def _opened(tag: str) -> _Opened:
    kind = tag[1:].split(None, 1)[0].rstrip("/>")
    attributes = NO_ATTRIBUTES
    if "=" in tag:
        attributes = FrozenDict(SYNTAX.attributes(tag.rstrip("/> \t\r\n")))
    name = attributes.get("xml:id") or attributes.get("id", "")
    return name, kind, attributes, Tags(tag, "") if tag[-2] == "/" else None


def _runs(raw: str) -> tuple[Node, ...]:
    if "&" not in raw and "\r" not in raw:
        return (text_run(raw, raw),)
    if not ENTITY_REFERENCE.search(raw):
        return (text_run(TEXT_ESCAPING.read(raw), raw),)
    return tuple(
        aside(ENTITY, part) if place % 2 else text_run(TEXT_ESCAPING.read(part), part)
        for place, part in enumerate(_ENTITIES.split(raw))
        if part
    )


def _other(raw: str) -> Node:
    if raw.startswith("<!["):
        return text_run(TEXT_ESCAPING.read(raw), raw)
    return aside(COMMENT if raw[1] == "!" else INSTRUCTION, raw)


def _with_cdata_joined(children: list[Node]) -> tuple[Node, ...]:
    if len(children) < 2:
        return tuple(children)
    joined: list[Node] = []
    for is_text, group in groupby(children, lambda child: child.type == TEXT):
        runs = list(group)
        if is_text and len(runs) > 1:
            text = "".join([run.text or "" for run in runs])
            runs = [text_run(text, "".join([run.source for run in runs]))]
        joined += runs
    return tuple(joined)
