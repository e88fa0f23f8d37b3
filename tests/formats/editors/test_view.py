"""The view of an editor's document, and `replace` through it."""

import json
import random
import re

import pytest

import barkup
from barkup import limits
from barkup.document.nodes import elements, text_of
from barkup.patch.quoting.view import quotable
from tests.formats.editors.editorkit import (
    SAMPLES,
    atlassian,
    block,
    checked,
    lexical,
    opened,
    saved,
    styled,
)
from tests.formats.test_own_format import SOURCE, TODO

EDITORS = [*SAMPLES, "prosemirror"]


def node(kind, *content, **attrs):
    return atlassian(kind, *content, **attrs) if content else {"type": kind, "attrs": attrs}


def marked(text, kind, **attrs):
    return {"type": "text", "marks": [{"type": kind, "attrs": attrs}], "text": text}


def tiptap(*blocks):
    return barkup.loads(json.dumps(node("doc", *blocks)))


def cell(words, width):
    return node("tableCell", node("paragraph", words), colspan=1, colwidth=[width])


def sample(name):
    if name in SAMPLES:
        return opened(name)
    link = marked("the map", "link", href="/map?a=1&b=2", target="_blank")
    inner = node("bulletList", node("listItem", node("paragraph", "Soft bun")))
    return tiptap(
        node("heading", "Daily bread", level=2, id="top"),
        node("paragraph", "Open at <seven> &amp; see ", link, textAlign="center"),
        node("orderedList", node("listItem", node("paragraph", "Rye loaf"), inner), start=1),
        node("table", node("tableRow", cell("Tea", 50), cell("3", 90))),
        node("codeBlock", "a\n\tb", language=None),
    )


def view(document):
    return quotable(document).text


def replaced(document, old, new, **options):
    result = document.apply([{"op": "replace", "old": old, "new": new, **options}])
    assert result.ok, result.issues
    checked(document, result)
    return result.document


def stored(document):
    return json.loads(barkup.dumps(document))


def refusal(document, old, new, **options):
    (issue,) = document.apply([{"op": "replace", "old": old, "new": new, **options}]).issues
    return issue


def test_the_view_has_html_names_and_no_noise():
    assert view(sample("prosemirror")).splitlines() == [
        "<h2>Daily bread</h2>",
        '<p textAlign="center">Open at &lt;seven> &amp;amp; see '
        '<a href="/map?a=1&b=2">the map</a></p>',
        *("<ol>", "<li>Rye loaf", "<ul>", "<li>Soft bun</li>", "</ul>", "</li>", "</ol>"),
        *("<table>", "<tr><td>Tea</td><td>3</td></tr>", "</table>"),
        *("<pre>a", "\tb</pre>"),
    ]


@pytest.mark.parametrize("name", EDITORS)
def test_each_element_has_a_span_inside_its_parents(name):
    document = sample(name)
    text, spans = quotable(document)
    assert spans[document.root.id] == (0, len(text))
    for each in document:
        start, end = spans[each.id]
        outer = spans[(document.parent(each.id) or each).id]
        assert outer.start <= start <= end <= outer.end
        if not elements(each):
            assert all(word in text[start:end] for word in re.findall(r"\w+", text_of(each)))


@pytest.mark.parametrize("name", EDITORS)
def test_replacing_any_stretch_with_itself_changes_no_byte(name):
    document, dice = sample(name), random.Random(name)
    text, before = view(document), barkup.dumps(document)
    for _ in range(60):
        start, end = sorted(dice.sample(range(len(text) + 1), 2))
        same = {"op": "replace", "old": text[start:end], "new": text[start:end], "occurrence": 1}
        result = document.apply([same], policy=barkup.Policy(locked=[document.root.children[0].id]))
        assert barkup.dumps(result.document) == before, result.issues


@pytest.mark.parametrize("name", [each for each in EDITORS if each != "notebook"])
def test_the_whole_view_written_another_way_changes_no_byte(name):
    """A space inside each end tag means the same, but has every node read and lined up again."""
    document = sample(name)
    respelt = re.sub(r"(</[\w-]+)>", r"\1 >", view(document))
    assert barkup.dumps(replaced(document, view(document), respelt)) == barkup.dumps(document)


