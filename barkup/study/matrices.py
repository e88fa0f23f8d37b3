"""A matrix from its file, or by the name of a shipped one. `seeding` itself reads no file."""

import sys
from pathlib import Path

from barkup.errors import BarkupError
from barkup.formats.files import decode, read_bytes, shipped
from barkup.seeding.matrix import Matrix
from barkup.text.wording import quote, suggest


def load_matrix(name: str, folder: Path) -> Matrix:
    """A file is looked for from `folder`, and its operators' modules there and beside it."""
    ours = {path.stem: path for path in sorted(shipped("corruptions").glob("*.toml"))}
    path = folder / name if (folder / name).is_file() else ours.get(name.lower())
    if path is None:
        raise BarkupError(f"There is no file or matrix {quote(name)}. {suggest(name, ours)}")
    for place in (str(folder.resolve()), str(path.resolve().parent)):
        if place not in sys.path:
            sys.path.append(place)
    return Matrix.from_toml(decode(read_bytes(path)), path.stem)
