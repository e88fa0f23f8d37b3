import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

import barkup
from barkup.testing import grammars, trees


def test_the_published_views_match_byte_for_byte(shared):
    vectors = json.loads((shared / "conformance/view-vectors.json").read_text())["vectors"]
    assert len(vectors) == 39
    page = barkup.Grammar.load("page")
    for vector in vectors:
        document = barkup.Document.from_dict(vector["tree"], page)
        mode = vector.get("mode") or "minimal"
        if vector["expected"]["ok"]:
            assert barkup.view(document, vector["focus"], mode=mode) == vector["expected"]["html"]
        else:
            with pytest.raises(barkup.DocumentError) as refusal:
                barkup.view(document, vector["focus"], mode=mode)
            assert refusal.value.issues[0].code == "invalid-view"


@st.composite
def focused_documents(draw):
    grammar = draw(grammars())
    document = barkup.Document.from_dict(draw(trees(grammar, size=20)), grammar)
    ids = [node.id for node in document]
    focus = draw(st.lists(st.sampled_from(ids), min_size=1, max_size=3))
    return document, focus, draw(st.sampled_from(["minimal", "focused"]))


def shown_nodes(tree):
    yield tree
    for child in tree.get("children", ()):
        yield from shown_nodes(child)


@given(focused_documents())
def test_counts_are_honest_and_order_is_kept(case):
    document, focus, mode = case
    tree = json.loads(barkup.view(document, focus, mode=mode, notation="json"))
    in_full = {node.id for target in focus for node in document.lineage(target)}
    assert {each["id"] for each in shown_nodes(tree) if "collapsed" not in each} == in_full
    for shown in shown_nodes(tree):
        children = [child.id for child in document.node(shown["id"]).children]
        listed = [child["id"] for child in shown.get("children", ())]
        hidden = shown.get("childCount", 0) + shown.get("omittedChildren", 0)
        assert len(listed) + hidden == len(children)
        assert listed == [child for child in children if child in listed]
        if shown["id"] in focus or (mode == "focused" and shown["id"] in in_full):
            assert listed == children


@given(focused_documents())
def test_every_id_in_a_markup_view_can_be_patched(case):
    document, focus, mode = case
    as_json = json.loads(barkup.view(document, focus, mode=mode, notation="json"))
    as_markup = barkup.loads(barkup.view(document, focus, mode=mode), document.grammar)
    ids = [node.id for node in as_markup]
    assert ids == [each["id"] for each in shown_nodes(as_json)]
    assert document.apply([{"op": "set-name", "id": each, "name": "seen"} for each in ids]).ok


def test_without_a_focus_the_view_is_the_whole_markup(brochure, corpus):
    assert barkup.view(brochure) == (corpus / "documents/brochure.html").read_text()


def test_a_grammar_may_not_use_the_names_of_views():
    grammar = barkup.Grammar.from_dict(
        {"nodes": {"box": {"attributes": {"childCount": {"type": "number"}}}}}
    )
    document = barkup.Document.from_dict({"type": "box", "id": "a"}, grammar)
    with pytest.raises(barkup.DocumentError, match="childCount"):
        barkup.view(document, ["a"])


def test_a_node_without_an_id_is_shown_by_a_handle_that_works():
    document = barkup.Document.from_dict({"type": "list", "children": [{"type": "item"}]})
    handle = re.findall(r' id="([^"]+)"', barkup.view(document))[1]
    assert document.apply([{"op": "remove", "id": handle}]).document.to_dict() == {"type": "list"}


TOPIC = """<topic id="t">
  <title>Care &amp; repair</title>
  <body id="b">
    <p id="p">Turn the <b id="v">red <i id="i">valve</i></b>&nbsp;now.<!-- why --></p>
    <p id="q">Wait.</p>
  </body>
</topic>"""


def test_a_focused_node_shows_its_text_with_inline_markup():
    document = barkup.loads('<!DOCTYPE topic SYSTEM "topic.dtd">' + TOPIC)
    assert barkup.view(document, "p").splitlines() == [
        '<topic id="t" data-omitted-children="1">',
        '  <body id="b" data-omitted-children="1">',
        '    <p id="p">Turn the <b id="v">red <i id="i">valve</i></b>&nbsp;now.</p>',
        "  </body>",
        "</topic>",
    ]


def test_a_focused_container_shows_its_text_only_while_that_is_short():
    short = barkup.loads('<!DOCTYPE topic SYSTEM "topic.dtd">' + TOPIC)
    assert '<p id="q">Wait.</p>' in barkup.view(short, "b")
    long = short.apply([{"op": "set-text", "id": "p", "text": "word " * 400}]).document
    placeholder = '<p id="q" data-collapsed="true" data-child-count="0" data-preview="Wait."></p>'
    assert placeholder in barkup.view(long, "b")


def test_marks_are_shown_as_tags():
    link = {"type": "link", "attrs": {"href": "/a?b&c", "class": None}}
    runs = [{"type": "text", "text": "a < b "}, {"type": "text", "text": "go", "marks": [link]}]
    paragraph = {"type": "paragraph", "attrs": {"id": "p"}, "content": runs}
    document = barkup.loads(json.dumps({"type": "doc", "content": [paragraph]}))
    assert (
        '<paragraph id="p">a &lt; b <link href="/a?b&amp;c">go</link></paragraph>'
        in barkup.view(document, "p")
    )


@pytest.mark.parametrize(
    ("format", "content"),
    [
        ("html", "<h2>Dogs</h2><p>No <b>d</b>ogs.</p>"),
        ("html", "<ul><li>Dogs<ul><li>No dogs.</li></ul></li></ul>"),
        ("xml", "<title>Dogs</title><para>No <emphasis>d</emphasis>ogs.</para>"),
    ],
)
def test_a_preview_keeps_blocks_apart_and_words_whole(format, content):
    text = f'<div><p id="a">Hours</p><section>{content}</section></div>'
    shown = barkup.view(barkup.loads(text, format=format), ["a"], mode="focused")
    assert 'data-preview="Dogs No dogs."' in shown