@pytest.mark.parametrize("name", EDITORS)
def test_an_accepted_edit_changes_only_the_words_it_quotes_and_can_be_undone(name):
    document, dice = sample(name), random.Random(name)
    text, spans = quotable(document)
    first = document.root.children[0]
    words = re.finditer(r"Daily|bread|Open|seven|Rye|loaf|Soft|bun", text)
    for word in words:
        new = dice.choice(["fresh", "two words", "é & ü", "a  b"])
        number = text.count(word[0], 0, word.start()) + 1
        after = replaced(document, word[0], new, occurrence=number)
        assert view(after) == text[: word.start()] + new + text[word.end() :]
        assert [each.id for each in after] == [each.id for each in document]
        edit = {"op": "replace", "old": word[0], "new": new, "occurrence": number}
        guarded = document.apply([edit], policy=barkup.Policy(locked=[first.id]))
        assert guarded.ok == (not spans[first.id].start <= word.start() < spans[first.id].end)


@pytest.mark.parametrize("name", sorted(set(EDITORS) - {"puck", "notebook"}))
@pytest.mark.parametrize("operation", ["replace", "insert"])
def test_html_can_be_written_in_every_editor(name, operation):
    document = sample(name)
    new = (
        '<h3>Hours</h3>\n<p>See <a href="/x"><strong>this</strong></a><br>and <em>that</em>.</p>\n'
        "<ol>\n<li>One</li>\n<li>Two</li>\n</ol>\n<blockquote>Quoted</blockquote>"
    )
    heading, rest = view(document).split("\n", 1)
    if operation == "replace":
        after = replaced(document, heading, f"{heading}\n{new}")
    else:
        insert = {"op": "insert", "after": document.root.children[0].id, "content": new}
        after = barkup.Document.from_dict(saved(document, insert))
    assert view(after) == f"{heading}\n{new}\n{rest}"
    own_types = {each.type for each in after}
    assert own_types.isdisjoint({"h3", "p", "a", "br", "strong"})


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ("Daily", "<strong>Daily", "bad-markup"),
        ("</h2>", "", "bad-markup"),
        ("</h2>", "</h2>\nLoose words", "unexpected-text"),
        ("<li>Soft bun</li>", "<li>Soft bun", "bad-markup"),
        ("Weekly bread", "x", "no-match"),
    ],
)
def test_an_edit_that_is_not_whole_is_refused_with_its_line(old, new, reason):
    document = sample("prosemirror")
    issue = refusal(document, old, new)
    assert issue.reason == reason
    assert issue.line == (6 if "Soft" in old else 1)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Soft bun", "Soft</li>\n<li>bun"),
        ("<h2>Daily bread</h2>", "<p>Daily bread</p>"),
        ("<h2>Daily bread</h2>\n", ""),
        ('<p textAlign="center">', "<p>"),
        ("</tr>\n</table>", "</tr>\n<tr><td>Cake</td><td></td></tr>\n</table>"),
        ("<td>3</td>", "<td>3</td><td>4</td>"),
        ("</li>\n</ol>", "</li>\n</ol>\n<hr>"),
        ("\n<ul>\n<li>Soft bun</li>\n</ul>\n</li>", "</li>\n<li>Soft bun</li>"),
        ("/map?a=1", "/plan?a=1"),
        ("Rye loaf", "Rye\u00a0loaf"),
        ("\tb</pre>", "\tb\n</pre>"),
    ],
)
def test_the_view_afterwards_is_the_text_that_the_edit_made(old, new):
    document = sample("prosemirror")
    assert view(replaced(document, old, new)) == view(document).replace(old, new)


@pytest.mark.parametrize("name", ["prosemirror", "lexical", "blocknote", "slate"])
def test_line_breaks_that_only_lay_out_the_markup_are_not_stored(name):
    document = sample(name)
    heading = view(document).split("\n")[0]
    after = replaced(document, heading, "<p>\n  A\n</p>\n<ol>\n  <li>\n    B\n  </li>\n</ol>")
    assert view(after).startswith("<p>A</p>\n<ol>\n<li>B</li>\n</ol>\n")


