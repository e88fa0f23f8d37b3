import codecs
import json

import pytest

from barkup.document.issues import DocumentError
from barkup.formats import Grammar, dump_bytes, dumps, load, loads
from barkup.patch.diff import diff
from barkup.patch.policy import Policy

KIT = Grammar.load("tiptap")
either_way = pytest.mark.parametrize("grammar", [None, KIT], ids=["no grammar", "StarterKit"])

PRETTIER = """{
  "type": "doc",
  "content": [
    { "type": "heading", "attrs": { "id": "h", "level": 1 } },

    {
      "type": "paragraph",
      "attrs": { "id": "p", "width": 1.50 },
      "content": [{ "type": "text", "text": "and\\/or" }]
    },
    { "type": "paragraph", "attrs": { "id": "q" }, "content": [] }
  ]
}"""


def run(text, *marks):
    marks = [{"type": mark} if isinstance(mark, str) else mark for mark in marks]
    return {"type": "text", **({"marks": marks} if marks else {}), "text": text}


def node(kind, *content, **attrs):
    fields = {"attrs": attrs, "content": [run(c) if isinstance(c, str) else c for c in content]}
    return {"type": kind, **{key: value for key, value in fields.items() if value}}


def link(href):
    return {"type": "link", "attrs": {"href": href}}


def document(*blocks, grammar=None):
    return loads(json.dumps(node("doc", *blocks)), grammar)


def saved(before, *patch, **options):
    """The blocks after a patch, whose inverse must give the same bytes back."""
    result = before.apply(list(patch), **options)
    assert result.ok, result.issues
    assert dump_bytes(result.document.apply(result.inverse).document) == dump_bytes(before)
    return json.loads(dumps(result.document))["content"]


def reasons(before, *patch):
    return [issue.reason for issue in before.apply(list(patch)).issues]


def wrap(find, kind, **attributes):
    return {"op": "wrap-text", "id": "p", "find": find, "type": kind, "attributes": attributes}


def insert(new, **placement):
    return {"op": "insert", "node": new, **(placement or {"after": "p"})}


def test_a_real_document_is_edited_in_one_line(shared):
    path = shared / "documents" / "novel.tiptap.json"
    novel = load(path)
    assert dump_bytes(novel.apply([]).document) == path.read_bytes()
    patch = [{"op": "replace-text", "id": novel.root.id, "find": "Usage", "with": "Use"}]
    assert dump_bytes(novel.apply(patch).document) == path.read_bytes().replace(b"Usage", b"Use")


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ('{"type":"doc"}', "prosemirror"),
        ('{"content":[{"type":"paragraph"}],"type":"page","version":1}', "prosemirror"),
        ('{"type":"doc","id":"d"}', "json"),
        ('{"type":"doc","children":[{"type":"a","content":[{"type":"b"}]}]}', "json-data"),
        ('{"type":"page","id":"p","content":["carried"]}', "json-data"),
    ],
)
def test_it_is_told_from_tree_json(text, name):
    assert loads(text).format.name == name


@pytest.mark.parametrize(
    "block",
    [
        None,
        {},
        {"type": 1},
        {"type": "#text"},
        {"type": "text"},
        {"type": "text", "text": 1},
        {"type": "paragraph", "content": "words"},
        {"type": "paragraph", "attrs": []},
        {"type": "paragraph", "children": [{"type": "paragraph"}]},
        {"type": "text", "text": "a", "marks": ["bold"]},
    ],
)
def test_a_misshapen_node_is_refused_with_its_place(block):
    with pytest.raises(DocumentError, match=r"root\.content\[1\]"):
        document(node("paragraph"), block)


def test_the_deepest_document_is_edited_and_a_deeper_one_refused():
    deep = node("paragraph", "words", id="p")
    for _ in range(198):
        deep = node("blockquote", deep)
    assert "bold" in json.dumps(saved(document(deep, grammar=KIT), wrap("words", "bold")))
    with pytest.raises(DocumentError, match="200 levels"):
        document(node("blockquote", deep))


@pytest.mark.parametrize(
    ("mark", "codec"), [(b"", "utf-8"), (codecs.BOM_UTF8, "utf-8"), (codecs.BOM_UTF16, "utf-16-le")]
)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_an_irregular_layout_survives_around_the_edits(mark, codec, newline):
    def file(text):
        return mark + text.replace("\n", newline).encode(codec)

    patch = [
        {"op": "set-attribute", "id": "h", "key": "level", "value": 2},
        {"op": "set-text", "id": "q", "text": "New"},
        insert({"type": "horizontalRule"}, after="q"),
    ]
    expected = PRETTIER.replace('"level": 1', '"level": 2').replace(
        "[] }", '[{"type": "text", "text": "New"}] },\n    {\n      "type": "horizontalRule"\n    }'
    )
    assert dump_bytes(loads(file(PRETTIER)).apply(patch).document) == file(expected)


