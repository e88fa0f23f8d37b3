"""Turns a run's properties into marks, and marks and words back into XML."""

import re
from collections.abc import Collection

from barkup.document.nodes import Node
from barkup.formats.word.elements import (
    RUN_PROPERTIES,
    child,
    escape,
    is_on,
    value,
    valued,
    without,
)
from barkup.formats.word.nodes import FORMATTING
from barkup.formats.word.styles import Styles

CHARACTERS = {
    "w:tab": "\t",
    "w:br": "\n",
    "w:cr": "\n",
    "w:ptab": "\t",
    "w:noBreakHyphen": "\N{NON-BREAKING HYPHEN}",
    "w:softHyphen": "\N{SOFT HYPHEN}",
}
"""The elements in a run that read as one character."""
_ELEMENTS = {character: name for name, character in reversed(CHARACTERS.items())}
_SWITCHES = {
    "strong": ("w:b", "w:bCs"),
    "em": ("w:i", "w:iCs"),
    "u": ("w:u",),
    "s": ("w:strike",),
    "hidden": ("w:vanish",),
}
"""For each mark, the property that switches it on, and then its twin for complex scripts."""
_POSITIONS = {"sub": "subscript", "sup": "superscript"}
_MARKS = {name: Node("", name) for name in FORMATTING}
PARAGRAPH_MARK_REVISIONS = ("w:ins", "w:del", "w:moveFrom", "w:moveTo")
"""The properties which say that the end of a paragraph was inserted, deleted or moved."""


def marks_of(properties: str, styles: Styles) -> tuple[Node, ...]:
    """Read the formatting of a run. Bold and italics count even if its style gives them."""
    style = value(properties, "w:rStyle")
    is_complex = is_on(child(properties, "w:rtl")) or is_on(child(properties, "w:cs"))
    found = set()
    for mark, names in _SWITCHES.items():
        name = names[-1] if is_complex else names[0]
        switch = child(properties, name)
        if switch is None and mark in ("strong", "em"):
            switch = styles.inherited(style, "w:rPr", name)
        if is_on(switch) or (mark == "s" and is_on(child(properties, "w:dstrike"))):
            found.add(mark)
    position = value(properties, "w:vertAlign")
    found.update(mark for mark, name in _POSITIONS.items() if name == position)
    return tuple([_MARKS[name] for name in FORMATTING if name in found])


def with_formatting(properties: str, wanted: Collection[str], styles: Styles) -> str:
    """Change no more of a run's properties than it takes to give it just the `wanted` marks."""

    def present() -> set[str]:
        return {mark.type for mark in marks_of(properties, styles)}

    def switched(mark: str, setting: str) -> str:
        changes = {name: setting and f"<{name}{setting}" for name in _SWITCHES[mark]}
        return RUN_PROPERTIES.with_children(properties, changes)

    for mark in sorted(present() - set(wanted)):
        if mark in _POSITIONS:
            properties = RUN_PROPERTIES.with_children(properties, {"w:vertAlign": ""})
            continue
        if mark == "s":
            properties = RUN_PROPERTIES.with_children(properties, {"w:dstrike": ""})
        properties = switched(mark, "")
        if mark in present():  # It comes from the run's style.
            properties = switched(mark, ' w:val="0"/>')
    for mark in sorted(set(wanted) - present()):
        if mark in _POSITIONS:
            position = valued("w:vertAlign", _POSITIONS[mark])
            properties = RUN_PROPERTIES.with_children(properties, {"w:vertAlign": position})
        else:
            properties = switched(mark, ' w:val="single"/>' if mark == "u" else "/>")
    return properties


def untracked(properties: str) -> str:
    """Give properties without the revisions in them, so that new content credits nobody."""
    return without(
        properties, "w:rPrChange", *PARAGRAPH_MARK_REVISIONS, "w:pPrChange", "w:numberingChange"
    )


def write_words(text: str) -> str:
    """Write the content of a run. Word would drop spaces at either end without `xml:space`."""

    def written(piece: str) -> str:
        if piece in _ELEMENTS:
            return f"<{_ELEMENTS[piece]}/>"
        return f'<w:t xml:space="preserve">{escape(piece)}</w:t>'

    pieces = re.split(f"([{''.join(_ELEMENTS)}])", text)
    return "".join([written(piece) for piece in pieces if piece])
