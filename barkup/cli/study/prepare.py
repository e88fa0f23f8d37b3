"""The commands for before a run: list, new, plan and power."""

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, BadParameter, Option

from barkup.cli.options import AsJson
from barkup.cli.output import show, show_json, tell
from barkup.cli.study import shared
from barkup.cli.study.shared import given
from barkup.errors import BarkupError
from barkup.text.wording import listing, plural, quote

if TYPE_CHECKING:
    from barkup.editing.messages import Message
    from barkup.study.forecast import Estimate, Forecast


def list_(as_json: AsJson = False) -> None:
    """List the shipped studies."""
    from barkup.study.catalogue import list_studies

    studies = list_studies()
    if as_json:
        return show_json({"studies": studies})
    width = max((len(study["name"]) for study in studies), default=0)
    return show(*(f"{s['name']:{width}}  {s['question'] or s['title']}" for s in studies))


def new(
    folder: Annotated[Path, Argument(metavar="FOLDER", help="Where the new study goes.")],
    source: Annotated[
        str | None, Option("--from", metavar="STUDY", help="The study to copy, exactly.")
    ] = None,
) -> None:
    """Start a study of your own, as a copy of another: by default, of feedback-arms."""
    from barkup.study.catalogue import copy_study

    tell(f"Edit {copy_study(source, folder)}, then check it with: barkup study plan {folder}")


def plan(
    name: shared.StudyName,
    models: shared.Models = None,
    cases: shared.Cases = None,
    task: Annotated[
        str | None, Option(metavar="ID", help="Show this task's messages, not the first's.")
    ] = None,
    max_tokens: shared.MaxTokens = None,
    prices: shared.Prices = None,
    as_json: AsJson = False,
) -> None:
    """Show what a study would send, cost and be able to detect. No model is called."""
    from barkup.study.budget import Budget
    from barkup.study.forecast import forecast
    from barkup.study.protocol import load_study
    from barkup.study.storage.terms import refuse_faults
    from barkup.study.subjects import subjects_named

    study = load_study(name, cases=cases)
    budget = Budget.of(study.table, prices=prices or ())
    ahead = forecast(
        study, subjects_named(models or ()), budget, given(max_tokens=max_tokens), task
    )
    if as_json:
        show_json(ahead.to_dict())
    else:
        show(*_plan_lines(ahead))
    refuse_faults(ahead.findings)


def _plan_lines(ahead: "Forecast") -> Iterator[str]:
    from barkup.study.method import difference_sentences

    study, design = ahead.study, ahead.study.design
    yield from filter(None, (study.title, study.table.get("question")))
    yield from _heading(f"The messages of task {quote(ahead.task)}")
    yield from _message_lines(ahead.messages)
    if ahead.differences:
        yield from _heading("Where the arms differ")
        yield from difference_sentences(ahead.differences)
    yield from _heading("Size and cost")
    factors = [plural(len(design.tasks), "task"), plural(len(design.arms), "arm")]
    factors += [plural(study.draws, "draw"), plural(len(ahead.models) or 1, "model")]
    yield f"{' x '.join(factors)} = {plural(ahead.cells, 'cell')}."
    yield f"A cell has at most {plural(design.rounds, 'round')}."
    by_arm = listing((f"{n:,} in {arm}" for arm, n in ahead.characters.items()), "and")
    characters = plural(sum(ahead.characters.values()), "character")
    yield f"Opening messages, for each model: {characters} ({by_arm})."
    if len(set(ahead.longest_answers.values())) > 1:
        by_arm = listing((f"{n:,} in {arm}" for arm, n in ahead.longest_answers.items()), "and")
        yield f"The longest right reply, in characters: {by_arm}."
    yield from map(_estimate_line, ahead.estimates)
    yield from ahead.findings.lines
    yield from _heading("What this size can detect")
    yield from ahead.sensitivity


def _heading(text: str) -> list[str]:
    return ["", text, "=" * len(text)]


