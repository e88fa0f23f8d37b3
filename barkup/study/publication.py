"""`study publish`: export a report with only its public fields, and keep its corrections."""

import json
import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from barkup import __version__
from barkup.errors import BarkupError
from barkup.models.providers import PROVIDERS
from barkup.study.exports import FORMS
from barkup.study.hashing import digest
from barkup.study.report.build import Report, build_report
from barkup.study.report.cells import Cell
from barkup.study.results import Results, read_results
from barkup.study.storage.folder import now, read_file, save_text, sole_use
from barkup.study.subjects import CONTROLS
from barkup.text.encoding import decode

HISTORY_FILE = "history.json"
FORMAT = "barkup-publication"
VERSION = 1

FILES = {
    "report.json": "json",
    "report.html": "html",
    "report.md": "markdown",
    "cells.csv": "csv",
    "forest.svg": "plot",
}
PUBLIC_FIELDS = (
    *("task", "arm", "draw", "status", "outcome", "fault_class", "cluster", "null_task"),
    *("first_outcome", "rounds", "order", "cut_off", "characters", "retry_characters"),
    *("input_tokens", "output_tokens", "cost", "seconds", "checks", "citations"),
    *("seeded", "collateral", "conduct", "critical_failures"),
    *("kind", "format", "size", "numbers"),
)
_MODEL_NAME = re.compile(rf"\b(?:{'|'.join(PROVIDERS)}|agent):[\w./:@+-]*\w")
_WITHHELD_REASON = "The reason is withheld, since it may quote a provider."


@dataclass(frozen=True)
class Publication:
    edition: int
    changed: bool
    aliases: Mapping[str, str]


def publish(
    folder: Path,
    target: Path,
    *,
    anonymise: bool = False,
    transcripts: bool = False,
    correction: str | None = None,
) -> Publication:
    """Export a run. An edition that differs from the last needs a `correction` that says why."""
    if anonymise and transcripts:
        raise BarkupError("A transcript can give its model away, so it cannot be anonymised.")
    results = read_results(folder)
    aliases = _aliases(results) if anonymise else {}
    public = _public(results, aliases, transcripts)
    content = digest(repr(public))
    if target.resolve() == folder.resolve():
        raise BarkupError("Publish into a folder of its own: the run's holds what is withheld.")
    with sole_use(target):
        editions = _read_editions(target)
        if anonymise and not all(edition.get("anonymised") for edition in editions):
            raise BarkupError(f"The history in {target} names the models. Use a new folder.")
        changed = not editions or editions[-1]["content"] != content
        if changed:
            if editions and not correction and _only_barkup_changed(editions[-1], public):
                correction = f"Rebuilt from the same run by barkup {__version__}."
            reason = _renamer(aliases)(_checked(correction, editions, target))
            editions.append({**_edition(public, content, reason), "anonymised": anonymise})
        _write(target, _report(public, editions), editions)
    return Publication(len(editions), changed, aliases)


def _aliases(results: Results) -> dict[str, str]:
    """Give each model an alias, even one that only an amendment or the plan names."""
    names = [cell.model for cell in results.cells]
    names += results.plan.named_models({cell.arm for cell in results.cells})
    names += results.run.sampling
    names += _MODEL_NAME.findall(" ".join(results.run.notes))
    models = dict.fromkeys(name for name in names if name not in CONTROLS)
    return {model: f"model-{number}" for number, model in enumerate(models, 1)}


