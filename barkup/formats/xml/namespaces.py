"""XML's namespace prefixes and what they stand for. The default namespace has the prefix ""."""

from collections.abc import Iterable, Iterator

from barkup.document.nodes import Node, elements
from barkup.formats.edits import moved_ids
from barkup.patch.draft import Draft

XML_NAMESPACE = "http://www.w3.org/XML/1998/namespace"


def prefix_of(name: str) -> str:
    return name.partition(":")[0] if ":" in name else ""


def declarations(node: Node) -> dict[str, str]:
    """Give the namespaces that an element itself declares, by prefix."""
    return {
        key.partition(":")[2]: value
        for key, value in node.attributes.items()
        if key == "xmlns" or key.startswith("xmlns:")
    }


def scope(from_root: Iterable[Node]) -> dict[str, str]:
    """Give the namespaces in force inside an element, given the elements from the root to it."""
    bound = {"": "", "xml": XML_NAMESPACE}
    for node in from_root:
        if node.attributes:
            bound |= declarations(node)
    return bound


def keep_namespaces(draft: Draft) -> None:
    """Give each moved element the namespace declarations that it has left behind."""
    original = draft.original
    moved = {each for each in moved_ids(draft.effects) if each in draft and each in original}
    for node_id in sorted(moved, key=lambda each: (draft.depth(each), each)):
        if draft.verbatim & {node_id, draft.parent_id(node_id)}:
            continue
        # An ancestor that it still has counts as it is now, since the patch may have changed it.
        _, *ancestors = map(draft.node, draft.lineage(node_id))
        _, *old_ancestors = original.lineage(node_id)
        shared = {node.id: node for node in ancestors}
        old = scope(shared.get(node.id, node) for node in reversed(old_ancestors))
        new = scope(reversed(ancestors))
        if old != new:
            node = draft.subtree(node_id)
            lost = [each for each in _free(node) if each in old and old[each] != new.get(each)]
            added = {f"xmlns:{prefix}".rstrip(":"): old[prefix] for prefix in lost}
            if added:
                draft.update(node.with_attributes(node.attributes | added))


def _free(node: Node) -> Iterator[str]:
    """List the prefixes that a subtree uses without declaring, even in an attribute's value."""
    own = declarations(node)
    words = (word for item in node.attributes.items() for word in item if isinstance(word, str))
    used = [prefix_of(node.type), *filter(None, map(prefix_of, words))]
    for child in elements(node):
        used += _free(child)
    return (prefix for prefix in dict.fromkeys(used) if prefix not in own)
