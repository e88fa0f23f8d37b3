"""Gives a new or restyled paragraph its properties, mostly those of a like paragraph nearby."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, takewhile, zip_longest
from typing import NamedTuple

from barkup.document.issues import Refusal
from barkup.document.nodes import Node, text_of, walk
from barkup.formats.word.edit import Edit
from barkup.formats.word.elements import (
    PARAGRAPH_PROPERTIES,
    RUN_PROPERTIES,
    child_xml,
    children,
    element_at,
    value,
    valued,
    whole_number,
    without,
)
from barkup.formats.word.formatting import PARAGRAPH_MARK_REVISIONS, untracked
from barkup.formats.word.nodes import (
    HEADINGS,
    PARAGRAPHS,
    new_shell,
    opened,
    shell_of,
    with_number,
)
from barkup.formats.word.package import DECLARATION, MAIN_NAMESPACE
from barkup.formats.word.reader import paragraph_fields
from barkup.formats.word.styles import LEVELS
from barkup.text.wording import quote

_SPECIAL_STYLES = re.compile(r"(?i)(?:sub)?title|caption|toc.*")
_NO_NUMBERING = f'{DECLARATION}<w:numbering xmlns:w="{MAIN_NAMESPACE}"/>'
_FORMATS = ("decimal", "lowerLetter", "lowerRoman")
_STEP = 720
"""How far each level of a new list is indented, in twentieths of a point."""
_OWN = ("w:sectPr", "w:pPrChange")
"""The properties that stay with a paragraph when it takes another one's look."""


class _Kind(NamedTuple):
    """A paragraph's type, and for an item its kind of list and its level, as a patch gave them."""

    type: str
    list: object = None
    level: object = None


