"""Finds what an edit takes out of JSON or YAML data: keys, comments, tags and targets of `$ref`."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import unquote

from barkup.document.document import Document
from barkup.document.effects import ABSENT, TIDYING, FieldSet, Outcome, Removed, holders
from barkup.document.issues import Issue, Violation
from barkup.document.nodes import Node, value_key
from barkup.document.reasons import Reason
from barkup.formats.data.values import ARRAY, OBJECT
from barkup.text.wording import listing, plural, quote

if TYPE_CHECKING:
    from barkup.formats.data.format import DataFormat

_MOST_NAMED = 8


class EntryAnnotations(NamedTuple):
    """The comments and tags of one child of a node, or of one scalar, which goes by its key."""

    entry: Node | str
    above: list[str]
    """The comments on the lines before the entry."""
    own: list[str]
    """The annotations inside the entry and on its line, which a removal is meant to take."""


class Losses:
    """Finds the keys, comments and tags that an edit loses unawares.

    A loss is meant, and is not reported, if its operation is a removal or quotes what goes.
    """

    def __init__(self, outcome: Outcome, format: "DataFormat") -> None:
        self._outcome, self._format = outcome, format
        quoting = {each.op_index for each in outcome.changes if each.op == "replace"}
        meaning = quoting | {each.op_index for each in outcome.changes if each.after is ABSENT}
        self._edited: set[str] = set()
        """The nodes that an operation by id has changed."""
        self._named: set[tuple[str, str | None]] = set()
        """The keys that an operation has set or removed, each with the id of its object."""
        self._removed: set[tuple[str, str]] = set()
        """The entries that were meant to go: a parent's id, with a child's id or a scalar's key."""
        for effect in outcome.effects:
            if effect.op_index not in quoting:
                self._edited.update(holders(effect))
            if isinstance(effect, Removed):
                parent_id, key, entry = effect.parent_id, effect.node.name, effect.node_id
            elif isinstance(effect, FieldSet) and effect.key is not None:
                parent_id, key, entry = effect.node_id, effect.key, effect.key
            else:
                continue
            if effect.op_index != TIDYING:
                self._named.add((parent_id, key))
            if effect.op_index in meaning:
                self._removed.add((parent_id, entry))

    def warnings(self) -> Iterator[Violation]:
        versions = list(self._outcome.versions()) if self._edited else []
        kept = Counter(each for _, new in versions if new for each in self._format.annotations(new))
        for old, new in versions:
            if old and new and old.id in self._edited:
                yield from self._dropped_keys(old, new)
                kept.update(self._meant_annotations(old, new))
        # Nodes that stay go first, so that a comment which occurs twice is missed where it went.
        for old, _ in sorted(versions, key=lambda pair: pair[1] is None):
            had = Counter(self._format.annotations(old) if old else ())
            lost = had - kept
            if old and lost:
                yield from self._lost_annotations(old, lost)
            kept.subtract(had - lost)

    def _dropped_keys(self, old: Node, new: Node) -> Iterator[Violation]:
        after = self._outcome.after
        gone = [
            n for n in old.children if n.id not in after and (old.id, n.id) not in self._removed
        ]
        keys = [
            n for n in _lost_scalars(old, new, self._outcome) if (old.id, n) not in self._removed
        ]
        present = {child.name for child in new.children}
        for child in gone:
            if child.name is not None and child.name not in present:
                # A key that now holds a scalar has lost only what was inside it.
                keys += _member_keys(child) if child.name in new.attributes else [child.name]
        is_shorter_only = all(child.id in self._outcome.before for child in new.children)
        if old.type == ARRAY and not (new.type == ARRAY and is_shorter_only):
            keys += [key for child in gone for key in _member_keys(child)]
        if keys := list(dict.fromkeys(keys)):
            message = f"The new value drops {listing(map(quote, keys), 'and', _MOST_NAMED)}."
            hint = "A value is replaced, not merged. Set only the keys that change."
            yield self._warning("dropped-keys", message, hint, gone[0] if gone else old)

    def _meant_annotations(self, old: Node, new: Node) -> Iterator[str]:
        keys = _lost_scalars(old, new, self._outcome)
        gone = [child for child in old.children if child.id not in self._outcome.after]
        entries: list[Node | str] = [key for key in keys if (old.id, key) in self._removed]
        entries += [child for child in gone if (old.id, child.id) in self._removed]
        for each in self._format.annotations_of(old, entries):
            yield from each.own

    def _lost_annotations(self, old: Node, lost: Iterable[str]) -> Iterator[Violation]:
        before, after = self._outcome.before, self._outcome.after
        if next(n.id for n in before.lineage(old.id) if n.id in after) not in self._edited:
            return
        keys = old.attributes if old.type == OBJECT else {}
        entries: list[Node | str] = [key for key in keys if (old.id, key) in self._named]
        entries += [child for child in old.children if (old.id, child.id) in self._removed]
        found = list(self._format.annotations_of(old, entries))
        owners = {comment: each.entry for each in found for comment in each.above}
        owners |= {annotation: each.entry for each in found for annotation in each.own}
        for annotation in lost:
            kind = "tag" if annotation.startswith("!") else "comment"
            message = f"The edit takes away the {kind} {quote(annotation)}."
            hint = 'To choose what becomes of it, quote it in a "replace".'
            yield self._warning("lost-content", message, hint, old, owners.get(annotation))

    def _warning(
        self, reason: Reason, message: str, hint: str, old: Node, entry: Node | str | None = None
    ) -> Violation:
        """Make a warning about a node or one of its entries, at the place that an operation named.

        That place decides which operation must confirm the loss.
        """
        if isinstance(entry, str):
            return Violation("warning", reason, message, old.id, entry, hint)
        after = self._outcome.after
        lineage = list(self._outcome.before.lineage((entry or old).id))
        for node, parent in pairwise(lineage):
            if (parent.id, node.id) in self._removed:
                return Violation("warning", reason, message, node.id, None, hint)
            if node.name is not None and (parent.id, node.name) in self._named:
                return Violation("warning", reason, message, parent.id, node.name, hint)
        node_id = next(node.id for node in lineage if node.id in after)
        return Violation("warning", reason, message, node_id, None, hint)


