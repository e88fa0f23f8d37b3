"""Diffs and stale patches on trees whose nodes all have ids."""

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import barkup
from barkup import Document
from barkup.formats.markup import MARKUP
from barkup.testing import patches
from barkup.text.values import same_value
from tests.core import naive
from tests.core.samples import box, boxes, documents, insert, move, put, reasons, remove, rename


def reread(document, markup):
    """As from a file, so that no node is shared with another version."""
    text = barkup.dumps(document.saved_as(MARKUP) if markup else document)
    return barkup.loads(text, document.grammar)


@given(documents(), st.booleans(), st.booleans(), st.data())
def test_a_diff_turns_one_into_the_other_and_moves_what_moved(old, old_markup, new_markup, data):
    new = old.apply(data.draw(patches(old, valid=True, size=8))).document
    old, new = reread(old, old_markup), reread(new, new_markup)
    patch = barkup.diff(old, new)
    assert same_value(old.apply(patch).document.to_dict(), new.to_dict())
    assert not any(op["id"] in new for op in patch if op["op"] == "remove")
    assert not any(op["node"]["id"] in old for op in patch if "node" in op)
    assert barkup.diff(new, reread(new, False)) == []


@st.composite
def box_documents(draw):
    nodes = [box("root")]
    for number in range(draw(st.integers(2, 9))):
        nodes.append(box(f"n{number}", text="old"))
        draw(st.sampled_from(nodes[:-1][:3])).setdefault("children", []).append(nodes[-1])
    return boxes(*nodes[0]["children"])


@st.composite
def edits(draw, document, tag, only=None):
    ids = st.sampled_from([node.id for node in document])
    place = {draw(st.sampled_from(["before", "after", "parentId"])): draw(ids)}
    node_id = draw(ids)
    choices = [move(node_id, **place), remove(node_id), insert(box(tag), **place)]
    choices += [put(node_id, "text", tag), put(node_id, "data", tag), rename(node_id, tag)]
    edit = draw(st.sampled_from(choices[:only]))
    assume(document.apply([edit]).ok)
    return edit


@given(box_documents(), st.data())
def test_the_diff_of_one_move_is_one_move(old, data):
    new = reread(old.apply([data.draw(edits(old, "x", only=1))]).document, False)
    expected = [] if new.to_dict() == old.to_dict() else ["move"]
    assert [op["op"] for op in barkup.diff(old, new)] == expected


def touched(document, op):
    """What an operation overwrites or relies on, bar the order of siblings."""
    tree = document.to_dict()
    nodes = {node["id"]: node for node in naive.nodes(tree)}
    parents = {c["id"]: n["id"] for n in naive.nodes(tree) for c in n.get("children", [])}
    node = nodes.get(op.get("id"), {})
    own = {
        "set-attribute": node.get("attributes", {}).get(op.get("key")),
        "set-name": node.get("name"),
        "remove": node,
        "move": parents.get(op.get("id")),
    }
    anchor = parents.get(op.get("before", op.get("after")))
    return bool(node), own.get(op["op"]), anchor, op.get("parentId") in nodes


def siblings_before(document, node_id, among):
    ids = [child.id for child in document.parent(node_id).children]
    return [each for each in ids[: ids.index(node_id)] if each in among]


@settings(max_examples=250)
@given(box_documents(), st.booleans(), st.data())
def test_a_patch_is_stale_if_and_only_if_what_it_touches_changed(base, markup, data):
    mine, theirs = data.draw(edits(base, "mine")), data.draw(edits(base, "theirs"))
    base, current = reread(base, markup), reread(base.apply([theirs]).document, markup)
    changed = touched(base, mine) != touched(current, mine)
    if mine["op"] == theirs["op"] == "move" and not changed:
        # When two neighbours swap, nothing says which of them moved.
        family = {child.id for child in base.parent(mine["id"]).children}
        family &= {child.id for child in current.parent(mine["id"]).children}
        before, after = ({*siblings_before(each, mine["id"], family)} for each in (base, current))
        assume(len(before ^ after) != 1)
        changed = len(before ^ after) > 1
    result = current.apply([mine], base=base)
    assert any(issue.code == "stale-patch" for issue in result.issues) == changed
    if not changed:
        assert result.to_dict() == current.apply([mine]).to_dict()


@pytest.mark.parametrize(
    ("theirs", "mine", "expected"),
    [
        (remove("a"), put("inner", "text", "x"), ["node-removed"]),
        (put("inner", "text", "y"), remove("a"), ["node-changed"]),
        (move("a", parentId="b"), insert(box("x"), after="a"), ["node-moved"]),
        (move("a", after="c"), move("a", parentId="b"), ["node-moved"]),
        (move("c", before="a"), move("a", parentId="b"), []),
        (put("a", "data", 1), put("a", "text", "x"), []),
    ],
)
def test_stale_reasons(theirs, mine, expected):
    base = boxes(box("a", box("inner")), box("b"), box("c"))
    assert reasons(base.apply([theirs]).document.apply([mine], base=base)) == expected


def test_a_change_to_a_carried_field_is_in_the_diff_and_makes_a_removal_stale():
    old, new = (boxes(box("a") | {"owner": name}) for name in ("Ann", "Bo"))
    assert old.apply(barkup.diff(old, new)).document.to_dict() == new.to_dict()
    assert reasons(new.apply([remove("a")], base=old)) == ["node-changed"]


def test_a_diff_between_trees_without_ids():
    old, new = (
        {"type": "box", "children": [{"type": "box", "name": n} for n in names]}
        for names in ("abc", "cabd")
    )
    old, new = Document.from_dict(old), Document.from_dict(new)
    patched = old.apply(barkup.diff(old, new)).document
    assert [node.name for node in patched.root.children] == list("cabd")
