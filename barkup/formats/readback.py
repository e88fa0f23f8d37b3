"""What every format needs to check that an edited document reads back as its tree.

A tree can say things that a file cannot: a browser moves a `div` out of a `p`, and two Markdown
lists in a row are one list. So after a patch a format writes the document, reads that text with
its own reader, and refuses the patch if it gets another tree.

Reading a whole file again would make a small edit as slow as loading. A format therefore reads an
*excerpt*, which holds only the nodes that the patch touched, the paths from the root down to them,
and the neighbours of each. This module finds those nodes, and makes the refusal. How an excerpt is
written, and which differences count, depends on the syntax and is left to each format.
"""

from collections.abc import Hashable, Iterable, Set

from barkup.document.document import Document
from barkup.document.issues import Violation
from barkup.document.nodes import Node
from barkup.document.reasons import Reason

MISREAD: Reason = "reads-back-otherwise"


def misread(
    node_id: str,
    message: str,
    hint: str | None = None,
    *,
    code: str = "invalid-child",
    attribute: str | None = None,
    subject: str = "",
) -> Violation:
    """Make the violation that says that a node would not read back as it is."""
    return Violation(code, MISREAD, message, node_id, attribute, hint, subject)


class Paths:
    """The paths from a document's root down to the nodes that a patch touched."""

    def __init__(self, document: Document, touched: Iterable[str]) -> None:
        self._document = document
        self._children: dict[str, set[str]] = {}
        parents = document.index.parents
        for node_id in touched:
            while (parent_id := parents.get(node_id)) is not None:
                on_a_path = self._children.setdefault(parent_id, set())
                if node_id in on_a_path:
                    break
                on_a_path.add(node_id)
                node_id = parent_id

    def below(self, parent: Node) -> Set[str]:
        """Give the ids of the children of `parent` that are on a path."""
        return self._children.get(parent.id, frozenset())

    def places(self, parent: Node) -> list[int]:
        """Give the indexes of the children that are on a path, without a pass over the others."""
        if not (ids := self.below(parent)):
            return []
        order = self._document.order(self._document.node(parent.id))
        return sorted(order.places[order.ordinals[node_id]] for node_id in ids)


def new_places(now: Iterable[Hashable], before: Iterable[Hashable]) -> list[int]:
    """Give the indexes of the items in `now` that are not in `before`."""
    known = set(before)
    return [place for place, item in enumerate(now) if item not in known]


def new_run_places(node: Node, old: Node | None) -> list[int]:
    """Give the indexes of the runs that `node` does not share with its earlier version, `old`."""
    kept = set(map(id, old.children)) if old else set()
    return [place for place, run in enumerate(node.children) if not run.id and id(run) not in kept]


def with_neighbours(places: Iterable[int], count: int, also: Iterable[int] = ()) -> list[int]:
    """Give these indexes among `count` siblings, and the index on either side of each, in order.

    The indexes in `also` are added without their neighbours.
    """
    near = {place + step for place in places for step in (-1, 0, 1)}
    return sorted(place for place in near.union(also) if 0 <= place < count)
