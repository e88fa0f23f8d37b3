"""A session as JSON. Functions and XML schemas cannot be stored, so they are asked for again."""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import fields
from functools import partial
from typing import Any, TypeVar

from barkup.document.format import Format
from barkup.editing.history import ENDINGS, History, PastRequest
from barkup.editing.session import versions
from barkup.editing.session.shapes import COUNT, TEXT, VERSIONS, checked, list_of, record_of
from barkup.editing.session.state import Acceptance, State
from barkup.editing.session.versions import Step
from barkup.editing.settings import Settings
from barkup.errors import BarkupError
from barkup.formats.registry import loads
from barkup.grammar.grammar import Grammar
from barkup.patch.policy import Policy, Validator
from barkup.text.wording import plural, quote

VERSION = 2
"""Version 1 has no "acceptances", and no request in its history is "answered"."""
_Options = TypeVar("_Options", Policy, Settings)
_ON_BY_DEFAULT = ("refuse_elisions", "refuse_losses")

_SCHEMA = record_of(
    format=TEXT,
    grammar={"type": "object"},
    versions=VERSIONS,
    acceptances=list_of(
        record_of(proposal=TEXT, groups=list_of(COUNT) | {"type": ["array", "null"]})
    ),
    undo=list_of(list_of(COUNT, minItems=2, maxItems=2)),
    patch={"type": ["array", "null"]},
    issued=TEXT,
    history=list_of(
        record_of(
            request=TEXT,
            status={"enum": [*ENDINGS]},
            question=TEXT,
            echo=TEXT,
            nodes=list_of(TEXT),
        )
    ),
    instructions={"type": ["string", "null"]},
    settings={"type": "object"},
    policy=record_of(within=list_of(TEXT), locked=list_of(TEXT), validators=COUNT)
    | {
        "patternProperties": {
            "^(allow|tolerate)_": {"type": "boolean"},
            "^refuse_": {"enum": [True, False, "off"]},
        }
    },
)


def written_state(state: State) -> dict[str, object]:
    ids = state.current.ids
    older = [each for step in reversed(state.undo) for each in reversed(step)]
    kept = list(dict.fromkeys([state.current, *older]))
    return {
        "version": VERSION,
        "format": ids.document.format.name,
        "grammar": ids.document.grammar.to_dict(),
        "versions": list(versions.written(kept)),
        "undo": [[kept.index(each) for each in step] for step in state.undo],
        "acceptances": [
            {"proposal": each.proposal, "groups": None if each.groups is None else [*each.groups]}
            for each in state.acceptances
        ],
        "patch": deepcopy(state.patch),
        "issued": " ".join(sorted(ids.issued)),
        "history": [each._asdict() | {"nodes": [*each.nodes]} for each in state.history.exchanges],
        "instructions": state.instructions,
        "settings": _plain(state.settings),
        "policy": _written_policy(state.policy),
    }


def _written_policy(policy: Policy) -> dict[str, object]:
    """Write a policy. For a guard that is on by default, false means "not set" in every version.

    So a guard that was turned off is written as "off".
    """
    guards = {name: getattr(policy, name) for name in _ON_BY_DEFAULT}
    written = {name: "off" if value is False else bool(value) for name, value in guards.items()}
    return _plain(policy) | written | {"validators": len(policy.validators)}


def _read_policy(stored: Mapping[str, Any], validators: Sequence[Validator]) -> Policy:
    meanings = {True: True, False: None, "off": False}
    guards = {name: meanings[stored.get(name, False)] for name in _ON_BY_DEFAULT}
    return _made(Policy, {**stored, **guards, "validators": validators})


def read_state(
    data: object,
    validators: Sequence[Validator],
    settings: Settings | None,
    grammar: Grammar | None,
    format: Format | None,
) -> State:
    if isinstance(data, dict) and data.get("version") == 1:
        data = data | {"acceptances": []}
    origin = "Session.to_dict or --session"
    stored = checked(data, "session", "history", origin, _SCHEMA, [1, VERSION])
    if grammar is None and stored["grammar"]:
        try:
            grammar = Grammar.from_dict(stored["grammar"])
        except BarkupError as error:
            raise BarkupError(f"The session needs its grammar again. {error}") from None
    policy = _read_policy(stored["policy"], validators)
    if len(policy.validators) < (count := stored["policy"]["validators"]):
        raise BarkupError(f"The session had {plural(count, 'validator')}. Give them again.")
    if settings is None and stored["settings"].get("feedback", "") is None:
        raise BarkupError("The session's feedback was a function. Give its settings again.")
    reader = partial(loads, grammar=grammar, format=format or stored["format"])
    kept = list(versions.read(stored["versions"], reader, set(stored["issued"].split())))
    if any(place >= len(kept) for step in stored["undo"] for place in step):
        raise BarkupError("The session is damaged: an undo names a version that it lacks.")
    exchanges = [
        PastRequest(
            each["request"], each["status"], each["question"], each["echo"], tuple(each["nodes"])
        )
        for each in stored["history"]
    ]
    return State(
        kept[0],
        policy,
        settings or _made(Settings, _without_prompt(stored["settings"])),
        stored["instructions"],
        History(tuple(exchanges)),
        [Step(kept[int(before)], kept[int(after)]) for before, after in stored["undo"]],
        stored["patch"],
        [Acceptance(each["proposal"], each["groups"]) for each in stored["acceptances"]],
    )


def _without_prompt(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Drop the choice of prompt that some stored sessions have. There is only one prompt."""
    return {key: value for key, value in settings.items() if key != "prompt"}


def _plain(options: Settings | Policy) -> dict[str, object]:
    def plain(value: object) -> object:
        if isinstance(value, tuple | frozenset):
            return sorted(value) if isinstance(value, frozenset) else list(value)
        return None if callable(value) else value

    return {each.name: plain(getattr(options, each.name)) for each in fields(options)}


def _made(kind: type[_Options], values: Mapping[str, Any]) -> _Options:
    for key in values.keys() - {each.name for each in fields(kind)}:
        raise BarkupError(f"The session has a setting that this barkup lacks: {quote(key)}.")
    return kind(**values)
