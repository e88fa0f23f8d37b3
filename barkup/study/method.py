"""What a report and a plan say of a study's method and limits, from its terms alone."""

from collections.abc import Iterator, Mapping
from typing import Any

from barkup.study.schema import SAMPLING
from barkup.study.storage.terms import Terms, arm_of
from barkup.text.wording import clip, listing, plural, printable

_BY_ANSWER = (
    "An edit succeeds when it gives the expected document, whatever ids its new nodes have."
)
_COLLATERAL = (
    "Collateral change counts the lines that an accepted edit changed, lost or added beyond those "
    "of the right answer. Lines that only moved are not counted."
)


def settings_by_arm(settings: Terms) -> dict[str, dict[str, object]]:
    by_arm: dict[str, dict[str, object]] = {}
    for name, value in settings.items():
        if name.startswith("arms."):
            by_arm.setdefault(arm_of(name) or "", {})[name.rpartition(".")[2]] = value
    return by_arm


def differing(by_arm: Mapping[str, Mapping[str, object]]) -> dict[str, dict[str, object]]:
    """For each setting in which arms differ, its value in each arm that has it."""
    names = dict.fromkeys(name for settings in by_arm.values() for name in settings)
    values = {
        name: {arm: settings[name] for arm, settings in by_arm.items() if name in settings}
        for name in names
    }
    # A lock holds these settings only for the arms that set them.
    for name in SAMPLING.keys() & values.keys():
        values[name] = {arm: values[name].get(arm, "unset") for arm in by_arm}
    if "edits" in values:
        values["edits"] = {arm: values["edits"].get(arm, "unset") for arm in values["view"]}
    return {name: each for name, each in values.items() if len(set(map(repr, each.values()))) > 1}


def difference_sentences(by_setting: Mapping[str, Mapping[str, object]]) -> Iterator[str]:
    for name, values in by_setting.items():
        arms_with: dict[str, list[str]] = {}
        for arm, value in values.items():
            arms_with.setdefault(repr(value), []).append(arm)
        parts = (f"{_spelled(values[a[0]])} in {listing(a, 'and')}" for a in arms_with.values())
        yield f"The arms differ in {name}: {'; '.join(parts)}."


def method(terms: Terms) -> Iterator[str]:
    if terms["design"] != "patches":
        yield "A command graded each cell, on a fresh copy of the fixture."
        return
    ways = _ways_of_grading(terms)
    if ways != {"checks"}:
        yield _BY_ANSWER
    if "checks" in ways:
        yield "Where a task has checks, an edit succeeds when it passes them all."
    if by_arm := settings_by_arm(terms["settings"]):
        yield from difference_sentences(differing(by_arm))
    else:
        yield "The arms differ only in the feedback on a seeded failure, or in having none."
    if len(rounds := _values(terms, "rounds")) == 1:
        yield f"A cell had at most {plural(rounds.pop(), 'round')}."
    if ways != {"checks"}:
        yield _COLLATERAL


def limits(terms: Terms) -> Iterator[str]:
    if terms["design"] != "patches":
        yield "Only the end state of a workspace was judged, and only by the grader's checks."
        return
    ways = _ways_of_grading(terms)
    if ways == {None}:
        yield "Each task has one right answer, so another sensible edit counts as wrong."
    elif ways != {"checks"}:
        yield "Where a task lists its right answers, another sensible edit counts as wrong."
    if "checks" in ways:
        yield "Checks judge only what they name. An edit that passes may still be badly written."
    if any("class" in task for task in terms["tasks"]):
        yield "The first failures were seeded, so nothing here says how often a model fails."
    if "rewrite" in _values(terms, "edit_format"):
        yield "A rewrite costs more the longer its document is, so short documents favour it."


def _ways_of_grading(terms: Terms) -> set[str | None]:
    return {task.get("gradedBy") for task in terms["tasks"]}


def _values(terms: Terms, name: str) -> set[Any]:
    by_arm, common = settings_by_arm(terms["settings"]), terms["settings"].get(name)
    return {by_arm.get(arm, {}).get(name, common) for arm in terms["arms"]}


def _spelled(value: object) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(str, value))}]"
    if value is None or isinstance(value, bool):
        return str(value).lower()
    text = str(value)
    return f"text {text[7:13]}" if text.startswith("sha256:") else printable(clip(text, 40))
