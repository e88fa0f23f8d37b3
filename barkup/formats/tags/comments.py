"""Comments that carry structure: Outlook's conditionals and WordPress's blocks.

A patch cannot name a comment, so an edit to what one describes can leave it wrong.
"""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import pairwise
from typing import NamedTuple

from barkup.document.document import Document
from barkup.document.effects import Outcome
from barkup.document.issues import Violation
from barkup.document.nodes import Node, own_text
from barkup.formats.edits import Edit, edits_of
from barkup.formats.tags.runs import COMMENT, is_space
from barkup.text.references import in_text
from barkup.text.wording import quote

_ANY = re.compile(r"<!(?:--)? ?(?:\[if |wp:)")
_COMMENT = re.compile(r"(?s)<!--(.*?)-->")
_BLOCK = re.compile(r"(?s)\s*(/?)wp:([\w/-]+)\s*(\{.*\})?\s*(/?)\s*")
_CONDITION = re.compile(r"(?s)\s*(\[if [^\]]*\])(.*)")
_GHOST = re.compile(r"<(/?)(?:table|div|center|v:\w+)\b[^<>]*(?<!/)>")
_SINGLE = {"heading": "h[1-6]", "list": "[ou]l", "list-item": "li", "paragraph": "p"}
_SINGLE |= {"code": "pre", "quote": "blockquote", "image": "figure|div", "table": "figure|table"}
"""The WordPress blocks that are one element, and what it may be."""
_NEARBY, _LEVELS = 12, 4
"""How many siblings on each side, and how many ancestors, are searched for a second copy."""
_HINT = "A patch cannot change comments. Keep the edit inside what they enclose, or mend them."


class _Pair(NamedTuple):
    name: str
    settings: str
    content: list[Node]


def has_paired_comments(text: str) -> bool:
    return _ANY.search(text) is not None


def wrong_comments(outcome: Outcome) -> Iterator[Violation]:
    for edit in edits_of(outcome):
        if edit.node.id in outcome.verbatim or edit.old is edit.node:
            continue
        found = [*_stale_copies(edit)]
        if edit.retyped or _outline(edit.old) != _outline(edit.node):
            found += _new_faults(edit.node.id, outcome)
        for message in dict.fromkeys(found):
            yield edit.violation("warning", "stale-comment", message, _HINT)


def _outline(node: Node | None) -> list[object]:
    children = node.children if node else ()
    return [(child.id, child.type) for child in children if not is_space(child)]


def _new_faults(node_id: str, outcome: Outcome) -> Iterator[str]:
    before, after = outcome.before, outcome.after
    had = Counter(_faults(_content(before, node_id)) if node_id in before else ())
    return iter(Counter(_faults(_content(after, node_id))) - had)


def _content(document: Document, node_id: str) -> list[Node]:
    """The comment that opens a fragment stands before its implied elements."""
    node = document.node(node_id)
    children = [child for child in node.children if not is_space(child)]
    if node.type != "body" or node.source.start:
        return children
    head = [run for each in document.root.children if each.type == "head" for run in each.children]
    first = [
        Node("", COMMENT, text=text)
        for text in _COMMENT.findall(document.note.outside(document.root)[0])
    ]
    return [*first, *(each for each in head if not is_space(each)), *children]


def _faults(children: Sequence[Node]) -> Iterator[str]:
    opened: list[_Pair] = []
    outside: list[Node] = []
    has_blocks = False
    for child in children:
        side, name, settings = _role(child.text or "") if child.type == COMMENT else (0, "", "")
        has_blocks |= name.startswith("wp:")
        if side < 0 and opened and name in (opened[-1].name, "[endif]"):
            yield from _misfits(opened.pop())
        elif side < 0:
            yield f"A comment now closes {quote(name)}, which none beside it opens."
        elif child.type != COMMENT or name:
            (opened[-1].content if opened else outside).append(child)
        if side > 0:
            opened.append(_Pair(name, settings, []))
    for pair in opened:
        yield f"The comment {quote(pair.name)} now has none beside it to close it."
    for child in outside if has_blocks else ():
        if child.id:
            yield f"A {quote(child.type)} now stands outside the WordPress blocks around it."


def _role(text: str) -> tuple[int, str, str]:
    """1 if the comment opens something and -1 if it closes it, then its name and settings."""
    if block := _BLOCK.fullmatch(text):
        return -1 if block[1] else int(not block[4]), f"wp:{block[2]}", block[3] or ""
    condition = _CONDITION.fullmatch(text)
    if "[endif]" not in text:
        return (1, condition[1], "") if condition else (0, "", "")
    if condition is None:
        return -1, "[endif]", ""
    # Outlook alone is given a table around what others show without one.
    depth = sum(-1 if slash else 1 for slash in _GHOST.findall(condition[2]))
    return (1, condition[1], "") if depth > 0 else (-1, "[endif]", "") if depth else (0, "", "")


def _misfits(pair: _Pair) -> Iterator[str]:
    name, expected = quote(pair.name), _SINGLE.get(pair.name.removeprefix("wp:"))
    if pair.name == "wp:heading":
        with suppress(ValueError, RecursionError):
            expected = re.escape(f"h{json.loads(pair.settings or '{}').get('level', 2)}")
    if not pair.content:
        yield f"The comments of {name} now enclose nothing."
    elif expected and len(pair.content) > 1:
        yield f"The block {name} is one element, and now holds more."
    elif expected and not re.fullmatch(expected, pair.content[0].type):
        yield f"The block {name} no longer describes its {quote(pair.content[0].type)}."


def _stale_copies(edit: Edit) -> Iterator[str]:
    """A button for Outlook repeats its words and address, and a block some of its settings."""
    if edit.old is None:
        return
    now = edit.node.attributes
    gone = [value for key, value in edit.old.attributes.items() if now.get(key) != value]
    patterns = {value: f"[\"']{re.escape(value)}[\"']" for value in gone if len(value) > 2}
    words = own_text(edit.old).split()[:50]
    if words and words != own_text(edit.node).split()[:50]:
        spaced = r"\s+".join(map(re.escape, words))
        patterns[" ".join(words)] = rf'[>"]\s*{spaced}\s*[<"]'
    for comment in _nearby(edit) if patterns else ():
        if _CONDITION.match(comment) or _BLOCK.fullmatch(comment):
            plain = in_text(comment).replace("\\/", "/").replace("\\u0026", "&")
            for value in (each for each in patterns if re.search(patterns[each], plain)):
                yield f"A comment beside it still has the old {quote(value)}."


def _nearby(edit: Edit) -> Iterator[str]:
    lineage = [edit.node, *edit.ancestors[::-1][:_LEVELS]]
    near = list(edit.node.children[:_NEARBY])
    for child, parent in pairwise(lineage):
        order = edit.document.order(parent)
        at = order.places[order.ordinals[child.id]]
        near += parent.children[max(at - _NEARBY, 0) : at + _NEARBY]
    return (run.text or "" for run in near if run.type == COMMENT)
