"""Changes that are valid, but that a model often makes by mistake."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from barkup.core.changes import Change
from barkup.core.document import Document
from barkup.core.issues import Issue, capped, op_path
from barkup.core.nodes import Node, elements, own_text, text_of, walk
from barkup.core.textmatch import shared_ends
from barkup.core.wording import listing, quote

_DOTS = r"(?:\.\.\.|…)"
_TEXT = (
    r"(?:text|contents?|paragraphs?|sections?|code|document|body|copy|description|items|lines"
    r"|children|list|file|article)"
)
_KEPT = (
    r"(?:(?:is|are|remains?|stays?|left) )?"
    r"(?:unchanged|omitted|truncated|(?:the )?same(?: as before)?|as before|as is)"
    r"(?: for brevity)?"
)
_STAND_IN = (
    rf"(?:the )?(?:(?:rest|remainder)(?: of(?: \w+){{1,3}})? {_KEPT}"
    rf"|(?:(?:rest|remainder) of(?: the)?|remaining|existing|previous|original)(?: \w+)? {_TEXT}"
    rf"(?: {_KEPT}| continues?| (?:goes )?here)?"
    rf"|{_TEXT} (?:{_KEPT}|continues?))"
)
# Prose has all of these words. A stand-in is set apart from it, and says nothing else.
_ELISION = re.compile(
    rf"(?:[(\[<]|<!--|/\*|//|{_DOTS}) ?{_DOTS}? ?{_STAND_IN} ?(?:{_DOTS} ?)?"
    rf"(?:[)\]>]|-->|\*/|{_DOTS}|\.?(?=\n|\Z))"
    rf"|(?:\[|<!--|/\*|\A\(|{_DOTS} ?\(|\( ?{_DOTS}) ?{_DOTS}? ?{_KEPT} ?{_DOTS}? ?"
    r"(?:[)\]]|-->|\*/)"
    rf"|\A\[{_DOTS}\]|\[{_DOTS}\]\Z|\A{_DOTS} ?{_KEPT} ?{_DOTS}?\Z",
    re.IGNORECASE,
)
_ENTITY = re.compile(r"&(?:[a-zA-Z][a-zA-Z0-9]{1,30}|#\d{1,7}|#[xX][0-9a-fA-F]{1,6});")


def warnings_for(before: Document, changes: Sequence[Change]) -> tuple[Issue, ...]:
    found = [
        *_reversed_order(changes),
        *_dropped_keys(changes),
        *_dropped_markup(before, changes),
        *_merged_marks(before, changes),
        *elisions(changes),
        *_entities(changes),
    ]
    return capped(sorted(found, key=lambda issue: issue.op_index or 0), len(found))


def elisions(changes: Sequence[Change]) -> Iterator[Issue]:
    for change, found in _newly_written(_ELISION.findall, changes):
        message = f"{quote(found)} looks like a stand-in for text, and is stored as it is."
        yield _warning(change, "elision", message, "Write the value out in full.")


def _entities(changes: Sequence[Change]) -> Iterator[Issue]:
    for change, found in _newly_written(_references, changes):
        message = f"{quote(found)} is stored letter by letter, not as the character it stands for."
        yield _warning(change, "html-entity", message, "Write the character itself.")


def _references(text: str) -> list[str]:
    """Those that HTML knows: "Q&As; fees" has none."""
    if not (found := _ENTITY.findall(text)):
        return []
    from html.entities import html5

    return [each for each in found if each[1] == "#" or each[1:] in html5]


def _reversed_order(changes: Sequence[Change]) -> Iterator[Issue]:
    latest: dict[str, str] = {}
    for change in changes:
        if change.placed_after is not None:
            if (earlier := latest.get(change.placed_after, change.node_id)) != change.node_id:
                message = (
                    f"{quote(change.node_id)} and {quote(earlier)} were both placed after "
                    f"{quote(change.placed_after)}, so they stand in that order, the later first."
                )
                yield _warning(change, "same-anchor", message, "Place each after the one before.")
            latest[change.placed_after] = change.node_id


def _dropped_keys(changes: Sequence[Change]) -> Iterator[Issue]:
    for change in changes:
        if change.key and (lost := list(_lost(change.before, change.after, change.key))):
            message = f"The new value drops {listing(map(quote, lost), 'and')}."
            yield _warning(change, "dropped-keys", message, "A value is replaced, not merged.")


def _lost(old: Any, new: Any, path: str) -> Iterator[str]:
    if isinstance(old, dict) and isinstance(new, dict):
        for key, value in old.items():
            inner = f"{path}.{key}"
            yield from _lost(value, new[key], inner) if key in new else [inner]


def _dropped_markup(before: Document, changes: Sequence[Change]) -> Iterator[Issue]:
    for change in changes:
        if change.op == "set-text" and (node := before.find(change.node_id)):
            styles = [{mark.type for mark in run.marks} for run in node.children if not run.id]
            lost = {child.type for child in elements(node)}
            lost |= set().union(*styles) if any(each != styles[0] for each in styles) else set()
            if lost:
                message = (
                    f"The new text has no {listing(map(quote, sorted(lost)))}, as the old had."
                )
                yield _warning(change, "dropped-markup", message, "replace-text keeps markup.")


def _merged_marks(before: Document, changes: Sequence[Change]) -> Iterator[Issue]:
    """New words take the marks of the first that they replace, so a link can end up gone."""
    for change in changes:
        node = before.find(change.node_id) if change.op == "replace-text" else None
        if node and text_of(node) == change.before:
            head, tail = shared_ends(change.before, change.after)
            styles = list(_styles(node, head, len(change.before) - tail))
            if any(each != styles[0] for each in styles) and head + tail < len(change.after):
                uneven = set.union(*styles) - set.intersection(*styles)
                marks = listing(map(quote, sorted(uneven)), "and")
                message = f"The old words were partly {marks}; the new all look like the first."
                hint = "Change the words on each side of a mark with an operation of their own."
                yield _warning(change, "dropped-markup", message, hint)


def _styles(node: Node, start: int, end: int) -> Iterator[set[str]]:
    """The marks on each child that has a share in a stretch of the node's text."""
    offset = 0
    for child in node.children:
        length = len(text_of(child))
        if max(start, offset) < min(end, offset + length):
            yield {mark.type for mark in child.marks}
        offset += length


def _newly_written(
    find: Callable[[str], list[str]], changes: Sequence[Change]
) -> Iterator[tuple[Change, str]]:
    """The first match in what each change wrote that was not in what it replaced."""
    for change in changes:
        if change.op not in ("move", "remove", "restore", "rewrite"):
            old = {found for text in _strings(change.before) for found in find(text)}
            new = (found for text in _strings(change.after) for found in find(text))
            if first := next((found for found in new if found not in old), None):
                yield change, first


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, Node):
        for node in walk(value):
            yield from _strings([node.name, own_text(node), *node.attributes.values()])
    elif isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)


def _warning(change: Change, reason: str, message: str, hint: str) -> Issue:
    index = change.op_index
    return Issue(
        "warning", reason, message, op_path(index), change.node_id, change.key, index, hint=hint
    )
