"""`study plan`: what a study would send, cost and be able to show. It calls no model."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from barkup.editing.messages import Message
from barkup.errors import BarkupError
from barkup.study.budget import Budget, estimate_tokens
from barkup.study.design import Design, Findings, Subject
from barkup.study.method import differing
from barkup.study.protocol import Study
from barkup.study.report.prose.sensitivity import count_units, design_sensitivity
from barkup.study.report.stats import pairs_needed
from barkup.study.storage.events import count_characters
from barkup.study.subjects import ANY_MODEL, CONTROLS, Samplings, in_each_arm, sampling_for
from barkup.text.wording import plural, quote, suggest

_CHARACTERS_A_DENSE_TOKEN = 2.5
"""Markup takes more tokens than prose of the same length."""


@dataclass(frozen=True)
class Estimate:
    """The least and the most that one chat model could use and cost.

    The least is the first-round prompts alone, and the most is every round at its longest.
    """

    model: str
    input_tokens: tuple[int, int]
    output_tokens: tuple[int, int]
    cost: tuple[float, float] | None


@dataclass(frozen=True)
class Forecast:
    """All that `study plan` reports."""

    study: Study
    models: Sequence[str]
    """The models that were named. With none, the counts are for one model."""
    cells: int
    task: str
    messages: Mapping[str, Sequence[Message]]
    """The opening messages of `task`, by arm."""
    characters: Mapping[str, int]
    """The length of all the opening messages that one model would be sent, by arm."""
    estimates: Sequence[Estimate]
    findings: Findings
    sensitivity: Sequence[str]
    differences: Mapping[str, Mapping[str, object]]
    """For each setting in which the arms differ, its value by arm."""
    longest_answers: Mapping[str, int]
    """The length of each arm's longest right reply, where the right replies are known."""

    def to_dict(self) -> dict[str, Any]:
        design = self.study.design
        estimates = [
            {
                "model": each.model,
                "inputTokens": each.input_tokens,
                "outputTokens": each.output_tokens,
                "cost": each.cost,
            }
            for each in self.estimates
        ]
        return {
            "title": self.study.title,
            "tasks": len(design.tasks),
            "arms": design.arms,
            "draws": self.study.draws,
            "rounds": design.rounds,
            "models": self.models,
            "cells": self.cells,
            "characters": self.characters,
            "estimates": estimates,
            "findings": self.findings.lines,
            "faults": self.findings.faults,
            "sensitivity": self.sensitivity,
            "differences": self.differences,
            "longestAnswers": self.longest_answers,
            "task": self.task,
            "messages": self.messages,
        }


def forecast(
    study: Study,
    subjects: Sequence[Subject],
    budget: Budget,
    sampling: Mapping[str, object],
    task: str | None = None,
) -> Forecast:
    design = study.design
    names = [each.id for each in design.tasks]
    if task is not None and task not in names:
        raise BarkupError(f"There is no task {quote(task)}. {suggest(task, names)}")
    for subject in subjects:
        design.subject_fingerprint(subject)
    characters = {
        arm: study.draws * sum(count_characters(design.messages(name, arm)) for name in names)
        for arm in design.arms
    }
    chat = [each.name for each in subjects if each.kind == "chat"]
    if not subjects and design.takes_chat:
        chat = [ANY_MODEL]
    shown, models = task or names[0], [subject.name for subject in subjects]
    findings, longest = design.findings(), longest_answers(design)
    by_model = {model: sampling_for(model, study.table, sampling) for model in chat}
    samplings = in_each_arm(by_model, design)
    return Forecast(
        study,
        models=models,
        cells=study.count_cells(max(1, len(subjects))),
        task=shown,
        messages={arm: design.messages(shown, arm) for arm in design.arms},
        characters=characters,
        estimates=[_estimate(study, m, sum(characters.values()), budget, samplings) for m in chat],
        findings=replace(
            findings, lines=[*findings.lines, *design.cautions(), *no_room(longest, samplings)]
        ),
        sensitivity=[
            *too_few_clusters(study),
            *_sensitivity(study, models),
            *out_of_reach(study, models),
        ],
        differences=differing(design.arm_settings()),
        longest_answers=longest,
    )


def longest_answers(design: Design) -> dict[str, int]:
    lengths = {
        arm: max(len(design.answer(task.id, arm) or "") for task in design.tasks)
        for arm in design.arms
    }
    return {arm: length for arm, length in lengths.items() if length}


def no_room(longest: Mapping[str, int], samplings: Samplings) -> Iterator[str]:
    """Warn of each arm in which the token limit could cut off a right reply."""
    for arm, characters in longest.items():
        limits = [each.max_tokens for (_, name), each in samplings.items() if name == arm]
        needed = math.ceil(characters / _CHARACTERS_A_DENSE_TOKEN)
        if limits and needed > min(limits):
            yield (
                f"A right reply in arm {quote(arm)} may take {needed:,} tokens, and the limit is "
                f"{min(limits):,}. Raise max_tokens, or the limit may be what you measure."
            )


def _estimate(
    study: Study, model: str, characters: int, budget: Budget, samplings: Samplings
) -> Estimate:
    design, rounds = study.design, study.design.rounds
    one_round = sum(samplings[model, arm].max_tokens for arm in design.arms)
    one_round *= len(design.tasks) * study.draws
    opening = estimate_tokens(characters)
    resent_replies = one_round * rounds * (rounds - 1) // 2
    most_sent, most_received = rounds * opening + resent_replies, rounds * one_round
    price = budget.prices.get(model)
    cost = (price.of(opening, 0), price.of(most_sent, most_received)) if price else None
    return Estimate(model, (opening, most_sent), (0, most_received), cost)


def _sensitivity(study: Study, models: Collection[str]) -> list[str]:
    design, real = study.design, sum(model not in CONTROLS for model in models)
    return design_sensitivity(
        design.tasks, study.plan, arms=design.arms, models=real, draws=study.draws
    )


def too_few_clusters(study: Study) -> Iterator[str]:
    """Warn if the tasks come from so few documents that no test could reject."""
    tasks, needed = study.design.tasks, pairs_needed(study.plan.alpha)
    clusters = count_units(tasks)
    if clusters < min(needed, len(tasks)) and not study.plan.descriptive:
        unit = "document" if all(task.format for task in tasks) else "cluster"
        yield (
            f"Too few {unit}s: the {len(tasks):,} tasks come from {plural(clusters, unit)}, and it "
            f"takes at least {needed} to show any difference. More tasks on the same {unit}s will "
            "not help."
        )


def out_of_reach(study: Study, models: Collection[str]) -> Iterator[str]:
    """The parts of the analysis plan that these tasks and models, if any, could not fulfil."""
    gate, real = study.plan.gate, sum(model not in CONTROLS for model in models)
    if gate and gate.models and gate.models > (real if models else 1):
        needed = f"The gate must hold on {plural(gate.models, 'real model')}"
        yield f"{needed}, so with {real} it cannot pass." if models else f"{needed}."
    if models and not study.plan.descriptive:
        predicted = {rule.model for rule in study.plan.predictions}
        for name in study.plan.named_models(study.design.arms):
            if name not in models and name not in predicted:
                yield f"The analysis names {quote(name)}, which is not among the models."
    classes = {task.fault_class for task in study.design.tasks}
    for rule in study.plan.predictions:
        unsettled = f"The prediction {quote(rule.claim)} cannot be settled"
        if rule.fault_class and rule.fault_class not in classes:
            yield f"{unsettled}: no task has the class {quote(rule.fault_class)}."
        if rule.model and models and rule.model not in models:
            yield f"{unsettled}: {quote(rule.model)} is not among the models."
