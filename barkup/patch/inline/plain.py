"""Catches plain text in which a model has tried to write tags or paragraphs."""

import re
from collections.abc import Iterable

from barkup.document.format import Format
from barkup.document.issues import Refusal
from barkup.document.nodes import Node
from barkup.patch.draft import Draft
from barkup.text.wording import quote

_TAG = r"</?([a-zA-Z][\w:.-]*+)(?:\s[^<>]*+)?/?>"
_SURELY_MARKUP = r"</[a-zA-Z][\w:.-]*+>|<[a-zA-Z][^<>]*(?:/>|=)|<(?:p|h[1-6r]|li|[ou]l|div)>"
_BLANK_LINE = r"\n[^\S\n]*+\n"
_CODE = ("code", "front-matter", "kbd", "pre", "raw-html", "samp", "script", "style", "textarea")
_HINT = "To format or link words, use wrap-text. For other markup or two paragraphs, replace-node."


def check_plain(words: str, replaced: str, node_id: str, draft: Draft) -> None:
    """Warn of new tags or blank lines in words. A model's use of the view's tags is refused."""
    if ("<" not in words and "\n" not in words) or _is_code(node_id, draft):
        return
    had = set(re.findall(_TAG, replaced))
    tags: dict[str, str] = {}
    for found in re.finditer(_TAG, words):
        if found[1] not in had:
            tags.setdefault(found[1], found[0])
    if tags and draft.from_model and (name := _first_in_the_view(tags, draft)):
        message = f"{quote(tags[name])} would be stored as words, not as markup."
        raise Refusal("tags-in-text", message, node_id=node_id, hint=_HINT)
    # A name in angle brackets that nothing closes, as in `List<String>`, is surely meant as words.
    if tags and (not draft.from_model or re.search(_SURELY_MARKUP, words)):
        message = f"{quote(next(iter(tags.values())))} is stored as words, not as markup."
        draft.warn("tags-in-text", message, node_id, _HINT)
    if re.search(_BLANK_LINE, words) and not re.search(_BLANK_LINE, replaced):
        message = "A blank line in text does not start a new paragraph."
        draft.warn("blank-line", message, node_id, _HINT)


def _is_code(node_id: str, draft: Draft) -> bool:
    return any(is_code(draft.node(each), draft.format) for each in draft.lineage(node_id))


def is_code(node: Node, format: Format) -> bool:
    """Tell whether an element or mark holds text in which every sign stands for itself."""
    name = node.type.lower()
    return name in _CODE or "code" in name or bool(format.keeps_space(node))


def _first_in_the_view(names: Iterable[str], draft: Draft) -> str | None:
    """Find the first name that is a type or mark of this document, and so was meant as a tag."""
    format, document = draft.format, draft.original
    for name in names:
        is_declared = name in format.inline_types or name in document.grammar.types
        if is_declared or format.is_mark(name, document) or name in draft.original_types:
            return name
    return None
