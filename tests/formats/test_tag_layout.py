"""White space around an edit: layout between blocks, and content between words."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import barkup
from barkup.document.nodes import text_of
from tests.formats.tagkit import op, patched

each_format = pytest.mark.parametrize("format", ["html", "xml"])
LINE = "<p>\n  <b>Ann</b> <q></q><i>Lee</i><u>s</u>\n</p>"
MENU = "<nav>\n  <a>A</a>\n  <b>B</b>\n</nav>"
BLOCKS = "<div>\n  <h2>T</h2>\n  <p>x</p> <!-- on x -->\n  <pre>y</pre>\n</div>"
NOTE = {"type": "sup", "text": "1"}
EDITS = [
    (LINE, op("remove", "<q>"), "<q></q>", ""),
    (LINE, op("insert", after="<i>", node=NOTE), "</i>", "</i><sup>1</sup>"),
    (LINE, op("insert", parentId="<p>", node=NOTE), "</u>", "</u>\n  <sup>1</sup>"),
    (LINE, op("wrap-text", "<p>", find="Lees", type="em"), "<i>Lee</i><u>s</u>", "<em>%s</em>"),
    (LINE, op("replace-node", "<i>", with_="<i>L</i><b>ee</b>"), "Lee</i>", "L</i><b>ee</b>"),
    (
        LINE,
        op("move", "<b>", after="<u>"),
        "<b>Ann</b> <q></q><i>Lee</i><u>s</u>",
        "<q></q><i>Lee</i><u>s</u> <b>Ann</b>",
    ),
    (
        "<p>\n  Price: 5\n</p>",
        op("wrap-text", "<p>", find="Price: 5", type="b"),
        "Price: 5",
        "<b>%s</b>",
    ),
    ("<p>a<span><q></q> <b>c</b>\n</span></p>", op("remove", "<q>"), "<q></q>", ""),
    (MENU, op("insert", after="<a>", node=NOTE), "</a>", "</a>\n  <sup>1</sup>"),
    (MENU, op("move", "<a>", after="<b>"), "<a>A</a>\n  <b>B</b>", "<b>B</b>\n  <a>A</a>"),
    (BLOCKS, op("move", "<p>", after="<h2>"), "", ""),
    (BLOCKS, op("copy", "<h2>", after="<p>"), "x -->", "x -->\n  <h2>T</h2>"),
    (BLOCKS, op("remove", "<h2>", through="<p>"), "<h2>T</h2>\n  <p>x</p> ", ""),
    (
        BLOCKS,
        op("replace-node", "<h2>", with_="<ol><li>T</li><li>U</li></ol>"),
        "<h2>T</h2>",
        "<ol>\n    <li>T</li>\n    <li>U</li>\n  </ol>",
    ),
]


@each_format
@pytest.mark.parametrize(("source", "operation", "old", "new"), EDITS)
def test_edits(source, operation, old, new, format):
    assert patched(source, operation, format=format) == source.replace(old, new.replace("%s", old))


@each_format
@settings(max_examples=60)
@given(data=st.data())
def test_no_edit_joins_or_parts_words(format, data):
    gaps = data.draw(st.lists(st.sampled_from(["", " ", "\n  "]), min_size=5, max_size=5))
    parts = ["<b>a</b>", "<i>b</i>", "<u>c</u>"]
    parts.insert(data.draw(st.integers(0, 3)), "<q id='q'></q>")
    inside = "".join(map(str.__add__, gaps, [*parts, ""]))
    frame = data.draw(st.sampled_from(["<p>%s</p>", "<p>x<span>%s</span>y</p>"]))
    document = barkup.loads(frame % inside, format=format)
    other = data.draw(st.sampled_from([n for n in document if n.type in ("b", "i", "u")]))
    place = {data.draw(st.sampled_from(["before", "after"])): other.id}
    operations = [
        op("remove", "q"),
        op("move", "q", **place),
        op("insert", node={"type": "s"}, **place),
        op("wrap-text", document.parent("q").id, find=text_of(other), type="em"),
    ]
    result = document.apply([data.draw(st.sampled_from(operations))])
    assert text_of(result.document.root).split() == text_of(document.root).split()


@each_format
def test_a_run_is_split_with_its_spelling(format):
    document = barkup.loads("<p>a&amp;b\r\nc&#65;</p>", format=format)
    (run,) = next(node for node in document if node.type == "p").children
    pieces = document.format.split_run(run, [1, 2, 2, 4, 6])
    assert [(each.text, each.source) for each in pieces] == [
        ("&", "&amp;"),
        ("", ""),
        ("b\n", "b\r\n"),
        ("cA", "c&#65;"),
    ]
