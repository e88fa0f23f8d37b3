"""A strategy for patches, which uses every operation by id that a document's format offers."""

import re
from collections.abc import Callable, Sequence
from typing import Any

from hypothesis import strategies as st

from barkup.document.document import Document
from barkup.document.nodes import Node, elements, own_text, text_of, walk
from barkup.grammar.declarations import Attribute
from barkup.patch.draft import Draft
from barkup.patch.inline.strings import strings_in
from barkup.patch.operations.base import Fields, Operation
from barkup.patch.operations.parser import parse_patch
from barkup.patch.operations.table import offered
from barkup.patch.policy import Policy
from barkup.patch.running import run
from barkup.testing.markup import WORDS, markup_of
from barkup.testing.shapes import JSON, TEXT, Grower, rarely, targets, values_for


@st.composite
def patches(
    draw: st.DrawFn, document: Document, *, valid: bool = False, size: int = 5
) -> list[object]:
    """Draw up to `size` operations, each aimed at what those before it left.

    Some fail, and some break the grammar. With `valid`, none fails or adds a violation.
    """
    patch: list[object] = []
    for index in range(draw(st.integers(min(size, 1), size))):
        draft = Draft(document)
        run(draft, parse_patch(patch, document.format))
        operation = _Author(draw, draft.finish(), f"new{index}-", careful=valid).operation()
        if not valid:
            patch.append(_spoiled(draw, operation) if rarely(draw, 12) else operation)
        elif document.apply([*patch, operation], policy=Policy(tolerate_existing=True)).ok:
            patch.append(operation)
    return patch


def _by_id(document: Document) -> list[type[Operation]]:
    """List the operations that name their nodes. A quote would have to be drawn from the text."""
    return [each for each in offered(document.format) if "id" in each.required or each.placed]


def _spoiled(draw: st.DrawFn, operation: Fields) -> object:
    key = draw(st.sampled_from([*operation, "extra", "after"]))
    without = {each: value for each, value in operation.items() if each != key}
    return draw(st.sampled_from([without, operation | {key: draw(JSON)}, [operation]]))


