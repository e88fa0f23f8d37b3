"""This design's keys in study.toml, and the arms and cases that they describe."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from barkup.core.errors import BarkupError
from barkup.core.wording import quote, suggest
from barkup.editing.conversation import Settings
from barkup.editing.feedback import STYLES, Template
from barkup.formats import Grammar
from barkup.formats.files import read_bytes
from barkup.seeding.cases import Case, holds_cases, seed
from barkup.seeding.generate import generate_tasks
from barkup.seeding.matrix import Matrix
from barkup.seeding.rows import MOST_BYTES
from barkup.seeding.tasks import read_tasks
from barkup.study.design import Source, Task
from barkup.study.hashing import digest
from barkup.study.matrices import load_matrix
from barkup.study.patches.casefile import CaseFile, task_of
from barkup.study.patches.design import UNSEEDED, Patches
from barkup.study.schema import COUNT, TEXT, by_name, table

DEFAULT_MATRIX = "published"

_KEEP_HIDDEN = 'To keep them hidden, set show_rules = false and mode = "minimal".'
_SIZES = {"type": "array", "items": COUNT, "minItems": 2, "maxItems": 2}
SCHEMA = table(
    {
        "arms": {"type": "array", "items": TEXT, "minItems": 1, "uniqueItems": True},
        "templates": by_name(TEXT),
        "grammar": TEXT,
        "matrix": TEXT,
        "cases": TEXT,
        "generate": table(
            {"count": COUNT, "sizes": _SIZES, "seed": {"type": "integer"}},
            ["count", "sizes", "seed"],
        ),
        "view": {"enum": ["markup", "json"]},
        "mode": {"enum": ["minimal", "focused"]},
        "reader": {"enum": ["lenient", "strict"]},
        "rounds": COUNT,
        "show_rules": {"type": "boolean"},
    },
    ["arms"],
)


class _Corpus(NamedTuple):
    tasks: Sequence[Task]
    cases: Mapping[str, Case]
    hidden: bool
    """Whether any case has a hidden cause."""
    left_out: Sequence[tuple[str, str]] = ()
    """The tasks that could not be seeded, each with the reason."""
    sources: str | None = None


def load(source: Source) -> Patches:
    protocol = source.table
    settings = Settings(
        view=protocol.get("view", "markup"),
        mode=protocol.get("mode", "minimal"),
        rounds=protocol.get("rounds", 1),
        strict=protocol.get("reader") == "strict",
        show_rules=protocol.get("show_rules", True),
    )
    templates = protocol.get("templates", {})
    arms = {arm: replace(settings, feedback=_feedback(arm, templates)) for arm in protocol["arms"]}
    matrix = load_matrix(protocol.get("matrix", DEFAULT_MATRIX), source.folder)
    revealing = settings.show_rules or settings.mode != "minimal"
    if matrix.hidden and revealing:
        raise BarkupError(f"This matrix has hidden causes. {_KEEP_HIDDEN}")
    grammar = _grammar(source)
    corpus = _corpus(source, grammar, matrix)
    return Patches(
        tasks=corpus.tasks,
        arms=list(arms),
        rounds=settings.rounds,
        sources=corpus.sources,
        cases=corpus.cases,
        notes=list(_notes(corpus, revealing)),
        grammar=grammar,
        settings=arms,
        templates={arm: templates[arm] for arm in arms if arm in templates},
    )


def _notes(corpus: _Corpus, revealing: bool) -> Iterator[str]:
    for task, reason in corpus.left_out:
        yield f"Task {quote(task)} is left out, since it could not be seeded: {reason}"
    if corpus.hidden and revealing:
        yield f"Some cases have hidden causes, which these prompts may show. {_KEEP_HIDDEN}"


def _feedback(arm: str, templates: Mapping[str, str]) -> str | Template:
    built_in = [*STYLES, UNSEEDED]
    if arm in templates:
        if arm in built_in:
            raise BarkupError(f"templates.{arm}: That is a built-in arm. Choose another name.")
        try:
            return Template(templates[arm])
        except BarkupError as error:
            raise BarkupError(f"The template {quote(arm)}: {error}") from None
    if arm not in built_in:
        advice = suggest(arm, [*built_in, *templates])
        raise BarkupError(f"arms: {quote(arm)} is no feedback style or template. {advice}")
    return "structured" if arm == UNSEEDED else arm


def _grammar(source: Source) -> Grammar | None:
    """Cases on native documents need none."""
    if (name := source.table.get("grammar")) is None:
        return None
    beside = source.folder / name
    return Grammar.load(beside if beside.is_file() else name)


def _corpus(source: Source, grammar: Grammar | None, matrix: Matrix) -> _Corpus:
    if path := _cases_file(source):
        data = read_bytes(path, MOST_BYTES)
        if holds_cases(data):
            cases = CaseFile(data, str(path), grammar)
            return _Corpus(cases.tasks, cases, cases.hidden, sources=digest(data))
        tasks = read_tasks(data, str(path), grammar)
    elif grammar is None:
        raise BarkupError('To generate tasks, name a grammar, as in grammar = "page".')
    else:
        draw = source.table["generate"]
        count, sizes = draw["count"], tuple(draw["sizes"])
        tasks = generate_tasks(grammar, count=count, sizes=sizes, seed=draw["seed"], matrix=matrix)
    seeded, failures = seed(tasks, matrix)
    if failures and not seeded:
        task, reason = failures[0]
        raise BarkupError(f"No task could be seeded. The first, {quote(task)}: {reason}")
    by_id = {case.task.id: case for case in seeded}
    hidden = any(case.hidden_cause for case in seeded)
    return _Corpus(list(map(task_of, seeded)), by_id, hidden, failures)


def _cases_file(source: Source) -> Path | None:
    named, generated = "cases" in source.table, "generate" in source.table
    if (named and generated) or not (named or generated or source.cases):
        raise BarkupError('A study needs either cases = "FILE" or a [generate] table, not both.')
    return source.cases or (source.folder / source.table["cases"] if named else None)
