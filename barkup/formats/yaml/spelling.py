"""How one entry of a YAML file is written. The file is its entries' spellings, end to end."""

import re
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from barkup.document.nodes import Node
from barkup.document.syntax import bad_source
from barkup.formats.data.values import ALIAS, ITEM, TARGET, VALUE

_ANCHOR = re.compile(r"#.*|(?<!\S)&([\w-]+)|\S+")
_FIRST_BREAK = re.compile(r"\r?\n")


class Context(NamedTuple):
    """What a collection asks of its entries."""

    style: Literal["block", "flow", "stream"]
    keyed: bool
    indent: int
    """The column of the entries, or for a flow collection that of the block around it."""


TOP = Context("stream", False, -1)


class Habits(NamedTuple):
    """The file's own style, which new entries follow."""

    newline: str = "\n"
    step: int = 2
    dash_step: int = 2
    """How far the dashes of a sequence stand in from its key."""
    quote: str = '"'


class Spelling(NamedTuple):
    """The text of an entry is `lead` to `tail` in this order, its own entries after `body`."""

    type: str
    name: str | None
    value: object
    """The first three say what is spelled, so that a change to the node shows."""
    context: Context
    lead: str = ""
    """From the end of the line before: blank lines, comments and indentation."""
    key: str = ""
    mark: str = ""
    """The colon, the dash, or a document's three dashes."""
    props: str = ""
    """An anchor and a tag, with the space before them."""
    gap: str = ""
    body: str = ""
    """A scalar, an alias, or an opening bracket."""
    close: str = ""
    """A closing bracket, or the comments that end a block."""
    tail: str = ""
    """A comma, and a comment on the same line."""
    inner: Context | None = None
    scalars: tuple["Spelling", ...] = ()
    """Those of a mapping, which are attributes and not nodes."""
    places: tuple[int, ...] = ()
    """Where each of them stands among all the entries."""

    @property
    def anchor(self) -> str | None:
        return next(filter(None, _ANCHOR.findall(self.props)), None) if self.props else None


TEXTS = Spelling._fields[4:12]
Entry = Node | Spelling


def spelling_of(entry: Entry) -> Spelling:
    return entry if isinstance(entry, Spelling) else entry.source


def scalar_of(node: Node) -> object:
    return node.attributes.get(VALUE if node.type == ITEM else TARGET) if is_leaf(node) else None


def is_leaf(entry: Entry) -> bool:
    return entry.type in (ITEM, ALIAS)


def entries(node: Node) -> list[Entry]:
    """A collection's nodes and scalars in the file's order."""
    source: Spelling | None = node.source
    merged: list[Entry] = []
    taken = 0
    for place, scalar in zip(source.places, source.scalars, strict=True) if source else ():
        if (wanted := place - len(merged)) > 0:
            merged += node.children[taken : taken + wanted]
            taken += wanted
        merged.append(scalar)
    merged += node.children[taken:]
    return merged


def with_scalars(spelling: Spelling, among: list[Entry]) -> Spelling:
    found = {place: each for place, each in enumerate(among) if isinstance(each, Spelling)}
    return spelling._replace(scalars=tuple(found.values()), places=tuple(found))


def pieces(node: Node) -> Iterator[str]:
    source: Spelling = node.source
    yield "".join(source[4:10])
    for entry in entries(node):
        yield "".join(entry[4:12] if isinstance(entry, Spelling) else pieces(entry))
    yield source.close + source.tail


def file_text(spelled: str) -> str:
    """The reader puts a line break before the file, so that its first entry is like any other."""
    first = _FIRST_BREAK.match(spelled)
    return spelled[first.end() :] if first else spelled


def packed(spelling: Spelling) -> dict[str, object]:
    fields: dict[str, object] = {"text": list(spelling[4:12]), "in": list(spelling.context)}
    if spelling.inner:
        scalars = zip(spelling.places, spelling.scalars, strict=True)
        fields["holds"] = list(spelling.inner)
        fields["scalars"] = [[place, each.name, *each[4:12]] for place, each in scalars]
    return fields


def unpacked(node: Node, fields: object) -> Spelling:
    """Of the right shape. Whether it spells this node shows when the edit is read back."""
    if not isinstance(fields, dict) or not isinstance(fields.get("scalars", []), list):
        raise _malformed()
    context, texts = _context(fields.get("in")), _texts(fields.get("text"))
    spelling = Spelling(node.type, node.name, scalar_of(node), context)._replace(**texts)
    if is_leaf(node):
        return spelling
    inner, scalars = _context(fields.get("holds")), {}
    for each in fields.get("scalars", ()):
        match each:
            case [int(place), str(name), *rest] if name in node.attributes and place >= 0:
                scalar = Spelling(ITEM, name, node.attributes[name], inner)
                scalars[place] = scalar._replace(**_texts(rest))
            case _:
                raise _malformed()
    return spelling._replace(inner=inner, scalars=tuple(scalars.values()), places=tuple(scalars))


def _context(fields: object) -> Context:
    match fields:
        case ["block" | "flow" | "stream" as style, bool(keyed), int(at)] if -1 <= at < 2**16:
            return Context(style, keyed, at)
    raise _malformed()


def _texts(texts: object) -> dict[str, Any]:
    if not isinstance(texts, list) or [*map(type, texts)] != [str] * len(TEXTS):
        raise _malformed()
    return dict(zip(TEXTS, texts, strict=True))


def _malformed() -> Exception:
    return bad_source("the spelling of a YAML entry")
