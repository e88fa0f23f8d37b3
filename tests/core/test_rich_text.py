"""The operations on words and markup, each with the file that it must give."""

import json
import re

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import barkup
from barkup import Policy, limits
from barkup.testing import patches
from tests.core import naive_text
from tests.test_guarantees import sample, saved, undone

LINKS = "<p id=a class=x>See <a href=/1>one</a> &amp; <!--c--><a href=/2>two</a>.</p>"
BOLD = "<p id=a>A <b>big red car</b> here</p>"


def op(name, id="a", **fields):
    return {"op": name, "id": id, **{key.rstrip("_"): value for key, value in fields.items()}}


def node(markup, **fields):
    return op("replace-node", with_=markup, **fields)


def words(find, new, **fields):
    return op("replace-text", find=find, with_=new, **fields)


def applied(source, *patch, format="html", **options):
    document = barkup.loads(source, format=format)
    result = barkup.apply_reply(document, json.dumps(patch), **options)
    if result.ok:
        assert undone(saved(result.document), result.inverse) == source.encode()
    return result


EDITS = {
    "links follow their words": (
        "<p id=a>See <a href=/1>one</a> and <a href=/2>two</a>.</p>",
        node("Read <a>two</a> before <a>one</a>."),
        "<p id=a>Read <a href=/2>two</a> before <a href=/1>one</a>.</p>",
    ),
    "translated links go by their addresses": (
        LINKS,
        node("Siehe <a href='/1'>eins</a> &amp; <a href='/2'>zwei</a>."),
        "<p id=a class=x>Siehe <a href=/1>eins</a> &amp; <!--c--><a href=/2>zwei</a>.</p>",
    ),
    "one address changes": (
        LINKS,
        node('See <a>one</a> &amp; <a href="/9">two</a>.'),
        LINKS.replace("href=/2", 'href="/9"'),
    ),
    "an empty tag with an id is the old node": (
        LINKS,
        node('<blockquote><p id="a"/></blockquote>'),
        f"<blockquote>{LINKS}</blockquote>",
    ),
    "a new type keeps the content": (BOLD, node('<h2 id="a"/>'), BOLD.replace("p", "h2")),
    "both halves of a split keep the attributes, and the first the id": (
        "<p id=a class='x'>One&nbsp;here. Two&nbsp;there.</p>",
        node("<p>One here.</p>\n<p>Two there.</p>"),
        """<p id=a class='x'>One&nbsp;here.</p><p class="x">Two&nbsp;there.</p>""",
    ),
    "a merge keeps the comment between": (
        "<div><p id=a>One.</p><!--c--><p id=b>Two&#33;</p></div>",
        node("One. Two!", through="b"),
        "<div><p id=a>One.<!--c--> Two&#33;</p></div>",
    ),
    "a list is undone": (
        "<div>\n  <ul id=a>\n    <li>A</li>\n    <li><B>Bc</B></li>\n  </ul>\n</div>",
        node("<p>A</p><p><b>Bc</b></p>"),
        "<div>\n  <p>A</p>\n  <p><B>Bc</B></p>\n</div>",
    ),
    "a reordering keeps each one's spelling": (
        "<div id=a><P>One <!--c-->here</P><p class=x>Two &#33;</p></div>",
        node("<div><p>Two !</p><p>One here</p></div>"),
        "<div id=a><p class=x>Two &#33;</p><P>One <!--c-->here</P></div>",
    ),
    "white space in pre is content": (
        "<pre id=a>a\n  b</pre>",
        node("a b"),
        "<pre id=a>a b</pre>",
    ),
    "children that a view left out stay": (
        "<ul id=a><li id=x>X</li><li id=y>Y</li><li id=z>Z</li></ul>",
        node('<ul id="a" data-omitted-children="2"><li id="y">New</li></ul>'),
        "<ul id=a><li id=x>X</li><li id=y>New</li><li id=z>Z</li></ul>",
    ),
    "a line break needs no end tag": (BOLD, node("A<br>car"), "<p id=a>A<br>car</p>"),
    "a translated label stays the only bold": (
        "<p id=a><b>Label</b>: some text</p>",
        words("Label: some text", "Étiquette : du texte ici"),
        "<p id=a><b>Étiquette</b> : du texte ici</p>",
    ),
    "also in a script without spaces": (
        "<p id=a><b>Label</b>: some text</p>",
        words("Label: some text", "标签\uff1a文本"),
        "<p id=a><b>标签</b>\uff1a文本</p>",
    ),
    "a longer word is still all bold": (
        "<p id=a>a <b>cat</b> sat</p>",
        words("a cat sat", "two cats sat"),
        "<p id=a>two <b>cats</b> sat</p>",
    ),
    "a word before a link stays outside it": (
        "<p id=a>the <a href=/m>map</a></p>",
        words("the map", "the new map"),
        "<p id=a>the new <a href=/m>map</a></p>",
    ),
    "formatting goes with its last word": (
        "<p id=a>is <b>very</b> late</p>",
        words("is very late", "is late"),
        "<p id=a>is late</p>",
    ),
    "the second occurrence": (
        "<p id=a>x x x</p>",
        words("x", "y", occurrence=2),
        "<p id=a>x y x</p>",
    ),
    "a rename finds a wrapped name, and leaves scripts": (
        "<div id=a>Acme Cloud, Acme\n Cloud<script>go('Acme Cloud')</script></div>",
        words("Acme Cloud", "Acme Sky", all=True),
        "<div id=a>Acme Sky, Acme\n Sky<script>go('Acme Cloud')</script></div>",
    ),
    "part of the bold comes off": (
        BOLD,
        op("unwrap-text", find="red", type="b"),
        "<p id=a>A <b>big </b>red<b> car</b> here</p>",
    ),
    "of two matches, the one in the link is meant": (
        "<p id=a>map or <a href=/m><i>map</i></a></p>",
        op("unwrap-text", find="map", type="a"),
        "<p id=a>map or <i>map</i></p>",
    ),
    "the link itself may be named": (
        "<p>See <a id=a href=/m>it</a></p>",
        op("unwrap-text", find="it", type="a"),
        "<p>See it</p>",
    ),
    "references inside a copy follow": (
        "<div><p id=a><a href=#t>go</a><a href=#u>out</a><B id=t>x</B></p></div>",
        op("copy", after="a"),
        "<div><p id=a><a href=#t>go</a><a href=#u>out</a><B id=t>x</B></p>"
        '<p id="a-2"><a href="#t-2">go</a><a href=#u>out</a><B id="t-2">x</B></p></div>',
    ),
    "a section moves with its comments": (
        "<div>\n <h2 id=a>A</h2>\n <!--n-->\n <p id=b>b</p>\n <p id=c>c</p>\n</div>",
        op("move", through="b", after="c"),
        "<div>\n <p id=c>c</p>\n <h2 id=a>A</h2>\n <!--n-->\n <p id=b>b</p>\n</div>",
    ),
    "several nodes are inserted": (
        "<div><p id=a>a</p></div>",
        {
            "op": "insert",
            "before": "a",
            "content": '<h2>T</h2>\n<p><a href="?a=1&copy=2">l</a></p>',
        },
        '<div><h2>T</h2><p><a href="?a=1&amp;copy=2">l</a></p><p id=a>a</p></div>',
    ),
}


