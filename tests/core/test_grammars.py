import pytest

from barkup import BarkupError, Document, Grammar
from tests.core.samples import course, insert, move, node, put, reasons, remove, unset


def with_type(**declaration):
    return {"nodes": {"box": declaration}}


def with_value(**declaration):
    return with_type(attributes={"value": declaration})


def with_schema(schema):
    return with_value(type="json", schema=schema)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ([], "top level: It must be an object, not an array"),
        ({"nodes": {}}, 'It needs "nodes"'),
        ({"node": {}}, 'no key "node". Did you mean "nodes"?'),
        (with_type() | {"roots": ["Box"]}, 'roots: There is no type "Box". Did you mean "box"?'),
        (with_type() | {"roots": []}, "no root type"),
        (with_type() | {"unknownAttributes": "keep"}, '"error" or "string"'),
        ({"nodes": {"*": {}}}, "cannot name a type"),
        (with_type(childern=[]), 'nodes.box: There is no key "childern". Did you mean "children"?'),
        (with_type(children="box"), '"children" must be an array'),
        (with_type(children=[["box"]]), "nodes.box.children: There is no type"),
        (with_type(children=["*"], minChildren=True), "must be a whole number"),
        (with_type(children=["*"], minChildren=2, maxChildren=1), "No number of children fits"),
        (with_type(minChildren=1), "No number of children fits"),
        (with_type(tag="div onclick"), "cannot be an HTML tag"),
        (with_type(attributes={"max-length": {"type": "number"}}), "A key is camelCase"),
        (with_type(attributes={"id": {"type": "string"}}), 'never "type", "name" or "id"'),
        (with_value(), 'nodes.box.attributes.value: It needs a "type"'),
        (with_value(type="strng"), 'Did you mean "string"?'),
        (with_value(type="string", readonly=True), 'Did you mean "readOnly"?'),
        (with_value(type="number", ref=True), 'its type must be "string"'),
        (with_value(type="string", ref="bx"), 'Did you mean "box"?'),
        (with_schema({"minimum": "5"}), "value.schema: '5' is not of type 'number'"),
        (with_schema({"items": {"minimun": 5}}), 'Did you mean "minimum"?'),
        (with_schema({"pattern": "("}), "A pattern cannot be used"),
        (with_schema({"pattern": r"\p{Emoji}" + "a|" * 100_000}), "over 1,000 characters"),
        (with_schema({"maximum": float("nan")}), "not finite"),
        (with_schema({"$ref": "other.json"}), "none is fetched"),
        (with_schema({"$ref": "#/$defs/absent"}), "not within this schema"),
        (with_schema({"$ref": "#/allOf/first", "allOf": [{}]}), "not within this schema"),
        (with_schema({"$ref": "#/minimum/x", "minimum": 1}), "not within this schema"),
        (with_schema({"$ref": "#/title", "title": "A"}), "leads to no schema"),
        (with_schema({"$ref": "#/parts/a", "parts": {"a": {"type": 5}}}), "leads to no schema"),
        (with_schema({"$id": "//[", "items": {"$id": "a"}}), "An address is malformed"),
    ],
)
def test_a_bad_grammar_names_its_fault(data, message):
    with pytest.raises(BarkupError, match=r"^Bad grammar") as caught:
        Grammar.from_dict(data)
    assert message in str(caught.value)


@pytest.mark.parametrize(
    ("schema", "good", "bad"),
    [
        ({"enum": [1, "a"]}, 1, True),
        ({"type": "integer", "maximum": 9}, 9.0, 10),
        ({"multipleOf": 0.01}, 19.99, 19.995),
        ({"pattern": "^a$"}, "a", "a\n"),
        ({"pattern": r"(?i)^[\w-.]+\-x$"}, "a.b-X", "é-x"),
        ({"pattern": r"^\p{Script=Greek}+$"}, "λόγος", "logos"),
        ({"pattern": r"(?<=^a+)b$"}, "aab", "aab\n"),
        ({"pattern": r"^\d$"}, "3", "\u0663"),
        ({"properties": {"at": {"required": ["x"]}}}, {"at": {"x": 1}}, {"at": {}}),
        ({"items": {"$ref": "#/$defs/n"}, "$defs": {"n": {"minimum": 1}}}, [1], [1, 0]),
        ({"items": {"$ref": "#/definitions/n"}, "definitions": {"n": {"const": 1}}}, [1], [0]),
        ({"type": "array", "items": {"$ref": "#"}}, [[[]]], [[0]]),
    ],
)
def test_a_schema_takes_one_value_and_refuses_another(schema, good, bad):
    document = Document.from_dict(node("box", "a"), Grammar.from_dict(with_schema(schema)))
    assert document.apply([put("a", "value", good)]).ok
    assert reasons(document.apply([put("a", "value", bad)])) == ["schema-violation"]


def questions(count):
    return [insert(node("question", "", prompt="?"), parentId="quiz") for _ in range(count)]


def new_lesson(id):
    return insert(node("lesson", id, title="New"), parentId="basics")


@pytest.mark.parametrize(
    ("patch", "expected"),
    [
        ([put("knots", "minutes", True)], ["wrong-type"]),
        ([put("knots", "minutes", None)], ["wrong-type"]),
        ([remove("intro")], ["dangling-ref"]),
        ([remove("intro"), unset("knots", "requires")], []),
        ([remove("intro"), new_lesson("intro")], []),
        ([put("knots", "requires", "later"), new_lesson("later")], []),
        ([put("knots", "requires", "quiz")], ["wrong-ref-type"]),
        ([put("c", "code", "S1")], []),
        ([put("c", "code", "S2")], ["read-only"]),
        ([unset("c", "code")], ["read-only"]),
        ([put("c", "code", "S2"), put("c", "code", "S1")], []),
        (questions(9), []),
        (questions(10), ["too-many-children"]),
        ([remove("q1")], ["too-few-children"]),
        ([remove("q1"), *questions(1)], []),
        ([move("q1", parentId="knots")], ["invalid-child", "too-few-children"]),
    ],
)
def test_rules_are_checked_on_the_finished_tree(patch, expected):
    assert reasons(course().apply(patch)) == expected


def test_a_reference_made_by_one_patch_holds_in_the_next():
    document = course().apply([put("quiz", "covers", "knots")]).document
    (issue,) = document.apply([remove("knots")]).issues
    assert (issue.reason, issue.node_id, issue.attribute) == ("dangling-ref", "quiz", "covers")


def test_a_read_only_value_cannot_be_changed_by_replacing_its_node():
    rules = with_type(children=["box"], attributes={"sku": {"type": "string", "readOnly": True}})
    tree = node("box", "root", node("box", "a", sku="1"))
    document = Document.from_dict(tree, Grammar.from_dict(rules))
    assert document.apply([insert(node("box", "b", sku="2"), after="a")]).ok
    again = insert(node("box", "a", sku="2"), parentId="root")
    assert reasons(document.apply([remove("a"), again])) == ["read-only"]
