"""Workspace studies as the runner sees them."""

import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property

from barkup.editing.messages import Message
from barkup.errors import BarkupError
from barkup.study.design import ORACLE, Design, Findings, Source, Subject, TaskLabel, Trial
from barkup.study.hashing import short_digest
from barkup.study.report.cells import Cell
from barkup.study.workspaces.agents import Agent
from barkup.study.workspaces.attempt import Attempt
from barkup.study.workspaces.canary import require_containment
from barkup.study.workspaces.files import digests, digests_in_place, read_entry, read_files
from barkup.study.workspaces.proofs import draw_record, placebo_record, prove, unannounced
from barkup.study.workspaces.protocol import StudyProtocol, read_protocol
from barkup.study.workspaces.sandbox.bubblewrap import Sandbox
from barkup.study.workspaces.sandbox.process import Caps
from barkup.study.workspaces.workspace import fresh_workspace
from barkup.text.wording import listing, plural, quote, suggest

NO_SANDBOX = (
    "Cells ran with --no-sandbox: model-written code was not contained, "
    "and could have reached the network, the hidden graders and the reference solutions."
)


def load(source: Source) -> Design:
    """Build the design of a workspace study from its folder and its study.toml."""
    if source.cases is not None:
        raise BarkupError("--cases is for a study of patches. This one's tasks are in study.toml.")
    protocol = read_protocol(source.folder, source.table)
    caps = Caps(**source.table.get("limits", {}))
    return WorkspaceDesign(
        tasks=[
            TaskLabel(task.id, cluster=task.cluster, null=task.null, request=task.prompt.strip())
            for task in protocol.tasks.values()
        ],
        arms=list(protocol.arms),
        rounds=protocol.chat.rounds if protocol.chat else 1,
        takes_chat=protocol.chat is not None,
        context_characters={name: arm.prompt_characters for name, arm in protocol.arms.items()},
        decoys=[rule.id for rule in protocol.rules if rule.decoy],
        arm_files={name: short_digest(digests(arm.files)) for name, arm in protocol.arms.items()},
        protocol=protocol,
        sandbox=Sandbox(source.sandbox, secret=[protocol.folder], caps=caps),
    )


@dataclass(kw_only=True)
class WorkspaceDesign(Design):
    """A study whose subjects change a copy of a fixture, which a command then grades."""

    protocol: StudyProtocol
    sandbox: Sandbox

    def messages(self, task: str, arm: str) -> list[Message]:
        return self.protocol.messages(task, arm)

    def task_fingerprint(self, task: str) -> object:
        assignment = self.protocol.tasks[task]
        return {**asdict(assignment), "solution": digests(assignment.solution or {})}

    def fingerprints(self) -> Mapping[str, object]:
        protocol, grader = self.protocol, self.protocol.grader
        graded_by = {**asdict(grader), "files": digests(grader.files)}
        del graded_by["readable"]  # Their paths are this machine's. Their content is pinned below.
        return {
            "fixture": digests(protocol.fixture),
            "files of the arms": {name: digests(arm.files) for name, arm in protocol.arms.items()},
            "grader": graded_by,
            **({"grader.readable": self._libraries} if grader.readable else {}),
            "protected files": protocol.protected,
            "time ceiling": protocol.seconds,
            "chat": protocol.chat and asdict(protocol.chat),
            "rules": [asdict(rule) for rule in protocol.rules],
            "draw of tasks": draw_record(protocol),
            **({"limits": asdict(self.sandbox.caps)} if "limits" in protocol.table else {}),
        }

    @cached_property
    def _libraries(self) -> list[dict[str, str]]:
        return [digests_in_place(path) for path in self.protocol.grader.readable]

    def subject_fingerprint(self, subject: Subject) -> object:
        if subject.kind == "agent":
            agent = self._agent(subject)
            return {**asdict(agent), "files": self._files_in_study(agent)}
        if subject.kind == "chat":
            self._require_chat(subject)
        unsolved = [task.id for task in self.protocol.tasks.values() if not task.solution]
        if subject.name == ORACLE and unsolved:
            raise BarkupError(f"{ORACLE} needs a solution for {listing(unsolved, 'and')}.")
        return None

    def findings(self) -> Findings:
        return prove(self.protocol)

    def cautions(self) -> Iterable[str]:
        return unannounced(self.protocol)

    def preflight(self, subjects: Sequence[Subject]) -> Sequence[str]:
        if sys.platform == "win32":
            raise BarkupError("A study that runs code needs Linux or macOS. On Windows, use WSL.")
        if self.sandbox.enabled:
            require_containment(self.sandbox)
        self._require_grader()
        notes = [*draw_record(self.protocol), *placebo_record(self.protocol)]
        if not self.sandbox.enabled:
            notes.append(NO_SANDBOX)
        for agent in (self._agent(subject) for subject in subjects if subject.kind == "agent"):
            agent.prepare(self.protocol.folder)
            granted = ["the network"] if agent.network else []
            if agent.variables:
                # Variables are only counted, since a key's name gives away an anonymised model.
                granted.append(plural(len(agent.variables), "variable"))
            if granted:
                notes.append(f"agent:{agent.name} was granted {listing(granted, 'and')}.")
        return notes

    def run(self, trial: Trial) -> Cell:
        attempt = Attempt(self.protocol, self.sandbox, trial)
        if trial.subject.kind == "agent":
            return attempt.by_agent(self._agent(trial.subject))
        return attempt.by_chat(self.protocol.chat) if self.protocol.chat else attempt.by_control()

    def cancel(self) -> None:
        self.sandbox.stop.set()

    def _agent(self, subject: Subject) -> Agent:
        name, agents = subject.name.removeprefix("agent:"), self.protocol.agents
        if name not in agents:
            raise BarkupError(
                f"study.toml declares no agent {quote(name)}. {suggest(name, agents)}"
            )
        return agents[name]

    def _files_in_study(self, agent: Agent) -> dict[str, object]:
        """The digests of the files that an agent may read in the study's own folder.

        Such scripts are part of what the lock fixes. An installed program is not.
        """
        study = self.protocol.folder
        return {
            name: digests(read_files(path) if path.is_dir() else {name: read_entry(path)})
            for name, path in zip(agent.readable, agent.readable_paths(study), strict=True)
            if path.exists() and study in path.resolve().parents
        }

    def _require_chat(self, subject: Subject) -> None:
        if self.protocol.chat is None:
            raise BarkupError(
                f"This study has no [chat] table, so it takes agents (--model agent:NAME) "
                f"and controls, not {subject.name}."
            )

    def _require_grader(self) -> None:
        """Refuse a grader that cannot start, before running cells that cannot be run twice."""
        program = self.protocol.grader.program
        if program.startswith("{grader}/"):
            entry = self.protocol.grader.files.get(program.removeprefix("{grader}/"))
            found = entry is not None and entry.executable
        else:
            with fresh_workspace(self.protocol.fixture) as workspace:
                lookup = ["sh", "-c", 'command -v "$0"', program]
                grants = self.protocol.grader.grants()
                found = not self.sandbox.run(lookup, workspace.folder, grants, seconds=60).status
        if not found:
            raise BarkupError(f"grader.command: {quote(program)} is no program that can run here.")
