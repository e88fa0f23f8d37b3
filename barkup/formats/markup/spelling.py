"""What the reader and the writer of markup agree on."""

import re
from typing import NamedTuple

TAG = re.compile(r"[a-zA-Z][a-zA-Z0-9-]*")


class Spelling(NamedTuple):
    """What an element had that the tree has no place for."""

    tag: str | None
    """Its tag, if that is not the grammar's."""
    above: tuple[str, ...]
    """The comments before it."""
    within: tuple[str, ...]
    """The comments after its last child."""


def kebab(key: str) -> str:
    return key if key.islower() else re.sub("[A-Z]", lambda upper: f"-{upper[0].lower()}", key)


def camel(name: str) -> str:
    return re.sub("-([a-z])", lambda part: part[1].upper(), name) if "-" in name else name