def _member_keys(node: Node) -> list[str]:
    return [*node.attributes, *(n.name or "" for n in node.children)] if node.type == OBJECT else []


def broken_references(outcome: Outcome, format: "DataFormat", code: str) -> Iterator[Violation]:
    """Report a `$ref` whose target in the same file has gone, or has another key."""
    if not any(_loses_a_place(old, new) for old, new in outcome.versions() if old):
        return
    referrers = {
        pointer: node.id
        for node in outcome.after
        if isinstance(pointer := node.attribute("$ref"), str) and pointer.startswith("#/")
    }

    def found_in(document: Document) -> set[str]:
        values = [value for _, value in format.values(document)] if referrers else []
        return {each for each in referrers if any(_leads_to(each, value) for value in values)}

    for pointer in sorted(found_in(outcome.before) - found_in(outcome.after)):
        message = f"The reference {quote(pointer)} would lose its target."
        hint = "Change or remove each reference to it in the same patch."
        yield Violation(code, "broken-link", message, referrers[pointer], "$ref", hint)


def _loses_a_place(old: Node, new: Node | None) -> bool:
    """Tell whether a change to one node may leave a JSON pointer without its target."""
    if new is None or new.name != old.name or len(new.children) < len(old.children):
        return True
    return not old.attributes.keys() <= new.attributes.keys()


def _leads_to(pointer: str, value: object) -> bool:
    for escaped in unquote(pointer).split("/")[1:]:
        step = escaped.replace("~1", "/").replace("~0", "~")
        if isinstance(value, list):
            value = {str(place): item for place, item in enumerate(value)}
        if not isinstance(value, dict) or step not in value:
            return False
        value = value[step]
    return True


def removals(outcome: Outcome) -> int:
    """Count the keys and items that the document had, and has no longer."""
    count = 0
    for old, new in outcome.versions():
        if old is not None:
            count += len(_lost_scalars(old, new, outcome)) + (1 if new is None else 0)
    return count


def removals_over(cap: int, count: int) -> Iterator[Issue]:
    """Refuse a patch that removes more keys and items than the policy's cap allows."""
    if count > cap:
        what = plural(count, "key or item", "keys or items")
        message = f"The patch removes {what}, and the cap is {cap}."
        yield Issue("policy-violation", "too-many-removals", message)


def _lost_scalars(old: Node, new: Node | None, outcome: Outcome) -> list[str]:
    """List the keys of an object's scalars that its next version lacks."""
    if old.type != OBJECT:
        return []
    if new is None or new.type != OBJECT:
        return list(old.attributes)
    before, after = old.attributes, new.attributes
    kept = {*after, *(child.name for child in new.children)}
    lost = [key for key in before if key not in kept]
    if outcome.edits_text and len(before) == len(after):
        # In the text, another key before the same value is a renaming.
        pairs = zip(before.items(), after.items(), strict=True)
        renamed = {
            key
            for (key, value), (new_key, new_value) in pairs
            if new_key not in before and value_key(value) == value_key(new_value)
        }
        return [key for key in lost if key not in renamed]
    return lost
