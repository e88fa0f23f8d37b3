"""Signs that come in pairs, though the tree does not join them: `{% if %}` and `{% endif %}`.

A format lists the signs of a text before and after an edit. `newly_unpaired` then names one that
has lost its partner. A file that was unbalanced already may stay so.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from barkup.document.content_model import HTML_INLINE
from barkup.document.issues import Violation
from barkup.formats.foreign import TEMPLATE_TAG
from barkup.text.wording import quote


class Sign(NamedTuple):
    """One half of a pair."""

    name: str
    """The opening sign in short, such as `{% if %}`. The closing sign has the same name."""
    opens: bool
    needs_end: bool = True
    """If false, the sign may also stand alone, unless the file has its other half somewhere."""


_TAG_START = re.compile(r"\{[{%]|<%")
_STATEMENT = re.compile(r"\{%[-+~]?\s*(end|/)?(\w+)")
_SHORTCODE = re.compile(r"\{\{[<%]\s*(/?)\s*([\w./-]+)")
_SECTION = re.compile(r"\{\{~?\s*([#^/])[>*\s]*([\w.-]+)")
_ACTION = re.compile(r"(\{\{|<%)[-=]?\s*(?:(end)\b|(?:if|unless|range|with|define|block|case)\s)")
_RUBY_BLOCK = re.compile(r"\bdo\s*(?:\|[^|]*\|\s*)?-?%>")
_IN_CODE = re.compile(
    r"""(?sx) "(?:[^"\\]|\\.)*+" | '(?:[^'\\]|\\.)*+' | /\*.*?(?:\*/|\Z) | //[^\n]*
    | (?P<brace>[{}]) | \b(?P<end>end(?:if|for|foreach|while|switch))\b
    | \b(?P<start>if|for|foreach|while|switch)\b (?=[^;{}]{0,300}?\)\s*:(?!:))"""
)
_ALWAYS_CLOSED = {
    "block",
    "capture",
    "case",
    "comment",
    "filter",
    "for",
    "if",
    "macro",
    "raw",
    "unless",
    "with",
}
_TAG = re.compile(
    r"""(?isx) (?P<comment> <!-- .*? (?:-->|\Z) )
    | < (?P<raw>script|style|textarea) (?=[\s>]) .*? (?P<raw_end> </(?P=raw)\s*> | \Z )
    | < (?P<slash>/?) (?P<name>[a-z][\w.-]*+) (?=[\s/>]) (?:[^<>"]|"[^"<]*+")*+ >?"""
)
_NEEDS_NO_END = re.compile(
    "area|base|br|col|embed|hr|img|input|link|meta|param|source|track|wbr"
    "|body|caption|colgroup|dd|dt|head|html|li|optgroup|option|p|rp|rt|tbody|td|tfoot|th|thead|tr"
)
_HOLDS_CONTENT = re.compile(
    "article|aside|audio|blockquote|button|center|details|div|dl|figcaption|figure|footer|form"
    "|h[1-6]|header|iframe|main|nav|ol|picture|pre|section|select|summary|svg|table|ul|video"
)


def template_signs(text: str) -> Iterator[Sign]:
    """List the blocks that the tags of Jinja, Liquid, Hugo, Handlebars, ERB and PHP make.

    A tag that itself is never closed is listed too.
    """
    for start in _TAG_START.findall(TEMPLATE_TAG.piece.sub("", text)):
        yield Sign(start, opens=True)
    for tag in TEMPLATE_TAG.piece.findall(text):
        if found := _STATEMENT.match(tag):
            # `{% set a = 1 %}` and the like are whole in themselves.
            if not (tag.rstrip("%} ").endswith("/") or (found[2] == "set" and "=" in tag)):
                yield Sign(f"{{% {found[2]} %}}", not found[1], found[2] in _ALWAYS_CLOSED)
        elif found := _SHORTCODE.match(tag):
            if not tag.endswith("/>}}"):
                yield Sign(f"{{{{< {found[2]} >}}}}", not found[1], needs_end=False)
        elif found := _SECTION.match(tag):
            yield Sign(f"{{{{#{found[2]}}}}}", found[1] != "/")
        elif (found := _ACTION.match(tag)) and not re.search(r"[{}]\s*-?%>", tag):
            yield Sign(f"{found[1]} if", not found[2])
        elif _RUBY_BLOCK.search(tag):
            yield Sign("<% if", opens=True)
        elif tag.startswith("<"):
            yield from _code_signs(tag)


def _code_signs(code: str) -> Iterator[Sign]:
    for found in _IN_CODE.finditer(code):
        if found["brace"]:
            yield Sign("{", found["brace"] == "{")
        elif keyword := found["start"] or found["end"]:
            yield Sign(f"{keyword.removeprefix('end')}:", bool(found["start"]))


def tag_signs(text: str) -> Iterator[Sign]:
    """List the start and end tags in some HTML, with any comment that is left open."""
    for found in _TAG.finditer(text):
        name = (found["name"] or "").lower()
        if found["comment"] and not found[0].endswith("-->"):
            yield Sign("<!--", opens=True)
        elif found["raw"] and not found["raw_end"]:
            yield Sign(f"<{found['raw'].lower()}>", opens=True)
        elif name and not _NEEDS_NO_END.fullmatch(name) and not found[0].endswith("/>"):
            # In prose, `<name>` is more often a placeholder than a tag.
            is_html = name in HTML_INLINE or _HOLDS_CONTENT.fullmatch(name) is not None
            yield Sign(f"<{name}>", not found["slash"], needs_end=is_html)


def newly_unpaired(old: Sequence[Sign], new: Sequence[Sign]) -> Sign | None:
    """Find a sign that lacks its partner in `new`, beyond those that did in `old`."""
    seen = {(sign.name, sign.opens) for sign in (*old, *new)}
    paired = {name for name, opens in seen if (name, not opens) in seen}
    fresh = _unpaired(new, paired) - _unpaired(old, paired)
    return next(iter(fresh), None)


def _unpaired(signs: Iterable[Sign], paired: set[str]) -> Counter[Sign]:
    alone: Counter[Sign] = Counter()
    for name, opens, needs_end in signs:
        opener = Sign(name, opens=True)
        if not opens and alone[opener]:
            alone[opener] -= 1
        elif needs_end or name in paired:
            alone[Sign(name, opens)] += 1
    return alone


def unpaired(sign: Sign, node_id: str) -> Violation:
    """Make the violation that says that a sign has lost its partner."""
    fault = "is never closed" if sign.opens else "is closed but never opened"
    message = f"After the edit, a {quote(sign.name)} {fault}."
    hint = 'Add or remove both of its ends in one patch. "replace" edits the file\'s own text.'
    return Violation("invalid-patch", "foreign-syntax", message, node_id, hint=hint)
