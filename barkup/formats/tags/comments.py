"""Comments that carry structure: Outlook's conditionals and WordPress's blocks.

An operation by id cannot name a comment, so an edit to what one describes can leave it wrong.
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
from barkup.formats.edits import EditedElement, edits_of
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
_HINT = 'Keep the edit inside what the comments enclose, or use "replace" and change them too.'


class _Pair(NamedTuple):
    """An opening comment, with the nodes between it and the comment that closes it."""

    name: str
    settings: str
    content: list[Node]


class _Role(NamedTuple):
    """What one comment does. An ordinary comment has no name, and does nothing."""

    name: str = ""
    settings: str = ""
    """The JSON of a WordPress block."""
    opens: bool = False
    closes: bool = False


def has_paired_comments(text: str) -> bool:
    """Tell whether a file has any such comment. Most have none, and skip the checks here."""
    return _ANY.search(text) is not None


def wrong_comments(outcome: Outcome) -> Iterator[Violation]:
    """Warn of each comment that an edit has left unpaired, or untrue of what it describes."""
    # A fragment's root and its `body` share comments, so both may find the same fault.
    told: set[str] = set()
    for edit in edits_of(outcome):
        if edit.node.id in outcome.verbatim or edit.old is edit.node:
            continue
        found = [*_stale_copies(edit)]
        if edit.retyped or _outline(edit.old) != _outline(edit.node):
            found += _new_faults(edit.node.id, outcome)
        elif edit.old and edit.old.source != edit.node.source:
            # The first comment of a fragment is in the root's margins, but opens what is in `body`.
            bodies = (child for child in edit.node.children if child.type == "body")
            found += [fault for body in bodies for fault in _new_faults(body.id, outcome)]
        for message in found:
            if message not in told:
                told.add(message)
                yield edit.violation("warning", "stale-comment", message, _HINT)


def _outline(node: Node | None) -> list[object]:
    """List the id and type of each child, and the text of each comment, without white space."""
    children = node.children if node else ()
    return [(n.id, n.type, n.type == COMMENT and n.text) for n in children if not is_space(n)]


def _new_faults(node_id: str, outcome: Outcome) -> Iterator[str]:
    """Describe the faults that an element's comments have now and did not have before the patch."""
    before, after = outcome.before, outcome.after
    had = Counter(_faults(_content(before, node_id)) if node_id in before else ())
    return iter(Counter(_faults(_content(after, node_id))) - had)


def _content(document: Document, node_id: str) -> list[Node]:
    """List an element's children, leaving out white space.

    A comment at the start of a fragment is parsed before the implied `body` opens, so for such a
    body the list begins with what stands before it.
    """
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
    """Describe what is wrong with how the comments among these siblings pair up."""
    opened: list[_Pair] = []
    outside: list[Node] = []
    has_blocks = False
    for child in children:
        name, settings, opens, closes = (
            _role(child.text or "") if child.type == COMMENT else _Role()
        )
        has_blocks |= name.startswith("wp:")
        if closes and opened and name in (opened[-1].name, "[endif]"):
            yield from _misfits(opened.pop())
        elif closes:
            yield f"A comment now closes {quote(name)}, which none beside it opens."
        elif child.type != COMMENT or name:
            (opened[-1].content if opened else outside).append(child)
        if opens:
            opened.append(_Pair(name, settings, []))
    for pair in opened:
        yield f"The comment {quote(pair.name)} now has none beside it to close it."
    for child in outside:
        if has_blocks and child.id:
            yield f"A {quote(child.type)} now stands outside the WordPress blocks around it."


def _role(text: str) -> _Role:
    """Say what a comment opens or closes, given its text."""
    if block := _BLOCK.fullmatch(text):
        closes, name, settings, is_empty = block.groups("")
        return _Role(f"wp:{name}", settings, opens=not (closes or is_empty), closes=bool(closes))
    condition = _CONDITION.fullmatch(text)
    if "[endif]" not in text:
        return _Role(condition[1], opens=True) if condition else _Role()
    if condition is None:
        return _Role("[endif]", closes=True)
    # A whole conditional may hold half of a table, which only Outlook sees. It then pairs with
    # the conditional that holds the other half.
    depth = sum(-1 if slash else 1 for slash in _GHOST.findall(condition[2]))
    if depth > 0:
        return _Role(condition[1], opens=True)
    return _Role("[endif]", closes=True) if depth < 0 else _Role()


def _misfits(pair: _Pair) -> Iterator[str]:
    """Describe how the content of a pair of comments fails to be what they announce."""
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


def _stale_copies(edit: EditedElement) -> Iterator[str]:
    """Describe the old words and values that a nearby comment still repeats.

    A button for Outlook repeats its words and address, and a block some of its settings.
    """
    if edit.old is None:
        return
    now = edit.node.attributes
    gone = [value for key, value in edit.old.attributes.items() if now.get(key) != value]
    patterns = {value: f"[\"']{re.escape(value)}[\"']" for value in gone if len(value) > 2}
    words = own_text(edit.old).split()[:50]
    if words and words != own_text(edit.node).split()[:50]:
        spaced = r"\s+".join(map(re.escape, words))
        patterns[" ".join(words)] = rf'[>"]\s*{spaced}\s*[<"]'
    if not patterns:
        return
    for comment in _nearby(edit):
        if _CONDITION.match(comment) or _BLOCK.fullmatch(comment):
            plain = in_text(comment).replace("\\/", "/").replace("\\u0026", "&")
            for value in (each for each in patterns if re.search(patterns[each], plain)):
                yield f"A comment beside it still has the old {quote(value)}."


def _nearby(edit: EditedElement) -> Iterator[str]:
    """Give the text of the comments in and around an edited element."""
    lineage = [edit.node, *edit.ancestors[::-1][:_LEVELS]]
    near = list(edit.node.children[:_NEARBY])
    for child, parent in pairwise(lineage):
        order = edit.document.order(parent)
        at = order.places[order.ordinals[child.id]]
        near += parent.children[max(at - _NEARBY, 0) : at + _NEARBY]
    return (run.text or "" for run in near if run.type == COMMENT)
