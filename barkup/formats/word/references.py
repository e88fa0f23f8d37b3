"""References to clauses: finding the one that a request cites, and those that an edit spoils."""

import re
from collections import Counter
from collections.abc import Iterator

from barkup.document.document import Document
from barkup.document.effects import Outcome
from barkup.document.issues import Violation
from barkup.document.nodes import Node, text_of
from barkup.formats.word.elements import ATTRIBUTES, attributes_of
from barkup.formats.word.nodes import PARAGRAPHS, own_xml, shell_of
from barkup.text.wording import quote

_KINDS = r"\b(?:clause|section|article|paragraph|item)s?\b|§+"
_CITATION = re.compile(
    rf"(?i)(?:(?:{_KINDS})\s*(?:\d+(?:\.\d+)*|[ivxl]+\b|[a-z]\b)|\d+(?:\.\d+)+|\d+(?=\())"
    r"(?:\s?\(\w{1,5}\))*"
)
_TYPED_REFERENCE = re.compile(
    r"(?i)(?:\b(?:clauses?|sections?|articles?|paragraphs?|items?)|§+)\s*"
    r"(\d+(?:\.\d+)*(?:(?:,| and| or| to| through)+ \d+(?:\.\d+)+)*)"
    r"(?![\d.]*(?:\(\w+\))* (?:of|in) (?!this\b))"
)


def cited(request: str, document: Document) -> list[str]:
    """List the paragraphs that a request cites by number, as in "clause 5.2(a)"."""
    wanted = {_steps(each) for each in _CITATION.findall(request)}
    if not wanted:
        return []
    found: list[str] = []
    above: dict[int, tuple[str, ...]] = {}
    for node in document:
        if node.type in PARAGRAPHS and (own := _steps(str(node.attribute("n", "")))):
            depth = document.note.styles.role(shell_of(node).properties).depth
            above = {level: steps for level, steps in above.items() if level < depth}
            # A number such as "(a)" does not repeat those of the levels above it.
            above[depth] = above[max(above)] + own if above and len(own) == 1 else own
            if above[depth] in wanted:
                found.append(node.id)
    return found


def _steps(number: str) -> tuple[str, ...]:
    """Split a number such as "Clause 5.2(a)" into its steps, "5", "2" and "a"."""
    return tuple(re.findall(r"\w+", re.sub(_KINDS, "", number.lower())))


def stale_references(outcome: Outcome) -> Iterator[Violation]:
    """Warn of each reference whose clause has gone or, if it is typed, has another number."""
    yield from _lost_bookmarks(outcome)
    moves: dict[str, Node | None] = {}
    for old, new in outcome.versions():
        if old and _number(old) and _number(old) != (new and _number(new)):
            moves[_number(old)] = new
    if not moves or outcome.verbatim:
        return
    # A number that another list prints too may mean that one.
    uses = Counter(_number(node) for node in outcome.before if node.attributes)
    for node in outcome.after:
        old = outcome.before.find(node.id) if node.type in PARAGRAPHS else None
        had = _typed_numbers(old) if old else []
        for number in dict.fromkeys(had):
            is_certain = number in moves and (uses[number] == 1 or "." in number)
            if is_certain and _is_unrevised(number, had, _typed_numbers(node), moves):
                target = moves[number]
                fate = f"is now {_number(target)}" if target and _number(target) else "is gone"
                words = quote(_around(node, number))
                message = f"The text {words} seems to refer to {number}, which {fate}."
                hint = "Correct it in the same patch, unless it means another document."
                yield Violation("warning", "lost-content", message, node.id, None, hint, number)


def _is_unrevised(
    number: str, had: list[str], has: list[str], moves: dict[str, Node | None]
) -> bool:
    """Tell whether a paragraph still has its old reference to a number that has moved."""
    if len(had) == len(has):
        return any(old == new == number for old, new in zip(had, has, strict=True))
    return number in has and number not in (_number(each) for each in moves.values() if each)


def _number(node: Node) -> str:
    """Give the digits of a clause's number, as a reference would have them."""
    found = re.fullmatch(r"\D*?(\d+(?:\.\d+)*)\.?", str(node.attribute("n", "")))
    return found[1] if found else ""


def _typed_numbers(paragraph: Node) -> list[str]:
    text = "".join([" " if each.id else text_of(each) for each in paragraph.children])
    return [
        n for each in _TYPED_REFERENCE.findall(text) for n in re.findall(r"\d+(?:\.\d+)*", each)
    ]


def _around(paragraph: Node, number: str) -> str:
    text = text_of(paragraph)
    found = next((each for each in _TYPED_REFERENCE.finditer(text) if number in each[1]), None)
    if found is None:
        return number
    return " ".join([*text[: found.start()].split()[-3:], found[0]])


def _lost_bookmarks(outcome: Outcome) -> Iterator[Violation]:
    def names(nodes: Iterator[Node | None]) -> set[str]:
        xml = "".join([own_xml(node) for node in nodes if node])
        tags = re.findall(rf"<w:bookmarkStart{ATTRIBUTES}>", xml)
        return {attributes_of(each).get("w:name", "") for each in tags}

    lost = names(old for old, _ in outcome.versions()) - names(new for _, new in outcome.versions())
    if not lost:
        return
    for node in outcome.after:
        if node.type in ("field", "a"):
            targets = f"{node.attribute('code', '')} {node.attribute('href', '')}".replace("#", " ")
            for name in sorted(lost.intersection(targets.split())):
                words, hint = quote(text_of(node)), "Remove that too."
                message = f"{words} refers to the bookmark {quote(name)}, which is gone."
                yield Violation("warning", "broken-link", message, node.id, None, hint)
