"""The outside vectors, through the library."""

import json

import pytest

import barkup


def rows(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


@pytest.fixture(scope="module")
def page():
    return barkup.Grammar.load("page")


def test_the_shipped_page_grammar_is_the_published_one(shared, page):
    assert page.to_dict() == json.loads((shared / "conformance/grammar.json").read_text())


def assert_verdict(document, patch, expected):
    result = document.apply(patch)
    assert result.ok == expected["ok"], result.issues
    if result.ok:
        assert result.document.to_dict() == expected["node"]
        assert result.document.apply(result.inverse).document.to_dict() == document.to_dict()
    elif "codes" in expected:
        assert sorted({issue.code for issue in result.issues}) == expected["codes"]
    else:
        first = result.issues[0]
        assert (first.code, first.op_index) == (expected["code"], expected.get("opIndex"))


def test_patch_vectors(shared, page):
    vectors = json.loads((shared / "conformance/patch-vectors.json").read_text())["vectors"]
    assert len(vectors) == 40
    for vector in vectors:
        document = barkup.Document.from_dict(vector["base"], page)
        assert_verdict(document, vector["patch"], vector["expected"])


def test_random_patches(shared, page):
    cases = rows(shared / "conformance/random-patches.jsonl")
    assert len(cases) == 400
    for case in cases:
        document = barkup.Document.from_dict(case["tree"], page)
        assert_verdict(document, case["patch"], case["expected"])


def without_ids_outside(known, tree):
    kept = {key: value for key, value in tree.items() if key != "id" or value in known}
    if "children" in tree:
        kept["children"] = [without_ids_outside(known, child) for child in tree["children"]]
    return kept


def test_edit_tasks_from_json_and_from_markup(shared, page):
    tasks = rows(shared / "conformance/edit-tasks.jsonl")
    assert len(tasks) == 80
    for task in tasks:
        for text in (json.dumps(task["tree"]), task["markup"]):
            document = barkup.loads(text, page)
            assert barkup.dumps(document) == text
            assert document.to_dict() == task["tree"]
            patched = document.apply(task["patch"]).document
            assert without_ids_outside(document, patched.to_dict()) == task["expected"]
            redone = document.apply(barkup.diff(document, patched)).document
            assert redone.to_dict() == patched.to_dict()
