import json
import pickle
import re
import subprocess
import sys
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from barkup.errors import BarkupError
from barkup.formats import Grammar, load, loads
from barkup.formats.files import shipped
from barkup.grammar.content import BadExpression, Content
from barkup.patch.policy import Policy

KIT = Grammar.load("tiptap-starter-kit")
NOTES = load(shipped("corpus") / "documents" / "meeting-notes.tiptap.json", KIT)
LETTERS = {letter: [letter] for letter in "abc"}


def first(kind):
    return next(node.id for node in NOTES if node.type == kind)


def first_in(kind):
    return NOTES.node(first(kind)).children[0].id


def wrap(node_id, find, kind, **attributes):
    return {"op": "wrap-text", "id": node_id, "find": find, "type": kind, "attributes": attributes}


def level(value, key="level"):
    return {"op": "set-attribute", "id": first("heading"), "key": key, "value": value}


@pytest.mark.parametrize("name", ["tiptap", "starter-kit", "StarterKit"])
def test_the_shipped_grammar_has_short_names(name):
    assert Grammar.load(name).to_dict() == KIT.to_dict()


def test_a_grammar_survives_pickling_and_to_dict():
    for copy in (pickle.loads(pickle.dumps(KIT)), Grammar.from_dict(KIT.to_dict())):
        assert (copy.format_name, copy.describe(True)) == ("prosemirror", KIT.describe(True))


def test_an_ordinary_grammar_imports_neither_this_nor_lxml():
    code = "import sys, barkup.formats as f; f.Grammar.load('page'); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert "barkup.formats.grammars" in modules
    assert not re.search("prosemirror|lxml|xmlschema", modules)


@pytest.mark.parametrize(
    ("operation", "reason", "where", "words"),
    [
        (
            {"op": "insert", "node": {"type": "bulletList"}, "after": first("heading")},
            *("too-few-children", "doc > bulletList", 'expected "listItem"'),
        ),
        (
            {"op": "remove", "id": first_in("blockquote")},
            *("too-few-children", "doc > blockquote", '"block" (paragraph, heading'),
        ),
        (
            {"op": "move", "id": first("heading"), "parentId": first("bulletList")},
            *("invalid-child", "doc > bulletList", 'expected "listItem"'),
        ),
        (
            {"op": "move", "id": first("heading"), "before": first_in("listItem")},
            *("wrong-order", "doc > bulletList > listItem", 'expected "paragraph"'),
        ),
        (
            wrap(first("codeBlock"), "retries", "bold"),
            *("mark-not-allowed", "doc > codeBlock", "takes no marks"),
        ),
        (
            wrap(first("paragraph"), "When:", "code"),
            *("conflicting-marks", "doc > paragraph", '"bold" and "code"'),
        ),
        (wrap(first("heading"), "team", "strong"), "unknown-mark", "doc > heading", '"strong"'),
        (
            wrap(first("heading"), "team", "link", url="/"),
            *("unknown-attribute", "doc > heading", '"url"'),
        ),
        (level(7), "schema-violation", "doc > heading", "7 is not one of"),
        (level("2"), "wrong-type", "doc > heading", "must be a number"),
        (level(None), "wrong-type", "doc > heading", "must be a number"),
        (level(2, "levle"), "unknown-attribute", "doc > heading", '"levle"'),
    ],
)
def test_an_issue_says_where_why_and_what_was_expected(operation, reason, where, words):
    harmless = {"op": "set-attribute", "id": first("codeBlock"), "key": "language", "value": None}
    (issue,) = NOTES.apply([operation, harmless]).issues
    assert (issue.reason, issue.path, issue.caused_by) == (reason, where, 0)
    assert words in issue.message


