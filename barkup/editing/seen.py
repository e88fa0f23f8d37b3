"""What a model has been shown of a document, and the rule that it overwrites nothing else."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from barkup.document.document import Document
from barkup.document.effects import TIDYING, Added, Effect, FieldSet, Outcome, Removed, TextChanged
from barkup.document.issues import Issue
from barkup.document.nodes import Node, content_of, elements, own_text, same_fields, text_of, walk
from barkup.document.syntax import Span
from barkup.editing.views import Shown
from barkup.patch.align import Alignment
from barkup.patch.quoting.splicing import Stretches
from barkup.patch.quoting.view import Quotable
from barkup.patch.result import Result
from barkup.patch.running import at_operation
from barkup.text.wording import quote


@dataclass
class Seen:
    """The nodes of one version of a document that a model knows, by their ids."""

    withheld: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """For each node that was shown as more than a placeholder, the attributes left out."""
    read: set[str] = field(default_factory=set)
    """The nodes whose own words were shown in full."""
    outdated: set[str] = field(default_factory=set)
    """The nodes that someone else has changed or added, and that were not shown since."""
    hint: str = "Ask to see it first: SHOW: {}"
    """How this model can see a node, whose id goes in the braces."""

    def add(self, shown: Shown) -> None:
        """Note all that a view shows."""
        node = shown.node
        if shown.collapsed or not node.id:
            return
        if node.id not in self.withheld or not shown.withheld:
            self.withheld[node.id] = shown.withheld
        if not shown.omitted and not shown.preview:
            self.read.add(node.id)
        if node.id in self.read or not own_text(node).strip():
            self.outdated.discard(node.id)
        for child in shown.children:
            self.add(child)

    def add_lines(self, document: Document, quotable: Quotable, shown: Sequence[Span]) -> None:
        """Note some stretches of the text that a model quotes. They are in order, and apart."""
        stretches, pending = Stretches(shown), [document.root]
        while pending:
            node = pending.pop()
            start, end = span = quotable.spans[node.id]
            parts = [shown[number] for number in stretches.touching(span)]
            if any(part.start <= start and end <= part.end for part in parts):
                for each in walk(node):
                    self.add_whole(each)
            elif parts:
                text = "".join(quotable.text[max(a, start) : min(b, end)] for a, b in parts)
                values = node.attributes.items()
                self.withheld[node.id] = tuple(
                    key for key, value in values if str(value) not in text
                )
                pending += elements(node)

    def add_whole(self, node: Node) -> None:
        """Note that a node's attributes and own words are known in full."""
        self.withheld[node.id] = ()
        self.read.add(node.id)
        self.outdated.discard(node.id)

    def add_written(self, outcome: Outcome) -> None:
        """Note the new nodes of the model's own edit, which it knows without being shown."""
        for old, new in outcome.versions():
            if old is None and new is not None:
                self.add_whole(new)

    def carried_over(self, old: Document, new: Document, *, by_others: bool) -> "Seen":
        """Give what is known of another version. What differs `by_others` becomes outdated."""
        pairs = Alignment(old, new).pairs
        kept = {
            old_id: new_id
            for old_id, new_id in pairs.items()
            if not by_others or _says_the_same(old.node(old_id), new.node(new_id))
        }
        changed = {node.id for node in new} - set(kept.values()) if by_others else set()
        return Seen(
            {kept[each]: keys for each, keys in self.withheld.items() if each in kept},
            {kept[each] for each in self.read if each in kept},
            {kept[each] for each in self.outdated if each in kept} | changed,
            self.hint,
        )

    def objections(self, result: Result) -> Iterator[Issue]:
        """Refuse each operation that overwrites what the model does not know.

        It may change words that it quotes, and it may move or remove unseen text by id. It may not
        remove what someone else has written since it looked.
        """
        assert result.outcome is not None, "Only an accepted patch has effects."
        before, all_effects = result.outcome.before, result.outcome.effects
        by_operation: dict[int, list[Effect]] = defaultdict(list)
        for effect in all_effects:
            if effect.op_index != TIDYING and effect.node_id in before:
                by_operation[effect.op_index].append(effect)
        added = {(n.parent_id, n.node.type) for n in all_effects if isinstance(n, Added)}
        for index, effects in by_operation.items():
            operation = result.operations[index]
            if operation.quote is not None:
                continue
            if outdated := next((n for each in effects for n in self._outdated(each)), None):
                yield at_operation(self._stale(outdated), index)
                continue
            if set(operation.fields.values()) <= {"id", "flag"}:
                # Removing a paragraph and inserting another there is a replacement too.
                removals = (each for each in effects if isinstance(each, Removed))
                effects = [each for each in removals if (each.parent_id, each.node.type) in added]
            if blind := next((each for each in effects if self._is_blind(each, before)), None):
                yield at_operation(self._unseen(blind.node_id), index)

    def _stale(self, node_id: str) -> Issue:
        message = f"Someone else has changed the node {quote(node_id)} since you saw it."
        hint = self.hint.format(node_id)
        return Issue("stale-patch", "node-changed", message, node_id=node_id, hint=hint)

    def _unseen(self, node_id: str) -> Issue:
        message = f"This would replace text in {quote(node_id)} that you have not been shown."
        hint = self.hint.format(node_id)
        return Issue("invalid-patch", "unseen-text", message, node_id=node_id, hint=hint)

    def _outdated(self, effect: Effect) -> Iterator[str]:
        if isinstance(effect, Removed):
            yield from (node.id for node in walk(effect.node) if node.id in self.outdated)
        elif isinstance(effect, FieldSet | TextChanged) and effect.node_id in self.outdated:
            yield effect.node_id

    def _is_blind(self, effect: Effect, document: Document) -> bool:
        """Tell whether an effect loses words that the model was not shown."""
        match effect:
            case TextChanged() if effect.node_id not in self.read:
                return bool(_words(effect.before) - _words(effect.after))
            case FieldSet(key=str(key)) if _is_lost_prose(effect.before, effect.after):
                return not self._has_seen(effect.node_id, key)
            case Removed():
                old = (node for node in walk(effect.node) if node.id in document)
                return any(self._has_unseen_words(node, document) for node in old)
        return False

    def _has_unseen_words(self, node: Node, document: Document) -> bool:
        if node.id not in self.read and own_text(node).strip():
            return True
        return any(
            _is_lost_prose(node.attributes.get(key), None) and not self._has_seen(node.id, key)
            for key in document.format.text_keys(node)
        )

    def _has_seen(self, node_id: str, key: str) -> bool:
        return node_id in self.withheld and key not in self.withheld[node_id]


def _says_the_same(old: Node, new: Node) -> bool:
    """Compare two nodes' fields and own words. Their elements answer for themselves."""
    ours, theirs = (
        [run for run in content_of(node) if run.text and run.text.strip()] for node in (old, new)
    )
    return len(ours) == len(theirs) and all(map(same_fields, (old, *ours), (new, *theirs)))


def _is_lost_prose(before: object, after: object) -> bool:
    """Tell whether a value loses prose: several words, as against a colour or a number."""
    if isinstance(before, dict):
        later = after if isinstance(after, dict) else {}
        return any(_is_lost_prose(value, later.get(key)) for key, value in before.items())
    if isinstance(before, list):
        kept = after if isinstance(after, list) else []
        pairs = zip(before, [*kept, *[None] * len(before)], strict=False)
        return any(old not in kept and _is_lost_prose(old, new) for old, new in pairs)
    if not isinstance(before, str) or before == after:
        return False
    return len(before.split(maxsplit=1)) > 1 or not before.isascii()


def _words(children: Sequence[Node]) -> Counter[str]:
    """Count the words of the runs alone, since an element that goes has an effect of its own."""
    return Counter("".join([" " if each.id else text_of(each) for each in children]).split())
