"""Finding nodes: by the words of a query, or by exact criteria."""

import heapq
import math
import re
import unicodedata
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache
from itertools import accumulate, groupby, islice, pairwise
from typing import NamedTuple

from barkup.document.arguments import require
from barkup.document.document import Document, given_document
from barkup.document.nodes import ENTITY, TEXT, Node, own_text, text_of, walk
from barkup.editing.views import preview
from barkup.errors import BarkupError
from barkup.text.collector import collector_paused
from barkup.text.jsontext import write_json
from barkup.text.values import same_value
from barkup.text.wording import clip

DEFAULT_LIMIT = 5
_ASCII_WORD = re.compile("[a-z0-9]+")
# Thai, Lao, Myanmar, Khmer, kana, Han and Hangul, where a space does not end each word.
UNSPACED = re.compile(
    "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
    "\U00020000-\U0003134f]"
)
# The vowel points of Hebrew and Arabic, and the stroke that stretches a word: few type them.
_OPTIONAL = re.compile("[\u0591-\u05bd\u05bf\u05c1\u05c2\u05c7\u0640\u064b-\u0652\u0670]")


def find(document: Document, query: str, limit: int = DEFAULT_LIMIT) -> list[Node]:
    """The nodes that share the most distinct words with `query`; ties in document order."""
    require(query, str, "A query is text")
    require(limit, int, "`limit` is a whole number")
    return [node for node, _ in ranked(given_document(document), query, limit)]


def ranked(nodes: Iterable[Node], query: str, limit: int) -> list[tuple[Node, int]]:
    if limit < 0:
        raise BarkupError("The limit on results cannot be negative.")
    wanted = set(words_of(query, in_query=True))
    scored = ((node, len(wanted.intersection(words_of(_said(node))))) for node in nodes)
    return heapq.nlargest(limit, (pair for pair in scored if pair[1]), key=lambda pair: pair[1])


def select(
    document: Document,
    *,
    type: str | None = None,
    name: str | None = None,
    attributes: Mapping[str, object] | None = None,
    within: str | None = None,
) -> list[Node]:
    """The nodes that meet every criterion, in document order. `within` leaves out that node."""
    given_document(document)
    require(attributes, Mapping | None, "`attributes` maps keys to values")
    require(within, str | None, "`within` is the id of a node")
    nodes = iter(document) if within is None else islice(walk(document.node(within)), 1, None)
    return [
        node
        for node in nodes
        if type in (None, node.type)
        and name in (None, node.name)
        and all(
            key in node.attributes and same_value(node.attributes[key], value)
            for key, value in (attributes or {}).items()
        )
    ]


def _said(node: Node) -> str:
    parts = [node.type, node.name or "", *_flattened(node.attributes)]
    # A paragraph says the words of its inline elements too; a section does not say its paragraphs'.
    if own_text(node).strip():
        parts.append(text_of(node))
    return " ".join(parts)


def _flattened(value: object) -> Iterator[str]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield key
            yield from _flattened(item)
    elif isinstance(value, list):
        for item in value:
            yield from _flattened(item)
    elif value is not None:
        yield value if isinstance(value, str) else write_json(value)


def words_of(text: str, *, in_query: bool = False) -> list[str]:
    if text.isascii():
        return _ASCII_WORD.findall(text.lower())
    # Folding İ leaves a combining dot that nobody types.
    folded = unicodedata.normalize("NFKC", text).casefold().replace("i\u0307", "i")
    words = []
    for script, characters in groupby(_OPTIONAL.sub("", folded), _script):
        run = "".join(characters)
        if script == "spaced":
            words.append(run)
        elif script == "unspaced":
            words += [run[start : start + 2] for start in range(len(run) - 1)]
            words += run if len(run) == 1 or not in_query else []
    return words


def _script(character: str) -> str | None:
    """`\\w` would cut Devanagari and Arabic words at their vowel marks."""
    if unicodedata.category(character)[0] not in "LMN":
        return None
    return "unspaced" if UNSPACED.match(character) else "spaced"


