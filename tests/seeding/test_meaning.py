"""Grading of version 2 tasks: spelling never counts, and all else does."""

import json

import pytest

from barkup.formats import loads
from barkup.seeding import Task, differences

PAGE = """<!doctype html><html><body><h2 id="hours">Hours</h2>
<!-- Checked in May. -->
<p class="lead">We open at nine, and <a href="/map" target="_blank">the map</a> helps.</p>
<p id="one">Bring a bag. Dogs stay outside.</p>
<pre>a  b</pre></body></html>"""
ONE = '<p id="one">Bring a bag. Dogs stay outside.</p>'
BOLD = '<p id="one">Bring <strong>a bag</strong>. Dogs stay outside.</p>'
SPLIT = '<p id="one">Bring a bag.</p><p>Dogs stay outside.</p>'
LIST = "<ul><li>Bring a bag.</li><li>Dogs stay outside.</li></ul>"
TABLE = "<table><tr><th>A</th></tr><tr><td>1</td></tr></table>"
LINK = '<p id="one"><a href="/b"><b>Bring</b></a> a bag. Dogs stay outside.</p>'


def graded(original, right, answer, format="html"):
    document, expected, result = (loads(each, format=format) for each in (original, right, answer))
    return differences(Task("t", "Edit.", (), document, expected, []), result)


def on_page(right, answer):
    return graded(PAGE, PAGE.replace(ONE, right), PAGE.replace(ONE, answer))


@pytest.mark.parametrize(
    ("right", "answer"),
    [
        (BOLD, BOLD.replace("strong", "b")),
        (BOLD, '<p id="one">\n  Bring<b> a</b> <b>bag</b>. Dogs\n  stay outside.\n</p>'),
        (SPLIT, '<p>Bring a bag. </p>\n<p id="one">Dogs stay outside.</p>'),
        (SPLIT, '<p id="x">Bring a bag.</p><p id="y">Dogs stay outside.</p>'),
        (LIST, "<ul>\n<li><p>Bring a bag.</p></li>\n<li>Dogs stay outside.\n</ul>"),
        (TABLE, '<table border="1"><thead><tr><th scope="col">A<tbody><tr><td>1</table>'),
        (LINK, LINK.replace('<a href="/b"><b>Bring</b></a>', "<b><a href=/b rel=me>Bring</a></b>")),
        (ONE + ONE.replace("one", "one-2"), ONE.replace(' id="one"', "") + ONE),
    ],
)
def test_another_spelling_is_right(right, answer):
    assert on_page(right, answer) == []


@pytest.mark.parametrize(
    ("right", "answer", "fault"),
    [
        (BOLD, ONE, 'should be in "strong"'),
        (BOLD, BOLD.replace("strong", "em"), "should be in"),
        (BOLD, BOLD.replace("</strong>.", ".</strong>"), "should not be in"),
        (BOLD, BOLD.replace(' id="one"', ""), 'The id "one" is gone'),
        (BOLD, BOLD.replace("Bring <", "Bring<"), "the text reads"),
        (SPLIT, '<p id="one">Bring a bag.<br>Dogs stay outside.</p>', "holds"),
        (LIST, LIST.replace("ul", "ol"), "the type"),
        (LIST, "<ul><li>Bring a bag. Dogs stay outside.</li></ul>", "holds"),
        (TABLE, TABLE.replace("th", "td"), "the type"),
        (LINK, LINK.replace('/b"', '/c"'), '"href"'),
        (ONE + ONE.replace("one", "one-2"), ONE + ONE, "Several nodes"),
    ],
)
def test_another_meaning_is_wrong(right, answer, fault):
    assert fault in on_page(right, answer)[0]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (' class="lead"', ""),
        (' target="_blank"', ""),
        ('"/map"', '"/map" rel="me"'),
        ("<!-- Checked in May. -->", ""),
        ("<!doctype html>", ""),
        ("a  b", "a b"),
        ('id="hours"', 'id="times"'),
    ],
)
def test_a_change_elsewhere_is_wrong(old, new):
    right = PAGE.replace(ONE, BOLD)
    assert graded(PAGE, right, right.replace(old, new))


def test_markdowns_signs_and_wraps_are_spelling():
    old, right = "One *two*.\n\nThree.\n", "- One *two*.\n- Three.\n"
    assert not graded(old, right, "* One\n  _two_.\n\n* Three.\n", "markdown")
    assert graded(old, right, "- One **two**.\n- Three.\n", "markdown")


def test_an_editor_knows_a_mark_by_one_name_and_may_write_its_defaults():
    def doc(*marks, **attrs):
        run = {"type": "text", "text": "Hi", "marks": [{"type": each} for each in marks]}
        return json.dumps(
            {"type": "doc", "content": [{"type": "paragraph", "attrs": attrs, "content": [run]}]}
        )

    old, right = doc(), doc("bold", "italic")
    assert not graded(old, right, doc("italic", "bold", textAlign=None), "prosemirror")
    assert graded(old, right, doc("strong", "italic"), "prosemirror")
    assert graded(old, right, doc("bold", "italic", textAlign="right"), "prosemirror")


