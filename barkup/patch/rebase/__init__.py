"""Carries a patch from the version that its author saw to the one that there is now.

The patch is run on both. It is stale where it names a node that cannot surely be told again, or
where an effect of either run falls on something that other people have changed in between.
"""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from barkup.document.document import Document
from barkup.document.effects import (
    ABSENT,
    Added,
    Effect,
    FieldSet,
    Moved,
    Outcome,
    Removed,
    TextChanged,
)
from barkup.document.issues import WRITE_AGAIN, Issue, op_path
from barkup.document.nodes import (
    Node,
    content_of,
    elements,
    fields_key,
    own_text,
    same_fields,
    text_of,
)
from barkup.document.trees import to_tree
from barkup.patch.draft import Draft
from barkup.patch.operations.base import Operation, Pinned
from barkup.patch.operations.structure import ReplaceNode
from barkup.patch.policy import Policy
from barkup.patch.rebase.identity import Identity
from barkup.patch.rebase.markup import with_typing
from barkup.patch.rebase.surroundings import Surroundings
from barkup.text.sequences import merged, staying
from barkup.text.values import same_value
from barkup.text.wording import quote
from barkup.text.words import tokens


class _Conflict(NamedTuple):
    reason: str
    fate: str
    """What became of the node, in words that end a sentence about it."""


_ADDED = _Conflict("node-changed", "was added")
_REMOVED = _Conflict("node-removed", "was removed")
_MOVED = _Conflict("node-moved", "was moved")
_COMMENTED = _Conflict("node-changed", "was given a comment, which would be lost")
_UNSURE = _Conflict(
    "node-changed", "or its neighbours changed so much that it cannot be told again"
)
_COMMENT = re.compile(r"(?<!\S)(?:#|//|/\*)[^\r\n]*")


