"""Spells the words of one paragraph, heading, item or cell, and keeps what still reads right."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from barkup.document.document import Document
from barkup.document.nodes import TEXT, Node, first_difference, text_of, walk
from barkup.formats.markdown.file import is_mdx, label_key, read_part
from barkup.formats.markdown.signs import (
    escaped,
    has_signs,
    needs_tags,
    tags,
    target_text,
    with_address,
)
from barkup.formats.markdown.source import (
    RawPiece,
    line_ends,
    moved,
    respelled,
    spelling,
    with_pieces,
    with_prefix,
    written,
)
from barkup.formats.markdown.vocabulary import COMMENT, EMPHASIS, FOOTNOTE_REF, RAW_TAG, VOID
from barkup.formats.markdown.writing import emphasis
from barkup.formats.markdown.writing.attributes import ABSOLUTE_ADDRESS
from barkup.formats.markdown.writing.escapes import runs_of, with_escapes


class _TrialBlock(NamedTuple):
    """A small block in which words are parsed to see whether they read back."""

    start: str
    prefix: str
    end: str
    types: tuple[str, ...]
    """The nodes that the block makes, from the outside in."""


_TRIAL_BLOCKS = {
    "p": _TrialBlock("", "", "", ("p",)),
    "item": _TrialBlock("+ ", "  ", "", ("ul", "li")),
    "heading": _TrialBlock("# ", "", "", ("h1",)),
    "underlined": _TrialBlock("", "", "\n=", ("h1",)),
    "cell": _TrialBlock("| ", "", " |\n|-|", ("table", "tr", "th")),
}
_TAG_START = re.compile(r"<(?!\s)")
"""Matches what MDX takes for the start of a tag, whether or not a tag follows."""
_TAKES_A_BACKSLASH = re.compile(r"(?:^\[![\w-]+\]|\bhttps?://\S+)\Z")
"""Matches an alert's marker or a bare address, which a backslash after it would join."""
_SAMPLE = Node("", TEXT, text="x")


