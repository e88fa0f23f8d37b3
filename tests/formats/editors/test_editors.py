import json

import pytest

import barkup
from barkup.document.nodes import elements, own_text
from barkup.formats.table import built_in
from tests.formats.editors.editorkit import (
    COLOURS,
    SAMPLES,
    TEXT_BLOCK,
    block,
    component,
    holder,
    lexical,
    opened,
    reasons,
    saved,
    span,
    styled,
)

every_editor = pytest.mark.parametrize("name", SAMPLES)
REAL = {
    "playground.lexical.json": "lexical",
    "richtext.slate.json": "slate",
    "lists.portabletext.json": "portable-text",
    "notion.blocknote.json": "blocknote",
    "home.puck.json": "puck",
    "issue.adf.json": "adf",
    "sample.ipynb": "notebook",
    "novel.tiptap.json": "prosemirror",
    "starter-kit.tiptap.json": "prosemirror",
}

_DISPLAY = {"output_type": "display_data", "metadata": {}}


def wrap(find, kind, **attributes):
    return {
        "op": "wrap-text",
        "id": f"@{find}",
        "find": find,
        "type": kind,
        "attributes": attributes,
    }


def insert(kind, after="@Daily bread", **fields):
    return {"op": "insert", "after": after, "node": {"type": kind, **fields}}


def setting(node_id, key, value):
    return {"op": "set-attribute", "id": node_id, "key": key, "value": value}


@pytest.mark.parametrize(("file", "name"), REAL.items())
def test_a_real_file_is_edited_and_undone_through_saves(shared, file, name):
    data = (shared / "documents" / file).read_bytes()

    def words(document):
        node = next(n for n in document if own_text(n).strip() or "title" in n.attributes)
        old = (own_text(node) or node.attributes["title"]).split()[-1]
        return {"op": "replace-text", "id": node.id, "find": old, "with": "café", "occurrence": 1}

    def top(document, place):
        return elements(document.root)[place].id

    new = {"type": TEXT_BLOCK.get(name, "paragraph"), "text": "New"}
    steps = [
        words,
        lambda d: {
            "op": "insert",
            "after": top(d, 0),
            "node": {"type": "Space"} if name == "puck" else new,
        },
        lambda d: {"op": "move", "id": top(d, 0), "after": top(d, -1)},
        lambda d: {"op": "copy", "id": top(d, 1), "before": top(d, 0)},
        lambda d: {"op": "remove", "id": top(d, 2)},
    ]
    history = []
    for step in steps:
        document = barkup.loads(data)
        assert document.format.name == name
        result = document.apply([step(document)])
        history.append((data, json.dumps(result.inverse)))
        data = barkup.dump_bytes(result.document)
        assert data != history[-1][0]
    for before, inverse in reversed(history):
        data = barkup.dump_bytes(barkup.loads(data).apply(json.loads(inverse)).document)
        assert data == before


@every_editor
def test_only_the_changed_words_differ(name):
    document = opened(name)
    assert document.format.name == name
    patch = {"op": "replace-text", "id": document.root.id, "find": "seven", "with": "six"}
    after = barkup.dumps(document.apply([patch]).document)
    assert after == barkup.dumps(document).replace("seven", "six")


@every_editor
def test_a_dict_comes_back_in_its_own_shape(name):
    document = barkup.Document.from_dict(SAMPLES[name])
    result = document.apply(
        [
            {
                "op": "replace-text",
                "id": document.root.id,
                "find": "Rye" if name != "portable-text" else "Daily",
                "with": "Oat",
            }
        ]
    )
    assert document.to_dict() == SAMPLES[name]
    assert result.document.to_dict() == json.loads(barkup.dumps(result.document)) != SAMPLES[name]
    assert result.to_dict()["node"]["id"] == document.root.id
    assert opened(name).to_dict().keys() <= {"type", "id", "attributes", "children"}


