"""Takes well-formed XML apart one level at a time, and puts it together with the same characters.

Most of a Word file is properties that nobody edits. They stay strings, and are opened only here.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from barkup.document.issues import Refusal
from barkup.formats.xml.syntax import ILLEGAL, SYNTAX

ATTRIBUTES = r"""[^>"']*+(?:(?:"[^"]*+"|'[^']*+')[^>"']*+)*+"""
"""A pattern for all that stands between a tag's name and its `>`."""
_NOT_A_TAG = r"!--.*?-->|\?.*?\?>|!\[CDATA\[.*?\]\]>"
_NEXT_TAG = re.compile(rf"(?s)(?:[^<]++|<(?:{_NOT_A_TAG}))*+(<([^\s/>]++){ATTRIBUTES}>)")
_ESCAPES = str.maketrans(
    {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;"}
    | {"\t": "&#9;", "\n": "&#10;", "\r": "&#13;"}
)


class Element(NamedTuple):
    """One element of XML, in three parts that give back its characters when they are joined."""

    name: str
    start: str
    """The start tag, with any white space or comment before it."""
    inner: str
    end: str
    """The end tag, which is empty if the start tag closes itself."""

    @property
    def xml(self) -> str:
        return self.start + self.inner + self.end

    def get(self, key: str = "w:val") -> str | None:
        return attributes_of(self.start).get(key)

    def holding(self, inner: str) -> str:
        """Write the element with other content, and with an end tag if it now needs one."""
        if inner and not self.end:
            return f"{self.start.removesuffix('/>')}>{inner}</{self.name}>"
        return self.start + inner + self.end

    def leading(self, *names: str) -> str:
        """Give the XML of the first child if it has one of these names, as properties do."""
        first = element_at(self.inner)
        return first.xml if first and first.name in names else ""


@lru_cache(maxsize=256)
def _tags_named(name: str) -> re.Pattern[str]:
    return re.compile(rf"(?s)<(?:(/?){re.escape(name)}(?=[\s/>]){ATTRIBUTES}>|{_NOT_A_TAG})")


def element_at(xml: str, place: int = 0) -> Element | None:
    """Give the first element from `place` on, or None if there is no other at this level."""
    found = _NEXT_TAG.match(xml, place)
    if found is None:
        return None
    name, start = found[2], found[0]
    if start[-2] == "/":
        return Element(name, start, "", "")
    depth = 1
    for tag in _tags_named(name).finditer(xml, found.end()):
        if tag[1] == "/":
            depth -= 1
            if not depth:
                return Element(name, start, xml[found.end() : tag.start()], tag[0])
        elif tag[1] == "" and tag[0][-2] != "/":
            depth += 1
    return None


def split(xml: str) -> tuple[list[Element], str]:
    """Give the elements at the top of some XML, and whatever follows the last of them."""
    found, place = [], 0
    while element := element_at(xml, place):
        found.append(element)
        place += len(element.start) + len(element.inner) + len(element.end)
    return found, xml[place:]


def children(xml: str) -> list[Element]:
    """List the children of the first element in some XML."""
    element = element_at(xml)
    return split(element.inner)[0] if element else []


def _by_name(xml: str) -> Mapping[str, Element]:
    return {each.name: each for each in reversed(children(xml))}


_LONGEST_REMEMBERED = 4000
_remembered = lru_cache(maxsize=512)(_by_name)
"""Styles and properties are short, and each is asked about many times."""


def child(xml: str, *path: str) -> Element | None:
    """Follow a path of names down from the first element in some XML."""
    found = None
    for name in path:
        if f"<{name}" not in xml:
            return None
        found = (_remembered if len(xml) < _LONGEST_REMEMBERED else _by_name)(xml).get(name)
        xml = found.xml if found else ""
    return found


def child_xml(xml: str, *path: str) -> str:
    """Give the XML of the element at a path, or an empty string if there is none."""
    found = child(xml, *path)
    return found.xml if found else ""


def among(siblings: str, name: str) -> str:
    """Give the XML of the first element of a name in a row of elements, or an empty string."""
    return child_xml(f"<row>{siblings}</row>", name)


def value(xml: str, *path: str) -> str | None:
    """Give the `w:val` of the element at a path, if there is one."""
    found = child(xml, *path)
    return found.get() if found else None


def is_on(switch: Element | None) -> bool:
    """Tell whether a property such as `w:b` is there, and is not switched off by its value."""
    return switch is not None and switch.get() not in ("0", "false", "off", "none")


def whole_number(text: object, default: int = 0) -> int:
    return int(str(text)) if re.fullmatch(r"-?[0-9]{1,10}", str(text)) else default


def descendants(xml: str, name: str) -> Iterator[tuple[int, Element]]:
    """Yield the outermost elements of a name at any depth, each with its offset."""
    if f"<{name}" not in xml:
        return
    end = 0
    for tag in _tags_named(name).finditer(xml):
        if tag[1] == "" and tag.start() >= end and (element := element_at(xml, tag.start())):
            end = tag.start() + len(element.xml)
            yield tag.start(), element


def without(xml: str, *names: str) -> str:
    """Take out the elements of these names, at any depth."""
    for name in names:
        kept, end = [], 0
        for start, element in descendants(xml, name):
            kept.append(xml[end:start])
            end = start + len(element.xml)
        xml = "".join([*kept, xml[end:]])
    return xml


def attributes_of(start: str) -> Mapping[str, str]:
    """Read the attributes of the first start tag in some XML."""
    found = _NEXT_TAG.match(start)
    return SYNTAX.attributes(found[1].rstrip("/> \t\r\n")) if found and "=" in found[1] else {}


def escape(text: str) -> str:
    """Write a text or an attribute's value as XML, or refuse a character that XML cannot hold."""
    if illegal := ILLEGAL.search(text):
        raise bad_character(illegal[0])
    return text.translate(_ESCAPES)


def bad_character(character: str, node_id: str | None = None) -> Refusal:
    message = f"A Word file cannot hold the character U+{ord(character):04X}."
    return Refusal("bad-character", message, node_id=node_id)


def tag(name: str, attributes: Mapping[str, object], closing: str = "/>") -> str:
    """Write an empty element, or a start tag if `closing` is ">"."""
    pairs = "".join([f' {key}="{escape(str(text))}"' for key, text in attributes.items()])
    return f"<{name}{pairs}{closing}"


def valued(name: str, text: object) -> str:
    """Write an empty element that has only a `w:val`, as most properties are."""
    return tag(name, {"w:val": text})


def with_attribute(start: str, key: str, text: str | None) -> str:
    """Set an attribute in a start tag, or remove it if `text` is None."""
    start = re.sub(rf"""\s{key}\s*=\s*(?:"[^"]*"|'[^']*')""", "", start)
    if text is None:
        return start
    closing = "/>" if start.endswith("/>") else ">"
    return f'{start.removesuffix(closing)} {key}="{escape(text)}"{closing}'


class Properties(NamedTuple):
    """A kind of element whose children must stand in the order of the schema."""

    name: str
    order: Sequence[str]

    def with_children(self, xml: str, changes: Mapping[str, str]) -> str:
        """Replace the children of these names in `xml`. An empty string removes a child."""
        element = element_at(xml) or Element(self.name, f"<{self.name}/>", "", "")
        old, rest = split(element.inner)
        items = [(each.name, each.xml) for each in old if each.name not in changes]
        for name, new in changes.items():
            rank = self._rank(name)
            later = (at for at, (other, _) in enumerate(items) if self._rank(other) > rank)
            items.insert(next(later, len(items)), (name, new))
        inner = "".join([text for _, text in items])
        return element.holding(inner + rest) if inner else ""

    def _rank(self, name: str) -> int:
        return self.order.index(name if name in self.order else "w:*")


def _properties(name: str, order: str) -> Properties:
    """Declare an order, in which `*` is the place of any child that is not listed."""
    return Properties(name, [f"w:{each}" for each in order.split()])


RUN_PROPERTIES = _properties(
    "w:rPr",
    "ins del moveFrom moveTo rStyle rFonts b bCs i iCs caps smallCaps strike dstrike outline "
    "shadow emboss imprint noProof snapToGrid vanish webHidden color spacing w kern position sz "
    "szCs highlight u effect bdr shd fitText vertAlign * rPrChange",
)
PARAGRAPH_PROPERTIES = _properties(
    "w:pPr",
    "pStyle keepNext keepLines pageBreakBefore framePr widowControl numPr * jc textDirection "
    "textAlignment textboxTightWrap outlineLvl divId cnfStyle rPr sectPr pPrChange",
)
CELL_PROPERTIES = _properties("w:tcPr", "cnfStyle tcW gridSpan hMerge vMerge *")
ROW_PROPERTIES = _properties("w:trPr", "* ins del trPrChange")
