"""Orders the entries of an object or array after a patch, scalars and nodes together."""

from collections.abc import Container, Sequence
from typing import NamedTuple

from barkup.document.nodes import Node
from barkup.formats.data.values import OBJECT
from barkup.text.sequences import staying
from barkup.text.values import same_value

Plan = list[tuple[Node | str, int | None]]
"""The entries in order: each a child or a scalar's key, with its old place if it kept that."""
_MOST_RENAMED = 20
"""With more new keys than this, no renaming is looked for, since the search is quadratic."""


class Earlier(NamedTuple):
    """An entry as it was before the patch. A scalar in an object has no id."""

    id: str
    name: str | None
    value: object = None
    has_comment: bool = False


def planned(
    node: Node, earlier: Sequence[Earlier], given: Sequence[str], moved: Container[str]
) -> Plan:
    """Order a node's entries, keeping as many as possible in their old places.

    Children are in the patch's order, and a scalar stays behind the entry that it followed. New
    keys go last, in the order in which the patch has `given` them.
    """
    attributes = node.attributes if node.type == OBJECT else {}
    both = {each.id for each in earlier} & {child.id for child in node.children}

    def identity(entry: Node | Earlier) -> tuple[str, str | None]:
        """Know an entry by its id, or else by its key, so that a new value keeps a key's place."""
        return ("id", entry.id) if entry.id in both or entry.name is None else ("key", entry.name)

    places = {identity(each): place for place, each in enumerate(earlier)}
    unmoved = [identity(child) for child in node.children if child.id not in moved]
    stay = {places[each] for each in staying([*places], unmoved)}
    scalars = {places["key", key]: key for key in attributes if ("key", key) in places}
    fresh = [key for key in attributes if ("key", key) not in places]
    if 0 < len(fresh) <= _MOST_RENAMED:
        # A new key that has the value of a removed key is a renaming, and takes its place. It is
        # too unsure a guess to make for a flag, or to pass on a comment.
        for place, old in enumerate(earlier):
            is_telling = not (old.id or old.has_comment or isinstance(old.value, bool | None))
            if is_telling and place not in scalars and place not in stay:
                alike = [key for key in fresh if same_value(attributes[key], old.value)]
                if alike:
                    scalars[place] = alike[0]
                    fresh.remove(alike[0])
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


def as_written(node: Node, earlier: Sequence[Earlier], keys: Sequence[str]) -> Plan:
    """Order the entries of an object that the patch gave as a whole value, with these keys."""
    children = {child.name: child for child in node.children}
    places = {each.name or "": place for place, each in enumerate(earlier)}
    stay = staying(list(places), keys)
    return [(children.get(key, key), places[key] if key in stay else None) for key in keys]


def key_of(entry: Node | str) -> str:
    return entry if isinstance(entry, str) else entry.name or ""


def _as_given(children: Plan, keys: list[str], given: Sequence[str]) -> Plan:
    """Merge the new children and the new scalars at the end, in the order that the patch gave."""
    ranks = {key: rank for rank, key in enumerate(given)}
    waiting = sorted(keys, key=lambda key: ranks.get(key, -1))[::-1]
    plan: Plan = []
    for child, place in children:
        while waiting and ranks.get(waiting[-1], -1) < ranks.get(key_of(child), len(ranks)):
            plan.append((waiting.pop(), None))
        plan.append((child, place))
    return plan + [(key, None) for key in reversed(waiting)]
