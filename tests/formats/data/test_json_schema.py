"""A JSON Schema as the grammar of any JSON or YAML."""

import json
import pickle
from typing import Literal

import pytest
from pydantic import BaseModel, ConfigDict, Field

import barkup
from tests.formats.data import kit
from tests.formats.data.kit import op, put


class Cat(BaseModel):
    kind: Literal["cat"]
    lives: int = Field(le=9)


class Dog(BaseModel):
    model_config = ConfigDict(extra="forbid")
    kind: Literal["dog"]
    title: str
    price: float = Field(0, multiple_of=0.01)


class Home(BaseModel):
    pets: list[Cat | Dog] = Field(min_length=1)
    guard: Dog | None = None
    tags: list[Literal["red", "blue"]] = []


HOME = barkup.Grammar.from_dict(Home)
TEXT = """{"pets": [{"kind": "cat", "lives": 3}, {"kind": "dog", "title": "R", "price": 19.990}],
 "tags": ["red"]}"""


@pytest.mark.parametrize("format", ["json", "yaml"])
@pytest.mark.parametrize(
    ("operation", "path", "key", "reason", "hint"),
    [
        (put("/pets/0", "lives", 10), "/pets/0", "lives", "schema-violation", "value is 9"),
        (put("/pets/0", "lives", "4"), "/pets/0", "lives", "wrong-type", "4, without quotes"),
        (put("/pets/1", "titel", "x"), "/pets/1", "titel", "unknown-attribute", 'mean "title"'),
        (put("/pets/1", "kind", "dgo"), "/pets/1", "kind", "schema-violation", 'mean "dog"'),
        (put("/tags/0", "value", "bleu"), "/tags/0", "value", "schema-violation", 'mean "blue"'),
        (put("/", "guard", 3), "/", "guard", "wrong-type", "object or null"),
        (op("remove", "/pets"), "/", "pets", "missing-attribute", "of type array"),
        (put("/", "pets", []), "/pets", None, "too-few-children", ""),
    ],
)
def test_an_error_is_an_issue_on_its_node(format, operation, path, key, reason, hint):
    document = barkup.loads(TEXT, HOME, format=format)
    (issue,) = kit.applied(document, [operation]).issues
    assert (issue.node_id, issue.attribute) == (kit.at(document, path), key)
    assert (issue.reason, issue.caused_by) == (reason, 0)
    assert hint in (issue.hint or "")


def test_a_fault_inside_a_new_value_is_laid_to_its_operation():
    patch = put("/pets/0", "lives", 1), put("/", "guard", {"kind": "dog"}), put("/", "more", 1)
    issue = kit.refusal(TEXT, *patch, format=None, grammar=HOME)
    assert (issue.path, issue.attribute, issue.caused_by) == ("object > object(guard)", "title", 1)


def test_old_faults_can_be_tolerated_and_new_ones_not():
    document = barkup.loads(TEXT.replace("3", "30"), HOME)
    policy = barkup.Policy(tolerate_existing=True)
    assert [issue.attribute for issue in document.check()] == ["lives"]
    assert kit.applied(document, [put("/pets/1", "price", 0.07)], policy).ok
    assert not kit.applied(document, [put("/pets/0", "lives", 40)], policy).ok


def test_it_judges_yaml_with_its_merges_and_each_document_alone():
    grammar = barkup.Grammar.from_dict({"properties": {"b": {"required": ["n"]}}})
    document = barkup.loads("a: &a {n: 1}\nb: {<<: *a}\n---\nb: {}\n", grammar)
    assert [issue.node_id for issue in document.check()] == [kit.at(document, "/1/b")]


@pytest.mark.parametrize(
    ("name", "text"), [("a.json", '{"required": ["n"]}'), ("a.YML", "required: [n]")]
)
def test_it_loads_from_a_file_and_survives_being_stored(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    grammar = barkup.Grammar.load(tmp_path / name)
    for each in grammar, pickle.loads(pickle.dumps(grammar)), grammar.from_dict(grammar.to_dict()):
        assert barkup.loads("{}", each).check()[0].reason == "missing-attribute"


def test_a_reference_to_another_file_is_not_followed(tmp_path):
    (tmp_path / "other.json").write_text("{}")
    with pytest.raises(barkup.BarkupError, match="No other file is read"):
        barkup.Grammar.from_dict({"$ref": (tmp_path / "other.json").as_uri()})


def test_a_broken_schema_is_refused_with_the_place():
    with pytest.raises(barkup.BarkupError, match="properties/a/type"):
        barkup.Grammar.from_dict({"properties": {"a": {"type": "strin"}}})


def test_the_prompt_has_the_schema_and_may_leave_out_its_rules():
    document = barkup.loads(TEXT, HOME)
    assert '"maximum":9' in barkup.system_prompt(document)
    bare = barkup.system_prompt(document, show_rules=False)
    assert '"title":{"type":"string"}' in bare and "maximum" not in bare


def test_it_judges_an_editors_json_too():
    text = {"type": "doc", "content": [{"type": "heading", "attrs": {"level": 9}}]}
    level = {"properties": {"attrs": {"properties": {"level": {"maximum": 6}}}}}
    grammar = barkup.Grammar.from_dict({"properties": {"content": {"items": level}}})
    (issue,) = barkup.loads(json.dumps(text), grammar).check()
    assert (issue.path, issue.attribute) == ("doc > heading", "level")


def test_data_that_looks_like_a_tree_is_data_under_a_schema():
    grammar = barkup.Grammar.from_dict({"type": "object"})
    document = barkup.Document.from_dict({"type": "user", "id": "u"}, grammar)
    assert document.apply([put("u", "age", 3)]).document.to_dict() == (
        {"type": "user", "id": "u", "age": 3}
    )
