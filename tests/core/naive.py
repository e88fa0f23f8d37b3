"""A second applier, as slow and plain as the dialect's own words. It shares no code with barkup."""

import copy
import re

import jsonschema

PLACEMENTS = {"before", "after", "parentId"}
FIELDS = {
    "set-attribute": {"id": str, "key": str, "value": object},
    "remove-attribute": {"id": str, "key": str},
    "set-name": {"id": str, "name": str},
    "remove": {"id": str},
    "insert": {"node": dict},
    "move": {"id": str},
}
NODE = {"type": str, "id": str, "name": str, "attributes": dict, "children": list}


class Failed(Exception):
    pass


def need(condition):
    if not condition:
        raise Failed


def nodes(tree):
    yield tree
    for child in tree.get("children", []):
        yield from nodes(child)


def find(tree, node_id):
    found = [node for node in nodes(tree) if node["id"] == node_id]
    need(found)
    return found[0]


def place_of(tree, node_id):
    for node in nodes(tree):
        for place, child in enumerate(node.get("children", [])):
            if child["id"] == node_id:
                return node["children"], place
    raise Failed


def put(tree, node, op):
    if "parentId" in op:
        find(tree, op["parentId"]).setdefault("children", []).append(node)
    else:
        siblings, place = place_of(tree, op["before"] if "before" in op else op["after"])
        siblings.insert(place + ("after" in op), node)


def check_shape(node):
    need(isinstance(node, dict) and node.get("type") and node.get("id") != "")
    need(all(key in NODE and isinstance(value, NODE[key]) for key, value in node.items()))
    need(not node["type"].startswith("#"))
    for child in node.get("children", []):
        check_shape(child)


def apply_one(tree, op, fresh_id):
    need(isinstance(op, dict) and isinstance(op.get("op"), str) and op["op"] in FIELDS)
    fields = dict(FIELDS[op["op"]], op=str)
    if op["op"] in ("insert", "move"):
        need(len(PLACEMENTS & set(op)) == 1)
        fields |= dict.fromkeys(PLACEMENTS & set(op), str)
    need(set(op) == set(fields) and all(isinstance(op[key], fields[key]) for key in op))
    if op["op"] == "set-attribute":
        find(tree, op["id"]).setdefault("attributes", {})[op["key"]] = op["value"]
    elif op["op"] == "remove-attribute":
        need(op["key"] in find(tree, op["id"]).get("attributes", {}))
        del find(tree, op["id"])["attributes"][op["key"]]
    elif op["op"] == "set-name":
        find(tree, op["id"])["name"] = op["name"]
    elif op["op"] == "insert":
        check_shape(op["node"])
        for node in nodes(op["node"]):
            node.setdefault("id", fresh_id)
        put(tree, op["node"], op)
        ids = [node["id"] for node in nodes(tree)]
        need(len(set(ids)) == len(ids))
    else:
        siblings, place = place_of(tree, op["id"])
        node = siblings.pop(place)
        if op["op"] == "move":
            put(tree, node, op)


def apply(tree, patch, fresh_ids):
    """The patched tree, or the index of the first operation that fails."""
    tree = copy.deepcopy(tree)
    for index, op in enumerate(patch):
        try:
            apply_one(tree, copy.deepcopy(op), fresh_ids.get(index, f"fresh {index}"))
        except Failed:
            return index
    for node in nodes(tree):
        for key in ("attributes", "children"):
            if not node.get(key):
                node.pop(key, None)
    return tree


def value_fault(value, rule, types):
    kinds = {"string": (str,), "number": (int, float), "boolean": (bool,), "json": (type(value),)}
    if type(value) not in kinds[rule["type"]]:
        return "invalid-attribute-value"
    if not jsonschema.Draft202012Validator(rule.get("schema", True)).is_valid(value):
        return "invalid-attribute-value"
    ref = rule.get("ref")
    if ref is not None and (
        value not in types or (ref not in (True, []) and types[value] not in ref)
    ):
        return "invalid-reference"
    return None


def node_faults(node, grammar, types):
    kind, given = grammar["nodes"][node["type"]], node.get("attributes", {})
    rules, children = kind.get("attributes", {}), node.get("children", [])
    for key, value in given.items():
        if key in rules:
            yield value_fault(value, rules[key], types)
        elif grammar.get("unknownAttributes") != "string":
            yield "unknown-attribute"
        elif key in ("type", "name", "id"):
            yield "reserved-attribute"
        elif not re.fullmatch("[a-z][a-zA-Z0-9]*", key):
            yield "unknown-attribute"
        else:
            yield value_fault(value, {"type": "string"}, types)
    yield from ("missing-attribute" for k in rules if rules[k].get("required") and k not in given)
    for child in children:
        if child["type"] in grammar["nodes"] and not {"*", child["type"]} & {*kind["children"]}:
            yield "invalid-child"
    if not kind.get("minChildren", 0) <= len(children) <= kind.get("maxChildren", len(children)):
        yield "invalid-child-count"


def faults(tree, grammar, before):
    """The code and node id of everything that is wrong, in document order."""
    types = {node["id"]: node["type"] for node in nodes(tree)}
    olds = {node["id"]: node for node in nodes(before)}
    found = []
    for node in nodes(tree):
        known = node["type"] in grammar["nodes"]
        codes = list(node_faults(node, grammar, types)) if known else ["unknown-type"]
        if old := olds.get(node["id"]):
            for key, rule in grammar["nodes"][old["type"]]["attributes"].items():
                was, now = (each.get("attributes", {}).get(key, ...) for each in (old, node))
                codes += ["read-only-attribute"] * (rule.get("readOnly", False) and was != now)
        found += [(code, node["id"]) for code in codes if code]
    return found
