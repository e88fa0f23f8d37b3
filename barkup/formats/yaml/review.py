"""Checks that an edited YAML file reads back as its tree, and its aliases keep their meaning."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from barkup.document.effects import Added, FieldSet, Moved, Outcome, holders
from barkup.document.issues import Violation
from barkup.document.nodes import Node
from barkup.formats.readback import misread
from barkup.formats.yaml.anchors import Aliases, BadAlias, Owner, has_links, links
from barkup.formats.yaml.excerpt import EntryExcerpt
from barkup.formats.yaml.spelling import Habits, entries, keys_of, quote_of, spelling_of
from barkup.text.values import same_value
from barkup.text.wording import plural, quote

if TYPE_CHECKING:
    from barkup.patch.policy import Policy

_TIGHT_COMMENT = re.compile(r"[^#\r\n]*+(#[^\s#][^\r\n]*)")
"""A comment on a text's first line that has no space after its sign, such as `#ff0000`."""


def faults(outcome: Outcome, habits: Habits, policy: "Policy") -> Iterator[Violation]:
    """Say why the edited file must not be saved."""
    found = _template_tags(outcome) if outcome.edits_text else _misreadings(outcome, habits)
    if fault := next(found, None):
        yield fault
        return
    try:
        if _may_affect_aliases(outcome):
            yield from _rebound(outcome)
        # In the text, an edit may also give an alias another anchor, or an anchor another value.
        if (policy.locked or policy.within) and (outcome.edits_text or _changed_anchors(outcome)):
            yield from _changed_through_aliases(outcome, policy)
    except BadAlias as error:
        yield error.violation


def _misreadings(outcome: Outcome, habits: Habits) -> Iterator[Violation]:
    if not outcome.touched:
        return
    excerpt = EntryExcerpt(outcome.before, outcome.after, outcome.touched)
    for reading in excerpt.readings(habits.newline):
        if not reading.is_true:
            message = f"As YAML, this {quote(reading.node.type)} would read back as something else."
            key = None if reading.scalar is None else reading.spelling.name
            yield misread(reading.node.id, message, attribute=key)


def _template_tags(outcome: Outcome) -> Iterator[Violation]:
    if outcome.verbatim:
        return
    for old, new in outcome.versions():
        if new and is_template_tag(new) and not (old and is_template_tag(old)):
            message = 'In YAML, a value that starts with "{{" is not text, and programs refuse it.'
            hint = "Put the whole value in quotes."
            yield Violation("invalid-patch", "syntax-error", message, new.id, hint=hint)


def is_template_tag(node: Node) -> bool:
    """Tell whether a node is written as `{{ name }}`, which parses as a mapping in a key."""
    first = next(iter(entries(node)), None) if node.source.body == "{" else None
    return first is not None and (spelling_of(first).lead + spelling_of(first).key).startswith("{")


def _may_affect_aliases(outcome: Outcome) -> bool:
    """Tell whether a patch may change what an alias means, without a pass over the file."""
    after = outcome.after
    for old, new in outcome.versions():
        if (links(old) if old else []) != (links(new) if new else []):
            return True
        if old and new and links(new) and keys_of(old) != keys_of(new):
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
    new, old = Aliases(after.root), Aliases(before.root)
    for alias, target in new.targets.items():
        node, earlier = after.node(alias.node_id), before.find(alias.node_id)
        if earlier is None or earlier.attributes != node.attributes or outcome.verbatim:
            continue
        if old.targets.get(alias, target) != target and target in old.owners:
            message = f"The alias in {quote(node.id)} would mean another anchor of the same name."
            yield Violation("invalid-reference", "bad-alias", message, node.id)


def _changed_through_aliases(outcome: Outcome, policy: "Policy") -> Iterator[Violation]:
    """Refuse a change that an alias carries into a locked node, or out of the allowed ones."""
    before, after = outcome.before, outcome.after
    old = Aliases(before.root).meanings
    for alias, value in Aliases(after.root).meanings.items():
        if same_value(old.get(alias, value), value):
            continue
        lineage = [node.id for node in after.lineage(alias.node_id)]
        if lock := next((each for each in lineage if each in policy.locked), None):
            message = f"The node {quote(lock)} is locked, and would change through an alias."
            yield Violation("policy-violation", "locked-node", message, lock)
            return
        if policy.within and not any(each in policy.within for each in lineage):
            message = "An alias would carry the change outside the part that may be edited."
            yield Violation("policy-violation", "outside-scope", message, alias.node_id)
            return


def accidental_comments(olds: Iterable[Node], news: Iterable[Node]) -> Iterator[Violation]:
    """Warn of a new comment that looks like part of its value, as in `title: Fix #12`."""
    had = [each for old in olds for each in _tight_comments(old)]
    has = [(new.id, each) for new in news for each in _tight_comments(new)]
    if len(has) > len(had):
        node_id, comment = next((each for each in has if each[1] not in had), has[-1])
        message = f"In YAML, {quote(comment)} would be a comment, and no part of the value."
        hint = 'Put the whole value in quotes. For a comment, write a space after "#".'
        yield Violation("warning", "became-comment", message, node_id, hint=hint)


def _tight_comments(node: Node) -> Iterator[str]:
    for entry in (node.source, *node.source.scalars):
        # After a closing quotation mark or bracket, nobody takes a comment for the value.
        ending = "" if quote_of(entry.body) or entry.close else entry.tail
        found = map(_TIGHT_COMMENT.match, (entry.gap if entry.mark else "", ending))
        yield from (each[1].rstrip() for each in found if each)


def shared_changes(outcome: Outcome) -> Iterator[Violation]:
    """Warn that a change under an anchor shows in its aliases, which a model may not have seen."""
    owners = set() if outcome.verbatim else _changed_anchors(outcome)
    uses = Counter(Aliases(outcome.after.root).targets.values() if owners else ())
    for node_id, key in sorted(owners & uses.keys(), key=str):
        aliases = plural(uses[Owner(node_id, key)], "alias", "aliases")
        message = f"The change shows in {aliases} of this anchor too."
        yield Violation("warning", "shared-value", message, node_id, key)


def _changed_anchors(outcome: Outcome) -> set[Owner]:
    """Give the places of the anchors whose values a patch has changed."""
    after = outcome.after
    keys_set: dict[str, set[str | None]] = defaultdict(set)
    for effect in outcome.effects:
        if not (isinstance(effect, FieldSet) and effect.field == "source"):
            for holder_id in holders(effect):
                keys_set[holder_id].update([effect.key] if isinstance(effect, FieldSet) else [])
    owners: set[Owner] = set()
    for holder in filter(None, map(after.find, keys_set)):
        owners |= {Owner(each.id, None) for each in after.lineage(holder.id) if each.source.anchor}
        if keys := keys_set[holder.id]:
            named = (each for each in holder.source.scalars if each.name in keys)
            owners |= {Owner(holder.id, each.name) for each in named if each.anchor}
    return owners
