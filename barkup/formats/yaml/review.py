"""Checks that an edited YAML file reads back as its tree, and its aliases keep their meaning."""

from collections import Counter
from collections.abc import Collection, Iterator

from barkup.document.effects import Added, FieldSet, Moved, Outcome, holders
from barkup.document.issues import Violation
from barkup.formats.readback import misread
from barkup.formats.yaml.anchors import Aliases, BadAlias, Owner, has_links, links
from barkup.formats.yaml.excerpt import EntryExcerpt
from barkup.formats.yaml.spelling import Habits
from barkup.text.values import same_value
from barkup.text.wording import plural, quote


def faults(outcome: Outcome, habits: Habits, locked: Collection[str]) -> Iterator[Violation]:
    """Say why the edited file must not be saved."""
    before, after = outcome.before, outcome.after
    if not outcome.touched:
        return
    for reading in EntryExcerpt(before, after, outcome.touched).readings(habits.newline):
        if not reading.is_true:
            message = f"As YAML, this {quote(reading.node.type)} would read back as something else."
            key = None if reading.scalar is None else reading.spelling.name
            yield misread(reading.node.id, message, attribute=key)
            return
    try:
        if _may_affect_aliases(outcome):
            yield from _rebound(outcome)
        if locked and _changed_anchors(outcome):
            yield from _changed_through_aliases(outcome, locked)
    except BadAlias as fault:
        yield fault.violation


def _may_affect_aliases(outcome: Outcome) -> bool:
    """Whether a patch may change what an alias means. Finding out takes a pass over the file."""
    after = outcome.after
    for old, new in outcome.versions():
        if (links(old) if old else []) != (links(new) if new else []):
            return True
        grew = new is not None and len(new.attributes) > len(old.attributes if old else ())
        if new and grew and any(node.source.anchor for node in after.lineage(new.id)):
            return True
    placed = {each.node_id for each in outcome.effects if isinstance(each, Added | Moved)}
    return any(
        has_links(node) or any(each.source.anchor for each in after.lineage(node.id))
        for node in filter(None, map(after.find, placed))
    )


def _rebound(outcome: Outcome) -> Iterator[Violation]:
    """Refuse an edit after which an untouched alias would point to another anchor.

    Two anchors may have the same name, and an alias means the nearest one above it.
    """
    before, after = outcome.before, outcome.after
    new, aliases_before = Aliases(after.root).targets, Aliases(before.root)
    old = aliases_before.targets
    for alias, target in new.items():
        node, earlier = after.node(alias.node_id), before.find(alias.node_id)
        if earlier is None or earlier.attributes != node.attributes or outcome.verbatim:
            continue
        if old.get(alias, target) != target and target in aliases_before.owners:
            message = f"The alias in {quote(node.id)} would mean another anchor of the same name."
            yield Violation("invalid-reference", "bad-alias", message, node.id)


def _changed_through_aliases(outcome: Outcome, locked: Collection[str]) -> Iterator[Violation]:
    before, after = outcome.before, outcome.after
    old = Aliases(before.root).meanings
    for alias, value in Aliases(after.root).meanings.items():
        lock = next((node.id for node in after.lineage(alias.node_id) if node.id in locked), None)
        if lock and not same_value(old.get(alias, value), value):
            message = f"The node {quote(lock)} is locked, and would change through an alias."
            yield Violation("policy-violation", "locked-node", message, lock)
            return


def shared_changes(outcome: Outcome) -> Iterator[Violation]:
    """Warn that a change under an anchor shows in its aliases, which a model may not have seen."""
    owners = set() if outcome.verbatim else _changed_anchors(outcome)
    uses = Counter(Aliases(outcome.after.root).targets.values() if owners else ())
    for node_id, key in sorted(owners & uses.keys(), key=str):
        aliases = plural(uses[Owner(node_id, key)], "alias", "aliases")
        message = f"The change shows in {aliases} of this anchor too."
        yield Violation("warning", "shared-value", message, node_id, key)


def _changed_anchors(outcome: Outcome) -> set[Owner]:
    after = outcome.after
    owners: set[Owner] = set()
    for effect in outcome.effects:
        if isinstance(effect, FieldSet) and effect.field == "source":
            continue
        for holder in filter(None, map(after.find, holders(effect))):
            owners |= {
                Owner(each.id, None) for each in after.lineage(holder.id) if each.source.anchor
            }
            if isinstance(effect, FieldSet):
                named = (each for each in holder.source.scalars if each.name == effect.key)
                owners |= {Owner(holder.id, each.name) for each in named if each.anchor}
    return owners
