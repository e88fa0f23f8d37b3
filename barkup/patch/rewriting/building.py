"""Turns merged elements back into nodes. An old node keeps each field that was not restated."""

from collections.abc import Container, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain, islice

from barkup.document.html_names import LEFT_OUT
from barkup.document.issues import Refusal
from barkup.document.nodes import Node, same_fields
from barkup.notation.quoted import ViewWriter
from barkup.notation.tags import STORED_ID, shown_attributes, shown_key, shown_value
from barkup.notation.values import NOT_JSON, camel, kebab, read_value, value_text
from barkup.patch.draft import Draft
from barkup.patch.payload import adopted, id_for_new_node, new_attributes, twin_of
from barkup.patch.rewriting.content import MOST_EXAMPLES, Element
from barkup.text.wording import quote

_WORDS = frozenset({"alt", "class", "href", "id", "label", "name", "src", "text", "title", "url"})
"""Attributes that hold words. With no other clue, `title="2024"` is a string, `level="2"` not."""
_OF_ANY_BLOCK = ("align", "class", "dir", "direction", "indent", "textAlign", "textAlignment")


class NodeBuilder:
    """Makes nodes of merged elements."""

    def __init__(
        self, draft: Draft, near: Iterable[Node], view: ViewWriter, is_exact: bool
    ) -> None:
        """Prepare to build nodes for a draft.

        The nodes `near` the new ones are the best examples of an attribute's type. With `is_exact`,
        an attribute goes if the `view` shows it and the markup does not.
        """
        self._near, self._view, self._is_exact = near, view, is_exact
        self._hidden_marks = view.declared.hidden_marks if is_exact else ()
        self._draft, self._format, self._document = draft, draft.format, draft.original
        self._taken: set[str] = set()

    def children(self, element: Element) -> list[Node]:
        return list(self._folded(element, ()))

    def _folded(self, holder: Element, marks: tuple[Element, ...]) -> Iterator[Node]:
        """Yield an element's children as nodes, turning mark elements back into marks."""
        for child in holder.children:
            if not isinstance(child, Element):
                yield self._marked(child, marks) if marks or child.marks else child
            elif child.is_mark:
                yield from self._folded(child, (*marks, child))
            else:
                # Views show the marks of inline elements only, so the others keep theirs.
                keeps = child.partner is not None and not child.partner.inline
                yield self._marked(self._node(child), marks, keeps)

    def _node(self, new: Element) -> Node:
        draft, old = self._draft, new.partner.node if new.partner else None
        children = old.children if old and new.whole else tuple(self.children(new))
        if old is not None:
            return self._restated(old, new).with_children(children)
        if new.id is None and new.model and new.model.node:
            self._check_split(new.model.node)
            twin = twin_of(new.model.node.with_children(children), draft)
            return self._restated(twin, new)
        node = Node(
            id_for_new_node(new.type, new.id, self._taken, draft), new.type, children=children
        )
        if new.model and new.model.node and self._format.id_scope(node, self._document) is None:
            node = node.with_attributes(new.model.node.attributes)
        return adopted(self._restated(node, new), new.id, draft)

    def _check_split(self, old: Node) -> None:
        """Refuse to guess which half of a split node gets a value such as a cell's outputs."""
        for key in self._view.declared.elided_keys:
            if old.attribute(key) and not self._is_exact:
                message = f"It is not certain which part of {quote(old.id)} keeps its {key}."
                hint = f'Split it with "replace", and write {key}="{LEFT_OUT}" on that part.'
                raise Refusal("lost-content", message, node_id=old.id, hint=hint)

    def _renamed(self, old: Node, new: Element, stated: Container[str]) -> Node:
        """Give a node the type and the attributes that its new tag stands for, and no others."""
        node, name = self._retyped(old, new.type), new.html_name
        is_exact = self._is_exact and not new.whole and self._format.has_text
        if not (name or is_exact):
            return node
        old_name = self._view.names.of(old)
        defaults = name.defaults if name else {}
        spare: set[str] = set()
        if old_name and old_name != name:
            spare = {*old_name.implied, *old_name.defaults.keys() - defaults}
        if is_exact:
            for key in self._view.shown_attributes(old, old_name):
                if key not in stated and key not in self._format.id_keys:
                    spare |= {key, *self._view.declared.elided_keys.get(key, ())}
        given = dict(name.implied if name else {})
        is_new_tag = old_name != name or not new.partner
        for key, value in defaults.items():
            if key in spare or (is_new_tag and key not in node.attributes):
                given[key] = value
        kept = {
            key: each for key, each in node.attributes.items() if key in given or key not in spare
        }
        return node if kept | given == node.attributes else node.with_attributes(kept | given)

    def _retyped(self, old: Node, type_name: str) -> Node:
        """Change a node's type, dropping attributes that suit only the old one, such as a level."""
        if old.type == type_name:
            return old
        node = old._replace(type=type_name)
        grammar = self._document.grammar
        is_declared = type_name in grammar.types
        if self._format.string_values or not (is_declared or self._format.has_marks):
            return node
        known = {*self._format.id_keys, *grammar.attributes_of(type_name)}
        if not is_declared:
            known.update(_OF_ANY_BLOCK)
        items = old.attributes.items()
        return node.with_attributes(
            {key: n for key, n in items if key in known or (type_name, key) in self._examples}
        )

    def _marked(self, node: Node, wanted: Sequence[Element], keeps: bool = False) -> Node:
        """Give a node the `wanted` marks, reusing its old ones. With `keeps`, it loses none."""
        own, marks = list(node.marks), []
        for element in wanted:
            alike = [mark for mark in own if mark.type == element.type]
            agreeing = (n for n in alike if element.stated.items() <= shown_attributes(n).items())
            partner = element.partner.node if element.partner else None
            old = next(agreeing, None) if element.stated or partner in alike else None
            old = partner if partner in alike and not element.stated else old
            marks.append(self._restated(old or partner or Node("", element.type), element))
            own = [mark for mark in own if mark is not old]
        placed = [
            mark
            for mark in node.marks
            if keeps or mark.type in self._hidden_marks or any(same_fields(mark, n) for n in marks)
        ]
        for mark in marks:
            if not any(same_fields(mark, each) for each in placed):
                placed = self._with_mark(placed, mark, marks)
        return node if tuple(placed) == node.marks else node._replace(marks=tuple(placed))

    def _with_mark(self, placed: list[Node], new: Node, wanted: list[Node]) -> list[Node]:
        """Add a mark. If two of one type are both wanted, as comments may be, both stay."""
        marks = list(self._format.with_mark(placed, new, self._document))
        displaced = [each for each in placed if each not in marks and each in wanted]
        if displaced and "link" in new.type.lower():
            hint = "Close one before the other begins."
            raise Refusal("bad-markup", "In the markup, one link is inside another.", hint=hint)
        return marks + displaced

    def _restated(self, node: Node, new: Element) -> Node:
        """Set the attributes that the markup states otherwise than a view shows them."""
        stated, has_text = dict(new.stated), self._format.has_text
        node = self._renamed(node, new, {"id" if key == STORED_ID else key for key in stated})
        for key in self._view.declared.elided_keys:
            if stated.get(key) in (LEFT_OUT, "..."):
                del stated[key]
        if self._format.has_names and "data-name" in stated:
            node = node._replace(name=stated.pop("data-name"))
        keys = {STORED_ID: "id"} if has_text else {f"data-{kebab(n)}": n for n in node.attributes}
        if self._format.has_any_key:
            unprefixed = (name[len("data-") :] for name in stated)
            keys |= {shown_key(n): n for n in (*node.attributes, *unprefixed) if n != shown_key(n)}
        changed = {}
        for name, text in stated.items():
            key = keys.get(name, name if has_text else camel(name.removeprefix("data-")))
            if key not in node.attributes or self._shown(node, key) != text:
                changed[key] = self._value(node, key, text)
        return node.with_attributes(node.attributes | new_attributes(changed)) if changed else node

    def _shown(self, node: Node, key: str) -> str:
        rule = self._document.grammar.attributes_of(node.type).get(key)
        if self._format.has_text:
            return shown_value(node.attributes[key])
        return value_text(node.attributes[key], rule.type if rule else "string")

    def _value(self, node: Node, key: str, text: str) -> object:
        """Read an attribute's text as its declared type, or as the type it has in the document."""
        rule = self._document.grammar.attributes_of(node.type).get(key)
        if self._format.string_values or self._view.declared.is_string(node.type, key):
            return text
        if rule and (rule.type != "json" or not self._format.has_text):
            kind = rule.type
        else:
            like = node.attributes.get(key)
            like = self._examples.get((node.type, key)) if like is None else like
            kind = "string" if isinstance(like, str) or (like is None and key in _WORDS) else "json"
        value = read_value(text, kind)
        unquoted = isinstance(value, str) and not (rule and not self._format.has_text)
        return text if value is NOT_JSON or unquoted else value

    @cached_property
    def _examples(self) -> dict[tuple[str, str], object]:
        examples: dict[tuple[str, str], object] = {}
        for node in islice(chain(self._near, self._document), MOST_EXAMPLES):
            for each in (node, *(mark for child in node.children[:100] for mark in child.marks)):
                for key, value in each.attributes.items():
                    if examples.get((each.type, key)) is None:
                        examples[each.type, key] = value
        return examples
