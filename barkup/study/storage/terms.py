"""The terms of a run: everything that decides its results, as the JSON that a lock holds.

Transport settings, prices and budgets are not among them.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from typing import Any, NamedTuple

from barkup.editing.messages import Message
from barkup.errors import BarkupError
from barkup.study.design import Design, Findings, Subject, TaskLabel
from barkup.study.hashing import code_digest, short_digest
from barkup.study.protocol import DEFAULT_DESIGN, Study
from barkup.study.subjects import (
    Sampling,
    Samplings,
    in_each_arm,
    sampling_for,
    script_of,
    source_of,
)
from barkup.text.wording import listing, plural, quote

Terms = Mapping[str, Any]

_WORD = re.compile(r"[\w-]{1,24}")
_SINGLE_TERMS = ("design", "title", "question", "arms", "draws", "order")
_DESCRIPTIONS = ("request", "kind", "format", "size")
"""The labels by which a report shows and slices tasks. Older locks lack them."""


class Key(NamedTuple):
    """The four values that identify a cell."""

    task: str
    model: str
    arm: str
    draw: int


def terms_of(
    study: Study,
    subjects: Sequence[Subject],
    overrides: Mapping[str, object],
    known_tasks: Sequence[Terms] = (),
) -> Terms:
    design = study.design
    study.count_cells(len(subjects))
    refuse_faults(design.findings())
    return {
        "design": study.table.get("design", DEFAULT_DESIGN),
        "title": study.title,
        "question": study.table.get("question", ""),
        "models": {each.name: _model_terms(study, each, overrides) for each in subjects},
        **({"overrides": dict(overrides)} if overrides else {}),
        "arms": list(design.arms),
        "draws": study.draws,
        "order": study.table.get("order", "declared"),
        "analysis": study.table.get("analysis", {}),
        "contextCharacters": dict(design.context_characters),
        "decoys": list(design.decoys),
        **({"armFiles": dict(design.arm_files)} if design.arm_files else {}),
        **design_terms(design, known_tasks),
    }


def refuse_faults(findings: Findings) -> None:
    if findings.faults:
        raise BarkupError("\n  ".join(["The study fails its own checks.", *findings.faults]))


def design_terms(design: Design, known_tasks: Sequence[Terms] = ()) -> Terms:
    return {
        "settings": settings_of(design),
        "tasks": known_tasks or [_task_terms(design, task) for task in design.tasks],
    }


def settings_of(design: Design) -> Terms:
    return {name: _legible(name, value) for name, value in design.fingerprints().items()}


def settings_in(terms: Terms) -> Terms:
    """The settings of a lock's terms, upgraded to compare with those that barkup writes today."""
    # An arm once named a version of barkup's prompt. The hash of its messages says the same.
    return {
        name: value
        for name, value in terms["settings"].items()
        if not (name.startswith("arms.") and name.endswith(".prompt"))
    }


def arm_of(setting: str) -> str | None:
    """The arm that a setting belongs to, as in `templates.ARM` and `arms.ARM.KEY`."""
    kind, _, rest = setting.partition(".")
    return {"templates": rest, "arms": rest.rpartition(".")[0]}.get(kind)


def inputs_of(study: Study) -> str | None:
    """A hash of everything from which the tasks' terms follow, if the design can name it all."""
    design = study.design
    if design.sources is None:
        return None
    return short_digest([design.sources, repr(study.table), settings_of(design), code_digest()])


def groups(terms: Terms) -> Iterator[list[Key]]:
    """Every planned cell in running order, the arms of one task, model and draw together."""
    arms = terms["arms"]
    for draw in range(1, terms["draws"] + 1):
        for index, task in enumerate(terms["tasks"]):
            turn = (index + draw - 1) % len(arms) if terms["order"] == "alternating" else 0
            for model in terms["models"]:
                yield [Key(task["id"], model, arm, draw) for arm in arms[turn:] + arms[:turn]]


def differences(old: Terms, new: Terms) -> list[str]:
    """List how the `new` terms differ from the `old`, in one phrase for each change."""
    common = {None, *(arm for arm in old["arms"] if arm in new["arms"])}
    settings = (
        {name: value for name, value in settings_in(terms).items() if arm_of(name) in common}
        for terms in (old, new)
    )
    return [
        *_changes("", {key: old[key] for key in _SINGLE_TERMS}, {k: new[k] for k in _SINGLE_TERMS}),
        *_model_changes(old["models"], new["models"]),
        *_changes("analysis.", old["analysis"], new["analysis"]),
        *_changes("", *settings),
        *_changes("the context of ", old["contextCharacters"], new["contextCharacters"]),
        *_changes("", {"decoys": old["decoys"]}, {"decoys": new["decoys"]}),
        *_task_changes(old["tasks"], new["tasks"]),
    ]