def test_unknown_fields_and_key_order_survive_an_edit_of_their_own_node():
    bold = {"by": "ann", "type": "bold", "attrs": {}}
    words = {"text": "one two", "lang": "en", "type": "text", "marks": [bold]}
    block = {"content": [words], "rev": 7, "type": "paragraph", "attrs": {"id": "p"}, "marks": []}
    patch = {"op": "replace-text", "id": "p", "find": "one", "with": "1"}
    after = saved(document(block), patch)
    assert json.dumps(after) == json.dumps([block]).replace("one", "1")


def test_runs_that_differ_only_in_unknown_fields_stay_apart():
    runs = [run("one ") | {"by": "ann"}, run("two") | {"by": "bo"}]
    patch = {"op": "replace-text", "id": "p", "find": "two", "with": "2"}
    (after,) = saved(document(node("paragraph", *runs, id="p")), patch)
    assert after["content"] == [runs[0], runs[1] | {"text": "2"}]


@either_way
def test_marks_go_in_schema_order_and_replace_their_own_type(grammar):
    block = node("paragraph", run("one", link("/a"), "italic"), " two", id="p")
    patch = wrap("one two", "bold"), wrap("one two", "link", href="/b"), wrap(" two", "italic")
    (after,) = saved(document(block, grammar=grammar), *patch)
    assert after["content"] == [run("one two", link("/b"), "bold", "italic")]


def test_marks_that_may_overlap_are_not_replaced():
    data = KIT.to_dict()
    data["marks"]["comment"] = {"excludes": "", "attributes": {"n": {}}}
    first, second = ({"type": "comment", "attrs": {"n": n}} for n in (1, 2))
    block = node("paragraph", run("one", first), id="p")
    before = document(block, grammar=Grammar.from_dict(data))
    assert saved(before, wrap("one", "comment", n=2))[0]["content"] == [run("one", first, second)]


def test_a_mark_covers_a_line_break_but_not_two_blocks():
    before = document(node("paragraph", "a", node("hardBreak"), "b", id="p"), node("heading", "c"))
    (after, _) = saved(before, wrap("ab", "bold"))
    assert [child["marks"] for child in after["content"]] == [[{"type": "bold"}]] * 3
    assert reasons(before, wrap("abc", "bold") | {"id": before.root.id}) == ["crosses-markup"]


@pytest.mark.parametrize(
    ("find", "new", "warnings"),
    [
        ("See the map", "Look around", ["dropped-markup"]),
        ("See the map", "See the chart", []),
        ("the map", "it", []),
    ],
)
def test_replacing_words_whose_marks_differ_is_warned_of(find, new, warnings):
    before = document(node("paragraph", "See ", run("the map", "link"), ".", id="p"))
    result = before.apply([{"op": "replace-text", "id": "p", "find": find, "with": new}])
    assert result.ok
    assert [warning.reason for warning in result.warnings] == warnings


def test_text_is_joined_only_where_it_was_edited():
    before = document(node("paragraph", "a", "b", run("c", "bold"), "d", id="p"))
    (retyped,) = saved(before, {"op": "set-type", "id": "p", "type": "heading"})
    assert len(retyped["content"]) == 4
    (edited,) = saved(before, {"op": "replace-text", "id": "p", "find": "c", "with": ""})
    assert edited["content"] == [run("abd")]
    assert saved(before, {"op": "set-text", "id": "p", "text": ""}) == [node("paragraph", id="p")]


@either_way
@pytest.mark.parametrize("kind", ["bulletList", "listItem", "horizontalRule"])
def test_text_cannot_go_directly_into_a_list_or_a_leaf(grammar, kind):
    item = node("listItem", node("paragraph", "x"), id="listItem")
    blocks = node("bulletList", item, id="bulletList"), node("horizontalRule", id="horizontalRule")
    before = document(*blocks, grammar=grammar)
    assert reasons(before, {"op": "set-text", "id": kind, "text": "y"}) == ["no-text"]
    assert reasons(before, insert({"type": kind, "text": "y"}, after=kind)) == ["unexpected-text"]


def test_without_a_grammar_the_document_shows_which_types_hold_text():
    before = document(node("caption", "x"), node("caption", id="c"), node("embed", id="e"))
    assert saved(before, {"op": "set-text", "id": "c", "text": "y"})[1]["content"] == [run("y")]
    assert reasons(before, {"op": "set-text", "id": "e", "text": "y"}) == ["no-text"]


@either_way
def test_inserted_text_nodes_and_marks_become_runs(grammar):
    before = document(node("paragraph", "Go", id="p"), grammar=grammar)
    words = {"type": "link", "attributes": {"href": "/"}, "children": [run("home")]}
    new = {"type": "paragraph", "children": [run("a"), {"type": "bold", "children": [words]}]}
    assert saved(before, insert(run(" on"), parentId="p"), insert(new)) == [
        node("paragraph", "Go on", id="p"),
        node("paragraph", "a", run("home", link("/"), "bold")),
    ]


