"""What a document had before a whole patch and lacks after it, that nobody could type again."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from barkup.document.effects import ABSENT, TIDYING, Added, Outcome, Removed
from barkup.document.format import Format
from barkup.document.issues import Issue, warning
from barkup.document.nodes import Node, text_of, walk
from barkup.patch.stored_ids import stored_ids
from barkup.text.wording import quote

_ADDRESSES = (
    "href",
    "xlink:href",
    "url",
    "keyref",
    "conref",
    "conkeyref",
    "linkend",
    "src",
    "fileref",
)
_TARGETS = ("id", "threadId", "commentId", "data-id", "label", "name", "text", "value")
_EDITABLE = ("link", "image")
"""These may be given another target. A comment or a mention with another is not the old one."""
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
    gone = [each for each in _missing(had, has) if each.node_id not in outcome.verbatim]
    if any(each.kind == "comment" for each in gone):
        # A thread is lost only with its last anchor, which may be far from the edit.
        left = {each[:2] for node in outcome.after for each in _assets(node, format)}
        gone = [each for each in gone if each.kind != "comment" or each[:2] not in left]
    causes = _causes(outcome) if gone else {}
    for asset in gone:
        message = f"The {asset.kind} {quote(asset.target)} is no longer in the document."
        hint = "If it should stay, keep its tag or its id in what you write."
        yield warning(causes.get(asset.node_id), "lost-content", message, asset.node_id, hint)


def _missing(had: list[_Asset], has: list[_Asset]) -> Iterator[_Asset]:
    spare = Counter(each[:2] for each in has)
    gained = spare - Counter(each[:2] for each in had)
    changed = Counter((n.kind, n.bearer) for n in has if n[:2] in gained and n.kind in _EDITABLE)
    lengths: Counter[tuple[str, str]] = Counter()
    for sign, side in ((-1, had), (1, has)):
        for each in side:
            lengths[each[:2]] += sign * len("".join(each.bearer.split()))
    for asset in had:
        if spare[asset[:2]]:
            spare[asset[:2]] -= 1
        elif changed[asset.kind, asset.bearer]:
            changed[asset.kind, asset.bearer] -= 1
        # Two links to one address that have become one still cover all their words.
        elif asset.kind != "link" or asset[:2] not in spare or lengths[asset[:2]] < 0:
            yield asset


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
    if not found or found[0] in _EDITABLE:
        anchor = str(node.attributes.get("name") or "") if node.type == "a" else ""
        for name in sorted(
            {anchor, node.saved_id or "", *stored_ids(node, format).values()} - {""}
        ):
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
