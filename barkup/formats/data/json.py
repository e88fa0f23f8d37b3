"""The format for any JSON value, which may also have comments and trailing commas."""

from collections import Counter
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from barkup import limits
from barkup.document.document import Document
from barkup.document.effects import Outcome
from barkup.document.handles import handles
from barkup.document.index import Index, Overlay, too_large
from barkup.document.issues import Issue, Violation
from barkup.document.nodes import NO_ATTRIBUTES, LoadedNode, Node, walk
from barkup.document.syntax import Span, bad_source
from barkup.formats.data.format import DataFormat
from barkup.formats.data.members import Members
from barkup.formats.data.order import Earlier, key_of
from barkup.formats.data.review import EntryAnnotations
from barkup.formats.data.values import ARRAY, ITEM, OBJECT, VALUE, is_nested, own_id
from barkup.formats.json.format import JsonFormat, arranged, fields_of, with_fields
from barkup.formats.json.spans import JsonSpans
from barkup.formats.readback import misread
from barkup.grammar.grammar import Grammar
from barkup.text.jsonsource import JsonSource, JsonStyle, Location, comments_in, liberties
from barkup.text.jsonsplice import comments_after, comments_before
from barkup.text.wording import quote

if TYPE_CHECKING:
    from barkup.patch.draft import Draft
    from barkup.patch.policy import Policy

_NESTED = (dict, list)


class JsonData(DataFormat, JsonFormat):
    """The format of a JSON file that is neither a tree nor an editor's document."""

    name = "json-data"
    comments = True

    def recognises(self, value: object) -> bool:
        return True

    def build(self, source: JsonSource, data: bytes, grammar: Grammar) -> Document:
        loader = _DataLoader(data, _stored_ids(source.value))
        root = loader.root(source)
        index = Index(Overlay(loader.nodes), Overlay(loader.parents))
        ambiguous = {name: tuple(owners) for name, owners in loader.shared.items()}
        return Document(root, grammar, self, ambiguous=ambiguous, index=index)

    def stored(self, node: Node) -> object:
        if node.type == ITEM:
            return node.attributes.get(VALUE)
        if node.type != OBJECT:
            return list(node.children)
        members = node.attributes | {child.name or "": child for child in node.children}
        return arranged(members, _keys(node))

    def spans(self, document: Document) -> Mapping[str, Span]:
        return JsonSpans(document, self.comments, _locate_children)

    def pack_source(self, node: Node) -> object:
        """Pack a node's template, or only the order of its keys if it has no text to keep."""
        if _is_written_anew(node):
            return {"keys": keys} if (keys := _keys(node)) else None
        return super().pack_source(node)

    def unpack_source(self, node: Node, packed: object) -> object:
        if not isinstance(packed, dict):
            return super().unpack_source(node, packed)
        keys = packed.get("keys")
        if not isinstance(keys, list) or not all(isinstance(key, str) for key in keys):
            raise bad_source("the keys of an object")
        return JsonSource(dict.fromkeys(keys))

    def settle(self, draft: "Draft") -> None:
        members = Members(draft, (OBJECT, ARRAY, ITEM), _keys)
        for node_id in members.settle():
            if draft.node(node_id).type == OBJECT:
                _order_keys(draft, node_id, members)
        for node_id in draft.verbatim:
            if node_id in draft and (old := draft.original.find(node_id)):
                _keep_comments(old.source, draft.node(node_id).source)
        super().settle(draft)

    def keys_of(self, node: Node) -> list[str]:
        return _keys(node)

    def annotations(self, node: Node) -> list[str]:
        location = node.source and node.source.locate()
        if node.type == ITEM or (location and not location.file.has_liberties):
            return []
        return comments_in(self.template_text(node, JsonStyle(), 0))

    def annotations_of(
        self, parent: Node, entries: Sequence[Node | str]
    ) -> Iterator[EntryAnnotations]:
        for entry in entries:
            nodes = walk(entry) if isinstance(entry, Node) else ()
            inside = [each for node in nodes for each in self.annotations(node)]
            if location := _locate_entry(parent, entry):
                own = inside + comments_after(location)
                yield EntryAnnotations(entry, comments_before(location), own)
            else:
                yield EntryAnnotations(entry, [], inside)

    def check(self, outcome: Outcome, policy: "Policy") -> Iterator[Violation | Issue]:
        yield from super().check(outcome, policy)
        if not outcome.edits_text:
            yield from self._misshapen(outcome)
        elif not outcome.verbatim and outcome.after.note.source.locate().file.has_liberties:
            old, new = self.write(outcome.before), self.write(outcome.after)
            if fault := new_liberties(old, new, outcome.after):
                hint = "Put a comma between two members and nowhere else, and leave comments out."
                root_id = outcome.after.root.id
                yield Violation("invalid-patch", "syntax-error", fault, root_id, hint=hint)

    def _misshapen(self, outcome: Outcome) -> Iterator[Violation]:
        """Refuse nodes that are not in the shape of JSON, which only an inverse can bring."""
        after = outcome.after
        restored = [node for node in map(after.find, sorted(outcome.verbatim)) if node is not None]
        # A node that gets its old key back may now share it with a sibling.
        renamed = [
            node
            for node in restored
            if (old := outcome.before.find(node.id)) and old.name != node.name
        ]
        parents = [parent for node in renamed if (parent := after.parent(node.id))]
        for node in restored + parents:
            if not _is_in_shape(node) or (node is after.root and node.name is not None):
                message = f"As JSON, this {quote(node.type)} would read back as something else."
                yield misread(node.id, message)


