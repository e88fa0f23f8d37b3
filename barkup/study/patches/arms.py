"""Reading a study's arms. An arm is one way of asking a model, and can set any of `Settings`."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, fields, replace
from itertools import combinations
from pathlib import Path
from types import UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

from barkup.editing.feedback import STYLES, Template
from barkup.editing.settings import Edits, Settings
from barkup.errors import BarkupError
from barkup.formats.files import read_bytes
from barkup.seeding.cases import Case
from barkup.seeding.replies import unquoted_id
from barkup.study.patches.edits import PATCH, TEXT_FORMATS
from barkup.study.schema import COUNT, FLAG, SAMPLING, TEXT, list_of, table
from barkup.text.encoding import decode
from barkup.text.wording import listing, plural, quote, suggest

Table = Mapping[str, Any]

DEFAULT, UNSEEDED = "default", "unseeded"
TOP_LEVEL_KEYS = ("view", "mode", "reader", "rounds", "show_rules")
"""The keys of `[settings]` that may also stand at the top of study.toml."""

_SCALARS: dict[object, Table] = {bool: FLAG, int: COUNT, float: {"type": "number"}, str: TEXT}
_TEXTS = ("system", "instructions")
_OF_EVERY_FORMAT = {
    "edit_format",
    "seeded",
    "feedback",
    "rounds",
    "show_rules",
    "sampling",
    *_TEXTS,
}


def _schemas(hint: object) -> Iterator[Table]:
    """Give a JSON Schema for each form of a Python type that TOML can write."""
    origin, arguments = get_origin(hint), get_args(hint)
    if origin in (Union, UnionType):
        yield from (schema for each in arguments for schema in _schemas(each))
    elif origin is Literal:
        yield {"enum": list(arguments)}
    elif isinstance(origin, type) and hasattr(origin, "__iter__"):
        yield from map(list_of, _schemas(arguments[0]))
    elif hint in _SCALARS:
        yield _SCALARS[hint]


def _settings_keys() -> Iterator[tuple[str, Table]]:
    for name, hint in get_type_hints(Settings).items():
        if forms := list(_schemas(hint)):
            yield name, forms[0] if len(forms) == 1 else {"anyOf": forms}


KEYS: dict[str, Table] = {
    **dict(_settings_keys()),
    "reader": {"enum": ["lenient", "strict"]},
    "edit_format": {"enum": [PATCH, *TEXT_FORMATS]},
    "seeded": FLAG,
    "focus": FLAG,
    "sampling": table(SAMPLING),
    **{key: TEXT for name in _TEXTS for key in (name, f"{name}_file")},
}


@dataclass(frozen=True)
class Arm:
    """One way of asking a model: the loop's settings, and those that only a study has."""

    settings: Settings
    feedback: str
    """The name of a feedback style or template."""
    edit_format: str = PATCH
    seeded: bool = False
    focus: bool = True
    """Whether the view shows the nodes that the task names, in place of the loop's own choice."""
    system: str | None = None
    instructions: str | None = None
    sampling: Table = field(default_factory=dict)
    like_fault: bool = False
    """Whether an arm that sets no `edits` asks for the kind of edit that a case's fault is in."""

    def settings_for(self, case: Case) -> Settings:
        """Settle the loop's settings for one case."""
        edits = self.settings.edits or (case.edits if self.like_fault else None)
        if edits is None and case.task.document.format.has_text and unquoted_id(case.task):
            edits = "anchored"
        return _with_fixed_schema(
            replace(self.settings, edits=edits).for_document(case.task.document)
        )

    def terms(self) -> dict[str, object]:
        """List the settings that apply to this arm's edit format, as JSON data."""
        own = {
            each.name: getattr(self, each.name) for each in fields(self) if each.name != "settings"
        }
        settings = _with_fixed_schema(self.settings)
        every = {each.name: getattr(settings, each.name) for each in fields(Settings)} | own
        del every["like_fault"], every["sampling"]
        if settings.edits is None:
            del every["edits"]  # Older locks have no such key, and their runs must still resume.
        if isinstance(self.settings.feedback, Template):
            every["template"] = self.settings.feedback.text
        kept = every if self.edit_format == PATCH else {*_OF_EVERY_FORMAT, "template"}
        terms = {name: _plain(value) for name, value in every.items() if name in kept}
        return {**terms, **self.sampling}


def read_arms(protocol: Table, folder: Path) -> dict[str, Arm]:
    """Read the arms. A bare name is a shorthand, and a table gets only the keys that it has."""
    templates = protocol.get("templates", {})
    common = _normal({key: protocol[key] for key in TOP_LEVEL_KEYS if key in protocol}, folder)
    common |= _normal(protocol.get("settings", {}), folder)
    defaults: dict[str, object] = {"rounds": 1}
    implied = _implied_by_name(templates, common.get("seeded", True))
    keys: dict[str, Table] = {}
    for entry in protocol["arms"]:
        name = entry if isinstance(entry, str) else entry["name"]
        if name in keys:
            raise BarkupError(f"arms: {quote(name)} is declared more than once.")
        if name in templates and name in (*STYLES, UNSEEDED):
            raise BarkupError(f"templates.{name}: That is a built-in arm. Choose another name.")
        if name == entry and name not in implied:
            advice = suggest(name, implied)
            raise BarkupError(f"arms: {quote(name)} is no style, template or edit format. {advice}")
        with _naming(name):
            own = implied[name] if name == entry else _normal(entry, folder)
            sampling = {**common.get("sampling", {}), **own.get("sampling", {})}
            keys[name] = {**common, **own, "sampling": sampling}
            _check_format(keys[name], own)
    # A seeded patch names nodes, so the view must show them. Otherwise no arm gets that help.
    only_patches = all(each.get("edit_format", PATCH) == PATCH for each in keys.values())
    seeded = any(each.get("seeded") for each in keys.values())
    defaults["focus"] = only_patches and seeded
    arms = {}
    for name, given in keys.items():
        with _naming(name):
            like_fault = seeded and not (name == DEFAULT and name in protocol["arms"])
            arms[name] = _arm({**defaults, **given, "like_fault": like_fault}, templates)
    return arms


