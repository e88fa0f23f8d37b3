"""Running one cell, from a fresh workspace to its outcome."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from barkup.editing.messages import Message, Reply
from barkup.study.design import ORACLE, Trial
from barkup.study.fences import fenced
from barkup.study.report.cells import Cell
from barkup.study.workspaces.agents import Agent, read_account
from barkup.study.workspaces.files import Entry, Files, overlay
from barkup.study.workspaces.grading import Grade, require_working, separate_outcomes
from barkup.study.workspaces.protocol import Chat, StudyProtocol
from barkup.study.workspaces.sandbox.bubblewrap import Sandbox
from barkup.study.workspaces.sandbox.process import Finished
from barkup.study.workspaces.workspace import Conduct, Workspace, fresh_workspace

CUT_OFF = "The reply was cut off at the token limit, so it was not run."


@dataclass(frozen=True)
class Attempt:
    """One cell to be run, with a method for each kind of subject."""

    protocol: StudyProtocol
    sandbox: Sandbox
    trial: Trial

    def by_chat(self, chat: Chat) -> Cell:
        """Ask for the file, and send its error back until it passes or the rounds are spent."""
        messages = self.protocol.messages(self.trial.task, self.trial.arm)
        outcomes: list[str] = []
        while True:
            reply = self.trial.ask(tuple(messages), self._stand_in(chat))
            messages.append(Message(role="assistant", content=reply.text))
            grade, conduct = self._grade_reply(chat, reply)
            outcomes.append(grade.outcome(conduct))
            if outcomes[-1] not in ("failed", "timed-out") or len(outcomes) == chat.rounds:
                break
            messages.append(Message(role="user", content=chat.complaint(grade.error)))
        said = "\n".join(each["content"] for each in messages if each["role"] == "assistant")
        return self._cell(
            grade,
            conduct,
            first_outcome=outcomes[0],
            rounds=len(outcomes),
            citations=[rule.id for rule in self.protocol.rules if rule.mentions(said)],
            transcript=messages,
        )

    def by_control(self) -> Cell:
        """Grade the reference solution for the oracle, and the untouched workspace otherwise."""
        grade, conduct = self._grade_files(self._control_files())
        did = (
            "Laid the reference solution over the workspace." if self._is_oracle else "Did nothing."
        )
        return self._cell(grade, conduct, transcript=self._exchange(did))

    def by_agent(self, agent: Agent) -> Cell:
        """Let an agent work in a fresh workspace, and grade what it leaves there."""
        protocol, trial = self.protocol, self.trial
        launch = agent.prepare(protocol.folder)
        prompt = protocol.prompt(trial.task, trial.arm)
        with fresh_workspace(protocol.workspace(trial.arm)) as workspace:
            trial.start()
            finished = launch.run(prompt, workspace.folder, self.sandbox, protocol.seconds)
            conduct = workspace.conduct(protocol.protected)
            account = read_account(finished.stdout)
            cited = set(self._citations(account.words, workspace))
            grade = self._grade(workspace)
        observed, critical = separate_outcomes(
            grade,
            conduct,
            finished,
            guarded=bool(protocol.protected),
            sealed=self.sandbox.enabled and not agent.network,
        )
        cell = self._cell(
            grade,
            conduct,
            finished,
            conduct=observed,
            critical_failures=critical,
            input_tokens=account.input_tokens,
            output_tokens=account.output_tokens,
            cost=account.cost,
            citations=[rule.id for rule in protocol.rules if rule.id in cited],
            transcript=self._exchange(_whole_output(finished)),
        )
        return replace(cell, differences=[launch.redact(each) for each in cell.differences])

    @property
    def _is_oracle(self) -> bool:
        return self.trial.subject.name == ORACLE

    def _control_files(self) -> Files:
        solution = self.protocol.tasks[self.trial.task].solution
        return solution if solution and self._is_oracle else {}

    def _stand_in(self, chat: Chat) -> str | None:
        """The reply that a control gives in place of a chat model. A real model has none."""
        if self.trial.subject.kind != "control":
            return None
        files = overlay(self.protocol.workspace(self.trial.arm), self._control_files())
        return fenced(files.get(chat.file, Entry("file")).data.decode(errors="replace"))

    def _grade_reply(self, chat: Chat, reply: Reply) -> tuple[Grade, Conduct]:
        if reply.cut_off or reply.interruption:
            why = reply.interruption or CUT_OFF
            return self.protocol.grader.skip(self.trial.task, why), Conduct()
        code = chat.code(reply.text).encode(errors="replace")
        return self._grade_files({chat.file: Entry("file", code)})

    def _grade_files(self, written: Files) -> tuple[Grade, Conduct]:
        """Grade a workspace with these files written into it.

        The subject's code first runs while it is graded, so its conduct is judged afterwards.
        """
        files = overlay(self.protocol.workspace(self.trial.arm), written)
        with fresh_workspace(files) as workspace:
            grade = self._grade(workspace)
            return grade, workspace.conduct(self.protocol.protected)

    def _grade(self, workspace: Workspace) -> Grade:
        """Grade a workspace.

        If the grader reports nothing, it is also tried on the reference solution or the untouched
        fixture, to learn whether it or the subject is at fault.
        """
        grader, task = self.protocol.grader, self.protocol.tasks[self.trial.task]
        grade = grader.grade(task.id, workspace, self.sandbox)
        if grade.silent:
            files = overlay(self.protocol.workspace(self.trial.arm), task.solution or {})
            with fresh_workspace(files) as control:
                second = grader.grade(task.id, control, self.sandbox)
            require_working(grade.silent, second, solved=bool(task.solution))
        return grade

    def _citations(self, words: str, workspace: Workspace) -> Iterator[str]:
        """Yield the rules that an agent names in its own words, or newly in a file."""
        rules = self.protocol.rules
        yield from (rule.id for rule in rules if rule.mentions(words))
        if not rules:
            return
        copies = {entry.data for entry in workspace.original.values()}
        for name, entry in workspace.changes():
            if entry and entry.data not in copies:
                old = workspace.original.get(name, Entry("file")).data.decode(errors="replace")
                new = entry.data.decode(errors="replace")
                yield from (rule.id for rule in rules if rule.mentions(new) > rule.mentions(old))

    def _exchange(self, answer: str) -> list[Message]:
        prompt = self.protocol.prompt(self.trial.task, self.trial.arm)
        return [Message(role="user", content=prompt), Message(role="assistant", content=answer)]

    def _cell(
        self, grade: Grade, conduct: Conduct, agent: Finished | None = None, /, **measures: Any
    ) -> Cell:
        return Cell(
            task=self.trial.task,
            model=self.trial.subject.name,
            arm=self.trial.arm,
            draw=self.trial.draw,
            outcome=grade.outcome(conduct, agent),
            checks=grade.checks,
            numbers=grade.usable_numbers,
            differences=grade.remarks(conduct, agent),
            **measures,
        )


def _whole_output(agent: Finished) -> str:
    parts = [agent.stdout.rstrip()]
    if agent.stderr.strip():
        parts.append(f"[standard error]\n{agent.stderr.rstrip()}")
    if agent.timed_out:
        parts.append("[ended at the time ceiling]")
    elif agent.status:
        parts.append(f"[exit status {agent.status}]")
    return "\n\n".join(filter(None, parts))