JSON_DATA = JsonData()


def new_liberties(old: str, new: str, document: Document) -> str | None:
    """Object to a file's first comment or trailing comma, which its other readers may refuse."""
    allowed = {"comment"} if document.extension == ".jsonc" else set()
    if gained := liberties(new) - allowed:
        gained -= liberties(old)
    return f"The file would gain a {min(gained)}, which JSON does not allow." if gained else None


class _DataLoader:
    """Turns a value into nodes, with their ids and index, in one pass for the sake of speed."""

    def __init__(self, data: bytes, uses: Counter[str]) -> None:
        self._uses = uses
        self._next_handle = _unused(handles(data), uses).__next__
        self.nodes: dict[str, Node] = {}
        self.parents: dict[str, str] = {}
        self.shared: dict[str, list[str]] = {}
        """For each id that several objects store, the handles that they get instead."""

    def root(self, source: JsonSource) -> Node:
        (root,) = self._children(None, [(None, source.value)], "", 1)
        del self.parents[root.id]
        # The children lead to their text through the root's new source, so that needs the location.
        root.source.found = source.found
        return root

    def _children(
        self,
        outer: JsonSource | None,
        members: Iterable[tuple[object, Any]],
        parent: str,
        depth: int,
    ) -> tuple[Node, ...]:
        nodes, parents, handle, new = self.nodes, self.parents, self._next_handle, tuple.__new__
        if depth > limits.DEPTH:
            raise too_large(0)
        built = []
        for key, value in members:
            source, kind = JsonSource(value, outer, key), type(value)
            children: tuple[Node, ...] = ()
            name = key if type(key) is str else None
            if kind is dict:
                inside = [(key, item) for key, item in value.items() if type(item) in _NESTED]
                scalars = value
                if inside:
                    scalars = value.copy()
                    for member, _ in inside:
                        del scalars[member]
                address = self._address(own_id(scalars)) if self._uses else handle()
                fields = address, OBJECT, name, scalars
                if inside:
                    children = self._children(source, inside, address, depth + 1)
            elif kind is list:
                fields = (address := handle()), ARRAY, name, NO_ATTRIBUTES
                if len(nodes) + len(value) > limits.NODES:
                    raise too_large(len(nodes) + len(value))
                if value:
                    children = self._children(source, enumerate(value), address, depth + 1)
            else:
                fields = (address := handle()), ITEM, None, {VALUE: value}
            nodes[address] = node = new(LoadedNode, (*fields, children, None, None, (), source))
            parents[address] = parent
            built.append(node)
        if len(nodes) > limits.NODES:
            raise too_large(len(nodes))
        return tuple(built)

    def _address(self, stored: str) -> str:
        """Give an object's stored id if no other object has it, or else a handle."""
        if stored and self._uses[stored] == 1:
            return stored
        handle = self._next_handle()
        if stored:
            self.shared.setdefault(stored, []).append(handle)
        return handle


