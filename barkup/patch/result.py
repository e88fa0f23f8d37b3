"""What applying a patch gives: a new document, or the reasons why not."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from barkup.document.arguments import several
from barkup.document.document import Document
from barkup.document.effects import Change, Outcome
from barkup.document.issues import Issue, capped
from barkup.errors import BarkupError
from barkup.patch.operations.base import Fields, Operation
from barkup.text.wording import plural

Check = Callable[["Result"], Iterable[Issue]]
"""A rule that may object to a patch which has otherwise been accepted."""
Replay = Callable[[Document, Sequence[Operation]], "Result"]


@dataclass(frozen=True)
class Result:
    """An accepted patch with its new document, or a rejected one with its issues."""

    issues: tuple[Issue, ...] = ()
    changes: tuple[Change, ...] = ()
    notes: tuple[str, ...] = ()
    """Notes on how a reply was read, such as what was unwrapped to find the patch."""
    outcome: Outcome | None = field(default=None, repr=False, compare=False)
    operations: Sequence[Operation] = field(default=(), repr=False, compare=False)
    remarks: Sequence[Issue] = field(default=(), repr=False)
    """The warnings that the operations gave themselves."""
    replay: Replay | None = field(default=None, repr=False, compare=False)
    """A function that applies some of the operations again, under the same policy and rules."""
    from_model: bool = field(default=False, repr=False, compare=False)
    accepted_edit: Outcome | None = field(default=None, repr=False, compare=False)
    """Where there are suggestions, what the edit does to the text with all of them accepted."""

    @classmethod
    def accepted(
        cls,
        outcome: Outcome,
        operations: Sequence[Operation],
        remarks: Sequence[Issue],
        replay: Replay,
        from_model: bool,
    ) -> "Result":
        notes: tuple[str, ...] = ()
        if remarks:
            notes = tuple(dict.fromkeys(each.message for each in remarks if each.code == "note"))
            remarks = [each for each in remarks if each.code != "note"]
        # Copied, since the caller may go on to change the lists and dicts of its patch.
        operations = [each.detached() for each in operations]
        changes = tuple(outcome.changes)
        return cls((), changes, notes, outcome, operations, remarks, replay, from_model)

    @classmethod
    def rejected(cls, issues: Sequence[Issue]) -> "Result":
        return cls(capped(issues, len(issues)))

    @classmethod
    def joined(cls, original: Document, results: Sequence["Result"]) -> "Result":
        """Join accepted results, each of which was applied to the document of the one before."""
        outcome = Outcome.joined(original, [each.outcome for each in results if each.outcome])
        return replace(
            results[0] if results else cls(),
            changes=tuple(outcome.changes),
            notes=tuple(note for each in results for note in each.notes),
            outcome=outcome,
            accepted_edit=_joined_accepted_edits(results),
            operations=[operation for each in results for operation in each.operations],
            remarks=[remark for each in results for remark in each.remarks],
        )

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
    def _as_read(self) -> Outcome | None:
        """The edit as its author sees it, which is what is described, grouped and warned of."""
        return self.accepted_edit or self.outcome

    @property
    def patch(self) -> list[Fields]:
        """The operations that were applied, naming nodes as the original document does."""
        return [each.to_dict() for each in self.operations]

    @cached_property
    def inverse(self) -> list[Fields]:
        """The patch that turns `document` back into the original, also once it has been saved."""
        return self._fresh_inverse()

    def _fresh_inverse(self) -> list[Fields]:
        from barkup.patch.inverse import inverse_of

        return inverse_of(self.outcome) if self.outcome else []

    @cached_property
    def warnings(self) -> tuple[Issue, ...]:
        """Warnings of things that were applied as asked, but may not be what was meant."""
        from barkup.patch.warnings import warnings_for

        edit = self._as_read
        return warnings_for(edit, self.remarks, self.from_model) if edit else ()

    @property
    def groups(self) -> tuple["Result", ...]:
        """The parts of the edit that stand alone, each as the result of applying only that."""
        return tuple(map(self._part, self.group_operations))

    def keep(self, numbers: Iterable[int]) -> "Result":
        """Apply only these of the `groups`, counted from 0, under the same policy."""
        self._accepted("there is nothing to keep")
        chosen = set(several(numbers, int, "`keep` takes the numbers of groups"))
        for number in chosen:
            if isinstance(number, bool) or not 0 <= number < len(self.group_operations):
                count = plural(len(self.group_operations), "group")
                message = f"There is no group {number}. The edit has {count}, counted from 0."
                raise BarkupError(message)
        return self._part(
            tuple(sorted(at for number in chosen for at in self.group_operations[number]))
        )

    @cached_property
    def group_operations(self) -> list[tuple[int, ...]]:
        """The places in the patch, counted from 0, of the operations of each of the `groups`."""
        from barkup.patch.groups import groups_of

        if self._as_read is None or not self.operations:
            return []
        return groups_of(
            self._as_read,
            self.operations,
            self.from_model,
            lambda group: self._part(group)._as_read,
        )

    @cached_property
    def _parts(self) -> dict[tuple[int, ...], "Result"]:
        return {}

    def _part(self, indices: tuple[int, ...]) -> "Result":
        """Give the result of applying only the operations at these places in the patch."""
        if self.outcome is None or self.replay is None or len(indices) == len(self.operations):
            return self
        if not indices:
            # An empty patch is rejected when the original has faults that the edit mended.
            return Result.joined(self.outcome.before, ())
        if indices not in self._parts:
            operations = [self.operations[index] for index in indices]
            self._parts[indices] = self.replay(self.outcome.before, operations)
        return self._parts[indices]

    def steps(self) -> list[Fields]:
        """Give the ProseMirror steps, as JSON, that make the edit in a live editor."""
        outcome = self._accepted("there are no steps")
        return outcome.before.format.steps(outcome.before, outcome.after)

    def text_edits(self) -> list[Fields]:
        """Give the changed words of the file as the Language Server Protocol's `TextEdit`s."""
        from barkup.patch.text_edits import text_edits

        outcome = self._accepted("there are no edits")
        return text_edits(outcome.before, outcome.after)

    def describe(self, *, colour: bool = False) -> str:
        """Give the changed words as lines for a person to read. `colour` is for a terminal."""
        from barkup.patch.review.terminal import described

        return described(self.accepted_edit or self._accepted("nothing changed"), colour=colour)

    def to_html(self, title: str = "Changes") -> str:
        """Draw the insertions and deletions as one self-contained page."""
        from barkup.patch.review.page import page

        return page(self.accepted_edit or self._accepted("nothing changed"), self.warnings, title)

    def to_dict(self) -> dict[str, Any]:
        if self.ok:
            return accepted_fields(self, self.document.to_tree())
        return {"ok": False, "issues": [issue.to_dict() for issue in self.issues], **_notes(self)}


def _joined_accepted_edits(results: Sequence[Result]) -> Outcome | None:
    edits = [each.accepted_edit for each in results if each.accepted_edit]
    return Outcome.joined(edits[0].before, edits) if edits and len(edits) == len(results) else None


def accepted_fields(result: Result, tree: dict[str, Any]) -> dict[str, Any]:
    """Give the JSON of an accepted result. `tree` is its document, in memory or as saved."""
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
