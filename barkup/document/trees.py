"""Nodes as plain dicts, in the shape of tree JSON."""

from gc import is_tracked
from typing import NamedTuple

from barkup.document.nodes import Node
from barkup.text.collector import collector_paused
from barkup.text.jsonsource import JsonSource
from barkup.text.values import copy_attributes

FIELDS = ("type", "name", "id", "attributes", "children")


class Carried(NamedTuple):
    """What a stored node had besides its content: an order of keys, and fields of the app's own."""

    keys: tuple[str, ...]
    fields: dict[str, object]
    origin: JsonSource | None = None
    """The node's text in the file, if it came from one."""


@collector_paused()
def to_tree(node: Node, *, handles: bool = False) -> dict[str, object]:
    """Give a node as new dicts and lists. Handles are left out unless asked for."""
    return _to_trees((node,), handles)[0]


def _to_trees(nodes: tuple[Node, ...], handles: bool) -> list[dict[str, object]]:
    trees = []
    # Unpacking is faster than reading nine fields by name, and this runs for every node.
    for address, type_name, name, attributes, children, saved_id, text, marks, source in nodes:
        tree: dict[str, object] = {"type": type_name}
        if name is not None:
            tree["name"] = name
        if handles and address:
            tree["id"] = address
        elif saved_id is not None:
            tree["id"] = saved_id
        if attributes:
            # Python does not track a dict that holds no list or dict, which saves a look inside.
            nested = is_tracked(attributes)
            tree["attributes"] = copy_attributes(attributes) if nested else attributes.copy()
        if children:
            tree["children"] = _to_trees(children, handles)
        if text is not None:
            tree["text"] = text
        if marks:
            tree["marks"] = _to_trees(marks, False)
        if type(source) is Carried and source.fields:
            tree.update(copy_attributes(source.fields))
        trees.append(tree)
    return trees
