"""The patch that undoes an edit, in memory or on the saved file. It costs the size of the edit."""

from collections.abc import Iterator

from barkup.document.effects import Outcome
from barkup.document.nodes import Node, elements, same_fields
from barkup.patch.addresses import Addresses, fingerprint
from barkup.patch.differ import Patch
from barkup.patch.operations.base import Fields
from barkup.patch.operations.verbatim import VERSION, Revert
from barkup.patch.payload import pack
from barkup.text.jsontext import write_json
from barkup.text.sequences import differing, staying


def inverse_of(outcome: Outcome) -> Patch:
    before = outcome.before
    versions = [(old, new) for old, new in outcome.versions() if old is not None]
    versions.sort(key=lambda pair: sum(1 for _ in before.lineage(pair[0].id)))
    writer = _Steps(outcome)
    steps = [step for old, new in versions if new and (step := writer.step(old, new))]
    if not steps:
        return []
    revert = {"op": Revert.name, "version": VERSION, "addresses": writer.addresses, "steps": steps}
    encoding = before.format.guessed_encoding(before)
    return [revert | {"encoding": encoding} if encoding else revert]


def _alike(old: Node, new: Node) -> bool:
    """Python's `==` is blind to the order of keys, the spelling of numbers, and True against 1."""
    return same_fields(old, new) and write_json(old.attributes) == write_json(new.attributes)


class _Steps:
    def __init__(self, outcome: Outcome) -> None:
        self._after, self._format = outcome.after, outcome.after.format
        self._finder = Addresses(outcome.after)
        self.addresses: dict[str, str] = {}

    def __contains__(self, node_id: object) -> bool:
        """Whether the edited document has this node, which is then named and not written out."""
        if not isinstance(node_id, str) or node_id not in self._after:
            return False
        self.addresses[node_id] = self._finder.of(node_id)
        return True

    def step(self, old: Node, new: Node) -> Fields | None:
        fields = pack(old, self._format, childless=True)
        step: Fields = {"id": old.id, "gaps": list(self._gaps(old, new))}
        if not step["gaps"] and old.with_children(()) == new.with_children(()) and _alike(old, new):
            return None
        # Once read again, a node may have another spelling even where memory shows none.
        step |= {"expect": fingerprint([new.with_children(())]), "fields": fields}
        return step if old.id in self else None

    def _gaps(self, old: Node, new: Node) -> Iterator[Fields]:
        """Where the children differ, between two elements that kept their place."""
        old, new = _narrowed(old, new)
        stay = staying(*([child.id for child in elements(node)] for node in (old, new)))
        sides = zip(_between(old, stay), _between(new, stay), strict=True)
        for (after, before, olds), (_, _, news) in sides:
            if [each.id or each for each in olds] != [each.id or each for each in news]:
                yield {
                    "after": after if after in self else None,
                    "before": before if before in self else None,
                    "expect": fingerprint(news),
                    "with": [n.id if n.id in self else pack(n, self._format, self) for n in olds],
                }


def _narrowed(old: Node, new: Node) -> tuple[Node, Node]:
    """With only the children that differ, as far as the next element on each side."""
    start, old_end, end = differing(old.children, new.children)
    children = new.children
    low = next((at for at in range(start - 1, -1, -1) if children[at].id), 0)
    high = next((at + 1 for at in range(end, len(children)) if children[at].id), len(children))
    olds = old.children[low : old_end + high - end]
    return old.with_children(olds), new.with_children(children[low:high])


def _between(parent: Node, ends: set[str]) -> Iterator[tuple[str | None, str | None, list[Node]]]:
    after = None
    nodes: list[Node] = []
    for child in parent.children:
        if child.id in ends:
            yield after, child.id, nodes
            after, nodes = child.id, []
        else:
            nodes.append(child)
    yield after, None, nodes