@every_editor
def test_replacing_a_node_with_its_own_view_changes_nothing(name):
    document = opened(name)
    patch = {"op": "replace-node", "id": document.root.id, "with": barkup.view(document)}
    assert barkup.dumps(document.apply([patch]).document) == barkup.dumps(document)


@every_editor
def test_a_diff_gives_the_other_file(name):
    old = opened(name)
    new = json.loads(barkup.dumps(old).replace("Daily", "Our").replace("/map", "/way"))
    after = old.apply(barkup.diff(old, barkup.Document.from_dict(new))).document
    assert json.loads(barkup.dumps(after)) == new


@pytest.mark.parametrize(
    ("name", "operation"),
    [
        ("lexical", wrap("Daily", "link", url="javascript:go()")),
        ("slate", wrap("Daily", "link", url="javascript:go()")),
        ("blocknote", wrap("Daily", "link", href="javascript:go()")),
        ("portable-text", wrap("Daily", "link", href="javascript:go()")),
        ("adf", wrap("Daily", "link", href="javascript:go()")),
        ("puck", setting("Heading-1", "links", [{"href": "javascript:go()"}])),
        ("puck", setting("Heading-1", "title", "<p><img src=x onerror=go()></p>")),
        ("notebook", insert("markdown", text="[a](javascript:go())")),
        ("notebook", insert("markdown", text="<img src=x onerror=go()>")),
        (
            "notebook",
            setting("p", "outputs", [_DISPLAY | {"data": {"application/javascript": "go()"}}]),
        ),
    ],
)
def test_a_script_is_refused(name, operation):
    assert reasons(opened(name), operation) == ["unsafe-content"]


@pytest.mark.parametrize(
    ("name", "operation", "reason"),
    [
        ("lexical", wrap("Daily", "list"), "invalid-child"),
        ("lexical", wrap("Daily", "link", href="/a"), "missing-attribute"),
        ("lexical", wrap("Daily", "strong"), "unknown-type"),
        ("lexical", setting("@Daily", "children", []), "unknown-attribute"),
        ("slate", wrap("Daily", "color", shade="red"), "reads-back-otherwise"),
        ("adf", wrap("Daily", "bold"), "unknown-type"),
        ("adf", insert("panel", text="Note"), "unexpected-text"),
        ("blocknote", insert("tableRow"), "invalid-child"),
        ("notebook", wrap("Daily", "bold"), "unknown-type"),
        ("notebook", insert("paragraph"), "unknown-type"),
        ("notebook", setting("h", "outputs", []), "wrong-type"),
        ("puck", insert("Card", text="Words"), "invalid-child"),
    ],
)
def test_what_the_editor_would_not_take_is_refused(name, operation, reason):
    assert reason in reasons(opened(name), operation)


@pytest.mark.parametrize("name", ["slate", "blocknote", "portable-text"])
def test_an_array_keeps_a_block_by_which_it_is_known(name):
    document = opened(name)
    patch = [{"op": "remove", "id": node.id} for node in document.root.children]
    assert reasons(document, *patch) == ["too-few-children"]


@pytest.mark.parametrize(
    "value",
    [
        [{"text": "File", "children": [{"text": "Open"}]}],
        [{"type": "file", "props": 1, "size": 2}],
        {"root": {"type": "root"}},
    ],
)
def test_other_json_is_not_taken_for_an_editors(value):
    assert not any(built_in(name).recognises(value) for name in SAMPLES)


def test_lexical_gets_its_fields_bits_and_numbers():
    patch = insert("listitem", "@Rye loaf", text="Bagel"), wrap("sharp", "code"), insert("heading")
    _, heading, words, items = saved(opened("lexical"), *patch)["root"]["children"]
    assert json.dumps(heading) == json.dumps(lexical("heading", tag="h1"))
    assert [run["format"] for run in words["children"][:3]] == [0, 1, 17]
    assert items["children"][1:] == [
        lexical("listitem", "Bagel", value=2),
        lexical("listitem", "Soft bun", value=3),
    ]


