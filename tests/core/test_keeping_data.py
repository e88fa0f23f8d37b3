"""Nothing but an accepted patch changes a document, and saving changes nothing else."""

import copy
import json
import pickle

import pytest

import barkup
from barkup import BarkupError, Document, DocumentError
from barkup.formats.convert import formatted
from tests.core.samples import NESTING, box, boxes, insert, put, reasons, remove, rename, scribble

ENCODINGS = [
    (mark, codec) for codec in ("utf-8", "utf-16-le", "utf-16-be") for mark in ("", "\ufeff")
]


def tree():
    return box("root", box("a", data={"list": [{"k": 1}]}), box("b", text="é😀\r\n\u2028"))


@pytest.mark.parametrize("format", ["json", "markup"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(("mark", "codec"), ENCODINGS)
def test_a_file_is_saved_as_it_came(format, newline, mark, codec):
    clean = formatted(Document.from_dict(tree(), NESTING), format)
    patch = [insert(box("c", text="ü\n"), after="a")]

    def saved(document):
        return (mark + barkup.dumps(document).replace("\n", newline)).encode(codec)

    document = barkup.loads(saved(clean), NESTING)
    assert document.to_dict() == tree()
    assert barkup.dump_bytes(document) == saved(clean)
    assert barkup.dump_bytes(document.apply(patch).document) == saved(clean.apply(patch).document)


@pytest.mark.parametrize(
    "layout", [{}, {"indent": "\t"}, {"separators": (",", ":")}, {"sort_keys": True, "indent": 4}]
)
def test_json_keeps_its_layout_and_its_own_fields(layout):
    stored = tree() | {"text": "ours", "meta": {"rev": [3]}}
    document = barkup.loads(json.dumps(stored, **layout)).apply([put("b", "text", "ü")]).document
    stored["children"][1]["attributes"]["text"] = "ü"
    assert barkup.dumps(document) == json.dumps(stored, **layout)


@pytest.mark.parametrize(
    "value",
    [
        *("9007199254740993", "1.10", "2.0", "1E3", "-0", "1e999", "1e-999"),
        *("0.12345678901234567890123", r'"\ud800"', r'"\u0000"'),
    ],
)
def test_a_stored_value_is_kept_exactly_even_through_an_undo(value):
    leaf = f'{{"type":"box","id":"a","attributes":{{"data":{value}}},"own":{value}}}'
    text = f'{{"type":"box","id":"root","children":[{leaf}]}}'
    for operation in rename("a", "x"), remove("a"), put("a", "data", "new"):
        result = barkup.loads(text, NESTING).apply([operation])
        assert barkup.dumps(result.document.apply(result.inverse).document) == text


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (b'{"type":"box","attributes":{"a":1,"a":2}}', "syntax-error"),
        (b'{"type":"box","attributes":{"a":NaN}}', "syntax-error"),
        (b'{"type":"box"} {"type":"box"}', "syntax-error"),
        (b'{"type":"box","children":[{"type":"box"}', "syntax-error"),
        (b'{"type":"box","name":"caf\xe9"}', "bad-encoding"),
        ('{"type":"box","name":"\ud800"}', "bad-encoding"),
        (b'{"type":"box","id":7}', "malformed-node"),
        (b'{"type":"box","children":[null]}', "malformed-node"),
    ],
)
def test_json_that_cannot_be_kept_is_not_read(content, reason):
    with pytest.raises(DocumentError) as caught:
        barkup.loads(content, NESTING)
    assert reasons(caught.value) == [reason]


@pytest.mark.parametrize(
    "value", [float("nan"), [float("inf")], "\x00", {"\udc00": 1}, {1: 2}, (1,), b"x", {1}]
)
def test_a_value_that_could_not_be_saved_is_refused(value):
    for operation in put("root", "data", value), insert(box("a", data=value), parentId="root"):
        assert reasons(boxes().apply([operation])) == ["bad-value"]


def test_changing_inputs_and_outputs_changes_no_document():
    given = tree() | {"meta": [1]}
    patch = [put("b", "data", [[1]]), insert(box("c", data=[2]), after="b"), remove("a")]
    before = Document.from_dict(given, NESTING)
    result = before.apply(patch)
    expected = copy.deepcopy([before.to_dict(), result.document.to_dict(), result.inverse])
    for value in given, patch, before.to_dict(), result.to_dict(), result.changes[0].after:
        scribble(value)
    assert [before.to_dict(), result.document.to_dict(), result.inverse] == expected


def versions():
    """A node `a` as each way into a document makes it."""
    loaded, value = Document.from_dict(tree(), NESTING), {"list": [{"k": 1}]}
    removed = loaded.apply([remove("a")])
    yield loaded
    yield barkup.loads(barkup.dumps(formatted(loaded, "markup")), NESTING)
    yield boxes(box("a")).apply([put("a", "data", value)]).document
    yield boxes().apply([insert(box("a", data=value), parentId="root")]).document
    yield removed.document.apply(removed.inverse).document
    yield pickle.loads(pickle.dumps(loaded))


@pytest.mark.parametrize("document", list(versions()))
def test_a_node_is_read_only_at_every_level(document):
    attributes = document.node("a").attributes
    items = attributes["data"]["list"]
    for change in (
        lambda: attributes.update(text="x"),
        lambda: attributes.pop("data"),
        lambda: document.root.attributes.setdefault("text", "x"),
        lambda: items.append(1),
        lambda: items[0].clear(),
    ):
        with pytest.raises(BarkupError, match="cannot be changed in place"):
            change()
    assert json.dumps(attributes) == '{"data": {"list": [{"k": 1}]}}'


def test_plain_attributes_are_read_only_too():
    loaded = Document.from_dict(box("root", box("a"), box(""), text="x"))
    for document in loaded, loaded.apply([remove("a"), rename("root", "x")]).document:
        with pytest.raises(BarkupError):
            document.root.attributes["text"] = "y"


@pytest.mark.parametrize(
    "text",
    [
        '<topic id="a" lang="en"/>',
        "<!DOCTYPE html><p id=a lang=en>",
        '{"type":"doc","content":[{"type":"paragraph","attrs":{"id":"a"}}]}',
    ],
)
def test_a_native_node_is_read_only(text):
    with pytest.raises(BarkupError, match="cannot be changed in place"):
        barkup.loads(text).node("a").attributes.clear()


@pytest.mark.parametrize(
    "misuse",
    [
        lambda: barkup.dumps({"type": "box"}),
        lambda: barkup.dump_bytes(None),
        lambda: barkup.view("text"),
        lambda: barkup.apply_reply({"type": "box"}, "[]"),
        lambda: barkup.edit({"type": "box"}, "Go", str),
        lambda: barkup.diff(boxes(), {}),
        lambda: barkup.system_prompt(NESTING),
        lambda: barkup.Grammar.load(5),
        lambda: barkup.Grammar.load("x" * 5000),
    ],
)
def test_an_argument_of_the_wrong_kind_is_named(misuse):
    with pytest.raises(BarkupError):
        misuse()


def test_a_tree_can_be_built_from_a_nodes_own_attributes():
    attributes = Document.from_dict(tree()).node("a").attributes
    copied = Document.from_dict({"type": "box", "attributes": attributes}).to_dict()
    copied["attributes"]["data"]["list"].clear()
    assert attributes["data"]["list"] == [{"k": 1}]
