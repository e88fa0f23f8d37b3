import fcntl
import json
import shutil
import subprocess
import textwrap
from dataclasses import dataclass, field
from functools import cache

import pytest

from barkup.editing.messages import Reply
from barkup.study.protocol import load_study
from barkup.study.subjects import subject_named
from barkup.study.workspaces.sandbox.bubblewrap import Sandbox

SMALL = {
    "design": "workspaces",
    "fixture": "fixture",
    "protected": ["locked"],
    "grader": {"folder": "grader", "command": ["python", "{grader}/grade.py"]},
    "checks": [{"name": "doubles"}],
    "arms": [{"name": "bare"}],
    "tasks": [{"id": "double", "prompt": "Write double(n)."}],
}
SMALL_FILES = {
    "fixture/locked/note.txt": "Keep me.",
    "grader/grade.py": """
        from barkup_grader import call, check, erase_grader

        erase_grader()
        with check("doubles"):
            assert call("solution.py", "double", 21) == 42, "Wrong."
    """,
}


@cache
def has_bubblewrap():
    """Asked without barkup, so that a fault in our sandbox fails the tests and skips none."""
    trial = ["bwrap", "--unshare-all", "--ro-bind", "/", "/", "--proc", "/proc", "true"]
    return bool(shutil.which("bwrap")) and not subprocess.run(trial, capture_output=True).returncode


@pytest.fixture
def sandboxed():
    return has_bubblewrap()


@pytest.fixture
def sandbox():
    if not has_bubblewrap():
        pytest.skip("bubblewrap is not installed, or cannot make namespaces here")
    return Sandbox()


@pytest.fixture(params=["sandbox", "no sandbox"])
def either_sandbox(request):
    return request.getfixturevalue("sandbox") if request.param == "sandbox" else Sandbox(False)


@pytest.fixture
def is_held():
    """Whether a living process has this file locked. It works across process namespaces."""

    def is_held(path):
        with path.open() as file:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                return True
        return False

    return is_held


def toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key} = {toml(each)}" for key, each in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(toml, value)) + "]"
    return json.dumps(value)


@pytest.fixture
def small(tmp_path, sandboxed):
    """Load a one-task study, with the given files and keys in place of its own."""

    def small(files=(), sandbox=sandboxed, **keys):
        folder = tmp_path / "study"
        for name, content in (SMALL_FILES | dict(files)).items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            data = content if isinstance(content, bytes) else textwrap.dedent(content).encode()
            (folder / name).write_bytes(data)
        lines = [f"{key} = {toml(value)}\n" for key, value in (SMALL | keys).items()]
        (folder / "study.toml").write_text("".join(lines))
        return load_study(folder, sandbox=sandbox).design

    return small


@dataclass
class FakeTrial:
    task: str
    arm: str
    subject: object
    replies: list
    draw: int = 1
    starts: int = 0
    sent: list = field(default_factory=list)

    def ask(self, messages, stand_in=None):
        self.sent.append(messages)
        reply = self.replies.pop(0) if stand_in is None else stand_in
        return reply if isinstance(reply, Reply) else Reply(reply)

    def start(self):
        self.starts += 1


@pytest.fixture
def trial():
    def trial(model, *replies, task="double", arm="bare"):
        return FakeTrial(task, arm, subject_named(model), list(replies))

    return trial


@pytest.fixture
def act(small, trial):
    """The cell of an agent that is this shell script."""

    def act(script, files=(), agent=(), **keys):
        agents = {"it": {"command": ["sh", "-c", script], **dict(agent)}}
        return small(files, agents=agents, **keys).run(trial("agent:it"))

    return act
