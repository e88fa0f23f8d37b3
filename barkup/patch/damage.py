"""The one rule by which a warning that means damage becomes a refusal, unless it is meant."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from barkup.document.effects import Outcome
from barkup.document.issues import Issue
from barkup.document.nodes import own_text, text_of
from barkup.patch.losses.assets import COMMENT, EDITABLE, Asset, Assets, words_around
from barkup.patch.losses.references import broken_links
from barkup.patch.losses.writing import NewText, spliced_operations, words_in
from barkup.patch.operations.base import Operation
from barkup.patch.policy import Policy
from barkup.patch.warnings import slips

_LOSSES = ("lost-content", "dropped-keys", "broken-link")
"""The warnings that `refuse_losses` refuses in a program's patch, whose text is always literal."""
_HARMLESS = ("dropped-markup", "shared-value")
_NEVER_MEANT = ("broken-link", "no-address", "ragged-table", "stale-comment")
"""The warnings that `drops` cannot confirm, because the document itself would be wrong."""
_ONLY_TAKE_AWAY = ("remove", "remove-attribute", "unwrap-text")


def refused_damage(
    outcome: Outcome,
    operations: Sequence[Operation],
    remarks: Sequence[Issue],
    policy: Policy,
    from_model: bool,
) -> list[Issue]:
    """List the damage for which a patch is rejected. `remarks` are its operations' own warnings."""
    damage = _Damage(outcome, operations)
    found: list[Issue] = []
    if policy.refuse_elisions or (from_model and policy.refuse_elisions is None):
        found += damage.elisions(anywhere=bool(policy.refuse_elisions))
    if from_model and policy.refuse_losses is not False:
        found += damage.in_reply(remarks)
    elif policy.refuse_losses:
        found += (each for each in damage.in_reply(remarks) if each.reason in _LOSSES)
    elif policy.refuse_losses is None:
        # A quoted edit promises anyone that it changes only what it quotes.
        quoted = {each.op_index for each in outcome.changes if each.op == "replace"}
        found += (each for each in broken_links(outcome) if each.op_index in quoted)
    refusals = [replace(issue, code="policy-violation") for issue in found]
    return sorted(refusals, key=lambda issue: issue.op_index or 0)


def lost_suggestions(outcome: Outcome, operations: Sequence[Operation]) -> list[Issue]:
    """Warn of each suggestion that an untracked edit loses, unless that is meant."""
    return list(_Damage(outcome._replace(verbatim=set()), operations).lost_suggestions())


