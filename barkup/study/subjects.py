"""The subjects that `--model` names, which are models, agents and controls, and their sampling."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from barkup.errors import BarkupError
from barkup.formats.files import read_bytes
from barkup.models.providers import PROVIDERS, default_sampling
from barkup.models.settings import REASONING_EFFORTS, temperature_of
from barkup.study.design import ECHO, ORACLE, Design, Subject
from barkup.text.wording import quote, suggest

CONTROLS = (ORACLE, ECHO)
SCRIPT = "script"
ANY_MODEL = "one model"
"""The name shown in a plan that names no model. It gets the defaults of a hosted model."""


@dataclass(frozen=True)
class Sampling:
    """A model's sampling settings. If the temperature is None, no temperature is sent."""

    temperature: float | None
    max_tokens: int
    reasoning_effort: str | None = None

    def in_arm(self, own: Mapping[str, Any]) -> "Sampling":
        """Let an arm's own settings win, even over the command line, since they define the arm."""
        given = own.get("temperature")
        temperature = self.temperature if given is None else temperature_of(given)
        return replace(self, **{**own, "temperature": temperature})


Samplings = Mapping[tuple[str, str], Sampling]
"""The sampling of each chat model in each arm, by model and arm."""


def in_each_arm(by_model: Mapping[str, Sampling], design: Design) -> Samplings:
    return {
        (model, arm): sampling.in_arm(design.arm_sampling.get(arm, {}))
        for model, sampling in by_model.items()
        for arm in design.arms
    }


def subjects_named(names: Iterable[str]) -> list[Subject]:
    return list(dict.fromkeys(map(subject_named, names)))


def subject_named(given: str) -> Subject:
    prefix, _, rest = (part.strip() for part in given.partition(":"))
    prefix = prefix.lower()
    name = f"{prefix}:{rest}"
    if not (rest and rest.isprintable()) or rest.startswith("//"):
        raise BarkupError(f"Name a model as provider:name, such as ollama:llama3.2 or {ORACLE}.")
    if prefix == "control":
        if name not in CONTROLS:
            raise BarkupError(f"There is no control {quote(name)}. {suggest(name, CONTROLS)}")
        return Subject(name, "control")
    if prefix == "agent":
        return Subject(name, "agent")
    if prefix not in (*PROVIDERS, SCRIPT):
        choices = [*PROVIDERS, SCRIPT, "control", "agent"]
        raise BarkupError(f"There is no provider {quote(prefix)}. {suggest(prefix, choices)}")
    return Subject(name, "chat")


def script_of(model: str) -> str | None:
    """Give the file of a model that is named `script:FILE.py`."""
    prefix, _, file = model.partition(":")
    return file if prefix == SCRIPT else None


def source_of(file: str, folder: Path) -> bytes:
    """Read a file of the study's own code, such as the script of a model."""
    # A file of tasks may come from anywhere, so it can name only the study's own code.
    if not (folder / file).resolve().is_relative_to(folder.resolve()):
        raise BarkupError(f"The code {quote(file)} must be in the study's folder.")
    return read_bytes(folder / file)


def sampling_for(model: str, table: Mapping[str, Any], overrides: Mapping[str, object]) -> Sampling:
    """Settle a model's sampling. The command line wins, then its own table, then the study's."""
    common, is_unknown = table.get("sampling", {}), model == ANY_MODEL or script_of(model)
    temperature, max_tokens = default_sampling("openai:any" if is_unknown else model)
    defaults = {
        "temperature": "none" if temperature is None else temperature,
        "max_tokens": max_tokens,
    }
    chosen = {**defaults, **common, **common.get("models", {}).get(model, {}), **overrides}
    effort = chosen.get("reasoning_effort")
    if effort not in (None, *REASONING_EFFORTS):
        advice = suggest(effort, REASONING_EFFORTS)
        raise BarkupError(f"There is no reasoning effort {quote(effort)}. {advice}")
    return Sampling(temperature_of(chosen["temperature"]), chosen["max_tokens"], effort)
