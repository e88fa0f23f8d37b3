"""What a file's styles and numbering mean for a paragraph: its heading level and printed number."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from barkup.formats.word.elements import Element, child, children, is_on, value, whole_number

LEVELS = 9
"""How many levels a list has."""
_ROMAN = {
    "M": 1000, "CM": 900, "D": 500, "CD": 400, "C": 100, "XC": 90, "L": 50, "XL": 40,
    "X": 10, "IX": 9, "V": 5, "IV": 4, "I": 1,
}  # fmt: skip
_LARGEST_SPELLED = 4000
_ALPHABETS = {
    "lowerLetter": "abcdefghijklmnopqrstuvwxyz",
    "upperLetter": "ABCDEFGHIJKLMNOPQRSTUVWXYZ",
    "russianLower": "абвгдежзиклмнопрстуфхцчшщыэюя",
    "russianUpper": "АБВГДЕЖЗИКЛМНОПРСТУФХЦЧШЩЫЭЮЯ",
}
_SYMBOLS = {
    "decimalEnclosedCircle": "①②③④⑤⑥⑦⑧⑨⑩⑪⑫⑬⑭⑮⑯⑰⑱⑲⑳",
    "decimalEnclosedCircleChinese": "①②③④⑤⑥⑦⑧⑨⑩",
    "ideographTraditional": "甲乙丙丁戊己庚辛壬癸",
    "aiueoFullWidth": "アイウエオカキクケコサシスセソタチツテトナニヌネノハヒフヘホ",
    "ganada": "가나다라마바사아자차카타파하",
    "hebrew1": "אבגדהוזחטי",
}
_HAN_FORMATS = ("chineseCounting", "japaneseCounting", "taiwaneseCounting")
_HAN_DIGITS = ("", *"一二三四五六七八九")
_CARDINALS = (
    "One Two Three Four Five Six Seven Eight Nine Ten Eleven Twelve Thirteen Fourteen Fifteen "
    "Sixteen Seventeen Eighteen Nineteen Twenty"
)
_ORDINALS = (
    "First Second Third Fourth Fifth Sixth Seventh Eighth Ninth Tenth Eleventh Twelfth Thirteenth "
    "Fourteenth Fifteenth Sixteenth Seventeenth Eighteenth Nineteenth Twentieth"
)
_WORDS = {"cardinalText": _CARDINALS.split(), "ordinalText": _ORDINALS.split()}


class Level(NamedTuple):
    """How one level of a list prints its numbers."""

    format: str
    text: str
    """The pattern of a number, in which `%2` stands for the count at the second level."""
    start: int
    restarts_after: int
    """An item at one of this many top levels starts the count again."""
    is_legal: bool
    """Whether every count in the number is printed in digits."""
    style: str | None


class Numbering(NamedTuple):
    """A list, as paragraphs name it by `w:numId`."""

    counter: str
    """The id of the list's abstract definition. Lists that share one also share their counts."""
    levels: dict[int, Level]
    restarts: dict[int, int]
    """The count at which each overridden level starts, the first time that the list uses it."""


class Role(NamedTuple):
    """What a paragraph is, going by its properties and its style."""

    style: str | None
    heading: int | None
    list_id: str | None
    depth: int
    """The level in the list, counted from 0."""
    is_bullet: bool


class Styles:
    """The styles and lists of one file."""

    def __init__(self, styles: str, numbering: str) -> None:
        self._styles = {
            each.get("w:styleId") or "": each for each in children(styles) if each.name == "w:style"
        }
        self._numbering = numbering
        self._roles: dict[str, Role] = {}

    def name_of(self, style_id: str | None) -> str:
        style = self._styles.get(style_id or "")
        return (style and value(style.xml, "w:name")) or style_id or ""

    def id_of(self, name: str, kind: str = "paragraph") -> str | None:
        """Find a style by its name or its id, in any letter case."""
        for style_id, style in self._styles.items():
            names = style_id.lower(), self.name_of(style_id).lower()
            if name.lower() in names and style.get("w:type") == kind:
                return style_id
        return None

    def inherited(self, style_id: str | None, *path: str) -> Element | None:
        """Find a property in a style, or in the nearest one that it is based on."""
        return next(filter(None, (child(each, *path) for each in self._lineage(style_id))), None)

    def role(self, properties: str) -> Role:
        if properties not in self._roles:
            self._roles[properties] = self._role(properties)
        return self._roles[properties]

    @cached_property
    def lists(self) -> dict[str, Numbering]:
        parts = children(self._numbering)
        abstract = {n.get("w:abstractNumId"): n.xml for n in parts if n.name == "w:abstractNum"}
        linked = {value(xml, "w:styleLink"): name for name, xml in abstract.items()}
        levels = {name: _levels(xml) for name, xml in abstract.items()}
        lists = {}
        for instance in (each for each in parts if each.name == "w:num"):
            name = value(instance.xml, "w:abstractNumId")
            if link := value(abstract.get(name, ""), "w:numStyleLink"):
                name = linked.get(link, name)
            own, restarts = dict(levels.get(name, {})), {}
            for override in children(instance.xml):
                own |= _levels(override.xml)
                if start := value(override.xml, "w:startOverride"):
                    restarts[whole_number(override.get("w:ilvl"))] = whole_number(start)
            lists[instance.get("w:numId") or ""] = Numbering(name or "", own, restarts)
        return lists

    @cached_property
    def _default(self) -> str | None:
        for style_id, style in self._styles.items():
            if style.get("w:type") == "paragraph" and style.get("w:default") in ("1", "true"):
                return style_id
        return None

    def _lineage(self, style_id: str | None) -> Iterator[str]:
        seen = set()
        while style_id in self._styles and style_id not in seen:
            seen.add(style_id)
            yield (xml := self._styles[style_id].xml)
            style_id = value(xml, "w:basedOn")

    def _role(self, properties: str) -> Role:
        own_style = value(properties, "w:pStyle")
        style = own_style or self._default

        def setting(*path: str) -> str | None:
            found = child(properties, *path) or self.inherited(style, "w:pPr", *path)
            return found.get() if found else None

        heading = whole_number(setting("w:outlineLvl"), -1) + 1
        if not heading and (named := re.fullmatch(r"(?i)heading ?([1-9])", self.name_of(style))):
            heading = int(named[1])
        list_id = setting("w:numPr", "w:numId") or "0"
        levels = self.lists[list_id].levels if list_id != "0" and list_id in self.lists else {}
        of_style = next((depth for depth, each in levels.items() if each.style == style), 0)
        depth = whole_number(setting("w:numPr", "w:ilvl"), of_style)
        level = levels.get(depth)
        return Role(
            own_style,
            heading if 1 <= heading <= 6 else None,
            list_id if level else None,
            depth,
            level is not None and level.format == "bullet",
        )