class InlineWriter:
    """Spells the words of one block. `setting` is its kind, as a key of `_TRIAL_BLOCKS`."""

    def __init__(self, document: Document, original: Document, setting: str, prefix: str) -> None:
        self._original = original
        self._document, self._setting, self._prefix = document, setting, prefix
        self._style = document.note.style
        self._break = self._style["newline"] + prefix
        self._new: set[int] = set()

    def spelled(self, words: Sequence[Node]) -> Sequence[Node]:
        """Give the first spelling that reads back, or else the most natural, to be refused."""
        nodes = self._nodes(words)
        new = {number for number, run in enumerate(runs_of(nodes)) if id(run) in self._new}
        choices = (nodes, list(map(_with_labels, nodes)))
        for attempt in (each for n in choices for each in emphasis.spellings(n, self._style)):
            if not all(map(self._was_loose, emphasis.loose_strikes(attempt))):
                continue
            if (found := with_escapes(attempt, new, self._reads)) is not None:
                return found
        return next(emphasis.spellings(nodes, self._style))

    def _was_loose(self, strike_id: str) -> bool:
        """Tell whether GitHub already showed the tildes of a strikethrough before the patch."""
        parent = self._original.parent(strike_id) if strike_id in self._original else None
        return parent is not None and strike_id in emphasis.loose_strikes(parent.children)

    def _reads(self, nodes: Sequence[Node]) -> bool:
        """Tell whether the nodes read back as they are, in this kind of block."""
        trial = _TRIAL_BLOCKS[self._setting]
        text = with_prefix(written(nodes), self._prefix, trial.prefix)
        found = read_part(f"{trial.start}{text}{trial.end}\n", self._document)
        for kind in trial.types:
            if [child.type for child in found.children] != [kind]:
                return not nodes
            found = found.children[0]
        wanted = Node(found.id, found.type, children=tuple(nodes))
        return first_difference(wanted, found) is None

    def _nodes(self, nodes: Sequence[Node]) -> list[Node]:
        # At the end of a block, or of emphasis, only HTML can break a line.
        breaks_until = max((at for at, node in enumerate(nodes) if node.type != "br"), default=0)
        return [
            self._line_break(node, nodes[place - 1] if place else None, place < breaks_until)
            if node.type == "br" and has_signs(node)
            else self._node(node)
            for place, node in enumerate(nodes)
        ]

    def _node(self, node: Node) -> Node:
        if node.type == TEXT:
            return self._run(node)
        if node.type == COMMENT:
            raw = f"<!--{node.text}-->".replace("\n", self._break)
            is_kept = node.source and self._reads([_SAMPLE, node])
            return node if is_kept else node._replace(source=raw)
        if self._is_as_read(node):
            return node
        node = respelled(moved(node, self._prefix), lead="", prefix=self._prefix)
        is_tag = needs_tags(node) or (
            len(spelling(node).open) > 1 and spelling(node).open[0] == "<"
        )
        if node.type == "code" and not is_tag:
            return self._code(node)
        node = node.with_children(tuple(self._nodes(node.children)))
        if node.type in EMPHASIS and not is_tag:
            return node
        choices = [respelled(node, open=a, close=b) for a, b in self._choices(node, is_tag)]
        return next((each for each in choices if self._says(each)), choices[-1])

    def _is_as_read(self, node: Node) -> bool:
        """Tell whether an element is untouched, and its spelling is still right in its place."""
        is_same = self._original.find(node.id) is node and spelling(node).prefix == self._prefix
        return is_same and not (self._setting == "cell" and "|" in written([node]))

    def _run(self, run: Node) -> Node:
        if run.source is not None:
            return moved(run, self._prefix)
        breaks = (RawPiece(at, at + 1, self._break) for at in line_ends(run.text or ""))
        angles = _TAG_START.finditer(run.text or "") if is_mdx(self._document) else ()
        escapes = (RawPiece(*each.span(), "\\<") for each in angles)
        run = with_pieces(run, (*breaks, *escapes), self._prefix)
        self._new.add(id(run))
        return run

    def _line_break(self, node: Node, previous: Node | None, may_break: bool) -> Node:
        node = moved(node, self._prefix)
        if not may_break or self._setting in ("heading", "cell"):
            return respelled(node, open="<br />" if is_mdx(self._document) else "<br>")
        if not previous or previous.type == "br" or (previous.text or "").endswith("\n"):
            # Spaces alone would be a blank line.
            return respelled(node, open=f"\\{self._break}")
        sign = "  " if _TAKES_A_BACKSLASH.search(previous.text or "") else self._style["br"]
        return respelled(node, open=spelling(node).open or sign + self._break)

    def _choices(self, node: Node, is_tag: bool) -> Iterator[tuple[str, str]]:
        """Yield an element's opening and closing markup: first the old, then ever more new."""
        old = spelling(node)
        if old.open and (old.open.startswith("<") or not is_tag):
            yield old.open, old.close
        if node.type == RAW_TAG:
            yield node.attributes.get("markup", "").replace("\n", self._break), ""
        elif node.type == FOOTNOTE_REF:
            yield f"[^{node.attributes.get('label', '')}]", ""
        elif is_tag:
            yield tags(node)
        else:
            yield from self._link_choices(node)

    def _link_choices(self, node: Node) -> Iterator[tuple[str, str]]:
        old, attributes = spelling(node), node.attributes
        address = attributes["src" if node.type == "img" else "href"]
        target = target_text(address, attributes.get("title"))
        is_shown = text_of(node) == target and ABSOLUTE_ADDRESS.fullmatch(target)
        if is_shown and not old.open and not is_mdx(self._document):
            yield "<", ">"
        starts = ["["]
        if node.type == "img":
            alt = attributes.get("alt", "")
            starts = [old.open, f"![{alt}", f"![{escaped(alt, '[]*_`<~|')}"]
        inline = f"]({target})".replace("|", "\\|" if self._setting == "cell" else "|")
        by_label = f"][{old.label}]" if old.label else ""
        for end in (old.close, by_label, with_address(old.close, address), inline):
            yield from ((start, end) for start in starts if start and end)

    def _says(self, node: Node) -> bool:
        """Tell whether an element's own markup reads back, whatever words are inside it."""
        source = spelling(node)
        if source.close in ("]", "][]") and node.type == "a":
            has_new_signs = any(each.source.open == "" for each in walk(node))
            if has_new_signs or label_key(written(node.children)) != label_key(source.label):
                return False
            node = respelled(node, close=f"][{source.label}]")
        if source.open != "<" and node.type not in VOID:
            node = node.with_children((_SAMPLE,))
        return self._reads([_SAMPLE, node])

    def _code(self, node: Node) -> Node:
        """Spell inline code, with a number of backticks that does not occur inside it."""
        if spelling(node).open:
            old = node.with_children(tuple(map(self._run, node.children)))
            if self._reads([_SAMPLE, old]):
                return old
        text = text_of(node)
        lengths = {len(found) for found in re.findall("`+", text)}
        ticks = "`" * min(set(range(1, len(lengths) + 2)) - lengths)
        is_padded = "`" in text[0] + text[-1] or (text[0] == text[-1] == " " and text.strip(" "))
        space = " " if is_padded else ""
        node = respelled(node, open=ticks + space, close=space + ticks)
        return node.with_children(tuple(map(self._code_run, node.children)))

    def _code_run(self, run: Node) -> Node:
        """Spell a run inside backticks, where the only escape is that of a pipe in a table."""
        found = re.finditer(r"\|", run.text or "") if self._setting == "cell" else ()
        pipes = [RawPiece(*each.span(), "\\|") for each in found]
        return with_pieces(run, pipes, self._prefix)


def _with_labels(node: Node) -> Node:
    """Write `[name]` as `[name][name]`, which no bracket after it can turn into another link."""
    if spelling(node).close == "]":
        node = respelled(node, close=f"][{spelling(node).label}]")
    return node.with_children(tuple(map(_with_labels, node.children))) if node.children else node