def _stored_ids(value: object) -> Counter[str]:
    """Count how many objects store each id."""
    containers: list[Any] = [value] if is_nested(value) else []
    for container in containers:  # The list grows as it is walked.
        members = container.values() if type(container) is dict else container
        containers += [member for member in members if type(member) in _NESTED]
    return Counter(filter(None, [own_id(each) for each in containers if type(each) is dict]))


def _unused(names: Iterator[str], taken: Container[str]) -> Iterator[str]:
    return (name for name in names if name not in taken) if taken else names


def _locate_children(node: Node, location: Location) -> Iterable[Location]:
    members = location.file.members(location)
    if node.type == OBJECT:
        return [members[child.name] for child in node.children]
    return members.values()


def _locate_entry(parent: Node, entry: Node | str) -> Location | None:
    """Find the old text of a child, or of the scalar that has a key."""
    source: JsonSource | None = entry.source if isinstance(entry, Node) else parent.source
    location = source.locate() if source else None
    if location is None or isinstance(entry, Node):
        return location
    return location.file.members(location).get(entry) if isinstance(location.value, dict) else None


def _keys(node: Node) -> list[str]:
    """List the keys of an object in the order in which they are written."""
    fields = fields_of(node)
    return list(fields) if isinstance(fields, dict) and node.type == OBJECT else []


def _order_keys(draft: "Draft", node_id: str, members: Members) -> None:
    """Record in an edited object's source the order in which its keys are to be written."""
    node, keys = draft.subtree(node_id), _keys(draft.node(node_id))
    before = draft.original.find(node_id) or node
    ids = {child.name: child.id for child in before.children}
    earlier = [Earlier(ids.get(key, ""), key, before.attribute(key)) for key in keys]
    order = [key_of(entry) for entry, _ in members.plan(node, earlier)]
    if order != keys:
        draft.update(with_fields(draft.node(node_id), dict.fromkeys(order)))


def _is_written_anew(node: Node) -> bool:
    """Tell whether a node is laid out afresh, because it has no old text to follow.

    The text of an empty container shows no layout for members, unless it has a comment.
    """
    if (location := node.source and node.source.locate()) is None:
        return True
    if node.type == ITEM or not (node.children or node.attributes):
        return False
    alike = isinstance(location.value, dict if node.type == OBJECT else list)
    shows_layout = location.value or "/" in location.file.text[location.start : location.end]
    return not (alike and shows_layout)


def _keep_comments(old: JsonSource | None, new: JsonSource | None) -> None:
    """Link a source that an inverse has brought to the old container, which has its comments."""
    if old is not None and new is not None and new.found is not None and new.parent is None:
        new.parent, new.key = old.parent, old.key


def _is_in_shape(node: Node) -> bool:
    """Tell whether reading JSON could have given a node with these children and attributes."""
    names = [child.name for child in node.children]
    has_runs = not all(child.id for child in node.children)
    if has_runs or any(map(is_nested, node.attributes.values())):
        return False
    if node.type == OBJECT:
        distinct = len({*names, *node.attributes}) == len(names) + len(node.attributes)
        return distinct and None not in names and all(n.type != ITEM for n in node.children)
    if node.type == ARRAY:
        return not node.attributes and names.count(None) == len(names)
    return node.type == ITEM and not names and [*node.attributes] == [VALUE] and node.name is None
