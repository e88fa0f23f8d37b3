"""Chooses what goes into a view of a long document, most needed first. Shares are of the budget."""

from collections.abc import Callable, Iterable, Sequence
from itertools import chain, islice, zip_longest

from barkup.document.nodes import Node, elements, text_of
from barkup.document.sections import headings, level_of, section_of, siblings_from
from barkup.editing.context.room import Choice, size
from barkup.editing.search import Ranking, words_of
from barkup.editing.views import UNREAD

_HITS = 40
"""How many matches of a search are considered."""
_FIRST_HITS = 8
"""How many of the best matches come with the row, item or card that holds them."""
_WIDENED = 4
"""How many of the best matches come with their neighbours."""
_SURE = 3
"""How many of the best matches are chosen before anything else can use up their room."""
_NAMED, _BEST, _OUTLINE, _START, _END = 0.4, 0.3, 0.3, 0.1, 0.07
"""The shares for named nodes, the best matches, the outline, and the document's start and end."""
_LONGEST = 0.6
"""The best match is shown whole up to this share, even if little else then fits."""
_RUNNER_UP = 0.1
_RECORD = 1000
"""A row, an item or a card up to this size comes whole with any word in it."""
_NEIGHBOURS, _FEW_HEADINGS = 60, 3


def for_request(chosen: Choice, ranking: Ranking, query: str, named: Sequence[Node]) -> None:
    """Choose the parts that a request is about, an outline of the whole, the start and the end."""
    budget = chosen.room
    levels = headings(chosen.document, ranking.nodes)
    hits = _hits(ranking, query)
    with chosen.spending(budget * _NAMED):
        for_focus(chosen, [*named, *_named_headings(levels, query)], insist=False)
    # These come before any share is set, which the tags around a deep node could use up.
    for rank, node in enumerate(hits[:_SURE]):
        if chosen.has_words(node) or not elements(node):
            chosen.take(node, budget * (_RUNNER_UP if rank else _LONGEST))
    with chosen.spending(budget * _BEST):
        _records(chosen, hits[:_FIRST_HITS])
    with chosen.spending(budget * _START):
        _ends(chosen, chain(levels[0][:1] if levels else (), ranking.nodes))
    with chosen.spending(budget * _END):
        _ends(chosen, reversed(ranking.nodes))
    with chosen.spending(budget * _OUTLINE):
        _outline(chosen, levels)
    _widen(chosen, hits)
    _openings(chosen, levels)
    if sum(map(len, levels)) < _FEW_HEADINGS:
        chosen.bring([chosen.document.root])


def for_words(chosen: Choice, ranking: Ranking, query: str) -> None:
    """Choose the best matches for some words, with what belongs to them."""
    hits = _hits(ranking, query)[:_FIRST_HITS]
    with chosen.spending(chosen.room / 2):
        _records(chosen, hits)
    _widen(chosen, hits[:2])


def for_focus(chosen: Choice, nodes: Sequence[Node], *, insist: bool) -> None:
    """Choose these nodes in full. A heading brings its section, as far as the room goes."""
    if insist:
        for node in nodes:
            chosen.insist(node)
    for place, node in enumerate(nodes):
        with chosen.spending(chosen.room / (len(nodes) - place)):
            chosen.bring([node])
            if level_of(node) is not None:
                chosen.bring(section_of(chosen.document, node))


def with_siblings(chosen: Choice, nodes: Sequence[Node]) -> None:
    """Add placeholders for the siblings of the nodes and of their ancestors."""
    for step in (each for node in nodes for each in chosen.document.lineage(node.id)):
        with chosen.spending(chosen.room / 2):
            _while_room(chosen.mention, _nearest(chosen, step))


def _named_headings(levels: Sequence[Sequence[Node]], query: str) -> list[Node]:
    """Find the headings that a request spells out, however common their words are elsewhere."""
    request = f" {' '.join(words_of(query))} "
    titles = ((node, " ".join(words_of(text_of(node)))) for level in levels for node in level)
    return [node for node, title in titles if len(title) > 2 and f" {title} " in request][:_SURE]