def test_an_old_fault_is_tolerated_and_hides_no_new_one():
    words = {"type": "text", "text": "one two", "marks": [{"type": "highlight"}]}
    block = {"type": "paragraph", "attrs": {"id": "p"}, "content": [words]}
    before = loads(json.dumps({"type": "doc", "content": [{"type": "listItem"}, block]}), KIT)
    policy = Policy(tolerate_existing=True)
    assert before.apply([wrap("p", "one", "bold")], policy=policy).ok
    stray = {"op": "insert", "node": {"type": "hardBreak"}, "after": "p"}
    (issue,) = before.apply([stray], policy=policy).issues
    assert "hardBreak" in issue.message


def test_a_required_attribute_and_a_count_are_enforced():
    image = {"attributes": {"src": {"required": True}, "alt": {"default": ""}}}
    grammar = Grammar.from_dict({"nodes": {"doc": {"content": "image{1,2}"}, "image": image}})
    images = [{"type": "image", "attrs": attrs} for attrs in ({"src": 1}, {}, {"src": None})]
    issues = loads(json.dumps({"type": "doc", "content": images}), grammar).check()
    assert [issue.reason for issue in issues] == ["too-many-children", "missing-attribute"]


def test_the_description_can_leave_the_rules_out():
    shown, hidden = KIT.describe(True), KIT.describe(False)
    for rule in ("listItem: paragraph block*", "[1,2,3,4,5,6]"):
        assert rule in shown
        assert rule not in hidden
    for fact in ("level: number = 1", "without marks", "link(href: string"):
        assert fact in shown
        assert fact in hidden


@pytest.mark.parametrize(
    ("doc", "marks", "words"),
    [
        ({"content": "paragrph+"}, {}, 'Did you mean "paragraph"'),
        ({"content": "(paragraph"}, {}, 'Expected ")"'),
        ({"content": "paragraph)"}, {}, "Expected the end"),
        ({"content": "paragraph |"}, {}, "Expected a type"),
        ({"content": "paragraph{2,1}"}, {}, "No count"),
        ({"content": "paragraph{x}"}, {}, "Expected a number"),
        ({"content": "paragraph text"}, {}, "mixes inline and block"),
        ({"content": ["paragraph"]}, {}, "must be a string"),
        ({"children": ["paragraph"]}, {}, "but not both"),
        ({"marks": "bolt"}, {"bold": {}}, 'Did you mean "bold"'),
        ({}, {"bold": {"excludes": "code"}}, "marks.bold.excludes"),
        ({}, {"paragraph": {}}, "both a node and a mark"),
        ({"attributes": {"a": {"required": True, "default": 1}}}, {}, "but not both"),
    ],
)
def test_a_bad_grammar_is_refused_with_its_cause(doc, marks, words):
    with pytest.raises(BarkupError, match=re.escape(words)):
        Grammar.from_dict({"nodes": {"doc": doc, "paragraph": {}}, "marks": marks})


@pytest.mark.parametrize(
    "expression",
    ["a{999999999}", "a{" + "9" * 5000 + "}", "a{0}{99}{99}{99}", "(" * 5000, "a" + "*" * 5000],
    ids=["range", "digits", "product", "brackets", "stars"],
)
def test_compiling_is_bounded(expression):
    with pytest.raises(BadExpression, match=r"limit|over 1,000 parts"):
        Content(expression, LETTERS)


def test_an_expression_with_no_small_deterministic_automaton_is_matched():
    content = Content("(a | b)* a (a | b){60}", LETTERS)
    assert not any(content.mismatches("ab" * 500 + "a"))
    assert any(content.mismatches("ab" * 500))


repeats = st.sampled_from(["", "*", "+", "?", "{2}", "{0}", "{0,}", "{2,}", "{0,2}", "{1,3}"])
expressions = st.recursive(
    st.sampled_from("abc"),
    lambda inner: st.builds("({}{}{}){}".format, inner, st.sampled_from(" |"), inner, repeats),
    max_leaves=5,
)


@given(expressions)
def test_an_expression_matches_what_the_same_regular_expression_does(expression):
    content, pattern = Content(expression, LETTERS), re.compile(expression.replace(" ", ""))
    for letters in ("".join(each) for size in range(5) for each in product("abc", repeat=size)):
        assert any(content.mismatches(letters)) != bool(pattern.fullmatch(letters))
