"""What was wrong with a patch or a document, as data."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import islice, pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

from barkup import limits
from barkup.document.reasons import Reason
from barkup.errors import BarkupError
from barkup.text.wording import plural

if TYPE_CHECKING:
    from barkup.document.document import Document


@dataclass(frozen=True, slots=True)
class Issue:
    """One fault or warning. `code` is the broad kind and `reason` the exact one."""

    code: str
    reason: str
    message: str
    path: str = "(patch)"
    node_id: str | None = None
    attribute: str | None = None
    op_index: int | None = None
    caused_by: int | None = None
    hint: str | None = None
    line: int | None = None
    """For a quoted edit, the line of the text that the model was shown, counted from 1."""

    def to_dict(self) -> dict[str, Any]:
        fields = {
            "code": self.code,
            "reason": self.reason,
            "message": self.message,
            "path": self.path,
            "opIndex": self.op_index,
            "nodeId": self.node_id,
            "attribute": self.attribute,
            "causedBy": self.caused_by,
            "hint": self.hint,
            "line": self.line,
        }
        return {key: value for key, value in fields.items() if value is not None}


class DocumentError(BarkupError):
    """A document that cannot be read or shown. `issues` says why."""

    def __init__(self, *issues: Issue) -> None:
        super().__init__(*issues)
        self.issues = issues

    def __str__(self) -> str:
        return "\n".join(f"{issue.path}: {issue.message}" for issue in self.issues)


def unreadable(reason: Reason, message: str, path: str = "(document)") -> DocumentError:
    """Make the error for a file that cannot be read."""
    return DocumentError(Issue("parse-failed", reason, message, path))


class Refusal(Exception):
    """Raised to fail one operation. The applier reports it as an `Issue` with its index."""

    def __init__(
        self,
        reason: Reason,
        message: str,
        *,
        code: str = "invalid-patch",
        node_id: str | None = None,
        attribute: str | None = None,
        hint: str | None = None,
        line: int | None = None,
    ) -> None:
        self.issue = Issue(
            code, reason, message, "(patch)", node_id, attribute, hint=hint, line=line
        )


class Rejection(Exception):
    """Raised inside the applier to end a whole patch. It becomes a rejected `Result`."""

    def __init__(self, issues: Sequence[Issue]) -> None:
        self.issues = issues


WRITE_AGAIN = "Look at the current document and write the patch again."
"""The hint for a patch that someone else's change has made stale."""


def op_path(index: int) -> str:
    return f"(patch op {index})"


def warning(
    index: int | None,
    reason: Reason,
    message: str,
    node_id: str,
    hint: str | None = None,
    key: str | None = None,
) -> Issue:
    """Make a warning about the operation at `index`, or about the whole patch if that is None."""
    path = "(patch)" if index is None else op_path(index)
    return Issue("warning", reason, message, path, node_id, key, index, hint=hint)


def capped(issues: Iterable[Issue], total: int) -> tuple[Issue, ...]:
    """List issues up to the limit, and then one that counts the rest of the `total`."""
    listed = tuple(islice(issues, limits.ISSUES + 1))
    if total <= limits.ISSUES or listed[-1].code == "too-many-issues":
        return listed
    listed = listed[: limits.ISSUES]
    rest = plural(total - limits.ISSUES, "more issue is", "more issues are")
    return (*listed, Issue("too-many-issues", "too-many-issues", f"{rest} not listed."))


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
    """How far a count is off. A patch that lowers this is not blamed for the violation."""

    @property
    def key(self) -> tuple[str, str, str | None, str]:
        return (self.node_id, self.reason, self.attribute, self.subject)


def as_issues(
    document: "Document",
    violations: Sequence[Violation],
    cause: Callable[[Violation], int | None] = lambda violation: None,
) -> tuple[Issue, ...]:
    """Turn violations into issues, in document order. `cause` finds the operation to blame."""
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
        for node, parent in pairwise(lineage):
            if node.id not in places:
                places.update((child.id, place) for place, child in enumerate(parent.children))
        return [places[node.id] for node in reversed(lineage)]

    return sorted(violations, key=position) if len(violations) > 1 else list(violations)
