"""Reads and checks a ProseMirror grammar, whose keys are those of ProseMirror's own schemas."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from barkup.errors import grammar_error
from barkup.grammar.content import BadExpression, Content
from barkup.grammar.declarations import (
    Attribute,
    NodeType,
    check_keys,
    known_types,
    read_attribute,
)
from barkup.text.wording import quote, suggest

_GRAMMAR_KEYS = {"nodes": dict, "marks": dict, "roots": list, "$schema": str}
_SHARED_KEYS = {"label": str, "group": str, "attributes": dict}
_NODE_KEYS = {**_SHARED_KEYS, "content": str, "inline": bool, "marks": str}
_MARK_KEYS = {**_SHARED_KEYS, "excludes": str}
_ATTRIBUTE_KEYS = {"type": str, "required": bool, "readOnly": bool, "schema": None, "default": None}

Spec = dict[str, Any]
Specs = Mapping[str, Spec]


class ProseMirrorRules(NamedTuple):
    """Everything that a ProseMirror grammar declares."""

    types: dict[str, NodeType]
    roots: list[str]
    content: dict[str, Content]
    groups: dict[str, list[str]]
    """For each group of nodes, the types in it."""
    marks: dict[str, NodeType]
    allowed_marks: dict[str, list[str]]
    """For each type, the marks that its children may have."""
    excluded: dict[str, list[str]]
    """For each mark, the marks that cannot be on the same words."""
    defaults: dict[str, dict[str, object]]
    """For each type and mark, what the editor fills in for its optional attributes."""


def declared(data: Spec) -> ProseMirrorRules:
    """Read a grammar's data, or raise an error that names the place of the fault."""
    nodes, marks = _specs(data)
    elements = {name: spec for name, spec in nodes.items() if name != "text"}
    inline = {"text", *(name for name, spec in nodes.items() if spec.get("inline"))}
    content = {name: _content(name, nodes, inline) for name in elements}
    roots = data.get("roots", ["doc" if "doc" in elements else next(iter(elements))])
    if not roots:
        raise grammar_error("roots", "With no root type, no document could be valid.")
    # By default, a node with inline content allows all marks, which "_" means, and others none.
    allowed = {
        name: _marks(spec.get("marks", "_" if inline & {*content[name].types} else ""), marks, name)
        for name, spec in elements.items()
    }
    return ProseMirrorRules(
        {name: _node_type(name, spec, content[name]) for name, spec in elements.items()},
        known_types(roots, elements, "roots"),
        content,
        _groups(nodes),
        {name: NodeType((), _attributes(spec, f"marks.{name}")) for name, spec in marks.items()},
        allowed,
        {name: _marks(spec.get("excludes", name), marks, name) for name, spec in marks.items()},
        {name: _defaults(spec) for name, spec in {**elements, **marks}.items()},
    )


def _specs(data: Spec) -> tuple[Specs, Specs]:
    """Check the keys and names of a grammar, and give its tables of nodes and of marks."""
    check_keys(data, _GRAMMAR_KEYS, "top level")
    nodes, marks = dict(data.get("nodes", {})), data.get("marks", {})
    if not nodes.keys() - {"text"}:
        raise grammar_error("top level", 'It needs "nodes", with at least one type besides "text".')
    nodes.setdefault("text", {"group": "inline"})
    for table, specs, keys in (("nodes", nodes, _NODE_KEYS), ("marks", marks, _MARK_KEYS)):
        for name, spec in specs.items():
            if name in ("", "*") or name.startswith("#") or not name.isprintable():
                raise grammar_error(table, f"{quote(name)} cannot name a type.")
            if table == "marks" and name in nodes:
                raise grammar_error(table, f"{quote(name)} cannot be both a node and a mark.")
            if isinstance(spec, dict) and "children" in spec:
                message = 'A grammar has "children", or ProseMirror\'s "content", but not both.'
                raise grammar_error(f"{table}.{name}", message)
            check_keys(spec, keys, f"{table}.{name}")
    check_keys(nodes["text"], {"label": str, "group": str, "inline": bool}, "nodes.text")
    return nodes, marks


def _groups(specs: Specs) -> dict[str, list[str]]:
    groups: dict[str, list[str]] = {}
    for name, spec in specs.items():
        for group in spec.get("group", "").split():
            groups.setdefault(group, []).append(name)
    return groups


def _meanings(specs: Specs) -> dict[str, list[str]]:
    """Give the types that each name in an expression means, be it a type or a group."""
    return _groups(specs) | {name: [name] for name in specs}


def _content(name: str, nodes: Specs, inline: set[str]) -> Content:
    place = f"nodes.{name}.content"
    try:
        content = Content(nodes[name].get("content", ""), _meanings(nodes))
    except BadExpression as error:
        raise grammar_error(place, str(error)) from None
    if len({kind in inline for kind in content.types}) > 1:
        raise grammar_error(place, "It mixes inline and block content.")
    return content


def _marks(names: str, marks: Specs, owner: str) -> list[str]:
    """List the marks that a string of names and groups means."""
    meanings = _meanings(marks) | {"_": list(marks)}
    for name in names.split():
        if name not in meanings:
            place = f"marks.{owner}.excludes" if owner in marks else f"nodes.{owner}.marks"
            raise grammar_error(place, f"There is no mark {quote(name)}. {suggest(name, meanings)}")
    return list(dict.fromkeys(mark for name in names.split() for mark in meanings[name]))


def _node_type(name: str, spec: Spec, content: Content) -> NodeType:
    return NodeType(
        [kind for kind in content.types if kind != "text"],
        _attributes(spec, f"nodes.{name}"),
        label=spec.get("label"),
    )


def _attributes(spec: Spec, owner: str) -> dict[str, Attribute]:
    attributes = {}
    for key, data in spec.get("attributes", {}).items():
        place = f"{owner}.attributes.{key}"
        check_keys(data, _ATTRIBUTE_KEYS, place)
        if data.get("required") and "default" in data:
            raise grammar_error(place, 'It is "required" or has a "default", but not both.')
        rule = {"type": "json"} | {name: data[name] for name in data if name != "default"}
        attributes[key] = read_attribute(rule, (), place)
    return attributes


def _defaults(spec: Spec) -> dict[str, object]:
    """Give each optional attribute's default. A missing one is null, which TOML cannot say."""
    attributes = spec.get("attributes", {}).items()
    return {key: rule.get("default") for key, rule in attributes if not rule.get("required")}
