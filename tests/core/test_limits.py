import json

import pytest

import barkup
from barkup import BarkupError, Document, DocumentError, limits
from barkup.formats.convert import formatted
from tests.core.samples import NESTING, box, boxes, chain, insert, move, put, reasons, remove

OPEN = '<div data-type="box">'


def refusal(content):
    with pytest.raises(DocumentError) as caught:
        barkup.loads(content, NESTING)
    return caught.value.issues[0].reason


def nested(levels):
    return json.loads("[" * levels + "]" * levels)


@pytest.mark.parametrize("format", ["json", "markup"])
def test_the_deepest_value_in_the_deepest_tree_survives_everything(format):
    tree = chain("n", 200, data=nested(200))
    document = formatted(Document.from_dict(tree, NESTING), format)
    assert barkup.loads(barkup.dumps(document), NESTING).to_dict() == tree
    for patch in [remove("n2")], [put("n200", "data", nested(199))]:
        result = document.apply(patch)
        inverse = json.loads(json.dumps(result.to_dict()))["inverse"]
        assert result.document.apply(inverse).document.to_dict() == tree


@pytest.mark.parametrize("depth", [201, 100_000])
def test_a_deeper_document_is_refused(depth):
    assert refusal(OPEN * depth + "</div>" * depth) == "too-deep"
    assert refusal('{"type":"box","children":[' * depth + "]}" * depth) == "too-deep"


def test_a_tree_that_contains_itself_is_refused():
    tree = box("a")
    tree["children"] = [tree]
    with pytest.raises(DocumentError, match="200 levels"):
        Document.from_dict(tree)
    del tree["id"]
    assert reasons(boxes().apply([insert(tree, parentId="root")])) == ["too-deep"]


def test_depth_after_a_patch():
    document = boxes(chain("a", 100), chain("b", 100))
    assert document.apply([move("b1", parentId="a99")]).ok
    assert reasons(document.apply([move("b1", parentId="a100")])) == ["too-deep"]
    assert document.apply([insert(chain("c", 99), parentId="a100")]).ok
    assert reasons(document.apply([insert(chain("c", 100), parentId="a100")])) == ["too-deep"]


@pytest.mark.parametrize(
    ("inside", "past"), [(nested(200), nested(201)), (10**4300 - 1, 10**4300)], ids=["deep", "long"]
)
def test_the_size_of_a_value(inside, past):
    saved = barkup.dumps(boxes().apply([put("root", "data", inside)]).document)
    assert barkup.loads(saved).root.attributes["data"] == inside
    assert reasons(boxes().apply([put("root", "data", past)])) == ["bad-value"]
    with pytest.raises(DocumentError):
        boxes(data=past)


def test_operations():
    assert boxes().apply([put("root", "text", "x")] * 10_000).ok
    assert reasons(boxes().apply([None] * 10_001)) == ["too-many-operations"]


@pytest.mark.parametrize("make", [lambda n: remove(f"x{n}"), lambda n: put("root", f"x{n}", 1)])
def test_issues(make):
    assert "too-many-issues" not in reasons(boxes().apply([*map(make, range(100))]))
    issues = boxes().apply([*map(make, range(101))]).issues
    assert (len(issues), issues[-1].message) == (101, "1 more issue is not listed.")


def test_nodes(monkeypatch):
    monkeypatch.setattr(limits, "NODES", 4)
    full = boxes(box("a", box("a1")), box("b", text="<b> <i>"))
    markup = barkup.dumps(formatted(full, "markup"))
    raw = "<!-- <p> -->" + markup.replace("&lt;", "<").replace("&gt;", ">")
    assert barkup.loads(raw, NESTING).to_dict() == full.to_dict()
    assert full.apply([insert(box("c"), after="b"), remove("b")]).ok
    assert reasons(full.apply([insert(box("c"), after="b")])) == ["too-many-nodes"]
    assert refusal(json.dumps(box("top", full.to_dict()))) == "too-many-nodes"
    assert refusal(f"{OPEN}{markup}</div>") == "too-many-nodes"


DOUBLINGS = {
    "a node into itself": {"op": "copy", "id": "a", "parentId": "a"},
    "a run of siblings": {"op": "copy", "id": "a", "through": "b", "before": "b"},
    "a word": {"op": "replace-text", "id": "a", "find": "x", "with": "x x", "all": True},
}


@pytest.mark.parametrize("case", DOUBLINGS)
def test_doubling_is_refused_long_before_the_document_is_too_large(case):
    document = barkup.loads('<d><p id="a">x</p><p id="b">y</p></d>')
    assert document.apply([DOUBLINGS[case]] * 8).ok
    (issue,) = document.apply([DOUBLINGS[case]] * 25).issues
    assert issue.reason == "too-large"
    assert issue.op_index <= 15  # By then, about 30,000 have been made.


def test_work_on_the_original_does_not_count_as_doubling(monkeypatch):
    monkeypatch.setattr("barkup.patch.size.MOST_COMPOUNDED", 3)
    document = barkup.loads('<d><p id="a">x x x x x<b>1</b></p></d>')
    rename = {"op": "replace-text", "id": "a", "find": "x", "with": "y", "all": True}
    copy = {"op": "copy", "id": "a", "after": "a"}
    assert document.apply([put("a", "k", "v"), rename, *[copy] * 10]).ok


def test_too_many_elements_are_refused_before_the_first_is_read():
    assert refusal("<untyped>" + "<p>" * 1_000_000) == "too-many-nodes"


def test_bytes(tmp_path):
    path = tmp_path / "padded.json"
    path.write_bytes(b'{"type":"box","id":"a"}'.ljust(64 * 2**20))
    assert len(barkup.load(path)) == 1
    with path.open("ab") as file:
        file.write(b" ")
    with pytest.raises(BarkupError, match="limit of 64 MB"):
        barkup.load(path)
    assert refusal(path.read_bytes()) == "too-large"


def test_a_reply():
    reply = json.dumps([put("root", "text", "x")]).ljust(8 * 2**20)
    assert barkup.apply_reply(boxes(), reply).ok
    assert reasons(barkup.apply_reply(boxes(), reply + " ")) == ["reply-too-large"]