class ParagraphStyler:
    """Chooses the properties of the paragraphs that one patch has added or restyled."""

    def __init__(self, edit: Edit) -> None:
        self._edit = edit
        self.examples: dict[str, Node] = {}
        """For each new paragraph, the old one that it takes after. A table fills in some."""

    def style_children(self, holder_id: str, paragraph_ids: set[str]) -> None:
        """Style some of a holder's paragraphs, in order, so that one can follow another's list."""
        siblings = list(self._edit.draft.subtree(holder_id).children)
        for place, node in enumerate(siblings):
            if node.id in paragraph_ids:
                siblings[place] = self._styled(node, siblings, place)
                self._edit.set_source(node.id, siblings[place].source)

    def is_styled(self, node: Node) -> bool:
        """Tell whether a paragraph's properties give it the type and attributes that it has."""
        if node.source is None or node.id in self._edit.draft.copies:
            return False
        unnumbered = with_number(node, None)
        return self._fields(node.source.properties) == (node.type, unnumbered.attributes)

    def _fields(self, properties: str) -> tuple[str, dict[str, object]]:
        styles = self._edit.package.styles
        return paragraph_fields(styles.role(properties), styles)

    def _styled(self, node: Node, siblings: Sequence[Node], place: int) -> Node:
        old, shell = self._edit.original.find(node.id), shell_of(node)
        if node.id in self._edit.draft.copies or node.source is None:
            shell = new_shell("w:p", properties=_inheritable(shell.properties))
        properties, style = shell.properties, node.attribute("style")
        is_restyled = style is not None and (old is None or style != old.attribute("style"))
        if node.source is None or _kind(node) != self._kind_of(properties):
            properties = _with_own(self._like_neighbours(node, siblings, place), properties)
        elif old and old.type == node.type and style is None:
            properties = PARAGRAPH_PROPERTIES.with_children(properties, {"w:pStyle": ""})
        _, attributes = self._fields(properties)
        if is_restyled and style != attributes.get("style"):
            properties = self._with_style(properties if old else "", str(style), node)
        return node._replace(source=opened(shell)._replace(properties=properties))

    def _kind_of(self, properties: str) -> _Kind:
        kind, attributes = self._fields(properties)
        return _kind(Node("", kind, attributes=attributes))

    def _with_style(self, properties: str, name: str, node: Node) -> str:
        style_id = self._edit.package.styles.id_of(name)
        if style_id is None:
            message = f"The document has no paragraph style {quote(name)}."
            raise Refusal("bad-value", message, node_id=node.id, attribute="style")
        return PARAGRAPH_PROPERTIES.with_children(
            properties, {"w:pStyle": valued("w:pStyle", style_id)}
        )

    def _like_neighbours(self, node: Node, siblings: Sequence[Node], place: int) -> str:
        """Choose properties that make a paragraph of this type, level and kind of list."""
        wanted = _kind(node)
        earlier, later = siblings[:place][::-1], siblings[place + 1 :]
        if node.type == "li":
            return self._as_item(node, earlier, later)
        nearby = [each for pair in zip_longest(earlier, later) for each in pair if each]
        given = [self.examples[node.id]] if node.id in self.examples else []
        elsewhere = self._in_part(node) if node.type in HEADINGS else ()
        fits = (
            each
            for each in chain(nearby, given, elsewhere)
            if self._is_example(each, wanted)
            and not _SPECIAL_STYLES.fullmatch(str(each.attribute("style")))
        )
        if first := next(fits, None):
            # An empty paragraph is often only a spacer, so one with words is the better example.
            return self._taking_after(node, next(filter(text_of, chain([first], fits)), first))
        return self._new_heading(HEADINGS.index(node.type) + 1) if node.type in HEADINGS else ""

    def _is_example(self, node: Node, kind: _Kind) -> bool:
        is_written = node.type in PARAGRAPHS and node.source is not None
        return is_written and _kind(node) == kind == self._kind_of(node.source.properties)

    def _in_part(self, node: Node) -> Iterator[Node]:
        yield from walk(self._edit.draft.subtree(self._edit.part_id(node.id)))

    def _taking_after(self, node: Node, example: Node) -> str:
        """Note the example whose look a paragraph's words take, and give its properties."""
        self.examples[node.id] = self.examples.get(example.id, example)
        return _inheritable(example.source.properties)

    def _new_heading(self, level: int) -> str:
        if style := self._edit.package.styles.id_of(f"heading {level}"):
            return f"<w:pPr>{valued('w:pStyle', style)}</w:pPr>"
        mark = f"<w:rPr><w:b/><w:bCs/>{valued('w:sz', max(36 - 4 * level, 22))}</w:rPr>"
        return f"<w:pPr><w:keepNext/>{valued('w:outlineLvl', level - 1)}{mark}</w:pPr>"

    def _as_item(self, node: Node, earlier: Sequence[Node], later: Sequence[Node]) -> str:
        """Put an item into the list beside it, or into the one that its number belongs to."""
        wanted, styles = _kind(node), self._edit.package.styles
        if wanted.list not in ("bullet", "number") or wanted.level not in range(1, LEVELS + 1):
            message = f'An item\'s "list" is "bullet" or "number", and its "level" 1 to {LEVELS}.'
            raise Refusal("bad-value", message, node_id=node.id)
        depth = whole_number(wanted.level) - 1
        sides = [list(takewhile(_is_in_a_list, side)) for side in (earlier, later)]
        # An item that is given a later number than the first goes on a list further away.
        if not re.fullmatch(r"\W*[1aAiI]?\W*", str(node.attribute("n", ""))):
            sides += [list(earlier), list(later)]
        items = [n for side in sides for n in side if n.type in PARAGRAPHS and n.source is not None]
        own = [node] if node.source is not None else []
        for item in (*own, *items):
            if item is not node and self._is_example(item, wanted):
                return self._taking_after(node, item)
            list_id = styles.role(item.source.properties).list_id
            if list_id is None or depth not in styles.lists[list_id].levels:
                continue
            properties = _in_list(_inheritable(item.source.properties), list_id, depth)
            if self._kind_of(properties) != wanted:
                properties = without(properties, "w:pStyle", "w:outlineLvl")
            if self._kind_of(properties) == wanted:
                alike = (
                    n for n in chain(items, self._in_part(node)) if self._is_example(n, wanted)
                )
                same = (n for n in alike if styles.role(n.source.properties).list_id == list_id)
                if example := next(same, None):
                    return self._taking_after(node, example)
                if item.type == "li":
                    self._taking_after(node, item)
                return properties
        plain = (n for n in chain(own, earlier, later) if n.type == "p" and n.source and text_of(n))
        if example := next(plain, None):
            self._taking_after(node, example)
        return _in_list("", self._new_list(is_bullet=wanted.list == "bullet"), depth)

    def _new_list(self, *, is_bullet: bool) -> str:
        """Define a list in the file's numbering, and give its id."""
        name = self._edit.ensure_part("numbering", _NO_NUMBERING)
        package = self._edit.package
        text = package.text(name) or _NO_NUMBERING
        root, parts = element_at(text), children(text)
        assert root is not None, "The part is well formed."
        ids = [each.get("w:abstractNumId") or each.get("w:numId") for each in parts]
        # A paragraph may name a list that is not defined, and must not come to be in this one.
        ids += [value(shell_of(n).properties, "w:numPr", "w:numId") for n in self._edit.original]
        list_id = str(max(map(whole_number, ids), default=0) + 1)
        levels = "".join([_new_level(depth, is_bullet) for depth in range(LEVELS)])
        definition = f'<w:abstractNum w:abstractNumId="{list_id}">{levels}</w:abstractNum>'
        instance = f'<w:num w:numId="{list_id}">{valued("w:abstractNumId", list_id)}</w:num>'
        # The schema wants all the definitions before all the instances.
        first = [n.xml for n in parts if n.name in ("w:numPicBullet", "w:abstractNum")]
        second = [n.xml for n in parts if n.name == "w:num"]
        rest = [n.xml for n in parts if n.name not in ("w:numPicBullet", "w:abstractNum", "w:num")]
        inner = "".join([*first, definition, *second, instance, *rest])
        self._edit.package = package.with_text(name, root.holding(inner) + text[len(root.xml) :])
        return list_id


