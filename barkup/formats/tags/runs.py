"""Runs of text, which keep their spelling when they are cut and joined.

A run's `text` is what it says, such as `&`. Its `source` is how the file spells that, such as
`&amp;`, `&#38;` or a CDATA section.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby, pairwise
from operator import is_
from typing import NamedTuple

from barkup.document.nodes import NO_ATTRIBUTES, TEXT, Node
from barkup.formats.tags.file import TagFile
from barkup.text.sequences import differing

COMMENT, INSTRUCTION = "#comment", "#pi"
SPACE = " \t\r\n"
CDATA_START, CDATA_END = "<![CDATA[", "]]>"
CDATA = r"<!\[CDATA\[(?s:.*?)\]\]>"
RETURN = r"\r\n?"


def plain_newlines(raw: str) -> str:
    return raw.replace("\r\n", "\n").replace("\r", "\n") if "\r" in raw else raw


def text_run(text: str, raw: str | None) -> Node:
    """Make a run from its text and its spelling. This is quicker than calling `Node`."""
    return tuple.__new__(Node, ("", TEXT, None, NO_ATTRIBUTES, (), None, text, (), raw))


def is_space(node: Node) -> bool:
    """Tell whether a node is only layout. A space in CDATA, or as a reference, is content."""
    return node.type == TEXT and not (node.source or node.text or "").strip(SPACE)


class Proposed(str):
    """A spelling suggested for new text. It is used only if the file's encoding holds it safely."""

    __slots__ = ()


class Escaping(NamedTuple):
    """How text is spelled in one kind of place, such as a paragraph or a script."""

    special: re.Pattern[str]
    """Matches whatever does not stand for itself, such as a reference."""
    meaning: Callable[[str], str]
    """Gives the text that a match of `special` stands for."""
    markup: re.Pattern[str] | None = None
    """Matches what would end the text, such as a tag. It is None where nothing can be escaped."""

    def read(self, raw: str) -> str:
        """Give the text that a spelling stands for."""
        return self.special.sub(lambda found: self.meaning(found[0]), raw)

    def spells(self, raw: str, text: str) -> bool:
        """Tell whether `raw` would be read as exactly `text`, and as no markup."""
        if self.markup and self.markup.search(self.special.sub("\r", raw)):
            return False
        return self.read(raw) == text

    def spell(self, text: str, file: TagFile) -> str:
        """Spell new text, with the file's line endings and in its encoding."""
        if self.markup:
            text = file.with_references(escaped(text).replace("\r", "&#13;"))
        return text.replace("\n", file.newline)

    def split(self, raw: str, cuts: Sequence[int]) -> list[str]:
        """Cut a spelling into a part for each two `cuts`, which are rising offsets in its text."""
        slices: list[list[str]] = [[] for _ in cuts[1:]]
        offset = 0
        for spelling, text in self._pieces(raw):
            end = offset + len(text)
            first = max(bisect_right(cuts, offset) - 1, 0)
            # A piece with no text, such as empty CDATA, goes to the slice that starts there.
            last = bisect_left(cuts, end) if text else bisect_right(cuts, end)
            inside = [min(max(cut - offset, 0), len(text)) for cut in cuts[first : last + 1]]
            if len(inside) == 2 and inside[1] - inside[0] == len(text):
                parts = [spelling]
            elif spelling != text and spelling.startswith(CDATA_START):
                held = VERBATIM.split(spelling[len(CDATA_START) : -len(CDATA_END)], inside)
                parts = [part and CDATA_START + part + CDATA_END for part in held]
            else:
                parts = [text[low:high] for low, high in pairwise(inside)]
            for place, part in enumerate(parts, first):
                slices[place].append(part)
            offset = end
        return ["".join(parts) for parts in slices]

    def _pieces(self, raw: str) -> Iterator[tuple[str, str]]:
        """Cut a spelling at each special match, and give each piece with its text."""
        at = 0
        for found in self.special.finditer(raw):
            plain = raw[at : found.start()]
            yield plain, plain
            yield found[0], self.meaning(found[0])
            at = found.end()
        yield raw[at:], raw[at:]


VERBATIM = Escaping(re.compile(RETURN), plain_newlines)


def escaped(text: str) -> str:
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def cdata_text(section: str) -> str:
    return plain_newlines(section[len(CDATA_START) : -len(CDATA_END)])


def respelled(
    node: Node,
    old: Node | None,
    escaping: Escaping,
    file: TagFile,
    spelled: Callable[[Node], Node],
) -> tuple[Node, ...]:
    """Give a node's children as a reader would find them: texts joined, and each run spelled.

    Only the children that differ from those of `old` are looked at. `spelled` gives its source to a
    run that is not text, such as a comment.
    """
    children, olds = node.children, old.children if old and old.type == node.type else ()
    if children is olds:
        return children
    start, _, end = differing(olds, children)
    start, end = max(start - 1, 0), end + 1
    middle = [
        child if child.id or child.type == TEXT else spelled(child)
        for child in _joined(children[start:end], escaping, file)
    ]
    if len(middle) == len(children[start:end]) and all(map(is_, middle, children[start:end])):
        return children
    return (*children[:start], *middle, *children[end:])


def _joined(children: Iterable[Node], escaping: Escaping, file: TagFile) -> Iterator[Node]:
    """Join neighbouring texts into one spelled run, and drop empty ones."""
    for is_text, group in groupby(children, _is_text):
        if not is_text:
            yield from group
            continue
        runs = list(group)
        text = "".join([run.text or "" for run in runs])
        parts = [_spelling(run, escaping, file) for run in runs]
        if len(runs) == 1 and parts[0] is runs[0].source and parts[0]:
            yield runs[0]
        elif any(parts):
            fitting = (raw for raw in _joins(parts) if escaping.spells(raw, text))
            yield text_run(text, next(fitting, None) or escaping.spell(text, file))


def _is_text(node: Node) -> bool:
    return node.type == TEXT and not (node.id or node.marks or node.attributes)


def _spelling(run: Node, escaping: Escaping, file: TagFile) -> str:
    """Give a run's own spelling if that is right in this place, or else a new one."""
    raw: str | None = run.source
    if isinstance(raw, Proposed):
        raw = str(raw) if file.with_references(raw) == raw else None
    if raw and escaping.spells(raw, run.text or "") and file.can_hold(raw):
        return raw
    return escaping.spell(run.text or "", file)


def _joins(parts: list[str]) -> Iterator[str]:
    """Give the ways to put the spellings of neighbouring runs together, the neatest first."""
    merged = parts[:1]
    for part in parts[1:]:
        if merged[-1].endswith(CDATA_END) and part.startswith(CDATA_START):
            merged[-1], part = merged[-1].removesuffix(CDATA_END), part.removeprefix(CDATA_START)
        merged.append(part)
    yield "".join(merged)
    yield "".join(parts)
    # A seam can make markup of two harmless halves, such as "]]" and ">", or "&" and "amp;".
    yield parts[0] + "".join(f"&#{ord(part[0])};{part[1:]}" for part in parts[1:] if part)
