"""Whether an edited YAML file says what its nodes do, and its aliases what they did."""

from collections.abc import Iterator
from contextlib import suppress

from barkup.formats.yaml.anchors import Aliases, BadAlias, has_links, links
from barkup.formats.yaml.excerpt import Excerpt
from barkup.formats.yaml.spelling import Habits
from barkup.model.effects import TIDYING, Added, FieldSet, Moved, Outcome, holders
from barkup.model.violations import Violation
from barkup.text.wording import plural, quote


def faults(outcome: Outcome, habits: Habits) -> Iterator[Violation]:
    before, after = outcome.before, outcome.after
    if not outcome.touched:
        return
    for reading in Excerpt(before, after, outcome.touched).readings(habits.newline):
        if not reading.is_true:
            message = f"As YAML, this {quote(reading.node.type)} would read back as something else."
            key = None if reading.scalar is None else reading.spelling.name
            yield Violation("invalid-child", "reads-back-otherwise", message, reading.node.id, key)
            return
    if _may_affect_aliases(outcome):
        try:
            yield from _rebound(outcome)
        except BadAlias as fault:
            yield fault.violation


def _may_affect_aliases(outcome: Outcome) -> bool:
    """Only then is the whole file looked at."""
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
    """An anchor's name may be used twice, and an alias means the nearest one above it."""
    before, after = outcome.before, outcome.after
    new, aliases_before = Aliases(after.root).targets, Aliases(before.root)
    old = aliases_before.targets
    for alias, target in new.items():
        node, earlier = after.node(alias[0]), before.find(alias[0])
        if earlier is None or earlier.attributes != node.attributes or outcome.verbatim:
            continue
        if old.get(alias, target) != target and target in aliases_before.owners:
            message = f"The alias in {quote(node.id)} would mean another anchor of the same name."
            yield Violation("invalid-reference", "bad-alias", message, node.id)


def shared_changes(outcome: Outcome) -> Iterator[Violation]:
    """A change under an anchor shows wherever that is used, which a model may not have seen."""
    after = outcome.after
    owners: set[tuple[str, str | None]] = set()
    for effect in outcome.effects:
        if effect.op_index == TIDYING or outcome.verbatim:
            continue
        for holder in filter(None, map(after.find, holders(effect))):
            owners |= {(each.id, None) for each in after.lineage(holder.id) if each.source.anchor}
            if isinstance(effect, FieldSet) and effect.key is not None:
                scalars = holder.source.scalars
                owners |= {
                    (holder.id, n.name) for n in scalars if n.name == effect.key and n.anchor
                }
    targets = []
    with suppress(BadAlias):
        targets = list(Aliases(after.root).targets.values()) if owners else []
    for node_id, key in sorted(owners, key=str):
        if uses := targets.count((node_id, key)):
            message = f"The change shows in {plural(uses, 'alias', 'aliases')} of this anchor too."
            yield Violation("warning", "shared-value", message, node_id, key)