@pytest.mark.parametrize("name", sorted(set(EDITORS) - {"puck", "notebook"}))
def test_each_edit_of_a_patch_quotes_what_those_before_it_left(name):
    document = sample(name)
    heading, first = view(document).split("\n")[0], document.root.children[0].id
    edits = [
        (heading, f"<p>One</p>\n{heading}\n<ol>\n<li>Two</li>\n</ol>"),
        ("<li>Two</li>", "<li>Two</li>\n<li><em>Three</em> more</li>"),
        ("<p>One</p>\n", ""),
        ("<em>Three</em> more", "<em>Three</em></li>\n<li>Four"),
    ]
    patch = [{"op": "replace", "old": old, "new": new} for old, new in edits]
    patch[3:3] = [{"op": "set-text", "id": first, "text": "Weekly"}]
    patch.append({"op": "replace", "old": "Weekly", "new": "Monthly"})
    expected = view(document)
    for old, new in (*edits, ("Daily bread", "Monthly")):
        expected = expected.replace(old, new)
    result = document.apply(patch)
    checked(document, result)
    assert view(result.document) == expected


def test_what_the_view_leaves_out_stays():
    document = sample("prosemirror")
    after = replaced(document, "<td>Tea</td><td>3</td>", "<td>Coffee</td><td>4</td>")
    after = replaced(after, '"/map?a=1&b=2">the map', '"/plan">our plan')
    after = replaced(after, "<h2>Daily bread</h2>", "<h3>Prices</h3>")
    expected = barkup.dumps(document)
    changes = ("Tea", "Coffee"), ('"3"', '"4"'), ("/map?a=1&b=2", "/plan"), ("the map", "our plan")
    for old, new in (*changes, ("Daily bread", "Prices"), ('"level": 2', '"level": 3')):
        expected = expected.replace(old, new)
    assert barkup.dumps(after) == expected


def test_a_long_value_is_cut_short_and_moves_with_its_node():
    one, two = (node("image", src=f"data:image/png;base64,{'A' * 400}{end}") for end in "12")
    document = tiptap(node("paragraph", "a", one, two))
    first, second = re.findall("<img[^>]*>", view(document))
    assert len(first) < 50
    assert stored(replaced(document, first + second, second))["content"][0]["content"][1:] == [two]


def test_many_edits_in_any_order_find_their_blocks_in_a_long_document():
    document = tiptap(*(node("paragraph", f"Line {number}.") for number in range(300)))
    dice, expected, patch = random.Random(1), view(document), []
    for number in [*dice.sample(range(1, 299), 80), 299, 0]:
        old = f"<p>Line {number}.</p>\n"
        new = dice.choice(
            ["", f"<p>Row {number} here.</p>\n", f"{old}<ul>\n<li>More</li>\n</ul>\n"]
        )
        patch.append({"op": "replace", "old": old, "new": new})
        expected = expected.replace(old, new)
    assert view(document.apply(patch).document) == expected
    for count in (10, 40, 70):
        edited = view(document.apply(patch[:count]).document).splitlines()
        text = dice.choice([each for each in edited if each.startswith("<p>")])
        unclosed = {"op": "replace", "old": text, "new": "<p>"}
        (issue,) = document.apply([*patch[:count], unclosed]).issues
        assert issue.line == edited.index(text) + 1


def test_a_word_is_not_confused_with_a_tag():
    document = tiptap(node("table", node("tableRow", cell("A table", 50))))
    assert "<table>\n<tr><td>A desk" in view(replaced(document, "table", "desk"))
    assert "<h3>Daily bread</h3>" in view(replaced(sample("prosemirror"), "h2", "h3", all=True))


def test_an_id_limits_the_search():
    document = tiptap(node("paragraph", "Wait.", id="a"), node("paragraph", "Wait.", id="b"))
    assert view(replaced(document, "Wait", "Rest", id="b")) == "<p>Wait.</p>\n<p>Rest.</p>\n"


