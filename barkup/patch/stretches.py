"""Cuts two versions of an element's children into the stretches that correspond."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from operator import attrgetter

from barkup.document.nodes import Node, same_fields, text_of
from barkup.text.sequences import matching

Nodes = Sequence[Node]
Hunk = tuple[Nodes, Nodes]
"""Some neighbouring children, and those that take their place."""


def cut(olds: Nodes, news: Nodes, key: Callable[[Node], Hashable]) -> Iterator[Hunk]:
    """Cut two lists into pairs of nodes that share a key, and the stretches between those."""
    start = new_start = 0
    for end, new_end in matching(list(map(key, olds)), list(map(key, news))):
        if start < end or new_start < new_end:
            yield olds[start:end], news[new_start:new_end]
        yield [olds[end]], [news[new_end]]
        start, new_start = end + 1, new_end + 1
    if start < len(olds) or new_start < len(news):
        yield olds[start:], news[new_start:]


def with_splits_joined(hunks: list[Hunk]) -> list[Hunk]:
    """Join each changed block to the added or removed blocks that share its words."""
    joined: list[Hunk] = []
    for olds, news in hunks:
        if joined and not (olds and news and all(joined[-1])):
            earlier_olds, earlier_news = joined[-1]
            both = [*earlier_olds, *olds], [*earlier_news, *news]
            if is_split(*both) or is_split(*reversed(both)):
                joined[-1] = both
                continue
        joined.append((olds, news))
    return joined


def is_split(whole: Nodes, parts: Nodes) -> bool:
    """Tell whether the words of one block, but for white space, are those of several like it."""
    if len(whole) != 1 or len(parts) < 2 or not same_fields(whole[0], parts[0]):
        return False
    if not all(each.type == whole[0].type and has_runs(each) for each in (*whole, *parts)):
        return False
    return "".join(text_of(whole[0]).split()) == "".join("".join(map(text_of, parts)).split())


def has_runs(node: Node) -> bool:
    return not all(map(attrgetter("id"), node.children))