def _message_lines(by_arm: Mapping[str, Sequence["Message"]]) -> Iterator[str]:
    """Show the messages that all arms share once, and then what each arm adds."""
    common = []
    for message, *in_other_arms in zip(*by_arm.values(), strict=False):
        if any(other != message for other in in_other_arms):
            break
        common.append(message)
    parts = [("every arm", common)]
    parts += [(f"arm {arm}", list(messages[len(common) :])) for arm, messages in by_arm.items()]
    for whose, messages in parts:
        for message in messages:
            yield from ("", f"--- {whose}: {message['role']} ---", message["content"])
        if common and not messages:
            yield from ("", f"--- {whose}: nothing more ---")


def _estimate_line(estimate: "Estimate") -> str:
    low, high = estimate.input_tokens
    sent = f"{low:,}" if low == high else f"{low:,} to {high:,}"
    _, most_out = estimate.output_tokens
    tokens = f"about {sent} tokens in and at most {most_out:,} out"
    if estimate.cost is None:
        return f"Estimate for {estimate.model}: {tokens}. For its cost, give --model and --price."
    least, most = estimate.cost
    return f"Estimate for {estimate.model}: {tokens}, at a cost of {least:.3g} to {most:,.2f}."


def _share(text: str | float) -> float:
    try:
        spelled = str(text).strip()
        return float(Fraction(spelled.removesuffix("%")) / (100 if spelled.endswith("%") else 1))
    except (ValueError, ZeroDivisionError, OverflowError):
        raise BadParameter("Write a share as 0.1, 10% or 3/45.") from None


def _share_option(*names: str, help: str) -> object:
    return Option(*names, parser=_share, metavar="SHARE", help=help)


def power(
    first_only: Annotated[
        float | None, _share_option(help="The tasks that only the better arm gets right.")
    ] = None,
    second_only: Annotated[
        float, _share_option(help="The tasks that only the other arm gets right.")
    ] = 0.0,
    tasks: Annotated[
        int | None, Option(metavar="N", help="Also judge a study of this size.")
    ] = None,
    target: Annotated[float, _share_option("--power", help="The power to reach.")] = 0.8,
    alpha: Annotated[float, _share_option(help="The test's level.")] = 0.05,
    margin: Annotated[float, _share_option(help="The margin of equivalence.")] = 0.05,
    as_json: AsJson = False,
    clusters: Annotated[
        int | None, Option(metavar="N", help="The documents or facts that --tasks come from.")
    ] = None,
) -> None:
    """Say how many tasks an effect needs.

    With --tasks, it also says what a study of that size can detect.

    Example: barkup study power --first-only 3/45 --tasks 45
    """
    from barkup.study.report import power as exact
    from barkup.study.report.prose.sensitivity import sensitivity

    if first_only is None and tasks is None:
        raise BarkupError("Give the effect to look for with --first-only, or a size with --tasks.")
    if clusters is not None and (tasks is None or first_only is None):
        raise BarkupError("--clusters needs --tasks and --first-only.")
    answer: dict[str, Any] = {}
    lines = []
    if first_only is not None:
        answer["tasksNeeded"] = needed = exact.tasks_needed(first_only, second_only, target, alpha)
        lines.append(f"{100 * target:g}% power at alpha {alpha:g} needs {plural(needed, 'task')}.")
    if first_only is not None and tasks is not None and clusters is not None:
        low, high = exact.clustered_power(tasks, clusters, first_only, second_only, alpha)
        answer["power"], answer["powerAtMost"] = low, high
        lines.append(
            f"With {plural(tasks, 'task')} in {plural(clusters, 'cluster')}, the power is "
            f"{low:.1%} if a cluster's tasks stand or fall together, and at most {high:.1%}."
        )
        lines.append("Each cluster counts as one task in what follows.")
    elif first_only is not None and tasks is not None:
        answer["power"] = chance = exact.power(tasks, first_only, second_only, alpha)
        lines.append(f"With {plural(tasks, 'task')}, the power is {chance:.1%}.")
    if tasks is not None:
        answer["sensitivity"] = sensitivity(clusters or tasks, alpha, margin)
        lines += answer["sensitivity"]
    if as_json:
        show_json(answer)
    else:
        show(*lines)
