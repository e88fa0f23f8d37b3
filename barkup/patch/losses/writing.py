"""Finds new text that was not meant letter by letter: stand-ins, references and Markdown."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from barkup.document.document import Document
from barkup.document.effects import Outcome
from barkup.document.issues import Issue, warning
from barkup.document.nodes import TEXT, Node, own_text, text_of
from barkup.patch.blame import authors
from barkup.patch.inline.plain import is_code
from barkup.patch.inline.strings import strings_of
from barkup.text.references import named
from barkup.text.wording import quote
from barkup.text.words import tokens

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
    rf"|(?:all )?(?:other|remaining|existing)(?: \w+){{1,2}} {_KEPT}"
    rf"|{_TEXT} (?:{_KEPT}|continues?))"
)
# Prose has all of these words. A stand-in is set apart from it, and says nothing else.
_ELISION = (
    rf"(?i)(?:[(\[<]|<!--|/\*|//|{_DOTS}) ?{_DOTS}? ?{_STAND_IN} ?(?:{_DOTS} ?)?"
    rf"(?:[)\]>]|-->|\*/|{_DOTS}|\.?(?=\n|\Z))"
    rf"|(?:\[|<!--|/\*|\A\(|{_DOTS} ?\(|\( ?{_DOTS}) ?{_DOTS}? ?{_KEPT} ?{_DOTS}? ?"
    r"(?:[)\]]|-->|\*/)"
    rf"|# (?:the )?(?:rest|remainder|other|remaining|existing)(?: \w+){{0,4}} {_KEPT}\.?(?=\n|\Z)"
    rf"|\A\[{_DOTS}\]|\[{_DOTS}\]\Z|\A{_DOTS} ?{_KEPT} ?{_DOTS}?\Z"
)
_SETS_APART = re.compile(rf"[(\[<#]|/[*/]|{_DOTS}")
_DOTS_ALONE = rf"(?m)^[^\w\n]*?{_DOTS}[^\w\n]*+$|(?<=>)\s*+{_DOTS}\s*+(?=<)"
_DOTS_APART = rf"(?<![\w.]){_DOTS}(?![\w.])|(?<=\w\.){_DOTS}(?![\w.])"
_FEWEST_TRAILED_OFF = 3
"""Dots that touch a word are punctuation, unless the text has become this many words shorter."""
_ENTITY = re.compile(r"&(?:[a-zA-Z][a-zA-Z0-9]{1,30}|#\d{1,7}|#[xX][0-9a-fA-F]{1,6});")
_TAG = re.compile(r"</[a-zA-Z]\w*>|<br ?/?>")
_MARKDOWN = (
    r"(?m)^#{2,6} \w.*|^# \w.*(?=\n)|^```.*|^[-*] \w.*(?=\n[-*] )|^1\. \w.*(?=\n2\. )"
    r"|^\|.*\|(?=\n\|)|(?<![\w*])\*\*\w[^*\n]*+(?<! )\*\*|(?<![\w`])`[^`\s][^`\n]*+`(?![\w`])"
    r"|(?<![\w\]])\[[^\[\]\n]++\]\([^()\s]*[/.#:][^()\s]*+\)"
)
_LONG = 2000
"""In a text of this many characters, only the lines that differ are searched."""


class _Passage(NamedTuple):
    """A text before and after an operation. It is a node's words, or the value of its `key`."""

    old: str
    new: str
    node_id: str
    key: str | None = None


def spliced_operations(outcome: Outcome) -> set[int]:
    """Give the indexes of the operations that wrote the file's own text, letter by letter."""
    if not outcome.edits_text:
        return set()
    return {each.op_index for each in outcome.changes if each.op == "replace"}


def words_in(text: str) -> list[str]:
    return [token.casefold() for token in tokens(text) if token[0].isalnum()]


