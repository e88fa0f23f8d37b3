"""One cell is production's own conversation, opened with a failed turn."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from barkup.analysis.cells import Cell
from barkup.core.jsontext import write_json
from barkup.editing.conversation import Conversation, Settings
from barkup.editing.messages import Message
from barkup.formats import Grammar
from barkup.seeding.cases import Case
from barkup.seeding.grading import differences
from barkup.seeding.storage import stored
from barkup.study.design import ECHO, ORACLE, Design, Findings, Subject, Trial

UNSEEDED = "unseeded"
GRADER = "tree-equality-1"
_MOST_ISSUES = 5


@dataclass(kw_only=True)
class Patches(Design):
    cases: Mapping[str, Case]
    notes: Sequence[str]
    """What both the plan and the report must say about the cases."""
    grammar: Grammar | None
    settings: Mapping[str, Settings]
    """By arm. They differ in their feedback alone."""
    templates: Mapping[str, str]

    def messages(self, task: str, arm: str) -> list[Message]:
        return list(self._open(self.cases[task], arm).messages)

    def task_fingerprint(self, task: str) -> object:
        case = self.cases[task]
        trees = [stored(case.task.document), stored(case.task.expected)]
        return [case.task.instruction, list(case.task.focus), *trees, case.failed_turn]

    def fingerprints(self) -> Mapping[str, object]:
        settings = self.settings[self.arms[0]]
        return {
            "grammar": self.grammar.to_dict() if self.grammar else None,
            "grader": GRADER,
            "view": settings.view,
            "mode": settings.mode,
            "reader": "strict" if settings.strict else "lenient",
            "rounds": settings.rounds,
            "show_rules": settings.show_rules,
            **{f"templates.{arm}": text for arm, text in self.templates.items()},
        }

    def findings(self) -> Findings:
        classes = Counter(task.fault_class for task in self.tasks)
        counts = ", ".join(f"{count:,} {name}" for name, count in classes.most_common())
        return Findings([f"Seeded faults: {counts}.", *self.notes])

    def preflight(self, subjects: Sequence[Subject]) -> Sequence[str]:
        return self.notes

    def run(self, trial: Trial) -> Cell:
        case = self.cases[trial.task]
        conversation = self._open(case, trial.arm)
        stand_in = _control_answer(trial.subject.name, case)
        outcomes: list[str] = []
        found: list[str] = []
        while conversation.status == "open":
            conversation.receive(trial.ask(conversation.messages, stand_in))
            outcome, found = _grade(case, conversation)
            outcomes.append(outcome)
        return Cell(
            trial.task,
            trial.subject.name,
            trial.arm,
            trial.draw,
            outcome=outcomes[-1],
            first_outcome=outcomes[0],
            differences=found,
            transcript=list(conversation.messages),
        )

    def _open(self, case: Case, arm: str) -> Conversation:
        task = case.task
        conversation = Conversation(task.document, task.instruction, task.focus, self.settings[arm])
        if arm != UNSEEDED:
            conversation.seed(case.failed_turn, case.issues)
        return conversation


def _control_answer(subject: str, case: Case) -> str | None:
    if subject == ORACLE:
        return write_json(case.task.patch)
    return case.failed_turn if subject == ECHO else None


def _grade(case: Case, conversation: Conversation) -> tuple[str, list[str]]:
    if conversation.status != "applied":
        issues = conversation.result.issues[:_MOST_ISSUES]
        return "still-invalid", [f"{issue.reason}: {issue.message}" for issue in issues]
    found = differences(case.task, conversation.result.document)
    return "valid-but-wrong" if found else "recovered", found
