"""How each entry of a YAML file is written.

An entry is a document, an item of a sequence, or a member of a mapping. The file is its entries'
spellings, end to end. Most entries are nodes, but a mapping's scalar members are attributes of the
mapping's node, so their spellings are kept inside the mapping's own.
"""

import re
from collections.abc import Callable
from operator import attrgetter
from typing import Any, Literal, NamedTuple

from barkup.document.nodes import Node
from barkup.document.syntax import bad_source
from barkup.formats.data.values import ALIAS, ITEM, TARGET, VALUE

_ANCHOR = re.compile(r"#.*|(?<!\S)&([\w-]+)|\S+")
_COMMENT = re.compile(r"#[^\r\n]*")
OWN_TAG = re.compile(r"[ \t]*(?<!\S)!(?!!\w+(?!\S)|<tag:yaml\.org)\S+")
"""A tag that a program has defined, such as `!Ref`, with the space before it."""
_FIRST_BREAK = re.compile(r"\r?\n")


class EntryContext(NamedTuple):
    """The kind of collection that an entry stands in, which decides how it must be written."""

    style: Literal["block", "flow", "stream"]
    keyed: bool
    """Whether the collection is a mapping."""
    indent: int
    """The column of the entries, or for a flow collection the column of the block around it."""


TOP = EntryContext("stream", False, -1)
"""The context of a whole document."""


class Habits(NamedTuple):
    """The file's own style, which new entries follow."""

    newline: str = "\n"
    step: int = 2
    """How far a nested mapping is indented from its key."""
    dash_step: int = 2
    """How far the dashes of a sequence are indented from its key."""
    quote: str = '"'


class EntrySpelling(NamedTuple):
    """The text of one entry, cut into parts that can change on their own.

    `type`, `name` and `value` record what the text says, so that a change to the node can be
    noticed. The fields from `lead` to `tail` are written in that order, with the entries of a
    collection between `body` and `close`.
    """

    type: str
    name: str | None
    value: object
    context: EntryContext
    lead: str = ""
    """Everything from the end of the previous line: blank lines, comments and indentation."""
    key: str = ""
    mark: str = ""
    """The colon, the dash, or a document's three dashes."""
    props: str = ""
    """An anchor and a tag, with the space before them."""
    gap: str = ""
    """The white space and comments before the value."""
    body: str = ""
    """A scalar, an alias, or an opening bracket."""
    close: str = ""
    """A closing bracket, or the comments that end a block."""
    tail: str = ""
    """A comma, and a comment on the same line."""
    inner: EntryContext | None = None
    """The context that a collection gives its own entries."""
    scalars: tuple["EntrySpelling", ...] = ()
    """The spellings of a mapping's scalar members, which are attributes and not nodes."""
    places: tuple[int, ...] = ()
    """The index of each of `scalars` among all of the mapping's entries."""

    @property
    def anchor(self) -> str | None:
        return next(filter(None, _ANCHOR.findall(self.props)), None) if self.props else None

    @property
    def annotations(self) -> list[str]:
        """The comments in the entry's own text, and its tag unless that names a standard type."""
        has_header = self.type not in (ITEM, ALIAS) or is_block(self.body)
        header = self.body.partition("\n")[0] if has_header else ""
        around = (self.lead, self.mark, self.props, self.gap, header, self.close, self.tail)
        comments = [each.rstrip() for each in _COMMENT.findall("\n".join(around))]
        return comments + [tag.strip() for tag in OWN_TAG.findall(self.props)]

    @property
    def opening(self) -> str:
        """The text that comes before the entries inside this one."""
        return f"{self.lead}{self.key}{self.mark}{self.props}{self.gap}{self.body}"

    @property
    def ending(self) -> str:
        """The text that comes after the entries inside this one."""
        return self.close + self.tail


TEXT_FIELDS = ("lead", "key", "mark", "props", "gap", "body", "close", "tail")
"""The fields of a spelling that hold text. Stored inverses list their values in this order."""
text_parts: Callable[[EntrySpelling], tuple[str, ...]] = attrgetter(*TEXT_FIELDS)

Entry = Node | EntrySpelling


def spelling_of(entry: Entry) -> EntrySpelling:
    return entry if isinstance(entry, EntrySpelling) else entry.source


def scalar_of(node: Node) -> object:
    """Give an item's value or the anchor that an alias names, and None for a collection."""
    return node.attributes.get(VALUE if node.type == ITEM else TARGET) if is_leaf(node) else None


