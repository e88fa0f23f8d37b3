"""Calls the task's function on a few cases. Each case is its arguments, then the right answer."""

import json
import sys
from pathlib import Path

from barkup_grader import call, check, erase_grader

GRAMMAR = {
    "nodes": {
        "page": {"children": ["block"]},
        "block": {"children": ["block"], "attributes": {"title": {"type": "string"}}},
    }
}


def block(node_id, *children, **fields):
    return {"type": "block", "id": node_id, **fields} | ({"children": children} if children else {})


def page(*children):
    return {"type": "page", "id": "top", "children": children}


def doc(*children):
    return {"Document": page(*children)}


def name(node_id, text):
    return [{"op": "set-name", "id": node_id, "name": text}]


A, B, C = block("a", name="Old"), block("b"), block("c")
DOC = doc(A, B, C)
REMOVE_B = [{"op": "remove", "id": "b"}]
NO_SUCH_NODE = [{"op": "remove", "id": "z"}]
NO_SUCH_KEY = [{"op": "set-attribute", "id": "a", "key": "colour", "value": "red"}]

CASES = {
    "accepts": [(DOC, REMOVE_B, True), (DOC, NO_SUCH_NODE, False), (DOC, NO_SUCH_KEY, False)],
    "patched": [(DOC, REMOVE_B, doc(A, C)), (DOC, NO_SUCH_NODE, DOC)],
    "rename": [
        (DOC, "a", "New", doc(block("a", name="New"), B, C)),
        (DOC, "c", "End", doc(A, B, block("c", name="End"))),
    ],
    "set_title": [
        (DOC, "b", "Hours", doc(A, block("b", attributes={"title": "Hours"}), C)),
        (DOC, "c", "Map", doc(A, B, block("c", attributes={"title": "Map"}))),
    ],
    "add_block": [
        (DOC, "top", "d", doc(A, B, C, block("d"))),
        (DOC, "b", "e", doc(A, block("b", block("e")), C)),
    ],
    "move_after": [(DOC, "a", "c", doc(B, C, A)), (DOC, "c", "a", doc(A, C, B))],
    "rejection_codes": [
        (DOC, NO_SUCH_NODE, ["invalid-patch"]),
        (DOC, NO_SUCH_KEY, ["unknown-attribute"]),
        (DOC, REMOVE_B, []),
    ],
    "undo_patch": [
        (DOC, name("a", "New"), DOC),
        (doc(block("k", name="Kept")), name("k", "Lost"), doc(block("k", name="Kept"))),
    ],
    "edit_from_chat": [
        (DOC, f"Here it is:\n```json\n{json.dumps(REMOVE_B)}\n```\nDone.", doc(A, C)),
        (DOC, "I would rather not.", None),
    ],
    "make_document": [(page(A), GRAMMAR, doc(A)), (page(B, C), GRAMMAR, doc(B, C))],
    "is_valid": [(DOC, True), (doc(block("a", attributes={"colour": "red"})), False)],
    "best_match": [(doc(A, block("b", name="Opening hours")), "hours", "b"), (DOC, "map", None)],
    "patch_between": [(DOC, doc(A, C), REMOVE_B), (DOC, DOC, [])],
    "parent_id": [(doc(block("b", C)), "c", "b"), (DOC, "top", None)],
    "count_nodes": [(B, 1), (page(A, block("b", C)), 4)],
    "tree_depth": [(B, 1), (page(A, block("b", C)), 3)],
    "repeated": [(["b", "a", "b", "c", "a", "b"], ["a", "b"]), (["x"], [])],
    "kebab": [("maxWidthPx", "max-width-px"), ("title", "title")],
    "shorten": [("Opening hours", 7, "Opening..."), ("Map", 3, "Map")],
}


def spelled(value):
    return json.dumps(value, sort_keys=True)


function = sys.argv[1].replace("-", "_")
cases = CASES[function]
driver = str(Path(__file__).with_name("driver.py"))
erase_grader("driver.py")

with check("answer"):
    answers = call(driver, "run", function, GRAMMAR, [case[:-1] for case in cases])
    for answer, (*_, right) in zip(answers, cases, strict=True):
        assert spelled(answer) == spelled(right), (
            f"AssertionError: {function} returned {spelled(answer)}, expected {spelled(right)}"
        )
