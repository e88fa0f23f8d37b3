"""Finds nodes, by the words of a query or by exact criteria.

A word counts for more the fewer nodes have it. Letter case and accents do not count, and another
form of a word counts for less than the word itself. All text is searched as one string, so a word
costs one scan in C, and no node is split into words.
"""

import heapq
import math
import re
import unicodedata
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Container, Iterator, Mapping
from functools import cache
from itertools import accumulate, groupby, islice, pairwise
from typing import NamedTuple

from barkup.document.arguments import require
from barkup.document.document import Document, given_document
from barkup.document.nodes import ENTITY, TEXT, Node, text_of, walk
from barkup.editing.views import preview
from barkup.errors import BarkupError
from barkup.text.collector import collector_paused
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
    """Find the nodes that best match the words of `query`. Ties are in document order."""
    require(query, str, "A query is text")
    require(limit, int, "`limit` is a whole number")
    return [hit.node for hit in Ranking(given_document(document)).found(query, limit)]


def select(
    document: Document,
    *,
    type: str | None = None,
    name: str | None = None,
    attributes: Mapping[str, object] | None = None,
    within: str | None = None,
) -> list[Node]:
    """List the nodes that meet every criterion, in document order.

    `within` leaves out that node.
    """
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


def words_of(text: str, *, in_query: bool = False) -> list[str]:
    """Split a text into lower-case words.

    A script without spaces gives each pair of characters, and outside a query each character too.
    """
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
            if len(run) == 1 or not in_query:
                words += run
    return words


def _script(character: str) -> str | None:
    """Classify a character.

    `\\w` would not do: it cuts Devanagari and Arabic words at vowel marks.
    """
    if unicodedata.category(character)[0] not in "LMN":
        return None
    return "unspaced" if UNSPACED.match(character) else "spaced"


_MOST_TERMS = 40
_MOST_HITS = 3000
"""How many nodes with one word are looked at. A commoner word's rarity is estimated."""
_SHORTLIST = 200
"""How many of the best nodes are scored again, for the order of their words and their length."""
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
    """A word or phrase of a query, with patterns for it as typed and for its other forms."""

    stem: str
    exact: re.Pattern[str]
    related: re.Pattern[str]


class Hit(NamedTuple):
    """A node that matches a query."""

    node: Node
    score: float
    words: int
    """How many of the query's words and quoted phrases the node has as they were typed."""


