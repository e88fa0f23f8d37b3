"""The one JSON writer, through tree JSON."""

import json
import random

import pytest

import barkup
from barkup.formats.json.tree import TreeJson


class WithComments(TreeJson):
    comments = True


def edited(text, *patch, format="json"):
    """The text after a patch, whose inverse must give the old one back, saved or not."""
    result = barkup.loads(text, format=format).apply(list(patch))
    assert result.ok, result.issues
    after, inverse = barkup.dumps(result.document), json.loads(json.dumps(result.inverse))
    again = barkup.loads(after, format=format)
    assert again.to_dict() == result.document.to_dict()
    for document in (result.document, again):
        assert barkup.dumps(document.apply(inverse).document) == text
    return after


def item(name, *children, **attributes):
    fields = {"attributes": attributes, "children": list(children)}
    return {"id": name, "type": "t", **{key: value for key, value in fields.items() if value}}


TREE = item("r", item("a", item("b", n=1), item("c", words="é/ü")), item("d", tags=["x", "y"]))
NEW = item("e", item("f"), n=[1, {"m": 2}])
PATCHES = [
    {"op": "set-attribute", "id": "b", "key": "n", "value": {"deep": [1]}},
    {"op": "set-attribute", "id": "a", "key": "n", "value": 1},
    {"op": "set-attribute", "id": "d", "key": "tags", "value": ["w", "y", "x"]},
    {"op": "remove-attribute", "id": "b", "key": "n"},
    {"op": "insert", "node": NEW, "before": "a"},
    {"op": "insert", "node": NEW, "parentId": "d"},
    {"op": "move", "id": "a", "parentId": "d"},
    {"op": "move", "id": "c", "before": "a"},
    {"op": "move", "id": "d", "before": "a"},
    {"op": "remove", "id": "a"},
    {"op": "remove", "id": "b"},
]


@pytest.mark.parametrize("patch", PATCHES)
@pytest.mark.parametrize("style", [{}, {"indent": 2}, {"indent": "\t"}, {"separators": (",", ":")}])
def test_a_regular_file_stays_regular_and_is_undone(style, patch):
    text = json.dumps(TREE, ensure_ascii=False, **style)
    after = edited(text, patch)
    assert after == json.dumps(json.loads(after), ensure_ascii=False, **style)


def scrambled(value, dice, comments):
    def space():
        remarks = ["/* a, b */", " // c ]\n"] if comments else []
        return dice.choice(["", "", " ", "\n", "\n  ", "\r\n\n\t", "\n      ", *remarks])

    if not isinstance(value, dict | list):
        return json.dumps(value, ensure_ascii=dice.random() < 0.5).replace("/", "\\/")
    if isinstance(value, list):
        brackets, members = "[]", [scrambled(each, dice, comments) for each in value]
    else:
        spare = {key: dice.choice([None, kind()]) for key, kind in [("children", list)]}
        fields = list((spare | value if "id" in value and dice.random() < 0.3 else value).items())
        dice.shuffle(fields)
        brackets = "{}"
        members = [f'"{k}"{space()}:{space()}{scrambled(v, dice, comments)}' for k, v in fields]
    last = "," if comments and members and dice.random() < 0.3 else ""
    inside = ",".join(space() + each + space() for each in members)
    return brackets[0] + inside + last + space() + brackets[1]


@pytest.mark.parametrize("seed", range(40))
def test_any_layout_is_restored_after_a_save(seed):
    comments = seed % 2
    text = " " + scrambled(TREE, random.Random(seed), comments) + "\n\n"
    for patch in PATCHES:
        edited(text, patch, format=WithComments() if comments else "json")


@pytest.mark.parametrize("seed", range(30))
def test_several_edits_are_undone_one_by_one(seed):
    dice = random.Random(seed)
    document, history = barkup.loads(scrambled(TREE, dice, False), format="json"), []
    for patch in dice.sample(PATCHES, 5):
        if result := document.apply([patch]):
            history.append((barkup.dumps(document), result.inverse))
            document = barkup.loads(barkup.dumps(result.document), format="json")
    for text, inverse in reversed(history):
        document = document.apply(inverse).document
        assert barkup.dumps(document) == text


def test_a_changed_string_keeps_the_escapes_of_its_other_words():
    text = r'{"type":"t","id":"r","attributes":{"s":"a\/\ud83d\ude00 old \u00E9","n":1.10}}'
    patch = {"op": "set-attribute", "id": "r", "key": "s", "value": "a/😀 nëw é"}
    assert edited(text, patch) == text.replace("old", r"n\u00ebw")


COMMENTED = """{"type": "t", "id": "r", "children": [ // all
  // above a
  {"type": "t", "id": "a"}, // beside a
  {"type": "t", "id": "b"} // beside b
]}"""


def test_comments_go_with_their_member():
    head, above, a, b, tail = COMMENTED.splitlines()
    a, b = a.replace("},", "}"), b.replace("}", "},")
    moved = edited(COMMENTED, {"op": "move", "id": "b", "before": "a"}, format=WithComments())
    assert moved.splitlines() == [head, b, above, a, tail]
    removed = edited(COMMENTED, {"op": "remove", "id": "b"}, format=WithComments())
    assert removed.splitlines() == [head, above, a, tail]


def test_layout_is_no_difference():
    compact, spaced = (barkup.loads(json.dumps(TREE, indent=indent)) for indent in (None, 8))
    assert barkup.diff(compact, spaced) == []


@pytest.mark.parametrize(
    "source",
    [
        [0, False, ":\n", "[1]"],
        [0, False, ":\n", "{"],
        [0, False, "x", "{}"],
        [],
        [10**9, 0, ":\n"],
    ],
)
def test_a_source_that_barkup_did_not_write_is_refused(source):
    node = {"type": "t", "id": "n", "savedId": "n", "source": source}
    result = barkup.loads(json.dumps(TREE)).apply([{"op": "restore", "node": node, "after": "a"}])
    assert [issue.reason for issue in result.issues] == ["malformed-node"]


def test_a_source_cannot_say_otherwise_than_its_node():
    source = [2, False, ":\n", '{"type":"x","id":"y","children":[{"type":"smuggled"}]}']
    node = {"type": "t", "id": "n", "savedId": "n", "source": source}
    after = edited(json.dumps(TREE), {"op": "restore", "node": node, "after": "a"})
    assert json.loads(after)["children"][1] == {"type": "t", "id": "n"}


def test_two_readings_of_one_text_are_equal():
    first, second, spaced = (barkup.loads(json.dumps(TREE, indent=n)).root for n in (1, 1, 2))
    assert first == second != spaced
