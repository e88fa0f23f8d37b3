"""The keys of study.toml for a study of patches, and loading the study that they describe."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import combinations

from barkup.errors import BarkupError
from barkup.formats import Grammar
from barkup.seeding.matrix import load_matrix
from barkup.study.design import Source
from barkup.study.own_code import OwnCheck
from barkup.study.patches import requests
from barkup.study.patches.arms import KEYS, TOP_LEVEL_KEYS, Arm, misleading_names, read_arms
from barkup.study.patches.corpus import Corpus, read_corpus
from barkup.study.patches.design import Patches
from barkup.study.schema import COUNT, TEXT, by_name, list_of, pair_of, table
from barkup.text.wording import quote

DEFAULT_MATRIX = "published"

_KEEP_HIDDEN = 'To keep them hidden, set show_rules = false and mode = "minimal".'
_ARM = {"if": {"type": "string"}, "then": TEXT, "else": table({"name": TEXT, **KEYS}, ["name"])}
SCHEMA = table(
    {
        "arms": list_of(_ARM, 1),
        "settings": table(KEYS),
        "templates": by_name(TEXT),
        "grammar": TEXT,
        "matrix": TEXT,
        "cases": TEXT,
        "documents": TEXT,
        "requests": requests.SCHEMA,
        "generate": table(
            {"count": COUNT, "sizes": pair_of(COUNT), "seed": {"type": "integer"}},
            ["count", "sizes", "seed"],
        ),
        **{key: KEYS[key] for key in TOP_LEVEL_KEYS},
    },
    ["arms"],
)


def load(source: Source) -> Patches:
    protocol = source.table
    arms = read_arms(protocol, source.folder)
    seeded = any(arm.seeded for arm in arms.values())
    matrix = load_matrix(protocol.get("matrix", DEFAULT_MATRIX), source.folder)
    revealing = any(_reveals(arm) for arm in arms.values() if arm.seeded)
    if matrix.hidden and revealing:
        raise BarkupError(f"This matrix has hidden causes. {_KEEP_HIDDEN}")
    grammar = _grammar(source)
    corpus = read_corpus(source, grammar, matrix, seeded=seeded)
    return Patches(
        tasks=corpus.tasks if seeded else [replace(t, fault_class=None) for t in corpus.tasks],
        arms=list(arms),
        rounds=max(arm.settings.rounds for arm in arms.values()),
        arm_sampling={name: arm.sampling for name, arm in arms.items()},
        sources=corpus.sources,
        cases=corpus.cases,
        notes=[
            *_corpus_notes(corpus, seeded, revealing),
            *_arm_notes(arms),
            *misleading_names(protocol, arms),
            *source.notes,
        ],
        grammar=grammar,
        by_name=arms,
        own_checks={name: OwnCheck(name, source.folder) for name in sorted(corpus.functions)},
    )


def _reveals(arm: Arm) -> bool:
    return arm.settings.show_rules or arm.settings.mode != "minimal" or not arm.focus


def _corpus_notes(corpus: Corpus, seeded: bool, revealing: bool) -> Iterator[str]:
    yield from corpus.notes
    for task, reason in corpus.left_out:
        verb = "seeded" if seeded else "used"
        yield f"Task {quote(task)} is left out, since it could not be {verb}: {reason}"
    if corpus.hidden and revealing:
        yield f"Some cases have hidden causes, which these prompts may show. {_KEEP_HIDDEN}"


def _arm_notes(arms: Mapping[str, Arm]) -> Iterator[str]:
    for (first, one), (second, other) in combinations(arms.items(), 2):
        pair = f"The arms {quote(first)} and {quote(second)}"
        ours, theirs = one.terms(), other.terms()
        differ = {key for key in {*ours, *theirs} if ours.get(key) != theirs.get(key)}
        if one.like_fault != other.like_fault:
            differ.add("edits")
        if not differ:
            yield f"{pair} are the same, so any difference between them is chance."
        elif differ <= {"feedback", "template"} and not one.seeded and one.settings.rounds == 1:
            yield f"{pair} differ only in feedback, and send none. Set seeded, or more rounds."


def _grammar(source: Source) -> Grammar | None:
    """Load the grammar that the study names, if any. Cases that hold whole files need none."""
    if (name := source.table.get("grammar")) is None:
        return None
    beside = source.folder / name
    return Grammar.load(beside if beside.is_file() else name)
