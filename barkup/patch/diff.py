"""Writes the patch that turns one document into another.

`align` first gives the new document's nodes the ids of their old counterparts. What then differs
between two trees with the same ids is written as operations.
"""

from collections.abc import Iterator

from barkup.document.document import Document, given_document
from barkup.document.nodes import TEXT, Node, elements, own_text, same_fields, text_of, walk
from barkup.errors import BarkupError
from barkup.patch.align import aligned
from barkup.patch.applier import apply_patch
from barkup.patch.draft import Draft
from barkup.patch.inline.finding import replacement
from barkup.patch.operations.base import Fields
from barkup.patch.operations.parser import parse_patch
from barkup.patch.payload import pack
from barkup.patch.policy import Policy
from barkup.patch.quoting.hunks import changes_between, quotes_for
from barkup.patch.running import run
from barkup.text.sequences import staying
from barkup.text.values import BadValue, copy_value, new_value, same_value
from barkup.text.wording import quote

Patch = list[Fields]

_LENIENT = Policy(allow_scripts=True, tolerate_existing=True)


def diff(old: Document, new: Document) -> Patch:
    """Write an anchored patch from `old` to `new`, with moves where nodes moved."""
    old, new = given_document(old), given_document(new)
    if old.format.name != new.format.name and not (old.format.saves_ids and new.format.saves_ids):
        raise BarkupError(f"No patch turns {old.format.name} into {new.format.name}.")
    if old.root.saved_id != new.root.saved_id and new.root.saved_id is not None:
        raise BarkupError(
            f"The roots have different ids ({quote(old.root.id)} and {quote(new.root.id)}), "
            "and no patch replaces the root."
        )
    if old.format.takes_only_quotes:
        return _quoted_patch(old, new)
    target = aligned(old, new)
    if old.format.name != new.format.name:
        target = _with_sources_of(old, target)
    if old.format.saves_ids:
        return exact_patch(old, target)
    if short := _short_patch(old, target):
        return short
    return _with_exact_spelling(old, target, _Differ(old, target, plain=True).patch())


def beyond_patches(old: Document, new: Document) -> list[str]:
    """Name the parts in which two files of one format differ, and that no patch can change."""
    theirs = new.format.envelope(new)
    return [part for part, ours in old.format.envelope(old).items() if theirs.get(part) != ours]


def _quoted_patch(old: Document, new: Document) -> Patch:
    """Quote the lines that differ, or the whole text if that is what the format would ask for."""
    before, after = old.format.file_text(old), new.format.file_text(new)
    patch = list(quotes_for(before, changes_between(before, after)))
    if apply_patch(old, patch, _LENIENT).ok:
        return patch
    return [{"op": "replace", "old": before, "new": after}]


def _short_patch(old: Document, target: Node) -> Patch | None:
    """Try the operations that a person would write, with rewrites for what they leave undone."""
    patch = _Differ(old, target, plain=True, inserting=True).patch()
    for _ in range(2):
        result = apply_patch(old, patch, _LENIENT)
        if not result.ok:
            break
        if not (rest := exact_patch(result.document, target)):
            return patch
        patch += rest
    return None


def _with_exact_spelling(old: Document, target: Node, patch: Patch) -> Patch:
    """Add rewrites to a patch wherever the format would spell its result unlike the target."""
    draft, operations = Draft(old), parse_patch(patch, old.format)
    if run(draft, operations):
        return exact_patch(old, target)
    old.format.settle(draft)
    if not exact_patch(draft.finish(), target):
        return patch
    # A format tidies only after the last operation, so the exact rest starts from before that.
    draft = Draft(old)
    run(draft, operations)
    rest = _Differ(draft.finish(), target, plain=False, unsettled=draft.touched).patch()
    return patch + rest


def exact_patch(document: Document, target: Node) -> Patch:
    """Write the patch to a tree with the same ids. Subtrees that the two share cost nothing."""
    return _Differ(document, target, plain=False).patch()


def _with_sources_of(old: Document, node: Node) -> Node:
    """Give a tree the old document's `source` notes, since another format's mean nothing there."""
    source = (old.find(node.id) or Node("", "")).source
    children = tuple(_with_sources_of(old, child) for child in node.children)
    return node._replace(source=source, children=children)


class _Differ:
    """Writes the operations that turn a document into a target tree with the same ids."""

    def __init__(
        self,
        old: Document,
        target: Node,
        *,
        plain: bool,
        inserting: bool = False,
        unsettled: set[str] | None = None,
    ) -> None:
        """Prepare to compare a document with a target.

        With `plain`, only ordinary operations are written, even if some spelling is lost. With
        `inserting`, a new node in a format with handles is an `insert` rather than a `restore`. The
        nodes in `unsettled` are rewritten in any case, so that the format does not tidy them.
        """
        self._old, self._format, self._plain = old, old.format, plain
        self._inserting, self._unsettled = inserting, unsettled or set()
        self._visited = list(self._visit(target))
        self._wanted = {child.id for node in self._visited for child in node.children}
        self._holding_old: set[str] = set()
        for node in reversed(self._visited):
            if any(child.id in old or child.id in self._holding_old for child in node.children):
                self._holding_old.add(node.id)

    def patch(self) -> Patch:
        """List the operations. Nodes are placed from the top down, so none moves into itself."""
        placing: Patch = []
        removing: Patch = []
        changing: Patch = []
        for node in self._visited:
            before = self._old.find(node.id)
            if before is None and node.id not in self._holding_old:
                continue
            placing += self._place_children(before, node)
            changing += self._change(before, node)
            if before:
                gone = (child for child in elements(before) if child.id not in self._wanted)
                removing += [{"op": "remove", "id": child.id} for child in gone]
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
            return self._inserting and _is_writable(node) and _is_unmixed(node)
        return node.saved_id == node.id and self._format.extras(node) is None and _is_writable(node)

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
                not _is_writable(node) or any(map(_would_be_respelled, changes))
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


def _is_writable(node: Node) -> bool:
    """Tell whether ordinary operations, which refuse NUL and the like, can write a node."""
    try:
        copy_value([node.id, node.type, node.name, node.attributes], stored=False, depth=-2)
    except BadValue:
        return False
    return bool(node.type) and not node.type.startswith("#")


def _would_be_respelled(value: object) -> bool:
    """Tell whether `set-attribute` would store a value otherwise, as it stores 2.0 as 2."""
    return isinstance(value, float) and not isinstance(new_value(value), float)


def _is_unmixed(node: Node) -> bool:
    """Tell whether a node holds only plain words, or only elements and the space between them."""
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
    """Yield one text operation, if a node's own words changed and its elements did not."""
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
