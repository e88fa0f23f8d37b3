import hashlib
import re
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from barkup.document.document import Document
from barkup.editing.conversation import Conversation
from barkup.errors import BarkupError
from barkup.formats import Grammar
from barkup.seeding.cases import read_cases, seed, write_cases
from barkup.seeding.generate import generate_tasks
from barkup.seeding.grading import differences

KINDS = ["set-attribute", "set-name", "remove", "insert", "move"]


def grammar_of(**nodes):
    return Grammar.from_dict({"nodes": nodes, "roots": [next(iter(nodes))]})


def with_required(**rule):
    item = {"attributes": {"value": {"required": True, **rule}}}
    return grammar_of(list={"children": ["item"]}, item=item)


def leaves(value):
    if isinstance(value, dict | list):
        items = value.values() if isinstance(value, dict) else value
        return [leaf for item in items for leaf in leaves(item)]
    return [value]


@pytest.mark.parametrize("name", ["page", "course"])
def test_requests_are_complete_and_their_nodes_in_focus(name):
    tasks = generate_tasks(Grammar.load(name), count=40, sizes=(15, 50), seed=3)
    assert [task.edit for task in tasks] == KINDS * 8
    for task in tasks:
        assert 15 <= len(task.document) <= 50
        assert not task.document.check()
        assert differences(task, task.document)
        assert set(re.findall(r'"(n\d+)"', task.instruction)) == set(task.focus)
        for value in leaves({k: v for k, v in task.patch[0].items() if k != "op"}):
            assert str(value).lower() in task.instruction.lower()


@pytest.mark.parametrize("name", ["page", "course"])
def test_views_stay_small_on_large_trees(name):
    for task in generate_tasks(Grammar.load(name), count=5, sizes=(2000, 2500), seed=1):
        opening = Conversation(task.document, task.instruction, task.focus)
        assert len(opening.messages[1]["content"].partition("\n\n")[0]) < 1400


def test_a_seed_gives_the_same_bytes_in_every_process_and_release(course, matrices):
    def digest(number):
        tasks = generate_tasks(course, count=10, sizes=(10, 30), seed=number)
        rows = [(task.instruction, task.patch, task.document.to_dict()) for task in tasks]
        return hashlib.sha256(repr(rows).encode()).hexdigest()[:16]

    assert digest(1) == "f7eeac2d99b4b451"
    assert digest(2) != digest(1)


@pytest.mark.parametrize(
    ("kind", "schema"),
    [
        ("string", {"pattern": r"^[A-Z]{3}-\d{4}(/(en|fr))?$"}),
        ("string", {"pattern": r"^#[0-9a-f]{6}$"}),
        ("string", {"pattern": r"^([^a-z\s])x\1$"}),
        ("string", {"pattern": "^[\u4e00-\u9fff]+$"}),
        ("string", {"minLength": 70, "maxLength": 72}),
        ("string", {"pattern": "^[a-z]+$", "minLength": 20}),
        ("string", {"const": "only"}),
        ("string", {"pattern": r"^(?=.*\d)(?=.*!).{9}$", "examples": ["abcdef1!x"]}),
        ("number", {"exclusiveMinimum": 0, "exclusiveMaximum": 0.01}),
        ("number", {"type": "integer", "maximum": -500}),
        ("number", {"multipleOf": 250, "minimum": 1}),
        ("number", {"multipleOf": 0.25, "minimum": 3, "maximum": 4}),
        ("number", {"not": {"enum": [1, 2, 3]}}),
        (
            "json",
            {"type": "array", "minItems": 3, "uniqueItems": True, "items": {"type": "integer"}},
        ),
        (
            "json",
            {"prefixItems": [{"const": 1}, {"type": "boolean"}], "items": False, "minItems": 2},
        ),
        ("json", {"oneOf": [{"type": "null"}, {"type": "object", "required": ["a"]}]}),
        (
            "json",
            {
                "$ref": "#/$defs/link",
                "$defs": {
                    "link": {
                        "type": "object",
                        "required": ["url"],
                        "properties": {
                            "url": {"pattern": "^https"},
                            "next": {"$ref": "#/$defs/link"},
                        },
                    }
                },
            },
        ),
    ],
)
def test_values_meet_their_schema(kind, schema):
    tasks = generate_tasks(
        with_required(type=kind, schema=schema), count=4, sizes=(6, 6), skipped=print
    )
    assert [(len(task.document), task.document.check()) for task in tasks] == [(6, ())] * 4


