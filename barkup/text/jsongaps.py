"""What stands between the members of a JSON container: commas, white space and comments."""

import re
from functools import cached_property

from barkup.text.jsonsource import COMMENT, Location

_COMMENT = re.compile(COMMENT)
_BESIDE = re.compile(rf"(?:[ \t,]*+(?:{COMMENT}))++(?=[ \t,]*+(?:[\r\n]|\Z))")
_COMMA_OR_COMMENT = re.compile(rf",|({COMMENT})")

OPENING = -1


class Gaps:
    """A comment belongs to the member that it stands beside, or else to the one below it."""

    def __init__(self, container: Location) -> None:
        file, text = container.file, container.file.text
        members = file.members(container).values()
        ends = [container.start + 1, *[member.end for member in members]]
        leads = [*[member.key_start for member in members], container.end - 1]
        self.texts = [text[end:lead] for end, lead in zip(ends, leads, strict=True)]
        """The one before each member, and then the one before the closing bracket."""
        self._style = file.style

    @cached_property
    def usual(self) -> str:
        """The gap before a new member."""
        opening = _bare(self.texts[0])
        alone = "," + opening if "\n" in opening else self._style.comma
        return min(map(_bare, dict.fromkeys(self.texts[1:-1])), key=len, default=alone)

    def between(self, left: int | None, right: int | None, beside: str, above: str) -> str:
        """The gap for two members, given by their old places, with the comments that they bring."""
        if left is not None and right == left + 1:
            return self.texts[right]
        gap = self.texts[0] if left == OPENING else self.texts[right] if right else self.usual
        return self._joined(_bare(gap), beside, above)

    def last(self, left: int | None, beside: str) -> str:
        """The gap before the closing bracket."""
        closing = len(self.texts) - 1
        if left == closing - 1:
            return self.texts[closing]
        bare = _bare(self.texts[closing])
        bare = bare.replace(",", "") if left == OPENING else bare
        return self._joined(bare, beside, self.above(closing))

    def _joined(self, bare: str, beside: str, above: str) -> str:
        if not (beside or above):
            return bare
        space = above or bare.replace(",", "")
        if "//" in beside and not space.lstrip(" \t").startswith(("\r", "\n")):
            space = self._style.newline + space
        return "," * ("," in bare) + beside + space

    def beside(self, place: int) -> str:
        """The comments after a member, on its line."""
        found = _BESIDE.match(self.texts[place + 1])
        return _without_comma(found[0]) if found else ""

    def above(self, place: int) -> str:
        """The comments before a member, with the space around them."""
        gap = self.texts[place]
        rest = gap[found.end() :] if (found := _BESIDE.match(gap)) else gap
        return _without_comma(rest) if "/" in rest else ""


def margin(gap: str) -> str | None:
    """The line break and indentation that a gap ends with. None if it stays on one line."""
    found = re.search(r"\r?\n[ \t]*(?=[^\n]*\Z)", gap)
    return found[0] if found else None


def shifted(text: str, unit: str, levels: int) -> str:
    """With every line after the first indented by so many more levels, or fewer."""
    if levels < 0:
        return text.replace("\n" + unit * -levels, "\n")
    return re.sub(r"\n(?![\r\n])", "\n" + unit * levels, text) if levels and unit else text


def _bare(gap: str) -> str:
    if "/" not in gap:
        return gap
    rest = _COMMENT.sub("", gap)
    return "," * ("," in rest) + (margin(rest) or " ")


def _without_comma(text: str) -> str:
    return _COMMA_OR_COMMENT.sub(r"\1", text)
