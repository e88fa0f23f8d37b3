"""A second applier for documents with text. It sees only letters, each with the tags around it."""

import html
import re


def read(tree):
    """The letters, and for each id: where its letters start and end, and the tags around it."""
    letters, spans = [], {}

    def visit(node, above):
        tags, start = [*above, *(mark["type"] for mark in node.get("marks", ()))], len(letters)
        if node["type"] in ("#text", "#entity"):
            letters.extend((each, tags) for each in node["text"])
        for child in node.get("children", ()):
            visit(child, [*tags, node["type"]])
        spans[node.get("id")] = start, len(letters), above, node["type"]

    visit(tree, [])
    return letters, spans


def from_markup(markup, above):
    tags, letters = list(above), []
    for end, name, text in re.findall(r'<(/?)([^\s>]+)(?:[^<>"]|"[^"]*")*>|([^<]+)', markup):
        tags = tags if text else tags[:-1] if end else [*tags, name]
        letters += [(each, tags) for each in html.unescape(text)]
    return letters


def from_node(node, above):
    tags = [*above, node["type"]]
    inside = [each for child in node.get("children", ()) for each in from_node(child, tags)]
    return [(each, tags) for each in node.get("text", "")] + inside


def placement(op, spans):
    if "parentId" in op:
        _, end, above, name = spans[op["parentId"]]
        return end, [*above, name]
    start, end, above, _ = spans[op.get("before") or op["after"]]
    return (start if "before" in op else end), above


def apply(tree, op):
    """The letters after an operation that works. New words whose tags are open have None."""
    letters, spans = read(tree)
    name = op["op"]
    if name == "insert":
        at, above = placement(op, spans)
        new = from_node(op["node"], above) if "node" in op else from_markup(op["content"], above)
        return letters[:at] + new + letters[at:]
    start, _, above, _ = spans[op["id"]]
    end = spans[op.get("through", op["id"])][1]
    inside, depth = letters[start:end], len(above)
    if name in ("move", "copy"):
        at, tags = placement(op, spans)
        new = [(each, [*tags, *old[depth:]]) for each, old in inside]
        rest = letters if name == "copy" else letters[:start] + [None] * len(new) + letters[end:]
        return list(filter(None, rest[:at] + new + rest[at:]))
    if name == "remove":
        inside = []
    elif name == "set-type":
        inside = [(each, [*above, op["type"], *old[depth + 1 :]]) for each, old in inside]
    elif name == "set-text":
        inside = [(each, None) for each in op["text"]]
    elif name == "replace-node":
        inside = from_markup(op["with"], above)
    elif "find" in op:
        inside = on_words(inside, op)
    return letters[:start] + inside + letters[end:]


def on_words(letters, op):
    text = "".join(each for each, _ in letters)
    found = [each.span() for each in re.finditer(re.escape(op["find"]), text)]
    if op["op"] == "unwrap-text":
        found = [n for n in found if any(op["type"] in tags for _, tags in letters[slice(*n)])]
    for start, end in reversed(found if op.get("all") else found[:1]):
        old = letters[start:end]
        if op["op"] == "wrap-text":
            new = [(each, [*tags, op["type"]]) for each, tags in old]
        elif op["op"] == "unwrap-text":
            new = [(each, [tag for tag in tags if tag != op["type"]]) for each, tags in old]
        else:
            new = old if op["with"] == op["find"] else [(each, None) for each in op["with"]]
        letters = letters[:start] + new + letters[end:]
    return letters
