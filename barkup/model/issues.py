"""What was wrong with a patch or a document, as data."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from typing import Any

from barkup import limits
from barkup.errors import BarkupError
from barkup.model.reasons import Reason
from barkup.text.wording import plural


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
    return DocumentError(Issue("parse-failed", reason, message, path))


class Refusal(Exception):
    """Ends one operation. The applier adds the operation's index and makes it an `Issue`."""

    def __init__(
        self,
        reason: Reason,
        message: str,
        *,
        code: str = "invalid-patch",
        node_id: str | None = None,
        attribute: str | None = None,
        hint: str | None = None,
    ) -> None:
        self.issue = Issue(code, reason, message, node_id=node_id, attribute=attribute, hint=hint)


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
    path = "(patch)" if index is None else op_path(index)
    return Issue("warning", reason, message, path, node_id, key, index, hint=hint)


def capped(issues: Iterable[Issue], total: int) -> tuple[Issue, ...]:
    """The first issues of `total`, and then a count of the rest."""
    listed = tuple(islice(issues, limits.ISSUES + 1))
    if total <= limits.ISSUES or listed[-1].code == "too-many-issues":
        return listed
    listed = listed[: limits.ISSUES]
    rest = plural(total - limits.ISSUES, "more issue is", "more issues are")
    return (*listed, Issue("too-many-issues", "too-many-issues", f"{rest} not listed."))
