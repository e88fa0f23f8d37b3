"""The order of a collection's entries after a patch, scalars and nodes together."""

from collections.abc import Container, Sequence
from typing import NamedTuple

from barkup.document.nodes import Node
from barkup.formats.data.values import OBJECT
from barkup.text.sequences import staying
from barkup.text.values import same_value

Plan = list[tuple[Node | str, int | None]]
"""Each child, or a scalar's key, with the old place that it has kept."""
_MOST_RENAMED = 20


class Earlier(NamedTuple):
    """An entry before the patch. A scalar in an object has no id."""

    id: str
    name: str | None
    value: object = None


def planned(
    node: Node, earlier: Sequence[Earlier], given: Sequence[str], moved: Container[str]
) -> Plan:
    """Nodes are in the patch's order, and a scalar stays behind the entry that it followed.

    New keys go last, in the order in which the patch has `given` them.
    """
    attributes = node.attributes if node.type == OBJECT else {}
    both = {each.id for each in earlier} & {child.id for child in node.children}

    def identity(entry: Node | Earlier) -> tuple[str, str | None]:
        """A new value under an old key takes that key's place."""
        return ("id", entry.id) if entry.id in both or entry.name is None else ("key", entry.name)

    places = {identity(each): place for place, each in enumerate(earlier)}
    unmoved = [identity(child) for child in node.children if child.id not in moved]
    stay = {places[each] for each in staying([*places], unmoved)}
    scalars = {places["key", key]: key for key in attributes if ("key", key) in places}
    fresh = [key for key in attributes if ("key", key) not in places]
    # A key that went, and a new one with its value, are a renaming.
    for place, old in enumerate(earlier if 0 < len(fresh) <= _MOST_RENAMED else ()):
        if not old.id and place not in scalars and place not in stay:
            alike = [key for key in fresh if same_value(attributes[key], old.value)]
            if alike:
                scalars[place] = fresh.pop(fresh.index(alike[0]))
    waiting = sorted(scalars, reverse=True)
    plan: Plan = []
    arrivals: Plan = []
    for child in node.children:
        if (kept := places.get(identity(child))) is None or kept not in stay:
            arrivals.append((child, None))
            continue
        while waiting and waiting[-1] < kept:
            plan.append((scalars[waiting[-1]], waiting.pop()))
        plan += [*arrivals, (child, kept)]
        arrivals = []
    plan += [(scalars[place], place) for place in reversed(waiting)]
    return plan + _as_given(arrivals, fresh, given)


def key_of(entry: Node | str) -> str:
    return entry if isinstance(entry, str) else entry.name or ""


def _as_given(children: Plan, keys: list[str], given: Sequence[str]) -> Plan:
    ranks = {key: rank for rank, key in enumerate(given)}
    waiting = sorted(keys, key=lambda key: ranks.get(key, -1))[::-1]
    plan: Plan = []
    for child in children:
        while waiting and ranks.get(waiting[-1], -1) < ranks.get(key_of(child[0]), len(ranks)):
            plan.append((waiting.pop(), None))
        plan.append(child)
    return plan + [(key, None) for key in reversed(waiting)]
