"""A second applier, as slow and plain as the dialect's own words. It shares no code with barkup."""

import copy
import json
import re
from html.parser import HTMLParser

import jsonschema
import regex

PLACEMENTS = {"before", "after", "parentId"}
FIELDS = {
    "set-attribute": {"id": str, "key": str, "value": object},
    "remove-attribute": {"id": str, "key": str},
    "set-name": {"id": str, "name": str},
    "remove": {"id": str},
    "insert": {},
    "move": {"id": str},
    "copy": {"id": str},
    "replace-node": {"id": str, "with": str},
    "replace-text": {"id": str, "find": str, "with": str},
}
OPTIONAL = dict.fromkeys(("remove", "move", "copy", "replace-node"), (("through", str),))
OPTIONAL["insert"] = (("node", dict), ("content", str))
OPTIONAL["set-attribute"] = (("at", str),)
OPTIONAL["replace-text"] = (("all", bool), ("occurrence", int))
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


def put(tree, new, op):
    if "parentId" in op:
        find(tree, op["parentId"]).setdefault("children", []).extend(new)
    else:
        siblings, place = place_of(tree, op["before"] if "before" in op else op["after"])
        place += "after" in op
        siblings[place:place] = new


def run_of(tree, op):
    siblings, first = place_of(tree, op["id"])
    others, last = place_of(tree, op.get("through", op["id"]))
    need(others is siblings and first <= last)
    return siblings, slice(first, last + 1)


def set_at(holder, steps, value):
    step, *rest = steps
    if isinstance(holder, list) and step == "-" and not rest:
        return holder.append(value)
    need(isinstance(holder, dict) or (isinstance(holder, list) and step.isdigit()))
    step = step if isinstance(holder, dict) else int(step)
    need(step in holder or not rest if isinstance(holder, dict) else step < len(holder))
    return set_at(holder[step], rest, value) if rest else holder.__setitem__(step, value)


def strings(holder):
    for key, value in holder.items() if isinstance(holder, dict) else enumerate(holder):
        if isinstance(value, str):
            yield holder, key
        elif isinstance(value, list | dict):
            yield from strings(value)


def matches(texts, op):
    """For each text, where the words that the operation means start."""
    single = not op.get("all") and "occurrence" not in op
    need(op["find"] and op.get("occurrence", 1) > 0 and not (op.get("all") and "occurrence" in op))
    found = []
    for number, text in enumerate(texts):
        edges = {0, *(each.end() for each in regex.finditer(r"\X", text))}
        for each in regex.finditer(regex.escape(op["find"]), text, overlapped=single):
            found += [(number, each.start())] * ({*each.span()} <= edges)
    found = found[op["occurrence"] - 1 :][:1] if "occurrence" in op else found
    need(len(found) == 1 if single else found)
    return found


def replace_in_strings(root, op):
    places = [place for node in nodes(root) for place in strings(node.get("attributes", {}))]
    for number, start in reversed(matches([holder[key] for holder, key in places], op)):
        holder, key = places[number]
        holder[key] = holder[key][:start] + op["with"] + holder[key][start + len(op["find"]) :]


def copied(originals, tree, grammar):
    new, names = copy.deepcopy(originals), {}
    used = {node["id"] for node in nodes(tree)} | tree.get("gone", set())
    for node in nodes({"id": "", "children": new}):
        free = (f"{node['id']}-{n}" for n in range(2, 100) if f"{node['id']}-{n}" not in used)
        names[node["id"]] = node["id"] = next(free)
        used.add(node["id"])
    for node in (each for root in new for each in nodes(root)):
        rules = grammar["nodes"].get(node["type"], {}).get("attributes", {})
        for key, value in node.get("attributes", {}).items():
            if rules.get(key, {}).get("ref") is not None and isinstance(value, str):
                node["attributes"][key] = names.get(value, value)
    return new


