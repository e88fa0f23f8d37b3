"""Plain text in which a model has tried to write structure."""

import re
from itertools import islice

from barkup.model.issues import Refusal
from barkup.patch.draft import Draft
from barkup.text.wording import quote

_TAG = r"</?([a-zA-Z][\w:.-]*+)(?:\s[^<>]*+)?/?>"
_BLANK_LINE = r"\n[^\S\n]*+\n"
_CODE = ("code", "kbd", "pre", "samp", "script", "style", "textarea")
_HINT = "To write markup, or to make two paragraphs, use replace-node."


def check_plain(words: str, replaced: str, node_id: str, draft: Draft) -> None:
    if ("<" not in words and "\n" not in words) or _is_code(node_id, draft):
        return
    had = set(re.findall(_TAG, replaced))
    if tag := next((each for each in re.finditer(_TAG, words) if each[1] not in had), None):
        message = f"{quote(tag[0])} would be stored as words, not as markup."
        if draft.refuses_tags and _is_in_the_view(tag[1], draft):
            raise Refusal("tags-in-text", message, node_id=node_id, hint=_HINT)
        draft.warn("tags-in-text", message.replace("would be", "is"), node_id, _HINT)
    if re.search(_BLANK_LINE, words) and not re.search(_BLANK_LINE, replaced):
        message = "A blank line in text does not start a new paragraph."
        draft.warn("blank-line", message, node_id, _HINT)


def _is_code(node_id: str, draft: Draft) -> bool:
    for node in map(draft.node, draft.lineage(node_id)):
        name = node.type.lower()
        if name in _CODE or "code" in name or draft.format.keeps_space(node):
            return True
    return False


def _is_in_the_view(name: str, draft: Draft) -> bool:
    format, document = draft.format, draft.original
    if name in format.inline_types or format.is_mark(name, document):
        return True
    return name in document.grammar.types or any(n.type == name for n in islice(document, 10_000))