class NewText:
    """The texts that each operation of a patch has written, beside those that they replace."""

    def __init__(self, outcome: Outcome) -> None:
        self._outcome, self._spliced = outcome, spliced_operations(outcome)
        self._passages: dict[int, list[_Passage]] = defaultdict(list)
        for change in outcome.changes:
            if change.op_index in self._spliced and isinstance(change.after, str):
                passage = _Passage(change.before, change.after, change.node_id)
                self._passages[change.op_index].append(passage)
        # A copy repeats what the document says, and a spliced text is listed as it was written.
        skipped = self._spliced | {each.op_index for each in outcome.changes if each.op == "copy"}
        causes = authors(outcome)
        for old, new in outcome.versions():
            node_id = (new or old or outcome.after.root).id
            index = causes.get(node_id)
            if index is not None and index not in skipped and node_id not in outcome.verbatim:
                self._passages[index] += map(_differing, _passages(old, new, node_id))

    def stand_ins(self) -> Iterator[Issue]:
        """Warn of new text such as "(rest unchanged)", or of bare dots in place of old words."""
        for index, passages in self._passages.items():
            if found := _first_new(_stand_ins, passages) or _bare_dots(passages):
                passage, words = found
                message = f"{quote(words)} looks like a stand-in for text, and is stored as it is."
                hint = "Write the text out in full, or change only the part that differs."
                yield warning(index, "elision", message, passage.node_id, hint, passage.key)

    def loses_words(self, index: int) -> bool:
        old, new = _word_counts(self._passages[index])
        return bool(old - new)

    def entities(self) -> Iterator[Issue]:
        """Warn of new text such as "&amp;", where the character itself was probably meant."""
        for index, passages in self._by_nodes():
            plain = [each for each in passages if not _holds_html(each)]
            if found := _first_new(_references, plain):
                passage, name = found
                message = (
                    f"{quote(name)} is stored letter by letter, not as the character it stands for."
                )
                hint = "Write the character itself."
                yield warning(index, "html-entity", message, passage.node_id, hint, passage.key)

    def markdown(self) -> Iterator[Issue]:
        """Warn of Markdown in new words, which would be stored as signs and not as formatting."""
        before, after = self._outcome.before, self._outcome.after
        for index, passages in self._by_nodes():
            words = [each for each in passages if each.key is None]
            if not _first_new(_markdown, words):
                continue
            prose = [
                _Passage(_prose(before, each.node_id), _prose(after, each.node_id), each.node_id)
                for each in words
            ]
            if found := _first_new(_markdown, prose):
                passage, signs = found
                message = f"{quote(signs)} would be stored as words, not read as Markdown."
                hint = "Write it with tags, in insert or replace-node."
                if after.format.name == "markdown":
                    hint = "To write Markdown, quote the file's text with replace."
                yield warning(index, "tags-in-text", message, passage.node_id, hint)

    def _by_nodes(self) -> Iterator[tuple[int, list[_Passage]]]:
        return ((at, each) for at, each in self._passages.items() if at not in self._spliced)


def _passages(old: Node | None, new: Node | None, node_id: str) -> Iterator[_Passage]:
    old, new = old or Node("", ""), new or Node("", "")
    yield _Passage(own_text(old), own_text(new), node_id)
    if old.name != new.name:
        yield _Passage(old.name or "", new.name or "", node_id)
    before, after = old.attributes, new.attributes
    for key in before | after:
        if before.get(key) != after.get(key):
            yield from (_Passage(text, "", node_id, key) for _, text in strings_of(before.get(key)))
            yield from (_Passage("", text, node_id, key) for _, text in strings_of(after.get(key)))


def _differing(passage: _Passage) -> _Passage:
    if len(passage.new) < _LONG:
        return passage
    old, new = Counter(passage.old.split("\n")), Counter(passage.new.split("\n"))
    gone, come = ("\n".join(lines.elements()) for lines in (old - new, new - old))
    return passage._replace(old=gone, new=come)


def _first_new(
    find: Callable[[str], Iterable[str]], passages: list[_Passage]
) -> tuple[_Passage, str] | None:
    """Give the first match that the new texts have more often than the old."""
    found = [(passage, each) for passage in passages if passage.new for each in find(passage.new)]
    if not found:
        return None
    gained = Counter(each for _, each in found)
    gained -= Counter(each for passage in passages for each in find(passage.old))
    return next(((passage, each) for passage, each in found if each in gained), None)


def _word_counts(passages: list[_Passage]) -> tuple[Counter[str], Counter[str]]:
    old = Counter(word for each in passages for word in words_in(each.old))
    return old, Counter(word for each in passages for word in words_in(each.new))


def _stand_ins(text: str) -> list[str]:
    """Find stand-ins. The pattern is slow to compile, so a quick test comes first."""
    return re.findall(_ELISION, text) if _SETS_APART.search(text) else []


def _bare_dots(passages: list[_Passage]) -> tuple[_Passage, str] | None:
    """Find new dots that stand for old words. The more they stand apart, the fewer need be gone."""

    def new_dots(pattern: str) -> tuple[_Passage, str] | None:
        return _first_new(lambda text: ["..." for _ in re.finditer(pattern, text)], passages)

    if not (found := new_dots(_DOTS)):
        return None
    old, new = _word_counts(passages)
    shortened = old.total() - new.total()
    if shortened >= _FEWEST_TRAILED_OFF:
        return found
    if shortened > 0 and (found := new_dots(_DOTS_APART)):
        return found
    return new_dots(_DOTS_ALONE) if old - new else None


def _references(text: str) -> list[str]:
    """Find the character references that HTML knows. "Q&As; fees" has none."""
    return [each for each in _ENTITY.findall(text) if each[1] == "#" or named(each)]


def _holds_html(passage: _Passage) -> bool:
    """Tell whether a value is itself HTML, in which a character reference is the right spelling."""
    return passage.key is not None and _TAG.search(passage.new) is not None


def _markdown(text: str) -> list[str]:
    return re.findall(_MARKDOWN, text) if re.search(r"[#*`|\n]|\]\(", text) else []


def _prose(document: Document, node_id: str) -> str:
    """Give a node's own words, without any that are code."""
    node = document.find(node_id)
    if node is None or any(is_code(each, document.format) for each in document.lineage(node_id)):
        return ""
    runs = (run for run in node.children if run.type == TEXT)
    return "".join(
        text_of(n) for n in runs if not any(is_code(m, document.format) for m in n.marks)
    )
