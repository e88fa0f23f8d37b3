"""Writes the view that a model quotes, for a format that has no text of its own to show.

The view has HTML's names, no ids, and one block to a line. It is kept as a tree of `Part`s, so that
after an edit only the changed nodes are written again.
"""

import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate, pairwise
from math import inf
from typing import NamedTuple

from barkup.document.document import Document
from barkup.document.handles import digest
from barkup.document.html_names import LEFT_OUT, HtmlName, shown_as_html
from barkup.document.nodes import ENTITY, TEXT, Node, own_text, same_fields, text_of
from barkup.document.syntax import Span
from barkup.notation.reader import EMPTY, ESCAPED, REFERENCE
from barkup.notation.tags import STORED_ID, attribute_name, shown_value, start_tag
from barkup.text.collector import collector_paused
from barkup.text.sequences import differing

_BLOCKS_AT_ONCE = 64
_NOT_LETTERS = re.compile(r"\W+")
_TEXT_BLOCKS = ("p", "h1", "h2", "h3", "h4", "h5", "h6", "pre")
_LONGEST_WORD, _LONGEST_DATA, _KEPT_OF_LONG = 300, 1000, 24


@dataclass(eq=False)
class Part:
    """An element as the view shows it: its `head`, then its blocks, and then its `tail`."""

    node: Node
    name: HtmlName | None
    head: str
    """The start tag, with the element's own words."""
    tail: str
    inline: "Sequence[tuple[int, Part]]" = ()
    """The elements in the head, each with its offset there."""
    blocks: "Sequence[Part]" = ()
    chunks: Sequence[str] = ()
    """The text of each block, with the line break or list tags that come before it."""
    closing: str = ""
    """What stands between the last block and the tail."""
    text: str = ""
    has_words: bool = False
    """Whether the head is more than a start tag."""
    paragraph: "Part | None" = None
    """A first paragraph that is in the head, without its tags."""
    known_ends: list[int] = field(default_factory=list)
    """The start of the list that `block_ends` gives, as far as it has been worked out."""

    @property
    def within(self) -> str:
        return self.name.within if self.name else ""

    @property
    def children(self) -> "Sequence[Part]":
        """All the blocks in the element, whether their tags are shown or not."""
        return [self.paragraph, *self.blocks] if self.paragraph else self.blocks

    @cached_property
    def letters(self) -> str:
        return letters_of(text_of(self.node))

    def descendants(self) -> "Iterator[Part]":
        for block in self.children:
            yield block
            yield from block.descendants()

    def block_ends(self, start: int, needed: float = inf) -> list[int]:
        """List where the head ends, and then each block, if the element stands at `start`.

        The list may stop soon after the place `needed`, and is added to by later calls.
        """
        if self.known_ends[:1] != [start + len(self.head)]:
            self.known_ends = [start + len(self.head)]
        ends = self.known_ends
        while len(ends) <= len(self.chunks) and ends[-1] <= needed:
            more = self.chunks[len(ends) - 1 : len(ends) + _BLOCKS_AT_ONCE]
            ends += accumulate(map(len, more), initial=ends.pop())
        return ends

    def spans(self, start: int = 0) -> Iterator[tuple[str, Span]]:
        """Yield the id and span of this element, and of each one inside it."""
        yield self.node.id, Span(start, start + len(self.text))
        for place, part in self.placed(start):
            yield from part.spans(place)

    def placed(self, start: int) -> "Iterator[Placed]":
        """Yield the elements directly in this one, with where each starts if it is at `start`."""
        for offset, part in self.inline:
            yield Placed(start + offset, part)
        if self.blocks:
            for part, end in zip(self.blocks, self.block_ends(start)[1:], strict=True):
                yield Placed(end - len(part.text), part)


class Placed(NamedTuple):
    """A part, and the offset in the view at which it starts."""

    start: int
    part: Part