def is_block(body: str) -> bool:
    """Tell whether the text of a scalar is a block, which has its lines below a `|` or a `>`."""
    return body.startswith(("|", ">"))


def quote_of(body: str) -> str:
    """Give the quotation mark that the text of a scalar is in, or an empty string."""
    return body[0] if body.startswith(("'", '"')) else ""


def is_leaf(entry: Entry) -> bool:
    return entry.type in (ITEM, ALIAS)


def entries(node: Node) -> list[Entry]:
    """List a collection's child nodes and scalar members together, in the file's order."""
    source: EntrySpelling | None = node.source
    if source is None:
        return list(node.children)
    merged: list[Entry] = []
    taken = 0
    for place, scalar in zip(source.places, source.scalars, strict=True):
        if (wanted := place - len(merged)) > 0:
            merged += node.children[taken : taken + wanted]
            taken += wanted
        merged.append(scalar)
    merged += node.children[taken:]
    return merged


def keys_of(node: Node) -> list[str]:
    """List the keys of a mapping in the file's order."""
    return [entry.name or "" for entry in entries(node)]


def scalars_among(all_entries: list[Entry]) -> tuple[tuple[EntrySpelling, ...], tuple[int, ...]]:
    """Give the `scalars` and `places` of a mapping that has these entries."""
    found = {at: each for at, each in enumerate(all_entries) if isinstance(each, EntrySpelling)}
    return tuple(found.values()), tuple(found)


def written(root: Node) -> str:
    """Join the spellings of a node and of all the entries in it."""
    parts: list[str] = []
    _write(root, parts)
    return "".join(parts)


def _write(node: Node, parts: list[str]) -> None:
    source: EntrySpelling = node.source
    parts.append(source.opening)
    for entry in entries(node):
        if isinstance(entry, EntrySpelling):
            parts += text_parts(entry)
        else:
            _write(entry, parts)
    parts.append(source.ending)


def file_text(spelled: str) -> str:
    """Take off the line break that the reader puts before a file.

    That break lets the first entry be spelled like any other.
    """
    first = _FIRST_BREAK.match(spelled)
    return spelled[first.end() :] if first else spelled


def packed(spelling: EntrySpelling) -> dict[str, object]:
    """Give a spelling as the JSON that an inverse stores."""
    fields: dict[str, object] = {"text": list(text_parts(spelling)), "in": list(spelling.context)}
    if spelling.inner:
        scalars = zip(spelling.places, spelling.scalars, strict=True)
        fields["holds"] = list(spelling.inner)
        fields["scalars"] = [[place, each.name, *text_parts(each)] for place, each in scalars]
    return fields


def unpacked(node: Node, fields: object) -> EntrySpelling:
    """Turn what `packed` gave back into a spelling.

    Only the shape is checked here. A spelling that does not say what its node does is caught when
    the edit is read back.
    """
    if not isinstance(fields, dict) or not isinstance(fields.get("scalars", []), list):
        raise _malformed()
    context, parts = _context(fields.get("in")), _named_parts(fields.get("text"))
    spelling = EntrySpelling(node.type, node.name, scalar_of(node), context)._replace(**parts)
    if is_leaf(node):
        return spelling
    inner, scalars = _context(fields.get("holds")), {}
    for each in fields.get("scalars", ()):
        match each:
            case [int(place), str(name), *rest] if name in node.attributes and place >= 0:
                scalar = EntrySpelling(ITEM, name, node.attributes[name], inner)
                scalars[place] = scalar._replace(**_named_parts(rest))
            case _:
                raise _malformed()
    return spelling._replace(inner=inner, scalars=tuple(scalars.values()), places=tuple(scalars))


def _context(fields: object) -> EntryContext:
    match fields:
        case ["block" | "flow" | "stream" as style, bool(keyed), int(at)] if -1 <= at < 2**16:
            return EntryContext(style, keyed, at)
    raise _malformed()


def _named_parts(parts: object) -> dict[str, Any]:
    if not isinstance(parts, list) or len(parts) != len(TEXT_FIELDS):
        raise _malformed()
    if not all(isinstance(part, str) for part in parts):
        raise _malformed()
    return dict(zip(TEXT_FIELDS, parts, strict=True))


def _malformed() -> Exception:
    return bad_source("the spelling of a YAML entry")
