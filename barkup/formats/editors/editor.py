"""`Editor`, which describes how a rich-text editor stores its documents as JSON."""

from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import TYPE_CHECKING, Any

from barkup.document.document import Document
from barkup.document.effects import Outcome
from barkup.document.html_names import HtmlName, HtmlNames, heading_names, html_names
from barkup.document.issues import Violation
from barkup.document.nodes import NO_ATTRIBUTES, Node, value_key
from barkup.document.syntax import bad_source
from barkup.formats.editors.fields import ROOT, Fields, Parts, listed, put, without_nodes
from barkup.formats.editors.reading import read_document
from barkup.formats.editors.rules import Rules
from barkup.formats.editors.schema import InferredSchema
from barkup.formats.json.format import JsonFormat, fields_of
from barkup.formats.marks import MarkedText
from barkup.grammar.grammar import Grammar
from barkup.text.frozen import frozen
from barkup.text.jsonsource import JsonSource
from barkup.text.values import same_value
from barkup.text.wording import quote

if TYPE_CHECKING:
    from barkup.formats.edits import EditedElement
    from barkup.formats.scripts import Hazard
    from barkup.patch.draft import Draft
    from barkup.patch.policy import Policy

MARK_NAMES = html_names(
    strong="bold", em="italic", u="underline", code="code", sub="subscript", sup="superscript"
)
"""HTML's names for the marks that most editors spell alike."""