class ViewWriter:
    """Writes the view of a document, and of each later version that a patch makes of it."""

    def __init__(self, document: Document) -> None:
        self.document, self._format = document, document.format
        self.declared = shown_as_html(document.format)
        self.names = self.declared.names_in(document)
        self.entities: set[str] = set()
        """The references that the view shows unexpanded."""
        self.tag_words: set[str] = set(self.names.flat_lists)
        """The names of the tags and attributes that the view has shown."""
        self._long_values: dict[str, str] = {}
        self._parts: dict[str, Part] = {}
        self._paragraph = self.names.meaning("p")

    @collector_paused()
    def root(self, node: Node, changed: range | None = None) -> Part:
        """Write the root, which has tags only if it has attributes or words to show.

        `changed` gives the old places of the only blocks that differ from the last version.
        """
        return self._part(node, is_root=True, changed=changed)

    def in_full(self, text: str) -> str:
        """Give the value that an attribute's text stands for, which the view may have cut short."""
        return self._long_values.get(text, text)

    def shown_attributes(self, node: Node, name: HtmlName | None) -> dict[str, str]:
        """Give the attributes that the tag of a node or mark shows, under their stored keys."""
        shown, declared, document = {}, self.declared, self.document
        for key, value in node.attributes.items():
            if value is None or (name and key in name.implied):
                continue
            if name and key in name.defaults:
                if value == name.defaults[key]:
                    continue
            elif key in self._format.id_keys and node.id:
                # The id of a mention is that of whoever is mentioned, which a model must see.
                if key != "id" or not self._format.may_share_id(node.type, document):
                    continue
            elif declared.is_noise(node, key, document):
                continue
            shown[key] = LEFT_OUT if key in declared.elided_keys else self._value(node, key)
        return shown

    def _value(self, node: Node, key: str) -> str:
        value = node.attributes[key]
        text = shown_value(value)
        if len(text) <= _LONGEST_WORD:
            return text
        if isinstance(value, str):
            is_opaque = " " not in text
        else:
            is_opaque = len(text) > _LONGEST_DATA and key not in self._format.text_keys(node)
        if not is_opaque:
            return text
        short = text[:_KEPT_OF_LONG] + LEFT_OUT + digest(text.encode(errors="replace"), 6)
        self._long_values[short] = text
        return short

    def _opening(self, node: Node, name: HtmlName | None) -> tuple[str, str]:
        """Give the name of a tag, and the attributes that follow it."""
        if not self._format.has_text:
            return start_tag(node, self.document, None)
        tag = name.tag if name else node.type
        self.tag_words.add(tag)
        if not node.attributes and node.name is None:
            return tag, ""
        shown = self.shown_attributes(node, name)
        renamed = {key: html for html, key in name.keys.items()} if name and name.keys else {}
        if "id" in shown and node.id not in ("", shown["id"]):
            renamed["id"] = STORED_ID
        if node.name is not None:
            shown = {"data-name": node.name} | shown
        if not shown:
            return tag, ""
        shown = {renamed.get(key, key): text for key, text in shown.items()}
        self.tag_words.update(shown)
        return tag, view_attributes(shown)

    def _part(self, node: Node, is_root: bool = False, changed: range | None = None) -> Part:
        old = self._parts.get(node.id)
        if old is not None and old.node is node:
            return old
        name = self.names.of(node)
        tag, attributes = self._opening(node, name)
        part = Part(node, name, f"<{tag}{attributes}>", f"</{tag}>")
        self._parts[node.id] = part
        if node.type in self.declared.raw_types:
            return _with_source(part, tag)
        if is_root and old and old.blocks and not old.inline and old.head in ("", part.head):
            first = 0  # This spares a look at each child of a long document.
        else:
            first = self._first_block(node, tag)
        words, blocks = node.children[:first], node.children[first:]
        text, part.inline = self._words(words, tag == "pre", len(part.head))
        if is_root and not (attributes or text):
            part.head = part.tail = ""
        elif text:
            part.head, part.has_words = part.head + text, True
        elif not blocks and (tag in EMPTY or self._is_leaf(node)):
            part.head, part.tail = f"<{tag}{attributes}{'' if tag in EMPTY else '/'}>", ""
        elif name and name.has_paragraphs and (bare := self._bare_paragraph(blocks)):
            part.inline, blocks = [(len(part.head), bare)], blocks[1:]
            part.head, part.has_words, part.paragraph = part.head + bare.text, True, bare
        part.text = part.head + part.tail
        if blocks:
            self._add_blocks(part, blocks, old, changed)
        return part

    def _is_leaf(self, node: Node) -> bool:
        """Tell whether an empty node is of a kind that is not there to hold words."""
        return self.names.of(node) is None and node.type not in self._format.paragraph_types

    def _first_block(self, node: Node, tag: str) -> int:
        """Give the place of the first child that stands on a line of its own, after any words."""
        children, format = node.children, self._format
        if children and children[-1].type == TEXT and format.has_marks:
            return len(children)
        has_layout = not format.has_marks and not own_text(node).strip()
        for place in range(len(children), 0, -1):
            child = children[place - 1]
            if child.type in format.inline_types or not (child.id or has_layout):
                ends_in_blocks = place < len(children) and self.declared.nests_blocks
                return place if ends_in_blocks else len(children)
        return len(children) if tag in _TEXT_BLOCKS and not self.declared.nests_blocks else 0

    def _bare_paragraph(self, blocks: Sequence[Node]) -> Part | None:
        """Write a first paragraph without its tags, if that cannot be read in any other way."""
        paragraph = self._paragraph
        if not (paragraph and blocks and blocks[0].type == paragraph.type):
            return None
        node, rest = blocks[0], blocks[1:]
        if any(each.type == paragraph.type for each in rest) or self._opening(node, paragraph)[1]:
            return None
        text, inline = self._words(node.children, False, 0)
        has_words = bool(own_text(node).strip())
        if "\n" in text or not (has_words or not (node.children or rest)):
            return None
        return Part(node, paragraph, text, "", inline, text=text)

    def _add_blocks(
        self, part: Part, nodes: tuple[Node, ...], old: Part | None, changed: range | None
    ) -> None:
        is_row = part.node.type in self._format.row_types
        blocks: list[Part] = []
        chunks: list[str] = []
        start, old_end, end = 0, 0, len(nodes)
        is_alike = old and old.node.type == part.node.type and bool(old.head) == bool(part.head)
        if old and is_alike and len(old.blocks) == len(old.node.children):
            blocks, chunks = list(old.blocks), list(old.chunks)
            if changed is None:
                start, old_end, end = differing(old.node.children, nodes)
            else:
                start, old_end = changed.start, min(changed.stop, len(blocks))
                end = old_end + len(nodes) - len(blocks)
            part.known_ends = old.known_ends[: start + 1]
            if end < len(nodes):  # What stands before the next block may change too.
                old_end, end = old_end + 1, end + 1
        new = [self._part(node) for node in nodes[start:end] if node.id]
        before = blocks[start - 1].within if start else ""
        lists = pairwise([before, *[each.within for each in new]])
        line_break = "" if is_row else "\n"
        blocks[start:old_end] = new
        chunks[start:old_end] = [
            (line_break if left == right else between(left, right)) + each.text
            for (left, right), each in zip(lists, new, strict=True)
        ]
        if not blocks:
            return
        if not part.head:
            chunks[0] = chunks[0].removeprefix("\n")
        part.closing = "" if is_row else between(blocks[-1].within, "")
        part.blocks, part.chunks = blocks, chunks
        part.text = "".join([part.head, *chunks, part.closing, part.tail])

    def _words(
        self, children: Sequence[Node], is_code: bool, offset: int
    ) -> tuple[str, list[tuple[int, Part]]]:
        """Write runs and inline elements. A mark stays open for as long as its words go on."""
        text, inline = "", []
        opened: list[tuple[Node, str]] = []
        for place, child in enumerate(children):
            if child.text == "":
                continue
            if child.marks or opened:
                text += self._change_marks(opened, children, place)
            if child.type == TEXT:
                words = escaped(child.text or "")
                is_break = "\n" in words and self.names.has_line_feeds and not is_code
                text += words.replace("\n", "<br>") if is_break else words
            elif child.id:
                part = self._inline(child, is_code)
                inline.append((offset + len(text), part))
                text += part.text
            elif child.type == ENTITY:
                text += child.text or ""
                self.entities.add(child.text or "")
        return text + "".join([end_tag for _, end_tag in reversed(opened)]), inline

    def _inline(self, node: Node, is_code: bool) -> Part:
        if is_code and (character := self.declared.code_characters.get(node.type)):
            return Part(node, None, character, "", text=character)
        return self._part(node)

    def _change_marks(
        self, opened: list[tuple[Node, str]], children: Sequence[Node], place: int
    ) -> str:
        """Write the tags that turn the `opened` marks into those of a child, and note them."""
        hidden = self.declared.hidden_marks
        wanted = [mark for mark in children[place].marks if mark.type not in hidden]
        text, kept = "", 0
        while wanted and kept < len(opened) and _has(wanted, opened[kept][0]):
            kept += 1
        while len(opened) > kept:
            text += opened.pop()[1]
        staying = [mark for mark, _ in opened]
        new = [mark for mark in wanted if not _has(staying, mark)] if staying else wanted
        if len(new) > 1:
            new.sort(key=lambda mark: (-_last_place(mark, children, place), not mark.attributes))
        for mark in new:
            tag, attributes = self._opening(mark, self.names.of(mark))
            opened.append((mark, f"</{tag}>"))
            text += f"<{tag}{attributes}>"
        return text


