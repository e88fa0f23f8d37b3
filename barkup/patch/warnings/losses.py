"""What a document had before a whole patch and lacks after it, that nobody could type again."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from barkup.model.changes import ABSENT
from barkup.model.effects import TIDYING, Added, Outcome, Removed
from barkup.model.format import Format
from barkup.model.issues import Issue, warning
from barkup.model.nodes import Node, text_of, walk
from barkup.patch.stored_ids import stored_ids
from barkup.text.wording import quote

_ADDRESSES = ("href", "xlink:href", "url", "keyref", "linkend", "src", "fileref")
_TARGETS = ("id", "threadId", "commentId", "data-id", "label", "name", "text", "value")
_IMAGES = ("img", "image", "imagedata", "graphic", "media")


class _Asset(NamedTuple):
    kind: str
    target: str
    bearer: str
    """Its words, or else its element's id. If that stays, the target was changed, not lost."""
    node_id: str


def losses(outcome: Outcome) -> Iterator[Issue]:
    format, meant = outcome.after.format, _meant_to_go(outcome)
    had: list[_Asset] = []
    has: list[_Asset] = []
    for old, new in outcome.versions():
        had += _assets(old, format) if old and old.id not in meant else ()
        has += _assets(new, format) if new else ()
    spare = Counter(each[:2] for each in has)
    gained = spare - Counter(each[:2] for each in had)
    changed = Counter((n.kind, n.bearer) for n in has if n[:2] in gained and n.kind != "id")
    causes = _causes(outcome) if had else {}
    for asset in had:
        if spare[asset[:2]]:
            # One mark that was on several stretches of words may now be on one.
            spare[asset[:2]] -= asset.kind != "comment"
        elif changed[asset.kind, asset.bearer]:
            changed[asset.kind, asset.bearer] -= 1
        elif asset.node_id not in outcome.verbatim:
            message = f"The {asset.kind} {quote(asset.target)} is no longer in the document."
            hint = "If it should stay, keep its tag or its id in what you write."
            index = causes.get(asset.node_id)
            yield warning(index, "lost-content", message, asset.node_id, hint)


def _meant_to_go(outcome: Outcome) -> set[str]:
    """Where every node has an id, one that an operation did nothing but remove is no loss."""
    if not outcome.after.format.saves_ids:
        return set()
    removals = {each.op_index for each in outcome.changes if each.after is ABSENT}
    effects = (n for n in outcome.effects if isinstance(n, Removed) and n.op_index in removals)
    return {node.id for effect in effects for node in walk(effect.node)}


def _causes(outcome: Outcome) -> dict[str, int]:
    causes: dict[str, int] = {}
    for effect in outcome.effects:
        if effect.op_index != TIDYING and not isinstance(effect, Added):
            gone = walk(effect.node) if isinstance(effect, Removed) else ()
            for node_id in (effect.node_id, *(node.id for node in gone)):
                causes[node_id] = effect.op_index
    return causes


def _assets(node: Node, format: Format) -> Iterator[_Asset]:
    found = _kind_and_target(node)
    if found:
        yield _Asset(*found, text_of(node) or node.id, node.id)
    if not found or found[0] in ("link", "image"):
        for name in {node.saved_id or "", *stored_ids(node, format).values()} - {""}:
            yield _Asset("id", name, node.id, node.id)
    words: dict[tuple[str, str], str] = {}
    for child in node.children:
        for mark in filter(None, map(_kind_and_target, child.marks)) if child.marks else ():
            words[mark] = words.get(mark, "") + text_of(child)
    yield from (_Asset(*mark, text, node.id) for mark, text in words.items())


def _kind_and_target(node: Node) -> tuple[str, str] | None:
    name, attributes = node.type.lower().rpartition(":")[2], node.attributes

    def first(keys: tuple[str, ...]) -> str:
        return next((str(attributes[key]) for key in keys if attributes.get(key)), "")

    if "mention" in name or "mention" in str(attributes.get("data-type")):
        return "mention", first(_TARGETS) or text_of(node)
    if "comment" in name or name == "annotation":
        return "comment", first(_TARGETS) or node.type
    if not (address := first(_ADDRESSES)):
        return None
    return "image" if name in _IMAGES else "link", address