@pytest.mark.parametrize("name", EDITS)
def test_an_edit_gives_the_smallest_change(name):
    source, operation, expected = EDITS[name]
    result = applied(source, operation)
    assert result.ok, result.issues
    assert barkup.dumps(result.document) == expected


@pytest.mark.parametrize(
    ("operation", "reason", "said"),
    [
        (node("one\na < b"), "bad-markup", "line 2, column 3"),
        (node("<b>a"), "bad-markup", "<b> is never closed"),
        (node("<b><i>a</b></i>"), "bad-markup", "</b> comes where <i> is open"),
        (node("&bogus;"), "bad-markup", "stands for no character"),
        (node('<a x="1" x="2">a</a>'), "bad-markup", "given twice"),
        (node("<!-- note -->"), "bad-markup", "comment"),
        (node("<b>" * 300), "too-deep", "200 levels"),
        (node('<p id="a">x</p><p id="a">y</p>'), "duplicate-id", '"a"'),
        (node('<p id="other">x</p>'), "duplicate-id", '"other"'),
        (node('<b id="h00000-9"/>'), "unknown-id", "h00000-9"),
        (node("<img src=x onerror=go()>"), "adds-script", "event handler"),
        (node("x", id="other", through="a"), "bad-range", "not a later sibling"),
        (words("e", "x", all=True, occurrence=1), "malformed-field", "both"),
        (words("red", "x", occurrence=2), "no-match", "only 1 match"),
        (words("red", "x", occurrence=0), "malformed-field", "from 1"),
        (op("unwrap-text", find="here", type="b"), "not-wrapped", "in no"),
        ({"op": "insert", "after": "a"}, "missing-field", '"content"'),
    ],
)
def test_what_cannot_be_done_is_an_issue(operation, reason, said):
    (issue,) = applied(f"<div>{BOLD}<p id=other>o</p></div>", operation).issues
    assert issue.reason == reason
    assert said in issue.message