def test_of_two_blocks_that_look_alike_the_quoted_one_goes():
    document = tiptap(*(node("paragraph", "Wait.", id=name) for name in "abc"))
    after = replaced(document, "<p>Wait.</p>\n", "", occurrence=2)
    assert [each.id for each in after.root.children] == ["a", "c"]


@pytest.mark.parametrize("name", ["blocknote", "portable-text"])
def test_a_flat_list_is_edited_as_a_list(name):
    document = sample(name)
    heading = view(document).split("\n")[0]
    document = replaced(document, heading, "<ul>\n<li>A</li>\n<li>B</li>\n</ul>")
    ids = [each.id for each in document.root.children]
    numbered = "<ol>\n<li>A</li>\n<li>B</li>\n</ol>"
    document = replaced(document, "<ul>\n<li>A</li>\n<li>B</li>\n</ul>", numbered)
    assert [each.id for each in document.root.children] == ids
    for old, new in [
        ("<li>B</li>", "<li>B</li>\n<li>C</li>"),
        ("<li>B</li>", "</ol>\n<p>B</p>\n<ol>"),
    ]:
        expected = view(document).replace(old, new)
        document = replaced(document, old, new)
        assert view(document) == expected


def test_a_nested_list_becomes_levels_in_portable_text():
    document = sample("portable-text")
    after = replaced(document, "<p>Daily bread</p>", "<ul><li>A<ol><li>B</li></ol></li></ul>")
    outer, inner, *_ = stored(after)
    assert (outer["listItem"], outer["level"], inner["listItem"], inner["level"]) == (
        *("bullet", 1, "number", 2),
    )


def test_a_bare_item_takes_the_kind_of_its_list():
    document = barkup.Document.from_dict([block("a", "numberedListItem", [styled("Mix")])])
    blocks = saved(document, {"op": "insert", "after": "a", "content": "<li>Bake</li>"})
    assert [each["type"] for each in blocks] == ["numberedListItem"] * 2


def test_lexical_code_reads_as_plain_lines_and_keeps_its_colours():
    (word,) = lexical("code", "let")["children"]
    coloured = word | {"type": "code-highlight", "highlightType": "keyword"}
    code = lexical("code", coloured, " a", {"type": "linebreak", "version": 1}, "b")
    document = barkup.Document.from_dict({"root": lexical("root", code)})
    assert view(document) == "<pre>let a\nb</pre>\n"
    after = replaced(document, "a\nb", "a\nb\nc")
    assert view(after) == "<pre>let a\nb\nc</pre>\n"
    assert stored(after)["root"]["children"][0]["children"][0] == coloured


def test_a_notebook_shows_its_source_unescaped_and_one_edit_clears_its_outputs():
    document = replaced(sample("notebook"), "print(7)", 'print(1 < 7, "&amp;<b>")')
    assert '<code outputs="…">\n# Open at seven sharp\nprint(1 < 7, "&amp;<b>")\n</code>' in view(
        document
    )
    assert document.node("p").attributes["outputs"]
    cleared = replaced(document, ' outputs="…"', "", all=True).node("p")
    assert (cleared.attributes["outputs"], cleared.attributes["execution_count"]) == ([], None)


def test_a_split_cell_keeps_its_outputs_where_the_edit_puts_them():
    old = '<code outputs="…">\n# Open at seven sharp\n'
    new = '<code>\n# Open at seven sharp\n</code>\n<code outputs="…">\n'
    _, first, second = stored(replaced(sample("notebook"), old, new))["cells"]
    assert (first["outputs"], first["execution_count"]) == ([], None)
    assert second["outputs"] == SAMPLES["notebook"]["cells"][1]["outputs"]


