"""Reads XML. Expat judges whether it is well formed; a simple split then finds its pieces."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, groupby
from typing import NamedTuple

from barkup import limits
from barkup.document.index import Index, Overlay, too_large
from barkup.document.nodes import ENTITY, NO_ATTRIBUTES, TEXT, Node, elements, own_text
from barkup.formats.foreign import has_template_tags
from barkup.formats.tags.comments import has_paired_comments
from barkup.formats.tags.file import Margins, ParsedFile, TagFile, Tags, indent_of, newline_of
from barkup.formats.tags.runs import CDATA, COMMENT, INSTRUCTION, SPACE, cdata_text, text_run
from barkup.formats.tags.vocabularies import CONFLUENCE, HTML_NAMES, names
from barkup.formats.xml.dita import is_dita
from barkup.formats.xml.namespaces import prefix_of
from barkup.formats.xml.syntax import (
    ENTITY_REFERENCE,
    FRAGMENT,
    IN_A_DOCUMENT,
    IN_A_FRAGMENT,
    XmlSpelling,
    aside,
    fragment_error,
    syntax_error,
)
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
_HAS_PROLOG = re.compile(r"<\?xml\s|<!DOCTYPE")
_BLOCKS = names("blockquote div h1 h2 h3 h4 h5 h6 ol p pre table ul")
_CONFLUENCE_TAG = re.compile(f"<(?:{'|'.join(CONFLUENCE)})")
_TYPE = re.compile(r"[^ \t\r\n/>]*")


class _Opened(NamedTuple):
    """What a start tag says."""

    stored_id: str
    type: str
    attributes: dict[str, str]
    whole: Tags | None
    """The source of the element, if this tag is all of it, as `<br/>` is."""


@dataclass(frozen=True, kw_only=True)
class XmlFile(TagFile):
    """The `Document.note` of an XML file."""

    id_key: str
    """The attribute that the file keeps its ids in."""
    given_prefixes: frozenset[str]
    """The prefixes that need no declaration, since the DTD binds them or the file uses them so."""
    like_html: bool
    """Whether the file could be a piece of a page, which a browser may be given."""
    is_dita: bool
    spelling: XmlSpelling


def read_xml(text: str, encoding: Encoding, spare: Iterator[str]) -> ParsedFile:
    """Parse a document, or a fragment with no single root, such as a page from Confluence."""
    error, found = syntax_error(text), _PROLOG.match(text)
    prolog = found[0] if found else ""
    if not _HAS_PROLOG.search(prolog):
        confluence = "xmlns:" not in text and _CONFLUENCE_TAG.search(text) is not None
        if (error or confluence) and not fragment_error(text):
            reading = _fragment(text, encoding, spare)
            if confluence or _is_meant_as_fragment(reading.root):
                return reading
    if error:
        raise error
    return _read(text, prolog, IN_A_DOCUMENT, encoding, spare)


def _fragment(text: str, encoding: Encoding, spare: Iterator[str]) -> ParsedFile:
    """Parse a fragment, inside a root that is never written."""
    # The root's handle is number 0, so that the file's own elements count from 1.
    first = next(spare)
    handles = chain([f"{first[:-1]}0", first], spare)
    return _read(f"<{FRAGMENT}>{text}</{FRAGMENT}>", "", IN_A_FRAGMENT, encoding, handles)


def _is_meant_as_fragment(root: Node) -> bool:
    """Tell a real fragment from a broken document, such as one with words outside its root."""
    tops = elements(root)
    several = len(tops) > 1 and not own_text(root).strip(SPACE)
    return several or any(top.type in _BLOCKS for top in tops)


def _read(
    text: str, prolog: str, spelling: XmlSpelling, encoding: Encoding, spare: Iterator[str]
) -> ParsedFile:
    """Parse text that is known to be well formed, and note the habits of the file."""
    pieces = _MARKUP.split(text[len(prolog) :])
    known: dict[str, _Opened] = {}
    root, last, index = _tree(pieces, known, spelling, spare)
    used = {name for tag in known.values() for name in (tag.type, *tag.attributes) if ":" in name}
    declared = {name.removeprefix("xmlns:") for name in used if name.startswith("xmlns:")}
    unbound = set(map(prefix_of, used)) - declared
    types = {tag.type for tag in known.values()}
    if is_fragment := spelling is IN_A_FRAGMENT:
        root = root._replace(source=Margins("", ""))
        index = index and index._replace(nodes=index.nodes.updated({root.id: root}))
        unbound |= {prefix[:-1] for prefix in CONFLUENCE}
    file = XmlFile(
        prolog=prolog,
        epilog="".join(pieces[last + 1 :]),
        encoding=encoding,
        newline=newline_of(text),
        indent=indent_of(text[len(prolog) :]),
        has_paired_comments=has_paired_comments(text),
        has_template_tags=has_template_tags(text),
        id_key="xml:id" if "docbook.org/ns" in root.source.start or "xml:id" in used else "id",
        given_prefixes=frozenset({*unbound, *_DECLARED_PREFIX.findall(prolog)} - {"xmlns"}),
        like_html=is_fragment or _is_like_html(root.type, types),
        is_dita=is_dita(prolog, root),
        spelling=spelling,
    )
    return ParsedFile(root, file, index)


def _is_like_html(root: str, types: set[str]) -> bool:
    """Tell whether most types are HTML's. One with a hyphen may be custom, so it does not count."""
    known = sum(name.lower() in HTML_NAMES for name in types)
    foreign = sum("-" not in name for name in types) - known
    if "-" not in root:
        foreign += 1  # The root counts twice.
    return root.lower() in HTML_NAMES or known >= foreign


