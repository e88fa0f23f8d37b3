"""A document's violations: kept up to date across patches, and worded as issues."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from barkup.core.changes import ABSENT, Change, Position
from barkup.core.issues import Issue, capped
from barkup.core.nodes import Node, walk
from barkup.core.overlay import Overlay
from barkup.core.rules import Violation
from barkup.core.values import same_value
from barkup.core.wording import plural, quote

if TYPE_CHECKING:
    from barkup.core.document import Document


class Standing(NamedTuple):
    of_nodes: list[Violation]
    of_document: list[Violation]
    referrers: Overlay[frozenset[str]]
    """For an id, every node that has ever referred to it. A stale entry costs only a check."""

    @classmethod
    def of(cls, document: "Document") -> "Standing":
        every, _, unsure = document._index
        nodes = list(every.values() if unsure is None else filter(None, map(every.get, unsure)))
        return cls([], [], Overlay({}))._checked(document, nodes, [])

    def after(self, document: "Document", touched: set[str]) -> "Standing":
        """The standing of the next version. `touched` holds the ids of removed nodes too."""
        if document.grammar.has_refs:
            targets = [*touched, *document.ambiguous]
            touched = touched.union(*[self.referrers.get(each) or () for each in targets])
        nodes = [node for node in map(document.find, touched) if node]
        kept = [violation for violation in self.of_nodes if violation.node_id not in touched]
        return self._checked(document, nodes, kept)

    def violations(self) -> list[Violation]:
        return self.of_document + self.of_nodes

    def _checked(
        self, document: "Document", nodes: list[Node], kept: list[Violation]
    ) -> "Standing":
        rules, referrers = document.grammar, self.referrers
        if rules.has_refs:
            found = defaultdict(set)
            for node in nodes:
                for target in rules.references(node):
                    found[target].add(node.id)
            referrers = referrers.updated(
                {key: frozenset(ids).union(referrers.get(key) or ()) for key, ids in found.items()}
            )
        return Standing(
            [*kept, *rules.check_nodes(nodes, document.referent)],
            [*rules.check_document(document), *_duplicates(document)],
            referrers,
        )


def _duplicates(document: "Document") -> Iterator[Violation]:
    for shared, handles in document.ambiguous.items():
        owners = [node for node in map(document.find, handles) if node and node.saved_id == shared]
        for node in owners[1:]:
            message = f"The id {quote(shared)} is on {plural(len(owners), 'node')}."
            hint = f"A patch can name this one as {quote(node.id)}."
            yield Violation("duplicate-id", "duplicate-id", message, node.id, None, hint, shared)


def read_only_changes(
    before: "Document", after: "Document", touched: Iterable[str]
) -> Iterator[Violation]:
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
    """The violations that were not there before, or have grown worse."""
    unmatched = Counter(violation.key for violation in earlier)
    severity = {violation.key: violation.severity for violation in earlier}
    fresh = []
    for violation in violations:
        unmatched[violation.key] -= 1
        if unmatched[violation.key] < 0 or violation.severity > severity[violation.key]:
            fresh.append(violation)
    return fresh


def as_issues(
    document: "Document",
    violations: Sequence[Violation],
    cause: Callable[[Violation], int | None] = lambda violation: None,
) -> tuple[Issue, ...]:
    issues = (
        Issue(
            violation.code,
            violation.reason,
            violation.message,
            document.path(violation.node_id),
            # Duplicates are known to their owner by the stored id, not by our handle.
            document.node(violation.node_id).saved_id or violation.node_id,
            violation.attribute,
            caused_by=cause(violation),
            hint=violation.hint,
        )
        for violation in _in_document_order(document, violations)
    )
    return capped(issues, len(violations))


def _in_document_order(document: "Document", violations: Sequence[Violation]) -> list[Violation]:
    places: dict[str, int] = {document.root.id: 0}

    def position(violation: Violation) -> list[int]:
        lineage = list(document.lineage(violation.node_id))
        for node, parent in zip(lineage, lineage[1:], strict=False):  # noqa: RUF007
            if node.id not in places:
                places.update((child.id, place) for place, child in enumerate(parent.children))
        return [places[node.id] for node in reversed(lineage)]

    return sorted(violations, key=position) if len(violations) > 1 else list(violations)


class Causes:
    """Which operation brought a violation about: the last one to touch what it is about."""

    def __init__(self, changes: Sequence[Change]) -> None:
        self._attribute: dict[tuple[str, str | None], int] = {}
        self._node: dict[str, int] = {}
        self._place: dict[str, int] = {}
        self._content: dict[str, int] = {}
        self._count: dict[tuple[str, str], int] = {}
        for change in changes:
            self._record(change)

    def _record(self, change: Change) -> None:
        index = change.op_index
        if change.key is not None:
            self._attribute[change.node_id, change.key] = index
        elif change.op in ("set-type", "rewrite"):
            self._node[change.node_id] = index
        elif change.op.endswith("-text"):
            self._content[change.node_id] = index
        if change.parent_id is not None:
            self._content[change.parent_id] = index
            reason = "too-few-children" if change.op == "remove" else "too-many-children"
            self._count[change.parent_id, reason] = index
        elif change.op == "move" and change.before.parent_id != change.after.parent_id:
            self._count[change.before.parent_id, "too-few-children"] = index
            self._count[change.after.parent_id, "too-many-children"] = index
        for side in (change.before, change.after):
            if isinstance(side, Node):
                self._node.update((node.id, index) for node in walk(side))
            elif isinstance(side, Position):
                self._content[side.parent_id] = self._place[change.node_id] = index

    def __call__(self, violation: Violation) -> int | None:
        node_id, subject = violation.node_id, violation.subject
        suspects = [self._node.get(node_id), self._attribute.get((node_id, violation.attribute))]
        if violation.code in ("invalid-child", "invalid-reference"):
            suspects.append(self._node.get(subject))
        if violation.code == "invalid-child":
            suspects.append(self._place.get(subject))
        direct = violation.attribute is not None or violation.code == "unknown-type"
        if (node_id, violation.reason) in self._count:
            suspects.append(self._count[node_id, violation.reason])
        elif not direct and (violation.code != "invalid-child" or suspects == [None] * 4):
            suspects += [self._content.get(node_id), self._place.get(node_id)]
        return max((index for index in suspects if index is not None), default=None)
