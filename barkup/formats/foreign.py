"""Syntax that barkup does not model, such as math or a template's tags.

To a parser it is plain words, so an operation by id could escape it, or change a part of it that
the view does not show. One rule prevents that: the pieces that the file's own text gains must be
the very pieces that the patch's words gain. Anything else is refused, with a hint to use `replace`.
"""

import re
from collections.abc import Iterable
from typing import NamedTuple

from barkup.document.issues import Refusal
from barkup.text.wording import quote

USE_REPLACE = 'Use "replace", which edits the file\'s own text and writes yours as it stands.'
GAP = "\0"
"""The character that stands in scanned text for what is not words, such as code or a link's end."""
_TEMPLATE_STARTS = ("{{", "{%", "{#", "{!!", "<%", "<?php", "<?=")


class Kind(NamedTuple):
    """One kind of foreign syntax."""

    name: str
    piece: re.Pattern[str]
    """Matches one whole piece."""
    edge: re.Pattern[str] | None = None
    """Matches a sign that opens or closes a piece. One that is left alone shows a cut."""
    is_label: bool = False
    """Whether a piece says something of its block, so that new words must not drop it."""

    def pieces(self, text: str) -> set[str]:
        return {" ".join(found[0].split()) for found in self.piece.finditer(text)}

    def loose_edges(self, text: str) -> int:
        return len(self.edge.findall(self.piece.sub("", text))) if self.edge else 0


def enclosed(start: str, end: str) -> str:
    """Make the pattern for text between two signs. It stops at a second start, to stay linear."""
    return rf"{start}(?:(?!{start}|{end})[^{GAP}])*+{end}"


TEMPLATE_TAG = Kind(
    "template tag",
    re.compile(
        "|".join(
            [
                enclosed(r"\{\{", r"\}\}"),
                enclosed(r"\{%", r"%\}"),
                enclosed(r"\{#", r"#\}"),
                enclosed(r"\{!!", r"!!\}"),
                enclosed("<%", "%>"),
                # A PHP file may end without closing its last tag.
                rf"<\?(?:php\b|=)(?:(?!\?>)[^{GAP}])*+(?:\?>)?",
            ]
        )
    ),
    re.compile(r"\{[{%]|[}%#]\}|<\?php|<\?=|<%|[?%]>"),
)


def has_template_tags(text: str) -> bool:
    return any(start in text for start in _TEMPLATE_STARTS) and bool(
        TEMPLATE_TAG.piece.search(text)
    )


class Wording(NamedTuple):
    """Some content in its two forms."""

    source: str
    """The content as the file spells it."""
    words: str
    """The content as a view shows it, or as the patch gave it."""


def check_spelling(
    kinds: Iterable[Kind], old: Wording, new: Wording, node_id: str, *, from_model: bool
) -> None:
    """Raise a `Refusal` if an edit from `old` to `new` respells or cuts a piece of these kinds.

    A program's new words are taken literally, and so are escaped, where no piece stood before.
    """
    for kind in kinds:
        had, has = kind.pieces(old.source), kind.pieces(new.source)
        if not (had or from_model):
            continue
        given = kind.pieces(new.words) - kind.pieces(old.words)
        words = " ".join(new.words.split())
        if respelled := (given - has) or {each for each in has - had if each not in words}:
            raise refusal(f"would respell the {kind.name} {quote(min(respelled))}", node_id)
        if had - has and kind.loose_edges(new.source) > kind.loose_edges(old.source):
            raise refusal(f"would cut the {kind.name} {quote(min(had - has))} in two", node_id)


def check_kept(kinds: Iterable[Kind], old: Wording, new: Wording, node_id: str) -> None:
    """Raise a `Refusal` if new words drop a label, or a piece that no view shows as written."""
    for kind in kinds:
        had, has = kind.pieces(old.source), kind.pieces(new.source)
        lost = had - has
        if not (kind.is_label and len(has) < len(had)):
            lost -= kind.pieces(old.words)
        if lost:
            raise refusal(f"would drop or respell the {kind.name} {quote(min(lost))}", node_id)


def refusal(consequence: str, node_id: str) -> Refusal:
    return Refusal("foreign-syntax", f"The edit {consequence}.", node_id=node_id, hint=USE_REPLACE)


MARKDOWN_SIGNS = re.compile(
    r"""(?mx) (?<![\w*]) \*\* [^\s*][^*\n]*+ (?<!\s) \*\* (?![\w*])
    | (?<![\w\]]) \[ [^\[\]\n]++ \] \( [^\s()/.\#]*+ [^\s()]++ \)
    | ^[ \t]*+ (?: \#{2,6}[ ]\S.* | ```.* )"""
)
"""Matches Markdown that nobody would write as plain words: bold, a link, a heading or a fence."""


def check_no_markdown(signs: re.Pattern[str], old_words: str, words: str, node_id: str) -> None:
    """Raise a `Refusal` if a model has sent Markdown where it would be saved as plain words."""
    had, has = ([found[0] for found in signs.finditer(each)] for each in (old_words, words))
    if len(has) > len(had):
        new = next((each for each in has if each not in had), has[-1])
        message = f"{quote(new.strip())} is Markdown, but would be saved as plain words."
        hint = f"Write tags such as <h2>, <strong> and <code> in markup. {USE_REPLACE}"
        raise Refusal("tags-in-text", message, node_id=node_id, hint=hint)
