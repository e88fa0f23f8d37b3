"""The shipped studies: `study list` and `study new`."""

import shutil
from pathlib import Path
from typing import Any

from barkup.errors import BarkupError
from barkup.study.protocol import (
    DEFAULT_DESIGN,
    PROTOCOL_FILE,
    find_protocol,
    read_protocol,
    shipped_studies,
)

STARTER = "feedback-arms"


def list_studies() -> list[dict[str, Any]]:
    tables = {name: read_protocol(path).table for name, path in shipped_studies().items()}
    return [
        {
            "name": name,
            "design": table.get("design", DEFAULT_DESIGN),
            "title": table.get("title", name),
            "question": table.get("question", ""),
        }
        for name, table in tables.items()
    ]


def copy_study(name: str | None, target: Path) -> Path:
    """Copy a study, or else the starter, without its results. Returns the new study.toml."""
    protocol = find_protocol(name or shipped_studies()[STARTER])
    source = protocol.parent.resolve()
    if protocol.name != PROTOCOL_FILE:
        raise BarkupError(f"Start from a shipped study or a study's folder, not from {protocol}.")
    if target.resolve().is_relative_to(source):
        raise BarkupError(f"{target} is inside the study that it would be copied from.")

    def left_behind(folder: str, names: list[str]) -> set[str]:
        return {"__pycache__", "results"} if Path(folder) == source else {"__pycache__"}

    try:
        if target.exists() and (not target.is_dir() or any(target.iterdir())):
            raise BarkupError(f"{target} already exists. Choose a new or empty folder.")
        shutil.copytree(source, target, ignore=left_behind, dirs_exist_ok=True)
    except OSError as error:
        raise BarkupError(
            f"Cannot copy the study to {target}: {error.strerror or error}."
        ) from None
    return target / PROTOCOL_FILE
