"""Writes the patch that undoes an edit, in memory or on the saved file.

The patch is one `revert`, made by comparing each touched node with what it was. So its cost and
size follow the edit, and not the document.
"""

from collections.abc import Iterator

from barkup.document.effects import Outcome
from barkup.document.nodes import Node, elements, same_fields
from barkup.patch.addresses import Addresses, fingerprint
from barkup.patch.operations.base import Fields
from barkup.patch.operations.verbatim import TEXT_VERSION, VERSION, Revert
from barkup.patch.payload import pack
from barkup.text.jsontext import write_json
from barkup.text.sequences import differing, staying
from barkup.text.values import same_value


def inverse_of(outcome: Outcome) -> list[Fields]:
    """Write the patch that undoes an outcome. The patch is empty if nothing has changed."""
    fields = _in_hunks(outcome) if outcome.edits_text else _in_steps(outcome)
    if fields is None:
        return []
    revert = {"op": Revert.name} | fields
    if file := outcome.before.format.file_before(outcome):
        revert["file"] = file
    encoding = outcome.before.format.guessed_encoding(outcome.before)
    return [revert | {"encoding": encoding} if encoding else revert]


def _in_steps(outcome: Outcome) -> Fields | None:
    before = outcome.before
    changed = [old for old, new in outcome.versions() if old and new]
    changed.sort(key=lambda node: len(list(before.lineage(node.id))))  # Parents come first.
    writer = _StepWriter(outcome)
    steps = [step for old in changed if (step := writer.step(old, outcome.after.node(old.id)))]
    return {"version": VERSION, "addresses": writer.addresses, "steps": steps} if steps else None


def _in_hunks(outcome: Outcome) -> Fields | None:
    """Write the inverse as hunks of text, since a quoted edit may lie outside every node."""
    from barkup.patch.quoting.hunks import hunks_between, text_digest

    original, edited = (each.format.file_text(each) for each in (outcome.before, outcome.after))
    hunks = hunks_between(edited, original)
    return (
        {"version": TEXT_VERSION, "digest": text_digest(edited), "hunks": hunks} if hunks else None
    )


def _alike(old: Node, new: Node) -> bool:
    """Tell whether two nodes' fields are the same, even in key order and spelling of numbers."""
    return same_fields(old, new) and write_json(old.attributes) == write_json(new.attributes)


class _StepWriter:
    """Writes the steps of an inverse, and collects the addresses of the nodes that they name."""

    def __init__(self, outcome: Outcome) -> None:
        self._after, self._format = outcome.after, outcome.after.format
        self._finder = Addresses(outcome.after)
        self.addresses: dict[str, str] = {}

    def __contains__(self, node_id: object) -> bool:
        """Tell whether the edited document has a node, and if so note its address."""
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
        extras = self._format.extras
        if self._format.saves_ids and same_value(extras(old), extras(new)):
            # The fingerprint does not cover an app's own fields, which may change before an undo.
            step["sameExtras"] = True
        return step if old.id in self else None

    def _gaps(self, old: Node, new: Node) -> Iterator[Fields]:
        """Yield each stretch of children that differs, between two elements that stayed."""
        old, new = _narrowed(old, new)
        stay = staying(*([child.id for child in elements(node)] for node in (old, new)))
        sides = zip(_stretches(old, stay), _stretches(new, stay), strict=True)
        for (after, before, olds), (_, _, news) in sides:
            if [each.id or each for each in olds] != [each.id or each for each in news]:
                yield {
                    "after": after if after in self else None,
                    "before": before if before in self else None,
                    "expect": fingerprint(news),
                    "with": [n.id if n.id in self else pack(n, self._format, self) for n in olds],
                }


def _narrowed(old: Node, new: Node) -> tuple[Node, Node]:
    """Cut both nodes down to the children that differ, as far as the next element on each side."""
    start, old_end, end = differing(old.children, new.children)
    children = new.children
    low = next((at for at in range(start - 1, -1, -1) if children[at].id), 0)
    high = next((at + 1 for at in range(end, len(children)) if children[at].id), len(children))
    olds = old.children[low : old_end + high - end]
    return old.with_children(olds), new.with_children(children[low:high])


def _stretches(parent: Node, ends: set[str]) -> Iterator[tuple[str | None, str | None, list[Node]]]:
    after = None
    nodes: list[Node] = []
    for child in parent.children:
        if child.id in ends:
            yield after, child.id, nodes
            after, nodes = child.id, []
        else:
            nodes.append(child)
    yield after, None, nodes