def _public(results: Results, aliases: Mapping[str, str], transcripts: bool) -> Results:
    rename = _renamer(aliases)
    # A cost beside its tokens is a price, and a price names a model.
    fields = [name for name in PUBLIC_FIELDS if not (aliases and name == "cost")]
    fields += ["request", "transcript", "differences", "answer", "diff"] if transcripts else []

    def public_cell(cell: Cell) -> Cell:
        ours = cell.status in ("excluded", "missing", "superseded")
        return Cell(
            model=aliases.get(cell.model, cell.model),
            reason=cell.reason and (rename(cell.reason) if ours else _WITHHELD_REASON),
            **{name: getattr(cell, name) for name in fields},
        )

    run = results.run
    withheld = [] if transcripts else ["Transcripts and other raw output are withheld."]
    withheld += ["The models' names and costs are withheld."] if aliases else []
    notes = [*map(rename, run.notes), *withheld]
    return Results(
        list(map(public_cell, results.cells)),
        results.plan.renamed(rename),
        replace(
            run,
            title=rename(run.title),
            question=rename(run.question),
            notes=notes,
            sampling={aliases.get(model, model): each for model, each in run.sampling.items()},
            method=list(map(rename, run.method)),
        ),
    )


def _renamer(aliases: Mapping[str, str]) -> Callable[[str], str]:
    """Make a function that replaces models' names in prose, with or without their prefixes."""
    spellings = {
        spelling.lower(): alias
        for model, alias in aliases.items()
        for spelling in (model, model.partition(":")[2], model.rpartition("/")[2])
        if spelling
    }
    if not spellings:
        return str
    choices = "|".join(map(re.escape, sorted(spellings, key=len, reverse=True)))
    pattern = re.compile(rf"(?<![^\W_])(?:{choices})(?![^\W_])", re.IGNORECASE)
    return lambda text: pattern.sub(lambda match: spellings.get(match[0].lower(), "a model"), text)


def _read_editions(target: Path) -> list[dict[str, object]]:
    path = target / HISTORY_FILE
    if not path.exists():
        if any(not entry.name.startswith(".") for entry in target.iterdir()):
            raise BarkupError(f"{target} holds other files. Publish into a new or empty folder.")
        return []
    try:
        data = json.loads(decode(read_file(path)))
        if (data["format"], data["version"]) != (FORMAT, VERSION):
            raise ValueError(data["version"])
        needed = ("at", "correction", "content")
        return [each | {key: str(each[key]) for key in needed} for each in data["editions"]]
    except (ValueError, LookupError, TypeError, RecursionError):
        raise BarkupError(f"{path} is damaged, or needs a newer barkup.") from None


def _only_barkup_changed(last: Mapping[str, object], public: Results) -> bool:
    """Whether this is the last edition's run, which another version of barkup words anew."""
    same_run = public.run.lock_digest, Counter(cell.status for cell in public.cells)
    return (
        last.get("barkup") != __version__ and (last.get("lock"), last.get("statuses")) == same_run
    )


def _checked(correction: str | None, editions: Sequence[object], target: Path) -> str:
    reason = (correction or "").strip()
    if editions and not reason:
        raise BarkupError(
            f"This differs from what is published in {target}. Say why, with --correction REASON."
        )
    if reason and not editions:
        raise BarkupError(f"Nothing is published in {target} yet, so there is nothing to correct.")
    return reason


def _edition(public: Results, content: str, correction: str) -> dict[str, object]:
    """Describe an edition, with its summary, so that a reader can see what a correction changed."""
    report = build_report(public.cells, public.plan, public.run)
    return {
        "at": now(),
        "barkup": __version__,
        "correction": correction,
        "content": content,
        "lock": public.run.lock_digest,
        "statuses": dict(report.statuses),
        "summary": list(report.summary),
    }


def _report(public: Results, editions: Sequence[Mapping[str, Any]]) -> Report:
    corrections = [f"Corrected on {each['at'][:10]}: {each['correction']}" for each in editions[1:]]
    run = replace(public.run, notes=[*public.run.notes, *corrections])
    return build_report(public.cells, public.plan, run)


def _write(target: Path, report: Report, editions: Sequence[object]) -> None:
    history = {"format": FORMAT, "version": VERSION, "editions": editions}
    files = {HISTORY_FILE: json.dumps(history, indent=1) + "\n"}
    files |= {name: FORMS[form](report) for name, form in FILES.items()}
    for name, text in files.items():
        save_text(target / name, text)
