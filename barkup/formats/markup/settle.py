"""Settles a markup file that has a layout of its own.

Only what a patch changed is written anew, and it copies the layout of its neighbours. Here a "line"
is the line break and indentation before an element.
"""

import re
from collections.abc import Iterator
from functools import cached_property

from barkup.document.effects import Moved
from barkup.document.nodes import Node, walk
from barkup.formats.markup.spelling import (
    ATTRIBUTE,
    END_TAG,
    STEP,
    TAG_END,
    Written,
    spelling_of,
    value_of,
)
from barkup.notation.tags import attribute_text, escape, tag_of
from barkup.notation.values import TAG, camel, read_value
from barkup.patch.draft import Draft
from barkup.text.values import same_value

_START = re.compile(rf"<({TAG.pattern})((?:{ATTRIBUTE.pattern})*+)(?P<ending>{TAG_END.pattern})")
_LAST_LINE = re.compile(r"\r?\n[ \t]*\Z")
_LINE = re.compile(r"(?P<comment><!--(?s:.*?)-->)|\r?\n[ \t]*(?![\r\n \t])")


class Respeller:
    """Brings the characters of each element that a patch touched up to date in the draft."""

    def __init__(self, draft: Draft) -> None:
        self._draft, self._grammar = draft, draft.original.grammar
        self._newline: str = draft.original.note.newline

    def run(self) -> None:
        draft = self._draft
        moved = {effect.node_id for effect in draft.effects if isinstance(effect, Moved)}
        touched = sorted(each for each in {*draft.touched, *moved} if each in draft)
        placed = {each for each in touched if each in moved or each not in draft.original}
        # An inverse may move another sibling than the edit did, and that one keeps its line.
        placed = {
            each for each in placed if draft.verbatim.isdisjoint((each, draft.parent_id(each)))
        }
        for node_id in sorted(touched, key=draft.depth):
            node = draft.subtree(node_id)
            if written := spelling_of(node).written:
                self._store(node, self._respelled(node, written))
                self._place_children(draft.node(node_id), placed)

    def _store(self, node: Node, written: Written) -> None:
        spelling = spelling_of(node)
        if written != spelling.written:
            current = self._draft.node(node.id)
            self._draft.update(current._replace(source=spelling._replace(written=written)))

    def _place_children(self, parent: Node, placed: set[str]) -> None:
        """Indent each new or moved child like the sibling before it, or else the one after it."""
        stayed = (spelling_of(each).written for each in parent.children if each.id not in placed)
        sibling = next(stayed, None) or self._old_first_child(parent.id)
        line = _line(sibling.lead) if sibling else self._inside(parent)
        for child in parent.children:
            written = spelling_of(child).written
            if child.id not in placed:
                line = _line(written.lead) if written else line
            elif written:
                self._shift(child, written, line)
            else:
                tag = spelling_of(child).tag or tag_of(child, self._grammar)
                self._store(child, Written(line, f"<{tag}>", "", f"</{tag}>"))

    def _old_first_child(self, node_id: str) -> Written | None:
        """Give the characters of the first child that an element had before the patch."""
        old = self._draft.original.find(node_id)
        return spelling_of(old.children[0]).written if old and old.children else None

    def _inside(self, parent: Node) -> str:
        """Give the line for a child that has no sibling to copy."""
        line = self._own_line(parent)
        return line and line + self._step

    def _own_line(self, node: Node) -> str:
        """Give the line break and indentation before an element, or "" if it shares its line."""
        if self._draft.parent_id(node.id) is None:
            return self._newline if self._step or not self._draft.original.root.children else ""
        written = spelling_of(node).written
        line = _line(written.lead) if written else ""
        return line if "\n" in line else ""

    @cached_property
    def _step(self) -> str:
        """One level of indentation in this file."""
        root = self._draft.original.root
        first = self._old_first_child(root.id)
        line = _line(first.lead) if first else f"\n{STEP}"
        return line.lstrip("\r\n") if "\n" in line else ""

    def _shift(self, node: Node, written: Written, line: str) -> None:
        """Move an element to another indentation, with all the lines inside it."""
        old = _line(written.lead)

        def shifted(found: re.Match[str]) -> str:
            if found["comment"] or not found[0].startswith(old):
                return found[0]
            return line + found[0].removeprefix(old)

        if old == line:
            return
        if "\n" not in old or "\n" not in line:
            self._store(node, written._replace(lead=written.lead.removesuffix(old) + line))
            return
        for each in walk(self._draft.subtree(node.id)):
            if own := spelling_of(each).written:
                lead, gap = _LINE.sub(shifted, own.lead), _LINE.sub(shifted, own.gap)
                self._store(each, own._replace(lead=lead, gap=gap))

    def _respelled(self, node: Node, written: Written) -> Written:
        """Rewrite what in an element's tags disagrees with it. A patch may have supplied them."""
        lead, start, gap, end = written
        tag = spelling_of(node).tag or tag_of(node, self._grammar)
        old, old_end = _START.fullmatch(start), END_TAG.fullmatch(end)
        name = old[1] if old and old[1].lower() == tag.lower() else tag
        ending = old["ending"] if old else ">"
        before = self._draft.original.find(node.id)
        had_children = bool(before.children) if before else "\n" in gap
        filled_or_emptied = had_children != bool(node.children)
        if filled_or_emptied and node.id not in self._draft.verbatim and not gap.strip():
            gap = self._own_line(node) if node.children else ""
        if ending.endswith("/>") and not (node.children or gap):
            end = ""
        else:
            ending = ">" if ending.endswith("/>") else ending
            end = end if old_end and old_end[1].lower() == name.lower() else f"</{name}>"
        attributes = "".join(self._attributes(node, old[2] if old else ""))
        return Written(lead, f"<{name}{attributes}{ending}", gap, end)

    def _attributes(self, node: Node, old: str) -> Iterator[str]:
        """Spell a node's attributes, keeping the order, quotes and spelling of the `old` ones."""
        usual = ATTRIBUTE.findall(attribute_text(node, node.saved_id, self._grammar))
        wanted = {name: value_of(value) for _, name, _, value in usual}
        space, mark = " ", '"'
        for space, name, equals, value in ATTRIBUTE.findall(old):
            mark = value[0] if value.startswith(('"', "'")) else mark
            if (text := wanted.pop(name.lower(), None)) is None:
                continue
            if self._is_same_value(node, name.lower(), value_of(value), text):
                yield space + name + equals + value
            else:
                yield space + name + (equals or "=") + self._quoted(text, mark)
        yield from (f"{space}{name}={self._quoted(text, mark)}" for name, text in wanted.items())

    def _is_same_value(self, node: Node, name: str, old: str, new: str) -> bool:
        """Tell whether two texts are one value of an attribute, as `1.50` and `1.5` are."""
        declared = self._grammar.attributes_of(node.type).get(camel(name.removeprefix("data-")))
        if old == new or declared is None or name in ("id", "data-type", "data-name"):
            return old == new
        return same_value(read_value(old, declared.type), read_value(new, declared.type))

    def _quoted(self, text: str, mark: str) -> str:
        inside = escape(text).replace("\n", self._newline)
        if mark == "'":
            inside = inside.replace("&quot;", '"').replace("'", "&#39;")
        return mark + inside + mark


def _line(lead: str) -> str:
    """Give the white space directly before an element, from its last line break on."""
    found = _LAST_LINE.search(lead)
    return found[0] if found else lead[len(lead.rstrip(" \t")) :]