class Rebase:
    """Renames a patch's ids for the current version, and collects what makes the patch stale."""

    def __init__(self, seen: Draft, current: Document) -> None:
        """Compare two versions. `seen` is a draft of the base, with the patch run on it."""
        self._seen, self._base, self._current = seen, seen.original, current
        self._identity = Identity(self._base, current)
        self._pairs = self._identity.pairs
        self._surroundings = Surroundings(self._base, current)
        self._olds = {new: old for old, new in self._pairs.items()}
        self._staying: dict[str, set[str]] = {}
        self._stale: dict[int, Issue] = {}

    @property
    def issues(self) -> list[Issue]:
        return [self._stale[index] for index in sorted(self._stale)]

    def operations(self, operations: Sequence[Operation]) -> list[Operation]:
        """Rename a patch's ids to the current version's. A node that is lost becomes an issue."""
        effects = reversed(self._seen.effects)
        made = {each.node_id: each.op_index for each in effects if isinstance(each, Added)}

        def carried(index: int, operation: Operation) -> Operation:
            def rename(node_id: str, field: str) -> str:
                if node_id not in self._base or made.get(node_id, index) < index:
                    return node_id
                conflict = self._lost(node_id)
                if not conflict and field in ("before", "after") and self._has_left(node_id):
                    conflict = _MOVED
                self._report(index, node_id, conflict)
                return self._pairs.get(node_id, node_id)

            steps = self._seen.steps.get(index)
            operation = self._with_typing(operation)
            # The nodes that the patch itself makes get other ids in each version.
            named = [each.node_id for step in steps or () for each in step.named_ids()]
            if steps is not None and all(node_id in self._base for node_id in named):
                operation = Pinned(operation, [self._with_typing(each) for each in steps])
            return operation.renamed(rename)

        return [carried(*each) for each in enumerate(operations)]

    def _with_typing(self, operation: Operation) -> Operation:
        """Let an operation that writes a node again keep the words that others have typed there."""
        if not isinstance(operation, ReplaceNode) or operation.through not in (None, operation.id):
            return operation
        if operation.id not in self._pairs:
            return operation
        old, new = self._base.node(operation.id), self._current.node(self._pairs[operation.id])
        if text_of(old) == text_of(new):
            return operation
        return type(operation)(operation.json | {"with": with_typing(operation.markup, old, new)})

    def policy(self, policy: Policy) -> Policy:
        """Rename a policy's ids. A node that is not surely the same makes the patch stale."""

        def now(node_id: str) -> str:
            if node_id in self._base:
                self._report(0, node_id, self._unsure(node_id))
            return self._pairs.get(node_id, node_id)

        within, locked = ([*map(now, sorted(ids))] for ids in (policy.within, policy.locked))
        return replace(policy, within=within, locked=locked)

    def conflicts(self, draft: Draft) -> list[Issue]:
        """List what makes the patch stale, given a draft of the current version with it run."""
        ours = list(_on_old_nodes(self._seen))
        actual = [(each, self._olds.get(node_id)) for each, node_id in _on_old_nodes(draft)]
        ran = {each.op_index for each in draft.changes} & {n.op_index for n in self._seen.changes}
        shifted_then, shifted_now = [
            {
                (each.op_index, node_id)
                for each, node_id in side
                if isinstance(each, Moved | Removed)
            }
            for side in (ours, actual)
        ]
        texts: dict[str, bool] = {}
        for effect, node_id in (*ours, *actual):
            if node_id is None:
                self._report(effect.op_index, effect.node_id, _ADDED)
                continue
            conflict = self._lost(node_id)
            if not conflict and isinstance(effect, TextChanged):
                if node_id not in texts:
                    texts[node_id] = self._text_merges(node_id, draft)
                conflict = None if texts[node_id] else _changed("text")
            elif not conflict:
                conflict = self._conflict(effect, node_id, draft)
            # A run of siblings has gained or lost a member.
            shift = effect.op_index, node_id
            if effect.op_index in ran and (shift in shifted_then) != (shift in shifted_now):
                conflict = conflict or _MOVED
            self._report(effect.op_index, node_id, conflict)
        return self.issues

    def text_conflicts(self, ours: Outcome) -> list[Issue]:
        """List the nodes that an edit of the base's text rests on, and that have changed."""
        for change in ours.changes:
            if change.node_id in self._base:
                self._report(change.op_index, change.node_id, self._lost(change.node_id))
        for effect in ours.effects:
            node_id = effect.parent_id if isinstance(effect, Added) else effect.node_id
            if node_id in self._base:
                conflict = self._lost(node_id)
                if not conflict and isinstance(effect, Removed | Moved):
                    conflict = self._conflict(effect, node_id, self._seen)
                self._report(effect.op_index, node_id, conflict)
        return self.issues

    def strays(self, ours: Outcome, merged: Outcome) -> list[Issue]:
        """List the nodes that a merged edit has changed, and that the edit itself did not."""
        for old, new in merged.versions():
            if old is None or self._olds.get(old.id) in ours.touched:
                continue
            if (
                new is None
                or not same_fields(old, new)
                or own_text(old).split() != own_text(new).split()
            ):
                self._report(0, old.id, _ADDED)
        return self.issues

    def lost_comments(self, merged: Outcome) -> list[Issue]:
        """List the edits that take away a comment which someone has added to data since the base.

        Such a comment is part of a node's spelling, which the other checks leave aside.
        """
        format = self._current.format
        if not (format.has_any_key and format.is_edited_as_text):
            return []
        base, current, after = (
            Counter(_COMMENT.findall(format.file_text(each)))
            for each in (self._base, self._current, merged.after)
        )
        if (current - base) & (current - after):
            removals = (each for each in merged.effects if isinstance(each, Removed))
            effect = next(removals, merged.effects[0])
            node_id = self._olds.get(effect.node_id, effect.node_id)
            self._report(max(effect.op_index, 0), node_id, _COMMENTED)
        return self.issues

    def _report(self, index: int, node_id: str, conflict: _Conflict | None) -> None:
        if conflict and index not in self._stale:
            message = f"Since the patch was written, the node {quote(node_id)} {conflict.fate}."
            self._stale[index] = Issue(
                "stale-patch",
                conflict.reason,
                message,
                op_path(index),
                node_id,
                op_index=index,
                hint=WRITE_AGAIN,
            )

    def _lost(self, node_id: str) -> _Conflict | None:
        """Say why a node that an edit rests on is no longer the one that its author meant."""
        if conflict := self._unsure(node_id):
            return conflict
        part = self._surroundings.difference(node_id, self._pairs[node_id])
        return _Conflict("node-changed", f"has come under another {part}") if part else None

    def _unsure(self, node_id: str) -> _Conflict | None:
        if node_id not in self._pairs:
            return _REMOVED
        return None if self._identity.is_sure(node_id) else _UNSURE

    def _conflict(self, effect: Effect, node_id: str, draft: Draft) -> _Conflict | None:
        old, new = self._base.node(node_id), self._current.node(self._pairs[node_id])
        match effect:
            case FieldSet(key=str(key)):
                values = old.attribute(key, ABSENT), new.attribute(key, ABSENT)
                if same_value(*values):
                    return None
                ours, result = _value(self._seen, old.id, key), _value(draft, new.id, key)
                merges = not same_value(ours, result) and _merges(*values, ours, result)
                return None if merges else _changed(f"attribute {quote(key)}")
            case FieldSet(field="type" | "name" | "marks" as field):
                return None if getattr(old, field) == getattr(new, field) else _changed(field)
            case Moved():
                return None if self._has_its_place(node_id) else _MOVED
            case Removed() | FieldSet():
                return None if self._same_content(old, new) else _changed("content")
        return None

    def _same_content(self, old: Node, new: Node) -> bool:
        """Tell whether two subtrees say the same, counting an app's own fields in a tree."""
        if not self._identity.says_the_same(old, new):
            return False
        return not self._base.format.saves_ids or same_value(to_tree(old), to_tree(new))

    def _text_merges(self, node_id: str, draft: Draft) -> bool:
        """Tell whether the patch gives just what merging its words with other people's would."""
        new_id = self._pairs[node_id]
        base = _words(self._base.node(node_id), self._if_paired)
        theirs = _words(self._current.node(new_id), self._olds.get)
        if base == theirs or node_id not in self._seen or new_id not in draft:
            return base == theirs
        ours = _words(self._seen.subtree(node_id), self._if_paired)
        return merged(base, ours, theirs) == _words(draft.subtree(new_id), self._olds.get)

    def _if_paired(self, node_id: str) -> str | None:
        return node_id if node_id in self._pairs else None

    def _has_left(self, node_id: str) -> bool:
        """Tell whether a node now has another parent."""
        before, after = self._base.parent(node_id), self._current.parent(self._pairs[node_id])
        return before is not None and after is not None and self._pairs.get(before.id) != after.id

    def _has_its_place(self, node_id: str) -> bool:
        before, after = self._base.parent(node_id), self._current.parent(self._pairs[node_id])
        if before is None or after is None or self._has_left(node_id):
            return before is None
        if before.id not in self._staying:
            olds = [self._pairs[node.id] for node in elements(before) if node.id in self._pairs]
            self._staying[before.id] = staying(olds, [node.id for node in elements(after)])
        return self._pairs[node_id] in self._staying[before.id]