def arms_with_new_prompts(old: Terms, new: Terms) -> list[str]:
    """The arms whose opening messages differ on a task that is itself unchanged."""
    before = {(task["id"], task["hash"]): task["prompts"] for task in old["tasks"]}
    arms = [arm for arm in new["arms"] if arm in old["arms"]]
    changed = set()
    for task in new["tasks"]:
        if prompts := before.get((task["id"], task["hash"])):
            changed |= {arm for arm in arms if prompts[arm] != task["prompts"][arm]}
    return [arm for arm in arms if arm in changed]


def has_new_settings(arm: str, old: Terms, new: Terms) -> bool:
    """Whether a setting that applies to this arm has been given another value."""
    before, after = old["settings"], new["settings"]
    shared = (name for name in before.keys() & after.keys() if arm_of(name) in (None, arm))
    return any(before[name] != after[name] for name in shared)


def locked_sampling(terms: Terms, design: Design) -> Samplings:
    """Give the sampling of each chat model of these terms in each arm, by model and arm."""
    by_model = {
        name: Sampling(model["temperature"], model["maxTokens"], model.get("reasoningEffort"))
        for name, model in terms["models"].items()
        if "maxTokens" in model
    }
    return in_each_arm(by_model, design)


def _model_terms(study: Study, subject: Subject, overrides: Mapping[str, object]) -> Terms:
    terms: dict[str, object] = {}
    if (definition := study.design.subject_fingerprint(subject)) is not None:
        terms["definition"] = short_digest(definition)
    if script := script_of(subject.name):
        terms["definition"] = short_digest(source_of(script, study.source.folder))
    if subject.kind == "chat":
        sampling = sampling_for(subject.name, study.table, overrides)
        terms |= {"temperature": sampling.temperature, "maxTokens": sampling.max_tokens}
        if sampling.reasoning_effort:
            terms["reasoningEffort"] = sampling.reasoning_effort
    return terms


def _task_terms(design: Design, task: TaskLabel) -> Terms:
    labels = {"class": task.fault_class, "cluster": task.cluster, "null": task.null}
    labels |= {"gradedBy": task.graded_by} | {name: getattr(task, name) for name in _DESCRIPTIONS}
    return {
        "id": task.id,
        **{name: value for name, value in labels.items() if value},
        "hash": short_digest(design.task_fingerprint(task.id)),
        "prompts": {arm: _prompt_hash(design.messages(task.id, arm)) for arm in design.arms},
    }


def _prompt_hash(messages: Sequence[Message]) -> str:
    schema = getattr(messages, "schema", None)
    return short_digest([messages, asdict(schema)] if schema else messages)


def _legible(name: str, value: object) -> object:
    """Keep a number or a single word readable in the lock, and replace all else with its hash."""
    if isinstance(value, int | float) or (isinstance(value, str) and _WORD.fullmatch(value)):
        return value
    if name.startswith("arms.") and not isinstance(value, str):
        return value
    return f"sha256:{short_digest(value)}"


def _changes(prefix: str, old: Terms, new: Terms) -> Iterator[str]:
    for key in {**old, **new}:
        if key not in old or key not in new:
            yield f"{prefix}{key} was {'added' if key in new else 'removed'}"
        elif old[key] != new[key]:
            before, after = quote(old[key]), quote(new[key])
            legible = "sha256:" not in after and not (before + after).count("…")
            yield f"{prefix}{key} changed" + (f" from {before} to {after}" if legible else "")


def _model_changes(old: Terms, new: Terms) -> Iterator[str]:
    yield from _changes("the model ", dict.fromkeys(old), dict.fromkeys(new))
    for name in new:
        if name in old:
            yield from _changes(f"for {name}, ", old[name], new[name])


def _task_changes(old_tasks: Sequence[Terms], new_tasks: Sequence[Terms]) -> Iterator[str]:
    old, new = ({task["id"]: task for task in tasks} for tasks in (old_tasks, new_tasks))
    kept = [name for name in new if name in old]
    changed = {
        "removed": [name for name in old if name not in new],
        "added": [name for name in new if name not in old],
        "changed": [n for n in kept if _task_differs(old[n], new[n])],
    }
    for verb, names in changed.items():
        if names:
            yield f"{_some(names)} {verb}"
    if kept != [name for name in old if name in new]:
        yield "the order of the tasks changed"
    for arm in sorted(new_tasks[0]["prompts"].keys() & old_tasks[0]["prompts"].keys()):
        if names := [n for n in kept if old[n]["prompts"][arm] != new[n]["prompts"][arm]]:
            yield f"the prompt of arm {quote(arm)} changed in {_some(names)}"


def _task_differs(old: Terms, new: Terms) -> bool:
    """Whether a task has changed, apart from its prompts and the labels that its lock lacked."""
    ignored = {"prompts", *(name for name in _DESCRIPTIONS if name not in old)}
    return any(old.get(name) != new.get(name) for name in {*old, *new} - ignored)


def _some(tasks: Sequence[str]) -> str:
    return f"{plural(len(tasks), 'task')} ({listing(map(quote, tasks), 'and', most=3)})"
