"""Splits an accepted patch into groups of operations that can each be kept alone.

The patch is run once more to see which operations build on which. Each group is then tried on the
original, and one that is refused there, or does something else, is joined to those that it needs.
What a person sees as one change is one group too: a cut and its paste, or a change to a column.
"""

import math
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import pairwise

from barkup.document.document import Document
from barkup.document.effects import (
    TIDYING,
    Added,
    Effect,
    FieldSet,
    Moved,
    Outcome,
    Removed,
    TextChanged,
    holders,
)
from barkup.document.nodes import own_text, text_of, walk
from barkup.patch.draft import Draft
from barkup.patch.operations.base import PLACEMENTS, Operation
from barkup.patch.review.summary import reshaped_tables
from barkup.patch.running import run

Group = tuple[int, ...]
"""The places of some operations in their patch, in order."""

MOST_GROUPS = 500
"""The most groups that a patch has. Each costs a trial, so past this, neighbours are joined."""
MOST_MOVES = 25
"""The most groups that the moves in one parent make, since trying one reads every sibling."""
_NEAREST = 8
"""How many other groups are tried one by one as the partner of a group that fails alone."""


def groups_of(
    outcome: Outcome,
    operations: Sequence[Operation],
    from_model: bool,
    attempt: Callable[[Group], Outcome | None],
) -> list[Group]:
    """Split a patch into groups.

    `attempt` applies a group alone, and gives None if the group is refused.
    """
    if not operations:
        return []
    trace: _Trace
    if outcome.edits_text:
        trace = _TextTrace(outcome)
    else:
        trace = _DraftTrace(Draft(outcome.before, from_model), operations)
    connected = _connected(len(operations), [*trace.links, *_column_links(outcome, trace)])
    pending = _thinned(_with_moves_thinned(connected, trace), MOST_GROUPS)
    tried: list[Group] = []
    while pending:
        group = pending.pop(0)
        for partners in _partners(group, [*pending, *tried], trace):
            joined = _joined([group, *partners])
            if len(joined) == len(operations) or trace.is_repeated(joined, attempt(joined)):
                break
        pending = [each for each in pending if each not in partners]
        tried = [*(each for each in tried if each not in partners), joined]
    return sorted(tried)


class _Trace(ABC):
    """What is known of how the operations of a patch depend on each other."""

    def __init__(self, original: Document) -> None:
        self.links: set[tuple[int, int]] = set()
        """Pairs of operations that must be in one group."""
        self.places: dict[int, set[str]] = defaultdict(set)
        """For each operation, the nodes in which it has effects."""
        self.reordered: dict[int, str] = {}
        """For each operation that moves a node, the wider of its old and new parents."""
        self._original = original

    @abstractmethod
    def is_repeated(self, group: Group, alone: Outcome | None) -> bool:
        """Tell whether a group was accepted alone, and affected the same nodes as before."""

    def _footprint(self, effect: Effect) -> Hashable:
        """Sum up an effect by its kind and the original nodes it affects. Layout gives None."""
        if _is_layout(effect):
            return None
        ids = (effect.node_id, *holders(effect))
        return type(effect).__name__, *(each for each in ids if each in self._original)


class _TextTrace(_Trace):
    """The trace of quoted edits to a file's text, whose effects are known only as a whole."""

    def __init__(self, outcome: Outcome) -> None:
        super().__init__(outcome.before)
        self._footprints = set(map(self._footprint, outcome.effects))
        self._subjects = {each.op_index: each.node_id for each in outcome.changes}
        latest: dict[str, int] = {}
        for index, node_id in self._subjects.items():
            if node_id in outcome.before:
                lineage = list(outcome.before.lineage(node_id))
                self.places[index].update(node.id for node in lineage[:2])
                if passages := [node.id for node in lineage[:-1] if own_text(node).strip()]:
                    self.links.add((latest.setdefault(passages[-1], index), index))

    def is_repeated(self, group: Group, alone: Outcome | None) -> bool:
        """Compare a group's effects with the whole patch's.

        A cut and its paste are a move only together, so each has other effects when it is alone.
        """
        if alone is None:
            return False
        subjects = [(self._subjects[group[n.op_index]], n.node_id) for n in alone.changes]
        if any(ours != theirs for ours, theirs in subjects if ours in self._original):
            return False
        return set(filter(None, map(self._footprint, alone.effects))) <= self._footprints