def test_lexical_keeps_its_wrapper_and_its_kinds_of_text():
    code = lexical("code", "let a", language="js")
    code["children"][0] |= {"type": "code-highlight", "highlightType": "keyword"}
    file = {"editorState": {"root": lexical("root", code)}, "source": "Playground"}
    document = barkup.loads(json.dumps(file, indent=2))
    assert (
        '<code-highlight highlightType="keyword">let a</code-highlight></codeBlock>'
        in barkup.view(document)
    )
    after = saved(document, {"op": "replace-text", "id": "@let a", "find": "let", "with": "var"})
    assert json.dumps(after) == json.dumps(file).replace("let a", "var a")


def test_plate_gives_each_new_block_an_id_and_a_text():
    document = barkup.loads('[{"type":"p","id":"a","children":[{"text":"Daily bread"}]}]')
    first, new = saved(document, insert("p"), wrap("Daily", "color", value="red"))
    assert first["children"] == [{"text": "Daily", "color": "red"}, {"text": " bread"}]
    assert new == {"type": "p", "id": new["id"], "children": [{"text": ""}]}


def test_the_definitions_of_portable_text_follow_its_links():
    unlink = {"op": "unwrap-text", "id": "p", "find": "the map", "type": "link"}
    first, second, _ = saved(opened("portable-text"), wrap("bread", "link", href="/b"), unlink)
    (definition,) = first["markDefs"]
    assert definition == {"_key": definition["_key"], "_type": "link", "href": "/b"}
    assert first["children"][1]["marks"] == [definition["_key"]]
    assert (second["markDefs"], second["children"][2]) == ([], span("c", ", see the map"))


def test_blocknote_keeps_words_and_nested_blocks_apart():
    new = {"op": "insert", "parentId": "h", "node": {"type": "paragraph", "id": "x", "text": "Sub"}}
    mention = {
        "op": "insert",
        "parentId": "p",
        "node": {"type": "mention", "attributes": {"id": "h"}},
    }
    other = block("m", "paragraph", [{"type": "mention", "props": {"id": "ana"}}])
    document = barkup.loads(json.dumps([*SAMPLES["blocknote"], other]))
    heading, words, *_ = saved(document, new, mention)
    assert json.dumps(heading["children"]) == json.dumps([block("x", "paragraph", [styled("Sub")])])
    assert words["content"][-1] == {"type": "mention", "props": {"id": "h"}}
    assert words["props"] == COLOURS


def test_a_partial_block_stays_as_short_as_it_can():
    document = barkup.loads('[{"type":"paragraph","content":"Daily bread"}]')
    patch = {"op": "replace-text", "id": "@Daily", "find": "Daily", "with": "Our"}
    assert saved(document, patch) == [{"type": "paragraph", "content": "Our bread"}]
    assert saved(document, wrap("Daily", "bold"))[0]["content"] == [
        styled("Daily", bold=True),
        " bread",
    ]


def test_an_atlassian_task_gets_its_id_and_state():
    after = saved(opened("adf"), insert("taskItem", "r", text="Bun"), wrap("Daily", "strong"))
    attributes = after["content"][2]["content"][1]["attrs"]
    assert attributes == {"state": "TODO", "localId": attributes["localId"]}


def test_a_puck_slot_is_filled_and_emptied():
    move = {"op": "move", "id": "Heading-1", "parentId": "Grid-1"}
    after = saved(opened("puck"), move, {"op": "remove", "id": "Card-1"})
    assert after["content"][0] == component("Grid-1", items=[SAMPLES["puck"]["content"][0]])
    emptied = saved(
        opened("puck"), {"op": "remove", "id": "Card-1"}, setting("Heading-1", "links", [])
    )
    refilled = saved(barkup.loads(json.dumps(emptied)), setting("Heading-1", "links", [1]))
    assert [each["props"].get("links") for each in refilled["content"]] == [[1], None, None]


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ("left", "right", "duplicate-key"),
        ("left", "gap", "duplicate-key"),
        ("c:top", "c:end", "duplicate-key"),
        ("left", [], "reads-back-otherwise"),
    ],
)
def test_a_puck_slot_or_zone_cannot_be_renamed_over_another(old, new, reason):
    columns = component("c", gap=2, left=[component("a")], right=[component("b")])
    page = {"root": {}, "content": [columns], "zones": {"c:top": [], "c:end": [component("z")]}}
    document = barkup.loads(json.dumps(page), format="puck")
    (slot,) = (node.id for node in document if node.attributes.get("name") == old)
    assert reasons(document, setting(slot, "name", new)) == [reason]


