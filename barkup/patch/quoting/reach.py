"""The rule that an edit changes only what it quotes.

Text can change the meaning of other text. An open code fence, tag or comment takes in what follows
it, and a new YAML key takes the keys below it from their owner. So each character that was not
quoted must still lie in the same nodes. It is enough to look at the first and last of each node.

A node that is partly quoted may be renamed, and in prose it may be split or joined. A node whose
two ends are both quoted may come or go, which is how whole nodes are wrapped and unwrapped.
"""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

from barkup.document.issues import Refusal
from barkup.document.nodes import TEXT, Node, own_text, text_of
from barkup.document.syntax import Span
from barkup.patch.inline.passage import is_inline
from barkup.patch.quoting.pairing import Pairs, Side
from barkup.patch.quoting.splicing import line_at
from barkup.text.wording import quote

_WORD = re.compile(r"[^\W_]+")
_MARKED = frozenset({"ul", "ol", "li", "blockquote"})
_SHOWN = 40
_HINT = (
    "Close each fence, tag, quote and comment that you open, and keep the blank lines and the "
    "indentation. If that text should change too, quote all of it."
)


class Overreach(Refusal):
    """The refusal of an edit that would change text which it does not quote."""

    def __init__(self, old: Side, place: int, cause: str, hint: str = _HINT) -> None:
        line = line_at(old.text, place)
        start = max(old.text.rfind("\n", 0, place) + 1, place - _SHOWN)
        words = old.text[start : place + _SHOWN].partition("\n")[0].strip()
        where = f"{quote(words)} on line {line}"
        message = f"The edit would change {where}, which it does not quote: {cause}."
        node_id = old.holder(Span(place, place + 1)).id
        super().__init__("beyond-quote", message, node_id=node_id, hint=hint, line=line)
        self.place = place


def check_reach(pairs: Pairs) -> None:
    """Raise `Overreach` for the first place where the edits have changed more than they quoted."""
    old, new = pairs.old, pairs.new
    for place in sorted(set(_places_to_check(pairs))):
        new_place = old.quoted.carried(place, new.quoted)
        assert new_place is not None, "The places to check lie outside the quotes."
        olds, news = old.chain(Span(place, place + 1)), new.chain(Span(new_place, new_place + 1))
        olds = _without_new_key(_met(olds, old), place, old, pairs.new_of)
        news = _without_new_key(_met(news, new), new_place, new, pairs.old_of)
        olds = _without_markers(olds, old, pairs.new_of)
        news = _without_markers(news, new, pairs.old_of)
        if cause := _changed_owner(olds, news, pairs):
            raise Overreach(old, place, cause)
    for node in old.opened.values():
        twin = pairs.new_of.get(node.id)
        is_passage = node is not old.document.root and own_text(node).strip()
        if twin is None or not is_passage or old.is_quoted(node):
            continue
        if _passage(node, old) != _passage(twin, new):
            raise Overreach(old, old.spans[node.id].start, "new words would join that passage")
    _check_words(old, new)


def _met(chain: list[Node], side: Side) -> list[Node]:
    """Cut a chain at the first node that was not opened, whose inside is compared elsewhere."""
    return chain[: 1 + sum(node.id in side.opened for node in chain)]


def _without_new_key(
    chain: list[Node], place: int, side: Side, twins: dict[str, Node]
) -> list[Node]:
    """Leave a member out of a chain if its key is at `place`, and has a scalar on the other side.

    A scalar is an attribute and no node, so `a: 1` gains a node when its value becomes `[1, 2]`.
    """
    *outer, member = chain
    owner = twins.get(outer[-1].id) if outer else None
    has_changed_kind = owner and member.id not in twins and member.name in owner.attributes
    return outer if has_changed_kind and side.spans[member.id].start == place else chain


def _without_markers(chain: list[Node], side: Side, twins: dict[str, Node]) -> list[Node]:
    """Leave out the nodes that come and go with a marker or a blank line, and take nothing in.

    In Markdown, `- ` or `> ` before a paragraph wraps the whole of it, quoted or not, and a blank
    line in a list gives each item a paragraph.
    """
    format = side.document.format
    blocks = [node for node in chain if not is_inline(node.type, format, True)]
    is_block_quoted = side.is_quoted(blocks[-1]) if blocks else False
    kept = chain[:1]
    for parent, node in pairwise(chain):
        is_marker = (
            node.type in _MARKED
            and is_block_quoted
            and side.quoted.holds(side.spans[node.id].start)
        )
        is_spacing = (parent.type, node.type) == ("li", "p")
        if node.id in twins or not (is_marker or is_spacing):
            kept.append(node)
    return kept


def _passage(node: Node, side: Side) -> list[str]:
    """List a node's words, without those of the blocks that are nested under them."""
    format = side.document.format
    inline = (each for each in node.children if not each.id or is_inline(each.type, format, True))
    return "".join(map(text_of, inline)).split()