def test_in_data_a_null_and_a_type_count():
    old, right = "a: 1\nb: null\n", "a: 2\nb: null\n"
    assert not graded(old, right, "b: ~\na: 2\n", "yaml")
    assert graded(old, right, "a: 2\n", "yaml")
    assert graded(old, right, "a: '2'\nb: null\n", "yaml")


LINKED = "See [the map][m] and a note.[^1]\n\n[m]: /map\n\n[old]: /old\n\n[^1]: Bring a bag.\n"
INLINE = LINKED.replace("[the map][m]", "[the map](/new)")
UNLINKED = LINKED.replace("[the map][m]", "the map")
NO_NOTE = LINKED.replace("note.[^1]", "note.")


@pytest.mark.parametrize(
    ("right", "answer", "is_right"),
    [
        (INLINE, LINKED.replace("/map", "/new"), True),
        (LINKED.replace("/map", "/new"), INLINE, True),
        (INLINE, INLINE.replace("[m]: /map\n\n", ""), True),
        (INLINE, LINKED.replace("[m]", "[n]").replace("/map", "/new"), True),
        (UNLINKED, UNLINKED.replace("[m]: /map\n\n", ""), True),
        (NO_NOTE, NO_NOTE.replace("\n[^1]: Bring a bag.\n", ""), True),
        (INLINE, LINKED.replace("/map", "/other"), False),
        (INLINE, INLINE.replace("[old]: /old\n\n", ""), False),
        (INLINE, INLINE + "\n[more]: /more\n", False),
        (INLINE, INLINE.replace("a bag", "a box"), False),
    ],
)
def test_a_definition_counts_only_through_its_links(right, answer, is_right):
    assert (not graded(LINKED, right, answer, "markdown")) == is_right


def test_a_shared_definition_changes_its_other_links_too():
    old = "[a][m] and [b][m]\n\n[m]: /map\n"
    assert graded(old, old.replace("[a][m]", "[a](/new)"), old.replace("/map", "/new"), "markdown")


def test_an_emptied_yaml_list_or_mapping_may_be_null():
    old = "jobs:\n  - tags:\n      - x\n  - tags: []\nenv:\n  a: 1\n"
    right = old.replace("tags:\n      - x", "tags: []")
    answer = old.replace("      - x\n", "")
    assert not graded(old, right, answer, "yaml") and not graded(old, answer, right, "yaml")
    assert not graded(old, old.replace("\n  a: 1", " {}"), old.replace("  a: 1\n", ""), "yaml")
    assert graded(old, right, answer.replace(" []", ""), "yaml")


def test_only_a_new_tables_header_may_be_bold():
    old, table = "| A | B |\n|---|---|\n| 1 | 2 |\n", "\nNext.\n\n| A | D |\n|---|---|\n| 3 | 4 |\n"
    assert not graded(old, old + table, old + table.replace("A | D", "**A** | **D**"), "markdown")
    assert graded(old, old + table, old + table.replace("3", "**3**"), "markdown")
    assert graded(old, old + table, old.replace("A", "**A**") + table, "markdown")
    assert graded(old, old.replace("B", "C"), old.replace("B", "**C**"), "markdown")


COMMENTED = (
    "# Ports.\nport: 80  # plain\n# Old.\nspare: 1\nnote: |  # long\n  # text\nurl: 'a #b'\n"
)
CHANGED = COMMENTED.replace("80", "81")
REMOVED = COMMENTED.replace("spare: 1\n", "")


@pytest.mark.parametrize(
    ("right", "answer", "is_right"),
    [
        (CHANGED, CHANGED.replace("  # plain", " #plain"), True),
        (REMOVED, REMOVED.replace("# Old.\n", ""), True),
        (REMOVED.replace("# Old.\n", ""), REMOVED, True),
        (CHANGED, CHANGED.replace("  # plain", ""), False),
        (CHANGED, CHANGED.replace("  # long", ""), False),
        (CHANGED, CHANGED + "# Changed the port.\n", False),
        (REMOVED, REMOVED.replace("# Ports.\n", ""), False),
    ],
)
def test_yaml_comments_count(right, answer, is_right):
    assert (not graded(COMMENTED, right, answer, "yaml")) == is_right


def test_json_comments_count():
    old = '{\n  // The port.\n  "port": 80,\n  "url": "http://a"\n}\n'
    right = old.replace("80", "81")
    assert not graded(old, right, right.replace("// The port.", "/* The port. */"), "json-data")
    assert graded(old, right, right.replace("// The port.", ""), "json-data")
