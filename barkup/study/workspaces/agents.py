"""Agent subjects: any command line, and what can be read from its output."""

import json
import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from barkup.study.design import InvalidCell
from barkup.study.workspaces.sandbox.bubblewrap import PYTHON_FOLDER, Grants, Sandbox
from barkup.study.workspaces.sandbox.process import Finished
from barkup.text.wording import printable, quote

# Anthropic counts cached input apart from input_tokens. In OpenAI's prompt_tokens it is included.
_INPUT = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")
_OUTPUT = ("output_tokens", "completion_tokens")
_COST = ("total_cost_usd", "cost")
_MODEL_INPUT = ("inputTokens", "cacheCreationInputTokens", "cacheReadInputTokens")
_SHORTEST_SECRET = 8


@dataclass(frozen=True)
class Agent:
    """An agent's command line and what it is granted: one `[agents.NAME]` table."""

    name: str
    command: Sequence[str]
    network: bool = False
    variables: Sequence[str] = ()
    readable: Sequence[str] = ()

    def readable_paths(self, study: Path) -> list[Path]:
        return [study / Path(path).expanduser() for path in self.readable]

    def prepare(self, study: Path) -> "Launch":
        """Find all that the agent needs on this machine.

        This comes before the agent starts, so that a missing piece is not held against it.
        """
        for variable in self.variables:
            if variable not in os.environ:
                raise self._lacks(f"the variable {variable}, which is not set")
        readable = self.readable_paths(study)
        for path in readable:
            if not path.exists():
                raise self._lacks(f"to read {path}, which does not exist")
        named, *arguments = (word.replace("{study}", str(study)) for word in self.command)
        program = shutil.which(named, path=os.pathsep.join([PYTHON_FOLDER, *os.get_exec_path()]))
        if program is None:
            raise self._lacks(f"the program {quote(named)}, which was not found")
        found = Path(program).absolute()
        variables = {name: os.environ[name] for name in self.variables}
        grants = Grants(self.network, variables, [found, *readable])
        return Launch([str(found), *arguments], grants, study)

    def _lacks(self, what: str) -> InvalidCell:
        return InvalidCell(printable(f"agent:{self.name} needs {what}."))


@dataclass(frozen=True)
class Launch:
    """An agent that is ready to run, with its program, variables and paths found."""

    command: Sequence[str]
    grants: Grants
    study: Path

    def run(self, prompt: str, workspace: Path, sandbox: Sandbox, seconds: float) -> Finished:
        """Run the agent. The prompt goes where the command has `{prompt}`, or else to its input."""
        command = [word.replace("{prompt}", prompt) for word in self.command]
        stdin = prompt if command == list(self.command) else ""
        finished = sandbox.run(command, workspace, self.grants, seconds=seconds, stdin=stdin)
        stdout, stderr = self.redact(finished.stdout), self.redact(finished.stderr)
        return replace(finished, stdout=stdout, stderr=stderr)

    def redact(self, text: str) -> str:
        """Mask the values of the agent's variables, and the study's path, in a text."""
        for name, value in self.grants.variables.items():
            if len(value) >= _SHORTEST_SECRET:
                text = text.replace(value, f"${name}")
        return text.replace(str(self.study), "{study}")


@dataclass(frozen=True)
class Account:
    """What an agent says of its own work."""

    words: str
    """The agent's messages, without any echo of the files that it read that can be told apart."""
    input_tokens: int | None = None
    output_tokens: int | None = None
    cost: float | None = None


def read_account(stdout: str) -> Account:
    """Read an agent's words, tokens and cost from its standard output.

    Agents that print JSON put their totals in the last object that has a `usage`.
    """
    events = list(_events(stdout))
    totals: dict[str, Any] = next(
        (each for each in reversed(events) if isinstance(each.get("usage"), dict)), {}
    )
    usage = totals.get("usage", {})
    inputs = _numbers(usage, ["prompt_tokens"]) or _numbers(usage, _INPUT)
    outputs = _numbers(usage, _OUTPUT)[:1]
    # Claude Code's `usage` leaves out its subagents. Its `modelUsage` has every call.
    if models := _model_usage(totals):
        inputs = [n for each in models for n in _numbers(each, _MODEL_INPUT)] or inputs
        outputs = [n for each in models for n in _numbers(each, ["outputTokens"])] or outputs
    costs = _numbers(usage | totals, _COST)
    messages = [text for text in map(_message, events) if text is not None]
    streamed = any(each.get("type") in ("system", "thread.started") for each in events)
    return Account(
        "\n".join(messages) if messages or streamed else stdout,
        int(sum(inputs)) if inputs else None,
        int(sum(outputs)) if outputs else None,
        costs[0] if costs else None,
    )


def _model_usage(totals: dict[str, object]) -> list[dict[str, object]]:
    by_model = totals.get("modelUsage")
    if not isinstance(by_model, dict):
        return []
    return [each for each in by_model.values() if isinstance(each, dict)]


def _events(stdout: str) -> Iterator[dict[str, object]]:
    """Yield the objects of one JSON document, or of JSON Lines among other output."""
    for value in _parsed([stdout]) or _parsed(stdout.split("\n")):
        items = value if isinstance(value, list) else [value]
        yield from (item for item in items if isinstance(item, dict))


def _parsed(texts: Sequence[str]) -> list[object]:
    values = []
    for text in texts:
        with suppress(ValueError, RecursionError):
            values.append(json.loads(text))
    return values


def _message(event: dict[str, object]) -> str | None:
    match event:
        case {"result": str(text)} | {"item": {"type": "agent_message", "text": str(text)}}:
            return text
    return None


def _numbers(table: dict[str, Any], keys: Sequence[str]) -> list[float]:
    """The values under these keys that can be counts or costs."""
    values = [table[key] for key in keys if key in table]
    return [value for value in values if type(value) in (int, float) and 0 <= value < 2**53]