def test_a_puck_zone_follows_its_component():
    assert saved(opened("puck"), {"op": "remove", "id": "Columns-1"})["zones"] == {}
    assert list(saved(opened("puck"), setting("Columns-1", "id", "C"))["zones"]) == ["C:left"]
    zones = saved(opened("puck"), {"op": "copy", "id": "Columns-1", "after": "Grid-1"})["zones"]
    assert zones["Columns-1-2:left"] == [component("Text-1-2", text="Rye loaf")]
    for op in ("copy", "move"):
        inside = {"op": op, "id": "Columns-1", "after": "Text-1"}
        assert reasons(opened("puck"), inside) == ["move-into-self"]


def test_a_cell_gets_the_fields_of_its_type():
    retype = {"op": "set-type", "id": "p", "type": "markdown"}
    _, new, old = saved(opened("notebook"), insert("code", text="a\nb <script>"), retype)["cells"]
    empty = {"cell_type": "code", "execution_count": None, "metadata": {}, "outputs": []}
    assert new == empty | {"id": new["id"], "source": ["a\n", "b <script>"]}
    assert list(new) == sorted(new)
    assert list(old) == ["cell_type", "id", "metadata", "source"]
    assert [each.reason for each in opened("notebook").apply([retype]).warnings] == ["lost-content"]


def test_an_older_notebook_gets_no_ids():
    cell = {"cell_type": "markdown", "metadata": {}, "source": "Daily bread"}
    document = barkup.loads(
        json.dumps(SAMPLES["notebook"] | {"cells": [cell], "nbformat_minor": 4})
    )
    assert "id" not in saved(document, insert("markdown", id="x", text="`<script>`"))["cells"][1]


def test_views_leave_out_what_says_nothing():
    document = opened("lexical")
    assert f'<heading id="{holder(document, "Daily")}" tag="h2">Daily' in barkup.view(document)


@pytest.mark.parametrize(
    ("name", "text", "place"),
    [
        ("slate", '[{"children": [{"text": 1}]}]', r"root\[0\]\.children\[0\]"),
        ("slate", '[{"children": [{"text": "a", "#": true}]}]', "type of a mark"),
        ("puck", '{"content": [[]], "root": {}}', r"root\.content\[0\]"),
        ("blocknote", '[{"type": "paragraph", "children": [[]]}]', "must be an object"),
        ("blocknote", '[{"type": "paragraph", "content": [{"type": "text"}]}]', 'needs a "text"'),
        (
            "portable-text",
            '[{"_type": "block", "children": [{"_type": "span", "text": "a", "marks": "em"}]}]',
            "array",
        ),
        ("notebook", '{"nbformat": 4}', "wrong kind"),
    ],
)
def test_misshapen_json_is_refused_with_its_place(name, text, place):
    with pytest.raises(barkup.DocumentError, match=place):
        barkup.loads(text, format=name)


def test_a_mark_that_the_document_has_is_known():
    glowing = {"type": "paragraph", "children": [{"text": "Hot", "glow": True}]}
    document = barkup.loads(json.dumps([*SAMPLES["slate"], glowing]))
    again = {"op": "replace-node", "id": "@Rye loaf", "with": "<glow>Rye</glow> loaf"}
    assert saved(document, again)[2]["children"][0]["children"][0] == {
        "text": "Rye",
        "glow": True,
    }