class _DraftTrace(_Trace):
    """Runs a patch, and notes which operations build on which from the nodes they affect."""

    def __init__(self, draft: Draft, operations: Sequence[Operation]) -> None:
        super().__init__(draft.original)
        self._named = [each.named_ids() for each in operations]
        self._footprints: dict[int, set[Hashable]] = defaultdict(set)
        self._last: dict[Hashable, int] = {}
        self._inside: dict[str, set[int]] = defaultdict(set)
        self._draft = draft
        self._draft.watcher = self._watch
        self._movers: dict[str, int] = {}
        self._cut: dict[str, int] = {}
        self._pasted: dict[str, int] = {}
        run(self._draft, operations)
        self.links.update(self._links_by_anchor())
        self.links.update(
            (n, self._pasted[key]) for key, n in self._cut.items() if key in self._pasted
        )

    def is_repeated(self, group: Group, alone: Outcome | None) -> bool:
        if alone is None:
            return False
        effects = (each for each in alone.effects if each.op_index != TIDYING)
        expected = set().union(*(self._footprints[index] for index in group))
        return set(filter(None, map(self._footprint, effects))) == expected

    def _watch(self, effect: Effect) -> None:
        if (footprint := self._footprint(effect)) is None:
            return
        index, named = effect.op_index, self._named[effect.op_index]
        self._footprints[index].add(footprint)
        self.places[index].update(holders(effect))
        if isinstance(effect, Added | Removed) and not self._is_inline(effect.node.type):
            if words := "".join(text_of(effect.node).split()):
                (self._pasted if isinstance(effect, Added) else self._cut)[words] = index
        elif isinstance(effect, Moved):
            self._movers[effect.node_id] = index
            parents = map(self._draft.node, holders(effect))
            self.reordered[index] = max(parents, key=lambda node: len(node.children)).id
        needed: list[Hashable] = [("exists", each) for each in (effect.node_id, *holders(effect))]
        needed += [("exists", node_id) for _, node_id in named]
        needed += [("place", node_id) for field, node_id in named if field in ("before", "after")]
        written = list(self._written(effect))
        earlier = {self._last[key] for key in (*needed, *written) if key in self._last}
        # What is removed or copied takes along all that was done inside it.
        if isinstance(effect, Removed):
            earlier |= self._take_inside(effect.node_id, index)
        elif isinstance(effect, Added) and not self._is_inline(effect.node.type):
            for field, node_id in named:
                if field not in PLACEMENTS:
                    earlier |= self._take_inside(node_id, index)
        self.links.update((each, index) for each in earlier)
        self._last.update(dict.fromkeys(written, index))
        for holder in holders(effect):
            for node_id in self._draft.lineage(holder):
                self._inside[node_id].add(index)

    def _links_by_anchor(self) -> Iterator[tuple[int, int]]:
        """Link a move to what else is placed at its anchor, or was placed by the node it moves.

        Where they land would otherwise depend on the order in which they are accepted.
        """
        placed_by: dict[str, list[int]] = defaultdict(list)
        for index, named in enumerate(self._named):
            for field, node_id in named:
                if field in ("before", "after"):
                    placed_by[node_id].append(index)
        for node_id, indices in placed_by.items():
            if node_id in self._movers:
                yield from pairwise([self._movers[node_id], *indices])
            elif any(index in self.reordered for index in indices):
                yield from pairwise(indices)

    def _take_inside(self, node_id: str, index: int) -> set[int]:
        """Give the operations inside a node. Once linked to them, `index` stands for them all."""
        inside = self._inside[node_id]
        if inside:
            self._inside[node_id] = {index}
        return inside

    def _written(self, effect: Effect) -> Iterator[Hashable]:
        """Yield a key for each thing that an effect changes, and that a later one may build on."""
        match effect:
            case FieldSet():
                yield effect.field, effect.node_id, effect.key
            case TextChanged():
                lineage = map(self._draft.node, self._draft.lineage(effect.node_id))
                yield "text", next((n.id for n in lineage if not self._is_inline(n.type)), "")
            case Added() | Removed():
                yield from (("exists", node.id) for node in walk(effect.node))
        if isinstance(effect, Moved | Removed):
            yield "place", effect.node_id

    def _is_inline(self, type_name: str) -> bool:
        return self._draft.format.has_text and type_name in self._draft.format.inline_types


def _column_links(outcome: Outcome, trace: _Trace) -> Iterator[tuple[int, int]]:
    """Link all the operations in a table whose columns have changed, so that no row is left out."""
    for old, _ in reshaped_tables(outcome):
        inside = {node.id for node in walk(old)}
        yield from pairwise(index for index, places in trace.places.items() if places & inside)


def _is_layout(effect: Effect) -> bool:
    """Tell whether an effect changes only the space between blocks, which links no edits."""
    if not isinstance(effect, TextChanged):
        return False
    children = (*effect.before, *effect.after)
    return any(n.id for n in children) and not any(text_of(n).strip() for n in children if not n.id)


def _connected(count: int, links: Iterable[tuple[int, int]]) -> list[Group]:
    """Group the operations that are linked, directly or through others."""
    members = [[index] for index in range(count)]
    for pair in links:
        small, large = sorted((members[index] for index in pair), key=len)
        if small is not large:
            large += small
            for index in small:
                members[index] = large
    return sorted(_joined([each]) for each in {id(each): each for each in members}.values())


def _thinned(groups: list[Group], most: int) -> list[Group]:
    """Join neighbours until there are no more than `most` groups."""
    size = math.ceil(len(groups) / most)
    return [_joined(groups[start : start + size]) for start in range(0, len(groups), size)]


def _with_moves_thinned(groups: list[Group], trace: _Trace) -> list[Group]:
    """Join the groups of a long reordering, such as a sort, into a few."""
    by_parent: dict[str | None, list[Group]] = defaultdict(list)
    for group in groups:
        parents = (trace.reordered[index] for index in group if index in trace.reordered)
        by_parent[next(parents, None)].append(group)
    kept = by_parent.pop(None, [])
    for moves in by_parent.values():
        kept += _thinned(moves, MOST_MOVES)
    return sorted(kept)


def _partners(group: Group, others: list[Group], trace: _Trace) -> Iterator[list[Group]]:
    """Yield what to try a group with: nothing, each of its nearest, then ever more of them."""
    yield []
    places = set().union(*(trace.places[index] for index in group))

    def distance(other: Group) -> tuple[bool, int]:
        apart = all(places.isdisjoint(trace.places[index]) for index in other)
        return apart, min(abs(index - group[0]) for index in other)

    others = sorted(others, key=distance)
    yield from ([each] for each in others[:_NEAREST])
    yield from (others[: 2**power] for power in range(1, len(others).bit_length() + 1))


def _joined(groups: Iterable[Iterable[int]]) -> Group:
    return tuple(sorted(index for group in groups for index in group))
