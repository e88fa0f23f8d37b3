"""Changes that are valid, but that a model often makes by mistake. The outcome shows them."""

from collections.abc import Iterator, Sequence

from barkup.document.effects import Change, FieldSet, Outcome
from barkup.document.issues import Issue, capped, warning
from barkup.patch.blame import Causes
from barkup.patch.warnings.links import empty_links
from barkup.patch.warnings.losses import losses
from barkup.patch.warnings.tables import ragged_tables
from barkup.patch.warnings.wording import elisions, entities
from barkup.text.values import kind_of
from barkup.text.wording import listing, quote

__all__ = ["elisions", "losses", "warnings_for"]


def warnings_for(outcome: Outcome, remarks: Sequence[Issue]) -> tuple[Issue, ...]:
    found = [*_reversed_order(outcome.changes), *_new_values(outcome), *remarks]
    found += [*elisions(outcome), *entities(outcome), *losses(outcome)]
    checks = ragged_tables, empty_links, outcome.after.format.warnings
    if shapes := [each for check in checks for each in check(outcome)]:
        cause = Causes(outcome.effects)
        found += [warning(cause(v), v.reason, v.message, v.node_id, v.hint) for v in shapes]
    return capped(sorted(found, key=lambda issue: issue.op_index or 0), len(found))


def _reversed_order(changes: Sequence[Change]) -> Iterator[Issue]:
    latest: dict[str, str] = {}
    for change in changes:
        if change.placed_after is not None:
            if (earlier := latest.get(change.placed_after, change.node_id)) != change.node_id:
                message = (
                    f"{quote(change.node_id)} and {quote(earlier)} were both placed after "
                    f"{quote(change.placed_after)}, so they stand in that order, the later first."
                )
                hint = "Place each after the one before."
                yield warning(change.op_index, "same-anchor", message, change.node_id, hint)
            latest[change.placed_after] = change.node_id


def _new_values(outcome: Outcome) -> Iterator[Issue]:
    for effect in outcome.effects:
        if isinstance(effect, FieldSet) and effect.key and effect.node_id not in outcome.verbatim:
            index, node_id, _, key, before, after = effect
            if lost := list(_lost(before, after, effect.key)):
                message = f"The new value drops {listing(map(quote, lost), 'and')}."
                hint = "A value is replaced, not merged."
                yield warning(index, "dropped-keys", message, node_id, hint, key)
            if isinstance(before, int | float) and isinstance(after, str):
                message = f"{quote(key)} was {kind_of(before)}, and is now a string."
                hint = "To keep its type, give the value without quotes."
                yield warning(index, "became-string", message, node_id, hint, key)


def _lost(old: object, new: object, path: str) -> Iterator[str]:
    if isinstance(old, dict) and isinstance(new, dict):
        for key, value in old.items():
            inner = f"{path}.{key}"
            yield from _lost(value, new[key], inner) if key in new else [inner]