def misleading_names(protocol: Table, arms: Mapping[str, Arm]) -> Iterator[str]:
    """Point out each table that is named like a shorthand, and lacks what that stands for."""
    seeded = protocol.get("settings", {}).get("seeded", True)
    implied = _implied_by_name(protocol.get("templates", {}), seeded)
    for entry in protocol["arms"]:
        if isinstance(entry, str):
            continue
        name, terms = entry["name"], arms[entry["name"]].terms()
        unsaid = [
            f"{key} = {quote(value)}"
            for key, value in implied.get(name, {}).items()
            if key not in entry and terms.get(key) != value
        ]
        if unsaid:
            yield (
                f"The arm {quote(name)} is a table, so its name sets nothing. Only the bare name "
                f"stands for {listing(unsaid, 'and')}."
            )


def unsaid_differences(arms: Mapping[str, Arm], cases: Sequence[Case]) -> Iterator[str]:
    """Warn of arms that on these cases differ in more than their keys say, or in nothing."""
    for (first, one), (second, other) in combinations(arms.items(), 2):
        pair = f"The arms {quote(first)} and {quote(second)}"
        settled = [(one.settings_for(case), other.settings_for(case)) for case in cases]
        unlike = sum(ours.edits != theirs.edits for ours, theirs in settled)
        if unlike and not (one.settings.edits or other.settings.edits):
            yield (
                f"{pair} also differ in edits: on {plural(unlike, 'task')}, one is asked for "
                "blocks and the other for a patch by id. Set edits in both."
            )
        is_same = all(
            replace(one, settings=ours) == replace(other, settings=theirs)
            for ours, theirs in settled
        )
        if is_same and one.terms() != other.terms():
            yield f"{pair} come to the same on these documents, so any difference is chance."


@contextmanager
def _naming(arm: str) -> Iterator[None]:
    try:
        yield
    except BarkupError as error:
        raise BarkupError(f"The arm {quote(arm)}: {error}") from None


def _implied_by_name(templates: Table, seeded: bool) -> dict[str, Table]:
    """Give the keys that each bare name of an arm stands for."""
    return {
        DEFAULT: {},
        **{name: {"edits": name} for name in get_args(Edits)},
        **{name: {"edit_format": name} for name in (PATCH, *TEXT_FORMATS)},
        **{name: {"feedback": name, "seeded": seeded} for name in (*STYLES, *templates)},
        UNSEEDED: {"seeded": False},
    }


def _check_format(given: Table, own: Table) -> None:
    if (edit_format := given.get("edit_format", PATCH)) == PATCH:
        return
    if given.get("seeded"):
        raise BarkupError("Only barkup's own edits can be seeded. Give it seeded = false.")
    if stray := [key for key in own if key not in {"name", *_OF_EVERY_FORMAT}]:
        raise BarkupError(
            f"{stray[0]} is for barkup's own edits, and not for {quote(edit_format)}."
        )


def _arm(given: Table, templates: Table) -> Arm:
    ours = {each.name: given[each.name] for each in fields(Arm) if each.name in given}
    chosen: dict[str, Any] = {
        each.name: tuple(value) if isinstance(value := given[each.name], list) else value
        for each in fields(Settings)
        if each.name in given and each.name not in ours
    }
    settings = Settings(**chosen)
    if isinstance(settings.structured, str) and settings.edits is None:
        settings = replace(settings, edits="anchored")
    feedback = ours["feedback"] = given.get("feedback", settings.feedback)
    if feedback not in (known := [*STYLES, *templates]):
        advice = suggest(feedback, known)
        raise BarkupError(f"{quote(feedback)} is no feedback style or template. {advice}")
    worded = Template(templates[feedback]) if feedback in templates else feedback
    return Arm(replace(settings, feedback=worded), **ours)


def _with_fixed_schema(settings: Settings) -> Settings:
    """Fix how a reply's schema is sent.

    Left to itself, the loop would drop a schema that the server refuses, and a study must send what
    its lock says.
    """
    send_as = settings.send_as
    return replace(settings, structured="output" if send_as == "auto" else send_as or False)


def _normal(keys: Table, folder: Path) -> dict[str, Any]:
    """Copy an arm's keys, with `reader` turned into `strict` and each named file into its text."""
    normal = dict(keys)
    if "reader" in normal:
        normal["strict"] = normal.pop("reader") == "strict"
    for key in _TEXTS:
        if (name := normal.pop(f"{key}_file", None)) is not None:
            if key in normal:
                raise BarkupError(f"Give {key} or {key}_file, not both.")
            normal[key] = re.sub(r"\r\n?", "\n", decode(read_bytes(folder / name)))
        if key in normal:
            normal[key] = normal[key].strip()
            if not normal[key]:
                raise BarkupError(f"{key} is empty.")
    return normal


def _plain(value: object) -> object:
    if isinstance(value, set | frozenset):
        return sorted(value)
    return list(value) if isinstance(value, tuple) else value