def _kind(node: Node) -> _Kind:
    if node.type != "li":
        return _Kind(node.type)
    usual = "number" if node.attribute("n") else "bullet"
    return _Kind(node.type, node.attribute("list", usual), node.attribute("level", 1))


def _is_in_a_list(node: Node) -> bool:
    is_spacer = node.type == "p" and not node.children
    return node.type == "li" or bool(node.attribute("n")) or is_spacer


def _inheritable(properties: str) -> str:
    """Give the properties that another paragraph may copy."""
    return without(untracked(properties), "w:sectPr", "w:pageBreakBefore")


def _with_own(properties: str, old: str) -> str:
    """Give new properties the section break and the revisions of the old ones."""
    own = {each.name: each.xml for each in children(old) if each.name in _OWN}
    of_mark = children(child_xml(old, "w:rPr"))
    if revisions := {n.name: n.xml for n in of_mark if n.name in PARAGRAPH_MARK_REVISIONS}:
        own["w:rPr"] = RUN_PROPERTIES.with_children(child_xml(properties, "w:rPr"), revisions)
    return PARAGRAPH_PROPERTIES.with_children(properties, own) if own else properties


def _in_list(properties: str, list_id: str, depth: int) -> str:
    numbering = f"<w:numPr>{valued('w:ilvl', depth)}{valued('w:numId', list_id)}</w:numPr>"
    return PARAGRAPH_PROPERTIES.with_children(properties, {"w:numPr": numbering, "w:ind": ""})


def _new_level(depth: int, is_bullet: bool) -> str:
    format = "bullet" if is_bullet else _FORMATS[depth % len(_FORMATS)]
    text = "\N{BULLET}" if is_bullet else f"%{depth + 1}."
    indent = f'<w:pPr><w:ind w:left="{_STEP * (depth + 1)}" w:hanging="{_STEP // 2}"/></w:pPr>'
    number = valued("w:start", 1) + valued("w:numFmt", format) + valued("w:lvlText", text)
    return f'<w:lvl w:ilvl="{depth}">{number}{valued("w:lvlJc", "left")}{indent}</w:lvl>'