def _places_to_check(pairs: Pairs) -> Iterator[int]:
    """Give the unquoted ends of each node that may have changed, as places in the old text."""
    old, new = pairs.old, pairs.new
    moved: list[Node] = []
    new_of, parent_of = pairs.new_of, new.document.index.parents.get
    for parent in old.opened.values():
        twin_id = new_of[parent.id].id if parent.id in new_of else None
        paired = (child for child in parent.children if child.id in new_of)
        moved += [child for child in paired if parent_of(new_of[child.id].id) != twin_id]
    for node in (*old.opened.values(), *pairs.free_olds, *moved):
        yield from _unquoted_ends(node, old)
    for node in (*new.opened.values(), *pairs.free_news):
        for place in _unquoted_ends(node, new):
            if (old_place := new.quoted.carried(place, old.quoted)) is not None:
                yield old_place


def _unquoted_ends(node: Node, side: Side) -> Iterator[int]:
    start, end = span = side.spans[node.id]
    if start == end or node is side.document.root:
        return
    quotes = [side.quoted.spans[number] for number in side.quoted.overlapping(span)]
    margins = (Span(start, quotes[0].start), Span(quotes[-1].end, end)) if quotes else (span, span)
    for place, margin in zip((start, end - 1), margins, strict=True):
        # One closing brace is as good as another, so a record may be added before its neighbour's.
        is_bracket = side.document.format.has_any_key and not _WORD.search(side.text, *margin)
        if not (side.quoted.holds(place) or is_bracket):
            yield place


def _changed_owner(olds: list[Node], news: list[Node], pairs: Pairs) -> str | None:
    """Compare the nodes that held a character with those that hold it now, and say what differs."""
    olds, news = (
        _owners(olds, news, pairs.old, pairs.new_of),
        _owners(news, olds, pairs.new, pairs.old_of),
    )
    may_split = not pairs.old.document.format.has_any_key
    for old, new in zip(olds, news, strict=False):
        is_half = may_split and old.type == new.type and pairs.old.is_quoted(old)
        if pairs.new_of.get(old.id) is not new and not is_half:
            other = "another" if _called(old) == _called(new) else "the"
            return f"it would be part of {other} {_called(new)}, not of this {_called(old)}"
    if len(news) > len(olds):
        return f"it would become part of the {_called(news[len(olds)])}"
    if len(olds) > len(news):
        return f"it would no longer be part of the {_called(olds[len(news)])}"
    return None


def _owners(chain: list[Node], other: list[Node], side: Side, twins: dict[str, Node]) -> list[Node]:
    """Leave out of a chain its root, and each node that was put around the rest or taken off it."""
    # When a YAML file gains a second document, its old root becomes a child of the new one.
    is_demoted = len(chain) > 1 and chain[0].type != other[0].type == chain[1].type
    others = {node.id for node in other}
    return [
        node
        for node in chain[2 if is_demoted else 1 :]
        if not side.has_quoted_ends(node) or (node.id in twins and twins[node.id].id in others)
    ]


def _called(node: Node) -> str:
    return quote(node.type) if node.name is None else f"entry {quote(node.name)}"


def _check_words(old: Side, new: Side) -> None:
    """Refuse unquoted words that go into a comment or an attribute's value, or come out of one."""
    before, after = _own_words(old), _own_words(new)
    for side, other, surplus in ((old, new, before - after), (new, old, after - before)):
        if not surplus:
            continue
        for word in filter(str.isascii, surplus - _quoted_words(side, other)):
            if (place := _unquoted_place(word, side)) is None:
                continue
            if side is old:
                raise Overreach(old, place, "it would be taken into a comment, a tag or a value")
            raise Overreach(
                old, new.quoted.carried(place, old.quoted) or 0, "it would become content"
            )


def _own_words(side: Side) -> Counter[str]:
    """Count the words directly in the opened nodes. In data, those are the keys."""
    words: Counter[str] = Counter()
    for node in side.opened.values():
        runs = [run.text or "" for run in node.children if run.type == TEXT]
        keys = node.attributes if side.document.format.has_any_key else ()
        words.update(_WORD.findall(" ".join([*runs, *keys])))
    return words


def _quoted_words(side: Side, other: Side) -> Counter[str]:
    """Count the words in the quotes, with the whole of a word that an edit cuts or adds to."""
    words: Counter[str] = Counter()
    text = side.text
    for (start, end), twin in zip(side.quoted.spans, other.quoted.spans, strict=True):
        if _is_in_word(text, start) or _is_in_word(other.text, twin.start):
            while start and text[start - 1].isalnum():
                start -= 1
        if _is_in_word(text, end) or _is_in_word(other.text, twin.end):
            while end < len(text) and text[end].isalnum():
                end += 1
        words.update(_WORD.findall(text, start, end))
    return words


def _is_in_word(text: str, place: int) -> bool:
    return 0 < place < len(text) and text[place - 1 : place + 1].isalnum()


def _unquoted_place(word: str, side: Side) -> int | None:
    """Find a word in the unquoted text of an opened node, after the first quote."""
    pattern = re.compile(rf"(?<![^\W_]){word}(?![^\W_])")
    for found in pattern.finditer(side.text, side.quoted.spans[0].start):
        span = Span(*found.span())
        if not side.quoted.overlapping(span) and side.holder(span).id in side.opened:
            return span.start
    return None