def test_only_a_reply_forgives_quotes():
    document, patch = barkup.loads("<r id='a'>It\u2019s late</r>"), [words("It's late", "It's ok")]
    assert document.apply(patch).issues[0].reason == "no-match"
    result = barkup.apply_reply(document, json.dumps(patch))
    assert barkup.dumps(result.document) == "<r id='a'>It\u2019s ok</r>"
    assert "other quotes" in result.notes[0]


def test_an_entity_of_the_document_stays_one():
    source = '<!DOCTYPE r SYSTEM "r.dtd"><r><p id="a">Buy &product; now</p></r>'
    result = applied(source, node("<b>&product;</b> is &amp;product;"), format="xml")
    assert '<p id="a"><b>&product;</b> is &amp;product;</p>' in barkup.dumps(result.document)


def test_marks_mentions_and_typed_values_in_an_editors_document():
    document = sample("notes.tiptap.json")
    markup = (
        '<paragraph id="ask">Ask <mention id="u7"/>, <mention id="u7"/> and <link>the</link>'
        '</paragraph><heading level="3"><link href="404">Next</link></heading>'
    )
    result = document.apply([node(markup, id="ask")])
    _, paragraph, heading, _ = json.loads(barkup.dumps(result.document))["content"]
    mention = {"type": "mention", "attrs": {"id": "u7", "label": "Sales"}}
    assert [each for each in paragraph["content"] if each["type"] == "mention"] == [mention] * 2
    assert paragraph["content"][-1]["marks"][0]["attrs"] == {"href": "/plan", "target": None}
    assert heading["attrs"] == {"level": 3}
    assert heading["content"][0]["marks"][0]["attrs"]["href"] == "404"


def test_a_tree_takes_markup_and_changes_to_its_strings():
    document = sample("tree.json")
    block = '<div data-type="block" id="b1" data-featured="false"><div id="t1"/></div>'
    result = document.apply([node(block, id="b1"), words("Caves", "Hills", id="d")])
    assert barkup.dumps(result.document) == (
        barkup.dumps(document).replace("true", "false").replace("Caves", "Hills")
    )


@pytest.mark.parametrize(
    ("patch", "lost"),
    [
        ([node("Only <a>two</a>, <a>one</a>")], []),
        ([node("Only <a>two</a>")], ['link "/1"']),
        ([node('See <a href="/9">one</a>, <a>two</a>')], []),
        ([op("set-text", text="x")], ['link "/1"', 'link "/2"']),
        ([node("<h2>See <a>one</a> <a>two</a></h2>")], ['id "a"']),
        ([node("<a>two</a>"), {"op": "insert", "after": "a", "content": '<a href="/1">1</a>'}], []),
    ],
)
def test_what_is_gone_after_the_whole_patch_is_named(patch, lost):
    source = f"<div>{LINKS}</div>"
    told = applied(source, *patch, strict=True).warnings
    warnings = [each for each in told if each.reason == "lost-content"]
    assert sorted(n.message for n in warnings) == [f"The edit takes away the {n}." for n in lost]
    assert applied(source, *patch).ok == (not lost)
    assert applied(source, *patch, strict=True, policy=Policy(refuse_losses=True)).ok == (not lost)


