"""The ids that new objects store: under the key, and of the type, that their siblings use."""

from typing import TYPE_CHECKING

from barkup.document.issues import Refusal
from barkup.document.nodes import Node
from barkup.document.reasons import Reason
from barkup.formats.data.values import ARRAY, ID_KEYS, OBJECT, own_id
from barkup.text.wording import quote

if TYPE_CHECKING:
    from barkup.patch.draft import Draft


def settle_ids(draft: "Draft", edited: set[str]) -> None:
    original, claims = draft.original, dict[str, set[str]]()
    for node in (draft.node(each) for each in edited if each in draft):
        old, parent_id = original.find(node.id), draft.parent_id(node.id)
        name = own_id(node.attributes) if node.type == OBJECT else ""
        # Deeper in something new, an id may well refer to another record.
        if name and parent_id in original and name != (old and own_id(old.attributes)):
            claims.setdefault(parent_id or "", set()).add(node.id)
    for parent_id, claimants in sorted(claims.items()):
        parent = draft.subtree(parent_id)
        others = [n for n in parent.children if n.id not in claimants and own_id(n.attributes)]
        taken = {own_id(each.attributes) for each in others}
        for node in (child for child in parent.children if child.id in claimants):
            if node.id not in original:
                attributes = _with_new_id(node, others[-1:], taken, draft)
                draft.update(node := draft.node(node.id).with_attributes(attributes))
            name, key = own_id(node.attributes), _id_key(node)
            # Strings are checked for all formats alike.
            if parent.type == ARRAY and name in taken and node.attributes[key] != name:
                code: Reason = "duplicate-id"
                message = f"The id {quote(name)} is already in use."
                raise Refusal(code, message, code=code, node_id=node.id, hint="Choose another.")
            taken.add(name)


def _with_new_id(
    node: Node, like: list[Node], taken: set[str], draft: "Draft"
) -> dict[str, object]:
    key = _id_key(node)
    value = node.attributes[key]
    if node.source is not None and str(value) in taken:
        numbers = [int(each) for each in taken if each.isdecimal() and len(each) < 100]
        fresh = max(numbers, default=0) + 1 if isinstance(value, int) else draft.mint_id(value)
        return node.attributes | {key: fresh}
    if node.source is not None or not like or key != "id" or value != node.id:
        return node.attributes
    usual = _id_key(like[0])
    if isinstance(like[0].attributes[usual], int) and value.isdecimal() and len(value) < 100:
        value = int(value) if str(int(value)) == value else value
    return {usual: value} | {name: item for name, item in node.attributes.items() if name != key}


def _id_key(node: Node) -> str:
    return next(key for key in ID_KEYS if own_id({key: node.attributes.get(key)}))