def test_required_references_find_their_targets():
    link = {"attributes": {"to": {"type": "string", "required": True, "ref": "anchor"}}}
    grammar = grammar_of(map={"children": ["link", "anchor"]}, link=link, anchor={})
    tasks = generate_tasks(grammar, count=10, sizes=(6, 12))
    assert not any(task.document.check() for task in tasks)
    assert any(node.type == "link" for task in tasks for node in task.document)


@st.composite
def grammars(draw):
    names = ["a", "b", "c", "d"]
    nodes = {}
    for name in names:
        children = draw(st.lists(st.sampled_from(names), unique=True))
        nodes[name] = {"children": children}
        if children:
            fewest = nodes[name]["minChildren"] = draw(st.integers(0, 2))
            if draw(st.booleans()):
                nodes[name]["maxChildren"] = fewest + draw(st.integers(0, 3))
        rule = draw(st.sampled_from([{}, {"ref": "d"}, {"ref": True}, {"readOnly": True}]))
        nodes[name]["attributes"] = {
            "x": {"type": "string", "required": draw(st.booleans()), **rule}
        }
    return grammar_of(**nodes)


@given(grammars())
def test_any_grammar_gives_valid_cases_or_says_why_not(matrices, grammar):
    try:
        tasks = generate_tasks(grammar, count=5, sizes=(4, 12), skipped=lambda reason: None)
    except BarkupError as error:
        assert "gives no valid tree of 4 to 12 nodes" in str(error)
    else:
        assert all(4 <= len(task.document) <= 12 and not task.document.check() for task in tasks)
        assert len(seed(tasks, matrices["published"]).cases) == 5


@pytest.mark.parametrize(
    ("grammar", "reason"),
    [
        (grammar_of(a={"children": ["a"], "minChildren": 1}), "without end"),
        (grammar_of(a={"children": ["b"], "minChildren": 30}, b={}), "smallest has 31 nodes"),
        (grammar_of(a={"children": ["b"], "maxChildren": 2}, b={}), "do not grow"),
        (with_required(type="number", schema={"minimum": 2, "maximum": 1}), '"value" of "item"'),
        (None, "needs a grammar"),
        (Grammar.load("tiptap"), "a document to start from"),
    ],
)
def test_a_grammar_that_cannot_be_satisfied_is_explained(grammar, reason):
    with pytest.raises(BarkupError, match=reason):
        generate_tasks(grammar, count=1, sizes=(5, 10))


def test_an_impossible_edit_is_an_error_unless_someone_listens():
    grammar = grammar_of(a={"children": ["b"], "minChildren": 3, "maxChildren": 3}, b={})
    with pytest.raises(BarkupError, match="No set-attribute task can be made"):
        generate_tasks(grammar, count=4, sizes=(4, 4))
    heard = []
    tasks = generate_tasks(grammar, count=4, sizes=(4, 4), skipped=heard.append)
    assert Counter(task.edit for task in tasks) == {"set-name": 2, "move": 2}
    assert [reason.split()[1] for reason in heard] == ["set-attribute", "remove", "insert"]


def test_tasks_on_one_document_do_not_repeat(page, tree):
    document = Document.from_dict(tree, page)
    tasks = generate_tasks(page, count=40, document=document, skipped=lambda reason: None)
    assert len({task.instruction for task in tasks}) == 40
    assert all(task.document.to_dict() == tree for task in tasks)


def test_a_tree_without_ids_keeps_its_handles_in_a_case(page, matrices):
    blocks = [{"children": [{"type": "image-atom"}], "type": "block"} for _ in range(4)]
    tree = {"children": [{"children": blocks, "type": "page"}], "type": "document"}
    tasks = generate_tasks(page, count=5, document=Document.from_dict(tree, page))
    text = write_cases(seed(tasks, matrices["published"]).cases)
    cases = read_cases(text.encode(), "cases", page)
    assert len(cases) == 5
    assert all(case.task.focus[0] in case.task.instruction for case in cases)


def test_a_document_that_breaks_its_grammar_is_refused(page):
    with pytest.raises(BarkupError, match="breaks its grammar"):
        generate_tasks(page, count=1, document=Document.from_dict({"type": "block"}, page))
