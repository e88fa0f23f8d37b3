import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

import barkup
from barkup.patch.operations.base import Operation, optional, required
from barkup.patch.operations.parser import parse_patch
from barkup.patch.operations.table import OPERATIONS, offered
from barkup.testing import grammars, patches, trees
from tests.editing.kit import id_of, page, scripted, told

SAMPLES = [
    ("brochure.json", "page"),
    ("course.json", "course"),
    ("brochure.json", None),
    ("install-pump.dita", None),
    ("bakery.html", None),
    ("meeting-notes.tiptap.json", "tiptap"),
]


@pytest.fixture(params=SAMPLES, ids=str, scope="module")
def document(request, corpus):
    name, grammar = request.param
    return barkup.load(corpus / "documents" / name, grammar and barkup.Grammar.load(grammar))


def examples_in(prompt):
    return [json.loads(line) for line in prompt.splitlines() if line.startswith('{"op"')]


def test_the_prompt_has_a_complete_example_of_each_operation_on_offer(document):
    examples = examples_in(barkup.system_prompt(document))
    names = {each.name for each in parse_patch(examples, document.format)}
    assert names == {operation.name for operation in offered(document.format)} - {"replace"}
    assert ("set-text" in names) == document.format.has_text != ("set-name" in names)
    Draft202012Validator(barkup.patch_schema(document)).validate(examples)


def test_rules_can_be_kept_out_of_the_prompt(course):
    for rule in ("in-review", "read-only", "at most 10", "the id of a lesson"):
        assert rule in barkup.system_prompt(course)
        assert rule not in barkup.system_prompt(course, show_rules=False)


@given(st.data())
def test_the_schema_takes_every_valid_patch_of_one_operation(data):
    grammar = data.draw(grammars())
    document = barkup.Document.from_dict(data.draw(trees(grammar)), grammar)
    patch = data.draw(patches(document, valid=True, size=1))
    on_offer = {operation.name for operation in offered(document.format)}
    validator = Draft202012Validator(barkup.patch_schema(grammar))
    assert validator.is_valid(patch) == all(each["op"] in on_offer for each in patch)


@pytest.mark.parametrize(
    "operation",
    [
        {"op": "remove"},
        {"op": "remove", "id": "a", "key": "title"},
        {"op": "move", "id": "a", "before": "b", "after": "c"},
        {"op": "insert", "after": "a", "node": {"type": "table"}},
        {"op": "insert", "after": "a", "node": {"type": "video", "attributes": {"quality": "4k"}}},
    ],
)
def test_the_schema_refuses_malformed_operations(course, operation):
    assert not Draft202012Validator(barkup.patch_schema(course.grammar)).is_valid([operation])


def subschemas(schema, depth=0):
    depth += schema.get("type") == "object"
    yield schema, depth
    parts = [*schema.get("properties", {}).values(), *schema.get("anyOf", ())]
    for part in parts + ([schema["items"]] if "items" in schema else []):
        yield from subschemas(part, depth)


def test_a_tool_keeps_to_both_providers_documented_limits(document):
    schema = barkup.tool_definition("anthropic", document)["input_schema"]
    assert barkup.tool_definition("openai", document)["function"]["parameters"] == schema
    assert schema["type"] == "object"
    keywords = {"type", "properties", "required", "additionalProperties", "items", "enum", "anyOf"}
    for part, depth in subschemas(schema):
        assert depth <= 10
        assert part.keys() - {"description"} <= keywords
        assert ("anyOf" in part) != ("type" in part)
        if part.get("type") == "object":
            assert part["additionalProperties"] is False
            assert part["required"] == list(part["properties"])
    unions = [part for part, _ in subschemas(schema) if not isinstance(part.get("type"), str)]
    assert len(unions) <= 16


def instances(schema, field=None):
    """Whatever a provider's constrained decoding could make of a tool's schema."""
    if "anyOf" in schema:
        return st.one_of([instances(part) for part in schema["anyOf"]])
    if "enum" in schema:
        return st.sampled_from(schema["enum"])
    if schema["type"] == "object":
        parts = schema["properties"].items()
        return st.fixed_dictionaries({key: instances(part, key) for key, part in parts})
    if schema["type"] == "array":
        # The same attribute twice is a fault that no schema can rule out.
        return st.lists(instances(schema["items"]), max_size=1)
    strings = ['["a"]', "null"] if field == "valueJson" else ["a", "7"]
    values = {
        "string": strings,
        "number": [2, 0.5],
        "integer": [1],
        "boolean": [True],
        "null": [None],
    }
    kinds = [schema["type"]] if isinstance(schema["type"], str) else schema["type"]
    return st.sampled_from([value for kind in kinds for value in values[kind]])