class Ranking:
    """The words of one document, ready to be searched."""

    def __init__(self, document: Document) -> None:
        self.nodes, said = _sayings(document)
        """All elements, in document order."""
        self._document = document
        self._fold = _folded if sum(map(len, said)) <= _MOST_FOLDED else str.casefold
        said = list(map(self._fold, said))
        self._text = "\0".join(said)
        self._starts = [0, *accumulate([len(each) + 1 for each in said])]

    def found(self, query: str, limit: int, among: Container[str] | None = None) -> list[Hit]:
        """List matches for a person. Other forms of the words count only if none has the words."""
        if limit < 0:
            raise BarkupError("The limit on results cannot be negative.")
        hits = self.scored(query, limit, among, exact_first=True)
        return [hit for hit in hits if hit.words] or hits

    def scored(
        self,
        query: str,
        limit: int,
        among: Container[str] | None = None,
        *,
        exact_first: bool = False,
    ) -> list[Hit]:
        """List the best matches first, and ties in document order. `among` limits them by id."""
        weights: dict[int, float] = defaultdict(float)
        counts: Counter[int] = Counter()
        unfinished = []
        for term in _terms(query, self._fold):
            places, share = self._holders(term, among, max(limit, _MOST_HITS))
            exact = {place for place in places if term.exact.search(self._saying(place))}
            counts.update(exact)
            full, partial = (self._rarity(len(each) / share) for each in (exact, places))
            if share < 1:
                unfinished.append((term, full, places[-1] if places else -1))
            for place in places:
                weights[place] += full if place in exact else partial * _STEM_WEIGHT
        pairs = [
            re.compile(rf"{re.escape(a)}\W*+{re.escape(b)}") for a, b in _pairs(query, self._fold)
        ]
        hits = []
        for place in sorted(heapq.nlargest(max(limit, _SHORTLIST), weights, weights.__getitem__)):
            said = self._saying(place)
            late = [w for term, w, last in unfinished if place > last and term.exact.search(said)]
            score = weights[place] + sum(late)
            score *= 1 + _PAIR_BONUS * sum(1 for pair in pairs if pair.search(said))
            score /= 1 + len(said) / _LONG_PASSAGE
            hits.append(Hit(self.nodes[place], score, counts[place] + len(late)))
        hits = self._with_cited(hits, query, among)
        return heapq.nlargest(limit, hits, lambda hit: hit.words if exact_first else hit.score)

    def _with_cited(self, hits: list[Hit], query: str, among: Container[str] | None) -> list[Hit]:
        """Put the clauses that a query names by their number above all other matches."""
        document = self._document
        cited = [n for n in document.format.cited(query, document) if among is None or n in among]
        if not cited:
            return hits
        score = 2 * max([hit.score for hit in hits], default=1)
        words = 1 + max([hit.words for hit in hits], default=0)
        others = [hit for hit in hits if hit.node.id not in cited]
        return [*(Hit(document.node(each), score, words) for each in cited), *others]

    def _saying(self, place: int) -> str:
        return self._text[self._starts[place] : self._starts[place + 1] - 1]

    def _holders(
        self, term: _Term, among: Container[str] | None, most: int
    ) -> tuple[list[int], float]:
        """Find the nodes that have a form of a word, and the share of nodes that was searched."""
        places: list[int] = []
        offset = 0
        for _ in range(most if among is None else len(self.nodes) + 1):
            if (offset := self._text.find(term.stem, offset)) < 0:
                return places, 1
            place = bisect_right(self._starts, offset) - 1
            end = self._starts[place + 1]
            is_wanted = among is None or self.nodes[place].id in among
            if is_wanted and term.related.search(self._text, offset, end - 1):
                places.append(place)
            offset = end
        return places, (place + 1) / len(self.nodes)

    def _rarity(self, count: float) -> float:
        """Weigh a word. It is squared, so that one rare word outweighs many common ones."""
        return math.log((len(self.nodes) + 1) / max(count, 1)) ** 2


def _folded(text: str) -> str:
    if text.isascii():
        return text.lower()
    return _MARKS.sub("", unicodedata.normalize("NFKD", text).casefold())


def excerpt(text: str, query: str, length: int) -> str:
    """Shorten a long text to its start, and the places where it has the query's rarest words."""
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
    return " ".join("".join(pieces).split()) + ("…" if end < len(text) else "")


@collector_paused()
def _sayings(document: Document) -> tuple[list[Node], list[str]]:
    """List the elements, and what each says: its type, its values and the words in its lines."""
    nodes, sayings, stack = [], [], [document.root]
    inline, has_text = document.format.inline_types, document.format.has_text
    while stack:
        node = stack.pop()
        kind, name, attributes, children = node.type, node.name, node.attributes, node.children
        said = _called(kind) if name is None else f"{_called(kind)} {name}"
        for key, value in attributes.items():
            said += f" {key} {value if isinstance(value, str) else _flattened(value)}"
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


def _flattened(value: object) -> str:
    """Give the keys and values inside a value as words, with no escapes between them."""
    if isinstance(value, dict):
        return " ".join([f"{key} {_flattened(item)}" for key, item in value.items()])
    if isinstance(value, list):
        return " ".join(map(_flattened, value))
    return "" if value is None else str(value)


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
    """Make the patterns for a word.

    Languages inflect mostly at the end, so its stem is its start.
    """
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


def match_of(document: Document, node: Node) -> Match:
    strings = (value for value in node.attributes.values() if isinstance(value, str))
    text = preview(node, document.format) or clip(max(strings, key=len, default=""))
    return {"id": node.id, "type": node.type, "path": document.path(node.id), "text": text}


def row_of(match: Match) -> str:
    return "\t".join(" ".join(match[key].split()) for key in ("id", "path", "text")).rstrip()