def _hits(ranking: Ranking, query: str) -> list[Node]:
    """List the matches that score over a tenth of the best. A heading scores half as much again."""
    hits = [
        hit if level_of(hit.node) is None else hit._replace(score=hit.score * 1.5)
        for hit in ranking.scored(query, _HITS)
    ]
    hits.sort(key=lambda hit: -hit.score)
    return [hit.node for hit in hits if hit.score > hits[0].score / 10]


def _record(chosen: Choice, node: Node) -> Node:
    """Give the largest small ancestor of a node, such as its row or item, or else the node."""
    for ancestor in islice(chosen.document.lineage(node.id), 1, None):
        is_row = ancestor.type in chosen.document.format.row_types
        if size(ancestor, most := _RECORD * (4 if is_row else 1)) > most:
            break
        node = ancestor
    return node


def _records(chosen: Choice, hits: Sequence[Node]) -> None:
    for node in hits:
        with chosen.spending(chosen.room * 0.6):
            if not (chosen.take(_record(chosen, node)) or chosen.take(node)):
                is_passage = not elements(node) or chosen.has_words(node)
                chosen.mention(node, min(chosen.room // 2, 2000) if is_passage else 0)


def _widen(chosen: Choice, hits: Sequence[Node]) -> None:
    """Add what belongs with the best hits, and fill the room that is left with the other hits."""
    for rank, node in enumerate(hits):
        share = (0.6 if rank == 0 else 0.4) if rank < _WIDENED else 0.2
        with chosen.spending(chosen.room * share):
            if level_of(node) is not None or (elements(node) and not chosen.has_words(node)):
                for_focus(chosen, [node], insist=False)
            elif rank < _WIDENED:
                _surroundings(chosen, _record(chosen, node))
            else:
                chosen.take(_record(chosen, node))


def _surroundings(chosen: Choice, node: Node) -> None:
    """Add the head of a node's table or list, and its neighbours as far as the next headings."""
    chosen.take(node)
    for ancestor in islice(chosen.document.lineage(node.id), 1, 3):
        chosen.take(next(each for each in ancestor.children if each.id), _RECORD)
    _while_room(chosen.take, _nearest(chosen, node, in_section=True))


def _while_room(add: Callable[[Node], bool], nodes: Iterable[Node]) -> None:
    """Add nodes in turn, and stop at the first that does not fit."""
    for node in nodes:
        if not add(node):
            return


def _nearest(chosen: Choice, node: Node, in_section: bool = False) -> Iterable[Node]:
    sides = siblings_from(chosen.document, node, _NEIGHBOURS)
    if in_section:
        for side in sides:
            ends = (place for place, each in enumerate(side) if level_of(each) is not None)
            del side[next(ends, len(side)) + 1 :]
    return filter(None, chain.from_iterable(zip_longest(*sides)))


def _ends(chosen: Choice, nodes: Iterable[Node]) -> None:
    """Add the first of these nodes that say anything, until one does not fit."""
    format = chosen.document.format
    for node in islice(nodes, 1000):
        says = chosen.has_words(node) or any(
            key in node.attributes for key in format.text_keys(node)
        )
        if says and node.type not in UNREAD and not chosen.take(node):
            chosen.mention(node, min(chosen.room // 2, 1000))
            return


def _outline(chosen: Choice, levels: Sequence[Sequence[Node]]) -> None:
    """Add the headings, level by level. Where there are hardly any, add the top of the tree."""
    for level in levels:
        if not all(chosen.take(node, _RECORD) or chosen.mention(node) for node in _spread(level)):
            return
    level = [chosen.document.root] if sum(map(len, levels)) < _FEW_HEADINGS else []
    while level := [
        child for node in level if not chosen.has_words(node) for child in elements(node)
    ]:
        if not all(map(chosen.mention, _spread(level))):
            return


def _spread(nodes: Sequence[Node]) -> Iterable[Node]:
    """Reorder nodes so that any first part of the list covers the whole of it evenly."""
    yield from nodes[-1:]
    step = 1 << len(nodes).bit_length()
    yield from nodes[:1]
    while step > 1:
        yield from nodes[step // 2 :: step]
        step //= 2


def _openings(chosen: Choice, levels: Sequence[Sequence[Node]]) -> None:
    """Add the start of each section, since it may be what a request means in other words."""
    for heading in islice(chain.from_iterable(levels), 200):
        for node in section_of(chosen.document, heading, 2)[:1]:
            chosen.take(node, _RECORD)
