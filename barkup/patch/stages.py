"""Runs a patch to its outcome, in as many stages as it needs.

Most patches are one stage: their operations change a draft, which the format then tidies. A run of
quoted edits to a text format is a stage of another kind, which changes the file's text and reads it
again. A patch that mixes the two goes back and forth, each stage starting from the last one's file.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile

from barkup.document.document import Document
from barkup.document.effects import TIDYING, Outcome
from barkup.document.issues import Issue, Refusal, Rejection, Violation, as_issues
from barkup.grammar.validation import newly, read_only_changes
from barkup.patch.blame import Causes
from barkup.patch.draft import Draft
from barkup.patch.operations.base import Operation
from barkup.patch.policy import Guard, Policy
from barkup.patch.running import at_operation, run
from barkup.patch.size import check_shape
from barkup.patch.stored_ids import duplicate_ids
from barkup.text.values import BadValue

_MOST_FAILURES = 3
"""The most failed quotes that are listed, since each one costs a search of the whole file."""


def settled(draft: Draft, guard: Guard | None) -> Outcome:
    """Let the format tidy a draft, and give the outcome.

    The tidying must obey the policy too. A fault in it is blamed on the last operation.
    """
    check_shape(draft)
    last, deepened, draft.op_index = draft.op_index, len(draft.deepened), TIDYING
    try:
        draft.format.settle(draft)
        if len(draft.deepened) > deepened:
            check_shape(draft)
        if guard:
            guard.check(draft.original.root.id)
    except Refusal as refusal:
        raise Rejection([at_operation(refusal.issue, last)]) from None
    return draft.outcome()


def check_grammar(outcome: Outcome, policy: Policy) -> None:
    """Reject an outcome that breaks the grammar."""
    before, after, touched = outcome.before, outcome.after, outcome.touched
    after.validate_after(before, set(touched))
    violations = after.validation.violations()
    if after.grammar.has_read_only:
        violations += read_only_changes(before, after, sorted(touched))
    if not violations:
        return
    fresh = newly(violations, before.validation.violations())
    causes, caused = Causes(outcome.effects), set(fresh)

    def cause(violation: Violation) -> int | None:
        return causes(violation) if violation in caused else None

    if issues := as_issues(after, fresh if policy.tolerate_existing else violations, cause):
        raise Rejection(issues)


def check_format(outcome: Outcome, policy: Policy) -> None:
    """Reject an outcome that the file could not hold, or that gives two nodes one id."""
    after = outcome.after
    found = list(after.format.check(outcome, policy))
    if after.format.id_keys:
        found += duplicate_ids(outcome)
    if found:
        violations = [each for each in found if isinstance(each, Violation)]
        issues = as_issues(after, violations, Causes(outcome.effects))
        raise Rejection([*(each for each in found if isinstance(each, Issue)), *issues])


class Stages:
    """A patch with quoted edits of a file's text, and the stages that it has been through."""

    def __init__(
        self, document: Document, operations: Sequence[Operation], policy: Policy, from_model: bool
    ) -> None:
        self._original, self._operations = document, operations
        self._policy, self._from_model = policy, from_model
        self._guard = Guard.for_policy(policy, Draft(document))
        self._outcomes: list[Outcome] = []
        self._lines: dict[int, int] = {}
        self.remarks: list[Issue] = []

    def outcome(self) -> Outcome:
        """Run every stage, or raise a `Rejection`."""
        index, operations = 0, self._operations
        while index < len(operations):
            if not operations[index].edits_text(self._original.format):
                by_id = takewhile(
                    lambda n: not n.edits_text(self._original.format), operations[index:]
                )
                index += self._change_nodes(list(by_id), index)
            else:
                # A quote that is not in the text may still be in the words of the nodes.
                index += self._change_text(index) or self._change_nodes([operations[index]], index)
        return Outcome.joined(self._original, self._outcomes)._replace(edits_text=True)

    def with_line(self, issue: Issue) -> Issue:
        """Give an issue the line that its operation quoted, unless it has a better one."""
        index = issue.caused_by if issue.op_index is None else issue.op_index
        if issue.line is not None or not self._lines:
            return issue
        return replace(issue, line=self._lines.get(min(self._lines) if index is None else index))

    def _draft(self) -> Draft:
        draft = Draft(
            self._outcomes[-1].after if self._outcomes else self._original, self._from_model
        )
        if self._guard:
            self._guard.follow(draft)
        return draft

    def _change_nodes(self, operations: Sequence[Operation], first: int) -> int:
        draft = self._draft()
        if failures := run(draft, operations, self._guard, first):
            raise Rejection(failures)
        self._add(settled(draft, self._guard), draft)
        return len(operations)

    def _change_text(self, first: int) -> int:
        """Make the edits to the text that start at an index, and say how many there were."""
        from barkup.patch.quoting.stage import TextStage

        stage = TextStage(draft := self._draft())
        failures: list[Issue] = []
        index = first
        while index < len(self._operations) and len(failures) < _MOST_FAILURES:
            operation, draft.op_index = self._operations[index], index
            try:
                if not (operation.edits_text(draft.format) and operation.edit_text(stage)):
                    break
            except Refusal as refusal:
                failures.append(at_operation(refusal.issue, index))
            except BadValue as fault:
                issue = Issue("invalid-patch", "bad-value", f"The operation {fault}.")
                failures.append(at_operation(issue, index))
            index += 1
        self._lines |= stage.lines()
        if failures:
            raise Rejection(failures)
        try:
            self._add(stage.finish(self._guard), draft)
        except Refusal as refusal:
            raise Rejection([at_operation(refusal.issue, draft.op_index)]) from None
        return index - first

    def _add(self, outcome: Outcome, draft: Draft) -> None:
        if outcome.after is not outcome.before:
            check_format(outcome, self._policy)
        self._outcomes.append(outcome)
        self.remarks += draft.remarks
