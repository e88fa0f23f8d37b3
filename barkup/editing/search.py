"""Finding nodes: by the words of a query, or by exact criteria."""

import heapq
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby, islice

from barkup.errors import BarkupError
from barkup.model.arguments import require
from barkup.model.document import Document, given_document
from barkup.model.nodes import Node, own_text, text_of, walk
from barkup.text.jsontext import write_json
from barkup.text.values import same_value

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
