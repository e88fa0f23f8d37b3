"""Broken rules, and the issues that they become."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from barkup.model.issues import Issue, capped
from barkup.model.reasons import Reason

if TYPE_CHECKING:
    from barkup.model.document import Document


class Violation(NamedTuple):
    """A broken rule, before it is given a path and a cause."""

    code: str
    reason: Reason
    message: str
    node_id: str
    attribute: str | None = None
    hint: str | None = None
    subject: str = ""
    """The child, target or value at fault. It tells an old violation from a new one."""
    severity: int = 0
    """How far a count is off. A patch that brings it nearer adds no violation."""

    @property
    def key(self) -> tuple[str, str, str | None, str]:
        return (self.node_id, self.reason, self.attribute, self.subject)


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
