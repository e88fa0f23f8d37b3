"""Running and grading a study of patches. A cell is one conversation in its arm's edit format."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from difflib import unified_diff
from functools import partial
from itertools import islice
from typing import Any

from barkup.document.handles import HANDLE
from barkup.editing.gate import apply_reply, judge
from barkup.editing.messages import Message
from barkup.errors import BarkupError
from barkup.formats import Grammar
from barkup.formats.registry import dump_bytes, loads
from barkup.seeding.cases import Case
from barkup.seeding.grading import differences
from barkup.seeding.prompt import has_word
from barkup.seeding.replies import right_patch
from barkup.seeding.rows import stored
from barkup.seeding.tasks import Task
from barkup.study.design import ECHO, ORACLE, Design, Findings, Subject, Trial
from barkup.study.own_code import OwnCheck
from barkup.study.patches.arms import Arm, unsaid_differences
from barkup.study.patches.edits import PATCH, TEXT_FORMATS
from barkup.study.patches.edits.own import PatchConversation
from barkup.study.patches.edits.text import TextConversation, file_text
from barkup.study.report.cells import Cell
from barkup.text.jsontext import JsonError, parse_json, write_json
from barkup.text.wording import clip, plural, quote

GRADER = "tree-equality-2"
TREE_GRADER = "tree-equality-1"
"""The name that a lock gives the grader if every task is a tree, for which both grade alike."""
_NO_ANSWER = "The task has checks and no expected answer, so control:oracle has none to give."
_MOST_ISSUES = 5

Conversation = PatchConversation | TextConversation


@dataclass(kw_only=True)
class Patches(Design):
    """A study in which a model edits documents. Every edit format is graded alike."""

    cases: Mapping[str, Case]
    notes: Sequence[str]
    """What both the plan and the report must say about the cases and arms."""
    grammar: Grammar | None
    by_name: Mapping[str, Arm]
    own_checks: Mapping[str, OwnCheck]

    def messages(self, task: str, arm: str) -> list[Message]:
        return self._open(self.cases[task], arm).prompt()

    def answer(self, task: str, arm: str) -> str | None:
        request = self.cases[task].task
        if request.is_open:
            return None
        if form := TEXT_FORMATS.get(self.by_name[arm].edit_format):
            return form.answer(file_text(request.document), file_text(request.expected))
        if self.by_name[arm].settings_for(self.cases[task]).edits == "quoted":
            return self._open(self.cases[task], arm).answer()
        return write_json(right_patch(request))

    def task_fingerprint(self, task: str) -> object:
        case = self.cases[task]
        trees = [stored(each) for each in (case.task.document, *case.task.answers)]
        checks = [case.task.checks.data] if case.task.checks else []
        return [case.task.instruction, list(case.task.focus), *trees, case.failed_turn, *checks]

    def fingerprints(self) -> Mapping[str, object]:
        common = {
            "grammar": self.grammar.to_dict() if self.grammar else None,
            "grader": TREE_GRADER if all(t.format == "json" for t in self.tasks) else GRADER,
            **{f"the check {name}": each.source for name, each in self.own_checks.items()},
        }
        arms = self.arm_settings()
        return common | {
            f"arms.{arm}.{key}": value for arm in arms for key, value in arms[arm].items()
        }

    def arm_settings(self) -> Mapping[str, Mapping[str, object]]:
        return {name: arm.terms() for name, arm in self.by_name.items()}

    def findings(self) -> Findings:
        classes = Counter(task.fault_class for task in self.tasks if task.fault_class)
        counts = ", ".join(f"{count:,} {name}" for name, count in classes.most_common())
        lines = [f"Seeded faults: {counts}."] if classes else []
        return Findings([*lines, *self.notes])

    def preflight(self, subjects: Sequence[Subject]) -> Sequence[str]:
        return self.notes

    def cautions(self) -> Iterator[str]:
        tasks = [case.task for case in self.cases.values()]
        idle = Counter(flaw for t in tasks if t.checks for flaw in t.checks.idle(t.document))
        for flaw, count in idle.items():
            yield f"In {plural(count, 'task')} of {len(tasks):,}, {flaw} to keep."
        ours = {name: arm for name, arm in self.by_name.items() if arm.edit_format == PATCH}
        yield from unsaid_differences(ours, list(self.cases.values()))
        for name, arm in ours.items():
            yield from _untested(name, arm, self.cases.values(), partial(self.messages, arm=name))

    def run(self, trial: Trial) -> Cell:
        case, subject = self.cases[trial.task], trial.subject.name
        conversation = self._open(case, trial.arm)
        if subject == ORACLE and case.task.is_open:
            return Cell(trial.task, subject, trial.arm, trial.draw, "excluded", reason=_NO_ANSWER)
        stand_in = conversation.answer() if subject == ORACLE else None
        while conversation.status == "open":
            reply = trial.ask(
                conversation.prompt(), case.failed_turn if subject == ECHO else stand_in
            )
            conversation.receive(reply)
        graded = self._grade(case.task, conversation)
        return Cell(
            trial.task,
            subject,
            trial.arm,
            trial.draw,
            first_outcome=graded["outcome"] if conversation.rounds == 1 else "still-invalid",
            rounds=conversation.rounds,
            transcript=list(conversation.transcript),
            seeded=self.by_name[trial.arm].seeded,
            answer=None if case.task.is_open else stand_in or conversation.answer(),
            **graded,
        )

    def unanswered(self, trial: Trial) -> Cell:
        return replace(
            super().unanswered(trial),
            outcome="still-invalid",
            seeded=self.by_name[trial.arm].seeded,
            answer=self.answer(trial.task, trial.arm),
        )

    def _grade(self, task: Task, conversation: Conversation) -> dict[str, Any]:
        if (edited := conversation.edited) is None:
            issues = conversation.issues[:_MOST_ISSUES]
            found = [f"{each.reason}: {each.message}" for each in issues]
            return {"outcome": "still-invalid", "differences": found}
        found = differences(task, edited)
        if found and not task.checks and isinstance(conversation, TextConversation):
            # A text format's result was read from a file, so its nodes may have other handles.
            saved = loads(dump_bytes(task.expected), edited.grammar, format=edited.format)
            found = differences(replace(task, expected=saved), edited) and found
        if task.checks and task.checks.function:
            found += self.own_checks[task.checks.function].faults(task, edited)
        graded = {"outcome": "valid-but-wrong" if found else "recovered", "differences": found}
        original, got = file_text(task.document), file_text(edited)
        if task.checks:
            # Checks cannot judge meaning, so a reader needs to see the edits that pass too.
            return graded | {"diff": difference(original, got, "original")}
        rights = [file_text(each) for each in task.answers]
        return graded | {
            "diff": min((difference(each, got) for each in rights), key=len) if found else None,
            "collateral": min(collateral(original, n, got, correct=not found) for n in rights),
        }

    def _open(self, case: Case, name: str) -> Conversation:
        arm, task = self.by_name[name], case.task
        conversation: Conversation
        if form := TEXT_FORMATS.get(arm.edit_format):
            _require_fair(case, name, arm.edit_format)
            conversation = TextConversation(form, task, arm.settings, arm.instructions)
        else:
            settings = arm.settings_for(case)
            if arm.seeded and settings.edits != case.edits:
                raise BarkupError(
                    f"The arm {quote(name)} asks for {settings.edits} edits, and the fault seeded "
                    f"in task {quote(task.id)} is in {case.edits} ones. Leave edits out of the "
                    'arm, or change the matrix: "quoted" has the faults of quoted edits.'
                )
            if settings.edits == "quoted":
                _require_fair(case, name, PATCH)
            conversation = PatchConversation(task, settings, arm.instructions, focus=arm.focus)
        if arm.system:
            content = "\n\n".join(filter(None, (arm.system, arm.instructions)))
            conversation.messages[0] = {"role": "system", "content": content}
        if arm.seeded and isinstance(conversation, PatchConversation):
            conversation.seed(case.failed_turn, case.issues)
        return conversation


def _require_fair(case: Case, arm: str, edit_format: str) -> None:
    """Refuse a task that this format could not get right."""
    task, text = case.task, file_text(case.task.document)
    cannot = f"The arm {quote(arm)} cannot do task {quote(task.id)}"
    for handle in HANDLE.finditer(task.instruction):
        if handle[0] in task.document and handle[0] not in text:
            raise BarkupError(
                f"{cannot}: its request names the node {quote(handle[0])}, and the file has no "
                "such id. Use requests that name things by their words."
            )
    if edit_format == "json-patch":
        try:
            parse_json(text)
        except JsonError:
            kind = task.document.format.name
            raise BarkupError(f"{cannot}: JSON Patch edits JSON, and this is {kind}.") from None


Opening = Callable[[str], Sequence[Message]]


def _untested(name: str, arm: Arm, cases: Iterable[Case], opening: Opening) -> Iterator[str]:
    """Warn of the cases that do not test, in this arm, what they were made to test."""
    counts = Counter(flaw for case in cases for flaw in _flaws(case, arm, opening))
    for flaw, count in counts.items():
        yield f"In arm {quote(name)}, {flaw}: {plural(count, 'task')}."


def _flaws(case: Case, arm: Arm, opening: Opening) -> Iterator[str]:
    task, offered = case.task, arm.settings.operations
    is_offered = offered is None or all(operation["op"] in offered for operation in task.patch)
    if task.patch and not (
        is_offered and apply_reply(task.document, write_json(right_patch(task))).ok
    ):
        yield "the right patch has an operation in a form not offered, so control:oracle may fail"
    if not arm.seeded:
        return
    if judge(task.document, case.failed_turn, strict=arm.settings.strict).result.ok:
        yield "the seeded patch would be accepted, so its feedback is untrue"
    if case.hidden_cause:
        shown = "\n".join(message["content"] for message in opening(task.id)[:2])
        if any(has_word(shown, word) for word in case.hidden_cause):
            yield "the prompt shows a cause that should be hidden"


# In a file that is one long line, a line also ends between two tags or two objects.
_LINE_END = re.compile(r"\n|(?<=>)(?=<)|(?<=\},)(?=\{)")
_DIFF_LINES = 60
_DIFF_WIDTH = 300


def collateral(original: str, right: str, edited: str, *, correct: bool) -> int:
    """Count the lines that the edit changed, lost or added beyond the right answer's.

    A wrong line in place of a wanted one is a wrong answer, and not collateral. The new lines of
    a correct edit are all wanted, however it lays them out.
    """
    # A comma comes and goes with the line after it, and the order of JSON keys is free.
    before, wanted, got = (
        Counter(line.removesuffix(",") for line in _lines(text))
        for text in (original, right, edited)
    )
    lost = (before & wanted) - got
    added = (got - (before | wanted)).total() - (wanted - before - got).total()
    return max(lost.total(), 0 if correct else added)


def difference(right: str, edited: str, name: str = "right") -> str:
    lines = unified_diff(_lines(right), _lines(edited), name, "reply", n=2, lineterm="")
    shown = [clip(line, _DIFF_WIDTH) for line in islice(lines, _DIFF_LINES + 1)]
    if len(shown) > _DIFF_LINES:
        shown[-1] = "…"
    return "\n".join(shown)


def _lines(text: str) -> list[str]:
    return _LINE_END.split(text.rstrip("\n"))