@given(data=st.data())
def test_whatever_the_tool_lets_a_model_send_is_understood(document, data):
    call = data.draw(instances(barkup.tool_definition("anthropic", document)["input_schema"]))
    for operation in call["operations"]:
        places = [key for key in ("before", "after", "parentId") if operation.get(key)]
        if operation["op"] == "insert":
            operation |= dict.fromkeys(places, "") | {"parentId": document.root.id}
            operation |= {"content": ""} if operation.get("node") else {}
        operation |= {"occurrence": None} if operation.get("all") else {}
    result = barkup.apply_reply(document, json.dumps(call))
    misread = {"unknown-field", "missing-field", "malformed-field", "malformed-node", "no-patch"}
    assert not {issue.reason for issue in result.issues} & {*misread, "syntax-error"}


def test_a_large_grammar_stays_within_the_budget_of_listed_values():
    def listed(count):
        names = [f"t{n}" for n in range(count)]
        nodes = {n: {"children": names, "attributes": {f"k{n}": {"type": "json"}}} for n in names}
        tool = barkup.tool_definition("anthropic", barkup.Grammar.from_dict({"nodes": nodes}))
        return sum(len(part.get("enum", ())) for part, _ in subschemas(tool["input_schema"]))

    # The loop adds up to twice 240 ids.
    assert 400 < max(map(listed, (60, 61, 100))) <= 1000 - 481


def test_a_tool_has_one_variant_for_each_operation(document):
    schema = barkup.tool_definition("anthropic", document)["input_schema"]
    variants = schema["properties"]["operations"]["items"]["anyOf"]
    names = [each["properties"]["op"]["enum"][0] for each in variants]
    assert names == [each.name for each in offered(document.format)]


@pytest.mark.parametrize(("count", "listed"), [(3, True), (400, False)])
def test_the_loop_sends_the_visible_ids_when_they_fit(count, listed):
    model = scripted("[]")
    barkup.edit(page("<p>A</p>" * count), "Go", model, settings=barkup.Settings(structured="tool"))
    sent = model.calls[0].schema
    removal = {"op": "remove", "id": id_of("A", model.calls[0]), "through": "", "drops": False}
    validator = Draft202012Validator(sent.schema)
    assert sent.send_as == "tool"
    assert validator.is_valid({"operations": [removal], "question": ""})
    assert validator.is_valid({"operations": [removal | {"id": "q"}], "question": ""}) != listed


def test_only_the_chosen_operations_are_offered():
    model = scripted("[]")
    barkup.edit(
        page("<p>A</p>"),
        "Go",
        model,
        settings=barkup.Settings(operations=["remove"], structured="output"),
    )
    assert {each["op"] for each in examples_in(told(model.calls[0]))} == {"remove"}
    assert "insert" not in json.dumps(model.calls[0].schema.schema)


def test_an_operation_registered_in_one_place_is_offered_and_read(monkeypatch):
    class Stamp(Operation):
        name, summary = "stamp", "Mark a node as checked"
        id: str = required("id")
        beside: str | None = optional("id")

        def apply(self, draft):
            for each in filter(None, (self.id, self.beside)):
                draft.update(draft.node(each).with_attributes({"class": "checked"}))
            return self.change(self.id)

    def stamp(messages):
        first, second = id_of("A", messages), id_of("B", messages)
        return [{"op": "stamp", "id": first, "beside": each} for each in ("", second)]

    monkeypatch.setitem(OPERATIONS, "stamp", Stamp)
    document, model = page("<p>A</p><p>B</p>"), scripted(stamp)
    edit = barkup.edit(document, "Go", model, settings=barkup.Settings(structured="output"))
    assert barkup.dumps(edit.document).count("checked") == 2
    schemas = barkup.patch_schema(document), barkup.tool_definition("openai", document)
    assert all("stamp" in str(each) for each in (*schemas, model.calls[0], model.calls[0].schema))
