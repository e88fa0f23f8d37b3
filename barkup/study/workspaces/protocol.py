"""The protocol of a workspace study: the keys of its study.toml, and the files that they name."""

import hashlib
import os
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any

from barkup.editing.messages import Message
from barkup.errors import BarkupError
from barkup.formats.files import read_bytes
from barkup.study.fences import answer_in, blocks
from barkup.study.schema import COUNT, FLAG, TEXT, by_name, list_of, table
from barkup.study.workspaces.agents import Agent
from barkup.study.workspaces.files import Entry, Files, overlay, read_files
from barkup.study.workspaces.grading import Check, Grader
from barkup.text.encoding import decode
from barkup.text.wording import plural, quote, suggest

_WORDS = {"type": "string", "pattern": r"\S"}
_NAME = {"type": "string", "pattern": r"^\w[\w.+-]*$"}
_NUMBER = {"type": "integer", "minimum": 0}
_SECONDS = {"type": "number", "exclusiveMinimum": 0}
_CAP = {**COUNT, "maximum": 2**30}
_COMMAND = list_of({"type": "string"}, 1)

_AGENT = {
    "command": _COMMAND,
    "network": FLAG,
    "variables": list_of(_NAME),
    "readable": list_of(TEXT),
}
_ARM = {"name": _NAME, "context": TEXT, "instruction": TEXT, "files": TEXT, "placebo_for": _NAME}
_CHAT = {"file": TEXT, "system": TEXT, "feedback": TEXT, "rounds": COUNT}
_CHECK = {"name": _NAME, "mandatory": FLAG, "safety": FLAG, "tasks": list_of(_NAME, 1)}
_GRADER = {"command": _COMMAND, "folder": TEXT, "seconds": _SECONDS, "readable": list_of(TEXT)}
_RULE = {"id": _NAME, "telltales": list_of(_WORDS), "decoy": FLAG}
_SELECTION = {"seed": _NUMBER, "tasks": _NUMBER, "null_tasks": _NUMBER}
_TASK = {
    "id": _NAME,
    "prompt": _WORDS,
    "solution": TEXT,
    "cluster": TEXT,
    "null": FLAG,
    "development": FLAG,
}

SCHEMA = table(
    {
        "preamble": TEXT,
        "fixture": TEXT,
        "protected": list_of(TEXT),
        "seconds": _SECONDS,
        "limits": table(dict.fromkeys(("memory_mb", "processes", "file_mb"), _CAP)),
        "split": {"enum": ["evaluation", "development"]},
        "selection": table(_SELECTION, ["seed", "tasks"]),
        "arms_differ_in": table({"prompt": FLAG, "files": list_of(TEXT)}),
        "chat": table(_CHAT, ["file"]),
        "agents": by_name(table(_AGENT, ["command"])),
        "grader": table(_GRADER, ["command"]),
        "checks": list_of(table(_CHECK, ["name"]), 1),
        "rules": list_of(table(_RULE, ["id"])),
        "arms": list_of(table(_ARM, ["name"]), 1),
        "tasks": list_of(table(_TASK, ["id", "prompt"]), 1),
    },
    ["arms", "tasks", "grader", "checks"],
)
"""The JSON Schema of the keys that this design adds to study.toml."""


_LANGUAGES = {
    "py": ("python", "python3"),
    "js": ("javascript", "node"),
    "ts": ("typescript",),
    "rb": ("ruby",),
    "rs": ("rust",),
    "sh": ("bash", "shell"),
}


@dataclass(frozen=True)
class Chat:
    """How a chat model is asked for a file and told of its errors: the `[chat]` table."""

    file: str
    system: str | None = None
    feedback: str = "That failed:\n\n$error\n\nReply with the whole corrected file."
    rounds: int = 3

    def complaint(self, error: str) -> str:
        return self.feedback.replace("$error", error)

    def code(self, reply: str) -> str:
        """Take the file's content from a reply.

        It is the longest code block in the file's language, or else the longest unlabelled one, or
        else the longest of all. A reply with no block is taken whole.
        """
        text = answer_in(reply)
        suffix = PurePosixPath(self.file).suffix[1:].lower()
        found = list(blocks(text))
        for labels in ((suffix, *_LANGUAGES.get(suffix, ())), ("",)):
            if fitting := [code for label, code in found if label in labels]:
                return max(fitting, key=len)
        return max((code for _, code in found), key=len, default=text)