_MOST_TERMS, _MOST_HITS, _SHORTLIST = 40, 3000, 200
_MOST_FOLDED = 2_000_000
"""In a longer text, accents count: taking them off would cost more than reading the file."""
_Fold = Callable[[str], str]
_STEM_WEIGHT, _PAIR_BONUS, _LONG_PASSAGE = 0.6, 0.15, 5000
# Accents, and the vowel points of Hebrew and Arabic, which people leave out when they type.
_MARKS = re.compile("[\u0300-\u036f\u0591-\u05bd\u05bf\u05c1\u05c2\u05c7\u0640\u064b-\u0655\u0670]")
_JOINS_PREFIXES = re.compile("[\u05d0-\u05ea\u0620-\u064a]")
_QUOTED = re.compile('["“„«「]([^"“”«»「」]{3,200})["”“»」]')
_CALLED = {
    **dict.fromkeys(("img", "image", "fig", "figure"), "image picture photo figure"),
    **dict.fromkeys(("ul", "ol", "dl"), "list"),
    **dict.fromkeys(("pre", "codeblock"), "code"),
    **dict.fromkeys(("blockquote", "lq"), "quote quotation"),
    **dict.fromkeys(("a", "xref"), "link"),
    "simpletable": "table",
    "nav": "menu navigation",
}
"""What people call the elements whose names are no words."""


class _Term(NamedTuple):
    stem: str
    exact: re.Pattern[str]
    related: re.Pattern[str]


def best(document: Document, query: str, limit: int) -> list[Node]:
    return [node for node, _ in Ranking(document).scored(query, limit)]


class Ranking:
    def __init__(self, document: Document) -> None:
        self.nodes, said = _sayings(document)
        """All elements, in document order."""
        self._fold = _folded if sum(map(len, said)) <= _MOST_FOLDED else str.casefold
        said = list(map(self._fold, said))
        self._text = "\0".join(said)
        self._starts = [0, *accumulate([len(each) + 1 for each in said])]

    def scored(self, query: str, limit: int) -> list[tuple[Node, float]]:
        """The best first, and ties in document order."""
        weights: dict[int, float] = defaultdict(float)
        unfinished = []
        for term in _terms(query, self._fold):
            places, share = self._holders(term)
            exact = {place for place in places if term.exact.search(self._saying(place))}
            full, partial = (self._rarity(len(each) / share) for each in (exact, places))
            if share < 1:
                unfinished.append((term, full, places[-1] if places else -1))
            for place in places:
                weights[place] += full if place in exact else partial * _STEM_WEIGHT
        pairs = [
            re.compile(rf"{re.escape(a)}\W*+{re.escape(b)}") for a, b in _pairs(query, self._fold)
        ]
        final = []
        for place in sorted(heapq.nlargest(max(limit, _SHORTLIST), weights, weights.__getitem__)):
            said = self._saying(place)
            score = weights[place]
            score += sum(
                w for term, w, last in unfinished if place > last and term.exact.search(said)
            )
            score *= 1 + _PAIR_BONUS * sum(1 for pair in pairs if pair.search(said))
            final.append((self.nodes[place], score / (1 + len(said) / _LONG_PASSAGE)))
        return heapq.nlargest(limit, final, lambda pair: pair[1])

    def _saying(self, place: int) -> str:
        return self._text[self._starts[place] : self._starts[place + 1] - 1]

    def _holders(self, term: _Term) -> tuple[list[int], float]:
        """The nodes that have a form of the word, and the share of all that were searched."""
        places: list[int] = []
        offset = 0
        for _ in range(_MOST_HITS):
            if (offset := self._text.find(term.stem, offset)) < 0:
                return places, 1
            place = bisect_right(self._starts, offset) - 1
            end = self._starts[place + 1]
            if term.related.search(self._text, offset, end - 1):
                places.append(place)
            offset = end
        return places, (place + 1) / len(self.nodes)

    def _rarity(self, count: float) -> float:
        """Squared, so that one rare word outweighs the small words of a whole sentence."""
        return math.log((len(self.nodes) + 1) / max(count, 1)) ** 2


def _folded(text: str) -> str:
    if text.isascii():
        return text.lower()
    return _MARKS.sub("", unicodedata.normalize("NFKD", text).casefold())


