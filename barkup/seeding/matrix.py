"""A matrix, which says what classes of fault go with each kind of edit, and in what order."""

import sys
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from barkup.errors import BarkupError
from barkup.formats.files import read_bytes, shipped
from barkup.patch.operations.table import OPERATIONS
from barkup.seeding.operators import OPERATORS, Operator
from barkup.text.encoding import decode
from barkup.text.values import kind_of
from barkup.text.wording import printable, quote, suggest

VERSION = 1
RETIRED_CLASSES = {"straightened-quotes": "paraphrased-find"}
"""Classes whose mistake barkup now forgives, and the class that a matrix gets in place of each."""
_KEYS = {
    "version": int,
    "hidden": bool,
    "balanced": bool,
    "edits": dict,
    "fallback": list,
    "operators": dict,
}


@dataclass(frozen=True)
class Matrix:
    """The classes of fault to seed, and the operator that makes each."""

    name: str
    edits: Mapping[str, tuple[str, ...]]
    """For each kind of edit, the classes that its tasks take in turn."""
    fallback: tuple[str, ...]
    """The classes to try on a task that no class in `edits` fits."""
    operators: Mapping[str, Operator]
    hidden: bool = False
    """Whether each cause must be absent from the prompt."""
    balanced: bool = False
    """Whether generated tasks take the matrix's classes in turn, and not the kinds of edit."""

    @classmethod
    def from_toml(
        cls, text: str, name: str, operators: Mapping[str, Operator] | None = None
    ) -> "Matrix":
        """Read a matrix. `operators` adds classes of your own, like `[operators]` in the file."""
        try:
            return cls._from_table(tomllib.loads(text), name, operators or {})
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            raise BarkupError(f"The matrix {quote(name)} is not TOML: {error}.") from None
        except BarkupError as error:
            raise BarkupError(f"The matrix {quote(name)}: {error}") from None

    @classmethod
    def _from_table(
        cls, table: dict[str, Any], name: str, given: Mapping[str, Operator]
    ) -> "Matrix":
        _check(table)
        named = {key: _imported(path) for key, path in table.get("operators", {}).items()}
        known = {**OPERATORS, **named, **given}
        edits = {
            edit: _classes(names, f"edits.{edit}", known)
            for edit, names in table.get("edits", {}).items()
        }
        fallback = _classes(table.get("fallback", []), "fallback", known)
        used = [each for names in (*edits.values(), fallback) for each in names]
        if not used:
            raise BarkupError("It names no class. List some under [edits].")
        operators = {each: _operator(each, known) for each in used}
        hidden = table.get("hidden", False)
        return cls(name, edits, fallback, operators, hidden, table.get("balanced", hidden))

    def only(self, fault_class: str) -> "Matrix":
        """A matrix that gives every task this one class."""
        operator = _operator(fault_class, {**OPERATORS, **self.operators})
        hidden = self.hidden and fault_class in self.operators
        return Matrix(self.name, {}, (fault_class,), {fault_class: operator}, hidden, True)

    def classes_for(self, edit: str, turn: int) -> list[str]:
        """The classes to try on the task that is number `turn` of its kind, best first."""
        turned = [_rotated(names, turn) for names in (self.edits.get(edit, ()), self.fallback)]
        return list(dict.fromkeys(each for names in turned for each in names))


def _rotated(names: tuple[str, ...], turn: int) -> tuple[str, ...]:
    start = turn % len(names) if names else 0
    return names[start:] + names[:start]


def _check(table: dict[str, Any]) -> None:
    if table.get("version", VERSION) != VERSION:
        raise BarkupError(f"It has version {quote(table['version'])}; barkup reads {VERSION}.")
    for key, value in table.items():
        if key not in _KEYS:
            raise BarkupError(f"There is no key {quote(key)}. {suggest(key, _KEYS)}")
        if type(value) is not _KEYS[key]:
            raise BarkupError(f"{quote(key)} must be {kind_of(_KEYS[key]())}, not {quote(value)}.")
    for edit in table.get("edits", {}):
        if edit not in OPERATIONS:
            raise BarkupError(f"There is no edit {quote(edit)}. {suggest(edit, OPERATIONS)}")


def _classes(names: object, place: str, known: Mapping[str, Operator]) -> tuple[str, ...]:
    if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
        raise BarkupError(f"{place} must be an array of class names, not {quote(names)}.")
    renamed = {old: new for old, new in RETIRED_CLASSES.items() if old not in known}
    return tuple(str(renamed.get(name, name)) for name in names)


def _operator(name: str, known: Mapping[str, Operator]) -> Operator:
    if name in known:
        return known[name]
    if ":" in name:
        return _imported(name)
    raise BarkupError(f"There is no class {quote(name)}. {suggest(name, known)}")


def _imported(path: object) -> Operator:
    if not isinstance(path, str) or ":" not in path:
        raise BarkupError(f'An operator is named as "module:function", not {quote(path)}.')
    try:
        operator: Operator = resolve_name(path)
    except Exception as error:  # Importing runs the user's module, which may raise anything.
        reason = printable(f"{type(error).__name__}: {error}")
        raise BarkupError(f"Cannot import {quote(path)}. {reason}") from error
    if not callable(operator):
        raise BarkupError(f"{quote(path)} is not a function.")
    return operator


def load_matrix(name: str, folder: Path) -> Matrix:
    """Load a matrix from a file in `folder`, or a shipped one by name.

    The modules of its operators are looked for in `folder` and beside the matrix.
    """
    ours = {path.stem: path for path in sorted(shipped("corruptions").glob("*.toml"))}
    path = folder / name if (folder / name).is_file() else ours.get(name.lower())
    if path is None:
        raise BarkupError(f"There is no file or matrix {quote(name)}. {suggest(name, ours)}")
    for place in (str(folder.resolve()), str(path.resolve().parent)):
        if place not in sys.path:
            sys.path.append(place)
    return Matrix.from_toml(decode(read_bytes(path)), path.stem)
