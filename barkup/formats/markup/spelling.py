"""What the reader and the writer of markup agree on."""

from typing import NamedTuple


class Spelling(NamedTuple):
    """What an element had that the tree has no place for."""

    tag: str | None
    """Its tag, if that is not the grammar's."""
    above: tuple[str, ...]
    """The comments before it."""
    within: tuple[str, ...]
    """The comments after its last child."""


def is_comment(text: str) -> bool:
    """Whether a browser, too, would take all of this for the inside of one comment."""
    return not text.startswith((">", "->")) and "-->" not in text and "--!>" not in text