def _levels(definition: str) -> dict[int, Level]:
    levels = {}
    for element in children(definition):
        depth, xml = whole_number(element.get("w:ilvl")), element.xml
        if element.name == "w:lvl" and 0 <= depth < LEVELS:
            alternative = value(xml, "mc:AlternateContent", "mc:Choice", "w:numFmt")
            levels[depth] = Level(
                value(xml, "w:numFmt") or alternative or "decimal",
                value(xml, "w:lvlText") or "",
                whole_number(value(xml, "w:start")),
                whole_number(value(xml, "w:lvlRestart"), depth),
                is_on(child(xml, "w:isLgl")),
                value(xml, "w:pStyle"),
            )
    return levels


class ListCounter:
    """Counts the paragraphs of one part, in document order, and gives their printed numbers."""

    def __init__(self, styles: Styles) -> None:
        self._styles = styles
        self._counts: dict[str, dict[int, int]] = {}
        self._begun: set[tuple[str, int]] = set()

    def number(self, role: Role) -> str:
        """Count a paragraph and give its number, which is empty for a bullet or plain text."""
        if role.list_id is None:
            return ""
        counter, levels, restarts = self._styles.lists[role.list_id]
        counts, depth, level = self._counts.setdefault(counter, {}), role.depth, levels[role.depth]
        if depth in restarts and (role.list_id, depth) not in self._begun:
            counts.pop(depth, None)
        self._begun.add((role.list_id, depth))
        for other, each in levels.items():
            start = restarts.get(other, each.start)
            if other < depth:
                counts.setdefault(other, start)
            elif other == depth:
                counts[other] = counts.get(other, start - 1) + 1
            elif depth < each.restarts_after:
                counts.pop(other, None)

        def printed(placeholder: re.Match[str]) -> str:
            other = int(placeholder[1]) - 1
            if other not in levels or other > depth:
                return ""
            format = levels[other].format
            is_digits = level.is_legal and format != "decimalZero"
            return spelled(counts[other], "decimal" if is_digits else format)

        return "" if role.is_bullet else re.sub("%([1-9])", printed, level.text).strip()


def spelled(count: int, format: str) -> str:
    """Print a count in one of Word's number formats. An unknown format gives digits."""
    if format in ("none", "bullet"):
        return ""
    if format == "decimalZero":
        return f"{count:02}"
    if not 0 < count < _LARGEST_SPELLED:
        return str(count)
    if letters := _ALPHABETS.get(format):
        rounds, place = divmod(count - 1, len(letters))
        return letters[place] * (rounds + 1)
    if count <= len(names := _SYMBOLS.get(format) or _WORDS.get(format, "")):
        return names[count - 1]
    if format.endswith("Roman"):
        return _roman(count) if format == "upperRoman" else _roman(count).lower()
    if format == "ordinal":
        suffixes = {} if 10 < count % 100 < 14 else {1: "st", 2: "nd", 3: "rd"}
        return f"{count}{suffixes.get(count % 10, 'th')}"
    if format.startswith("decimalFullWidth"):
        return "".join([chr(0xFF10 + int(digit)) for digit in str(count)])
    if format.startswith(_HAN_FORMATS) and count < 100:
        tens, ones = (_HAN_DIGITS[digit] for digit in divmod(count, 10))
        return ones if count < 10 else f"{tens}十{ones}".removeprefix("一")
    return str(count)


def _roman(count: int) -> str:
    letters = ""
    for letter, worth in _ROMAN.items():
        times, count = divmod(count, worth)
        letters += letter * times
    return letters
