"""What applying a patch gives: a new document, or the reasons why not."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from barkup.core.changes import Change
from barkup.core.document import Document
from barkup.core.errors import BarkupError
from barkup.core.issues import Issue


@dataclass(frozen=True)
class Result:
    issues: tuple[Issue, ...] = ()
    changes: tuple[Change, ...] = ()
    notes: tuple[str, ...] = ()
    """What the reply reader unwrapped to find the patch."""
    versions: tuple[Document, Document] | None = field(default=None, repr=False)
    """The document before and after."""

    @property
    def ok(self) -> bool:
        return self.versions is not None

    def __bool__(self) -> bool:
        return self.ok

    @property
    def document(self) -> Document:
        if self.versions is None:
            raise BarkupError("The patch was rejected, so there is no document. Check `ok` first.")
        return self.versions[1]

    @cached_property
    def inverse(self) -> list[dict[str, Any]]:
        """The patch that turns `document` back into the original."""
        return self._fresh_inverse()

    def _fresh_inverse(self) -> list[dict[str, Any]]:
        from barkup.core.diff import inverse_patch

        return inverse_patch(self.versions[1], self.versions[0].root) if self.versions else []

    @cached_property
    def warnings(self) -> tuple[Issue, ...]:
        """What was applied as asked, but may not be what was meant."""
        from barkup.core.warnings import warnings_for

        return warnings_for(self.versions[0], self.changes) if self.versions else ()

    def to_dict(self) -> dict[str, Any]:
        if self.ok:
            return accepted_fields(self, self.document, self._fresh_inverse())
        return {"ok": False, "issues": [issue.to_dict() for issue in self.issues], **_notes(self)}


def accepted_fields(
    result: Result, document: Document, inverse: list[dict[str, Any]]
) -> dict[str, Any]:
    """`inverse` names nodes as `document` does."""
    return {
        "ok": True,
        "node": document.to_dict(),
        "changes": [change.to_dict() for change in result.changes],
        "inverse": inverse,
        "warnings": [warning.to_dict() for warning in result.warnings],
        **_notes(result),
    }


def _notes(result: Result) -> dict[str, list[str]]:
    return {"notes": list(result.notes)} if result.notes else {}