def letters_of(words: str) -> str:
    """Give words without the spaces and signs in which a quote of them may differ."""
    return _NOT_LETTERS.sub("", unicodedata.normalize("NFC", words))


def between(left: str, right: str) -> str:
    """Write what stands between two blocks, given the flat list that each is in, if any."""
    closing, opening = f"\n</{left}>" if left else "", f"\n<{right}>" if right else ""
    return "\n" if left == right else f"{closing}{opening}\n"


def escaped(words: str) -> str:
    """Escape no more of some words than would be read as markup."""
    if "&" in words:
        words = REFERENCE.sub(lambda reference: f"&amp;{reference[0][1:]}", words)
    return words.replace("<", "&lt;").replace("\r", "&#13;")


def view_attributes(values: Mapping[str, str]) -> str:
    """Write attributes as they stand in a tag, in the quotation marks that need fewest escapes."""
    return "".join([_attribute(key, value) for key, value in values.items()])


def _attribute(key: str, value: str) -> str:
    value = escaped(value).replace("&lt;", "<")
    if '"' in value and "'" not in value:
        return f" {attribute_name(key)}='{value}'"
    value = value.replace('"', "&quot;")
    return f' {attribute_name(key)}="{value}"'


def _with_source(part: Part, tag: str) -> Part:
    source = own_text(part.node)
    if re.search(rf"(?m)^</?{re.escape(tag)}\b|\r", source):
        part.head, source = f"{part.head[:-1]} {ESCAPED}>", escaped(source)
    part.head, part.tail = f"{part.head}\n{source}", f"\n{part.tail}"
    part.text = part.head + part.tail
    return part


def _has(marks: Sequence[Node], mark: Node) -> bool:
    return any(each.type == mark.type and same_fields(each, mark) for each in marks)


def _last_place(mark: Node, children: Sequence[Node], place: int) -> int:
    """Give the place of the last child that has a mark, of those that follow on from `place`."""
    while place + 1 < len(children) and _has(children[place + 1].marks, mark):
        place += 1
    return place