class _Author:
    """Writes one operation, most often a sensible one."""

    def __init__(self, draw: st.DrawFn, document: Document, prefix: str, *, careful: bool) -> None:
        self._draw, self._document, self._careful = draw, document, careful
        self._grammar, self._nodes = document.grammar, list(document)
        self._types = {node.id: node.type for node in self._nodes}
        while any(node_id.startswith(prefix) for node_id in self._types):
            prefix += "x"
        self._prefix = prefix

    def operation(self) -> Fields:
        writers: dict[str, Callable[[], Fields]] = {
            "insert": self._insert,
            "move": self._move,
            "copy": self._move,
            "remove": lambda: self._siblings(self._node(self._nodes[1:])),
            "replace-node": self._replace_node,
            "set-attribute": self._set_attribute,
            "remove-attribute": self._remove_attribute,
            "set-type": lambda: {"id": self._node(self._nodes[1:]).id, "type": self._node().type},
            "set-text": lambda: {"id": self._with_words().id, "text": self._words()},
            "replace-text": self._replace_text,
            "wrap-text": self._wrap_text,
            "unwrap-text": self._unwrap_text,
        }
        operation = self._draw(st.sampled_from(_by_id(self._document)))
        write = writers.get(operation.name, lambda: self._any(operation))
        return {"op": operation.name, **write()}

    def _any(self, operation: type[Operation]) -> Fields:
        """Write an operation from its declared fields alone."""
        fields = {
            key: self._node().id if operation.fields[key] == "id" else self._draw(TEXT)
            for key in operation.required
        }
        return fields | (self._placement(self._node()) if operation.placed else {})

    def _pick(self, sensible: Sequence[object], others: Sequence[object]) -> Any:
        slip = not sensible or (not self._careful and rarely(self._draw, 12))
        return self._draw(st.sampled_from(others if slip else sensible))

    def _node(self, sensible: Sequence[Node] | None = None) -> Node:
        anything = [Node("no-such-id", "no-such-type"), self._nodes[0], self._nodes[-1]]
        node: Node = self._pick(self._nodes if sensible is None else sensible, anything)
        return node

    def _takes(self, parent: Node) -> Sequence[str]:
        kind = self._grammar.types.get(parent.type)
        return kind.children if kind else sorted(set(self._types.values()))

    def _placement(self, parent: Node) -> Fields:
        beside = [child.id for child in parent.children if child.id]
        places = [{how: anchor} for anchor in beside for how in ("before", "after")]
        place: Fields = self._pick([{"parentId": parent.id}, *places], [{"after": parent.id}])
        return place

    def _insert(self) -> Fields:
        parent = self._node([node for node in self._nodes if self._takes(node)])
        name = self._pick(self._takes(parent), [*self._grammar.types, "no-such-type"])
        grower = Grower(self._draw, self._grammar, self._prefix)
        node = grower.grow(name, self._draw(st.integers(0, 2)))
        grower.link(self._types)
        if rarely(self._draw, 3):
            return {"content": self._content(node), **self._placement(parent)}
        if self._document.format.has_text and "children" not in node:
            node["text"] = self._words()
        if self._document.format.has_text or rarely(self._draw):
            node = {key: value for key, value in node.items() if key not in ("id", "name")}
        elif not self._careful and rarely(self._draw, 12):
            node["id"] = self._node().id
        return {"node": node, **self._placement(parent)}

    def _move(self) -> Fields:
        node = self._node(self._nodes[1:])
        inside = {each.id for each in walk(node)}
        outside = [each for each in self._nodes if each.id not in inside]
        parent = self._node([each for each in outside if node.type in self._takes(each)])
        return {**self._siblings(node), **self._placement(parent)}

    def _siblings(self, node: Node) -> Fields:
        parent = self._document.parent(node.id) if node.id in self._document else None
        if parent is None or not rarely(self._draw, 3):
            return {"id": node.id}
        siblings = elements(parent)
        later = siblings[[each.id for each in siblings].index(node.id) :][:4]
        return {"id": node.id, "through": self._node(later).id}

    def _content(self, tree: Fields) -> str:
        if self._document.format.has_text:
            return markup_of(self._draw, [self._node(self._nodes[1:])], self._document, ids=False)
        new = Document.from_dict(tree, self._grammar)
        return markup_of(self._draw, [new.root], new)

    def _replace_node(self) -> Fields:
        fields = self._siblings(node := self._node())
        nodes = [node]
        if "through" in fields and (parent := self._document.parent(node.id)):
            ids = [child.id for child in parent.children]
            last = ids.index(fields["through"]) if fields["through"] in ids else 0
            nodes = list(parent.children[ids.index(node.id) : last + 1]) or nodes
        ids_shown = not self._document.format.has_text or self._draw(st.booleans())
        return fields | {"with": markup_of(self._draw, nodes, self._document, ids=ids_shown)}

    def _set_attribute(self) -> Fields:
        declared = self._grammar.attributes_of
        node = self._node([each for each in self._nodes if declared(each.type) or each.attributes])
        key = self._pick([*declared(node.type)] or [*node.attributes], ["sideNote", "id", "a-b"])
        rule = declared(node.type).get(key, Attribute("string"))
        values = values_for(rule)
        if rule.ref is not None:
            values = st.sampled_from(targets(rule, self._types) or ["no-such-id"])
        fields = {"id": node.id, "key": key, "value": self._draw(self._pick([values], [JSON]))}
        nested = isinstance(node.attributes.get(key), list | dict) and rarely(self._draw, 2)
        return fields | ({"at": self._draw(st.sampled_from(["/0", "/-", "/a"]))} if nested else {})

    def _remove_attribute(self) -> Fields:
        node = self._node([each for each in self._nodes if each.attributes])
        return {"id": node.id, "key": self._pick(list(node.attributes), ["absent"])}

    def _words(self) -> str:
        return self._draw(TEXT if not self._careful and rarely(self._draw, 12) else WORDS)

    def _with_words(self) -> Node:
        return self._node([each for each in self._nodes if own_text(each).strip()])

    def _find(self, text: str) -> str:
        words = re.findall(r"\S+\s*", text) or ["no such words"]
        first = self._draw(st.integers(0, len(words) - 1))
        return "".join(words[first : first + self._draw(st.integers(1, 4))]).strip()

    def _replace_text(self) -> Fields:
        strings = list(strings_in(self._document.root, self._document.format))
        node = self._with_words()
        node_id, text = node.id, text_of(node)
        if strings and (not text or rarely(self._draw, 2)):
            string = self._draw(st.sampled_from(strings))
            node_id, text = string.node_id, string.text
        find = self._find(text)
        kept = [self._draw(st.sampled_from([word, self._words()])) for word in find.split(" ")]
        choices: list[Fields] = [{}, {}, {"all": True}, {"occurrence": 1}]
        which = self._draw(st.sampled_from(choices))
        return {"id": node_id, "find": find, "with": " ".join(kept).strip(), **which}

    def _formatting(self) -> list[tuple[Node, Node, Node]]:
        """List each node with words, a formatted child of it, and the element or mark on that."""
        found = []
        for node in self._nodes:
            if own_text(node).strip():
                for child in node.children:
                    found += [(node, child, mark) for mark in child.marks]
                    if child.id and text_of(child):
                        found.append((node, child, child))
        return found

    def _wrap_text(self) -> Fields:
        node, usual = self._with_words(), "bold" if self._document.format.has_marks else "em"
        types = sorted({usual, *(each.type for _, _, each in self._formatting())})
        find = self._find(text_of(node))
        return {"id": node.id, "find": find, "type": self._draw(st.sampled_from(types))}

    def _unwrap_text(self) -> Fields:
        node, child, wrapper = self._pick(self._formatting(), [(self._nodes[0],) * 3])
        return {"id": node.id, "find": self._find(text_of(child)), "type": wrapper.type}