class Editor(MarkedText, JsonFormat):
    """The description of an editor's JSON. A subclass sets the attributes that differ.

    By default, an element is `{"type": ..., "children": [...]}` with its attributes as further
    keys, and a run is `{"text": ..., "bold": true}`.
    """

    numbers_in_order = True
    id_keys: Sequence[str] = ("id",)

    type_key = "type"
    children_key = "children"
    text_key = "text"
    attributes_key: str | None = None
    """The key that holds a node's attributes, or None if they are its other fields."""
    marks_key: str | None = None
    """The key that holds a run's marks, or None if they are its other fields."""

    marks: Sequence[str] = ("bold", "italic", "underline", "strikethrough", "code")
    text_blocks: Collection[str] = ("paragraph", "heading")
    """The types of block that hold words."""
    textless: Collection[str] = ()
    """The types that never hold words directly."""
    inline_types: Collection[str] = ("link",)
    wrappers: Collection[str] = ("link",)

    html_names: Sequence[HtmlName] = (
        *MARK_NAMES,
        *html_names(p="paragraph", s="strikethrough", a="link"),
        *heading_names("heading", "level"),
    )

    parts: Mapping[str, Sequence[str]] = {}
    """For a type such as a list, the only types that it holds. They may stand nowhere else."""

    defaults: Mapping[str, Mapping[str, Any]] = {}
    """For each type, the attributes that a new node gets if it lacks them."""
    required: Mapping[str, Sequence[str]] = {}
    """For each type, the attributes that a patch must give."""
    run_fields: Mapping[str, Any] = {}
    """The fields that a new run has besides its words and marks."""
    always_ids = False
    """Whether every new element must store an id."""

    # Only the built-in editors use the remaining attributes.

    key_order: Sequence[str] = ()
    """The order in which the editor writes keys. It is used where the file shows no example."""
    boilerplate: Mapping[str, Any] = {}
    """The attributes that views leave out while they have these values."""
    rules = Rules()
    """What the editor requires of each type, for a document that has no grammar."""
    open_schema = False
    """Whether apps name their own types, so that a name from another editor may be right."""
    bookkeeping: Mapping[str, Collection[str]] = {}
    """For each type, the attributes that mean nothing to a reader, whatever their values."""

    # Reading JSON into nodes.

    def build(self, source: JsonSource, data: bytes, grammar: Grammar) -> Document:
        return read_document(self, source, data, grammar)

    def read_run(self, fields: object, holder: object) -> Parts | None:
        """Read a run, or give None if `fields` is an element. `holder` is its parent's JSON."""
        if type(fields) is not dict or self.text_key not in fields or self.children_key in fields:
            return None
        return fields[self.text_key], NO_ATTRIBUTES, self.read_marks(fields, holder), ()

    def read_marks(self, fields: Fields, holder: object) -> tuple[Node, ...]:
        """Read the marks of a run. A flag with another value than true keeps it as `value`."""
        flags = fields if self.marks_key is None else fields.get(self.marks_key) or {}
        return tuple([
            Node("", key, None, NO_ATTRIBUTES if value is True else frozen({"value": value}))
            for key, value in flags.items()
            if self._is_flag(key, value)
        ])  # fmt: skip

    def read_element(self, source: JsonSource) -> Parts:
        """Read an element's type, attributes and marks, and the sources of its children."""
        fields = source.value
        if type(fields) is list and source.parent is None:
            return ROOT, NO_ATTRIBUTES, (), source.items()
        if self.attributes_key:
            attributes = fields.get(self.attributes_key) or NO_ATTRIBUTES
        else:
            own = self.type_key, self.children_key
            attributes = {key: value for key, value in fields.items() if key not in own}
        return fields.get(self.type_key), attributes, (), listed(source, self.children_key)

    def _is_flag(self, key: str, value: object) -> bool:
        """Tell whether a field is a mark that is switched on."""
        if value is False or value is None:
            return False
        if self.marks_key:
            return True
        return key not in (self.text_key, self.type_key, *self.id_keys, *self.run_fields)

    # Writing nodes as JSON.

    def stored(self, node: Node) -> Any:
        old = fields_of(node)
        if node.text is not None:
            fields = {**(self.run_fields if node.source is None else old), self.text_key: node.text}
            return self.write_marks(node.marks, fields)
        if isinstance(old, list):
            return list(node.children)
        fields = {**old, self.type_key: node.type}
        if self.attributes_key:
            fields = put(fields, self.attributes_key, node.attributes)
        else:
            own, attributes = (self.type_key, self.children_key), node.attributes
            fields = {key: fields[key] for key in fields if key in own or key in attributes}
            fields |= {key: value for key, value in attributes.items() if key not in own}
        return put(fields, self.children_key, list(node.children))

    def write_marks(self, marks: Sequence[Node], fields: Fields) -> Fields:
        """Give the JSON of a run with these marks in place of those that it has."""
        old = fields if self.marks_key is None else fields.get(self.marks_key) or {}
        new = {mark.type: mark.attributes.get("value", True) for mark in marks}
        kept = {
            key: value for key, value in old.items() if key in new or not self._is_flag(key, value)
        }
        flags = kept | new
        return flags if self.marks_key is None else put(fields, self.marks_key, flags)

    def pack_source(self, node: Node) -> object:
        """Pack a node's source as a template, or as `[fields]` if no file has held the node yet.

        The source of a mark is plain JSON already.
        """
        if not isinstance(node.source, JsonSource):
            return node.source
        return super().pack_source(node) or [without_nodes(self.stored(node))]

    def unpack_source(self, node: Node, packed: Any) -> Any:
        if not node.id and node.text is None:
            if not isinstance(packed, dict):
                raise bad_source("the mark's JSON object")
            return packed
        is_unwritten = isinstance(packed, list) and len(packed) == 1
        source = JsonSource(*packed) if is_unwritten else super().unpack_source(node, packed)
        try:
            self.stored(node._replace(source=source))
        except (AttributeError, TypeError, ValueError):
            raise bad_source("the node's JSON, as barkup wrote it into an inverse") from None
        return source

    def extras(self, node: Node) -> Any:
        """Give the fields of a node's JSON that the description does not know."""
        if not isinstance(node.source, JsonSource) or not isinstance(node.source.fields, dict):
            return None
        bare = node.with_children(node.children[:1])
        ours, plain = self.stored(bare), self.stored(bare._replace(source=None))
        unknown = {
            key: value
            for key, value in ours.items()
            if key not in plain or not same_value(value, plain[key])
        }
        return unknown or None

    # The questions that operations and views ask.

    def schema(self, document: Document) -> InferredSchema:
        """Give what the editor expects of this document's types."""
        return InferredSchema(self, document)

    def holds_text(self, node: Node, draft: "Draft") -> bool:
        return self.schema(draft.original).holds_text(node)

    def hides(self, node: Node, key: str) -> bool:
        value = node.attributes[key]
        is_usual = key in self.boilerplate and same_value(value, self.boilerplate[key])
        return is_usual or (key in self.id_keys and value == node.id)

    def names_in(self, document: Document) -> HtmlNames:
        return self.schema(document).html_names()

    def other_names(self) -> Sequence[Sequence[HtmlName]]:
        """List the tables that take the place of `html_names` in a document of their types."""
        return ()

    def is_string(self, type_name: str, key: str) -> bool:
        rule = self.rules.values.get(type_name, {}).get(key)
        return rule is not None and rule.is_string

    def standard_types(self, in_use: Collection[str]) -> Iterable[str]:
        """List the types that the editor has, even if a document has only those `in_use`."""
        described = self.text_blocks, self.textless, self.inline_types, self.wrappers, self.marks
        return chain(*described, self.parts, *self.parts.values(), self.defaults, self.required)

    def requested_types(self, outcome: Outcome, policy: "Policy") -> Collection[str]:
        """List the types that the caller has asked for, and so vouches that the editor has."""
        return ()

    def is_noise(self, node: Node, key: str, document: Document) -> bool:
        value = node.attributes[key]
        for usual in (self.boilerplate, self.defaults.get(node.type, NO_ATTRIBUTES)):
            if key in usual and same_value(value, usual[key]):
                return True
        return key in self.bookkeeping.get(node.type, ())

    def is_mark(self, type_name: str, document: Document) -> bool:
        return self.schema(document).is_mark(type_name)

    def mark_order(self, document: Document) -> Sequence[str]:
        return self.schema(document).marks

    def marks_overlap(self, type_name: str, document: Document) -> bool:
        return self.schema(document).marks_overlap(type_name)

    def unseen_style(self, node: Node) -> Hashable:
        """Give the unknown fields of a run or a mark. An id or an empty field is no style."""
        style = {
            key: value
            for key, value in (self.extras(node) or {}).items()
            if key not in self.id_keys and value not in (None, [], {})
        }
        return value_key(style)

    def may_share_id(self, type_name: str, document: Document) -> bool:
        """Let mentions share an id, since it is that of whatever they mention."""
        return "mention" in type_name.lower()

    def id_scope(self, node: Node, document: Document) -> str | None:
        return None if self.may_share_id(node.type, document) else ""

    # Tidying and checking, after the last operation of a patch.

    def settle(self, draft: "Draft") -> None:
        from barkup.formats.editors.tidy import tidy

        tidy(self, draft)
        super().settle(draft)

    def defaults_of(self, node: Node) -> Mapping[str, Any]:
        """Give the attributes that a new node like this one gets if it lacks them."""
        return self.defaults.get(node.type, {})

    def required_of(self, node: Node) -> Sequence[str]:
        """List the attributes that a node or mark like this one must have."""
        return self.required.get(node.type, ())

    def needs_id(self, node: Node, draft: "Draft") -> bool:
        """Tell whether the editor needs an id on this node even if the patch gave none."""
        return self.always_ids

    def shaped(self, node: Node, fields: object, draft: "Draft") -> object:
        """Give an element's JSON with the empty fields that the editor needs of its new type."""
        return fields if node.source else {self.children_key: []}

    def padded(self, node: Node, children: list[Node], draft: "Draft") -> list[Node]:
        """Give an edited element's children with the empty runs and keys that the editor needs."""
        return children

    def as_stored(self, node: Node, is_root: bool) -> JsonSource:
        """Give a node's JSON as a source that `read_element` can read back."""
        return JsonSource(self.stored(node), None if is_root else JsonSource(None))

    def faults(self, node: Node, old: Node | None, document: Document) -> Iterator[Violation]:
        """Say what this editor would not load in an edited node."""
        is_emptied = old is not None and old.children and not node.children
        if node is document.root and is_emptied and self.text_blocks:
            yield self.emptied(node, "block")

    def emptied(self, node: Node, child: str) -> Violation:
        """Make the violation for a node that has lost the last child that it needs."""
        message = f"{quote(node.type)} needs a {quote(child)} at least."
        hint = "Keep one, and empty it with set-text."
        return Violation("invalid-child-count", "too-few-children", message, node.id, None, hint)

    def hazards(self, edit: "EditedElement") -> "Iterable[Hazard]":
        """List what in an edited node could run as a script."""
        from barkup.formats.scripts import in_fields

        return in_fields(edit)

    def check(self, outcome: Outcome, policy: "Policy") -> Iterable[Violation]:
        from barkup.formats.editors.review import review

        return review(self, outcome, policy)
