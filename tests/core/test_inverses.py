"""An inverse works on the saved file, costs the size of its edit, and refuses any other file."""

import json
import random

import pytest

import barkup
from barkup import Policy, limits
from barkup.document.nodes import elements, own_text
from tests.core.samples import insert, move, put, remove
from tests.test_guarantees import saved, undone


def rows(count):
    items = "".join(f"\n  <item><name>N{n}</name><price>9</price></item>" for n in range(count))
    return f"<shop>{items}\n</shop>"


def repriced(document, place):
    price = elements(elements(document.root)[place])[1]
    return document.apply([{"op": "set-text", "id": price.id, "text": "7"}])


def test_its_size_does_not_depend_on_the_document():
    def size(count):
        document = barkup.loads(rows(count))
        first, second = elements(document.root)[5:7]
        patch = [
            {"op": "remove", "id": first.id},
            {"op": "copy", "id": second.id, "after": second.id},
        ]
        return len(json.dumps(document.apply(patch).inverse))

    assert size(2000) <= size(20) + 20


def test_the_largest_patch_can_be_undone(monkeypatch):
    monkeypatch.setattr(limits, "OPERATIONS", 50)
    document = barkup.loads(rows(limits.OPERATIONS))
    patch = [{"op": "remove", "id": item.children[1].id} for item in elements(document.root)]
    result = document.apply(patch)
    assert undone(saved(result.document), result.inverse) == barkup.dump_bytes(document)


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text.replace(">7<", ">8<"),
        lambda text: text.replace("N1", "Other"),
        lambda text: text.replace("<item>", "<item><name>X</name><price>7</price></item><item>", 2),
    ],
)
def test_it_is_refused_where_the_file_is_not_as_the_edit_left_it(change):
    result = repriced(barkup.loads(rows(3)), 1)
    other = barkup.loads(change(barkup.dumps(result.document)))
    assert [issue.code for issue in other.apply(result.inverse).issues] == ["stale-patch"]


def test_an_earlier_edit_can_be_undone_after_a_later_one_elsewhere():
    first = repriced(barkup.loads(rows(3)), 0)
    later = repriced(first.document, 2).document
    expected = barkup.dump_bytes(repriced(barkup.loads(rows(3)), 2).document)
    assert undone(later, first.inverse) == undone(saved(later), first.inverse) == expected


def test_it_cannot_be_applied_twice_nor_pass_a_lock():
    document = barkup.loads("<r id='r'><a id='a'/><b id='b'/></r>")
    result = document.apply([{"op": "remove", "id": "a"}])
    assert not document.apply(result.inverse).ok
    locked = result.document.apply(result.inverse, policy=Policy(locked=["r"]))
    assert [issue.reason for issue in locked.issues] == ["locked-node"]


def shelf(**own_fields):
    children = [{"type": "book", "id": name, "attributes": {"title": name}} for name in "abc"]
    children[0] |= own_fields
    return barkup.Document.from_dict({"type": "shelf", "id": "root", "children": children})


NEW_BOOK = insert({"type": "book", "id": "new"}, after="a")
LATER_EDITS = {
    "the same attribute": (put("a", "title", "Ours"), put("a", "title", "Theirs")),
    "a node that was inserted": (NEW_BOOK, put("new", "title", "Theirs")),
    "a child of it": (NEW_BOOK, insert({"type": "page"}, parentId="new")),
    "a node that was moved": (move("a", after="b"), move("a", after="c")),
    "an id that was freed": (remove("a"), insert({"type": "book", "id": "a"}, after="c")),
}


@pytest.mark.parametrize("case", LATER_EDITS)
def test_a_trees_inverse_does_not_overwrite_a_later_edit(case):
    edit, later_edit = LATER_EDITS[case]
    result = shelf().apply([edit])
    assert [operation["op"] for operation in result.inverse] == ["revert"]
    later = result.document.apply([later_edit]).document
    assert not later.apply(result.inverse).ok
    assert not saved(later).apply(result.inverse).ok


def test_a_trees_inverse_leaves_a_later_change_to_the_apps_own_fields():
    result = shelf(owner="Ann").apply([put("a", "title", "Ours")])
    tree = result.document.to_dict()
    tree["children"][0]["owner"] = "Bo"
    undo = barkup.Document.from_dict(tree).apply(result.inverse)
    assert undo.document.to_dict() == shelf(owner="Bo").to_dict()


