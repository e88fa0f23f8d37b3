"""What each editor requires with no grammar given, and what an edit must keep."""

import json

import pytest

import barkup
from barkup.document.nodes import text_of
from tests.formats.editors.editorkit import (
    SAMPLES,
    atlassian,
    block,
    lexical,
    opened,
    reasons,
    saved,
    styled,
)


def loaded(value):
    return barkup.loads(json.dumps(value))


def run(text, *marks):
    return {"type": "text", "text": text, "marks": [{"type": each} for each in marks]}


def link(text, address):
    return {"type": "text", "text": text, "marks": [{"type": "link", "attrs": {"href": address}}]}


def tiptap(*blocks):
    return loaded(atlassian("doc", atlassian("paragraph", "Daily bread"), *blocks))


def insert(markup):
    return {"op": "insert", "after": "@Daily", "content": markup}


@pytest.mark.parametrize(
    ("name", "markup", "reason"),
    [
        ("tiptap", "<callout>Mind</callout>", "unknown-type"),
        ("tiptap", "<table><tr><td>A</td></tr></table>", "unknown-type"),
        ("tiptap", "<p><strong><code>a</code></strong></p>", "conflicting-marks"),
        ("tiptap", "<pre><em>a</em></pre>", "mark-not-allowed"),
        ("tiptap", "<ul></ul>", "too-few-children"),
        ("tiptap", "<ul><li><h2>A</h2></li></ul>", "wrong-order"),
        ("tiptap", '<heading level="9">A</heading>', "wrong-type"),
        ("adf", "<blockquote><h2>A</h2></blockquote>", "invalid-child"),
        ("adf", '<p colour="red">A</p>', "unknown-attribute"),
        ("adf", '<panel panelType="hint"><p>A</p></panel>', "wrong-type"),
        ("adf", "<p><inlineCard/></p>", "editor-rule"),
        ("lexical", '<heading level="3">A</heading>', "unknown-attribute"),
        ("lexical", "<br>", "invalid-child"),
        ("blocknote", '<p><mention user="a"/></p>', "unknown-type"),
        ("portable-text", "<p><glow>A</glow></p>", "unknown-type"),
    ],
)
def test_a_standard_rule_holds_with_no_grammar(name, markup, reason):
    document = tiptap() if name == "tiptap" else opened(name)
    assert reason in reasons(document, insert(markup))


def test_what_the_document_already_does_is_allowed():
    callout = atlassian("callout", "Mind")
    document = tiptap(callout, atlassian("paragraph", run("a", "bold", "code")))
    new = "<callout>Also</callout><p><strong><code>b</code></strong></p>"
    assert len(saved(document, insert(new))["content"]) == 5


def test_a_fault_that_was_there_does_not_stop_an_edit():
    document = loaded(SAMPLES["adf"] | {"content": [atlassian("heading", "Daily", level="two")]})
    edit = {"op": "replace-text", "id": "@Daily", "find": "Daily", "with": "Weekly"}
    assert saved(document, edit)["content"] == [atlassian("heading", "Weekly", level="two")]


def test_a_type_that_a_grammar_declares_is_allowed():
    types = {"document": {"children": ["*"]}, "paragraph": {}, "callout": {}}
    grammar = barkup.Grammar.from_dict({"roots": ["document"], "nodes": types})
    value = [{"type": "paragraph", "children": [{"text": "Daily"}]}]
    document = barkup.loads(json.dumps(value), grammar=grammar)
    assert reasons(document, insert("<callout>Mind</callout>")) == []
    assert reasons(loaded(value), insert("<callout>Mind</callout>")) == ["unknown-type"]


@pytest.mark.parametrize(
    "value",
    [
        atlassian("doc", atlassian("paragraph", "Open ", {"type": "txt", "text": "at nine"})),
        [block("a", "paragraph", [styled("Open "), styled("at nine") | {"type": "Text"}])],
    ],
)
def test_a_run_whose_type_is_misspelt_still_shows_its_words(value):
    document = loaded(value)
    assert text_of(document.root) == "Open at nine"
    edited = saved(document, {"op": "replace", "old": "nine", "new": "ten"})
    assert json.dumps(edited) == json.dumps(value).replace("nine", "ten")


@pytest.mark.parametrize(
    "markup", ["Obst", "<li>Obst</li>", '<bulletListItem id="a">Obst</bulletListItem>']
)
def test_new_words_for_a_block_keep_its_nested_blocks(markup):
    inner = block("b", "bulletListItem", [styled("Apples")])
    document = loaded([block("a", "numberedListItem", [styled("Fruit")], inner)])
    (item,) = saved(document, {"op": "replace-node", "id": "a", "with": markup})
    assert (item["content"], item["children"]) == ([styled("Obst")], [inner])
    assert (item["type"] == "numberedListItem") == ("bullet" not in markup)


def test_new_words_for_a_tiptap_item_keep_its_sublist():
    inner = atlassian("bulletList", atlassian("listItem", atlassian("paragraph", "Apples")))
    item = atlassian("listItem", atlassian("paragraph", "Fruit"), inner, id="a")
    edited = saved(
        tiptap(atlassian("bulletList", item)),
        {"op": "replace-node", "id": "a", "with": "<li>Obst</li>"},
    )
    assert edited["content"][1]["content"][0]["content"] == [atlassian("paragraph", "Obst"), inner]


def test_lexical_gets_a_sublist_in_an_item_of_its_own():
    edited = saved(opened("lexical"), insert("<ul><li>Fruit<ul><li>Apples</li></ul></li></ul>"))
    items = edited["root"]["children"][1]["children"]
    assert [[each["type"] for each in item["children"]] for item in items] == [["text"], ["list"]]


@pytest.mark.parametrize(
    ("new", "widths"),
    [
        ("<td>B</td>", [400]),
        ("<td>B</td><td>A</td>", [400, 50]),
        ("<td>A</td><td>N</td><td>B</td>", [50, 50, 400]),
    ],
)
def test_a_column_keeps_its_width(new, widths):
    cells = [lexical("tablecell", lexical("paragraph", each), headerState=0) for each in "AB"]
    table = lexical("table", lexical("tablerow", *cells), colWidths=[50, 400])
    edit = {"op": "replace", "old": "<td>A</td><td>B</td>", "new": new}
    assert (
        saved(loaded({"root": lexical("root", table)}), edit)["root"]["children"][0]["colWidths"]
        == widths
    )


@pytest.mark.parametrize(
    ("markup", "addresses"),
    [
        ("Erst <a>zahlen</a>, dann <a>lesen</a>.", None),
        ("Nur <a>zahlen</a>.", None),
        ('Erst <a href="/pay">zahlen</a>, dann <a>lesen</a>.', ["/pay", "/terms"]),
        ("First <a>pay up</a>, then <a>read on</a>.", ["/pay", "/terms"]),
    ],
)
def test_a_reply_is_refused_where_its_links_could_have_swapped(markup, addresses):
    words = "Read the ", link("terms", "/terms"), " before you ", link("pay", "/pay"), "."
    document = tiptap(atlassian("paragraph", *words, id="p"))
    result = barkup.apply_reply(
        document, json.dumps([{"op": "replace-node", "id": "p", "with": markup}])
    )
    if addresses is None:
        assert [issue.reason for issue in result.issues] == ["uncertain-link"]
    else:
        runs = result.document.node("p").children
        assert [mark.attributes["href"] for each in runs for mark in each.marks] == addresses