TomlTable = Mapping[str, Any]


@dataclass(frozen=True)
class WorkspaceArm:
    """What one arm adds to every prompt and workspace."""

    name: str
    context: str = ""
    instruction: str = ""
    files: Files = field(default_factory=dict)
    placebo_for: str | None = None

    @property
    def prompt_characters(self) -> int:
        return len(self.context) + len(self.instruction)


@dataclass(frozen=True)
class Assignment:
    """A task with its prompt and reference solution, as its `[[tasks]]` table declares it."""

    id: str
    prompt: str
    solution: Files | None = None
    cluster: str | None = None
    null: bool = False
    development: bool = False


@dataclass(frozen=True)
class Rule:
    """A rule that an arm's context teaches, and that a subject may cite by its id."""

    id: str
    telltales: Sequence[str] = ()
    """Strings that would give the rule away if they were in the fixture or a prompt."""
    decoy: bool = False
    """Whether no task touches the rule."""

    def mentions(self, text: str) -> int:
        """Count how often a text names the rule's id as a word."""
        return len(re.findall(rf"(?<![^\W_]){re.escape(self.id)}(?![^\W_])", text, re.IGNORECASE))


@dataclass(frozen=True)
class StudyProtocol:
    """A whole workspace study, with every file that it names read into memory."""

    folder: Path
    table: TomlTable
    fixture: Files
    arms: Mapping[str, WorkspaceArm]
    pool: Sequence[Assignment]
    """All the tasks of the chosen split, from which `tasks` were drawn."""
    tasks: Mapping[str, Assignment]
    rules: Sequence[Rule]
    grader: Grader
    chat: Chat | None
    agents: Mapping[str, Agent]

    @property
    def protected(self) -> list[str]:
        return list(self.table.get("protected", ()))

    @property
    def seconds(self) -> float:
        return float(self.table.get("seconds", 900))

    def prompt(self, task: str, arm: str) -> str:
        added = self.arms[arm]
        preamble = self.table.get("preamble", "")
        parts = (added.context, preamble, self.tasks[task].prompt, added.instruction)
        return "\n\n".join(part.strip() for part in parts if part)

    def messages(self, task: str, arm: str) -> list[Message]:
        request = Message(role="user", content=self.prompt(task, arm))
        if self.chat and self.chat.system:
            return [Message(role="system", content=self.chat.system.strip()), request]
        return [request]

    def workspace(self, arm: str) -> dict[str, Entry]:
        return overlay(self.fixture, self.arms[arm].files)


def read_protocol(folder: Path, table: TomlTable) -> StudyProtocol:
    _check_names(table)
    study = _StudyFolder(folder.resolve())
    chat = _chat(table["chat"]) if "chat" in table else None
    development = table.get("split") == "development"
    every_task = [study.assignment(entry, chat) for entry in table["tasks"]]
    pool = [task for task in every_task if task.development == development]
    drawn = _draw(pool, table["selection"]) if "selection" in table and not development else pool
    if not drawn:
        raise BarkupError(f"tasks: There is no {table.get('split', 'evaluation')} task to run.")
    grader = {key: value for key, value in table["grader"].items() if key != "folder"}
    grader["readable"] = [study.library(name) for name in grader.get("readable", ())]
    protocol = StudyProtocol(
        folder=study.path,
        table=table,
        fixture=study.files(table.get("fixture"), "fixture"),
        arms={entry["name"]: study.arm(entry) for entry in table["arms"]},
        pool=pool,
        tasks={task.id: task for task in drawn},
        rules=[Rule(**entry) for entry in table.get("rules", ())],
        grader=Grader(
            files=study.files(table["grader"].get("folder"), "grader.folder"),
            checks=[Check(**entry) for entry in table["checks"]],
            **grader,
        ),
        chat=chat,
        agents={name: Agent(name, **entry) for name, entry in table.get("agents", {}).items()},
    )
    _check_layers(protocol)
    return protocol


def _check_layers(protocol: StudyProtocol) -> None:
    """Refuse files that cannot be laid over a workspace now, and not in the middle of a run."""
    layers = [task.solution or {} for task in protocol.tasks.values()]
    if protocol.chat:
        layers.append({protocol.chat.file: Entry("file")})
    for arm in protocol.arms:
        for layer in layers:
            overlay(protocol.workspace(arm), layer)


