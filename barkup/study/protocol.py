"""A study's folder, read and checked."""

import importlib
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from barkup.errors import BarkupError
from barkup.formats.files import read_bytes, shipped
from barkup.study import schema
from barkup.study.design import DESIGNS, Design, Source
from barkup.study.report.plan import Plan
from barkup.text.encoding import decode
from barkup.text.wording import plural, quote, suggest

PROTOCOL_FILE = "study.toml"
DEFAULT_DESIGN = "patches"
MOST_CELLS = 1_000_000


class ProtocolFile(NamedTuple):
    """A study.toml, checked against its schema."""

    table: dict[str, Any]
    notes: list[str]
    """What the file asks for that no longer exists, and what it gets instead."""


@dataclass(frozen=True)
class Study:
    source: Source
    design: Design
    plan: Plan

    @property
    def table(self) -> Mapping[str, Any]:
        return self.source.table

    @property
    def title(self) -> str:
        return str(self.table.get("title", "Untitled study"))

    @property
    def draws(self) -> int:
        return int(self.table.get("draws", 1))

    def count_cells(self, models: int) -> int:
        count = len(self.design.tasks) * len(self.design.arms) * self.draws * models
        if count > MOST_CELLS:
            raise BarkupError(f"That makes {count:,} cells, and the limit is {MOST_CELLS:,}.")
        return count


def load_study(name: str | Path, *, cases: Path | None = None, sandbox: bool = True) -> Study:
    """The study in a folder, in a TOML file, or shipped under that name."""
    path = find_protocol(name)
    table, notes = read_protocol(path)
    source = Source(path.resolve().parent, table, cases and cases.resolve(), sandbox, notes)
    design = build_design(source)
    if not design.tasks:
        raise BarkupError(f"{path}: The study has no tasks.")
    try:
        return Study(source, design, Plan.from_dict(table.get("analysis", {}), design.arms))
    except BarkupError as error:
        raise BarkupError(f"{path}: {error}") from None


def build_design(source: Source) -> Design:
    design: Design = _module(source.table).load(source)
    return design


def shipped_studies() -> dict[str, Path]:
    return {path.parent.name: path for path in sorted(shipped("studies").glob("*/study.toml"))}


def find_protocol(name: str | Path) -> Path:
    path, ours = Path(name), shipped_studies()
    for candidate in (path, path / PROTOCOL_FILE, ours.get(str(name))):
        if candidate and candidate.is_file():
            return candidate
    if path.is_dir():
        raise BarkupError(f"The folder {path} holds no {PROTOCOL_FILE}.")
    raise BarkupError(
        f"There is no folder or shipped study {quote(str(name))}. {suggest(str(name), ours)}"
    )


def read_protocol(path: Path) -> ProtocolFile:
    table = parse_toml(read_bytes(path), path)
    try:
        notes = _drop_prompt_key(table)
        _check(table)
    except BarkupError as error:
        raise BarkupError(f"{path}: {error}") from None
    if table.get("version") == 1:
        # Version 1 left these values unwritten.
        table["sampling"] = {"temperature": 0, "max_tokens": 1024, **table.get("sampling", {})}
    return ProtocolFile(table, notes)


def parse_toml(data: bytes, path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(decode(data))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise BarkupError(f"{path} is not TOML: {error}") from None
    except BarkupError as error:
        raise BarkupError(f"{path}: {error}") from None


def _drop_prompt_key(table: dict[str, Any]) -> list[str]:
    """Upgrade a study of patches in which an arm chose between two versions of barkup's prompt."""
    if table.get("design", DEFAULT_DESIGN) != DEFAULT_DESIGN:
        return []
    arms = table["arms"] if isinstance(table.get("arms"), list) else []
    notes = []
    for keys in (table.get("settings"), *arms):
        if isinstance(keys, dict) and keys.get("prompt") in ("v1", "v2"):
            asker = f"The arm {quote(keys['name'])}" if "name" in keys else "The study"
            if keys.pop("prompt") == "v1":
                notes.append(f'{asker} asks for prompt "v1", which is gone, and gets today\'s.')
    return notes


def _check(table: Mapping[str, object]) -> None:
    if (version := table.get("version", schema.VERSIONS[-1])) not in schema.VERSIONS:
        raise BarkupError(f"version: This barkup reads 1 to 3, not {quote(version)}.")
    faults = schema.faults(table, _module(table).SCHEMA)
    if len(faults) > 1:
        raise BarkupError("\n  ".join([f"{plural(len(faults), 'fault')}.", *faults[:20]]))
    if faults:
        raise BarkupError(faults[0])


def _module(table: Mapping[str, object]) -> ModuleType:
    name = str(table.get("design", DEFAULT_DESIGN))
    if name not in DESIGNS:
        raise BarkupError(f"design: There is no design {quote(name)}. {suggest(name, DESIGNS)}")
    return importlib.import_module(DESIGNS[name])
