"""What goes into a view of a long document, most needed first. Shares are of the whole budget."""

from collections.abc import Iterable, Sequence
from itertools import chain, islice, zip_longest

from barkup.document.nodes import Node, elements
from barkup.document.sections import headings, level_of, section_of, siblings_from
from barkup.editing.context.selection import Selection, size
from barkup.editing.search import Ranking
from barkup.editing.views import UNREAD

_HITS, _FIRST_HITS, _WIDENED, _SURE = 40, 8, 4, 3
_NAMED, _BEST, _OUTLINE, _START, _END = 0.4, 0.3, 0.3, 0.1, 0.07
_LONGEST = 0.6
"""The best match is shown whole up to this share, even if little else then fits."""
_RUNNER_UP = 0.1
_RECORD = 1000
"""A row, an item or a card up to this size comes whole with any word in it."""
_NEIGHBOURS, _FEW_HEADINGS = 60, 3


def for_request(selection: Selection, ranking: Ranking, query: str, named: Sequence[Node]) -> None:
    """The parts that a request is about, an outline of the whole, and the start and the end."""
    budget = selection.room
    levels = headings(selection.document, ranking.nodes)
    hits = _hits(ranking, query)
    with selection.spending(budget * _NAMED):
        for_focus(selection, named, insist=False)
    # These come before any share is set, which the tags around a deep node could use up.
    for rank, node in enumerate(hits[:_SURE]):
        if selection.has_words(node) or not elements(node):
            selection.take(node, budget * (_RUNNER_UP if rank else _LONGEST))
    with selection.spending(budget * _BEST):
        _records(selection, hits[:_FIRST_HITS])
    with selection.spending(budget * _START):
        _ends(selection, chain(levels[0][:1] if levels else (), ranking.nodes))
    with selection.spending(budget * _END):
        _ends(selection, reversed(ranking.nodes))
    with selection.spending(budget * _OUTLINE):
        _outline(selection, levels)
    _widen(selection, hits)
    _openings(selection, levels)
    if sum(map(len, levels)) < _FEW_HEADINGS:
        selection.bring([selection.document.root])


def for_words(selection: Selection, ranking: Ranking, query: str) -> bool:
    hits = _hits(ranking, query)[:_FIRST_HITS]
    with selection.spending(selection.room / 2):
        _records(selection, hits)
    _widen(selection, hits[:2])
    return bool(hits)


def for_focus(selection: Selection, nodes: Sequence[Node], *, insist: bool) -> None:
    """Each node in full. A heading brings its section, as far as the room goes."""
    for node in nodes if insist else ():
        selection.insist(node)
    for place, node in enumerate(nodes):
        with selection.spending(selection.room / (len(nodes) - place)):
            selection.bring([node])
            if level_of(node) is not None:
                selection.bring(section_of(selection.document, node))


def with_siblings(selection: Selection, nodes: Sequence[Node]) -> None:
    """Placeholders for the siblings of the nodes and of their ancestors."""
    for step in (each for node in nodes for each in selection.document.lineage(node.id)):
        with selection.spending(selection.room / 2):
            all(map(selection.mention, _nearest(selection, step)))


def _hits(ranking: Ranking, query: str) -> list[Node]:
    scored = [
        (node, score * (1 if level_of(node) is None else 1.5))
        for node, score, _ in ranking.scored(query, _HITS)
    ]
    scored.sort(key=lambda pair: -pair[1])
    return [node for node, score in scored if score > scored[0][1] / 10]


def _record(selection: Selection, node: Node) -> Node:
    for ancestor in islice(selection.document.lineage(node.id), 1, None):
        is_row = ancestor.type in selection.document.format.row_types
        if size(ancestor, most := _RECORD * (4 if is_row else 1)) > most:
            break
        node = ancestor
    return node


def _records(selection: Selection, hits: Sequence[Node]) -> None:
    for node in hits:
        with selection.spending(selection.room * 0.6):
            if not (selection.take(_record(selection, node)) or selection.take(node)):
                selection.mention(
                    node,
                    min(selection.room // 2, 2000)
                    * (not elements(node) or selection.has_words(node)),
                )


def _widen(selection: Selection, hits: Sequence[Node]) -> None:
    """The best hits bring what belongs with them, and the others fill the room that is left."""
    for rank, node in enumerate(hits):
        share = (0.6 if rank == 0 else 0.4) if rank < _WIDENED else 0.2
        with selection.spending(selection.room * share):
            if level_of(node) is not None or (elements(node) and not selection.has_words(node)):
                for_focus(selection, [node], insist=False)
            elif rank < _WIDENED:
                _surroundings(selection, _record(selection, node))
            else:
                selection.take(_record(selection, node))


def _surroundings(selection: Selection, node: Node) -> None:
    """The head of its table or list, and then its neighbours as far as the next headings."""
    selection.take(node)
    for ancestor in islice(selection.document.lineage(node.id), 1, 3):
        selection.take(next(each for each in ancestor.children if each.id), _RECORD)
    all(map(selection.take, _nearest(selection, node, in_section=True)))


def _nearest(selection: Selection, node: Node, in_section: bool = False) -> Iterable[Node]:
    sides = siblings_from(selection.document, node, _NEIGHBOURS)
    for side in sides if in_section else ():
        ends = (place for place, each in enumerate(side) if level_of(each) is not None)
        del side[next(ends, len(side)) + 1 :]
    return filter(None, chain.from_iterable(zip_longest(*sides)))


def _ends(selection: Selection, nodes: Iterable[Node]) -> None:
    """The first of these nodes that say anything."""
    format = selection.document.format
    for node in islice(nodes, 1000):
        says = selection.has_words(node) or any(
            key in node.attributes for key in format.text_keys(node)
        )
        if says and node.type not in UNREAD and not selection.take(node):
            selection.mention(node, min(selection.room // 2, 1000))
            return


def _outline(selection: Selection, levels: Sequence[Sequence[Node]]) -> None:
    """The headings, level by level. Where there are hardly any, the top of the tree instead."""
    for level in levels:
        if not all(
            selection.take(node, _RECORD) or selection.mention(node) for node in _spread(level)
        ):
            return
    level = [selection.document.root] if sum(map(len, levels)) < _FEW_HEADINGS else []
    while level := [
        child for node in level if not selection.has_words(node) for child in elements(node)
    ]:
        if not all(map(selection.mention, _spread(level))):
            return


def _spread(nodes: Sequence[Node]) -> Iterable[Node]:
    """All of them, in an order of which any start covers the whole evenly."""
    yield from nodes[-1:]
    step = 1 << len(nodes).bit_length()
    yield from nodes[:1]
    while step > 1:
        yield from nodes[step // 2 :: step]
        step //= 2


def _openings(selection: Selection, levels: Sequence[Sequence[Node]]) -> None:
    """How each section starts. It may be what a request means in other words."""
    for heading in islice(chain.from_iterable(levels), 200):
        for node in section_of(selection.document, heading, 2)[:1]:
            selection.take(node, _RECORD)
