"""Keeps the list of a document's violations up to date from one patch to the next."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from barkup.document.document import Document
from barkup.document.effects import ABSENT
from barkup.document.index import Overlay
from barkup.document.issues import Violation
from barkup.document.nodes import Node
from barkup.text.values import same_value
from barkup.text.wording import plural, quote


class Validation(NamedTuple):
    """The ways in which one version of a document breaks its grammar."""

    of_nodes: list[Violation]
    of_document: list[Violation]
    referrers: Overlay[frozenset[str]]
    """For an id, every node that has ever referred to it. A stale entry costs only a check."""

    @classmethod
    def of(cls, document: Document) -> "Validation":
        every, unsure = document.index.nodes, document.index.unsure
        nodes = list(every.values() if unsure is None else filter(None, map(every.get, unsure)))
        return cls([], [], Overlay({}))._checked(document, nodes, [])

    def after(self, document: Document, touched: set[str]) -> "Validation":
        """Validate the next version of the document. `touched` includes the removed nodes."""
        if document.grammar.has_refs:
            targets = [*touched, *document.ambiguous]
            touched = touched.union(*[self.referrers.get(each) or () for each in targets])
        nodes = [node for node in map(document.find, touched) if node]
        kept = [violation for violation in self.of_nodes if violation.node_id not in touched]
        return self._checked(document, nodes, kept)

    def violations(self) -> list[Violation]:
        return self.of_document + self.of_nodes

    def _checked(
        self, document: Document, nodes: list[Node], kept: list[Violation]
    ) -> "Validation":
        rules, referrers = document.grammar, self.referrers
        if rules.has_refs:
            found = defaultdict(set)
            for node in nodes:
                for target in rules.references(node):
                    found[target].add(node.id)
            referrers = referrers.updated(
                {key: frozenset(ids).union(referrers.get(key) or ()) for key, ids in found.items()}
            )
        return Validation(
            [*kept, *rules.check_nodes(nodes, document.referent)],
            [*rules.check_document(document), *_duplicates(document)],
            referrers,
        )


def _duplicates(document: Document) -> Iterator[Violation]:
    for shared, handles in document.ambiguous.items():
        owners = [node for node in map(document.find, handles) if node and node.saved_id == shared]
        for node in owners[1:]:
            message = f"The id {quote(shared)} is on {plural(len(owners), 'node')}."
            hint = f"A patch can name this one as {quote(node.id)}."
            yield Violation("duplicate-id", "duplicate-id", message, node.id, None, hint, shared)


def read_only_changes(
    before: Document, after: Document, touched: Iterable[str]
) -> Iterator[Violation]:
    """Yield a violation for each read-only attribute that differs in a touched node."""
    for node_id in touched:
        old, new = before.find(node_id), after.find(node_id)
        if old is None or new is None:
            continue
        for key, rule in before.grammar.attributes_of(old.type).items():
            values = old.attributes.get(key, ABSENT), new.attributes.get(key, ABSENT)
            if rule.read_only and not same_value(*values):
                message = f"The attribute {quote(key)} of {quote(old.type)} is read-only."
                hint = f"Leave {quote(key)} as it is."
                yield Violation("read-only-attribute", "read-only", message, node_id, key, hint)


def newly(violations: Iterable[Violation], earlier: Sequence[Violation]) -> list[Violation]:
    """Give the violations that were not among the `earlier` ones, or have grown worse."""
    unmatched = Counter(violation.key for violation in earlier)
    severity = {violation.key: violation.severity for violation in earlier}
    fresh = []
    for violation in violations:
        unmatched[violation.key] -= 1
        if unmatched[violation.key] < 0 or violation.severity > severity[violation.key]:
            fresh.append(violation)
    return fresh
