"""Finds what markup cannot hold, because it would read back as something else."""

import re
from collections.abc import Iterable, Iterator

from barkup.document.issues import Violation
from barkup.document.nodes import Node
from barkup.document.trees import Carried
from barkup.grammar.grammar import Grammar
from barkup.notation.values import ATTRIBUTE_NAME, camel, kebab, read_value, value_text
from barkup.text.values import FORBIDDEN, kind_of, same_value
from barkup.text.wording import listing, quote

_NAME = re.compile(ATTRIBUTE_NAME)


def losses(nodes: Iterable[Node], grammar: Grammar) -> Iterator[Violation]:
    """Say what would be lost if these nodes were saved as markup."""
    for node in nodes:
        if FORBIDDEN.search(f"{node.type} {node.name} {node.saved_id}"):
            yield _loss(node, None, "a type, name or id with NUL or a lone surrogate in it")
        if isinstance(node.source, Carried) and node.source.fields:
            fields = listing(map(quote, node.source.fields), "and")
            yield _loss(node, None, f"a node's own fields, such as {fields}")
        declared = grammar.attributes_of(node.type)
        for key, value in node.attributes.items():
            kind = declared[key].type if key in declared else "string"
            if key not in declared and not _can_be_named(key):
                yield _loss(node, key, f"an attribute called {quote(key)}")
            elif fault := _value_fault(value, kind):
                yield _loss(node, key, f"{fault} in the {kind} attribute {quote(key)}")


def _can_be_named(key: str) -> bool:
    """Tell whether an undeclared attribute's key reads back after it is written as `data-...`."""
    name = f"data-{kebab(key)}"
    return (
        name not in ("data-type", "data-name")
        and _NAME.fullmatch(name) is not None
        and FORBIDDEN.search(name) is None
        and camel(name.lower().removeprefix("data-")) == key
    )


def _value_fault(value: object, kind: str) -> str | None:
    text = value_text(value, kind)
    if FORBIDDEN.search(text):
        return "NUL or a lone surrogate"
    if not same_value(read_value(text, kind), value):
        return f"{kind_of(value)} ({quote(value)})"
    return None


def _loss(node: Node, key: str | None, what: str) -> Violation:
    hint = "Tree JSON can hold it."
    return Violation("unwritable", "not-markup", f"Markup cannot hold {what}.", node.id, key, hint)
