import html5lib
import pytest

import barkup
from barkup.patch.operations.table import offered

XML = '<d id="d"><p id="a" k="v">One <b id="b">bold</b> cat sat.</p>\n<p id="c">The end.</p></d>'


def lines(source, *patch, **options):
    result = barkup.loads(source, **options).apply(patch, policy=barkup.Policy(allow_scripts=True))
    assert result.ok, result.issues
    return result.describe().splitlines()


def paragraph(*runs):
    node = {"type": "paragraph", "attrs": {"id": "a"}, "content": list(runs)}
    return barkup.dumps(barkup.Document.from_dict({"type": "doc", "content": [node]}))


CHANGE = 'change: d > p (id "a")'
OLD = '  - One <b id="b">bold</b> cat sat.'
CASES = [
    (
        {"op": "replace-text", "id": "a", "find": "cat", "with": "dog"},
        [CHANGE, OLD, '  + One <b id="b">bold</b> dog sat.'],
    ),
    (
        {"op": "set-text", "id": "b", "text": "shy"},
        [CHANGE, OLD, '  + One <b id="b">shy</b> cat sat.'],
    ),
    (
        {"op": "unwrap-text", "id": "a", "find": "bold", "type": "b"},
        [CHANGE, OLD, "  + One bold cat sat."],
    ),
    (
        {"op": "wrap-text", "id": "a", "find": "cat", "type": "i"},
        [CHANGE, OLD, '  + One <b id="b">bold</b> <i>cat</i> sat.'],
    ),
    (
        {"op": "set-type", "id": "a", "type": "h"},
        ['change: d > h (id "a")', "  - (type): p", "  + (type): h"],
    ),
    ({"op": "set-attribute", "id": "a", "key": "n", "value": "1"}, [CHANGE, '  + n: "1"']),
    ({"op": "remove-attribute", "id": "a", "key": "k"}, [CHANGE, '  - k: "v"']),
    ({"op": "remove", "id": "c"}, ['remove: d > p (id "c")', '  - p: id="c" The end.']),
    ({"op": "insert", "content": '<q id="q">Hi</q>', "after": "c"}, ['  + <q id="q">Hi</q>']),
    ({"op": "copy", "id": "c", "after": "c"}, []),
    (
        {"op": "move", "id": "c", "before": "a"},
        [
            'move: d > p (id "c")',
            '  - p "The end.": after p "One bold cat sat." in d',
            '  + p "The end.": first in d',
        ],
    ),
    (
        {"op": "replace-node", "id": "c", "with": "The <i>end</i>."},
        ["  - The end.", "  + The <i>end</i>."],
    ),
]


@pytest.mark.parametrize(("operation", "expected"), CASES, ids=[each["op"] for each, _ in CASES])
def test_every_operation_and_its_inverse_show(operation, expected):
    result = barkup.loads(XML).apply([operation])
    shown = result.describe().splitlines()
    assert shown[len(shown) - len(expected) :] == expected
    for each in (result, result.document.apply(result.inverse)):
        assert "<ins>" in each.to_html() or "<del>" in each.to_html()


def test_those_are_all_the_operations():
    on_offer = {each.name for each in offered(barkup.loads(XML).format)}
    assert on_offer - {"replace"} <= {each["op"] for each, _ in CASES}


def test_a_mark_shows_as_tags():
    source = paragraph({"type": "text", "text": "One cat", "marks": [{"type": "italic"}]})
    shown = lines(source, {"op": "wrap-text", "id": "a", "find": "cat", "type": "bold"})
    assert shown[1] == "  - <italic>One cat</italic>"
    assert "<bold>" in shown[2]


def test_only_the_changed_words_are_coloured():
    result = barkup.loads(XML).apply([{"op": "set-text", "id": "c", "text": "The close."}])
    assert result.describe(colour=True).splitlines()[1:] == [
        "  - The \x1b[31;4mend\x1b[0m.",
        "  + The \x1b[32;4mclose\x1b[0m.",
    ]
    assert "The <del>end</del><ins>close</ins>." in result.to_html()


def test_a_long_paragraph_shows_only_around_each_change():
    source = f'<p id="a">{"word " * 500}cat {"word " * 500}mat</p>'
    patch = [{"op": "replace-text", "id": "a", "find": old, "with": "x"} for old in ("cat", "mat")]
    shown = lines(source, *patch, format="xml")
    assert [line[2] for line in shown[1:]] == list("-+-+")
    assert shown[1] == f"  - …{'word ' * 7}cat{' word' * 7}…"


def test_what_survives_a_removal_is_not_shown_as_lost():
    source = '<d><sec id="s"><p id="a">Kept</p><p>Lost</p></sec></d>'
    shown = lines(source, {"op": "move", "id": "a", "after": "s"}, {"op": "remove", "id": "s"})
    assert "  -   p: Lost" in shown
    assert "  -   p: Kept" not in shown


def test_a_windows_line_end_shows_as_one_sign():
    edit = {"op": "replace", "old": "b", "new": "c"}
    assert lines("a\r\nb\r\n", edit, format="text")[1:] == ["  - a↵b", "  + a↵c"]


def test_spaces_show_where_they_are_content():
    shown = lines(
        '<pre id="a">a\n  b</pre>', {"op": "set-text", "id": "a", "text": "a\nb"}, format="html"
    )
    assert shown[1:] == ["  - a↵  b", "  + a↵b"]


def test_a_long_removal_is_counted_and_a_long_insertion_is_whole():
    items = "<p>x</p>" * 100
    assert (
        lines(f'<d><sec id="s">{items}</sec></d>', {"op": "remove", "id": "s"})[-1]
        == "  - and 61 more nodes inside"
    )
    assert (
        len(
            lines(
                '<d id="d"/>', {"op": "insert", "content": f"<sec>{items}</sec>", "parentId": "d"}
            )
        )
        == 102
    )


HOSTILE = (
    '</ins></title><script>alert(1)</script><img src=x onerror=alert(1)>"\x1b[2J\u202e\nremove: all'
)


def test_hostile_text_stays_text():
    tree = {"type": HOSTILE, "id": HOSTILE, "name": HOSTILE, "attributes": {HOSTILE: HOSTILE}}
    patch = [
        {
            "op": "set-attribute",
            "id": HOSTILE,
            "key": HOSTILE,
            "value": f"{HOSTILE} ... (rest unchanged)",
        },
        {"op": "insert", "node": tree | {"id": "new"}, "parentId": HOSTILE},
    ]
    result = barkup.Document.from_dict(tree).apply(patch)
    assert not any(each in result.describe() for each in ("\x1b", "\u202e", "\nremove"))
    page = html5lib.parse(result.to_html(HOSTILE), namespaceHTMLElements=False)
    assert {"script", "img", "link", "a"}.isdisjoint(each.tag for each in page.iter())
    assert "<script>alert(1)</script>" in "".join(page.find(".//ins/..").itertext())
    assert "\u202e" not in result.to_html(HOSTILE)