def _changed(part: str) -> _Conflict:
    return _Conflict("node-changed", f"had its {part} changed")


def _value(draft: Draft, node_id: str, key: str) -> object:
    return draft.node(node_id).attribute(key, ABSENT) if node_id in draft else ABSENT


def _merges(base: Any, theirs: Any, ours: Any, result: Any) -> bool:
    """Tell whether `result` has both sides' changes, which fell on different parts of a value."""
    sides = base, theirs, ours, result
    if same_value(base, ours) or same_value(base, theirs):
        return same_value(result, theirs if same_value(base, ours) else ours)
    if all(isinstance(each, str) for each in sides):
        return merged(tokens(base), tokens(ours), tokens(theirs)) == tokens(result)
    if all(isinstance(each, dict) for each in sides):
        keys = set().union(*sides)
        return all(_merges(*(each.get(key, ABSENT) for each in sides)) for key in keys)
    if all(isinstance(each, list) and len(each) == len(base) for each in sides):
        # An item that both sides have changed may be another record by now.
        return all(
            (same_value(old, their) or same_value(old, our)) and _merges(old, their, our, new)
            for old, their, our, new in zip(*sides, strict=True)
        )
    return False


def _on_old_nodes(draft: Draft) -> Iterator[tuple[Effect, str]]:
    """Yield each effect with the node that it depends on, unless the patch made that node."""
    made: set[str] = set()
    for effect in draft.effects:
        node_id = effect.parent_id if isinstance(effect, Added) else effect.node_id
        if node_id in draft.original and node_id not in made:
            yield effect, node_id
        if isinstance(effect, Added):
            made.add(effect.node_id)


def _words(node: Node, name: Callable[[str], str | None]) -> list[Hashable]:
    """List a node's own words with their marks, and its elements by their ids in the base."""
    words: list[Hashable] = []
    for child in content_of(node):
        style = child.type, tuple(map(fields_key, child.marks))
        if child.id:
            words.append(("element", name(child.id)))
        else:
            words += [(word.strip() or " ", style) for word in tokens(child.text or "")]
    return words