@either_way
@pytest.mark.parametrize(
    "operation",
    [
        insert(node("heading", "x")),
        insert(node("heading", level=2)),
        insert({"type": "heading", "attributes": {"content": [run("x")]}}),
        insert(run("x")),
        insert(run("x", "bold"), parentId="p"),
        insert(run("x") | {"attributes": {"marks": ["bold"]}}, parentId="p"),
        insert(run(""), parentId="p"),
        insert({"type": "bold"}, parentId="p"),
        {"op": "set-type", "id": "p", "type": "text"},
        {"op": "set-type", "id": "p", "type": "bold"},
        insert({"type": "heading", "text": "x"}, parentId="p"),
        {"op": "wrap-text", "id": "p", "find": "Go", "type": "heading"},
    ],
)
def test_what_the_editor_would_reject_or_lose_is_refused_with_a_hint(grammar, operation):
    result = document(node("paragraph", "Go", id="p"), grammar=grammar).apply([operation])
    assert result.issues[0].hint


@pytest.mark.parametrize(
    "stored",
    [
        {"children": [{"type": "#comment", "text": "x"}]},
        {"marks": [{"type": "bold", "text": "x"}]},
        {"source": {"content": [{"type": "text", "text": "smuggled"}]}},
        {"source": []},
    ],
)
def test_a_stored_node_that_would_read_back_otherwise_is_refused(stored):
    restore = {"op": "restore", "after": "p", "node": {"type": "paragraph", "id": "n", **stored}}
    assert reasons(document(node("paragraph", id="p")), restore) == ["malformed-node"]


def test_a_chosen_id_is_saved_only_where_the_editor_keeps_ids():
    new, rule = {"type": "heading", "id": "new"}, {"type": "horizontalRule", "id": "rule"}
    with_ids = document(node("paragraph", id="p"), node("horizontalRule"))
    after = saved(with_ids, insert(new), insert(rule), insert({"type": "paragraph"}))
    assert after[1:4] == [node("paragraph"), node("horizontalRule"), node("heading", id="new")]

    data = KIT.to_dict()
    data["nodes"]["heading"]["attributes"]["id"] = {"type": "string"}
    for grammar, attrs in ((None, {}), (KIT, {}), (Grammar.from_dict(data), {"id": "new"})):
        before = document(node("paragraph"), grammar=grammar)
        assert saved(before, insert(new, parentId=before.root.id))[1] == node("heading", **attrs)


def test_an_id_cannot_be_doubled_but_a_person_can_be_mentioned_twice():
    before = document(node("paragraph", node("mention", id="ann"), id="p"), node("heading", id="h"))
    (issue,) = before.apply([{"op": "set-attribute", "id": "h", "key": "id", "value": "p"}]).issues
    assert (issue.code, issue.node_id, issue.caused_by) == ("duplicate-id", "h", 0)
    assert reasons(before, insert({"type": "heading", "attributes": {"id": "h"}})) == [issue.reason]
    mention = {"type": "mention", "attributes": {"id": "ann"}}
    assert len(saved(before, insert(mention, parentId="p"))[0]["content"]) == 2


def test_nodes_that_already_share_an_id_have_handles():
    before = document(node("paragraph", "a", id="p"), node("paragraph", "b", id="p"))
    assert reasons(before, {"op": "remove", "id": "p"}) == ["ambiguous-id"]
    first = before.root.children[0].id
    assert saved(before, {"op": "remove", "id": first}) == [node("paragraph", "b", id="p")]


@pytest.mark.parametrize(
    "address", ["javascript:go()", " \x01Java\nScript:go()", ["javascript:go()"], "data:text/html,"]
)
def test_a_new_script_link_needs_permission(address):
    before = document(node("paragraph", "one", id="p"), node("image", src="a.png"))
    image = insert({"type": "image", "attributes": {"src": address}})
    for operation in (wrap("one", "link", href=address), image):
        assert reasons(before, operation) == ["unsafe-content"]
        assert saved(before, operation, policy=Policy(allow_scripts=True))


def test_a_script_link_that_was_there_and_words_about_scripts_are_no_obstacle():
    before = document(
        node("paragraph", run("one two", link("javascript:go()")), id="p"),
        node("image", src="a.png"),
    )
    image = insert({"type": "image", "attributes": {"alt": "JavaScript: a guide"}})
    assert len(saved(before, wrap("one", "bold"), image)) == 3


def test_a_diff_between_files_is_what_a_person_would_write():
    old = document(node("paragraph", "one two", id="p"), node("heading", "Title"))
    new = document(node("paragraph", "one 2", id="p"), node("heading", "Title", level=2))
    assert [operation["op"] for operation in diff(old, new)] == ["replace-text", "set-attribute"]