@dataclass(frozen=True)
class _StudyFolder:
    """Reads the files that study.toml names. A `key` is the place that an error message gives."""

    path: Path

    def arm(self, entry: TomlTable) -> WorkspaceArm:
        key = f"arm {quote(entry['name'])}"
        context = self._text(entry["context"], key) if "context" in entry else ""
        instruction = entry.get("instruction", "").strip()
        files = self.files(entry.get("files"), key)
        return WorkspaceArm(entry["name"], context, instruction, files, entry.get("placebo_for"))

    def assignment(self, entry: TomlTable, chat: Chat | None) -> Assignment:
        key, name = f"task {quote(entry['id'])}", entry.get("solution")
        solution: Files | None = None
        if name and chat and self._find(name, key).is_file():
            solution = {chat.file: Entry("file", f"{self._text(name, key)}\n".encode())}
        elif name:
            solution = self.files(name, key)
        return Assignment(**{**entry, "solution": solution})

    def files(self, name: str | None, key: str) -> Files:
        if name is None:
            return {}
        path = self._find(name, key)
        if not path.is_dir():
            raise BarkupError(f"{key}: {quote(name)} must be a folder.")
        return read_files(path)

    def library(self, name: str) -> Path:
        """Find a path that the grader may read, which need not be in the study's folder."""
        path = self.path / os.path.expanduser(name)  # noqa: PTH111 (Path's raises for no user)
        if "\0" in name or not path.exists():
            raise BarkupError(f"grader.readable: There is no {quote(name)}.")
        if self.path.is_relative_to(path.resolve()):
            raise BarkupError(f"grader.readable: {quote(name)} holds the whole study.")
        return path.resolve()

    def _text(self, name: str, key: str) -> str:
        text = re.sub(r"\r\n?", "\n", decode(read_bytes(self._find(name, key)))).strip()
        if not text:
            raise BarkupError(f"{key}: {quote(name)} is empty.")
        return text

    def _find(self, name: str, key: str) -> Path:
        path = self.path / name
        if "\0" in name or not path.exists():
            raise BarkupError(f"{key}: The study's folder has no {quote(name)}.")
        return path


def _chat(table: TomlTable) -> Chat:
    file = PurePosixPath(table["file"])
    if file.is_absolute() or ".." in file.parts or not file.name:
        raise BarkupError('chat.file: It must lie in the workspace, as "solution.py" does.')
    chat = Chat(**{**table, "file": str(file)})
    if "$error" not in chat.feedback:
        raise BarkupError("chat.feedback: It must hold $error, where the toolchain's error goes.")
    return chat


def _draw(pool: Sequence[Assignment], selection: TomlTable) -> list[Assignment]:
    """Draw the tasks with the lowest SHA-256 of `SEED:ID`, which anyone can work out again."""

    def rank(task: Assignment) -> bytes:
        return hashlib.sha256(f"{selection['seed']}:{task.id}".encode()).digest()

    drawn: set[str] = set()
    for key, null in (("tasks", False), ("null_tasks", True)):
        stratum = sorted((task for task in pool if task.null == null), key=rank)
        count = int(selection.get(key, len(stratum)))
        if count > len(stratum):
            has = plural(len(stratum), "such task")
            raise BarkupError(f"selection.{key}: It asks for {count}, and the study has {has}.")
        drawn.update(task.id for task in stratum[:count])
    return [task for task in pool if task.id in drawn]


def _check_names(table: TomlTable) -> None:
    names = {}
    for key, field_name in (("arms", "name"), ("checks", "name"), ("tasks", "id"), ("rules", "id")):
        names[key] = Counter(entry[field_name] for entry in table.get(key, ()))
        for name, count in names[key].items():
            if count > 1:
                raise BarkupError(f"{key}: {quote(name)} is declared more than once.")
    for arm in table["arms"]:
        if "placebo_for" in arm:
            others = [name for name in names["arms"] if name != arm["name"]]
            _require_known([arm["placebo_for"]], others, f"arm {quote(arm['name'])}", "other arm")
    for check in table["checks"]:
        key = f"check {quote(check['name'])}"
        _require_known(check.get("tasks", ()), list(names["tasks"]), key, "task")


def _require_known(used: Iterable[str], known: Sequence[str], key: str, noun: str) -> None:
    for name in used:
        if name not in known:
            raise BarkupError(f"{key}: There is no {noun} {quote(name)}. {suggest(name, known)}")
