"""The operations that turn a document into a tree with the same ids."""

from collections.abc import Iterator, Sequence

from barkup.document.document import Document
from barkup.document.nodes import TEXT, Node, elements, own_text, same_fields, text_of, walk
from barkup.patch.inline.finding import replacement
from barkup.patch.operations.base import Fields
from barkup.patch.payload import pack
from barkup.text.sequences import staying
from barkup.text.values import BadValue, copy_value, new_value, same_value

Patch = list[Fields]


class Differ:
    def __init__(
        self,
        old: Document,
        target: Node,
        *,
        plain: bool,
        inserting: bool = False,
        unsettled: set[str] | None = None,
        differing: Sequence[Node] | None = None,
    ) -> None:
        """`differing` lists the nodes of `target` to look at, parents first, if they are known."""
        self._old, self._format, self._plain = old, old.format, plain
        self._inserting, self._unsettled = inserting, unsettled or set()
        self._visited = list(self._visit(target) if differing is None else differing)
        self._wanted = {child.id for node in self._visited for child in node.children}
        self._holding_old: set[str] = set()
        for node in reversed(self._visited):
            if any(child.id in old or child.id in self._holding_old for child in node.children):
                self._holding_old.add(node.id)

    def patch(self) -> Patch:
        """Placing goes from the top down, so that no node ever moves into itself."""
        placing: Patch = []
        removing: Patch = []
        changing: Patch = []
        for node in self._visited:
            before = self._old.find(node.id)
            if before is None and node.id not in self._holding_old:
                continue
            placing += self._place_children(before, node)
            changing += self._change(before, node)
            for child in elements(before) if before else ():
                if child.id not in self._wanted:
                    removing.append({"op": "remove", "id": child.id})
        return placing + removing + changing

    def _visit(self, target: Node) -> Iterator[Node]:
        stack = [target]
        while stack:
            node = stack.pop()
            if self._old.find(node.id) is not node or self._unsettled:
                yield node
                stack.extend(reversed(elements(node)))

    def _place_children(self, before: Node | None, node: Node) -> Iterator[Fields]:
        old_ids = [child.id for child in elements(before)] if before else []
        children = elements(node)
        stay = staying(old_ids, [child.id for child in children])
        first = next((child.id for child in children if child.id in stay), None)
        placement = {"before": first} if first else {"parentId": node.id}
        for child in children:
            if child.id not in self._old:
                yield self._addition(child) | placement
            elif child.id not in stay:
                yield {"op": "move", "id": child.id} | placement
            placement = {"after": child.id}

    def _addition(self, node: Node) -> Fields:
        if node.id in self._holding_old:
            node = node.with_children(())
        if all(map(self._insertable, walk(node))):
            return {"op": "insert", "node": _insertion(node)}
        return {"op": "restore", "node": pack(node, self._format)}

    def _insertable(self, node: Node) -> bool:
        if not self._format.saves_ids:
            return self._inserting and _sayable(node) and _is_unmixed(node)
        return node.saved_id == node.id and self._format.extras(node) is None and _sayable(node)

    def _change(self, before: Node | None, node: Node) -> Iterator[Fields]:
        if before is None:
            if not (self._format.saves_ids or self._plain):
                yield self._rewrite(node)
        elif self._plain or not self._needs_rewrite(before, node):
            yield from _field_changes(before, node)
            if self._plain:
                yield from _text_changes(before, node)
        else:
            yield self._rewrite(node)

    def _needs_rewrite(self, before: Node, node: Node) -> bool:
        if node.id in self._unsettled or before.saved_id != node.saved_id:
            return True
        if not self._same_source(before, node):
            return True
        if self._format.saves_ids:
            changes = (each.get("value") for each in _field_changes(before, node))
            return not same_fields(before, node) and (
                not _sayable(node) or any(map(_would_be_respelled, changes))
            )
        return not (
            same_fields(before, node)
            and len(before.children) == len(node.children)
            and all(map(self._same_child, before.children, node.children))
        )

    def _same_child(self, left: Node, right: Node) -> bool:
        if left.id or right.id or left is right:
            return left.id == right.id
        pairs = zip((left, *left.marks), (right, *right.marks), strict=True)
        return same_fields(left, right) and all(self._same_source(*pair) for pair in pairs)

    def _same_source(self, left: Node, right: Node) -> bool:
        packed = self._format.extras
        return left.source is right.source or same_value(packed(left), packed(right))

    def _rewrite(self, node: Node) -> Fields:
        kept = {child.id for child in elements(node)}
        return {"op": "rewrite", "id": node.id, "node": pack(node, self._format, kept)}


def _sayable(node: Node) -> bool:
    """Whether ordinary operations, which refuse NUL and the like, can write its fields."""
    try:
        copy_value([node.id, node.type, node.name, node.attributes], stored=False, depth=-2)
    except BadValue:
        return False
    return bool(node.type) and not node.type.startswith("#")


def _would_be_respelled(value: object) -> bool:
    """As `set-attribute` turns 2.0 into 2."""
    return isinstance(value, float) and not isinstance(new_value(value), float)


def _is_unmixed(node: Node) -> bool:
    """Whether it holds only plain words, or only elements and the space between them."""
    runs = [child for child in node.children if not child.id]
    plain = all(run.type == TEXT and not run.marks for run in runs)
    return plain and not (elements(node) and own_text(node).strip())


def _insertion(node: Node) -> Fields:
    fields = {
        "type": node.type,
        "name": node.name,
        "id": node.id,
        "attributes": copy_value(node.attributes, depth=-1) or None,
        "children": [_insertion(child) for child in elements(node)] or None,
        "text": None if elements(node) else own_text(node) or None,
    }
    return {key: value for key, value in fields.items() if value is not None}


def _field_changes(before: Node, node: Node) -> Iterator[Fields]:
    if before.type != node.type:
        yield {"op": "set-type", "id": node.id, "type": node.type}
    if before.name is not None and node.name is None:
        yield {"op": "remove-name", "id": node.id}
    elif before.name != node.name:
        yield {"op": "set-name", "id": node.id, "name": node.name}
    for key in before.attributes:
        if key not in node.attributes:
            yield {"op": "remove-attribute", "id": node.id, "key": key}
    for key, value in node.attributes.items():
        if key not in before.attributes or not same_value(before.attributes[key], value):
            yield {"op": "set-attribute", "id": node.id, "key": key, "value": copy_value(value)}


def _text_changes(before: Node, node: Node) -> Iterator[Fields]:
    """One replacement, where the node's own words changed and its elements did not."""
    if [(child.id, text_of(child)) for child in elements(before)] != [
        (child.id, text_of(child)) for child in elements(node)
    ]:
        return
    old, new = text_of(before), text_of(node)
    if old.split() == new.split():
        return
    if not old and all(child.type == TEXT for child in node.children):
        yield {"op": "set-text", "id": node.id, "text": new}
    elif old:
        find, words = replacement(old, new)
        yield {"op": "replace-text", "id": node.id, "find": find, "with": words}
