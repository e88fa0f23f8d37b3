"""The draft's shortcuts for many operations in one place must not show in the result."""

import json
import random

import pytest

import barkup
from barkup.patch.draft import working_tree

BOLD = {"type": "bold"}


def paragraph(format):
    words = [f"w{n}x " for n in range(60)]
    if format == "prosemirror":
        runs = [
            {"type": "text", "text": word} | ({"marks": [BOLD]} if n % 3 == 1 else {})
            for n, word in enumerate(words)
        ]
        return json.dumps({"type": "doc", "content": [{"type": "paragraph", "content": runs}]})
    styles = ["{} ", "<b>{}</b> ", "{}<!-- c --> ", "<i>{}</i><br/>", "{}&#32;"]
    if format == "markdown":
        styles = ["{} ", "**{}** ", "{}\n", "[{}](u) ", "{} &amp; "]
    text = "".join(styles[n % 5].format(word.strip()) for n, word in enumerate(words))
    return f"{text}end\n" if format == "markdown" else f"<div><p>{text}end</p></div>"


def random_operation(dice, node_id, format):
    n = dice.randrange(59)
    find = dice.choice([f"w{n}x", f"w{n}x w{n + 1}x", f"{n}x", f"w{n}x\n", f"w{n}x  w{n + 1}x"])
    if dice.random() < 0.2:
        style = {"prosemirror": "italic", "markdown": "em"}.get(format, "em")
        return {"op": "wrap-text", "id": node_id, "find": find, "type": style}
    if dice.random() < 0.3:
        style = {"prosemirror": "bold", "markdown": "strong"}.get(format, "b")
        return {"op": "unwrap-text", "id": node_id, "find": find, "type": style}
    words = dice.choice(["", "new", f"{find} more", f"more {find}", f"{find}y", "(rest unchanged)"])
    every = {"all": True} if dice.random() < 0.3 else {}
    return {"op": "replace-text", "id": node_id, "find": find, "with": words} | every


def report(result):
    if not result.ok:
        return result.issues
    return barkup.dumps(result.document), result.changes, result.warnings, result.inverse


@pytest.mark.parametrize("format", ["html", "xml", "markdown", "prosemirror"])
def test_reading_part_of_a_long_paragraph_gives_what_reading_all_of_it_does(format, monkeypatch):
    document, dice = barkup.loads(paragraph(format), format=format), random.Random(0)
    node_id = next(node.id for node in document if node.type in ("p", "paragraph"))
    patch, accepted = [], set()
    for _ in range(80):
        longer = [*patch[-6:], random_operation(dice, node_id, format)]
        results = []
        for wide in (2, 10**6):
            monkeypatch.setattr(working_tree, "WIDE", wide)
            results.append(barkup.apply_reply(document, json.dumps(longer)))
        assert report(results[0]) == report(results[1]), longer
        if results[0].ok:
            patch = longer
            accepted.add(patch[-1]["op"])
    assert accepted == {"replace-text", "wrap-text", "unwrap-text"}


def test_attributes_that_were_just_set_are_seen_by_every_later_operation():
    document = barkup.loads('<d><p id="a" k="0" z="1"/><q id="b"/></d>')

    def put(key, value):
        return {"op": "set-attribute", "id": "a", "key": key, "value": value}

    patch = [
        put("k", "1"),
        {"op": "copy", "id": "a", "after": "b"},
        put("k", "2"),
        {"op": "move", "id": "a", "parentId": "b"},
        {"op": "remove-attribute", "id": "a", "key": "z"},
        {"op": "set-type", "id": "a", "type": "r"},
        put("k", "3"),
    ]
    result = document.apply(patch)
    expected = '<d><q id="b"><r id="a" k="3"/></q><p id="a-2" k="1" z="1"/></d>'
    assert barkup.dumps(result.document) == expected
    assert [each.before for each in result.changes if each.key == "k"] == ["0", "1", "2"]
    assert document.node("a").attributes == {"id": "a", "k": "0", "z": "1"}
