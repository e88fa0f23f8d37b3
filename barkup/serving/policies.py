"""The policy of one request or one file. It cannot lift a limit that the command's flags set."""

from dataclasses import fields, replace
from typing import Any

from barkup.document.document import Document
from barkup.errors import BarkupError
from barkup.patch.policy import Policy
from barkup.text.values import kind_of
from barkup.text.wording import listing, quote, suggest


def _camel(name: str) -> str:
    first, *rest = name.split("_")
    return first + "".join(map(str.capitalize, rest))


_NAMES = {_camel(field.name): field.name for field in fields(Policy)}
_PERMISSIONS = ("allowScripts", "tolerateExisting")


def is_policy_field(key: str) -> bool:
    return _camel(key) in _NAMES


def tightened(own: Policy, given: object) -> Policy:
    """Add a line's `policy` to the command's. If both have a `within`, apply under each."""
    if not isinstance(given, dict):
        raise BarkupError(f'"policy" must be an object, not {kind_of(given)}.')
    for key in given.keys() - _NAMES.keys():
        raise BarkupError(f"A policy has no field {quote(key)}. {suggest(key, _NAMES)}")
    changes = {
        _NAMES[key]: _stricter(key, getattr(own, _NAMES[key]), value)
        for key, value in given.items()
        if value is not None
    }
    return replace(own, **changes)


def _stricter(key: str, own: Any, value: object) -> Any:
    match key, value:
        case "validators", []:
            return own
        case "validators", _:
            raise BarkupError("A line cannot name code to run. Start barkup with --validator.")
        case "within" | "locked", list(ids) if all(isinstance(each, str) for each in ids):
            return (ids or own) if key == "within" else [*own, *ids]
        case "within" | "locked", _:
            wanted = "an array of ids"
        case "maxRemovals", int(most) if most >= 0 and not isinstance(most, bool):
            return most if own is None else min(own, most)
        case "maxRemovals", _:
            wanted = "a whole number from 0"
        case "track" | "trackDate", str() if own in (None, value):
            return value
        case "track" | "trackDate", _:
            wanted = "a string" if own is None else f"{quote(own)}, as the command has it"
        case _, bool():
            return value if key in _PERMISSIONS else own or value
        case _:
            wanted = "true or false"
    raise BarkupError(f"The policy's {quote(key)} must be {wanted}, not {quote(value)}.")


def for_file(own: Policy, document: Document) -> Policy:
    """Narrow a folder's policy to the stored ids that one file has."""

    def present(ids: Any) -> list[str]:
        owners = (each for name in ids for each in document.ambiguous.get(name, [name]))
        return [each for each in owners if each in document]

    within = present(own.within)
    if own.within and not within:
        allowed = listing(map(quote, sorted(own.within)))
        raise BarkupError(f"Edits are allowed only inside {allowed}, which this file lacks.")
    return replace(own, within=within, locked=present(own.locked))