@pytest.mark.parametrize(
    ("patch", "reasons"),
    [
        ([{"op": "insert", "parentId": "x", "content": "<td>n</td>"}], ["ragged-table"]),
        ([{"op": "insert", "parentId": row, "content": "<td>n</td>"} for row in "xy"], []),
        ([op("set-attribute", key="colspan", value="2")], ["ragged-table"]),
        ([words("1", "<b>1</b>")], ["tags-in-text"]),
        ([words("1", "1\n\n2")], ["blank-line"]),
    ],
)
def test_other_warnings(patch, reasons):
    table = "<table><tr id=x><td id=a>1<td rowspan=2>2<tr id=y><td>3</table>"
    result = barkup.loads(table, format="html").apply(patch)
    assert [each.reason for each in result.warnings] == reasons
    assert undone(saved(result.document), result.inverse) == table.encode()


@pytest.mark.parametrize(
    "patch",
    [[op("copy", parentId="a")] * 30, [words("x", "y" * 40, all=True)], [node("z" * 2000)]],
)
def test_a_patch_cannot_make_a_file_too_large_to_open(patch, monkeypatch):
    monkeypatch.setattr(limits, "DOCUMENT_BYTES", 3000)
    result = applied(f"<r><q>{'q' * 1000}</q><p id='a'>{'x ' * 90}</p></r>", *patch, format="xml")
    assert result.issues[0].reason == "too-large"


@pytest.mark.parametrize(
    ("name", "fields", "hint"),
    [
        ("remove-mark", {"id": "a"}, 'Did you mean "unwrap-text"?'),
        ("duplicate", {"id": "a", "after": "a"}, 'Did you mean "copy"?'),
        ("remove-bold", {"id": "a"}, "The operations are"),
        ("shove", {"id": "a", "after": "a"}, 'Did you mean "copy"?'),
    ],
)
def test_a_hint_never_suggests_a_more_destructive_operation(name, fields, hint):
    assert applied(BOLD, {"op": name, **fields}).issues[0].hint.startswith(hint)


def solid(letters):
    return [(each, tags and {*tags} - {"tbody"}) for each, tags in letters if each.strip()]


@pytest.mark.parametrize("name", ["page.html", "topic.dita", "notes.tiptap.json"])
@given(st.data())
def test_it_agrees_with_a_naive_applier(name, data):
    document = sample(name)
    patch = data.draw(patches(document, valid=True, size=1))
    assume(patch and not re.search(r" id=[^<>]*></", patch[0].get("with", "")))
    expected = solid(naive_text.apply(document.to_tree(), patch[0]))
    result = document.apply(patch, policy=Policy(tolerate_existing=True))
    actual = solid(naive_text.read(result.document.to_tree())[0])
    assert [each for each, _ in actual] == [each for each, _ in expected]
    assert all(tags in (None, got) for (_, tags), (_, got) in zip(expected, actual, strict=True))


@pytest.mark.parametrize(
    ("source", "change", "warned"),
    [
        (BOLD, op("wrap-text", find="here", type="a"), True),
        (BOLD, op("wrap-text", find="here", type="a", attributes={"href": "/x"}), False),
        (LINKS, node("<a>See</a> <a>one</a> &amp; <a>two</a>."), True),
        (LINKS, node("Read <a>one</a> &amp; <a>two</a>."), False),
        ("<p id=a>An <a>old</a> one</p>", words("one", "link"), False),
        (
            "<?xml version='1.0'?><item id='a'>x</item>",
            op("wrap-text", find="x", type="link"),
            False,
        ),
        (
            '{"type":"doc","content":[{"type":"paragraph","attrs":{"id":"a"},'
            '"content":[{"type":"text","text":"Hi"}]}]}',
            op("wrap-text", find="Hi", type="link"),
            True,
        ),
    ],
)
def test_a_new_link_without_an_address_is_warned_of(source, change, warned):
    assert applied(source, change, format=None).ok == (not warned)
    result = applied(source, change, format=None, strict=True)
    assert result.ok
    assert [each.reason for each in result.warnings] == ["no-address"] * warned


@pytest.mark.parametrize("rows", [("sthead", "strow"), ("chhead", "chrow")])
def test_a_dita_header_is_a_row_of_its_table(rows):
    table = "<t><{0} id='a'><c>1</c></{0}><{1}><c>2</c></{1}></t>".format(*rows)
    result = applied(table, {"op": "insert", "parentId": "a", "content": "<c>n</c>"}, format="xml")
    assert [each.reason for each in result.issues] == ["ragged-table"]
