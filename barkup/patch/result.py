"""What applying a patch gives: a new document, or the reasons why not."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from barkup import limits
from barkup.document.document import Document
from barkup.document.effects import Change, Outcome
from barkup.document.issues import Issue
from barkup.errors import BarkupError
from barkup.patch.operations.base import Fields
from barkup.patch.operations.table import STRICT, Dialect
from barkup.patch.policy import Policy
from barkup.text.values import copy_attributes


@dataclass(frozen=True)
class Result:
    issues: tuple[Issue, ...] = ()
    changes: tuple[Change, ...] = ()
    notes: tuple[str, ...] = ()
    """What the reply reader unwrapped to find the patch."""
    outcome: Outcome | None = field(default=None, repr=False, compare=False)
    operations: Sequence[Any] = field(default=(), repr=False)
    remarks: Sequence[Issue] = field(default=(), repr=False)
    """The warnings that the operations gave themselves."""
    policy: Policy | None = field(default=None, repr=False, compare=False)
    dialect: Dialect = field(default=STRICT, repr=False, compare=False)
    """With `policy`, the terms on which the patch was accepted. They hold for any part of it."""

    @classmethod
    def accepted(
        cls,
        outcome: Outcome,
        operations: Sequence[object],
        remarks: Sequence[Issue],
        policy: Policy,
        dialect: Dialect,
    ) -> "Result":
        notes: tuple[str, ...] = ()
        if remarks:
            notes = tuple(dict.fromkeys(each.message for each in remarks if each.code == "note"))
            remarks = [each for each in remarks if each.code != "note"]
        return cls(
            (),
            tuple(outcome.changes),
            notes,
            outcome,
            _copied(operations),
            remarks,
            policy,
            dialect,
        )

    @classmethod
    def joined(cls, original: Document, results: Sequence["Result"]) -> "Result":
        """Accepted results as one, each having been applied to the document of the one before."""
        outcomes = [each.outcome for each in results if each.outcome]
        outcome = Outcome(
            original,
            outcomes[-1].after if outcomes else original,
            [effect for each in outcomes for effect in each.effects],
            [change for each in outcomes for change in each.changes],
            {node_id for each in outcomes for node_id in each.touched},
            {node_id for each in outcomes for node_id in each.verbatim},
        )
        notes = tuple(note for each in results for note in each.notes)
        operations = [operation for each in results for operation in each.operations]
        remarks = [remark for each in results for remark in each.remarks]
        terms = (results[0].policy, results[0].dialect) if results else (None, STRICT)
        return cls((), tuple(outcome.changes), notes, outcome, operations, remarks, *terms)

    @property
    def ok(self) -> bool:
        return self.outcome is not None

    def __bool__(self) -> bool:
        return self.ok

    @property
    def versions(self) -> tuple[Document, Document] | None:
        """The document before and after."""
        return None if self.outcome is None else (self.outcome.before, self.outcome.after)

    @property
    def document(self) -> Document:
        return self._accepted("there is no document").after

    def _accepted(self, otherwise: str) -> Outcome:
        if self.outcome is None:
            raise BarkupError(f"The patch was rejected, so {otherwise}. Check `ok` first.")
        return self.outcome

    @property
    def patch(self) -> list[Fields]:
        """The operations that were applied, naming nodes as the original document does."""
        return _copied(self.operations)

    @cached_property
    def inverse(self) -> list[Fields]:
        """The patch that turns `document` back into the original, also once it has been saved."""
        return self._fresh_inverse()

    def _fresh_inverse(self) -> list[Fields]:
        from barkup.patch.inverse import inverse_of

        return inverse_of(self.outcome) if self.outcome else []

    @cached_property
    def warnings(self) -> tuple[Issue, ...]:
        """What was applied as asked, but may not be what was meant."""
        from barkup.patch.warnings import warnings_for

        return warnings_for(self.outcome, self.remarks) if self.outcome else ()

    @property
    def groups(self) -> tuple["Result", ...]:
        """The parts of the edit that stand alone, each as the result of applying only that."""
        return tuple(self._groups.values())

    def keep(self, numbers: Iterable[int]) -> "Result":
        """The result of only these of the `groups`, counted from 0, under the same policy."""
        from barkup.patch.groups import kept

        self._accepted("there is nothing to keep")
        return kept(self, list(self._groups), numbers)

    @cached_property
    def _groups(self) -> dict[tuple[int, ...], "Result"]:
        from barkup.patch.groups import groups_of

        return groups_of(self)

    def describe(self, *, colour: bool = False) -> str:
        """The changed words, as lines for a person to read. `colour` is for a terminal."""
        from barkup.patch.review.terminal import described

        return described(self._accepted("nothing changed"), colour=colour)

    def to_html(self, title: str = "Changes") -> str:
        """One self-contained page of insertions and deletions."""
        from barkup.patch.review.page import page

        return page(self._accepted("nothing changed"), self.warnings, title)

    def to_dict(self) -> dict[str, Any]:
        if self.ok:
            return accepted_fields(self, self.document.to_tree())
        return {"ok": False, "issues": [issue.to_dict() for issue in self.issues], **_notes(self)}


def accepted_fields(result: Result, tree: dict[str, Any]) -> dict[str, Any]:
    """`tree` is that of the result's document, or the same as it reads once it is saved."""
    return {
        "ok": True,
        "node": tree,
        "changes": [change.to_dict() for change in result.changes],
        "inverse": result._fresh_inverse(),
        "warnings": [warning.to_dict() for warning in result.warnings],
        **_notes(result),
    }


def _notes(result: Result) -> dict[str, list[str]]:
    return {"notes": list(result.notes)} if result.notes else {}


def _copied(operations: Sequence[Any]) -> list[Fields]:
    """A node is two levels of JSON, and its values may be as deep again as a document."""
    return [copy_attributes(each, -2 * limits.DEPTH - 16) for each in operations]
