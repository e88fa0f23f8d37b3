"""New words that are likely a stand-in for others, or the spelling of a character."""

import re
from collections.abc import Callable, Iterator

from barkup.document.effects import TIDYING, Added, Effect, FieldSet, Outcome, TextChanged
from barkup.document.issues import Issue, warning
from barkup.document.nodes import Node, own_text, text_of, walk
from barkup.document.reasons import Reason
from barkup.text.references import named
from barkup.text.wording import quote

_DOTS = r"(?:\.\.\.|…)"
_TEXT = (
    r"(?:text|contents?|paragraphs?|sections?|code|document|body|copy|description|items|lines"
    r"|children|list|file|article)"
)
_KEPT = (
    r"(?:(?:is|are|remains?|stays?|left) )?"
    r"(?:unchanged|omitted|truncated|(?:the )?same(?: as before)?|as before|as is)"
    r"(?: for brevity)?"
)
_STAND_IN = (
    rf"(?:the )?(?:(?:rest|remainder)(?: of(?: \w+){{1,3}})? {_KEPT}"
    rf"|(?:(?:rest|remainder) of(?: the)?|remaining|existing|previous|original)(?: \w+)? {_TEXT}"
    rf"(?: {_KEPT}| continues?| (?:goes )?here)?"
    rf"|{_TEXT} (?:{_KEPT}|continues?))"
)
# Prose has all of these words. A stand-in is set apart from it, and says nothing else.
_ELISION = (
    rf"(?i)(?:[(\[<]|<!--|/\*|//|{_DOTS}) ?{_DOTS}? ?{_STAND_IN} ?(?:{_DOTS} ?)?"
    rf"(?:[)\]>]|-->|\*/|{_DOTS}|\.?(?=\n|\Z))"
    rf"|(?:\[|<!--|/\*|\A\(|{_DOTS} ?\(|\( ?{_DOTS}) ?{_DOTS}? ?{_KEPT} ?{_DOTS}? ?"
    r"(?:[)\]]|-->|\*/)"
    rf"|\A\[{_DOTS}\]|\[{_DOTS}\]\Z|\A{_DOTS} ?{_KEPT} ?{_DOTS}?\Z"
)
_SETS_APART = re.compile(rf"[(\[<]|/[*/]|{_DOTS}")
_ENTITY = re.compile(r"&(?:[a-zA-Z][a-zA-Z0-9]{1,30}|#\d{1,7}|#[xX][0-9a-fA-F]{1,6});")


def elisions(outcome: Outcome) -> Iterator[Issue]:
    for effect, found in _newly_written(_stand_ins, outcome):
        message = f"{quote(found)} looks like a stand-in for text, and is stored as it is."
        yield _warning(effect, "elision", message, "Write the value out in full.")


def entities(outcome: Outcome) -> Iterator[Issue]:
    for effect, found in _newly_written(_references, outcome):
        message = f"{quote(found)} is stored letter by letter, not as the character it stands for."
        yield _warning(effect, "html-entity", message, "Write the character itself.")


def _stand_ins(text: str) -> list[str]:
    """Compiling the pattern takes longer than most patches, so it waits until it could match."""
    return re.findall(_ELISION, text) if _SETS_APART.search(text) else []


def _references(text: str) -> list[str]:
    """Those that HTML knows: "Q&As; fees" has none."""
    return [each for each in _ENTITY.findall(text) if each[1] == "#" or named(each)]


def _newly_written(
    find: Callable[[str], list[str]], outcome: Outcome
) -> Iterator[tuple[Effect, str]]:
    """For each operation, the first match in what it wrote that was not in what it replaced."""
    done = {TIDYING}
    for effect in outcome.effects:
        if effect.op_index in done or effect.node_id in outcome.verbatim:
            continue
        before, after = _sides(effect)
        if new := [found for text in _strings(after) for found in find(text)]:
            old = {found for text in _strings(before) for found in find(text)}
            if first := next((found for found in new if found not in old), None):
                done.add(effect.op_index)
                yield effect, first


def _sides(effect: Effect) -> tuple[object, object]:
    match effect:
        case FieldSet(field="attribute" | "name"):
            return effect.before, effect.after
        case TextChanged():
            return "".join(map(text_of, effect.before)), "".join(map(text_of, effect.after))
        case Added():
            return None, effect.node
    return None, None


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, Node):
        for node in walk(value):
            yield from _strings([node.name, own_text(node), *node.attributes.values()])
    elif isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)


def _warning(effect: Effect, reason: Reason, message: str, hint: str) -> Issue:
    key = effect.key if isinstance(effect, FieldSet) else None
    return warning(effect.op_index, reason, message, effect.node_id, hint, key)