def reply(document, old, new, options=""):
    block = f"<<<<<<< SEARCH\n{old}\n=======\n{new}\n>>>>>>> REPLACE {options}\n"
    return barkup.apply_reply(document, block)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (
            '</markdown>\n<code outputs="…">\n# Open at seven sharp\nprint(7)\n</code>',
            "More\n</markdown>",
        ),
        ('<code outputs="…">\n# Open at seven sharp', "<code>\n# Open at nine"),
    ],
)
def test_a_reply_loses_outputs_only_if_that_is_meant(old, new):
    document = sample("notebook")
    assert [issue.reason for issue in reply(document, old, new).issues] == ["lost-content"]
    assert reply(document, old, new, "drops").ok
    assert reply(document, '<code outputs="…">', "<code>").ok
    assert barkup.apply_reply(document, '[{"op": "remove", "id": "p"}]').ok


def test_a_model_inserts_a_cell_as_the_view_shows_one():
    insert = {"op": "insert", "after": "p", "content": "<code>\nprint(1 < 2)\n</code>"}
    result = barkup.apply_reply(sample("notebook"), json.dumps([insert]))
    assert text_of(result.document.root.children[-1]) == "print(1 < 2)"


def test_a_blank_line_in_a_reply_is_not_stored_among_words():
    result = reply(sample("prosemirror"), "Soft bun", "Soft\n\nbun")
    assert [issue.reason for issue in result.issues] == ["blank-line"]


@pytest.mark.parametrize(
    ("old", "new"), [("a < b & c", "a <= b"), ("a &lt; b &amp; c", "a &lt;= b")]
)
def test_a_quote_may_escape_more_or_less_than_the_view(old, new):
    document = tiptap(node("paragraph", "If a < b & c."))
    assert text_of(replaced(document, old, new).root) == "If a <= b."


def test_a_format_of_your_own_is_edited_through_its_view():
    document = barkup.loads(SOURCE, format=TODO)
    assert view(document) == "<item>buy flour</item>\n<item>feed the starter</item>\n"
    edit = {"op": "replace", "old": "flour", "new": "rye</item>\n<item>bake"}
    result = document.apply([edit])
    assert barkup.dumps(result.document) == "TODO\nbuy rye\nbake\nfeed the starter\n"
    assert barkup.dumps(result.document.apply(result.inverse).document) == SOURCE


def test_the_deepest_document_can_be_edited():
    deep = node("paragraph", "Far down")
    for _ in range(limits.DEPTH - 2):
        deep = node("blockquote", deep)
    document = tiptap(deep)
    whole = view(document)
    for old, new in [("down", "<em>down</em>"), (whole, whole.replace("Far", "Way"))]:
        result = document.apply([{"op": "replace", "old": old, "new": new}])
        assert view(result.document) == whole.replace(old, new)


def test_an_issue_that_comes_later_has_the_line_of_its_edit():
    edit = {"op": "replace", "old": "Soft bun", "new": "<glow>Soft</glow> bun"}
    assert [issue.line for issue in sample("prosemirror").apply([edit]).issues] == [6]


@pytest.mark.parametrize(
    ("grammar", "is_known"),
    [(None, False), ({"extraTypes": ["video"]}, False), ({"extraTypes": ["image"]}, True)],
)
def test_a_grammar_may_list_the_types_that_an_editor_has_besides(grammar, is_known):
    text = barkup.dumps(tiptap(node("paragraph", "One")))
    document = barkup.loads(text, grammar and barkup.Grammar.from_dict(grammar))
    edit = {"op": "replace", "old": "</p>", "new": '</p><img src="/a.png"/>'}
    reasons = [issue.reason for issue in document.apply([edit]).issues]
    assert reasons == ([] if is_known else ["unknown-type"])


def test_a_root_with_a_stray_inline_node_can_be_edited():
    document = tiptap(node("paragraph", "One"), node("hardBreak"))
    result = document.apply([{"op": "replace", "old": "One", "new": "Two"}])
    assert "Two" in view(result.document)


def test_source_that_holds_its_own_end_tag_is_escaped():
    source = "a = '''\n</code>\n'''"
    document = sample("notebook").apply([{"op": "set-text", "id": "p", "text": source}]).document
    assert text_of(replaced(document, "a = ", "b = ").node("p")) == source.replace("a = ", "b = ")
