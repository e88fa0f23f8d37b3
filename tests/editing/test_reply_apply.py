import json

import pytest

import barkup
from barkup import apply_reply
from barkup.document.document import Document
from barkup.editing.messages import Reply
from barkup.editing.reply import read_reply
from barkup.formats import Grammar, loads

ATTRIBUTES = {"title": {"type": "string"}, "data": {"type": "json"}}
GRAMMAR = {"nodes": {"box": {"children": ["box"], "attributes": ATTRIBUTES}}}
REMOVE = '[{"op":"remove","id":"1"}]'


@pytest.fixture
def doc():
    tree = {"type": "box", "id": "top", "children": [{"type": "box", "id": "1"}]}
    return Document.from_dict(tree, Grammar.from_dict(GRAMMAR))


def test_applies_and_carries_the_notes(doc):
    result = apply_reply(doc, Reply(f"```json\n{REMOVE}\n```"))
    assert result.document.to_dict() == {"type": "box", "id": "top"}
    assert result.notes == ("Took the patch from a code fence.",)


def test_the_appliers_rejection_carries_them_too(doc):
    result = apply_reply(doc, '{"op":"remove","id":2}')
    assert result.issues[0].reason == "unknown-id"
    assert "Read an integer id as a string." in result.notes


@pytest.mark.parametrize(
    ("reply", "options", "reason"),
    [
        (Reply(REMOVE, cut_off=True), {}, "cut-off"),
        (Reply(REMOVE), {"cut_off": True}, "cut-off"),
        (f"Sure: {REMOVE}", {"strict": True}, "no-patch"),
        ("NEED-INFO: Which box?", {}, "need-info"),
    ],
)
def test_an_unread_reply_is_a_rejection(doc, reply, options, reason):
    result = apply_reply(doc, reply, **options)
    assert not result.ok
    assert [issue.reason for issue in result.issues] == [reason]


@pytest.mark.parametrize(
    "attributes",
    [
        {"title": None, "data": None, "ofAnotherType": None},
        [{"key": key, "value": None, "valueJson": None} for key in ("title", "data")],
    ],
)
def test_a_null_attribute_is_absent_unless_it_can_be_a_value(doc, attributes):
    inner = {"type": "box", "id": "new", "attributes": attributes}
    insert = {"op": "insert", "after": "1", "node": {"type": "box", "children": [inner]}}
    tree = apply_reply(doc, json.dumps({"operations": [insert]})).document.to_dict()
    assert tree["children"][1]["children"][0]["attributes"] == {"data": None}


def test_without_a_grammar_null_is_a_value_in_a_tree_but_not_in_xml():
    node = {"type": "box", "id": "new", "attributes": {"title": None}}
    reply = json.dumps([{"op": "insert", "parentId": "r", "node": node}])
    tree = apply_reply(Document.from_dict({"type": "box", "id": "r"}), reply).document
    assert tree.node("new").attributes == {"title": None}
    xml = apply_reply(loads('<box id="r"/>'), reply).document
    assert xml.node("new").attributes == {"id": "new"}


def test_a_node_whose_type_is_no_string_is_an_issue(doc):
    node = {"type": ["box"], "attributes": {"title": None}}
    assert not apply_reply(doc, json.dumps([{"op": "insert", "after": "1", "node": node}])).ok


def test_the_known_shapes_of_reply(shared):
    known = json.loads((shared / "conformance/replies.json").read_text(encoding="utf-8"))
    doc = Document.from_dict(known["tree"], Grammar.from_dict(known["grammar"]))
    assert known["cases"]
    for case in known["cases"]:
        result = apply_reply(doc, case["reply"])
        # What a program is warned of is refused in a reply, but for the order, which is put right.
        is_damage = case.get("warns", False) and case["shape"] != "same after anchor twice"
        assert result.ok == (case["accept"] and not is_damage), case["shape"]
        assert not result.warnings, case["shape"]
        if case.get("warns"):
            assert doc.apply(case["operations"]).warnings, case["shape"]
        if result.ok:
            assert read_reply(case["reply"]).operations == case["operations"], case["shape"]


ABC = barkup.loads('<r><p id="a">A</p><p id="b">B</p></r>')
SET_A, SET_B = ({"op": "set-text", "id": each, "text": "X"} for each in "ab")
A, B = json.dumps([SET_A]), json.dumps([SET_B])


@pytest.mark.parametrize(
    "reply",
    [
        f"{A}{B}",
        f"Here:\n```json\n{A},\n{B}\n```",
        f"```json\n{A}\n```\n\n```json\n{B}\n```",
        json.dumps([json.dumps(SET_A), json.dumps(SET_B)]),
        json.dumps({"operations": [SET_A, json.dumps(SET_B)]}),
        json.dumps(
            [
                {"op": "insert", "content": "<p>X</p>", "before": "", "after": "b", "parentId": ""},
                {"op": "remove", "id": "b", "through": ""},
                SET_A,
            ]
        ),
    ],
)
def test_arrays_in_a_row_and_encoded_or_padded_operations_are_read(reply):
    assert barkup.dumps(apply_reply(ABC, reply).document).count("X") == 2


@pytest.mark.parametrize(
    "reply",
    [
        f"{A}\nOr:\n{B}",
        f"{A} // or\n{B}",
        f"{A}\n{json.dumps([SET_A, SET_B])}",
        f"{A}\n{A.replace('X', 'Y')}",
    ],
)
def test_rival_drafts_are_not_joined(reply):
    assert apply_reply(ABC, reply).issues[0].reason == "several-patches"


def test_a_repeated_array_is_applied_once():
    insert = json.dumps([{"op": "insert", "content": "<p>X</p>", "after": "a"}])
    assert barkup.dumps(apply_reply(ABC, f"{insert}\n{insert}").document).count("X") == 1


def test_a_second_array_that_is_cut_off_spoils_the_first():
    assert apply_reply(ABC, f"{A}\n{B[:-3]}").issues[0].reason == "cut-off"


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_a_block_is_read_with_any_line_end(line_end):
    reply = "<<<<<<< SEARCH\nOne.\n\nTwo.\n=======\nTwo.\n\nOne.\n>>>>>>> REPLACE\n"
    document = barkup.loads("One.\n\nTwo.\n", format="markdown")
    result = barkup.apply_reply(document, reply.replace("\n", line_end))
    assert barkup.dumps(result.document) == "Two.\n\nOne.\n"