def excerpt(text: str, query: str, length: int) -> str:
    """The start of a text that is too long to show, and where it has the query's rarest words."""
    words = {word for word in words_of(query, in_query=True) if len(word) > 1}
    found = [
        [*re.finditer(re.escape(word), text, re.IGNORECASE)] for word in sorted(words)[:_MOST_TERMS]
    ]
    places = [each[0].start() for each in sorted(filter(None, found), key=len)[:3]]
    reach = length // (2 * len(places) + 2)
    pieces, end = [], 0
    for place in sorted([reach, *places]):
        start = max(end, place - reach)
        pieces.append(("…" if start > end else "") + text[start : place + reach])
        end = max(end, place + reach)
    return " ".join("".join(pieces).split()) + "…" * (end < len(text))


@collector_paused()
def _sayings(document: Document) -> tuple[list[Node], list[str]]:
    """Each element with its type, values and words. A paragraph says its inline elements' too."""
    nodes, sayings, stack = [], [], [document.root]
    inline, has_text = document.format.inline_types, document.format.has_text
    while stack:
        node = stack.pop()
        _, kind, name, attributes, children, *_ = node
        said = _called(kind) if name is None else f"{_called(kind)} {name}"
        for key, value in attributes.items():
            said += f" {key} {value}"
        if children and has_text:
            words, inside = [said, " "], []
            for child in children:
                if child.id:
                    inside.append(child)
                    words.append(text_of(child) if child.type in inline else " ")
                elif child.type in (TEXT, ENTITY):
                    words.append(child.text or "")
                    if child.marks:
                        words[0] += "".join([f" {mark.attributes or ''}" for mark in child.marks])
            said = "".join(words)
            stack += reversed(inside)
        elif children:
            stack += reversed(children)
        nodes.append(node)
        sayings.append(said)
    return nodes, sayings


@cache
def _called(kind: str) -> str:
    return _CALLED.get(kind) or re.sub("(?<=[a-z])(?=[A-Z])|_", " ", kind)


def _terms(query: str, fold: _Fold) -> Iterator[_Term]:
    for phrase in _QUOTED.findall(query)[:_MOST_TERMS]:
        words = fold(phrase).split()
        if len(words) > 1:
            pattern = re.compile(r"\s++".join(map(re.escape, words)))
            yield _Term(words[0], pattern, pattern)
    words = list(dict.fromkeys(words_of(query, in_query=True)))
    for word in sorted(words, key=len, reverse=True)[:_MOST_TERMS]:
        if plain := fold(word):
            yield _term(plain, bool(UNSPACED.match(word)))


def _term(word: str, unspaced: bool) -> _Term:
    """Languages inflect mostly at the end, so a word's stem is taken to be its start."""
    whole = re.escape(word)
    exact = re.compile(whole if unspaced else rf"(?<![^\W_]){whole}(?![^\W_])")
    if unspaced or word.isdigit() or len(word) < 3:
        return _Term(word, exact, exact)
    if _JOINS_PREFIXES.match(word):
        stem = re.sub("^(?:[وب]?ال|لل|[הובלמ])(?=...)", "", word)
        stem = stem[: max(3, len(stem) - 1)]
        return _Term(stem, exact, re.compile(re.escape(stem)))
    stem = word[: max(3 + (len(word) > 4), len(word) - 3)]
    # A long stem may lie inside a compound. A short one would match too much there.
    form = {3: r"(?<!\w){}\w{{0,2}}(?!\w)", 4: r"(?<!\w){}"}.get(len(stem), "{}")
    return _Term(
        stem,
        exact,
        re.compile(f"{whole if len(word) > 4 else exact.pattern}|{form.format(re.escape(stem))}"),
    )


def _pairs(query: str, fold: _Fold) -> list[tuple[str, str]]:
    words = [fold(word) for word in words_of(query, in_query=True) if not UNSPACED.match(word)]
    return list(dict.fromkeys(pairwise(words)))[:_MOST_TERMS]


Match = dict[str, str]


def best_matches(document: Document, query: str, limit: int) -> list[Match]:
    if not query.strip() or limit < 1:
        raise BarkupError("A search needs some words, and a limit of at least 1.")
    return [match_of(document, node) for node in best(document, query, limit)]


def match_of(document: Document, node: Node) -> Match:
    strings = (value for value in node.attributes.values() if isinstance(value, str))
    text = preview(node) or clip(max(strings, key=len, default=""))
    return {"id": node.id, "type": node.type, "path": document.path(node.id), "text": text}


def row_of(match: Match) -> str:
    return "\t".join(" ".join(match[key].split()) for key in ("id", "path", "text")).rstrip()
