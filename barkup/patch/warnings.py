"""Warns of changes that are valid, but that a model often makes by mistake.

Every check reads the outcome of a whole patch. Those here look for nodes placed in reverse order,
values that lost keys or their type, and links with no address. The others are in `tables` and in
`losses`, and `damage` says when a warning becomes a refusal.
"""

from collections.abc import Iterator, Sequence

from barkup.document.effects import Change, FieldSet, Outcome
from barkup.document.issues import Issue, Violation, capped, warning
from barkup.document.nodes import Node, text_of
from barkup.patch.blame import Causes
from barkup.patch.losses.assets import Assets
from barkup.patch.losses.references import broken_links
from barkup.patch.losses.writing import NewText, spliced_operations
from barkup.patch.tables import ragged_tables
from barkup.text.values import kind_of
from barkup.text.wording import listing, quote


def warnings_for(outcome: Outcome, remarks: Sequence[Issue], from_model: bool) -> tuple[Issue, ...]:
    """List all warnings in the order of the operations. `remarks` are those that they gave."""
    assets, text = Assets(outcome), NewText(outcome)
    found = [*remarks, *text.stand_ins(), *text.entities(), *slips(outcome)]
    # An accepted reply has lost only the ids that it meant to, which would be noise to its author.
    lost = (each for each in assets.lost if not (from_model and each.kind == "id"))
    found += [*map(assets.warning, lost), *assets.misleading(), *broken_links(outcome)]
    return capped(sorted(found, key=lambda issue: issue.op_index or 0), len(found))


def slips(outcome: Outcome) -> Iterator[Issue]:
    """Warn of faults in order, values and shape, and of whatever only the format can see."""
    yield from _reversed_order(outcome.changes)
    yield from _new_values(outcome)
    checks = ragged_tables, _empty_links, outcome.after.format.warnings
    if shapes := [each for check in checks for each in check(outcome)]:
        cause = Causes(outcome.effects)
        for each in shapes:
            yield warning(
                cause(each), each.reason, each.message, each.node_id, each.hint, each.attribute
            )


def _reversed_order(changes: Sequence[Change]) -> Iterator[Issue]:
    """Warn of two nodes placed after one anchor, which end up in the opposite order."""
    latest: dict[str, str] = {}
    anchors: dict[str, str] = {}
    for change in changes:
        left = anchors.get(change.node_id, "")
        if change.op in ("move", "remove") and latest.get(left) == change.node_id:
            del latest[left]
        if change.placed_after is not None:
            anchors[change.node_id] = change.placed_after
            if (earlier := latest.get(change.placed_after, change.node_id)) != change.node_id:
                message = (
                    f"{quote(change.node_id)} and {quote(earlier)} were both placed after "
                    f"{quote(change.placed_after)}, so they stand in that order, the later first."
                )
                hint = "Place each after the one before."
                yield warning(change.op_index, "same-anchor", message, change.node_id, hint)
            latest[change.placed_after] = change.node_id


def _new_values(outcome: Outcome) -> Iterator[Issue]:
    """Warn of a new value that drops keys of the old one, or is a string where a number was."""
    literal = spliced_operations(outcome)
    for effect in outcome.effects:
        if effect.op_index in literal or effect.node_id in outcome.verbatim:
            continue
        if isinstance(effect, FieldSet) and effect.key:
            index, node_id, key = effect.op_index, effect.node_id, effect.key
            before, after = effect.before, effect.after
            if lost := list(_dropped_keys(before, after, effect.key)):
                message = f"The new value drops {listing(map(quote, lost), 'and')}."
                hint = 'A value is replaced, not merged. Repeat its keys, or set one with "at".'
                yield warning(index, "dropped-keys", message, node_id, hint, key)
            if isinstance(before, int | float) and isinstance(after, str):
                message = f"{quote(key)} was {kind_of(before)}, and is now a string."
                hint = "To keep its type, give the value without quotes."
                yield warning(index, "became-string", message, node_id, hint, key)


def _dropped_keys(old: object, new: object, path: str) -> Iterator[str]:
    if isinstance(old, dict) and isinstance(new, dict):
        for key, value in old.items():
            inner = f"{path}.{key}"
            yield from _dropped_keys(value, new[key], inner) if key in new else [inner]


def _empty_links(outcome: Outcome) -> Iterator[Violation]:
    """Warn of a new link with no address. A model may think that a link inherits one."""
    # In XML, a `link` often has its address as its text.
    types = ("a", "link") if outcome.after.format.has_marks else ("a",)
    versions = list(outcome.versions())
    had = sum(1 for old, _ in versions if old for _ in _bare_links(old, types))
    has = [(new.id, words) for _, new in versions if new for words in _bare_links(new, types)]
    if len(has) <= had:
        return
    node_id, words = has[-1]
    if node_id not in outcome.verbatim:
        message = f"The link on {quote(words)} has no address."
        yield Violation("warning", "no-address", message, node_id, hint="Give it one.")


def _bare_links(node: Node, types: tuple[str, ...]) -> Iterator[str]:
    """Yield the words of each link without attributes: the node itself, or a mark on its runs."""
    for bearer, link in [(node, node), *((run, m) for run in node.children for m in run.marks)]:
        if link.type in types and not any(link.attributes.values()):
            yield text_of(bearer)