class _Damage:
    """The warnings about an outcome, less those that its operations meant or confirmed."""

    def __init__(self, outcome: Outcome, operations: Sequence[Operation]) -> None:
        self._outcome, self._operations = outcome, operations
        self._spliced = spliced_operations(outcome)
        self._deleting: dict[int, bool] = {}

    def elisions(self, *, anywhere: bool) -> Iterator[Issue]:
        for issue in self._text.stand_ins():
            if anywhere or self._takes_old_words(issue.op_index or 0):
                yield from self._unless_confirmed(issue)

    def in_reply(self, remarks: Sequence[Issue]) -> Iterator[Issue]:
        outcome, assets = self._outcome, self._assets
        found = [each for each in remarks if each.code == "warning"]
        found += [*self._text.entities(), *self._text.markdown(), *slips(outcome)]
        found += [assets.warning(each) for each in assets.lost if not self._is_meant(each)]
        for issue in (*found, *assets.misleading(), *broken_links(outcome)):
            if issue.reason in _NEVER_MEANT:
                yield issue
            elif issue.reason not in _HARMLESS:
                yield from self._unless_confirmed(issue)
        yield from assets.miscredited()

    def lost_suggestions(self) -> Iterator[Issue]:
        for asset in self._assets.lost:
            if asset.kind == "suggestion" and not self._is_meant(asset):
                yield from self._unless_confirmed(self._assets.warning(asset))

    @cached_property
    def _text(self) -> NewText:
        return NewText(self._outcome)

    @cached_property
    def _assets(self) -> Assets:
        return Assets(self._outcome)

    def _unless_confirmed(self, issue: Issue) -> Iterator[Issue]:
        """Yield an issue with the way to confirm it, unless its operation has done that."""
        index = issue.op_index
        suspects = self._operations if index is None else [self._operations[index]]
        if any(each.drops for each in suspects):
            return
        how = 'add "drops": true to the operation'
        if index is not None and suspects[0].json.get("lines"):
            how = "end the block with >>>>>>> REPLACE drops"
        yield replace(issue, hint=f"{issue.hint or ''} If this is meant, {how}.".lstrip())

    def _takes_old_words(self, index: int) -> bool:
        """Tell whether an operation writes over words, or inserts where the patch removes some."""
        if self._text.loses_words(index):
            return True
        changes = self._outcome.changes
        places = {each.parent_id for each in changes if each.op_index == index} - {None}
        return any(each.op == "remove" and each.parent_id in places for each in changes)

    def _is_meant(self, asset: Asset) -> bool:
        """Tell whether losing an asset is all that its operation does there."""
        index, format = self._assets.cause(asset), self._outcome.after.format
        if asset.kind == "id" and self._is_idle_id(asset):
            return True
        if index is None:
            return False
        operation = self._operations[index]
        if operation.name in _ONLY_TAKE_AWAY:
            return True
        if index in self._spliced and (asset.kind == COMMENT or format.has_any_key):
            # A comment or key of the file's own text can go only if it is quoted.
            return True
        if asset.kind in EDITABLE and self._is_readdressed(asset, operation):
            return True
        return self._only_deletes(index) and not self._is_shortened_around(asset)

    def _is_idle_id(self, asset: Asset) -> bool:
        """Tell whether an id was changed, or went with its block. Its uses are checked apart."""
        before, after = self._outcome.before, self._outcome.after
        old = before.node(asset.node_id)
        if asset.node_id in after:
            gained = self._assets.gained.get(asset.holder_id, ())
            return any(each.kind == "id" and each.node_id == old.id for each in gained)
        if after.format.has_marks or not after.format.has_text:
            return True
        if old.type in after.format.inline_types:
            return asset.holder_id not in after
        # A block whose words come back under another tag was not removed.
        return (asset.holder_id, *words_in(text_of(old))) not in self._new_blocks

    @cached_property
    def _new_blocks(self) -> set[tuple[str, ...]]:
        """The parent's id and the words of each new element that has words of its own."""
        parents = self._outcome.after.index.parents
        added = (new for old, new in self._outcome.versions() if new and not old)
        blocks = (each for each in added if own_text(each).strip())
        return {(parents.get(each.id) or "", *words_in(text_of(each))) for each in blocks}

    def _is_readdressed(self, asset: Asset, operation: Operation) -> bool:
        """Tell whether a link, image or footnote has made way for one with another address."""
        if operation.name == "set-attribute":
            old = self._outcome.before.node(asset.node_id)
            return old.attribute(operation.json["key"]) == asset.target
        gained = self._assets.gained.get(asset.holder_id, [])
        successor = next((each for each in gained if each.kind == asset.kind), None)
        if successor is None:
            return False
        old = self._outcome.before.node(asset.holder_id)
        new = self._outcome.after.node(asset.holder_id)
        is_named = operation.quote is not None and operation.quote in asset.target
        if not is_named and words_around(old) != words_around(new):
            return False
        gained.remove(successor)
        return True

    def _only_deletes(self, index: int) -> bool:
        """Tell whether an operation quotes some text, and writes only a part of that again."""
        if index not in self._deleting:
            operation = self._operations[index]
            new = operation.json.get("new", operation.json.get("with"))
            rest = iter(words_in(operation.quote or ""))
            is_quoted = operation.quote is not None and isinstance(new, str)
            self._deleting[index] = is_quoted and all(n in rest for n in words_in(str(new)))
        return self._deleting[index]

    def _is_shortened_around(self, asset: Asset) -> bool:
        """Tell whether a link's words stay while others beside them go, which is a rewording."""
        holder = self._outcome.after.find(asset.holder_id)
        words = words_in(asset.words)
        if holder is None or not words or asset.kind != "link":
            return False
        old = words_in(text_of(self._outcome.before.node(asset.holder_id)))
        new = words_in(text_of(holder))
        return old != new and all(new.count(each) >= old.count(each) for each in words)