def _tree(
    pieces: list[str], known: dict[str, _Opened], spelling: XmlSpelling, spare: Iterator[str]
) -> tuple[Node, int, Index | None]:
    """Build the tree from `pieces`, in which text and markup alternate.

    Give the root, the place of its last tag, and the index unless two elements share an id. Each
    different start tag is added to `known`.

    Loading spends its time here. Texts and tags recur, so each is read once and shared.
    """
    runs: dict[str, tuple[Node, ...]] = {}
    spellings: dict[tuple[str, str], Tags] = {}
    # For each open element: its start tag, what that says, its siblings and its parent's id.
    stack: list[tuple[str, _Opened, list[Node], str]] = []
    parent_id = ""
    children: list[Node] = []
    nodes: dict[str, Node] = {}
    parents: dict[str, str] = {}
    new, count, after_cdata = tuple.__new__, 0, False
    for place in range(1, len(pieces), 2):
        raw, tag = pieces[place - 1], pieces[place]
        if raw:
            children += runs.get(raw) or runs.setdefault(raw, _runs(raw, spelling))
        if tag[1] == "/":
            name = parent_id
            start, opened, siblings, parent_id = stack.pop()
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
            opened = known.get(tag) or known.setdefault(tag, _opened(tag, spelling))
            name = opened.stored_id or next(spare)
            if opened.whole is None:
                stack.append((tag, opened, children, parent_id))
                children, parent_id = [], name
                continue
            tags, inside = opened.whole, ()
        fields = (name, opened.type, None, opened.attributes, inside, None, None, (), tags)
        nodes[name] = node = new(Node, fields)
        if not stack:
            break
        children.append(node)
        parents[name] = parent_id
    return node, place, Index(Overlay(nodes), Overlay(parents)) if len(nodes) == count else None


def _opened(tag: str, spelling: XmlSpelling) -> _Opened:
    found = _TYPE.match(tag, 1)
    kind = found[0] if found else ""
    attributes = NO_ATTRIBUTES
    if "=" in tag:
        attributes = FrozenDict(spelling.syntax.attributes(tag.rstrip("/> \t\r\n")))
    name = attributes.get("xml:id") or attributes.get("id", "")
    whole = Tags(tag, "") if tag[-2] == "/" else None
    return tuple.__new__(_Opened, (name, kind, attributes, whole))


def _runs(raw: str, spelling: XmlSpelling) -> tuple[Node, ...]:
    """Read the text between two tags, with a run of its own for each entity reference."""
    if "&" not in raw and "\r" not in raw:
        return (text_run(raw, raw),)
    if not (spelling.has_entities and ENTITY_REFERENCE.search(raw)):
        return (text_run(spelling.escaping.read(raw), raw),)
    return tuple(
        aside(ENTITY, part) if place % 2 else text_run(spelling.escaping.read(part), part)
        for place, part in enumerate(_ENTITIES.split(raw))
        if part
    )


def _other(raw: str) -> Node:
    """Read a CDATA section, comment or processing instruction."""
    if raw.startswith("<!["):
        return text_run(cdata_text(raw), raw)
    return aside(COMMENT if raw[1] == "!" else INSTRUCTION, raw)


def _with_cdata_joined(children: list[Node]) -> tuple[Node, ...]:
    """Join each CDATA section with the text beside it into one run."""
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