TREE_FILES = {
    "json": '{"type":"r","id":"r","owner":"Ann","attributes":{"k":"1"},"children":[\n'
    ' {"type":"s","id":"a"},\n {"type":"s","id":"b"}\n]}',
    "markup": '<!-- Ann -->\n<div data-type="r" id="r" data-k="1">\n'
    '  <div data-type="s" id="a"></div>\n  <div data-type="s" id="b"></div>\n</div>\n',
}


@pytest.mark.parametrize("format", TREE_FILES)
def test_a_trees_inverse_leaves_a_later_field_or_comment_in_the_saved_file(format):
    source = TREE_FILES[format]
    result = barkup.loads(source, format=format).apply([put("r", "k", "2"), remove("a")])
    changed = barkup.loads(barkup.dumps(result.document).replace("Ann", "Bo"), format=format)
    assert undone(changed, result.inverse).decode() == source.replace("Ann", "Bo")


def test_a_stored_inverse_of_plain_operations_still_applies():
    edited = shelf().apply([put("a", "title", "Ours"), remove("b")]).document
    book = {"type": "book", "id": "b", "savedId": "b", "attributes": {"title": "b"}}
    inverse = [{"op": "restore", "node": book, "after": "a"}, put("a", "title", "a")]
    assert edited.apply(inverse).document.to_dict() == shelf().to_dict()


def mangled(value, chance):
    if chance.random() < 0.04:
        return chance.choice([None, "", "x", 7, [], {}, [value, value], {"type": "#text"}])
    if isinstance(value, dict):
        return {key: mangled(each, chance) for key, each in value.items() if chance.random() > 0.02}
    return [mangled(each, chance) for each in value] if isinstance(value, list) else value


def test_a_damaged_inverse_gives_issues_or_a_sound_file():
    document, chance = barkup.loads(rows(4)), random.Random(1)
    a, b, c, d = (item.id for item in elements(document.root))
    patch = [{"op": "move", "id": a, "parentId": b}, {"op": "remove", "id": c}]
    result = document.apply([*patch, {"op": "set-text", "id": d, "text": "x"}])
    outcomes = [result.document.apply(mangled(result.inverse, chance)) for _ in range(1500)]
    assert 0 < sum(map(bool, outcomes)) < len(outcomes)
    for outcome in filter(None, outcomes):
        assert len(saved(outcome.document)) == len(outcome.document)


def test_every_real_document_is_edited_and_undone_through_its_saves(shared):
    for file in sorted((shared / "documents").glob("*.*")):
        document, inverses = barkup.load(file), []
        for kind in ("words", "copy", "move", "remove"):
            results = (document.apply([each]) for each in candidates(document, kind))
            before = barkup.dump_bytes(document)
            result = next(n for n in results if n.ok and barkup.dump_bytes(n.document) != before)
            inverses.append(result.inverse)
            document = saved(result.document)
        for inverse in reversed(inverses):
            document = barkup.loads(undone(document, inverse), format=document.format)
        assert barkup.dump_bytes(document) == file.read_bytes(), file.name


def candidates(document, kind):
    for node in list(document)[len(document) // 3 :] + list(document):
        children = [child.id for child in elements(node)]
        strings = [own_text(node), *(n for n in node.attributes.values() if isinstance(n, str))]
        if kind == "words" and (words := " ".join(strings).split()):
            fields = {"find": words[0], "with": "Changed", "occurrence": 1}
            yield {"op": "replace-text", "id": node.id, **fields}
        elif kind != "words" and len(children) > 1:
            place = {} if kind == "remove" else {"after": children[-1]}
            yield {"op": kind, "id": children[0], **place}


@pytest.mark.parametrize(
    ("format", "around", "each"),
    [
        ("xml", "<r>{}</r>", '<s id="{}"><t/></s>'),
        ("html", "<main>{}</main>", "<div id={}>x</div>"),
        ("markup", '<div data-type="r" id="r">{}</div>', '<div data-type="s" id="{}"></div>'),
        (None, '{{"type":"r","id":"r","children":[{}]}}', '{{"type":"s","id":"{}"}}'),
    ],
)
def test_a_node_comes_back_out_of_one_that_then_moved(format, around, each):
    source = around.format(("" if format else ",").join(map(each.format, "abc")))
    patch = [{"op": "move", "id": "a", "parentId": "b"}, {"op": "move", "id": "b", "after": "c"}]
    result = barkup.loads(source, format=format).apply(patch)
    assert result.document.parent("a").id == "b"
    for document in (result.document, saved(result.document)):
        assert undone(document, result.inverse) == source.encode()