def from_markup(markup, grammar, olds):
    """Each tag has an id. It takes what it does not say from the old node of that id."""
    stack = [{"children": []}]

    def start(tag, pairs):
        given = dict(pairs)
        old = copy.deepcopy(olds.get(given.get("id"), {}))
        node = old | {"type": given.pop("data-type"), "id": given.pop("id"), "children": []}
        node |= {"name": given.pop("data-name")} if "data-name" in given else {}
        rules = grammar["nodes"].get(node["type"], {}).get("attributes", {})
        for name, text in given.items():
            key = re.sub("-([a-z])", lambda part: part[1].upper(), name[5:])
            plain = rules.get(key, {"type": "string"})["type"] == "string"
            node.setdefault("attributes", {})[key] = text if plain else json.loads(text)
        stack[-1]["children"].append(node)
        stack.append(node)

    def end(tag):
        node = stack.pop()
        node["children"] = node["children"] or olds.get(node["id"], {}).get("children", [])

    parser = HTMLParser()
    parser.handle_starttag, parser.handle_endtag = start, end
    parser.handle_data = lambda text: need(not text.strip())
    parser.feed(markup)
    parser.close()
    return stack[0]["children"]


def check_shape(node):
    need(isinstance(node, dict) and node.get("type") and node.get("id") != "")
    need(all(key in NODE and isinstance(value, NODE[key]) for key, value in node.items()))
    need(not node["type"].startswith("#"))
    for child in node.get("children", []):
        check_shape(child)


def apply_one(tree, op, fresh_id, grammar):
    need(isinstance(op, dict) and isinstance(op.get("op"), str) and op["op"] in FIELDS)
    fields = dict(FIELDS[op["op"]], op=str)
    fields |= {key: kind for key, kind in OPTIONAL.get(op["op"], ()) if key in op}
    if op["op"] in ("insert", "move", "copy"):
        need(len(PLACEMENTS & set(op)) == 1)
        fields |= dict.fromkeys(PLACEMENTS & set(op), str)
    need(set(op) == set(fields) and all(isinstance(op[key], fields[key]) for key in op))
    if op["op"] == "set-attribute" and op.get("at"):
        need(op["at"].startswith("/"))
        attributes = find(tree, op["id"]).get("attributes", {})
        set_at(attributes, [op["key"], *op["at"].split("/")[1:]], op["value"])
    elif op["op"] == "set-attribute":
        find(tree, op["id"]).setdefault("attributes", {})[op["key"]] = op["value"]
    elif op["op"] == "remove-attribute":
        need(op["key"] in find(tree, op["id"]).get("attributes", {}))
        del find(tree, op["id"])["attributes"][op["key"]]
    elif op["op"] == "set-name":
        find(tree, op["id"])["name"] = op["name"]
    elif op["op"] == "replace-text":
        replace_in_strings(find(tree, op["id"]), op)
    elif op["op"] == "insert" and "content" in op:
        need("node" not in op and op["content"].strip())
        put(tree, from_markup(op["content"], grammar, {}), op)
    elif op["op"] == "insert":
        check_shape(op.get("node"))
        for node in nodes(op["node"]):
            node.setdefault("id", fresh_id)
        put(tree, [op["node"]], op)
    elif op["op"] == "replace-node" and op["id"] == op.get("through", op["id"]) == tree["id"]:
        new = from_markup(op["with"], grammar, {node["id"]: node for node in nodes(tree)})
        need(len(new) == 1)
        tree.update(new[0])
    else:
        siblings, run = run_of(tree, op)
        olds = siblings[run]
        if op["op"] == "copy":
            return put(tree, copied(olds, tree, grammar), op)
        by_id = {node["id"]: node for old in olds for node in nodes(old)}
        siblings[run] = from_markup(op["with"], grammar, by_id) if "with" in op else []
        if op["op"] == "move":
            put(tree, olds, op)
    ids = [node["id"] for node in nodes(tree)]
    return need(len(set(ids)) == len(ids))


def apply(tree, patch, fresh_ids, grammar):
    """The patched tree, or the index of the first operation that fails."""
    tree = copy.deepcopy(tree)
    for index, op in enumerate(patch):
        try:
            tree["gone"] = tree.get("gone", set()) | {node["id"] for node in nodes(tree)}
            apply_one(tree, copy.deepcopy(op), fresh_ids.get(index, f"fresh {index}"), grammar)
        except Failed:
            return index
    tree.pop("gone", None)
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
